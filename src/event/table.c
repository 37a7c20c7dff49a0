#include "event/table.h"

#include "base/cursor.h"

enum { MAX_SCALE = 6, MAX_DECIMAL_DIGITS = 81 };

/* A DECIMAL stores each nine digits in four bytes, and the rest in as few as hold them. */
static unsigned decimal_bytes(unsigned digits)
{
    return digits / 9 * 4 + (digits % 9 + 1) / 2;
}

static unsigned temporal_bytes(const blc_column *column)
{
    static const uint8_t old_time[] = {3, 4, 4, 5, 5, 5, 6}, old_datetime[] = {8, 6, 6, 7, 7, 7, 8};
    unsigned fraction = (column->scale + 1U) / 2;
    if (column->type == BLC_COLUMN_TIME)
        return column->old_temporal ? old_time[column->scale] : 3 + fraction;
    if (column->type == BLC_COLUMN_DATETIME)
        return column->old_temporal ? old_datetime[column->scale] : 5 + fraction;
    return 4 + fraction;
}

static bool fix_size(blc_column *column, unsigned size, bool possible)
{
    column->fixed_size = (uint8_t)size;
    column->prefix_size = 0;
    return possible;
}

static bool prefix_length(blc_column *column, unsigned size)
{
    column->fixed_size = 0;
    column->prefix_size = (uint8_t)size;
    return size >= 1 && size <= 4;
}

bool blc_column_lay_out(blc_column *column)
{
    uint32_t length = column->length;
    switch (column->type) {
    case BLC_COLUMN_INTEGER:
    case BLC_COLUMN_SET:
        return fix_size(column, length, (length >= 1 && length <= 4) || length == 8);
    case BLC_COLUMN_ENUM:
        return fix_size(column, length, length == 1 || length == 2);
    case BLC_COLUMN_FLOAT:
        return fix_size(column, 4, true);
    case BLC_COLUMN_DOUBLE:
        return fix_size(column, 8, true);
    case BLC_COLUMN_DECIMAL:
        return length >= 1 && length <= MAX_DECIMAL_DIGITS && column->scale <= length &&
               fix_size(column, decimal_bytes(length - column->scale) + decimal_bytes(column->scale), true);
    case BLC_COLUMN_BIT:
        return fix_size(column, (length + 7) / 8, length >= 1 && length <= 64);
    case BLC_COLUMN_YEAR:
        return fix_size(column, 1, true);
    case BLC_COLUMN_DATE:
        return fix_size(column, 3, true);
    case BLC_COLUMN_TIME:
    case BLC_COLUMN_DATETIME:
    case BLC_COLUMN_TIMESTAMP:
        return column->scale <= MAX_SCALE && fix_size(column, temporal_bytes(column), true);
    case BLC_COLUMN_CHAR:
    case BLC_COLUMN_VARCHAR:
    case BLC_COLUMN_UUID:
    case BLC_COLUMN_INET4:
    case BLC_COLUMN_INET6:
        return prefix_length(column, length < 256 ? 1 : 2);
    case BLC_COLUMN_BLOB:
    case BLC_COLUMN_JSON:
    case BLC_COLUMN_GEOMETRY:
    case BLC_COLUMN_VECTOR:
        return prefix_length(column, length);
    }
    return false;
}

static void release_memos(void *object)
{
    blc_table *table = object;
    for (size_t i = 0; i < BLC_MEMO_COUNT; i++)
        blc_release(table->memos[i]);
}

blc_table *blc_table_new(blc_bytes database, blc_bytes name, size_t column_count)
{
    blc_table *table = blc_object_new(sizeof *table, release_memos);
    if (table && (table->database = blc_object_copy(table, database)) &&
        (table->name = blc_object_copy(table, name)) &&
        (table->columns = blc_object_allocate(table, column_count, sizeof *table->columns))) {
        table->column_count = column_count;
        return table;
    }
    blc_release(table);
    return NULL;
}

/* A packed table is its parts in the order in which they are copied. Its pointers only tell which it has. */
typedef struct copier {
    blc_table *owner;
    blc_buffer *packing;   /* gets each part too; or NULL */
    blc_cursor *unpacking; /* has the parts; or NULL */
    bool failed;
} copier;

static void *copy_array(copier *copy, const void *items, size_t count, size_t size)
{
    if (!items || copy->failed)
        return NULL;
    if (copy->unpacking)
        items = blc_cursor_take(copy->unpacking, count * size).data;
    if (copy->packing)
        blc_buffer_add(copy->packing, (blc_bytes){items, count * size});
    void *made = blc_object_allocate(copy->owner, count, size);
    copy->failed |= !made;
    return made ? memcpy(made, items, count * size) : NULL;
}

static const char *copy_text(copier *copy, const char *text)
{
    if (!text || copy->failed)
        return NULL;
    if (copy->unpacking)
        text = (const char *)copy->unpacking->next;
    return copy_array(copy, text, strlen(text) + 1, 1);
}

static void copy_column_parts(copier *copy, blc_column *column)
{
    column->name = copy_text(copy, column->name);
    column->sql_type = copy_text(copy, column->sql_type);
    blc_bytes *labels = copy_array(copy, column->labels, column->label_count, sizeof *labels);
    for (size_t i = 0; labels && i < column->label_count; i++)
        labels[i].data = copy_array(copy, labels[i].data, labels[i].size, 1);
    column->labels = labels;
}

static void copy_reference_parts(copier *copy, blc_reference *reference)
{
    size_t count = reference->column_count;
    reference->database = copy_text(copy, reference->database);
    reference->table = copy_text(copy, reference->table);
    reference->columns = copy_array(copy, reference->columns, count, sizeof *reference->columns);
    reference->child_columns = copy_array(copy, reference->child_columns, count, sizeof(const char *));
    for (size_t i = 0; reference->child_columns && i < count; i++)
        reference->child_columns[i] = copy_text(copy, reference->child_columns[i]);
}

static blc_table *copy_table(const blc_table *table, copier copy)
{
    blc_table *made = blc_object_new(sizeof *made, release_memos);
    if (!made)
        return NULL;
    blc_object header = made->object;
    *made = *table;
    made->object = header;
    memset(made->memos, 0, sizeof made->memos);

    copy.owner = made;
    made->database = copy_text(&copy, table->database);
    made->name = copy_text(&copy, table->name);
    made->why_unknown = copy_text(&copy, table->why_unknown);
    made->key = copy_array(&copy, table->key, table->key_count, sizeof *table->key);
    made->map.data = copy_array(&copy, table->map.data, table->map.size, 1);
    made->columns = copy_array(&copy, table->columns, table->column_count, sizeof *table->columns);
    for (size_t i = 0; made->columns && i < table->column_count; i++)
        copy_column_parts(&copy, &made->columns[i]);
    blc_reference *references =
        copy_array(&copy, table->references, table->reference_count, sizeof *references);
    for (size_t i = 0; references && i < table->reference_count; i++)
        copy_reference_parts(&copy, &references[i]);
    made->references = references;
    if (!copy.failed)
        return made;
    blc_release(made);
    return NULL;
}

blc_table *blc_table_copy(const blc_table *table)
{
    return copy_table(table, (copier){0});
}

typedef struct sharing_table {
    blc_table table;
    blc_table *model;
} sharing_table;

static void release_model(void *object)
{
    release_memos(object);
    blc_release(((sharing_table *)object)->model);
}

blc_table *blc_table_like(const blc_table *map, blc_table *model)
{
    sharing_table *made = blc_object_new(sizeof *made, release_model);
    if (!made)
        return NULL;
    blc_table *table = &made->table;
    blc_object header = table->object;
    *made = (sharing_table){*map, blc_retain(model)};
    table->object = header;
    memset(table->memos, 0, sizeof table->memos);
    table->columns = model->columns;
    table->key = model->key;
    table->key_count = model->key_count;
    table->map = model->map;
    if ((table->database = blc_object_copy(table, blc_bytes_of(map->database))) &&
        (table->name = blc_object_copy(table, blc_bytes_of(map->name))))
        return table;
    blc_release(table);
    return NULL;
}

void blc_table_pack(const blc_table *table, blc_buffer *out)
{
    blc_buffer_add(out, (blc_bytes){(const uint8_t *)table, sizeof *table});
    blc_table *copy = copy_table(table, (copier){.packing = out});
    out->failed |= !copy;
    blc_release(copy);
}

blc_table *blc_table_unpack(blc_bytes packed)
{
    blc_table table;
    blc_cursor parts = blc_cursor_over(packed);
    memcpy(&table, packed.data, sizeof table);
    blc_cursor_skip(&parts, sizeof table);
    return copy_table(&table, (copier){.unpacking = &parts});
}

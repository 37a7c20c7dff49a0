/* The optional metadata of a table map: fields, each a kind (1), a size (packed) and a value. Most have an
 * entry only for the columns of certain types, and the servers differ on which those are. */
#include "base/cursor.h"
#include "binary/table_map.h"

enum {
    SIGNS = 1,
    DEFAULT_CHARSET = 2,
    COLUMN_CHARSETS = 3,
    NAMES = 4,
    SET_LABELS = 5,
    ENUM_LABELS = 6,
    KEY = 8,
    KEY_WITH_PREFIXES = 9,
    DEFAULT_LABEL_CHARSET = 10,
    COLUMN_LABEL_CHARSETS = 11,
    KIND_COUNT
};

#define TYPE(name) (1U << BLC_COLUMN_##name)

enum {
    NUMBERS = TYPE(INTEGER) | TYPE(FLOAT) | TYPE(DOUBLE) | TYPE(DECIMAL),
    STRINGS = TYPE(CHAR) | TYPE(VARCHAR) | TYPE(BLOB),
    LABELLED = TYPE(ENUM) | TYPE(SET),
};

typedef struct reader {
    blc_table *table;
    blc_transcoder *transcoder;
    blc_buffer scratch;
    bool damaged, out_of_memory;
} reader;

static bool is_among(const blc_column *column, unsigned types)
{
    return types >> column->type & 1;
}

static bool sign_bit(blc_bytes signs, size_t index)
{
    return index / 8 < signs.size && signs.data[index / 8] >> (7 - index % 8) & 1;
}

/* Whether the bitmap could be one for the columns of `types`. A YEAR is always unsigned. */
static bool signs_fit(const blc_table *table, blc_bytes signs, unsigned types)
{
    size_t seen = 0;
    for (size_t i = 0; i < table->column_count; i++)
        if (is_among(&table->columns[i], types) && !sign_bit(signs, seen++) &&
            table->columns[i].type == BLC_COLUMN_YEAR)
            return false;
    return (seen + 7) / 8 == signs.size &&
           (seen % 8 == 0 || (uint8_t)(signs.data[seen / 8] << seen % 8) == 0);
}

/* A bit for each number, highest first. Early releases of MySQL 8.0 do not count YEAR, so there a column gets
 * a sign only if each reading that fits gives it the same. */
static void read_signs(reader *r, blc_bytes signs, const blc_log *log)
{
    bool with_years = signs_fit(r->table, signs, NUMBERS | TYPE(YEAR));
    bool counts_years = log->mariadb || log->version >= 80033;
    bool without_years = !(with_years && counts_years) && signs_fit(r->table, signs, NUMBERS);
    for (size_t i = 0, numbers = 0, years = 0; i < r->table->column_count; i++) {
        blc_column *column = &r->table->columns[i];
        years += column->type == BLC_COLUMN_YEAR;
        if (!is_among(column, NUMBERS))
            continue;
        bool with = sign_bit(signs, numbers + years), without = sign_bit(signs, numbers);
        if (with_years && without_years ? with == without : with_years || without_years)
            column->sign = (with_years ? with : without) ? BLC_UNSIGNED : BLC_SIGNED;
        numbers++;
    }
}

static void set_collation(blc_column *column, uint64_t collation)
{
    if (is_among(column, STRINGS | LABELLED) && collation <= UINT32_MAX)
        column->charset = blc_charset_by_collation((uint32_t)collation);
}

/* Either a collation for each column, or the commonest and then pairs of an index and a collation. */
static void read_charsets(reader *r, blc_bytes each, blc_bytes with_default, unsigned types)
{
    blc_cursor field = blc_cursor_over(each.size ? each : with_default);
    if (field.left == 0)
        return;
    uint64_t usual = each.size ? 0 : blc_cursor_packed(&field);
    for (size_t i = 0, seen = 0; i < r->table->column_count; i++) {
        if (!is_among(&r->table->columns[i], types))
            continue;
        blc_cursor ahead = field;
        if (!each.size && field.left > 0 && blc_cursor_packed(&ahead) == seen) {
            field = ahead;
            set_collation(&r->table->columns[i], blc_cursor_packed(&field));
        } else {
            set_collation(&r->table->columns[i], each.size ? blc_cursor_packed(&field) : usual);
        }
        seen++;
    }
    /* If the server counted other columns, any of these could belong to a neighbour. */
    for (size_t i = 0; (field.overrun || field.left > 0) && i < r->table->column_count; i++)
        if (is_among(&r->table->columns[i], types))
            r->table->columns[i].charset = NULL;
}

static void read_names(reader *r, blc_bytes names)
{
    blc_cursor field = blc_cursor_over(names);
    for (size_t i = 0; i < r->table->column_count && !r->damaged; i++) {
        blc_column *column = &r->table->columns[i];
        blc_bytes name = blc_cursor_take(&field, blc_cursor_packed(&field));
        r->damaged |= !blc_is_sound_name(name);
        r->out_of_memory |= !(column->name = blc_object_copy(r->table, name));
        column->hidden |= blc_bytes_start_with(name, BLC_LITERAL("!hidden!")) ||
                          blc_bytes_start_with(name, BLC_LITERAL("DB_ROW_HASH_"));
    }
    r->damaged |= field.left > 0;
    r->table->origin = BLC_NAMES_FROM_METADATA;
}

/* A count, and each label with its size. A column with a label that is not text keeps none. */
static void read_column_labels(reader *r, blc_cursor *field, blc_column *column)
{
    uint64_t count = blc_cursor_packed(field);
    if (count > field->left || count > UINT16_MAX) {
        r->damaged = true;
        return;
    }
    const blc_charset *charset = column->charset;
    if (charset && charset->family == BLC_CHARSET_BINARY)
        charset = NULL;
    blc_bytes *labels = blc_object_allocate(r->table, (size_t)count, sizeof *labels);
    r->out_of_memory |= !labels;
    for (size_t i = 0; i < count; i++) {
        blc_bytes label = blc_cursor_take(field, blc_cursor_packed(field));
        if (!labels || !blc_transcode(r->transcoder, charset, label, &r->scratch, &label)) {
            labels = NULL;
            continue;
        }
        labels[i] = (blc_bytes){(const uint8_t *)blc_object_copy(r->table, label), label.size};
        r->out_of_memory |= !labels[i].data;
    }
    column->labels = labels;
    column->label_count = labels ? (uint32_t)count : 0;
}

static void read_labels(reader *r, blc_bytes labels, blc_column_type type)
{
    blc_cursor field = blc_cursor_over(labels);
    for (size_t i = 0; labels.size > 0 && i < r->table->column_count; i++)
        if (r->table->columns[i].type == type)
            read_column_labels(r, &field, &r->table->columns[i]);
    r->damaged |= field.overrun || field.left > 0;
}

/* Column indexes, each perhaps with the length of a prefix. Rows that differ in a prefix differ in the whole.
 */
static void read_key(reader *r, blc_bytes parts, bool prefixes)
{
    blc_table *table = r->table;
    blc_cursor field = blc_cursor_over(parts);
    uint16_t *key = blc_object_allocate(table, table->column_count, sizeof *key);
    r->out_of_memory |= !key;
    table->key = key;
    while (key && field.left > 0) {
        uint64_t index = blc_cursor_packed(&field);
        if (prefixes)
            (void)blc_cursor_packed(&field);
        if (field.overrun || index >= table->column_count || table->key_count == table->column_count) {
            r->damaged = true;
            return;
        }
        key[table->key_count++] = (uint16_t)index;
    }
}

blc_status blc_table_metadata_read(blc_table *table, blc_bytes metadata, const blc_log *log,
                                   blc_transcoder *transcoder, blc_report *report)
{
    blc_bytes fields[KIND_COUNT] = {0};
    blc_cursor cursor = blc_cursor_over(metadata);
    while (cursor.left > 0) {
        uint8_t kind = blc_cursor_u8(&cursor);
        blc_bytes value = blc_cursor_take(&cursor, blc_cursor_packed(&cursor));
        if (kind < KIND_COUNT)
            fields[kind] = value;
    }

    reader r = {table, transcoder, .damaged = cursor.overrun};
    if (fields[SIGNS].size > 0)
        read_signs(&r, fields[SIGNS], log);
    read_charsets(&r, fields[COLUMN_CHARSETS], fields[DEFAULT_CHARSET],
                  STRINGS | (log->mariadb ? TYPE(GEOMETRY) : TYPE(VECTOR)));
    read_charsets(&r, fields[COLUMN_LABEL_CHARSETS], fields[DEFAULT_LABEL_CHARSET], LABELLED);
    if (fields[NAMES].size > 0)
        read_names(&r, fields[NAMES]);
    read_labels(&r, fields[SET_LABELS], BLC_COLUMN_SET);
    read_labels(&r, fields[ENUM_LABELS], BLC_COLUMN_ENUM);
    if (fields[KEY].size > 0)
        read_key(&r, fields[KEY], false);
    else if (fields[KEY_WITH_PREFIXES].size > 0)
        read_key(&r, fields[KEY_WITH_PREFIXES], true);

    r.out_of_memory |= r.scratch.failed;
    blc_buffer_free(&r.scratch);
    return r.out_of_memory ? blc_fail_memory(report) : r.damaged ? blc_fail_table_map(report) : BLC_OK;
}

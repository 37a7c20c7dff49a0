#include "text/verbose/layouts.h"

#include <stdlib.h>

#include "binary/table_map.h"

enum { WIDEST_CHARACTER = 4 };

static void free_layout(blc_layout *layout)
{
    blc_release(layout->table);
    blc_release(layout->definition);
    blc_buffer_free(&layout->database);
    blc_buffer_free(&layout->name);
    blc_buffer_free(&layout->why_unknown);
    blc_buffer_free(&layout->evidence);
    free(layout);
}

void blc_layouts_free(blc_layouts *layouts)
{
    BLC_HASH_FREE(layouts->layouts, free_layout);
}

/* `db`.`table`, or db.table in old text. */
static bool read_names(blc_layout *layout, blc_bytes names)
{
    blc_cursor cursor = blc_cursor_over(names);
    if (blc_cursor_peek(&cursor) != '`') {
        blc_buffer_add(&layout->database, blc_cursor_until(&cursor, '.'));
        blc_buffer_add(&layout->name, blc_cursor_rest(&cursor));
        return cursor.left > 0;
    }
    blc_tokenizer tokenizer = blc_tokenizer_over(names, (blc_dialect){0});
    blc_token_value(blc_sql_next(&tokenizer), tokenizer.dialect, &layout->database);
    bool has_dot = blc_sql_accept_symbol(&tokenizer, '.');
    blc_token name = blc_sql_next(&tokenizer);
    blc_token_value(name, tokenizer.dialect, &layout->name);
    return has_dot && name.kind == BLC_TOKEN_NAME && !name.unclosed && tokenizer.next == tokenizer.end;
}

static blc_status add_layout(blc_layouts *layouts, blc_bytes names, blc_layout **added)
{
    if (blc_bytes_contain(names, BLC_LITERAL("m\33[K"))) /* as grep ends each of its codes */
        return blc_fail(layouts->report, BLC_CORRUPT,
                        "this table's name has a terminal's colour codes; run grep with --color=never");
    blc_layout *layout = calloc(1, sizeof *layout + names.size);
    if (!layout)
        return blc_fail_memory(layouts->report);
    layout->key_size = names.size;
    blc_put_bytes((char *)layout->key, names);
    bool valid = read_names(layout, names) && layout->database.size < BLC_NAME_SIZE &&
                 layout->name.size < BLC_NAME_SIZE && blc_is_sound_name(names);
    if (valid && !layout->database.failed && !layout->name.failed)
        HASH_ADD_KEYPTR(hh, layouts->layouts, layout->key, (unsigned)names.size, layout);
    if (BLC_HASH_ADDED(layout)) {
        *added = layout;
        return BLC_OK;
    }
    free_layout(layout);
    return valid ? blc_fail_memory(layouts->report)
                 : blc_fail(layouts->report, BLC_CORRUPT, "no table can have the name %.*s", BLC_SHOW(names));
}

/* Makes `table` the layout's own. Where it is exact it gets a map, with which its rows can be BINLOG
 * statements. */
static blc_status install(blc_layouts *layouts, blc_layout *layout, blc_table *table)
{
    blc_release(layout->table);
    layout->table = table;
    table->mariadb = layouts->mariadb;
    table->has_triggers = layout->has_triggers;
    if (!layout->is_exact)
        return BLC_OK;
    blc_buffer map = {0};
    blc_table_map_write(&map, table);
    const char *copy = map.failed ? NULL : blc_object_copy(table, blc_buffer_bytes(&map));
    table->map = (blc_bytes){(const uint8_t *)copy, copy ? map.size : 0};
    blc_buffer_free(&map);
    return copy ? BLC_OK : blc_fail_memory(layouts->report);
}

void blc_layout_disown(blc_layout *layout)
{
    blc_release(layout->table);
    layout->table = NULL;
    layout->is_defined = layout->is_exact = layout->has_true_sizes = false;
    layout->evidence.size = 0;
}

/* Takes over the reference to `definition`, which may be NULL. */
static blc_status define(blc_layouts *layouts, blc_layout *layout, blc_table *definition)
{
    blc_layout_disown(layout);
    blc_release(layout->definition);
    layout->definition = definition;
    layout->why_unknown.size = 0;
    if (!definition)
        return BLC_OK;
    blc_table *table = blc_table_copy(definition);
    if (!table)
        return blc_fail_memory(layouts->report);
    layout->is_defined = layout->is_exact = layout->has_true_sizes = true;
    for (const blc_column *column = table->columns; column < table->columns + table->column_count; column++)
        if ((column->type == BLC_COLUMN_CHAR || column->type == BLC_COLUMN_VARCHAR) && !column->charset) {
            /* Its length is for the widest characters, and decides the size of a value's prefix. */
            layout->is_exact = false;
            layout->has_true_sizes &=
                column->length <= UINT8_MAX || column->length / WIDEST_CHARACTER > UINT8_MAX;
        }
    return install(layouts, layout, table);
}

blc_status blc_layouts_find(blc_layouts *layouts, blc_bytes names, bool has_triggers, const blc_event *at,
                            blc_layout **found)
{
    blc_layout *layout = layouts->latest;
    if (!layout || !blc_layout_has_names(layout, names))
        HASH_FIND(hh, layouts->layouts, names.data, (unsigned)names.size, layout);
    if (!layout)
        BLC_TRY(add_layout(layouts, names, &layout));
    *found = layouts->latest = layout;
    bool is_current = has_triggers == layout->has_triggers &&
                      (layout->is_defined || layout->ddl_count == layouts->ddl_count);
    if (BLC_LIKELY(is_current && layout->table && layout->generation == *layouts->definitions.generation))
        return BLC_OK;

    blc_table *definition = NULL;
    BLC_TRY(layouts->definitions.describe(layouts->definitions.context, at,
                                          blc_buffer_bytes(&layout->database),
                                          blc_buffer_bytes(&layout->name), &definition));
    layout->generation = *layouts->definitions.generation;
    if (is_current && definition == layout->definition) {
        blc_release(definition);
        return BLC_OK;
    }
    layout->has_triggers = has_triggers;
    layout->ddl_count = layouts->ddl_count;
    return define(layouts, layout, definition);
}

blc_status blc_layout_draft(blc_layouts *layouts, blc_layout *layout, size_t column_count, blc_table **draft)
{
    size_t old_count = layout->table ? layout->table->column_count : 0;
    column_count = column_count > old_count ? column_count : old_count;
    while (layout->evidence.size < column_count && !layout->evidence.failed)
        blc_buffer_add_byte(&layout->evidence, BLC_NOT_SEEN);
    BLC_TRY(blc_buffer_status(&layout->evidence, layouts->report));
    *draft =
        blc_table_new(blc_buffer_bytes(&layout->database), blc_buffer_bytes(&layout->name), column_count);
    if (!*draft)
        return blc_fail_memory(layouts->report);
    for (size_t i = 0; i < column_count; i++)
        if (i < old_count)
            (*draft)->columns[i] = layout->table->columns[i];
        else
            blc_shown_guess_column(&(blc_shown){0}, &(*draft)->columns[i]);
    return BLC_OK;
}

blc_status blc_layout_adopt(blc_layouts *layouts, blc_layout *layout, blc_table *draft)
{
    layout->is_exact = true;
    for (size_t i = 0; i < draft->column_count; i++)
        layout->is_exact &= layout->evidence.data[i] == BLC_DECLARED;
    layout->has_true_sizes = layout->is_exact;
    if (layout->why_unknown.size > 0)
        draft->why_unknown = blc_object_copy(draft, blc_buffer_bytes(&layout->why_unknown));
    return install(layouts, layout, draft);
}

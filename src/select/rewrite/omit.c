#include "select/rewrite/omit.h"

#include "select/chain.h"

blc_status blc_omitter_open(blc_omitter *omitter, const blc_options *options, blc_report *report)
{
    omitter->options = options;
    omitter->report = report;
    return blc_lineage_open(&omitter->lineage, options, report);
}

void blc_omitter_free(blc_omitter *omitter)
{
    blc_lineage_free(&omitter->lineage);
    blc_dictionary_free(&omitter->noted);
    blc_rows_free(&omitter->rows);
    blc_buffer_free(&omitter->name);
    blc_buffer_free(&omitter->data);
}

static void set_bit(uint8_t *bitmap, size_t index)
{
    bitmap[index / 8] |= (uint8_t)(1U << index % 8);
}

static blc_status note_omitted(blc_omitter *omitter, const blc_table *table, const char *column,
                               const char *why)
{
    omitter->name.size = 0;
    blc_buffer_printf(&omitter->name, "%s.%s.%s", table->database, table->name, column);
    blc_bytes name = blc_buffer_bytes(&omitter->name);
    BLC_TRY(blc_buffer_status(&omitter->name, omitter->report));
    if (blc_dictionary_get(&omitter->noted, name))
        return BLC_OK;
    blc_note(omitter->report, BLC_NOWHERE, "%.*s is omitted too: %s", BLC_SHOW(name), why);
    return blc_dictionary_put(&omitter->noted, name, true) ? BLC_OK : blc_fail_memory(omitter->report);
}

/* A generated or hidden column may be computed from an omitted one. */
static blc_status omit_derived(blc_omitter *omitter, const blc_table *table, uint8_t *omitted)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const blc_column *column = &table->columns[i];
        if (blc_bit(omitted, i) || blc_column_is_assignable(column))
            continue;
        set_bit(omitted, i);
        if (!column->hidden && column->name)
            BLC_TRY(
                note_omitted(omitter, table, column->name, "it is generated, and may show an omitted value"));
    }
    return BLC_OK;
}

/* Without original statements, a log does not show which table an INSERT .. SELECT has read. */
static blc_status note_namesake(blc_omitter *omitter, const blc_table *table)
{
    const char *column;
    BLC_TRY(blc_lineage_find_namesake(&omitter->lineage, table, &column));
    if (column && !omitter->has_noted_namesake)
        blc_note(omitter->report, BLC_NOWHERE,
                 "%s.%s.%s has the name of an omitted column, and is written; if it may hold copies, add "
                 "--omit-column='.*\\.%s'",
                 table->database, table->name, column, column);
    omitter->has_noted_namesake |= column != NULL;
    return BLC_OK;
}

blc_status blc_omit_plan(blc_omitter *omitter, const blc_table *table, void *owner, const uint8_t **omitted)
{
    blc_qualified name = {table->database, table->name};
    uint8_t *bitmap = blc_object_allocate(owner, table->column_count / 8 + 1, 1);
    if (!bitmap)
        return blc_fail_memory(omitter->report);
    *omitted = NULL;
    for (size_t i = 0; i < table->column_count; i++) {
        const char *column = table->columns[i].name ? table->columns[i].name : "";
        blc_omission omission;
        BLC_TRY(blc_lineage_judge(&omitter->lineage, name, column, &omission));
        if (omission == BLC_INHERITED)
            BLC_TRY(note_omitted(omitter, table, column,
                                 "it is an omitted column under another name, or a copy of one"));
        if (omission != BLC_KEPT) {
            set_bit(bitmap, i);
            *omitted = bitmap;
        }
    }
    BLC_TRY(*omitted ? omit_derived(omitter, table, bitmap)
                     : blc_lineage_check_feeders(&omitter->lineage, name));
    BLC_TRY(note_namesake(omitter, table));
    return blc_catalog_was_previewed(omitter->options->catalog)
               ? BLC_OK
               : blc_lineage_note_written(&omitter->lineage, table, *omitted);
}

/* A script must still give each row its identity, and find it again. */
static blc_status check_identity(blc_omitter *omitter, const uint8_t *omitted, const blc_event *event)
{
    const blc_table *table = event->table;
    for (size_t i = 0; i < table->key_count; i++)
        if (blc_bit(omitted, table->key[i]))
            return blc_fail(
                omitter->report, BLC_REFUSED,
                "a script cannot omit %s.%s.%s, which is part of the table's key: keep the column, "
                "or leave the table out with --exclude-table",
                table->database, table->name, table->columns[table->key[i]].name);
    if (table->key_count == 0 && event->operation != BLC_OP_INSERT)
        return blc_fail(omitter->report, BLC_REFUSED,
                        "%s.%s has no key, so a script needs every column to find its rows, and cannot omit "
                        "one: leave the table out with --exclude-table",
                        table->database, table->name);
    return BLC_OK;
}

/* Appends the bitmap of the columns that stay in an image, and returns their number. */
static size_t add_shape(blc_buffer *out, const uint8_t *present, const uint8_t *omitted, size_t column_count)
{
    size_t count = 0;
    for (size_t i = 0; i * 8 < column_count; i++) {
        size_t left = column_count - i * 8;
        unsigned byte = present[i] & ~(unsigned)omitted[i] & (left < 8 ? (1U << left) - 1 : 0xff);
        blc_buffer_add_byte(out, (uint8_t)byte);
        count += (size_t)__builtin_popcount(byte);
    }
    return count;
}

static char *put_image(char *to, const blc_table *table, const blc_cell *cells, const uint8_t *omitted,
                       size_t kept_count)
{
    uint8_t *nulls = memset(to, 0, (kept_count + 7) / 8);
    to += (kept_count + 7) / 8;
    for (size_t i = 0, kept = 0; i < table->column_count; i++) {
        size_t prefix = table->columns[i].prefix_size;
        if (cells[i].state == BLC_CELL_ABSENT || blc_bit(omitted, i))
            continue;
        if (cells[i].state == BLC_CELL_NULL)
            set_bit(nulls, kept);
        else
            to = blc_put_bytes(to, (blc_bytes){cells[i].data - prefix, cells[i].size + prefix});
        kept++;
    }
    return to;
}

/* What a partial update has before its after image: the options, and which JSON columns hold diffs. */
static blc_bytes partial_head(const blc_rows *rows)
{
    size_t json_count = 0;
    for (size_t i = 0; i < rows->table->column_count; i++)
        json_count += rows->table->columns[i].type == BLC_COLUMN_JSON;
    blc_cursor cursor = blc_cursor_over(rows->raw_after);
    blc_cursor_skip(&cursor, blc_cursor_packed(&cursor) & 1 ? (json_count + 7) / 8 : 0);
    return blc_bytes_between(rows->raw_after.data, cursor.next);
}

blc_status blc_omit_from_rows(blc_omitter *omitter, const uint8_t *omitted, blc_event *event, bool *kept)
{
    const blc_table *table = event->table;
    blc_rows *rows = &omitter->rows;
    blc_buffer *out = &omitter->data;
    bool is_script = blc_options_make_script(omitter->options);
    if (is_script)
        BLC_TRY(check_identity(omitter, omitted, event));
    BLC_TRY(blc_rows_open(rows, event, omitter->report));
    if (rows->empty_row_remains)
        return BLC_OK;
    out->size = 0;
    size_t first = add_shape(out, rows->shapes[0].present, omitted, table->column_count);
    size_t second = event->operation == BLC_OP_UPDATE
                        ? add_shape(out, rows->shapes[1].present, omitted, table->column_count)
                        : first;
    if (first == 0)
        return blc_fail(omitter->report, BLC_REFUSED,
                        "--omit-column leaves nothing of a row of %s.%s: leave the table out with "
                        "--exclude-table",
                        table->database, table->name);
    *kept = second > 0 || !is_script;

    char *to = blc_buffer_reserve(out, event->data.size);
    if (!to)
        return blc_fail_memory(omitter->report);
    while (blc_rows_remain(rows)) {
        BLC_TRY(blc_rows_next(rows, omitter->report));
        if (rows->before)
            to = put_image(to, table, rows->before, omitted, first);
        if (rows->partial_json)
            to = blc_put_bytes(to, partial_head(rows));
        if (rows->after)
            to = put_image(to, table, rows->after, omitted, second);
    }
    blc_buffer_commit(out, to);
    event->data = blc_buffer_bytes(out);
    return blc_buffer_status(out, omitter->report);
}

blc_status blc_omit_check_statement(blc_omitter *omitter, blc_names *names)
{
    if (blc_names_hide_target(names))
        return blc_fail(omitter->report, BLC_REFUSED,
                        "--omit-column cannot take values out of the call of a stored function: leave it out "
                        "with --exclude-transaction");
    for (size_t i = 0; names->copies_rows && i < names->count; i++) {
        size_t database_size;
        bool may_match;
        if (names->items[i].role != BLC_ROLE_TARGET && names->items[i].role != BLC_ROLE_SOURCE)
            continue;
        BLC_TRY(blc_names_qualify(names, &names->items[i], &omitter->name, &database_size, omitter->report));
        const char *text = blc_buffer_text(&omitter->name);
        BLC_TRY(blc_buffer_status(&omitter->name, omitter->report));
        omitter->name.data[database_size] = '\0';
        blc_qualified table = {text, text + database_size + 1};
        BLC_TRY(blc_lineage_may_omit(&omitter->lineage, table, &may_match));
        if (may_match || database_size == 0)
            return blc_fail(
                omitter->report, BLC_REFUSED,
                "this change is logged as a statement on %s.%s, and --omit-column cannot take values "
                "out of one: leave the table out with --exclude-table, or narrow the pattern",
                table.database, table.name);
    }
    return BLC_OK;
}

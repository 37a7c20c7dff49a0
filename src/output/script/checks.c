#include "output/script/checks.h"

#include "base/utf8.h"
#include "sql/literal.h"

/* A server shows no more of a bad value. */
enum { SHOWN_SIZE = 200 };

void blc_check_open(blc_buffer *out)
{
    BLC_ADD(out, "SET sql_mode=IF(");
}

void blc_check_close(blc_buffer *out, blc_style style, blc_bytes why)
{
    char text[SHOWN_SIZE] = "binlogconv: ";
    size_t size = strlen(text);
    size += blc_utf8_mask(text + size, sizeof text - size, why);
    for (char *comma = text; (comma = strchr(comma, ',')) != NULL;) /* it would start the next mode */
        *comma = ' ';
    BLC_ADD(out, ",@@sql_mode,");
    blc_add_string_literal(out, (blc_bytes){(const uint8_t *)text, size});
    BLC_ADD(out, ")");
    blc_add_end(out, style);
}

void blc_check_add_words(blc_buffer *out, const char *text)
{
    char words[SHOWN_SIZE];
    blc_utf8_mask(words, sizeof words, blc_bytes_of(text));
    for (char *odd = words; (odd = strpbrk(odd, ",'\\")) != NULL;)
        *odd = '?';
    blc_buffer_add_text(out, words);
}

void blc_check_add_source(blc_buffer *out, const blc_table *table, const char *view, const char *schema,
                          const char *name)
{
    blc_buffer_printf(out, " FROM information_schema.%s WHERE %s=", view, schema);
    blc_add_string_literal(out, blc_bytes_of(table->database));
    blc_buffer_printf(out, " AND %s=", name);
    blc_add_string_literal(out, blc_bytes_of(table->name));
}

void blc_guard_close(blc_buffer *out, blc_style style, const blc_table *table, const char *why)
{
    blc_buffer text = {0};
    const char *parts[] = {table->database, ".", table->name, " ", why};
    for (size_t i = 0; i < BLC_COUNT(parts); i++)
        blc_buffer_add_text(&text, parts[i]);
    blc_check_close(out, style, blc_buffer_bytes(&text));
    out->failed |= text.failed;
    blc_buffer_free(&text);
}

static const char *const operations[] = {"INSERT", "UPDATE", "DELETE"};

static void open_trigger_guard(blc_buffer *out, const blc_table *table)
{
    blc_check_open(out);
    BLC_ADD(out, "NOT EXISTS(SELECT 1");
    blc_check_add_source(out, table, "triggers", "event_object_schema", "event_object_table");
}

void blc_guard_trigger_is_gone(blc_buffer *out, blc_style style, const blc_table *table, unsigned operation)
{
    open_trigger_guard(out, table);
    blc_buffer_printf(out, " AND event_manipulation='%s')", operations[operation]);
    blc_guard_close(
        out, style, table,
        "has a trigger that would fire twice: drop it for the replay or convert without --rows=sql");
}

/* Before version 11 MariaDB takes the logged values. */
void blc_guard_stored_columns(blc_buffer *out, blc_style style, const blc_table *table)
{
    blc_check_open(out);
    BLC_ADD(out, "VERSION() LIKE '10.%' OR NOT EXISTS(SELECT 1");
    blc_check_add_source(out, table, "columns", "table_schema", "table_name");
    BLC_ADD(out, " AND extra LIKE '%STORED%') OR NOT EXISTS(SELECT 1 FROM (SELECT column_name n");
    blc_check_add_source(out, table, "columns", "table_schema", "table_name");
    BLC_ADD(out, " AND data_type='timestamp') t, (SELECT generation_expression e");
    blc_check_add_source(out, table, "columns", "table_schema", "table_name");
    BLC_ADD(out, ") g WHERE INSTR(e,n) OR INSTR(n,'`') AND e<>'')");
    blc_guard_close(
        out, style, table,
        "has a stored column that this server would compute in its own time zone: convert with --schema");
}

void blc_guard_triggers(blc_buffer *out, blc_style style, const blc_table *table)
{
    open_trigger_guard(out, table);
    for (size_t i = 0; i < BLC_COUNT(operations); i++)
        if (table->triggers >> i & 1) /* known: those rows go as BINLOG, or have their own guard */
            blc_buffer_printf(out, " AND event_manipulation<>'%s'", operations[i]);
    BLC_ADD(out, ")");
    blc_guard_close(out, style, table,
                    "has a trigger that would fire twice: drop it or convert with a --schema that has it or "
                    "with --rows=binlog");
}

void blc_guard_plain_table(blc_buffer *out, blc_style style, const blc_table *table)
{
    blc_check_open(out);
    BLC_ADD(out, "NOT EXISTS(SELECT 1");
    blc_check_add_source(out, table, "columns", "table_schema", "table_name");
    BLC_ADD(out, " AND (extra LIKE '%VIRTUAL%' OR extra LIKE '%STORED%')) AND NOT EXISTS(SELECT 1");
    blc_check_add_source(out, table, "tables", "table_schema", "table_name");
    BLC_ADD(out, " AND table_type LIKE '%VERSIONED')");
    blc_guard_close(out, style, table,
                    "has generated columns or versioning: convert with --schema or --rows=binlog");
}

void blc_guard_columns(blc_buffer *out, blc_style style, const blc_table *table)
{
    size_t count = 0;
    blc_check_open(out);
    BLC_ADD(out, "(SELECT SUM(" BLC_COLUMN_NAME "=LOWER(ELT(ordinal_position");
    for (size_t i = 0; i < table->column_count; i++) {
        if (!table->columns[i].hidden) {
            BLC_ADD(out, ",");
            blc_add_string_literal(out, blc_bytes_of(table->columns[i].name));
            count++;
        }
    }
    blc_buffer_printf(out, ")))=%zu AND COUNT(*)=%zu", count, count);
    blc_check_add_source(out, table, "columns", "table_schema", "table_name");
    BLC_ADD(out, ")");
    blc_guard_close(out, style, table,
                    "is missing or has other columns than its definition in the input or --schema");
}

void blc_add_guards(blc_buffer *out, blc_style style, const blc_table *table)
{
    blc_guard_triggers(out, style, table);
    if (table->origin == BLC_NAMES_FROM_METADATA)
        blc_guard_plain_table(out, style, table);
    else if (table->origin == BLC_NAMES_FROM_DUMP)
        blc_guard_columns(out, style, table);
}

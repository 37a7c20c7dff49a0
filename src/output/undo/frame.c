#include "output/undo/frame.h"

#include "base/number.h"
#include "output/script/checks.h"
#include "sql/literal.h"

/* Runs one of two statements. */
static void choose(blc_buffer *out, blc_style style, const char *if_well, const char *if_not)
{
    blc_buffer_printf(out, "SET @undo_step=IF(@conflict='','%s','%s')", if_well, if_not);
    blc_add_end(out, style);
    BLC_ADD_STATEMENT(out, style, "PREPARE undo_step FROM @undo_step");
    BLC_ADD_STATEMENT(out, style, "EXECUTE undo_step");
    blc_undo_record_error(out, style);
}

void blc_undo_bar_writes_on_conflict(blc_buffer *out, blc_style style)
{
    choose(out, style, "DO 0", "SET SESSION TRANSACTION READ ONLY");
}

void blc_undo_open(blc_buffer *out, blc_style style)
{
    BLC_ADD_STATEMENT(out, style, "SET @undo_autocommit=@@autocommit, group_concat_max_len=1048576");
    BLC_ADD_STATEMENT(out, style,
                      "SET @conflict=IF(@@time_zone='+00:00' AND "
                      "@@character_set_client='utf8mb4','','binlogconv: the session was not set up')");
}

static void add_name(blc_buffer *out, const char *name)
{
    blc_add_string_literal(out, blc_bytes_of(name));
}

static void add_column_number(blc_buffer *out, const blc_table *table)
{
    BLC_ADD(out, "NULLIF(FIELD(" BLC_COLUMN_NAME);
    for (size_t i = 0; i < table->column_count; i++) {
        if (!table->columns[i].hidden) {
            BLC_ADD(out, ",LOWER(");
            add_name(out, table->columns[i].name);
            BLC_ADD(out, ")");
        }
    }
    BLC_ADD(out, "),0)");
}

/* SQL names its columns, so the table may have gained others since. But if these have moved, the dump may be
 * older than that, and its names on the wrong values. */
static void guard_column_order(blc_buffer *out, blc_style style, const blc_table *table)
{
    blc_check_open(out);
    BLC_ADD(out, "(SELECT GROUP_CONCAT(");
    add_column_number(out, table);
    BLC_ADD(out, " ORDER BY ordinal_position)");
    blc_check_add_source(out, table, "columns", "table_schema", "table_name");
    BLC_ADD(out, ")='");
    for (size_t i = 0, count = 0; i < table->column_count; i++) {
        if (!table->columns[i].hidden) {
            blc_buffer_add_text(out, count++ ? "," : "");
            blc_buffer_add_unsigned(out, count);
        }
    }
    BLC_ADD(out, "'");
    blc_guard_close(out, style, table, "is missing or does not have the columns of --schema in their order");
}

static void guard_engine(blc_buffer *out, blc_style style, const blc_table *table)
{
    blc_check_open(out);
    BLC_ADD(out, "NOT EXISTS(SELECT 1");
    blc_check_add_source(out, table, "tables", "table_schema", "table_name");
    BLC_ADD(out, " AND engine IN (SELECT engine FROM information_schema.engines WHERE transactions='NO'))");
    blc_guard_close(out, style, table, "has no transactions: convert with a --schema that says so");
}

static bool has_updates(const blc_undo_table *record)
{
    for (size_t i = 0; i < record->table->column_count; i++)
        if (record->updated[i])
            return true;
    return false;
}

static void add_acting_rules(blc_buffer *out, const blc_undo_table *record)
{
    const blc_table *table = record->table;
    blc_buffer_add_text(out, record->deletes_matter ? " AND (delete_rule NOT IN ('RESTRICT','NO ACTION')"
                                                    : " AND (FALSE");
    if (has_updates(record)) {
        BLC_ADD(out, " OR update_rule NOT IN ('RESTRICT','NO ACTION') AND EXISTS(SELECT 1");
        blc_check_add_source(out, table, "key_column_usage k", "referenced_table_schema",
                             "referenced_table_name");
        BLC_ADD(out, " AND k.constraint_name=r.constraint_name AND LOWER(referenced_column_name) IN (''");
        for (size_t i = 0; i < table->column_count; i++) {
            if (record->updated[i] && table->columns[i].name) {
                BLC_ADD(out, ",LOWER(");
                add_name(out, table->columns[i].name);
                BLC_ADD(out, ")");
            }
        }
        BLC_ADD(out, "))");
    }
    BLC_ADD(out, ")");
}

/* An unknown foreign key may have cascaded without a trace in the log, or may do so in the undo. */
static void guard_references(blc_buffer *out, blc_style style, const blc_undo_table *record)
{
    const blc_table *table = record->table;
    blc_check_open(out);
    BLC_ADD(out, "NOT EXISTS(SELECT 1");
    blc_check_add_source(out, table, "referential_constraints r", "unique_constraint_schema",
                         "referenced_table_name");
    add_acting_rules(out, record);
    for (size_t i = 0; i < table->reference_count; i++) {
        const blc_reference *known = &table->references[i];
        if (known->on_delete != BLC_ON_RESTRICT || known->on_update != BLC_ON_RESTRICT) {
            BLC_ADD(out, " AND NOT (constraint_schema=");
            add_name(out, known->database);
            BLC_ADD(out, " AND table_name=");
            add_name(out, known->table);
            BLC_ADD(out, ")");
        }
    }
    BLC_ADD(out, ")");
    blc_guard_close(out, style, table,
                    "is the parent of a cascading foreign key: convert with a --schema that has it");
}

static void add_guard(blc_buffer *out, blc_style style, const blc_table *table,
                      void (*guard)(blc_buffer *, blc_style, const blc_table *))
{
    guard(out, style, table);
    blc_undo_record_error(out, style);
}

void blc_undo_guard(blc_buffer *out, blc_style style, const blc_undo_table *record)
{
    const blc_table *table = record->table;
    if (!record->uses_sql && !record->uses_binlog)
        return;
    if (record->uses_binlog) /* it goes by position */
        add_guard(out, style, table, blc_guard_columns);
    else if (table->origin == BLC_NAMES_FROM_DUMP)
        add_guard(out, style, table, guard_column_order);
    if (record->uses_sql)
        add_guard(out, style, table, blc_guard_triggers);
    if (record->uses_sql && table->origin == BLC_NAMES_FROM_METADATA)
        add_guard(out, style, table, blc_guard_plain_table);
    if (!table->non_transactional)
        add_guard(out, style, table, guard_engine);
    if (record->sample && blc_guard_rerun(out, style, table, record->sample))
        blc_undo_record_error(out, style);
    if (record->deletes_matter || has_updates(record)) {
        guard_references(out, style, record);
        blc_undo_record_error(out, style);
    }
}

/* With autocommit off, what follows a deadlock's rollback is in a transaction too. The isolation level makes
 * a check that finds no row lock the gap. */
void blc_undo_begin(blc_buffer *out, blc_style style)
{
    blc_undo_stop_on_conflict(out, style);
    blc_undo_bar_writes_on_conflict(out, style);
    BLC_ADD_STATEMENT(out, style, "SET autocommit=0");
    BLC_ADD_STATEMENT(out, style, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
    BLC_ADD_STATEMENT(out, style, "BEGIN");
    blc_undo_record_error(out, style);
}

void blc_undo_commit(blc_buffer *out, blc_style style)
{
    choose(out, style, "COMMIT", "DO 0");
    BLC_ADD_STATEMENT(out, style, "ROLLBACK");
    BLC_ADD_STATEMENT(out, style, "SET autocommit=IFNULL(@undo_autocommit,1)");
}

/* Under `source` the session lives on, and the last thing on the screen should be the verdict. */
void blc_undo_close(blc_buffer *out, blc_style style)
{
    BLC_ADD_STATEMENT(out, style, "SET SESSION TRANSACTION READ WRITE");
    blc_undo_stop_on_conflict(out, style);
}

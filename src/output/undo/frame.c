#include "output/undo/frame.h"

#include "base/number.h"
#include "output/script/banner.h"
#include "output/script/checks.h"
#include "output/script/settings.h"
#include "sql/literal.h"

void blc_undo_open(blc_buffer *out, const blc_options *options)
{
    blc_style style = blc_style_of(options);
    blc_settings_for_rows(out, style, &(blc_settings){0}, 0);
    BLC_ADD_STATEMENT(out, style, "SET @undo_autocommit=@@autocommit, group_concat_max_len=1048576");
    blc_conflicts_open(out, style, options->conflicts);
    if (options->disable_log_bin) {
        BLC_ADD_STATEMENT(out, style, BLC_DISABLE_LOG_BIN);
        blc_undo_record_error(out, style);
    }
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
    for (blc_operation operation = BLC_OP_INSERT; operation <= BLC_OP_DELETE; operation++) {
        if (record->fires >> operation & 1) {
            blc_guard_trigger_is_gone(out, style, table, operation);
            blc_undo_record_error(out, style);
        }
    }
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
 * a check that finds no row lock the gap. With the snapshot InnoDB has joined before the savepoint, and so
 * keeps its locks when a trial is rolled back. */
void blc_undo_begin(blc_buffer *out, blc_style style)
{
    blc_conflicts_stop(out, style);
    blc_conflicts_bar_writes(out, style);
    BLC_ADD_STATEMENT(out, style, "SET autocommit=0");
    BLC_ADD_STATEMENT(out, style, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
    BLC_ADD_STATEMENT(out, style, "START TRANSACTION WITH CONSISTENT SNAPSHOT");
    blc_undo_record_error(out, style);
    BLC_ADD_STATEMENT(out, style, "SAVEPOINT binlogconv");
}

void blc_undo_end_trial(blc_buffer *out, blc_style style)
{
    BLC_ADD_STATEMENT(out, style, "ROLLBACK TO binlogconv");
    blc_undo_record_error(out, style);
}

/* The savepoint is gone if the server has rolled back, even where IGNORE made a warning of that. */
void blc_undo_commit(blc_buffer *out, blc_style style)
{
    BLC_ADD_STATEMENT(out, style, "RELEASE SAVEPOINT binlogconv");
    blc_undo_record_error(out, style);
    blc_conflicts_choose(out, style, "COMMIT", "DO 0");
    BLC_ADD_STATEMENT(out, style, "ROLLBACK");
    BLC_ADD_STATEMENT(out, style, "SET autocommit=IFNULL(@undo_autocommit,1)");
}

void blc_undo_leave_transaction(blc_buffer *out, blc_style style)
{
    blc_conflicts_stop(out, style);
    BLC_ADD_STATEMENT(out, style,
                      "SET @outcome=IF(" BLC_UNDO_IS_WELL ",'the undo is half done',@outcome), @advice=''");
}

/* Under `source` the session lives on, and the last thing on the screen should be the verdict. */
void blc_undo_close(blc_buffer *out, const blc_options *options, uint64_t rows)
{
    blc_style style = blc_style_of(options);
    BLC_ADD_STATEMENT(out, style, "SET SESSION TRANSACTION READ WRITE");
    if (options->disable_log_bin)
        BLC_ADD_STATEMENT(out, style, BLC_RESTORE_LOG_BIN);
    blc_conflicts_stop(out, style);
    if (options->conflicts == BLC_CONFLICTS_STOP)
        return;
    BLC_ADD(out, "SELECT CONCAT('rows restored: ',");
    blc_buffer_add_unsigned(out, rows);
    BLC_ADD_STATEMENT(
        out, style, "-@conflicts,'; rows skipped: ',@conflicts) AS result FROM DUAL WHERE " BLC_UNDO_IS_WELL);
}

/* What one script has done about each table: the guards that it wrote and the note that it gave. A table
 * keeps its record through new table maps, and through DDL that changes nothing about it. */
#ifndef BLC_OUTPUT_SCRIPT_TABLE_RECORDS_H
#define BLC_OUTPUT_SCRIPT_TABLE_RECORDS_H

#include "base/hash.h"
#include "event/event.h"
#include "output/script/style.h"
#include "output/script/table_plan.h"

typedef struct blc_table_record {
    const blc_table_plan *guarded;           /* the latest plan that was; only compared */
    uint64_t guards;                         /* a checksum of the latest that were written */
    struct blc_table_record *guarded_before; /* in the list of those that have `guards` */
    uint8_t triggers_sought;                 /* a bit for each blc_operation */
    bool binlog_guarded;
    bool noted, cascades_sought;
    UT_hash_handle hh;
} blc_table_record;

typedef struct blc_table_records {
    blc_object object;
    blc_table_record *by_name, *last_guarded;
} blc_table_records;

/* Release it with blc_release. NULL if memory ran out. */
blc_table_records *blc_table_records_new(void);

blc_table_plan *blc_table_records_meet(blc_table_records *records, blc_table *table);

/* The table's plan, with its `record` set; NULL if memory ran out. */
static inline blc_table_plan *blc_table_records_plan(blc_table_records *records, blc_table *table)
{
    blc_table_plan *plan = table->memos[BLC_MEMO_OUTPUT];
    return BLC_LIKELY(plan && plan->seen_by == records) ? plan : blc_table_records_meet(records, table);
}

/* Appends the table's guards, unless the script already has them. */
void blc_table_guard(blc_buffer *out, blc_style style, const blc_table *table, blc_table_plan *plan);

/* For readable rows of a table whose trigger they would fire: a guard, and a note with the steps. */
void blc_table_guard_trigger(blc_buffer *out, blc_style style, const blc_event *rows, blc_table_plan *plan,
                             blc_report *report);

/* Whether these rows, as BINLOG, still need blc_table_guard_binlog. */
static inline bool blc_binlog_needs_guard(const blc_event *rows, const blc_table_plan *plan)
{
    enum { FIRST_TO_SHOW_EXPRESSIONS = 100205 };
    const blc_table *table = rows->table;
    if (!table->mariadb || plan->record->binlog_guarded || table->origin >= BLC_NAMES_FROM_DUMP ||
        rows->operation == BLC_OP_DELETE || rows->log->version < FIRST_TO_SHOW_EXPRESSIONS)
        return false;
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].type == BLC_COLUMN_TIMESTAMP)
            return true;
    return false;
}

void blc_table_guard_binlog(blc_buffer *out, blc_style style, const blc_table *table, blc_table_plan *plan);

/* Says why a table's rows are BINLOG statements, once. */
void blc_table_note_binlog(const blc_event *rows, const blc_table_plan *plan, const char *why,
                           blc_report *report);

/* Has every table guarded again before its next change. */
void blc_table_records_forget_guards(blc_table_records *records);

#endif

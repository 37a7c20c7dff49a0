#include "output/script/table_records.h"

#include <isa-l/crc64.h>

#include "output/script/checks.h"

static void clear_records(void *object)
{
    blc_table_records *records = object;
    HASH_CLEAR(hh, records->by_name);
}

blc_table_records *blc_table_records_new(void)
{
    return blc_object_new(sizeof(blc_table_records), clear_records);
}

blc_table_plan *blc_table_records_meet(blc_table_records *records, blc_table *table)
{
    blc_table_plan *plan = blc_table_plan_of(table);
    if (!plan)
        return NULL;
    blc_table_record *record;
    HASH_FIND(hh, records->by_name, plan->name.data, plan->name.size, record);
    if (!record) {
        const char *name = blc_object_copy(records, plan->name);
        record = blc_object_allocate(records, 1, sizeof *record);
        if (!name || !record)
            return NULL;
        HASH_ADD_KEYPTR(hh, records->by_name, name, plan->name.size, record);
        if (!BLC_HASH_ADDED(record))
            return NULL;
    }
    record->guarded = NULL; /* a new plan may have the address of a dead one */
    blc_release(plan->seen_by);
    plan->seen_by = blc_retain(records);
    plan->record = record;
    return plan;
}

void blc_table_guard(blc_buffer *out, blc_style style, const blc_table *table, blc_table_plan *plan)
{
    blc_table_record *record = plan->record;
    if (record->guarded == plan)
        return;
    size_t start = out->size;
    blc_add_guards(out, style, table);
    uint64_t guards =
        out->failed ? 0 : crc64_ecma_refl(0, (const uint8_t *)out->data + start, out->size - start);
    if (guards == record->guards)
        out->size = start;
    if (record->guards == 0 && guards != 0) {
        blc_table_records *records = plan->seen_by;
        record->guarded_before = records->last_guarded;
        records->last_guarded = record;
    }
    record->guards = guards != 0 ? guards : record->guards;
    record->guarded = plan;
}

void blc_table_guard_trigger(blc_buffer *out, blc_style style, const blc_event *rows, blc_table_plan *plan,
                             blc_report *report)
{
    blc_table_record *record = plan->record;
    if (record->triggers_sought >> rows->operation & 1)
        return;
    record->triggers_sought |= (uint8_t)(1U << rows->operation);
    blc_guard_trigger_is_gone(out, style, rows->table, rows->operation);
    if (!record->noted)
        blc_note(report, blc_event_place(rows),
                 "%s.%s %s; one that the input creates comes at the script's end", rows->table->database,
                 rows->table->name, BLC_TRIGGER_STEPS);
    record->noted = true;
}

void blc_table_guard_binlog(blc_buffer *out, blc_style style, const blc_table *table, blc_table_plan *plan)
{
    plan->record->binlog_guarded = true;
    blc_guard_stored_columns(out, style, table);
}

void blc_table_records_forget_guards(blc_table_records *records)
{
    while (records->last_guarded) {
        blc_table_record *record = records->last_guarded;
        records->last_guarded = record->guarded_before;
        record->guarded = NULL;
        record->guards = 0;
        record->triggers_sought = 0;
        record->cascades_sought = false;
    }
}

void blc_table_note_binlog(const blc_event *rows, const blc_table_plan *plan, const char *why,
                           blc_report *report)
{
    if (!plan->record->noted)
        blc_note(report, blc_event_place(rows), "rows of %s.%s are written as BINLOG statements: %s",
                 rows->table->database, rows->table->name, why);
    plan->record->noted = true;
}

#include "group/savepoints.h"

#include <stdlib.h>
#include <strings.h>

/* Events are counted from 0. */
typedef struct savepoint {
    uint64_t index;
    size_t name_offset;
} savepoint;

typedef struct span {
    uint64_t first, end;
} span;

typedef struct marker {
    blc_report *report;
    uint64_t index;
    blc_buffer names; /* each ended by a NUL */
    savepoint *savepoints;
    size_t savepoint_count, savepoint_capacity;
    span *undone; /* in order, and apart */
    size_t undone_count, undone_capacity, undone_passed;
    bool all_undone;
    blc_spool marked;
} marker;

/* The name is the last token of both statements. Returns its offset in `names`. */
static size_t push_name(marker *self, const blc_event *event)
{
    blc_tokenizer tokenizer = blc_tokenizer_over(event->data, event->session->dialect);
    blc_token last = blc_sql_next(&tokenizer);
    for (blc_token token; (token = blc_sql_next(&tokenizer)).kind != BLC_TOKEN_END;)
        last = token;
    size_t offset = self->names.size;
    blc_token_value(last, event->session->dialect, &self->names);
    blc_buffer_add_byte(&self->names, 0);
    return offset;
}

static blc_status roll_back_to(marker *self, size_t name_offset)
{
    const char *names = self->names.data;
    while (self->savepoint_count > 0 &&
           strcasecmp(names + self->savepoints[self->savepoint_count - 1].name_offset, names + name_offset) !=
               0)
        self->savepoint_count--;
    if (self->savepoint_count == 0)
        return blc_fail(self->report, BLC_CORRUPT,
                        "ROLLBACK TO names savepoint %s, which its transaction did not set",
                        names + name_offset);
    uint64_t first = self->savepoints[self->savepoint_count - 1].index;
    while (self->undone_count > 0 && self->undone[self->undone_count - 1].first >= first)
        self->undone_count--;
    if (!BLC_ARRAY_GROW(self->undone, self->undone_count, self->undone_capacity))
        return blc_fail_memory(self->report);
    self->undone[self->undone_count++] = (span){first, self->index};
    return BLC_OK;
}

static blc_status find_spans(void *context, blc_event *event)
{
    marker *self = context;
    bool sets = event->statement == BLC_SQL_SAVEPOINT;
    if (event->kind == BLC_EVENT_STATEMENT && (sets || event->statement == BLC_SQL_ROLLBACK_TO)) {
        size_t name_offset = push_name(self, event);
        if (self->names.failed ||
            !BLC_ARRAY_GROW(self->savepoints, self->savepoint_count, self->savepoint_capacity))
            return blc_fail_memory(self->report);
        if (sets)
            self->savepoints[self->savepoint_count++] = (savepoint){self->index, name_offset};
        else
            BLC_TRY(roll_back_to(self, name_offset));
    }
    self->index++;
    return BLC_OK;
}

static blc_status copy_marked(void *context, blc_event *event)
{
    marker *self = context;
    while (self->undone_passed < self->undone_count && self->undone[self->undone_passed].end <= self->index)
        self->undone_passed++;
    bool in_span =
        self->undone_passed < self->undone_count && self->undone[self->undone_passed].first <= self->index;
    bool is_change = event->kind == BLC_EVENT_ROWS ||
                     (event->kind == BLC_EVENT_STATEMENT && blc_statement_changes_data(event->statement));
    if (is_change && (self->all_undone || in_span))
        event->flags |= BLC_ROLLED_BACK;
    self->index++;
    return blc_spool_add(&self->marked, event, self->report);
}

blc_status blc_mark_rolled_back(blc_transaction *transaction, blc_report *report)
{
    marker self = {.report = report, .all_undone = transaction->info.rolled_back};
    blc_status status =
        self.all_undone ? BLC_OK : blc_spool_each(&transaction->events, find_spans, &self, report);
    self.index = 0;
    if (status == BLC_OK)
        status = blc_spool_each(&transaction->events, copy_marked, &self, report);
    blc_spool_free(&transaction->events);
    transaction->events = self.marked;
    blc_buffer_free(&self.names);
    free(self.savepoints);
    free(self.undone);
    return status;
}

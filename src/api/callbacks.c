#include "api/callbacks.h"

#include <stdlib.h>
#include <time.h>

#include "stage/link.h"

/* The memo of a table: the subscriptions that ask for it. */
typedef struct audience {
    blc_object object;
    size_t count;
    const blc_subscription *subscriptions[];
} audience;

typedef struct callback_stage {
    blc_link link;
    blc_callbacks *callbacks;
    blc_change change;
    blc_buffer original, name;
} callback_stage;

void blc_callbacks_free(blc_callbacks *callbacks)
{
    for (size_t i = 0; i < callbacks->count; i++) {
        free(callbacks->subscriptions[i].database);
        free(callbacks->subscriptions[i].table);
        blc_pattern_free(callbacks->subscriptions[i].pattern);
    }
    free(callbacks->subscriptions);
    blc_change_free(&callbacks->commit);
}

static void count_commit(void *context, const blc_transaction_info *info, bool *flush)
{
    blc_callbacks *callbacks = context;
    callbacks->counters.transactions++;
    callbacks->counters.last_time = info->last_time;
    callbacks->counters.lag = time(NULL) - info->last_time;
    *flush = callbacks->on_commit && !callbacks->holds_output;
}

static blc_status deliver_commit(void *context, const blc_transaction_info *info)
{
    blc_callbacks *callbacks = context;
    callbacks->commit.transaction = info;
    return callbacks->on_commit
               ? blc_change_deliver(&callbacks->commit, callbacks->on_commit, callbacks->commit_context)
               : BLC_OK;
}

blc_commit_listener blc_callbacks_listener(blc_callbacks *callbacks, blc_report *report)
{
    callbacks->commit.report = report;
    callbacks->commit.client = &callbacks->client;
    return (blc_commit_listener){count_commit, deliver_commit, callbacks};
}

static blc_status find_audience(callback_stage *self, blc_table *table)
{
    const blc_callbacks *callbacks = self->callbacks;
    audience *found =
        blc_object_new(sizeof *found + callbacks->count * sizeof(const blc_subscription *), NULL);
    self->name.size = 0;
    blc_buffer_printf(&self->name, "%s.%s", table->database, table->name);
    if (!(table->memos[BLC_MEMO_CALLBACKS] = found) || self->name.failed)
        return blc_fail_memory(self->link.report);
    for (size_t i = 0; i < callbacks->count; i++) {
        const blc_subscription *one = &callbacks->subscriptions[i];
        bool asks = !one->pattern && strcmp(one->database, table->database) == 0 &&
                    strcmp(one->table, table->name) == 0;
        if (one->pattern)
            BLC_TRY(blc_pattern_match(one->pattern, blc_buffer_bytes(&self->name), &asks, self->link.report));
        if (asks)
            found->subscriptions[found->count++] = one;
    }
    return BLC_OK;
}

static blc_status deliver_rows(callback_stage *self, const blc_event *event)
{
    blc_change *change = &self->change;
    if (BLC_UNLIKELY(!event->table->memos[BLC_MEMO_CALLBACKS]))
        BLC_TRY(find_audience(self, event->table));
    const audience *listeners = event->table->memos[BLC_MEMO_CALLBACKS];
    if (listeners->count == 0)
        return BLC_OK;
    change->original = blc_buffer_bytes(&self->original);
    BLC_TRY(blc_rows_open(&change->rows, event, change->report));
    while (blc_rows_remain(&change->rows)) {
        BLC_TRY(blc_rows_next(&change->rows, change->report));
        self->callbacks->counters.rows++;
        for (size_t i = 0; i < listeners->count; i++)
            BLC_TRY(blc_change_deliver(change, listeners->subscriptions[i]->callback,
                                       listeners->subscriptions[i]->context));
    }
    return BLC_OK;
}

static blc_status deliver(void *context, blc_event *event)
{
    callback_stage *self = context;
    blc_callbacks *callbacks = self->callbacks;
    self->change.event = event;
    if (event->kind == BLC_EVENT_ORIGINAL) {
        self->original.size = 0;
        blc_buffer_add(&self->original, event->data);
        return blc_buffer_status(&self->original, self->link.report);
    }
    if (event->kind == BLC_EVENT_ROWS) {
        callbacks->counters.events++;
        if (blc_event_lasts(event))
            BLC_TRY(deliver_rows(self, event));
        if (event->flags & BLC_ENDS_STATEMENT)
            self->original.size = 0;
    } else if (event->kind == BLC_EVENT_STATEMENT && !blc_statement_is_control(event->statement)) {
        callbacks->counters.events++;
        if (callbacks->on_statement && blc_event_lasts(event))
            return blc_change_deliver(&self->change, callbacks->on_statement, callbacks->statement_context);
    }
    return BLC_OK;
}

static blc_status take(blc_stage *stage, blc_transaction *transaction)
{
    callback_stage *self = (callback_stage *)stage;
    self->change.transaction = &transaction->info;
    self->original.size = 0;
    BLC_TRY(blc_spool_each(&transaction->events, deliver, self, self->link.report));
    return blc_link_take(stage, transaction);
}

static void free_stage(blc_stage *stage)
{
    callback_stage *self = (callback_stage *)stage;
    blc_change_free(&self->change);
    blc_buffer_free(&self->original);
    blc_buffer_free(&self->name);
    blc_link_free(stage);
}

blc_stage *blc_callback_stage_new(blc_stage *next, blc_callbacks *callbacks, blc_report *report)
{
    callback_stage *self = blc_link_new(sizeof *self, next, report);
    if (!self)
        return NULL;
    self->link.stage.take = take;
    self->link.stage.free = free_stage;
    self->callbacks = callbacks;
    self->change.report = report;
    self->change.client = &callbacks->client;
    return &self->link.stage;
}

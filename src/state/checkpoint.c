#include "state/checkpoint.h"

#include <inttypes.h>
#include <time.h>

#include "api/change.h"
#include "stage/link.h"

typedef struct point {
    blc_buffer log_name;
    uint64_t position;
    blc_buffer gtids; /* as text */
} point;

typedef struct checkpoint {
    blc_link link;
    blc_checkpoint_setup setup;
    blc_change change;

    point delivered; /* its text of GTIDs is made on demand, from */
    blc_gtid_set gtids;
    point resume; /* holds only with xa_pending */
    bool xa_pending;
    bool catching_up;  /* nothing after the loaded state has been seen yet */
    bool loaded_gtids; /* the loaded state has some */
    bool reached;      /* the input has been at or before the loaded state */

    blc_buffer schema;
    bool schema_is_current;
    bool catalog_is_ahead; /* it has followed DDL that is not delivered */
    bool unsaved;
    int64_t saved_at_ms;
} checkpoint;

static int64_t now_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void set_text(blc_buffer *buffer, const char *text)
{
    buffer->size = 0;
    blc_buffer_add_text(buffer, text ? text : "");
}

static void set_point(point *to, blc_point from)
{
    set_text(&to->log_name, from.log_name);
    set_text(&to->gtids, from.gtids);
    to->position = from.position;
}

static blc_point point_of(point *from)
{
    return (blc_point){blc_buffer_text(&from->log_name), from->position, blc_buffer_text(&from->gtids)};
}

static blc_point delivered_point(checkpoint *self)
{
    self->delivered.gtids.size = 0;
    blc_gtid_set_print(&self->gtids, &self->delivered.gtids);
    return point_of(&self->delivered);
}

/* In log order, where bin.999999 comes before bin.1000000. */
static int compare_logs(const char *name, const blc_buffer *other)
{
    size_t size = strlen(name);
    return size != other->size ? (size > other->size) - (size < other->size)
                               : memcmp(name, other->data, size);
}

static bool was_delivered(const checkpoint *self, const blc_transaction_info *info)
{
    if (self->loaded_gtids && info->id.gtid.kind != BLC_GTID_NONE &&
        blc_gtid_set_contains(&self->gtids, &info->id.gtid))
        return true;
    if (!self->catching_up || !info->log->name || self->delivered.log_name.size == 0)
        return false;
    int order = compare_logs(info->log->name, &self->delivered.log_name);
    return order < 0 || (order == 0 && info->position < self->delivered.position);
}

static blc_status add_gtid(checkpoint *self, const blc_gtid *gtid)
{
    uint64_t first = gtid->kind == BLC_GTID_MARIADB ? 1 : gtid->number;
    return gtid->kind == BLC_GTID_NONE || blc_gtid_set_add_range(&self->gtids, gtid, first)
               ? BLC_OK
               : blc_fail_memory(self->link.report);
}

bool blc_checkpoint_is_new_ddl(void *context, const blc_transaction_info *info)
{
    checkpoint *self = context;
    if (was_delivered(self, info))
        return false;
    self->catalog_is_ahead = true;
    return true;
}

blc_status blc_checkpoint_state(blc_stage *stage, blc_state *state)
{
    checkpoint *self = (checkpoint *)stage;
    if (!self->schema_is_current) {
        self->schema.size = 0;
        BLC_TRY(blc_catalog_save(self->setup.catalog, &self->schema));
        self->schema_is_current = true;
    }
    state->delivered = delivered_point(self);
    state->resume = self->xa_pending ? point_of(&self->resume) : state->delivered;
    state->schema = blc_buffer_text(&self->schema);
    bool failed = self->schema.failed || self->delivered.gtids.failed || self->delivered.log_name.failed ||
                  self->resume.gtids.failed || self->resume.log_name.failed;
    return failed ? blc_fail_memory(self->link.report) : BLC_OK;
}

/* Gives the failure of a client's store a message, unless it is that of the ready store. */
static blc_status store_result(blc_report *report, blc_status status, const char *action)
{
    return status == BLC_OK || status == report->status
               ? status
               : blc_fail(report, status, "cannot %s the state", action);
}

static blc_status save(checkpoint *self)
{
    blc_state state;
    if (!self->unsaved || self->catalog_is_ahead || !self->setup.store.save)
        return BLC_OK;
    BLC_TRY(blc_checkpoint_state(&self->link.stage, &state));
    self->link.report->status = BLC_OK;
    BLC_TRY(
        store_result(self->link.report, self->setup.store.save(self->setup.store.context, &state), "save"));
    self->unsaved = false;
    self->saved_at_ms = now_ms(CLOCK_MONOTONIC_COARSE);
    return BLC_OK;
}

blc_status blc_checkpoint_fetch(blc_state_store store, blc_state *state, blc_report *report)
{
    report->status = BLC_OK;
    return store.load ? store_result(report, store.load(store.context, state), "load") : BLC_OK;
}

blc_status blc_checkpoint_resume(blc_stage *stage, const blc_state *state)
{
    checkpoint *self = (checkpoint *)stage;
    set_point(&self->delivered, state->delivered);
    set_point(&self->resume,
              state->resume.log_name || state->resume.gtids ? state->resume : state->delivered);
    if (blc_gtid_set_parse(&self->gtids, blc_buffer_bytes(&self->delivered.gtids), self->link.report) !=
        BLC_OK)
        return blc_fail(self->link.report, BLC_CORRUPT, "the saved state has a bad GTID set");
    self->loaded_gtids = self->gtids.count > 0;
    self->catching_up = self->unsaved = self->loaded_gtids || self->delivered.log_name.size > 0;
    self->xa_pending =
        self->resume.position != self->delivered.position ||
        !blc_bytes_equal(blc_buffer_bytes(&self->resume.gtids), blc_buffer_bytes(&self->delivered.gtids)) ||
        !blc_bytes_equal(blc_buffer_bytes(&self->resume.log_name),
                         blc_buffer_bytes(&self->delivered.log_name));
    return BLC_OK;
}

static blc_status advance(checkpoint *self, const blc_transaction_info *info)
{
    if (info->xa_pending && !self->xa_pending) {
        set_point(&self->resume, delivered_point(self));
        set_text(&self->resume.log_name, info->log->name);
        self->resume.position = info->position;
    }
    self->xa_pending = info->xa_pending;
    set_text(&self->delivered.log_name, info->log->name);
    self->delivered.position = info->end_position;
    BLC_TRY(add_gtid(self, &info->id.gtid));
    self->schema_is_current &= !self->catalog_is_ahead;
    self->catalog_is_ahead = self->catching_up = false;
    self->unsaved = true;
    return BLC_OK;
}

static blc_status commit(checkpoint *self, const blc_transaction_info *info)
{
    blc_callbacks *callbacks = self->setup.callbacks;
    callbacks->counters.transactions++;
    callbacks->counters.last_time = info->last_time;
    callbacks->counters.lag = now_ms(CLOCK_REALTIME_COARSE) / 1000 - info->last_time;
    if (callbacks->on_commit && !callbacks->holds_output)
        BLC_TRY(blc_link_flush(&self->link.stage));
    if (self->setup.store.save)
        BLC_TRY(advance(self, info));
    blc_status status = BLC_OK;
    if (callbacks->on_commit) {
        self->change.transaction = info;
        status = blc_change_deliver(&self->change, callbacks->on_commit, callbacks->commit_context);
        self->unsaved &= status == BLC_OK || status == BLC_STOPPED; /* else the client does not have it */
    }
    if (status != BLC_OK || !self->unsaved ||
        now_ms(CLOCK_MONOTONIC_COARSE) - self->saved_at_ms < self->setup.interval_ms)
        return status;
    BLC_TRY(blc_link_flush(&self->link.stage));
    return save(self);
}

static blc_status take(blc_stage *stage, blc_transaction *transaction)
{
    checkpoint *self = (checkpoint *)stage;
    const blc_transaction_info *info = &transaction->info;
    if (was_delivered(self, info)) {
        blc_spool_clear(&transaction->events);
        BLC_TRY(add_gtid(self, &info->id.gtid));
        return blc_link_take(stage, transaction);
    }
    if (self->setup.store.save && !info->log->name && info->id.gtid.kind == BLC_GTID_NONE)
        return blc_fail(self->link.report, BLC_REFUSED,
                        "a state needs GTIDs or the name of the log, and this input has neither");
    BLC_TRY(blc_link_take(stage, transaction));
    return commit(self, info);
}

/* A log that starts after the loaded state leaves a gap. GTIDs are judged by what the log says came before.
 */
static blc_status check_start(checkpoint *self, const blc_event *event)
{
    const char *name = event->log->name;
    if (!self->catching_up || self->reached || !name || self->resume.log_name.size == 0)
        return BLC_OK;
    self->reached = compare_logs(name, &self->resume.log_name) <= 0;
    if (self->reached || self->loaded_gtids)
        return BLC_OK;
    self->reached = true;
    return blc_tolerate(self->link.report, BLC_ALLOW_GAPS, blc_event_place(event),
                        "the saved state goes on at position %" PRIu64 " of %s, and the input starts later",
                        self->resume.position, blc_buffer_text(&self->resume.log_name));
}

static blc_status take_previous_gtids(checkpoint *self, const blc_event *event)
{
    blc_buffer *text = &self->delivered.gtids;
    bool must_have_them = self->loaded_gtids && !self->reached;
    size_t size = strlen(delivered_point(self).gtids);
    self->reached = true;
    BLC_TRY(blc_gtid_set_parse(&self->gtids, event->data, self->link.report));
    blc_gtid_set_print(&self->gtids, text);
    BLC_TRY(blc_buffer_status(text, self->link.report));
    if (!must_have_them || (text->size == 2 * size && memcmp(text->data, text->data + size, size) == 0))
        return BLC_OK;
    return blc_tolerate(self->link.report, BLC_ALLOW_GAPS, blc_event_place(event),
                        "the input starts after GTIDs that the saved state has not delivered");
}

static blc_status mark(blc_stage *stage, const blc_event *event)
{
    checkpoint *self = (checkpoint *)stage;
    if (self->setup.store.save && event->kind == BLC_EVENT_LOG_START) {
        BLC_TRY(check_start(self, event));
        /* An idle server may purge the last log that had a commit. */
        if (event->log->name && !self->xa_pending && self->delivered.log_name.size > 0 &&
            compare_logs(event->log->name, &self->delivered.log_name) > 0) {
            set_text(&self->delivered.log_name, event->log->name);
            self->delivered.position = event->position;
            self->unsaved = true;
        }
    } else if (self->setup.store.save && event->kind == BLC_EVENT_PREVIOUS_GTIDS) {
        BLC_TRY(take_previous_gtids(self, event));
    }
    return blc_link_mark(stage, event);
}

static blc_status flush(blc_stage *stage)
{
    BLC_TRY(blc_link_flush(stage));
    return save((checkpoint *)stage);
}

static blc_status finish(blc_stage *stage, bool complete)
{
    BLC_TRY(blc_link_finish(stage, complete));
    return save((checkpoint *)stage);
}

static void free_stage(blc_stage *stage)
{
    checkpoint *self = (checkpoint *)stage;
    blc_buffer *buffers[] = {&self->delivered.log_name, &self->delivered.gtids, &self->resume.log_name,
                             &self->resume.gtids, &self->schema};
    for (size_t i = 0; i < BLC_COUNT(buffers); i++)
        blc_buffer_free(buffers[i]);
    blc_gtid_set_free(&self->gtids);
    blc_change_free(&self->change);
    blc_link_free(stage);
}

blc_stage *blc_checkpoint_new(blc_stage *next, blc_checkpoint_setup setup, blc_report *report)
{
    checkpoint *self = blc_link_new(sizeof *self, next, report);
    if (!self)
        return NULL;
    self->link.stage = (blc_stage){take, mark, flush, finish, free_stage};
    self->setup = setup;
    self->change.report = report;
    return &self->link.stage;
}

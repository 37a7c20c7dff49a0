#include "state/checkpoint.h"

#include <time.h>

#include "stage/link.h"

typedef struct point {
    blc_buffer log_name;
    uint64_t position;
    blc_buffer gtids; /* as text */
} point;

typedef struct checkpoint {
    blc_link link;
    blc_checkpoint_setup setup;
    bool keeps_state;

    point delivered; /* its text of GTIDs is made on demand, from */
    blc_gtid_set gtids;
    uint64_t delivered_log_id, current_log_id;
    point resume; /* holds only with xa_pending */
    bool xa_pending;

    blc_catch_up catch_up;
    bool
        holds_branches; /* the grouper has been given all XA branches that were prepared before `delivered` */
    bool is_live, has_stopped;

    blc_buffer schema;
    bool schema_is_current;
    bool catalog_is_ahead; /* it has followed DDL that is not delivered */
    bool unsaved;
    int64_t saved_at_ms;
} checkpoint;

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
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
    /* A state without GTIDs learns them from the input, and until it has been found there some are missing.
     */
    if (!self->catch_up.searching || self->catch_up.gtids.set.count > 0)
        blc_gtid_set_print(&self->gtids, &self->delivered.gtids);
    return point_of(&self->delivered);
}

bool blc_checkpoint_is_new_ddl(void *context, const blc_transaction_info *info)
{
    checkpoint *self = context;
    if (blc_catch_up_covers(&self->catch_up, info))
        return false;
    self->catalog_is_ahead = true;
    return true;
}

/* All of the state but its schema. */
static blc_status get_points(checkpoint *self, blc_state *state)
{
    *state = (blc_state){.delivered = delivered_point(self), .log_id = self->delivered_log_id};
    state->resume = self->xa_pending ? point_of(&self->resume) : state->delivered;
    bool failed = self->delivered.gtids.failed || self->delivered.log_name.failed ||
                  self->resume.gtids.failed || self->resume.log_name.failed;
    return failed ? blc_fail_memory(self->link.report) : BLC_OK;
}

blc_status blc_checkpoint_state(blc_stage *stage, blc_state *state)
{
    checkpoint *self = (checkpoint *)stage;
    if (!self->schema_is_current) {
        self->schema.size = 0;
        BLC_TRY(blc_catalog_save(self->setup.catalog, &self->schema));
        self->schema_is_current = true;
    }
    BLC_TRY(get_points(self, state));
    state->schema = blc_buffer_text(&self->schema);
    return blc_buffer_status(&self->schema, self->link.report);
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
    self->saved_at_ms = now_ms();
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
    self->delivered_log_id = state->log_id;
    blc_state whole = {
        .delivered = point_of(&self->delivered), .resume = point_of(&self->resume), .log_id = state->log_id};
    BLC_TRY(blc_catch_up_start(&self->catch_up, &whole));
    self->unsaved = self->catch_up.searching;
    self->xa_pending = self->catch_up.rereads;
    return blc_gtid_set_add_set(&self->gtids, &self->catch_up.gtids.set) ? get_points(self, &whole)
                                                                         : blc_fail_memory(self->link.report);
}

blc_status blc_checkpoint_rewind(blc_stage *stage, blc_point *start)
{
    checkpoint *self = (checkpoint *)stage;
    blc_state state;
    self->holds_branches |= self->is_live && blc_catch_up_has_arrived(&self->catch_up);
    self->is_live = true;
    BLC_TRY(get_points(self, &state));
    if (self->holds_branches)
        state.resume = state.delivered;
    *start = state.resume;
    return blc_catch_up_start(&self->catch_up, &state);
}

blc_status blc_checkpoint_skip(blc_stage *stage, blc_skipping skipping)
{
    checkpoint *self = (checkpoint *)stage;
    point *start = self->catch_up.rereads ? &self->resume : &self->delivered;
    return blc_catch_up_skip(&self->catch_up, skipping, blc_buffer_text(&start->gtids));
}

blc_status blc_checkpoint_check_arrival(blc_stage *stage)
{
    return blc_catch_up_end(&((checkpoint *)stage)->catch_up);
}

static blc_status add_gtid(checkpoint *self, const blc_gtid *gtid)
{
    return blc_gtid_set_advance(&self->gtids, gtid) ? BLC_OK : blc_fail_memory(self->link.report);
}

/* After a reset that the user allows, the GTIDs from before it would hide new transactions. */
static blc_status forget_old_gtids(checkpoint *self)
{
    self->catch_up.restarted = false;
    blc_gtid_set_free(&self->gtids);
    return blc_gtid_set_add_set(&self->gtids, &self->catch_up.seen) ? BLC_OK
                                                                    : blc_fail_memory(self->link.report);
}

static void move_to(checkpoint *self, const blc_log *log, uint64_t position)
{
    set_text(&self->delivered.log_name, log->name);
    self->delivered.position = position;
    self->delivered_log_id = self->current_log_id;
    self->unsaved = true;
}

static blc_status advance(checkpoint *self, const blc_transaction_info *info)
{
    if (info->xa_pending && !self->xa_pending) {
        set_point(&self->resume, delivered_point(self));
        set_text(&self->resume.log_name, info->log->name);
        self->resume.position = info->position;
    }
    self->xa_pending = info->xa_pending;
    move_to(self, info->log, info->end_position);
    self->schema_is_current &= !self->catalog_is_ahead;
    self->catalog_is_ahead = false;
    return add_gtid(self, &info->id.gtid);
}

static blc_status commit(checkpoint *self, const blc_transaction_info *info)
{
    const blc_commit_listener *listener = &self->setup.listener;
    bool wants_output = false;
    listener->count(listener->context, info, &wants_output);
    if (wants_output)
        BLC_TRY(blc_link_flush(&self->link.stage));
    if (self->keeps_state)
        BLC_TRY(advance(self, info));
    blc_status status = listener->tell(listener->context, info);
    self->unsaved &= status == BLC_OK || status == BLC_STOPPED; /* else the client does not have it */
    if (status != BLC_OK || !self->unsaved || now_ms() - self->saved_at_ms < self->setup.interval_ms)
        return status;
    BLC_TRY(blc_link_flush(&self->link.stage));
    return save(self);
}

/* The later stages still see it, without its events. */
static blc_status pass_over(checkpoint *self, blc_transaction *transaction)
{
    blc_spool_clear(&transaction->events);
    if (self->catch_up.gtids.set.count == 0)
        BLC_TRY(add_gtid(self, &transaction->info.id.gtid));
    blc_status status = blc_link_take(&self->link.stage, transaction);
    self->has_stopped = status == BLC_STOPPED;
    return status;
}

static blc_status take(blc_stage *stage, blc_transaction *transaction)
{
    checkpoint *self = (checkpoint *)stage;
    const blc_transaction_info *info = &transaction->info;
    if (self->keeps_state) {
        bool delivered;
        if (!info->log->name && info->id.gtid.kind == BLC_GTID_NONE)
            return blc_fail(self->link.report, BLC_REFUSED,
                            "a state needs GTIDs or the name of the log, and this input has neither");
        BLC_TRY(blc_catch_up_take(&self->catch_up, info, &delivered));
        if (delivered)
            return pass_over(self, transaction);
        if (BLC_UNLIKELY(self->catch_up.restarted))
            BLC_TRY(forget_old_gtids(self));
    }
    BLC_TRY(blc_link_take(stage, transaction));
    return commit(self, info);
}

/* A list may be older than the state, and must not take a MariaDB position back. */
static blc_status take_list(checkpoint *self, blc_bytes list)
{
    const blc_gtid_bound *saved = &self->catch_up.gtids;
    blc_cursor cursor = blc_cursor_over(list);
    if (self->catch_up.skipping != BLC_SKIPS_NOTHING && saved->set.count > 0)
        return BLC_OK;
    for (blc_gtid gtid; blc_gtid_list_next(&cursor, &gtid);)
        if (!blc_gtid_bound_covers(saved, &gtid))
            BLC_TRY(add_gtid(self, &gtid));
    return blc_gtid_set_parse(&self->gtids, blc_cursor_rest(&cursor), self->link.report);
}

static blc_status follow(checkpoint *self, const blc_event *event)
{
    blc_catch_up *catch_up = &self->catch_up;
    BLC_TRY(blc_catch_up_mark(catch_up, event));
    if (event->kind == BLC_EVENT_PREVIOUS_GTIDS)
        return take_list(self, event->data);
    if (event->kind != BLC_EVENT_LOG_START)
        return BLC_OK;
    self->current_log_id = blc_log_id(event->log);
    /* An idle server may purge the last log that had a commit. */
    bool is_past = !catch_up->searching ||
                   (catch_up->skipping == BLC_SKIPS_BY_GTID && catch_up->standing == BLC_LOG_LATER);
    if (is_past && !self->xa_pending && event->log->name &&
        strcmp(event->log->name, blc_buffer_text(&self->delivered.log_name)) != 0) {
        move_to(self, event->log, event->position);
    } else if (is_past && catch_up->standing == BLC_LOG_SAME && self->delivered_log_id == 0) {
        self->delivered_log_id = self->current_log_id;
        self->unsaved = true;
    }
    return BLC_OK;
}

static blc_status mark(blc_stage *stage, const blc_event *event)
{
    checkpoint *self = (checkpoint *)stage;
    if (self->keeps_state)
        BLC_TRY(follow(self, event));
    blc_status status = blc_link_mark(stage, event);
    self->has_stopped |= status == BLC_STOPPED;
    return status;
}

static blc_status flush(blc_stage *stage)
{
    BLC_TRY(blc_link_flush(stage));
    return save((checkpoint *)stage);
}

static blc_status finish(blc_stage *stage, bool complete)
{
    checkpoint *self = (checkpoint *)stage;
    if (complete && !self->is_live && !self->has_stopped && blc_catch_up_end(&self->catch_up) != BLC_OK) {
        blc_report failure = *self->link.report;
        (void)blc_link_finish(stage, false);
        return blc_adopt_failure(self->link.report, &failure);
    }
    BLC_TRY(blc_link_finish(stage, complete));
    return save(self);
}

static void free_stage(blc_stage *stage)
{
    checkpoint *self = (checkpoint *)stage;
    blc_buffer *buffers[] = {&self->delivered.log_name, &self->delivered.gtids, &self->resume.log_name,
                             &self->resume.gtids, &self->schema};
    for (size_t i = 0; i < BLC_COUNT(buffers); i++)
        blc_buffer_free(buffers[i]);
    blc_gtid_set_free(&self->gtids);
    blc_catch_up_free(&self->catch_up);
    blc_link_free(stage);
}

blc_stage *blc_checkpoint_new(blc_stage *next, blc_checkpoint_setup setup, blc_report *report)
{
    checkpoint *self = blc_link_new(sizeof *self, next, report);
    if (!self)
        return NULL;
    self->link.stage = (blc_stage){take, mark, flush, finish, free_stage};
    self->setup = setup;
    self->keeps_state = blc_store_is_set(&setup.store);
    self->catch_up.report = report;
    return &self->link.stage;
}

#include "select/rewrite/compact.h"

#include <inttypes.h>

#include "select/chain.h"
#include "select/rewrite/window.h"

/* A window ends with the transaction that fills it, in memory or in its spool. Inside a transaction that
 * holds much more than that, what is held goes to the spool. */
enum { FULL_SIZE = 112 << 20, OVERFULL_SIZE = 128 << 20 };

typedef struct compactor {
    blc_link link;
    const blc_options *options;
    blc_window window;
    blc_transaction net; /* open if info.folded is not 0; it has references to its logs */
    blc_spool marks;
    blc_hindrance hindrance; /* of the transaction being examined */
    bool broken;             /* the window has a part of a transaction, so none of it may be written */
} compactor;

static void clear_window(compactor *self)
{
    blc_release(self->net.info.first_log);
    blc_release(self->net.info.log);
    self->net.info = (blc_transaction_info){0};
    blc_spool_clear(&self->net.events);
    blc_spool_clear(&self->marks);
}

static blc_status pass_mark(void *context, blc_event *event)
{
    return blc_link_mark(context, event);
}

static blc_status end_window(compactor *self)
{
    if (self->broken)
        return blc_fail(self->link.report, BLC_REFUSED, "the last window of --compact was not written");
    if (self->net.info.folded == 0)
        return BLC_OK;
    self->broken = true;
    BLC_TRY(blc_window_write(&self->window));
    BLC_TRY(blc_link_take(&self->link.stage, &self->net));
    BLC_TRY(blc_spool_each(&self->marks, pass_mark, self, self->link.report));
    self->broken = false;
    clear_window(self);
    return BLC_OK;
}

static void extend_window(compactor *self, const blc_transaction_info *info)
{
    blc_transaction_info *window = &self->net.info;
    blc_log *last_log = window->log;
    if (window->folded++ == 0) {
        window->first_log = blc_retain(info->log);
        window->position = info->position;
        window->line = info->line;
        window->first_time = info->first_time;
        window->server_id = info->server_id;
        window->enclosed = true;
    }
    window->log = blc_retain(info->log);
    blc_release(last_log);
    window->id = info->id;
    window->end_position = info->end_position;
    window->size += info->size;
    window->last_time = info->last_time;
    window->commit_time = info->commit_time;
    window->xa_pending = info->xa_pending;
}

/* A savepoint means nothing unless rows are rolled back to it. */
BLC_INLINE blc_status examine(void *context, blc_event *event)
{
    compactor *self = context;
    if (event->kind == BLC_EVENT_STATEMENT &&
        (!blc_statement_is_control(event->statement) || event->statement == BLC_SQL_XA_COMMIT)) {
        self->hindrance = BLC_HINDERED_BY_STATEMENT;
    } else if (event->kind == BLC_EVENT_ROWS && self->hindrance == BLC_NOT_HINDERED &&
               (event->table->non_transactional || event->flags & BLC_ROLLED_BACK)) {
        self->hindrance = BLC_HINDERED_BY_ENGINE;
    }
    return BLC_OK;
}

static blc_status add_event(void *context, blc_event *event)
{
    compactor *self = context;
    if (event->kind != BLC_EVENT_ROWS)
        return BLC_OK;
    if (BLC_UNLIKELY(blc_window_size(&self->window) >= OVERFULL_SIZE))
        BLC_TRY(blc_window_write(&self->window));
    return blc_window_add(&self->window, event);
}

static blc_status take(blc_stage *stage, blc_transaction *transaction)
{
    compactor *self = (compactor *)stage;
    const blc_transaction_info *info = &transaction->info;
    bool empty = blc_spool_is_empty(&transaction->events);
    if ((empty || !self->options->compact) && self->net.info.folded == 0)
        return blc_link_take(stage, transaction);
    /* One that ends in a statement, not an Xid, changes tables without transactions. */
    self->hindrance = !empty && (!info->enclosed || info->rolled_back || info->has_end_time)
                          ? BLC_HINDERED_BY_ENGINE
                          : BLC_NOT_HINDERED;
    BLC_TRY(blc_spool_each(&transaction->events, examine, self, self->link.report));
    if (self->hindrance != BLC_NOT_HINDERED) {
        blc_window_count(&self->window, self->hindrance, NULL);
        BLC_TRY(end_window(self));
        return blc_link_take(stage, transaction);
    }
    const blc_log *log = self->net.info.log;
    if (log && log != info->log && strcmp(log->server_version, info->log->server_version) != 0)
        BLC_TRY(end_window(self)); /* BINLOG statements would need another format description */
    extend_window(self, info);
    self->broken = true;
    BLC_TRY(blc_spool_each(&transaction->events, add_event, self, self->link.report));
    self->broken = false;
    bool full = blc_window_size(&self->window) + self->net.events.file_size >= FULL_SIZE;
    return full || self->net.info.folded == self->options->merge ? end_window(self) : BLC_OK;
}

static blc_status mark(blc_stage *stage, const blc_event *event)
{
    compactor *self = (compactor *)stage;
    return self->net.info.folded ? blc_spool_add(&self->marks, event, self->link.report)
                                 : blc_link_mark(stage, event);
}

/* Otherwise the script would depend on when a pipe stalls. */
static blc_status flush(blc_stage *stage)
{
    compactor *self = (compactor *)stage;
    if (self->options->keeps_pace)
        BLC_TRY(end_window(self));
    return blc_link_flush(stage);
}

static blc_status note_hindrances(compactor *self)
{
    static const char *const causes[BLC_HINDRANCE_COUNT] = {
        [BLC_HINDERED_BY_STATEMENT] = "DDL and other statements",
        [BLC_HINDERED_BY_ENGINE] = "changes to tables without transactions",
        [BLC_HINDERED_BY_NO_DEFINITION] = "tables that have no definition, which --schema gives",
        [BLC_HINDERED_BY_NO_KEY] = "tables without a key",
        [BLC_HINDERED_BY_BINLOG] = "triggers and other rows for BINLOG statements",
        [BLC_HINDERED_BY_FOREIGN_KEY] = "changes that a foreign key acts on",
        [BLC_HINDERED_BY_UNIQUE_KEY] = "changes of unique values",
        [BLC_HINDERED_BY_IMAGES] = "row images that are partial, huge or out of sequence",
    };
    blc_buffer text = {0};
    for (size_t i = 0; i < BLC_HINDRANCE_COUNT; i++) {
        const struct blc_hindered *hindered = &self->window.hindered[i];
        if (hindered->count == 0)
            continue;
        blc_buffer_printf(&text, "%s%s (%" PRIu64, text.size ? "; " : "", causes[i], hindered->count);
        if (hindered->first)
            blc_buffer_printf(&text, ", first in %s.%s", hindered->first->database, hindered->first->name);
        BLC_ADD(&text, ")");
    }
    if (text.size > 0)
        blc_note(self->link.report, BLC_NOWHERE, "--compact had to write these in order: %s",
                 blc_buffer_text(&text));
    blc_status status = blc_buffer_status(&text, self->link.report);
    blc_buffer_free(&text);
    return status;
}

/* Whole transactions stand, even if the run has failed. */
static blc_status finish(blc_stage *stage, bool complete)
{
    compactor *self = (compactor *)stage;
    blc_status status = end_window(self);
    if (status == BLC_OK && complete)
        status = note_hindrances(self);
    return blc_link_conclude(&self->link, complete, status);
}

static void free_compactor(blc_stage *stage)
{
    compactor *self = (compactor *)stage;
    clear_window(self);
    blc_window_free(&self->window);
    blc_spool_free(&self->net.events);
    blc_spool_free(&self->marks);
    blc_link_free(stage);
}

blc_stage *blc_compactor_new(blc_stage *next, const blc_options *options, blc_report *report)
{
    compactor *self = blc_link_new(sizeof *self, next, report);
    if (!self)
        return NULL;
    self->link.stage =
        (blc_stage){.take = take, .mark = mark, .flush = flush, .finish = finish, .free = free_compactor};
    self->options = options;
    blc_window_open(&self->window, options, &self->net.events, report);
    return &self->link.stage;
}

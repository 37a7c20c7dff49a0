/* A misspelt --omit-column would let out what it is meant to hide. So no value goes on until each pattern has
 * matched a column, and one that never does is an error.
 *
 * Nor does a column go on that has the name of an omitted one, while input that has not been looked through
 * may yet rename its table and show it to be a copy. */
#include "select/chain.h"
#include "select/range/queue.h"
#include "select/rewrite/lineage.h"

typedef struct waiting {
    blc_link link;
    const blc_options *options;
    const blc_lineage *lineage;
    bool keeps_state;
    bool has_namesake; /* so all waits for the end of the input */
    blc_queue held;
} waiting;

static const char *find_unmatched(const waiting *self)
{
    return blc_patterns_first_unmatched(&self->lineage->columns);
}

static blc_status refuse(const waiting *self)
{
    return blc_fail(
        self->link.report, BLC_REFUSED,
        "--omit-column='%s' matches no known column, so no value was written; it must match the whole "
        "of db.table.column, and --schema makes the column names known",
        find_unmatched(self));
}

/* A state would count as delivered what is still held. After a preview, only a renamed or copied table can
 * yet match. */
static bool can_wait(const waiting *self)
{
    return !self->keeps_state &&
           (self->lineage->may_match_later || !blc_catalog_was_previewed(self->options->catalog));
}

static blc_status release(waiting *self, blc_stage *to)
{
    if (BLC_LIKELY(blc_queue_is_empty(&self->held)))
        return BLC_OK;
    blc_queue held = self->held;
    self->held = (blc_queue){0};
    blc_status status = blc_queue_deliver(&held, to, self->link.report);
    blc_queue_free(&held);
    return status;
}

static blc_status refuse_values(void *context, blc_event *event)
{
    return event->kind == BLC_EVENT_STATEMENT && !blc_statement_changes_data(event->statement)
               ? BLC_OK
               : refuse(context);
}

static blc_status look_for_namesake(void *context, blc_event *event)
{
    waiting *self = context;
    const char *column = NULL;
    if (event->kind == BLC_EVENT_ROWS && !self->has_namesake)
        BLC_TRY(blc_changes_find_namesake(self->link.next, event->table, &column));
    self->has_namesake |= column != NULL;
    if (column)
        blc_note(
            self->link.report, BLC_NOWHERE,
            "%s.%s.%s has the name of an omitted column, and a later rename may show that it is a copy, so "
            "the output waits for the end of the input; to have it sooner, omit that column too, or "
            "exclude its table",
            event->table->database, event->table->name, column);
    return BLC_OK;
}

static blc_status take(blc_stage *stage, blc_transaction *transaction)
{
    waiting *self = (waiting *)stage;
    const blc_options *options = self->options;
    bool is_matched = !find_unmatched(self);
    if (is_matched && !self->has_namesake)
        BLC_TRY(release(self, stage)); /* what has waited for the match may have a namesake */
    if (is_matched && !self->keeps_state && !options->from_server &&
        !blc_catalog_was_previewed(options->catalog))
        BLC_TRY(blc_spool_each(&transaction->events, look_for_namesake, self, self->link.report));
    if (self->has_namesake || (!is_matched && can_wait(self)))
        return blc_queue_add(&self->held, transaction, self->link.report);
    if (!is_matched)
        BLC_TRY(self->keeps_state
                    ? blc_spool_each(&transaction->events, refuse_values, self, self->link.report)
                    : refuse(self));
    return blc_link_take(stage, transaction);
}

static blc_status mark(blc_stage *stage, const blc_event *event)
{
    waiting *self = (waiting *)stage;
    return blc_queue_is_empty(&self->held) ? blc_link_mark(stage, event)
                                           : blc_queue_add_mark(&self->held, event, self->link.report);
}

static blc_status finish(blc_stage *stage, bool complete)
{
    waiting *self = (waiting *)stage;
    blc_status status = !complete              ? BLC_OK
                        : find_unmatched(self) ? refuse(self)
                                               : release(self, self->link.next);
    return blc_link_conclude(&self->link, complete, status == BLC_STOPPED ? BLC_OK : status);
}

static void free_stage(blc_stage *stage)
{
    blc_queue_free(&((waiting *)stage)->held);
    blc_link_free(stage);
}

blc_status blc_chain_add_unmatched(blc_chain *chain)
{
    if (chain->options->omit_columns.count == 0)
        return BLC_OK;
    waiting *self = blc_chain_prepend(
        chain, sizeof *self, (blc_stage){.take = take, .mark = mark, .finish = finish, .free = free_stage});
    if (!self)
        return blc_fail_memory(chain->report);
    self->options = chain->options;
    self->lineage = chain->lineage;
    self->keeps_state = chain->selection->keeps_state;
    return BLC_OK;
}

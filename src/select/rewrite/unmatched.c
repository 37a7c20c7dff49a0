/* A misspelt --omit-column would let out what it is meant to hide. So no value goes on until each pattern has
 * matched a column, and one that never does is an error. */
#include "select/chain.h"
#include "select/range/queue.h"
#include "select/rewrite/lineage.h"

typedef struct waiting {
    blc_link link;
    const blc_options *options;
    const blc_lineage *lineage;
    bool keeps_state;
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

static blc_status release(waiting *self)
{
    return BLC_LIKELY(blc_queue_is_empty(&self->held))
               ? BLC_OK
               : blc_queue_deliver(&self->held, self->link.next, self->link.report);
}

static blc_status refuse_values(void *context, blc_event *event)
{
    return event->kind == BLC_EVENT_STATEMENT && !blc_statement_changes_data(event->statement)
               ? BLC_OK
               : refuse(context);
}

static blc_status take(blc_stage *stage, blc_transaction *transaction)
{
    waiting *self = (waiting *)stage;
    if (!find_unmatched(self))
        BLC_TRY(release(self));
    else if (can_wait(self))
        return blc_queue_add(&self->held, transaction, self->link.report);
    else if (self->keeps_state)
        BLC_TRY(blc_spool_each(&transaction->events, refuse_values, self, self->link.report));
    else
        return refuse(self);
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
    blc_status status = !complete ? BLC_OK : find_unmatched(self) ? refuse(self) : release(self);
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

/* Holds the output back while the rest of the input may yet show that the selection is wrong. By the end, a
 * client behind a pipe would have replayed the accident that the options were meant to leave out. */
#include "base/file.h"
#include "select/chain.h"
#include "select/range/queue.h"

typedef struct gate {
    blc_link link;
    const blc_selection *selection;
    blc_queue held;
} gate;

static bool is_shut(const gate *self)
{
    const blc_selection *selection = self->selection;
    /* A state would count as delivered what is still held here. */
    return (selection->range_in_doubt && !selection->keeps_state) || selection->patterns_in_doubt;
}

static blc_status release(gate *self)
{
    return BLC_LIKELY(blc_queue_is_empty(&self->held))
               ? BLC_OK
               : blc_queue_deliver(&self->held, self->link.next, self->link.report);
}

static blc_status take(blc_stage *stage, blc_transaction *transaction)
{
    gate *self = (gate *)stage;
    if (is_shut(self))
        return blc_queue_add(&self->held, transaction, self->link.report);
    BLC_TRY(release(self));
    return blc_link_take(stage, transaction);
}

static blc_status mark(blc_stage *stage, const blc_event *event)
{
    gate *self = (gate *)stage;
    if (is_shut(self))
        return blc_queue_add_mark(&self->held, event, self->link.report);
    BLC_TRY(release(self));
    return blc_link_mark(stage, event);
}

static blc_status flush(blc_stage *stage)
{
    gate *self = (gate *)stage;
    if (!is_shut(self))
        BLC_TRY(release(self));
    return blc_link_flush(stage);
}

static blc_status finish(blc_stage *stage, bool complete)
{
    gate *self = (gate *)stage;
    blc_status status = complete ? release(self) : BLC_OK;
    return blc_link_conclude(&self->link, complete, status == BLC_STOPPED ? BLC_OK : status);
}

static void free_stage(blc_stage *stage)
{
    blc_queue_free(&((gate *)stage)->held);
    blc_link_free(stage);
}

bool blc_output_shows_early(const blc_options *options)
{
    if (options->undo || options->format == BLC_FORMAT_SUMMARY || options->format == BLC_FORMAT_SUMMARY_JSON)
        return false;
    return !options->output || blc_is_written_in_place(options->output);
}

blc_status blc_chain_add_gate(blc_chain *chain)
{
    const blc_options *options = chain->options;
    bool may_doubt = options->start_position || options->stop_position || options->stop_before ||
                     options->skips.count + options->transactions.count +
                             options->exclude_transactions.count + options->include_gtids.count >
                         0;
    if (!may_doubt || chain->selection->is_rehearsal || !blc_output_shows_early(options))
        return BLC_OK;
    blc_stage calls = {.take = take, .mark = mark, .flush = flush, .finish = finish, .free = free_stage};
    gate *self = blc_chain_prepend(chain, sizeof *self, calls);
    if (!self)
        return blc_fail_memory(chain->report);
    self->selection = chain->selection;
    return BLC_OK;
}

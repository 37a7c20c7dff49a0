#include "select/select.h"

#include "select/chain.h"
#include "select/datetime.h"

void *blc_chain_prepend(blc_chain *chain, size_t size, blc_stage calls)
{
    blc_stage *stage = chain->first = blc_link_new(size, chain->first, chain->report);
    if (stage)
        *stage = (blc_stage){calls.take, calls.mark ? calls.mark : stage->mark,
                             calls.flush ? calls.flush : stage->flush, calls.finish, calls.free};
    return stage;
}

blc_status blc_link_conclude(blc_link *link, bool complete, blc_status verdict)
{
    if (verdict == BLC_OK)
        return blc_link_finish(&link->stage, complete);
    blc_report failure = *link->report;
    (void)blc_link_finish(&link->stage, false);
    return blc_adopt_failure(link->report, &failure);
}

/* The first stage, so that the front end hears at once where the selection starts. */
typedef struct lookout {
    blc_link link;
    blc_passing *passing;
} lookout;

static blc_status look_for_start(blc_stage *stage, blc_transaction *transaction)
{
    blc_passing *passing = ((lookout *)stage)->passing;
    passing->is_over = passing->is_over || !passing->is_before(passing->context, &transaction->info);
    return blc_link_take(stage, transaction);
}

static blc_status add_lookout(blc_chain *chain)
{
    blc_passing *passing = &chain->selection->passing;
    /* --omit-column learns of columns and their copies from rows that are not selected, too. */
    passing->is_over =
        !passing->is_before || chain->selection->keeps_state || chain->options->omit_columns.count > 0;
    if (passing->is_over)
        return BLC_OK;
    lookout *self = blc_chain_prepend(
        chain, sizeof *self,
        (blc_stage){.take = look_for_start, .finish = blc_link_finish, .free = blc_link_free});
    if (!self)
        return blc_fail_memory(chain->report);
    self->passing = passing;
    return BLC_OK;
}

static blc_status build(blc_chain *chain)
{
    BLC_TRY(blc_chain_add_changes(chain));
    BLC_TRY(blc_chain_add_unmatched(chain));
    BLC_TRY(blc_chain_add_gate(chain));
    BLC_TRY(blc_chain_add_stop_before(chain));
    BLC_TRY(blc_chain_add_range(chain));
    BLC_TRY(blc_chain_add_continuity(chain));
    BLC_TRY(blc_chain_add_indirect(chain));
    return add_lookout(chain);
}

blc_status blc_select_new(blc_stage **stage, blc_stage *next, const blc_options *options,
                          const blc_dump_point *dump, blc_selection *selection, blc_report *report)
{
    blc_chain chain = {next, options, dump, selection, report, NULL};
    blc_status status = build(&chain);
    if (status != BLC_OK && chain.first)
        chain.first->free(chain.first);
    *stage = status == BLC_OK ? chain.first : NULL;
    return status;
}

bool blc_selection_ends_before_failure(blc_selection *selection, const blc_report *failure)
{
    selection->is_cut_at_stop =
        selection->stop_position != 0 && failure->position >= selection->stop_position;
    return selection->is_cut_at_stop ||
           ((selection->has_ended || selection->has_stopped) && !selection->range_in_doubt);
}

blc_status blc_selection_end_reading(blc_selection *selection, blc_status status, blc_report *report)
{
    bool has_failed = status != BLC_OK && status != BLC_STOPPED;
    if (selection->has_stopped && !selection->range_in_doubt) {
        if (has_failed)
            blc_note(report, BLC_NOWHERE, "the search for later matches ends early: %s", report->message);
        return BLC_STOPPED;
    }
    selection->is_cut_at_stop = has_failed && status != BLC_USAGE && !selection->has_refused &&
                                selection->stop_position != 0 && report->position >= selection->stop_position;
    return selection->is_cut_at_stop ? BLC_STOPPED : status;
}

blc_status blc_select_fix_times(blc_options *options, blc_report *report)
{
    bool has_start = options->start_datetime != NULL;
    time_t now = time(NULL);
    BLC_TRY(
        blc_datetime_fix(&options->start_datetime, "--start-datetime", now, false, options->owner, report));
    return blc_datetime_fix(&options->stop_datetime, "--stop-datetime", now, has_start, options->owner,
                            report);
}

blc_status blc_select_check(const blc_options *options, blc_report *report)
{
    blc_stage *stage;
    BLC_TRY(blc_select_new(&stage, NULL, options, NULL, &(blc_selection){0}, report));
    stage->free(stage);
    return BLC_OK;
}

#include "api/rehearsal.h"

#include "event/place.h"

/* `trial` has the option to check, and is freed. */
static blc_status perform(blc_run *run, blc_run *trial, blc_status set_up, blc_strings inputs,
                          bool *is_checked)
{
    if (set_up == BLC_OK) {
        trial->options.jobs = run->options.jobs;
        trial->options.allowed = ~0U;
        trial->keyring = run->keyring; /* lent */
        trial->selection.is_rehearsal = true;
        trial->selection.has_earlier_logs = inputs.count < run->options.inputs.count;
        (void)blc_run_read(trial, inputs.items, inputs.count);
        *is_checked = blc_run_finish(trial) == BLC_OK;
        trial->keyring = (blc_keyring){0};
    }
    blc_status status = set_up != BLC_OK               ? blc_fail_memory(&run->report)
                        : trial->selection.has_refused ? blc_adopt_failure(&run->report, &trial->report)
                                                       : BLC_OK;
    blc_run_free(trial);
    return status;
}

static blc_status find_transactions(blc_run *run)
{
    const blc_options *options = &run->options;
    const blc_strings lists[] = {options->transactions, options->exclude_transactions};
    blc_run *trial = blc_run_new();
    blc_status status = trial ? BLC_OK : BLC_NO_MEMORY;
    for (size_t list = 0; list < BLC_COUNT(lists); list++)
        for (size_t i = 0; i < lists[list].count && status == BLC_OK; i++)
            status = blc_run_set(trial, "transaction", lists[list].items[i]);
    return perform(run, trial, status, options->inputs, &run->selection.names_are_checked);
}

static blc_status check_stop_position(blc_run *run)
{
    blc_strings inputs = run->options.inputs;
    blc_run *trial = blc_run_new();
    blc_status status =
        trial ? blc_run_set(trial, "stop-position", run->options.stop_position) : BLC_NO_MEMORY;
    return perform(run, trial, status, (blc_strings){inputs.items + inputs.count - 1, 1},
                   &run->selection.stop_is_checked);
}

blc_status blc_rehearse(blc_run *run)
{
    const blc_options *options = &run->options;
    blc_log_place stop;
    if (run->selection.is_rehearsal || !blc_output_shows_early(options) || options->inputs.count == 0 ||
        !blc_input_can_reread(options->inputs.items, options->inputs.count))
        return BLC_OK;
    /* What --transaction selects is little, and costs less to hold than to look for twice. */
    if (options->exclude_transactions.count > 0)
        BLC_TRY(find_transactions(run));
    bool has_bare_stop = options->stop_position &&
                         blc_log_place_parse(&stop, blc_bytes_of(options->stop_position)) && !stop.log[0];
    return has_bare_stop && options->inputs.count > 1 ? check_stop_position(run) : BLC_OK;
}

/* --start-position, which applies to the first log, and --stop-position, which applies to the last.
 *
 * In a pipe, a text or an archive, only the next log shows that one was not the last. There, what lies past
 * the stop position waits until then. */
#include <inttypes.h>
#include <sys/stat.h>

#include "select/chain.h"
#include "select/range/queue.h"

typedef enum rank { MAYBE_LAST, LAST, NOT_LAST } rank;

typedef struct positions {
    blc_link link;
    const blc_options *options;
    blc_log *log;
    size_t log_count;
    rank rank;
    bool started; /* something at or past the start position has been seen */
    blc_queue waiting;
    blc_transaction_info cut; /* the first to wait, if the stop position is inside it; else all zero */
} positions;

static rank rank_of(const blc_log *log, blc_strings inputs)
{
    if (inputs.count == 0)
        return MAYBE_LAST;
    const char *last = inputs.items[inputs.count - 1];
    struct stat file;
    if (strcmp(log->path, last) == 0)
        return !log->from_text && stat(last, &file) == 0 && S_ISREG(file.st_mode) ? LAST : MAYBE_LAST;
    for (size_t i = 0; i + 1 < inputs.count; i++)
        if (strcmp(log->path, inputs.items[i]) == 0 && !log->from_text && !strstr(log->path, last))
            return NOT_LAST;
    return MAYBE_LAST;
}

static void note_cut(positions *state, const blc_transaction_info *info, const char *option)
{
    blc_note(state->link.report, blc_transaction_place(info),
             "%s cuts the transaction from %" PRIu64 " to %" PRIu64 ", so it is left out", option,
             info->position, info->end_position);
}

static blc_status take(blc_stage *stage, blc_transaction *transaction)
{
    positions *state = (positions *)stage;
    const blc_transaction_info *info = &transaction->info;
    uint64_t start = state->options->start_position, stop = state->options->stop_position;
    if (state->log_count <= 1 && info->position < start) {
        if (info->end_position > start)
            note_cut(state, info, "--start-position");
        state->started |= info->end_position >= start;
        return BLC_OK;
    }
    state->started = true;
    if (!blc_queue_is_empty(&state->waiting))
        return blc_queue_add(&state->waiting, transaction, state->link.report);
    if (stop == 0 || state->rank == NOT_LAST)
        return blc_link_take(stage, transaction);
    if (info->end_position <= stop) {
        BLC_TRY(blc_link_take(stage, transaction));
        return state->rank == LAST && info->end_position == stop ? BLC_STOPPED : BLC_OK;
    }
    if (info->position < stop)
        state->cut = *info;
    return state->rank == LAST ? BLC_STOPPED
                               : blc_queue_add(&state->waiting, transaction, state->link.report);
}

static void leave_first_log(positions *state)
{
    uint64_t start = state->options->start_position;
    if (!state->started && start > 0)
        blc_note(state->link.report, (blc_place){.path = state->log->path},
                 "no transaction of this log is at or after --start-position=%" PRIu64, start);
    state->started = true;
}

static blc_status mark(blc_stage *stage, const blc_event *event)
{
    positions *state = (positions *)stage;
    if (event->kind == BLC_EVENT_LOG_START) {
        state->cut = (blc_transaction_info){0};
        BLC_TRY(blc_queue_deliver(&state->waiting, state->link.next, state->link.report));
        blc_release(state->log);
        state->log = blc_retain(event->log);
        state->log_count++;
        state->rank = rank_of(event->log, state->options->inputs);
    } else if (event->kind == BLC_EVENT_LOG_END && state->log) {
        leave_first_log(state);
    }
    if (!blc_queue_is_empty(&state->waiting))
        return blc_queue_add_mark(&state->waiting, event, state->link.report);
    return blc_link_mark(stage, event);
}

static blc_status finish(blc_stage *stage, bool complete)
{
    positions *state = (positions *)stage;
    if (complete && state->cut.log) {
        state->cut.log = state->log;
        note_cut(state, &state->cut, "--stop-position");
    }
    return blc_link_finish(stage, complete);
}

static void free_stage(blc_stage *stage)
{
    positions *state = (positions *)stage;
    blc_release(state->log);
    blc_queue_free(&state->waiting);
    blc_link_free(stage);
}

blc_status blc_chain_add_positions(blc_chain *chain)
{
    if (chain->options->start_position == 0 && chain->options->stop_position == 0)
        return BLC_OK;
    positions *state = blc_chain_prepend(
        chain, sizeof *state, (blc_stage){.take = take, .mark = mark, .finish = finish, .free = free_stage});
    if (!state)
        return blc_fail_memory(chain->report);
    state->options = chain->options;
    return BLC_OK;
}

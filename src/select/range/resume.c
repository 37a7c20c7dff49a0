/* --from-dump: leaves out what the dump already has, and checks that the logs reach back to it.
 *
 * A GTID set holds on any server of a topology, so it comes before a position. A position needs the name of
 * each log. A log that has none waits until a Rotate gives it away. */
#include "event/log_name.h"
#include "select/chain.h"
#include "select/range/queue.h"

typedef struct resume {
    blc_link link;
    const blc_dump_point *dump;
    blc_log_name target; /* the dump's log */
    bool by_gtid;
    bool reaches_back; /* the input is known to start no later than the dump, or the user has been told */
    bool past;         /* the dump's position has been passed */
    bool any_selected;
    uint64_t number, next_number; /* of the current log and the one after it; 0 if not known */
    blc_queue unnamed;
    uint64_t unnamed_count; /* of the logs in it */
} resume;

static blc_status report_late_start(resume *state, blc_place place, const blc_gtid *lacking)
{
    char text[BLC_GTID_TEXT_SIZE + 1];
    state->reaches_back = true;
    if (!lacking)
        return blc_tolerate(state->link.report, BLC_ALLOW_GAPS, place,
                            "the input starts after the dump, which ends at position %" PRIu64
                            " of %s: add the logs from there on",
                            state->dump->position, state->dump->log_name);
    *blc_put_gtid(text, lacking) = '\0';
    return blc_tolerate(state->link.report, BLC_ALLOW_GAPS, place,
                        "the input starts after the dump, and neither has GTID %s: add the earlier logs",
                        text);
}

static blc_status select_by_gtid(resume *state, const blc_transaction_info *info, bool *selected)
{
    const blc_gtid_set *applied = &state->dump->gtids;
    *selected = !blc_gtid_set_contains(applied, &info->id.gtid);
    if (BLC_UNLIKELY(!state->reaches_back)) {
        blc_gtid before = info->id.gtid;
        if (*selected && --before.number > 0 && !blc_gtid_set_contains(applied, &before))
            return report_late_start(state, blc_transaction_place(info), &before);
        state->reaches_back = true;
    }
    return BLC_OK;
}

static blc_status select_by_position(resume *state, const blc_transaction_info *info, bool *selected)
{
    const blc_dump_point *dump = state->dump;
    blc_place place = blc_transaction_place(info);
    *selected = true;
    if (state->past)
        return BLC_OK;
    if (state->number == 0)
        return blc_fail_at(
            state->link.report, BLC_REFUSED, place,
            "this transaction has no GTID, and its place before or after the dump is not known: "
            "give the dump with --schema, and --start-position");
    *selected = state->number > state->target.number ||
                (state->number == state->target.number && info->end_position > dump->position);
    state->past = *selected;
    if (!*selected || state->number > state->target.number)
        return BLC_OK;
    if (info->position < dump->position)
        return blc_fail_at(state->link.report, BLC_GAP, place,
                           "the dump ends at position %" PRIu64 " of %s, inside this transaction, so the two "
                           "are not from the same server",
                           dump->position, dump->log_name);
    return blc_position_follows(info->log, dump->position, info->position)
               ? BLC_OK
               : report_late_start(state, place, NULL);
}

static blc_status take(blc_stage *stage, blc_transaction *transaction)
{
    resume *state = (resume *)stage;
    const blc_transaction_info *info = &transaction->info;
    bool selected;
    if (state->unnamed_count > 0)
        return blc_queue_add(&state->unnamed, transaction, state->link.report);
    BLC_TRY(state->by_gtid && info->id.gtid.kind != BLC_GTID_NONE
                ? select_by_gtid(state, info, &selected)
                : select_by_position(state, info, &selected));
    state->any_selected |= selected;
    return selected ? blc_link_take(stage, transaction) : BLC_OK;
}

static blc_status start_log(resume *state, const blc_event *event)
{
    blc_log_name name = blc_log_name_parse(blc_bytes_of(event->log->name ? event->log->name : ""));
    bool named = state->unnamed_count == 0 && blc_log_names_are_comparable(&name, &state->target);
    state->number = named ? name.number : state->next_number;
    state->next_number = state->number + (state->number != 0);
    if (state->by_gtid || state->past)
        return BLC_OK;
    state->unnamed_count += state->number == 0;
    state->past = state->number > state->target.number;
    return state->past ? report_late_start(state, (blc_place){.path = event->log->path}, NULL) : BLC_OK;
}

static blc_status check_previous_gtids(resume *state, const blc_event *event)
{
    blc_gtid_set previous = {0};
    blc_gtid lacking;
    blc_status status = blc_gtid_set_parse(&previous, event->data, state->link.report);
    state->reaches_back = true;
    if (status == BLC_OK && blc_gtid_set_exceeds(&previous, &state->dump->gtids, &lacking))
        status = report_late_start(state, (blc_place){.path = event->log->path}, &lacking);
    blc_gtid_set_free(&previous);
    return status == BLC_USAGE ? BLC_CORRUPT : status;
}

/* Takes the waiting logs again, now that `rotate` names the one after them. */
static blc_status name_logs(resume *state, const blc_event *rotate)
{
    blc_log_name next = blc_log_name_parse(rotate->data);
    if (!blc_log_names_are_comparable(&next, &state->target) || next.number <= state->unnamed_count)
        return blc_fail_at(state->link.report, BLC_GAP, blc_event_place(rotate),
                           "the dump ends in %s, but this log goes on in %.*s, so the two are not from the "
                           "same server",
                           state->dump->log_name, BLC_SHOW(rotate->data));
    state->next_number = next.number - state->unnamed_count;
    state->unnamed_count = 0;
    return blc_queue_deliver(&state->unnamed, &state->link.stage, state->link.report);
}

static blc_status mark(blc_stage *stage, const blc_event *event)
{
    resume *state = (resume *)stage;
    if (event->kind == BLC_EVENT_LOG_START)
        BLC_TRY(start_log(state, event));
    else if (event->kind == BLC_EVENT_PREVIOUS_GTIDS && state->by_gtid && !state->reaches_back)
        BLC_TRY(check_previous_gtids(state, event));
    else if (event->kind == BLC_EVENT_ROTATE && state->unnamed_count > 0 && !(event->flags & BLC_ARTIFICIAL))
        BLC_TRY(name_logs(state, event));
    if (state->unnamed_count > 0)
        return blc_queue_add_mark(&state->unnamed, event, state->link.report);
    if (state->number != 0 && state->number == state->target.number && event->kind == BLC_EVENT_LOG_END)
        state->past |= event->end_position >= state->dump->position;
    return blc_link_mark(stage, event);
}

static blc_status check_reached(resume *state)
{
    const blc_dump_point *dump = state->dump;
    blc_place place = {.path = dump->path};
    if (state->unnamed_count > 0)
        return blc_fail_at(state->link.report, BLC_REFUSED, place,
                           "the dump ends at position %" PRIu64
                           " of %s, and nothing tells which log the input "
                           "is: give the logs as files with their own names",
                           dump->position, dump->log_name);
    if (!state->by_gtid && !state->past)
        return blc_tolerate(state->link.report, BLC_ALLOW_GAPS, place,
                            "the input ends before the dump does, at position %" PRIu64 " of %s",
                            dump->position, dump->log_name);
    return BLC_OK;
}

static blc_status finish(blc_stage *stage, bool complete)
{
    resume *state = (resume *)stage;
    blc_status verdict = complete ? check_reached(state) : BLC_OK;
    if (complete && verdict == BLC_OK && !state->any_selected)
        blc_note(state->link.report, (blc_place){.path = state->dump->path},
                 "the input has no transaction that comes after this dump");
    return blc_link_conclude(&state->link, complete, verdict);
}

static void free_stage(blc_stage *stage)
{
    blc_queue_free(&((resume *)stage)->unnamed);
    blc_link_free(stage);
}

blc_status blc_chain_add_resume(blc_chain *chain)
{
    const blc_dump_point *dump = chain->dump;
    if (!dump)
        return BLC_OK;
    blc_log_name target = blc_log_name_parse(blc_bytes_of(dump->log_name));
    if (target.number == 0 && !dump->has_gtids)
        return blc_fail_at(
            chain->report, BLC_REFUSED, (blc_place){.path = dump->path},
            "the dump records neither a log position nor a GTID set, so --from-dump cannot tell "
            "where it ends: make dumps with --source-data=2 (or --master-data=2); give this one "
            "with --schema, and --start-position");
    blc_stage calls = {.take = take, .mark = mark, .finish = finish, .free = free_stage};
    resume *state = blc_chain_prepend(chain, sizeof *state, calls);
    if (!state)
        return blc_fail_memory(chain->report);
    state->dump = dump;
    state->target = target;
    state->by_gtid = dump->has_gtids && (dump->gtids.count > 0 || target.number == 0);
    return BLC_OK;
}

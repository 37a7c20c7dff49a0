/* Checks that each log is the one that follows the log before it.
 *
 * Files may be renamed, piped or printed as text, so no one kind of evidence is always there. Each is used
 * where it is: server ids, the name in the final Rotate, GTID sets, how the earlier log ended and the later
 * one began, and the time of the rotation, which a server writes into both. */
#include <stdlib.h>

#include "event/log_name.h"
#include "select/chain.h"

typedef enum ending { NO_ENDING, ROTATED, SHUT_DOWN } ending;

typedef struct log_facts {
    blc_log *log;
    blc_place start;
    blc_log_name name;     /* of its file, or as the stream that it came in announced it */
    blc_log_name expected; /* as the log before it has it */
    blc_log_name next;     /* in its Rotate */
    uint32_t start_time, end_time, last_server_id;
    uint64_t end_position; /* of what has been seen of it */
    ending ending;
    bool streamed, has_transactions, is_over, is_cut;
    bool lists_gtids, has_holes;
    bool judged, doubted; /* its place in the series has been checked; has been found wrong */
} log_facts;

typedef struct continuity {
    blc_link link;
    log_facts earlier, current;
    blc_log_name announced;
    blc_gtid_set seen;   /* up to the present point */
    blc_gtid_set listed; /* by the current log, as coming before it */
} continuity;

static bool has_description(const log_facts *facts)
{
    return facts->log->server_version[0] != '\0';
}

static blc_log_name successor_of(const log_facts *facts)
{
    if (facts->ending == ROTATED)
        return facts->next;
    blc_log_name name = facts->name.number != 0 ? facts->name : facts->expected;
    name.number += name.number != 0;
    return name;
}

static bool is_same_name(const blc_log_name *a, const blc_log_name *b)
{
    return blc_log_names_are_comparable(a, b) && a->number == b->number;
}

/* Reports a gap before the current log. `cause` is freed. */
static blc_status report_gap(continuity *state, blc_buffer *cause)
{
    const log_facts *earlier = &state->earlier, *current = &state->current;
    bool same_input = strcmp(earlier->log->path, current->log->path) == 0;
    const char *text = blc_buffer_text(cause);
    state->current.doubted = true;
    blc_status status = cause->failed
                            ? blc_fail_memory(state->link.report)
                            : blc_tolerate(state->link.report, BLC_ALLOW_GAPS, current->start,
                                           "this log does not follow %s: %s",
                                           same_input ? "the one before it" : earlier->log->path, text);
    blc_buffer_free(cause);
    return status;
}

/* Each find_* appends a cause if it finds one. */

static void find_misnumbering(const blc_log_name *expected, const blc_log_name *name, blc_buffer *cause)
{
    if (!blc_log_names_are_comparable(expected, name) || name->number == expected->number)
        return;
    if (name->number == expected->number + 1)
        blc_buffer_printf(cause, BLC_LOG_NAME_FORMAT " is missing between them",
                          BLC_SHOW_LOG_NAME(*expected));
    else if (name->number > expected->number)
        blc_buffer_printf(cause, "%" PRIu64 " logs are missing between them, from " BLC_LOG_NAME_FORMAT " on",
                          name->number - expected->number, BLC_SHOW_LOG_NAME(*expected));
    else
        blc_buffer_printf(cause, BLC_LOG_NAME_FORMAT " is %s; " BLC_LOG_NAME_FORMAT " should come next",
                          BLC_SHOW_LOG_NAME(*name),
                          name->number + 1 == expected->number ? "repeated" : "out of order",
                          BLC_SHOW_LOG_NAME(*expected));
}

static void add_gtid(blc_buffer *out, const char *before, const blc_gtid *gtid, const char *after)
{
    blc_buffer_printf(out, "%s %s %s", before, blc_spell_gtid(gtid).text, after);
}

static void find_gtid_break(const continuity *state, bool named_alike, blc_buffer *cause)
{
    const log_facts *earlier = &state->earlier, *current = &state->current;
    /* MariaDB can drop a domain from its list, or number a transaction backwards. */
    bool may_shrink = current->log->mariadb && named_alike && current->start_time == earlier->end_time;
    blc_gtid gtid;
    if (!may_shrink && blc_gtid_set_exceeds(&state->seen, &state->listed, &gtid))
        add_gtid(cause, "it starts before GTID", &gtid,
                 "of the earlier logs, so it is repeated, out of order or from another server");
    else if (earlier->lists_gtids && !earlier->has_holes &&
             blc_gtid_set_exceeds(&state->listed, &state->seen, &gtid))
        add_gtid(cause, "it starts after GTID", &gtid, "which the earlier logs lack, so a log is missing");
}

/* What is left to go by when GTIDs prove nothing. */
static void find_mismatch(const continuity *state, bool named_alike, blc_buffer *cause)
{
    enum { SLACK = 1, SLACK_WITH_NAMES = 60 };
    const log_facts *earlier = &state->earlier, *current = &state->current;
    const blc_log *log = current->log;
    int64_t apart = (int64_t)current->start_time - earlier->end_time;
    /* Text has no zone, and only a description in base64 tells it. */
    bool timed = earlier->log->description.size > 0 && log->description.size > 0 && earlier->end_time != 0;

    if (earlier->ending == ROTATED) {
        if (strcmp(log->server_version, earlier->log->server_version) != 0)
            blc_buffer_printf(cause, "it is from server version %s, not %s", log->server_version,
                              earlier->log->server_version);
        else if (log->at_startup && !named_alike)
            BLC_ADD(cause, "it begins with a start of the server, which had not stopped");
        else if (timed && !log->at_startup && llabs(apart) > (named_alike ? SLACK_WITH_NAMES : SLACK))
            blc_buffer_printf(cause, "it was begun %lld seconds %s that one was closed", llabs(apart),
                              apart > 0 ? "after" : "before");
    } else if (!log->at_startup) {
        if (earlier->ending == SHUT_DOWN && !named_alike && !current->streamed)
            BLC_ADD(cause, "the server stopped, and this is not its first log after a start");
    } else if (!named_alike && /* with names in sequence, an earlier time is a clock that was set back */
               earlier->log->at_startup && current->start_time <= earlier->start_time &&
               (earlier->ending == NO_ENDING || current->start_time < earlier->start_time)) {
        BLC_ADD(cause, "it was not begun later, so it is repeated or out of order");
    }
}

static void find_break(const continuity *state, blc_buffer *cause)
{
    const log_facts *earlier = &state->earlier, *current = &state->current;
    const blc_log *log = current->log;
    bool named_alike = is_same_name(&current->expected, &current->name);
    bool renumbered = earlier->ending == ROTATED &&
                      blc_log_names_are_comparable(&earlier->name, &earlier->next) &&
                      earlier->name.number + 1 != earlier->next.number;
    blc_gtid gtid;
    bool proved = current->lists_gtids && state->seen.count > 0 &&
                  !blc_gtid_set_exceeds(&state->seen, &state->listed, &gtid) &&
                  !blc_gtid_set_exceeds(&state->listed, &state->seen, &gtid);

    if (log->server_id != earlier->last_server_id && !(proved && log->at_startup))
        blc_buffer_printf(cause, "it is from server id %" PRIu32 ", not %" PRIu32, log->server_id,
                          earlier->last_server_id);
    if (cause->size == 0 && !renumbered)
        find_misnumbering(&current->expected, &current->name, cause);
    if (cause->size == 0 && current->lists_gtids)
        find_gtid_break(state, named_alike, cause);
    if (cause->size == 0 && earlier->ending == NO_ENDING && !log->at_startup && !current->streamed &&
        !(proved && earlier->log->in_use))
        blc_buffer_printf(cause, "that one has no final Rotate or Stop event, so %s",
                          earlier->log->in_use ? "it was copied while in use, or is out of order"
                                               : "its end is missing");
    if (cause->size == 0 && !proved)
        find_mismatch(state, named_alike, cause);
}

/* Whether the current log carries on the earlier one: a stream that reconnected, or text printed in parts. */
static bool is_continued(const continuity *state, const blc_transaction_info *first)
{
    const log_facts *earlier = &state->earlier, *current = &state->current;
    if (earlier->ending != NO_ENDING)
        return false;
    if (current->streamed)
        return is_same_name(&earlier->name, &current->name);
    /* mysqlbinlog prints only the description of a log that lies before its --start-datetime. */
    return earlier->log->from_text && current->log->from_text &&
           ((!earlier->has_transactions && !earlier->lists_gtids) ||
            (first && current->start_time == earlier->start_time &&
             blc_position_follows(current->log, earlier->end_position, first->position)));
}

/* Judges the current log once its head has been read. `first` is its first transaction, or NULL. */
static blc_status judge(continuity *state, const blc_transaction_info *first)
{
    const log_facts *earlier = &state->earlier;
    log_facts *current = &state->current;
    blc_buffer cause = {0};
    current->judged = true;
    if (!earlier->log)
        return BLC_OK;
    if (earlier->log->relay || current->log->relay) {
        /* Their Rotate events and GTID sets are partly the source's. Only their own names tell. */
        blc_log_name next = earlier->name;
        next.number += next.number != 0;
        find_misnumbering(&next, &current->name, &cause);
    } else if (is_continued(state, first)) {
        current->expected = earlier->expected;
    } else {
        current->expected = successor_of(earlier);
        if (has_description(earlier) && has_description(current))
            find_break(state, &cause);
        if (cause.size == 0 && first && first->id.gtid.kind == BLC_GTID_MYSQL &&
            blc_gtid_set_contains(&state->seen, &first->id.gtid))
            add_gtid(&cause, "its first GTID", &first->id.gtid, "comes before the end of the earlier logs");
    }
    return cause.size > 0 || cause.failed ? report_gap(state, &cause) : BLC_OK;
}

static void advance(log_facts *facts, uint64_t position, uint64_t end_position)
{
    facts->has_holes |= !blc_position_follows(facts->log, facts->end_position, position);
    facts->end_position = end_position;
}

static blc_status take(blc_stage *stage, blc_transaction *transaction)
{
    continuity *state = (continuity *)stage;
    log_facts *current = &state->current;
    const blc_transaction_info *info = &transaction->info;
    const blc_gtid *gtid = &info->id.gtid;
    if (BLC_UNLIKELY(!current->log))
        return blc_link_take(stage, transaction);
    if (BLC_UNLIKELY(!current->judged))
        BLC_TRY(judge(state, info));
    advance(current, info->position, info->end_position);
    current->has_transactions = true;
    if (gtid->kind == BLC_GTID_NONE)
        current->has_holes |= current->log->from_text; /* it may have been printed with --skip-gtids */
    else if (!blc_gtid_set_add_range(&state->seen, gtid, gtid->kind == BLC_GTID_MARIADB ? 0 : gtid->number))
        return blc_fail_memory(state->link.report);
    return blc_link_take(stage, transaction);
}

static void start_log(continuity *state, const blc_event *event)
{
    blc_release(state->earlier.log);
    state->earlier = state->current;
    state->current = (log_facts){
        .log = blc_retain(event->log),
        .start = {event->log->path, event->line, 0},
        .name = state->announced.number != 0 ? state->announced : blc_log_name_of_file(event->log),
        .streamed = state->announced.number != 0,
        .start_time = event->time.seconds,
        .last_server_id = event->log->server_id,
        .end_position = event->end_position,
    };
    state->announced.number = 0;
}

static blc_status take_previous_gtids(continuity *state, const blc_event *event)
{
    log_facts *current = &state->current;
    if (current->judged)
        return BLC_OK;
    blc_report ignored = {0};
    blc_status status = blc_gtid_set_parse(&state->listed, event->data, &ignored);
    if (status == BLC_NO_MEMORY)
        return blc_fail_memory(state->link.report);
    current->lists_gtids = status == BLC_OK;
    current->end_position = event->end_position;
    BLC_TRY(judge(state, NULL));
    blc_gtid_set_free(&state->seen);
    state->seen = state->listed;
    state->listed = (blc_gtid_set){0};
    return BLC_OK;
}

static blc_status take_ending(continuity *state, const blc_event *event)
{
    log_facts *current = &state->current;
    advance(current, event->position, event->end_position);
    current->end_time = event->time.seconds;
    current->last_server_id = event->server_id;
    current->ending = event->kind == BLC_EVENT_ROTATE ? ROTATED : SHUT_DOWN;
    current->next = blc_log_name_parse(event->data);
    if (current->log->relay || current->doubted || current->next.number < 2 ||
        is_same_name(&current->expected, &current->name))
        return BLC_OK;
    /* A log without a name shows it at last: it is the one before that of its Rotate. */
    blc_log_name name = current->next;
    blc_buffer cause = {0};
    name.number--;
    find_misnumbering(&current->expected, &name, &cause);
    return cause.size > 0 || cause.failed ? report_gap(state, &cause) : BLC_OK;
}

static blc_status follow(continuity *state, const blc_event *event)
{
    if (event->kind == BLC_EVENT_LOG_START) {
        start_log(state, event);
    } else if (event->kind == BLC_EVENT_ROTATE && event->flags & BLC_ARTIFICIAL) {
        if (!event->log->relay)
            state->announced = blc_log_name_parse(event->data);
    } else if (!state->current.log) {
        return BLC_OK;
    } else if (event->kind == BLC_EVENT_PREVIOUS_GTIDS) {
        return take_previous_gtids(state, event);
    } else {
        if (!state->current.judged)
            BLC_TRY(judge(state, NULL));
        if (event->kind != BLC_EVENT_LOG_END)
            return take_ending(state, event);
        state->current.is_over = true;
        state->current.is_cut = event->flags & BLC_CUT;
    }
    return BLC_OK;
}

static blc_status mark(blc_stage *stage, const blc_event *event)
{
    BLC_TRY(follow((continuity *)stage, event));
    return blc_link_mark(stage, event);
}

static blc_status finish(blc_stage *stage, bool complete)
{
    continuity *state = (continuity *)stage;
    const log_facts *last = &state->current;
    if (complete && last->is_over && last->ending == NO_ENDING && !last->is_cut && !last->streamed &&
        !last->log->from_text && !last->log->in_use && !last->log->relay)
        blc_note(state->link.report, (blc_place){.path = last->log->path},
                 "the log is closed but has no final Rotate or Stop event: its server crashed, or its end is "
                 "missing");
    return blc_link_finish(stage, complete);
}

static void free_stage(blc_stage *stage)
{
    continuity *state = (continuity *)stage;
    blc_release(state->earlier.log);
    blc_release(state->current.log);
    blc_gtid_set_free(&state->seen);
    blc_gtid_set_free(&state->listed);
    blc_link_free(stage);
}

blc_status blc_chain_add_continuity(blc_chain *chain)
{
    blc_stage calls = {.take = take, .mark = mark, .finish = finish, .free = free_stage};
    /* After a lost connection a live server may send a log again, or pass over empty ones. */
    if (chain->options->from_server)
        calls = (blc_stage){.take = blc_link_take, .finish = blc_link_finish, .free = blc_link_free};
    return blc_chain_prepend(chain, sizeof(continuity), calls) ? BLC_OK : blc_fail_memory(chain->report);
}

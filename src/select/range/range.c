/* Selects whole transactions by time, GTID, server and thread. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/number.h"
#include "select/chain.h"
#include "select/datetime.h"

enum { MOST_NOTES = 10 };

typedef struct id_list {
    uint32_t *ids;
    size_t count, capacity;
} id_list;

/* The tests, in the order in which they apply. */
typedef enum test { BY_TIME, BY_INCLUDED, BY_EXCLUDED, BY_SERVER, BY_THREAD, TEST_COUNT } test;

typedef struct range {
    blc_link link;
    const blc_options *options;
    int64_t start, stop;
    blc_gtid_set included, excluded;
    id_list servers, threads;
    bool matched[TEST_COUNT];
    bool warned_of_threads;
    uint64_t straddlers; /* left out with a reason to say so */
} range;

static blc_status parse_ids(id_list *list, const char *option, blc_strings values, blc_report *report)
{
    for (size_t i = 0; i < values.count; i++) {
        blc_cursor cursor = blc_cursor_over(blc_bytes_of(values.items[i]));
        bool sound;
        do {
            uint64_t id = 0;
            sound = blc_cursor_number(&cursor, &id) && id <= UINT32_MAX;
            if (!BLC_ARRAY_GROW(list->ids, list->count, list->capacity))
                return blc_fail_memory(report);
            list->ids[list->count++] = (uint32_t)id;
        } while (sound && BLC_ACCEPT(&cursor, ","));
        if (!sound || cursor.left > 0)
            return blc_fail(report, BLC_USAGE, "%s: '%s' is not a number from 0 to %" PRIu32, option,
                            values.items[i], UINT32_MAX);
    }
    return BLC_OK;
}

static bool has_id(const id_list *list, uint32_t id)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->ids[i] == id)
            return true;
    return false;
}

static blc_status parse_gtids(blc_gtid_set *set, blc_strings values, blc_report *report)
{
    for (size_t i = 0; i < values.count; i++)
        BLC_TRY(blc_gtid_set_parse(set, blc_bytes_of(values.items[i]), report));
    return BLC_OK;
}

static void note_straddler(range *state, const blc_transaction_info *info, const char *what)
{
    char first[BLC_NUMBER_SIZE], last[BLC_NUMBER_SIZE];
    if (++state->straddlers > MOST_NOTES)
        return;
    *blc_put_iso_time(first, info->first_time) = '\0';
    *blc_put_iso_time(last, info->last_time) = '\0';
    blc_note(state->link.report, blc_transaction_place(info),
             "%s this transaction, which ran from %s to %s, so it is left out", what, first, last);
}

/* A log is in order of commit, so a long transaction comes after short ones that began later. */
static blc_status test_time(range *state, blc_transaction *transaction, bool *passes)
{
    const blc_transaction_info *info = &transaction->info;
    bool empty = blc_spool_is_empty(&transaction->events);
    if (info->last_time >= state->stop) {
        if (info->first_time < state->stop && !empty)
            note_straddler(state, info, "--stop-datetime cuts");
        return BLC_STOPPED;
    }
    *passes = info->first_time >= state->start;
    if (*passes)
        state->matched[BY_TIME] = true;
    else if (info->last_time >= state->start && !empty)
        note_straddler(state, info, "--start-datetime cuts");
    else if (state->matched[BY_TIME] && !empty)
        note_straddler(state, info, "though logged inside the range, --start-datetime comes after");
    return BLC_OK;
}

static blc_status doubt_thread(range *state, blc_transaction *transaction)
{
    if (state->warned_of_threads || blc_spool_is_empty(&transaction->events))
        return BLC_OK;
    state->warned_of_threads = true;
    return blc_tolerate(state->link.report, BLC_ALLOW_LOSSY, blc_transaction_place(&transaction->info),
                        "the log does not say which thread ran this transaction, so --thread-id cannot "
                        "select it or others like it");
}

static blc_status take(blc_stage *stage, blc_transaction *transaction)
{
    range *state = (range *)stage;
    const blc_options *options = state->options;
    const blc_transaction_info *info = &transaction->info;
    bool passes = false, has_gtid = info->id.gtid.kind != BLC_GTID_NONE;
    BLC_TRY(test_time(state, transaction, &passes));
    if (!passes)
        return BLC_OK;

    if (options->include_gtids.count > 0 &&
        !(has_gtid && blc_gtid_set_contains(&state->included, &info->id.gtid)))
        return BLC_OK;
    if (BLC_UNLIKELY(options->undo) && !state->matched[BY_INCLUDED] &&
        info->id.gtid.kind == BLC_GTID_MARIADB && options->include_gtids.count > 0 &&
        options->exclude_gtids.count == 0)
        blc_note(
            state->link.report, blc_transaction_place(info),
            "the undo goes back to here, since a MariaDB GTID stands for its whole domain up to it: to take "
            "back one transaction, add --exclude-gtids with the GTID before it");
    state->matched[BY_INCLUDED] = true;

    if (has_gtid && blc_gtid_set_contains(&state->excluded, &info->id.gtid)) {
        state->matched[BY_EXCLUDED] = true;
        return BLC_OK;
    }

    if (state->servers.count > 0 && !has_id(&state->servers, info->server_id))
        return BLC_OK;
    state->matched[BY_SERVER] = true;

    if (state->threads.count > 0 && !has_id(&state->threads, info->thread_id))
        return info->thread_id == 0 ? doubt_thread(state, transaction) : BLC_OK;
    state->matched[BY_THREAD] = true;
    return blc_link_take(stage, transaction);
}

static void note_unmatched(range *state)
{
    const blc_options *options = state->options;
    const char *const given[TEST_COUNT] = {
        [BY_TIME] = options->start_datetime  ? "the time range"
                    : options->stop_datetime ? "--stop-datetime"
                                             : NULL,
        [BY_INCLUDED] = options->include_gtids.count > 0 ? "--include-gtids" : NULL,
        [BY_EXCLUDED] = options->exclude_gtids.count > 0 ? "--exclude-gtids" : NULL,
        [BY_SERVER] = state->servers.count > 0 ? "--server-id" : NULL,
        [BY_THREAD] = state->threads.count > 0 ? "--thread-id" : NULL,
    };
    for (size_t i = 0; i < TEST_COUNT; i++) {
        if (given[i] && !state->matched[i]) {
            blc_note(state->link.report, BLC_NOWHERE, "%s matched nothing", given[i]);
            if (i != BY_EXCLUDED) /* the later tests were offered nothing */
                return;
        }
    }
}

static blc_status finish(blc_stage *stage, bool complete)
{
    range *state = (range *)stage;
    if (complete)
        note_unmatched(state);
    if (state->straddlers > MOST_NOTES)
        blc_note(state->link.report, BLC_NOWHERE, "%" PRIu64 " more transactions were left out like those",
                 state->straddlers - MOST_NOTES);
    return blc_link_finish(stage, complete);
}

static void free_stage(blc_stage *stage)
{
    range *state = (range *)stage;
    blc_gtid_set_free(&state->included);
    blc_gtid_set_free(&state->excluded);
    free(state->servers.ids);
    free(state->threads.ids);
    blc_link_free(stage);
}

blc_status blc_chain_add_range(blc_chain *chain)
{
    const blc_options *options = chain->options;
    blc_report *report = chain->report;
    if (!options->start_datetime && !options->stop_datetime && options->include_gtids.count == 0 &&
        options->exclude_gtids.count == 0 && options->server_ids.count == 0 && options->thread_ids.count == 0)
        return BLC_OK;
    range *state = blc_chain_prepend(chain, sizeof *state,
                                     (blc_stage){.take = take, .finish = finish, .free = free_stage});
    if (!state)
        return blc_fail_memory(report);
    state->options = chain->options;
    state->start = INT64_MIN;
    state->stop = INT64_MAX;
    if (options->start_datetime)
        BLC_TRY(blc_moment_option(&state->start, "--start-datetime", options->start_datetime, report));
    if (options->stop_datetime)
        BLC_TRY(blc_moment_option(&state->stop, "--stop-datetime", options->stop_datetime, report));
    if (state->start > state->stop)
        return blc_fail(report, BLC_USAGE, "--start-datetime is after --stop-datetime");
    BLC_TRY(parse_gtids(&state->included, options->include_gtids, report));
    BLC_TRY(parse_gtids(&state->excluded, options->exclude_gtids, report));
    BLC_TRY(parse_ids(&state->servers, "--server-id", options->server_ids, report));
    return parse_ids(&state->threads, "--thread-id", options->thread_ids, report);
}

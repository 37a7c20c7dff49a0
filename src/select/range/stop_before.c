/* --stop-before and --skip: finds an accident by the text of its statement.
 *
 * A pattern that never matches is an error. By then a client at the end of a pipe would have replayed the
 * accident, so a script waits until every pattern has matched. */
#include <inttypes.h>
#include <sys/stat.h>

#include "base/calendar.h"
#include "base/number.h"
#include "select/chain.h"
#include "select/patterns.h"
#include "select/range/queue.h"
#include "sql/transcode.h"

enum { MOST_NOTES = 100 };

typedef struct accident {
    blc_link link;
    const blc_options *options;
    blc_patterns stop, skips;
    bool holding;
    blc_queue held;
    bool stops, is_skipped; /* of the transaction being searched */
    bool has_originals, has_rows;
    uint64_t skipped;
    const blc_transaction_info *info;
    blc_transcoder transcoder;
    blc_buffer scratch;
} accident;

static void note_match(accident *state, const char *action, blc_bytes sql)
{
    const blc_transaction_info *info = state->info;
    char time[BLC_NUMBER_SIZE], gtid[BLC_GTID_TEXT_SIZE + 2] = "";
    *blc_put_iso_time(time, info->last_time) = '\0';
    if (info->id.gtid.kind != BLC_GTID_NONE)
        *BLC_PUT(blc_put_gtid(gtid, &info->id.gtid), " ") = '\0';
    if (state->options->omit_columns.count > 0)
        sql = BLC_LITERAL("(not shown with --omit-column)");
    blc_note(state->link.report, blc_transaction_place(info), "%s the transaction %sof %s: %.*s", action,
             gtid, time, BLC_SHOW(sql));
}

static blc_status search(void *context, blc_event *event)
{
    accident *state = context;
    blc_report *report = state->link.report;
    blc_bytes sql = event->data, utf8;
    state->has_rows |= event->kind == BLC_EVENT_ROWS;
    state->has_originals |= event->kind == BLC_EVENT_ORIGINAL;
    if (state->stops || event->kind == BLC_EVENT_ROWS || event->kind == BLC_EVENT_LOAD_BLOCK)
        return BLC_OK;
    if (event->kind == BLC_EVENT_STATEMENT) {
        if (blc_statement_is_control(event->statement))
            return BLC_OK;
        if (blc_transcode(&state->transcoder, event->session->dialect.charset, sql, &state->scratch, &utf8))
            sql = utf8;
        BLC_TRY(blc_buffer_status(&state->scratch, report));
    }

    bool matched;
    BLC_TRY(blc_patterns_match(&state->skips, sql, &matched, report));
    if (matched && !state->is_skipped && ++state->skipped <= MOST_NOTES)
        note_match(state, "skipping", sql);
    state->is_skipped |= matched;
    BLC_TRY(blc_patterns_match(&state->stop, sql, &state->stops, report));
    if (state->stops)
        note_match(state, "stopping before", sql);
    return BLC_OK;
}

/* The option that has a pattern without a match, or NULL. */
static const blc_patterns *find_unmatched(const accident *state)
{
    return blc_patterns_first_unmatched(&state->stop)    ? &state->stop
           : blc_patterns_first_unmatched(&state->skips) ? &state->skips
                                                         : NULL;
}

static blc_status take(blc_stage *stage, blc_transaction *transaction)
{
    accident *state = (accident *)stage;
    blc_report *report = state->link.report;
    state->info = &transaction->info;
    state->is_skipped = false;
    BLC_TRY(blc_spool_each(&transaction->events, search, state, report));
    if (!state->stops && !state->is_skipped)
        return state->holding ? blc_queue_add(&state->held, transaction, report)
                              : blc_link_take(stage, transaction);
    if (state->holding && !find_unmatched(state)) {
        state->holding = false;
        BLC_TRY(blc_queue_deliver(&state->held, state->link.next, report));
    }
    return state->stops ? BLC_STOPPED : BLC_OK;
}

static blc_status mark(blc_stage *stage, const blc_event *event)
{
    accident *state = (accident *)stage;
    return state->holding ? blc_queue_add_mark(&state->held, event, state->link.report)
                          : blc_link_mark(stage, event);
}

static blc_status check_matched(accident *state)
{
    const blc_patterns *unmatched = find_unmatched(state);
    if (state->skipped > MOST_NOTES)
        blc_note(state->link.report, BLC_NOWHERE, "skipped %" PRIu64 " transactions in all", state->skipped);
    if (!unmatched)
        return BLC_OK;
    return blc_fail(state->link.report, BLC_REFUSED, "%s='%s' matched no statement in the selected range%s%s",
                    unmatched->option, blc_patterns_first_unmatched(unmatched),
                    state->holding ? ", so nothing was written" : "",
                    state->has_rows && !state->has_originals
                        ? "; this input does not have the statements behind its row changes: find such a "
                          "change with --format=json, and give its position or GTID"
                        : "");
}

static blc_status finish(blc_stage *stage, bool complete)
{
    accident *state = (accident *)stage;
    return blc_link_conclude(&state->link, complete, complete ? check_matched(state) : BLC_OK);
}

static void free_stage(blc_stage *stage)
{
    accident *state = (accident *)stage;
    blc_patterns_free(&state->stop);
    blc_patterns_free(&state->skips);
    blc_queue_free(&state->held);
    blc_transcoder_free(&state->transcoder);
    blc_buffer_free(&state->scratch);
    blc_link_free(stage);
}

/* An undo, and a regular file, appear whole or not at all. */
static bool can_run_before_the_end(const blc_options *options)
{
    struct stat file;
    if (!blc_options_make_script(options) || options->undo)
        return false;
    return !options->output || strcmp(options->output, "-") == 0 ||
           (lstat(options->output, &file) == 0 && !S_ISREG(file.st_mode));
}

blc_status blc_chain_add_accident(blc_chain *chain)
{
    const blc_options *options = chain->options;
    const char *stop_before = options->stop_before;
    if (!stop_before && options->skips.count == 0)
        return BLC_OK;
    accident *state = blc_chain_prepend(
        chain, sizeof *state, (blc_stage){.take = take, .mark = mark, .finish = finish, .free = free_stage});
    if (!state)
        return blc_fail_memory(chain->report);
    state->options = chain->options;
    state->holding = can_run_before_the_end(options);
    BLC_TRY(blc_patterns_compile(&state->stop, "--stop-before",
                                 (blc_strings){&stop_before, stop_before != NULL}, BLC_PATTERN_CASELESS,
                                 chain->report));
    return blc_patterns_compile(&state->skips, "--skip", options->skips, BLC_PATTERN_CASELESS, chain->report);
}

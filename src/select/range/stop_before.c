/* --stop-before and --skip: find a transaction by the text of a statement.
 *
 * A pattern that never matches is an error, so a script waits at the gate until every pattern has matched.
 * The first match may not be the one that was meant, so the later ones are listed too. */
#include "base/calendar.h"
#include "select/patterns.h"
#include "select/range/criterion.h"
#include "sql/transcode.h"

enum { MOST_SKIP_NOTES = 100, MOST_LATER_NOTES = 10 };

typedef struct search {
    blc_link link;
    const blc_options *options;
    blc_selection *selection;
    blc_patterns stop, skips;
    bool has_originals, has_rows;
    uint64_t skipped, later_matches;
    blc_transcoder transcoder;
    blc_buffer scratch;

    /* Of the transaction being searched. */
    const blc_transaction_info *info;
    bool stops, is_skipped;
} search;

static void note_match(search *self, const char *action, blc_bytes sql)
{
    const blc_transaction_info *info = self->info;
    char time[BLC_NUMBER_SIZE], gtid[sizeof ", GTID " + BLC_GTID_TEXT_SIZE] = "";
    *blc_put_iso_time(time, info->commit_time) = '\0';
    if (info->id.gtid.kind != BLC_GTID_NONE)
        *blc_put_gtid(BLC_PUT(gtid, ", GTID "), &info->id.gtid) = '\0';
    if (self->options->omit_columns.count > 0)
        sql = BLC_LITERAL("(not shown with --omit-column)");
    blc_note(self->link.report, info->line ? blc_transaction_place(info) : BLC_NOWHERE, "%s %s (%s%s): %.*s",
             action, blc_spell_log_place(info->log->name, info->position).text, time, gtid, BLC_SHOW(sql));
}

static blc_status match(search *self, blc_bytes sql)
{
    blc_report *report = self->link.report;
    bool matched = false;
    BLC_TRY(blc_patterns_match(&self->stop, sql, &self->stops, report));
    if (self->selection->has_stopped) {
        if (self->stops && ++self->later_matches <= MOST_LATER_NOTES)
            note_match(self, "--stop-before also matches the later", sql);
        return BLC_OK;
    }
    BLC_TRY(blc_patterns_match(&self->skips, sql, &matched, report));
    if (matched && !self->is_skipped && ++self->skipped <= MOST_SKIP_NOTES)
        note_match(self, "skipping", sql);
    self->is_skipped |= matched;
    if (self->stops)
        note_match(self, "stopping before", sql);
    return BLC_OK;
}

static blc_status search_event(void *context, blc_event *event)
{
    search *self = context;
    blc_bytes sql = event->data, utf8;
    self->has_rows |= event->kind == BLC_EVENT_ROWS;
    self->has_originals |= event->kind == BLC_EVENT_ORIGINAL;
    if (self->stops || event->kind == BLC_EVENT_ROWS || event->kind == BLC_EVENT_LOAD_BLOCK)
        return BLC_OK;
    if (event->kind == BLC_EVENT_STATEMENT) {
        if (blc_statement_is_control(event->statement))
            return BLC_OK;
        if (blc_transcode(&self->transcoder, event->session->dialect.charset, sql, &self->scratch, &utf8))
            sql = utf8;
        BLC_TRY(blc_buffer_status(&self->scratch, self->link.report));
    }
    return match(self, sql);
}

/* The option that has a pattern without a match, or NULL. */
static const blc_patterns *find_unmatched(const search *self)
{
    return blc_patterns_first_unmatched(&self->stop)    ? &self->stop
           : blc_patterns_first_unmatched(&self->skips) ? &self->skips
                                                        : NULL;
}

static blc_status take(blc_stage *stage, blc_transaction *transaction)
{
    search *self = (search *)stage;
    blc_selection *selection = self->selection;
    self->info = &transaction->info;
    self->stops = self->is_skipped = false;
    BLC_TRY(blc_spool_each(&transaction->events, search_event, self, self->link.report));
    if (selection->has_stopped)
        return BLC_OK;
    if (!self->stops && !self->is_skipped)
        return blc_link_take(stage, transaction);
    selection->patterns_in_doubt &= find_unmatched(self) != NULL;
    selection->has_stopped = self->stops;
    if (self->stops)
        return selection->may_read_on ? BLC_OK : BLC_STOPPED;
    return self->skipped <= MOST_SKIP_NOTES ? blc_note_lost_truncate(transaction, self->link.report) : BLC_OK;
}

static blc_status mark(blc_stage *stage, const blc_event *event)
{
    return ((search *)stage)->selection->has_stopped ? BLC_OK : blc_link_mark(stage, event);
}

/* A pipe that has stalled may be a live server's, which never ends. */
static blc_status flush(blc_stage *stage)
{
    return ((search *)stage)->selection->has_stopped ? BLC_STOPPED : blc_link_flush(stage);
}

static blc_status check_matched(search *self)
{
    blc_report *report = self->link.report;
    const blc_patterns *unmatched = find_unmatched(self);
    if (self->skipped > MOST_SKIP_NOTES)
        blc_note(report, BLC_NOWHERE, "skipped %" PRIu64 " transactions in all", self->skipped);
    if (self->later_matches > 0)
        blc_note(report, BLC_NOWHERE,
                 "later matches of --stop-before: %" PRIu64 "; to stop before one of them, give its place to "
                 "--stop-position instead",
                 self->later_matches);
    if (!unmatched)
        return BLC_OK;
    return blc_fail(report, BLC_REFUSED, "%s='%s' matched no statement in the selected range%s%s",
                    unmatched->option, blc_patterns_first_unmatched(unmatched),
                    self->selection->patterns_in_doubt ? ", so nothing was written" : "",
                    self->has_rows && !self->has_originals
                        ? "; this input does not have the statements behind its row changes: find such a "
                          "change with --format=list, and give its place to --stop-position or "
                          "--exclude-transaction"
                        : "");
}

static blc_status finish(blc_stage *stage, bool complete)
{
    search *self = (search *)stage;
    return blc_link_conclude(&self->link, complete, complete ? check_matched(self) : BLC_OK);
}

static void free_stage(blc_stage *stage)
{
    search *self = (search *)stage;
    blc_patterns_free(&self->stop);
    blc_patterns_free(&self->skips);
    blc_transcoder_free(&self->transcoder);
    blc_buffer_free(&self->scratch);
    blc_link_free(stage);
}

blc_status blc_chain_add_stop_before(blc_chain *chain)
{
    const blc_options *options = chain->options;
    const char *stop_before = options->stop_before;
    if (!stop_before && options->skips.count == 0)
        return BLC_OK;
    blc_stage calls = {.take = take, .mark = mark, .flush = flush, .finish = finish, .free = free_stage};
    search *self = blc_chain_prepend(chain, sizeof *self, calls);
    if (!self)
        return blc_fail_memory(chain->report);
    self->options = options;
    self->selection = chain->selection;
    self->selection->patterns_in_doubt = blc_options_make_script(options);
    BLC_TRY(blc_patterns_compile(&self->stop, "--stop-before",
                                 (blc_strings){&stop_before, stop_before != NULL}, BLC_PATTERN_CASELESS,
                                 chain->report));
    return blc_patterns_compile(&self->skips, "--skip", options->skips, BLC_PATTERN_CASELESS, chain->report);
}

/* --start-datetime and --stop-datetime. Both ask the same question, so each transaction is on one side of a
 * time.
 *
 * A log is in order of commit, so a time cuts it in two. MySQL 8 records each commit's time, and the cut is
 * at the first that reaches the bound. Elsewhere a transaction has the time at which its last statement
 * began, or whatever SET TIMESTAMP gave it. There the cut holds once the clock is seen to run past the bound:
 * it ticks onto it, or two transactions in a row have different times past it. Until then each goes by its
 * own time. */
#include "base/calendar.h"
#include "select/datetime.h"
#include "select/range/criterion.h"

enum { MOST_NOTES = 10, MICROSECONDS = 1000000 };

typedef struct time_bound {
    blc_criterion criterion;
    const char *option;
    bool is_stop;
    int64_t microseconds;

    bool is_passed;
    uint32_t clock; /* the latest time before the bound */
    /* The transaction that has been past the bound since the last that was before it; a time of 0 if none. */
    uint32_t early_time;
    blc_log_place_text early_place;
    unsigned note_count;
    bool was_closed_later; /* the current log has ended at or past the bound */
} time_bound;

static bool precedes(const time_bound *self, const blc_transaction_info *info)
{
    return (int64_t)blc_commit_microseconds(info) < self->microseconds;
}

static blc_status report_disorder(time_bound *self, const blc_transaction_info *info)
{
    const blc_range *range = self->criterion.range;
    const char *early = self->early_place.text;
    char time[BLC_NUMBER_SIZE];
    *blc_put_iso_time(time, self->early_time) = '\0';
    if (self->is_stop && blc_range_is_recovery(range))
        return blc_tolerate(
            range->report, BLC_ALLOW_GAPS, blc_transaction_place(info),
            "this transaction has a time before %s but is logged after %s, which has the time %s. "
            "One of the two is not the time of its commit, as after a SET TIMESTAMP: give "
            "--stop-position instead",
            self->option, early, time);
    if (++self->note_count <= MOST_NOTES)
        blc_note(range->report, blc_transaction_place(info),
                 "this transaction has a time before %s but is logged after %s, which has the time %s; each "
                 "goes by "
                 "its own time, so only %s is selected",
                 self->option, early, time, self->is_stop ? "this one" : "that one");
    return BLC_OK;
}

static blc_status find_side(time_bound *self, const blc_transaction_info *info, bool *is_past)
{
    uint32_t time = info->commit_time;
    bool is_exact = info->id.commit_microseconds != 0;
    if (BLC_UNLIKELY(self->microseconds % MICROSECONDS != 0) && !is_exact &&
        time == self->microseconds / MICROSECONDS)
        return blc_fail_at(
            self->criterion.range->report, BLC_USAGE, blc_transaction_place(info),
            "%s has a fraction of the second of this commit, which the log times in whole seconds",
            self->option);
    *is_past = !precedes(self, info);
    if (*is_past) {
        self->is_passed = is_exact || (self->early_time ? time != self->early_time : time - self->clock <= 1);
        if (self->early_time == 0)
            self->early_place = blc_spell_log_place(info->log->name, info->position);
        self->early_time = time;
    } else if (time != 0) {
        if (BLC_UNLIKELY(self->early_time != 0))
            BLC_TRY(report_disorder(self, info));
        self->early_time = 0;
        self->clock = time > self->clock ? time : self->clock;
    }
    return BLC_OK;
}

static blc_status judge(blc_criterion *criterion, blc_transaction *transaction, bool *keep)
{
    time_bound *self = (time_bound *)criterion;
    bool is_past = true;
    if (!self->is_passed)
        BLC_TRY(find_side(self, &transaction->info, &is_past));
    *keep &= is_past != self->is_stop;
    criterion->has_ended = self->is_stop && self->is_passed;
    return BLC_OK;
}

static blc_status mark(blc_criterion *criterion, const blc_event *event)
{
    time_bound *self = (time_bound *)criterion;
    if (event->kind != BLC_EVENT_LOG_END)
        self->was_closed_later = event->kind == BLC_EVENT_ROTATE &&
                                 event->time.seconds * (int64_t)MICROSECONDS >= self->microseconds;
    return BLC_OK;
}

static blc_status finish(blc_criterion *criterion)
{
    time_bound *self = (time_bound *)criterion;
    /* A last transaction past the bound proves nothing if its log was closed before the bound. */
    bool is_reached =
        self->is_passed ||
        (self->early_time != 0 && (self->was_closed_later || criterion->range->successor.number == 0));
    return is_reached ? BLC_OK
                      : blc_range_report_unreached(criterion->range, self->option, !self->was_closed_later);
}

static bool is_before(const blc_criterion *criterion, const blc_transaction_info *info)
{
    return precedes((const time_bound *)criterion, info);
}

static blc_status add_bound(blc_range *range, const char *text, bool is_stop, int64_t *microseconds)
{
    const char *option = is_stop ? "--stop-datetime" : "--start-datetime";
    if (!text)
        return BLC_OK;
    BLC_TRY(blc_datetime_option(microseconds, option, text, range->report));
    time_bound *self = blc_range_append(
        range, sizeof *self,
        is_stop ? (blc_criterion){.judge = judge, .mark = mark, .finish = finish, .label = "the time range"}
                : (blc_criterion){.judge = judge, .is_before = is_before, .label = "the time range"});
    if (!self)
        return blc_fail_memory(range->report);
    self->option = option;
    self->is_stop = is_stop;
    self->microseconds = *microseconds;
    return BLC_OK;
}

blc_status blc_range_add_times(blc_range *range)
{
    int64_t start = INT64_MIN, stop = INT64_MAX;
    BLC_TRY(add_bound(range, range->options->start_datetime, false, &start));
    BLC_TRY(add_bound(range, range->options->stop_datetime, true, &stop));
    return start > stop ? blc_fail(range->report, BLC_USAGE, "--start-datetime is after --stop-datetime")
                        : BLC_OK;
}

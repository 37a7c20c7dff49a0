/* --include-gtids and --exclude-gtids. MariaDB has no sets: its positions are the two ends of a range. */
#include "event/gtid_bound.h"
#include "select/range/criterion.h"

typedef struct gtid_filter {
    blc_criterion criterion;
    const char *option;
    blc_gtid_bound bound;
    bool excludes;
    bool has_matched;
    bool checks_start; /* the set is taken for that of a backup, which the logs have to reach back to */
} gtid_filter;

static blc_status judge(blc_criterion *criterion, blc_transaction *transaction, bool *keep)
{
    gtid_filter *self = (gtid_filter *)criterion;
    const blc_gtid *gtid = &transaction->info.id.gtid;
    blc_gtid awaited;
    bool is_covered = blc_gtid_bound_pass(&self->bound, gtid);
    self->has_matched |= is_covered;
    *keep &= is_covered != self->excludes;
    if (gtid->kind == BLC_GTID_MARIADB)
        criterion->in_doubt = blc_gtid_bound_is_overdue(&self->bound, &awaited);
    return BLC_OK;
}

static blc_status mark(blc_criterion *criterion, const blc_event *event)
{
    gtid_filter *self = (gtid_filter *)criterion;
    blc_report *report = criterion->range->report;
    blc_gtid lacking;
    if (event->kind != BLC_EVENT_PREVIOUS_GTIDS || self->bound.listed)
        return BLC_OK;
    BLC_TRY(blc_gtid_bound_take_list(&self->bound, event->data, &lacking, report));
    if (!self->checks_start || lacking.kind != BLC_GTID_MYSQL)
        return BLC_OK;
    return blc_tolerate(report, BLC_ALLOW_GAPS, (blc_place){.path = event->log->path},
                        "the input starts after the set of --exclude-gtids, and neither has GTID %s: add the "
                        "earlier logs; to leave out single transactions, use --exclude-transaction",
                        blc_spell_gtid(&lacking).text);
}

static blc_status finish(blc_criterion *criterion)
{
    gtid_filter *self = (gtid_filter *)criterion;
    blc_report *report = criterion->range->report;
    blc_gtid awaited;
    if (blc_gtid_bound_is_overdue(&self->bound, &awaited))
        return blc_fail_at(
            report, BLC_REFUSED, BLC_NOWHERE,
            "%s: the input has later numbers but not GTID %s, so the range has no %s: check the "
            "server id in it",
            self->option, blc_spell_gtid(&awaited).text, self->excludes ? "start" : "end");
    if (self->excludes && !self->has_matched && criterion->has_kept)
        blc_note(report, BLC_NOWHERE, "%s matched nothing", self->option);
    return BLC_OK;
}

static bool is_before(const blc_criterion *criterion, const blc_transaction_info *info)
{
    const gtid_filter *self = (const gtid_filter *)criterion;
    return info->id.gtid.kind == BLC_GTID_MYSQL &&
           blc_gtid_set_contains(&self->bound.set, &info->id.gtid) == self->excludes;
}

static void release(blc_criterion *criterion)
{
    blc_gtid_bound_free(&((gtid_filter *)criterion)->bound);
}

static bool has_other_start(const blc_range *range)
{
    const blc_options *options = range->options;
    return blc_range_is_recovery(range) || options->start_position || options->start_datetime ||
           options->transactions.count > 0 || range->selection->keeps_state;
}

/* *position is a MariaDB GTID of the set, if it has one. */
static blc_status add_filter(blc_range *range, blc_strings texts, bool excludes, const blc_gtid **position)
{
    if (texts.count == 0)
        return BLC_OK;
    const char *option = excludes ? "--exclude-gtids" : "--include-gtids";
    blc_criterion calls = {.judge = judge,
                           .mark = mark,
                           .finish = finish,
                           .is_before = is_before,
                           .release = release,
                           .label = excludes ? NULL : option};
    gtid_filter *self = blc_range_append(range, sizeof *self, calls);
    if (!self)
        return blc_fail_memory(range->report);
    self->option = option;
    self->excludes = excludes;
    BLC_TRY(blc_gtid_bound_parse(&self->bound, texts.items, texts.count, range->report));
    for (size_t i = 0; i < self->bound.set.count; i++) {
        const blc_gtid *last = blc_gtid_set_last(&self->bound.set, i);
        blc_gtid first = *last;
        first.number = 1;
        if (last->kind == BLC_GTID_MARIADB)
            *position = last;
        else if (excludes && !has_other_start(range))
            self->checks_start |= blc_gtid_set_contains(&self->bound.set, &first);
    }
    return BLC_OK;
}

blc_status blc_range_add_gtid_sets(blc_range *range)
{
    const blc_gtid *end = NULL, *start = NULL;
    BLC_TRY(add_filter(range, range->options->include_gtids, false, &end));
    BLC_TRY(add_filter(range, range->options->exclude_gtids, true, &start));
    if (!end == !start)
        return BLC_OK;
    blc_gtid_text gtid = blc_spell_gtid(end ? end : start);
    return blc_fail(
        range->report, BLC_USAGE,
        "in --%s-gtids, MariaDB's %s stands for its whole domain up to there. For that one transaction "
        "write --transaction or --exclude-transaction, and for all that follows it --start-after. A "
        "range needs both --exclude-gtids and --include-gtids",
        end ? "include" : "exclude", gtid.text);
}

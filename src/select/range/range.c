/* The stage that selects whole transactions. */
#include <stdlib.h>

#include "base/calendar.h"
#include "select/range/criterion.h"

typedef struct range_stage {
    blc_link link;
    blc_range range;
    bool is_over; /* nothing more goes on; the input is read only for the criteria that are in doubt */
} range_stage;

void *blc_range_append(blc_range *range, size_t size, blc_criterion calls)
{
    blc_criterion **last = &range->criteria;
    while (*last)
        last = &(*last)->next;
    calls.range = range;
    *last = calloc(1, size);
    return *last ? memcpy(*last, &calls, sizeof calls) : NULL;
}

bool blc_range_has_one_log(const blc_range *range)
{
    return range->log_count == 1 && range->facts.is_last && range->options->inputs.count <= 1 &&
           !range->selection->has_earlier_logs;
}

void blc_range_want(blc_range *range, const char *log_name)
{
    if (range->wanted_name.number == 0)
        range->wanted_name = blc_log_name_parse(blc_bytes_of(log_name));
}

bool blc_range_is_in(const blc_range *range, const blc_log_place *place)
{
    blc_log_name name = blc_log_name_parse(blc_bytes_of(place->log));
    return blc_log_place_is_in(place, range->log->name) ||
           (blc_log_names_are_comparable(&name, &range->name) && name.number == range->name.number);
}

blc_status blc_range_report_unreached(blc_range *range, const char *option, bool may_follow)
{
    char last[BLC_NUMBER_SIZE + sizeof "its last commit is at "] = "it has no commit";
    if (range->is_cut_short || !range->log)
        return BLC_OK;
    if (range->last_commit != 0)
        *blc_put_iso_time(BLC_PUT(last, "its last commit is at "), range->last_commit) = '\0';
    blc_place place = {.path = range->log->path};
    if (may_follow && range->successor.number != 0 && blc_range_is_recovery(range))
        return blc_tolerate(range->report, BLC_ALLOW_GAPS, place,
                            "the input ends before %s: %s, and the log goes on in " BLC_LOG_NAME_FORMAT
                            "; add that and the later logs",
                            option, last, BLC_SHOW_LOG_NAME(range->successor));
    blc_note(range->report, place, "the input ends before %s: %s", option, last);
    return BLC_OK;
}

static blc_status find_truncate(void *found, blc_event *event)
{
    *(bool *)found |= event->kind == BLC_EVENT_STATEMENT && event->statement == BLC_SQL_TRUNCATE;
    return BLC_OK;
}

blc_status blc_note_lost_truncate(blc_transaction *transaction, blc_report *report)
{
    bool found = false;
    BLC_TRY(blc_spool_each(&transaction->events, find_truncate, &found, report));
    if (found)
        blc_note(
            report, blc_transaction_place(&transaction->info),
            "this TRUNCATE also set its table's auto-increment counter back, so later rows may reuse the "
            "keys of the rows that now stay: the script then stops at a duplicate key");
    return BLC_OK;
}

static bool is_before(const void *criterion, const blc_transaction_info *info)
{
    return ((const blc_criterion *)criterion)->is_before(criterion, info);
}

/* Gathers the state of the criteria, and tells whether one of them has ended. */
static bool take_stock(blc_range *range)
{
    bool in_doubt = false, has_ended = false;
    for (const blc_criterion *each = range->criteria; each; each = each->next) {
        in_doubt |= each->in_doubt;
        has_ended |= each->has_ended;
    }
    range->selection->range_in_doubt = in_doubt;
    return has_ended;
}

/* `status` is that of the next stage. */
static blc_status go_on(range_stage *self, blc_status status, bool has_ended)
{
    if (status != BLC_OK && status != BLC_STOPPED)
        return status;
    self->is_over |= has_ended || status == BLC_STOPPED;
    self->range.selection->has_ended = self->is_over;
    return self->is_over && !self->range.selection->range_in_doubt ? BLC_STOPPED : BLC_OK;
}

static blc_status take(blc_stage *stage, blc_transaction *transaction)
{
    range_stage *self = (range_stage *)stage;
    blc_range *range = &self->range;
    const blc_transaction_info *info = &transaction->info;
    bool keep = !self->is_over;
    for (blc_criterion *each = range->criteria; each; each = each->next) {
        if (!self->is_over || each->in_doubt)
            BLC_TRY(each->judge(each, transaction, &keep));
        each->has_kept |= keep;
    }
    range->previous_end = info->end_position;
    if (info->commit_time != 0)
        range->last_commit = info->commit_time;
    bool has_ended = take_stock(range);
    return go_on(self, keep ? blc_link_take(stage, transaction) : BLC_OK, has_ended);
}

static void follow_log(blc_range *range, const blc_event *event)
{
    if (event->kind == BLC_EVENT_LOG_START) {
        blc_release(range->log);
        range->log = blc_retain(event->log);
        range->log_count++;
        range->name = range->facts.next_name;
        range->successor.number = 0;
    } else if (event->kind == BLC_EVENT_ROTATE && !(event->flags & BLC_ARTIFICIAL)) {
        range->successor = blc_log_name_parse(event->data);
    }
}

static blc_status mark(blc_stage *stage, const blc_event *event)
{
    range_stage *self = (range_stage *)stage;
    blc_range *range = &self->range;
    follow_log(range, event);
    for (blc_criterion *each = range->criteria; each; each = each->next)
        if (each->mark && (!self->is_over || each->in_doubt))
            BLC_TRY(each->mark(each, event));
    range->previous_end = event->end_position;
    bool has_ended = take_stock(range);
    bool is_outside = self->is_over || (has_ended && event->kind == BLC_EVENT_LOG_START);
    return go_on(self, is_outside ? BLC_OK : blc_link_mark(stage, event), has_ended);
}

static blc_status flush(blc_stage *stage)
{
    return go_on((range_stage *)stage, blc_link_flush(stage), false);
}

static blc_status conclude(range_stage *self)
{
    blc_range *range = &self->range;
    range->is_cut_short = self->is_over || range->selection->has_stopped;
    for (blc_criterion *each = range->criteria; each; each = each->next)
        if (each->finish)
            BLC_TRY(each->finish(each));
    range->selection->range_in_doubt = false;
    const blc_criterion *barren = range->criteria;
    while (barren && barren->has_kept)
        barren = barren->next;
    if (barren && barren->label)
        blc_note(range->report, BLC_NOWHERE, "%s matched nothing", barren->label);
    return BLC_OK;
}

static blc_status finish(blc_stage *stage, bool complete)
{
    range_stage *self = (range_stage *)stage;
    return blc_link_conclude(&self->link, complete, complete ? conclude(self) : BLC_OK);
}

static void free_stage(blc_stage *stage)
{
    blc_range *range = &((range_stage *)stage)->range;
    for (blc_criterion *each = range->criteria, *next; each; each = next) {
        next = each->next;
        if (each->release)
            each->release(each);
        free(each);
    }
    blc_release(range->log);
    blc_link_free(stage);
}

static blc_status add_criteria(blc_range *range)
{
    BLC_TRY(blc_range_add_positions(range));
    BLC_TRY(blc_range_add_backup(range));
    BLC_TRY(blc_range_add_times(range));
    BLC_TRY(blc_range_add_named(range));
    BLC_TRY(blc_range_add_gtid_sets(range));
    return blc_range_add_origins(range);
}

blc_status blc_chain_add_range(blc_chain *chain)
{
    blc_stage calls = {.take = take, .mark = mark, .flush = flush, .finish = finish, .free = free_stage};
    range_stage *self = blc_chain_prepend(chain, sizeof *self, calls);
    if (!self)
        return blc_fail_memory(chain->report);
    blc_range *range = &self->range;
    *range = (blc_range){.options = chain->options,
                         .dump = chain->dump,
                         .selection = chain->selection,
                         .report = chain->report};
    BLC_TRY(add_criteria(range));
    if (!range->criteria) {
        chain->first = self->link.next;
        free(self);
        return BLC_OK;
    }
    (void)take_stock(range);
    const blc_criterion *start = range->criteria;
    while (start && !start->is_before)
        start = start->next;
    /* Only one is asked, since each answer holds for a run of transactions of its own. */
    if (start)
        chain->selection->passing = (blc_passing){.is_before = is_before, .context = start};
    return blc_chain_add_log_facts(chain, range);
}

/* --transaction and --exclude-transaction: single transactions, each named by its place or its GTID. */
#include <stdlib.h>

#include "select/range/criterion.h"

typedef struct name {
    const char *text;
    uint64_t number; /* the position, or that of the GTID */
    blc_gtid gtid;   /* unless it is a place */
    bool excludes;
    bool is_in_log; /* the place is in the current log */
    bool is_found;
} name;

/* Sorted by number. */
typedef struct name_list {
    name *items;
    size_t count, capacity;
} name_list;

typedef struct named {
    blc_criterion criterion;
    name_list places, gtids;
    bool includes;                /* only what is named is kept */
    size_t unfound, left_to_keep; /* of the names */
    const char *bare;             /* a place without a log; NULL if there is none */
} named;

/* The first name whose number is `number` or more. */
static name *seek(const name_list *list, uint64_t number)
{
    size_t low = 0, high = list->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (list->items[middle].number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low < list->count ? &list->items[low] : NULL;
}

static name *next_up_to(const name_list *list, name *each, uint64_t highest)
{
    return each && each < list->items + list->count && each->number <= highest ? each : NULL;
}

#define EACH_BETWEEN(each, list, lowest, highest)                                                            \
    for (name *each = seek(list, lowest); (each = next_up_to(list, each, highest)); each++)

static void update(named *self)
{
    const blc_range *range = self->criterion.range;
    self->criterion.in_doubt = !range->selection->names_are_checked &&
                               (self->unfound > 0 || (self->bare && !blc_range_has_one_log(range)));
    self->criterion.has_ended = self->includes && self->left_to_keep == 0;
}

static blc_status refuse(const named *self)
{
    self->criterion.range->selection->has_refused = true;
    return self->criterion.range->report->status;
}

typedef struct verdict {
    bool included, excluded;
} verdict;

static blc_status find(named *self, name *found, const blc_transaction_info *info, verdict *result)
{
    if (info->xa_prepare) {
        (void)blc_fail_at(self->criterion.range->report, BLC_REFUSED, blc_transaction_place(info),
                          "%s only prepares an XA branch, whose changes go with its XA COMMIT: name that",
                          found->text);
        return refuse(self);
    }
    *(found->excludes ? &result->excluded : &result->included) = true;
    self->unfound -= !found->is_found;
    self->left_to_keep -= !found->is_found && !found->excludes;
    found->is_found = true;
    update(self);
    return BLC_OK;
}

static blc_status find_places(named *self, const blc_transaction_info *info, verdict *result)
{
    const blc_range *range = self->criterion.range;
    /* What SHOW BINARY LOGS gave just before a transaction also names it, if only checkpoints came between.
     */
    bool follows = blc_position_follows(info->log, range->previous_end, info->position);
    EACH_BETWEEN(each, &self->places, follows ? range->previous_end : info->position, info->end_position - 1)
    {
        if (!each->is_in_log)
            continue;
        if (each->number > info->position) {
            (void)blc_fail_at(range->report, BLC_REFUSED, BLC_NOWHERE,
                              "no transaction starts at %s, which lies inside the transaction %s", each->text,
                              blc_spell_log_place(info->log->name, info->position).text);
            return refuse(self);
        }
        BLC_TRY(find(self, each, info, result));
    }
    return BLC_OK;
}

static blc_status judge(blc_criterion *criterion, blc_transaction *transaction, bool *keep)
{
    named *self = (named *)criterion;
    const blc_transaction_info *info = &transaction->info;
    verdict result = {.included = !self->includes};
    BLC_TRY(find_places(self, info, &result));
    EACH_BETWEEN(each, &self->gtids, info->id.gtid.number, info->id.gtid.number)
    if (blc_gtid_equal(&each->gtid, &info->id.gtid))
        BLC_TRY(find(self, each, info, &result));
    if (*keep && result.excluded)
        BLC_TRY(blc_note_lost_truncate(transaction, criterion->range->report));
    *keep &= result.included && !result.excluded;
    return BLC_OK;
}

static blc_status mark(blc_criterion *criterion, const blc_event *event)
{
    named *self = (named *)criterion;
    const blc_range *range = criterion->range;
    if (event->kind != BLC_EVENT_LOG_START)
        return BLC_OK;
    if (self->bare && (range->log_count > 1 || range->options->inputs.count > 1)) {
        (void)blc_fail_at(range->report, BLC_USAGE, BLC_NOWHERE,
                          "the position %s does not say which of the logs it is in: write LOG:POS. If a "
                          "script gave it, it is in the first log",
                          self->bare);
        return refuse(self);
    }
    EACH_BETWEEN(each, &self->places, 0, UINT64_MAX)
    {
        blc_log_place place;
        each->is_in_log = blc_log_place_parse(&place, blc_bytes_of(each->text)) &&
                          (!place.log[0] || blc_range_is_in(range, &place));
    }
    update(self);
    return BLC_OK;
}

static const char *first_unfound(const name_list *list)
{
    EACH_BETWEEN(each, list, 0, UINT64_MAX)
    if (!each->is_found)
        return each->text;
    return NULL;
}

static blc_status finish(blc_criterion *criterion)
{
    named *self = (named *)criterion;
    const blc_range *range = criterion->range;
    if (self->unfound == 0 || !criterion->in_doubt)
        return BLC_OK;
    const char *place = first_unfound(&self->places);
    bool is_unnamed = place && !self->bare && range->log && !range->log->name && range->name.number == 0;
    (void)blc_fail_at(
        range->report, BLC_REFUSED, BLC_NOWHERE, "the transaction %s is not in the input%s",
        place ? place : first_unfound(&self->gtids),
        is_unnamed ? ", or nothing tells which log the input is: give it as a file with its own name" : "");
    return refuse(self);
}

/* Places are compared by position alone, since the name of a log may not be known yet. */
static bool is_before(const blc_criterion *criterion, const blc_transaction_info *info)
{
    enum { LONGEST_RUN_OF_CHECKPOINTS = 512 };
    const named *self = (const named *)criterion;
    const blc_gtid *gtid = &info->id.gtid;
    uint64_t lowest =
        info->position > LONGEST_RUN_OF_CHECKPOINTS ? info->position - LONGEST_RUN_OF_CHECKPOINTS : 0;
    EACH_BETWEEN(each, &self->places, lowest, info->position)
    {
        blc_log_place place;
        if (!blc_log_place_parse(&place, blc_bytes_of(each->text)) ||
            !blc_log_place_follows(&place, info->log->name, info->position))
            return false;
    }
    EACH_BETWEEN(each, &self->gtids, gtid->number, gtid->number)
    if (blc_gtid_equal(&each->gtid, gtid))
        return false;
    return true;
}

static void release(blc_criterion *criterion)
{
    free(((named *)criterion)->places.items);
    free(((named *)criterion)->gtids.items);
}

static blc_status add_names(named *self, blc_strings texts, bool excludes)
{
    blc_range *range = self->criterion.range;
    for (size_t i = 0; i < texts.count; i++) {
        name added = {.text = texts.items[i], .excludes = excludes};
        name_list *list = &self->gtids;
        blc_log_place place;
        if (blc_gtid_parse(&added.gtid, blc_bytes_of(added.text))) {
            added.number = added.gtid.number;
        } else if (blc_log_place_parse(&place, blc_bytes_of(added.text))) {
            list = &self->places;
            added.number = place.position;
            self->bare = place.log[0] ? self->bare : added.text;
            blc_range_want(range, place.log);
        } else {
            return blc_fail(range->report, BLC_USAGE,
                            "--%stransaction: '%s' is neither a place, as in bin.000007:4711, nor one GTID",
                            excludes ? "exclude-" : "", added.text);
        }
        if (!BLC_ARRAY_GROW(list->items, list->count, list->capacity))
            return blc_fail_memory(range->report);
        list->items[list->count++] = added;
    }
    return BLC_OK;
}

static int compare_names(const void *left, const void *right)
{
    const name *a = left, *b = right;
    return a->number != b->number ? (a->number > b->number) - (a->number < b->number)
                                  : strcmp(a->text, b->text);
}

static void sort(name_list *list)
{
    if (list->count > 1)
        qsort(list->items, list->count, sizeof *list->items, compare_names);
}

blc_status blc_range_add_named(blc_range *range)
{
    blc_strings included = range->options->transactions, excluded = range->options->exclude_transactions;
    if (included.count + excluded.count == 0)
        return BLC_OK;
    blc_criterion calls = {.judge = judge,
                           .mark = mark,
                           .finish = finish,
                           .is_before = included.count > 0 ? is_before : NULL,
                           .release = release,
                           .label = included.count > 0 ? "within the other bounds, --transaction" : NULL};
    named *self = blc_range_append(range, sizeof *self, calls);
    if (!self)
        return blc_fail_memory(range->report);
    BLC_TRY(add_names(self, included, false));
    BLC_TRY(add_names(self, excluded, true));
    sort(&self->places);
    sort(&self->gtids);
    self->includes = included.count > 0;
    self->left_to_keep = included.count;
    self->unfound = included.count + excluded.count;
    update(self);
    return BLC_OK;
}

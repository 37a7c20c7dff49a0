/* --from-dump and --start-after: leave out what a backup already has, and check that the logs reach back to
 * it.
 *
 * A GTID set holds on any server of a topology, so it comes before a position. */
#include "event/gtid_bound.h"
#include "select/range/criterion.h"

typedef struct backup {
    blc_criterion criterion;
    const char *noun; /* for messages */
    blc_gtid_bound gtids;
    bool by_gtid;
    bool reaches_back; /* the input is known to start no later than the backup, or the user has been told */
    bool is_related;   /* the input has or lists a GTID of the backup, or the user has been told */

    blc_log_place place; /* all zero if it has none */
    blc_log_name name;   /* of that log */
    bool is_past;        /* that place has been passed */
} backup;

static blc_status report_lacking(backup *self, blc_place place, const blc_gtid *lacking)
{
    self->reaches_back = self->is_related = true;
    return blc_tolerate(self->criterion.range->report, BLC_ALLOW_GAPS, place,
                        "the input starts after %s, and neither has GTID %s: add the earlier logs",
                        self->noun, blc_spell_gtid(lacking).text);
}

static blc_log_place_text spell_end(const backup *self)
{
    return blc_spell_log_place(self->place.log, self->place.position);
}

static blc_status report_late_start(backup *self, blc_place place)
{
    return blc_tolerate(self->criterion.range->report, BLC_ALLOW_GAPS, place,
                        "the input starts after the dump, which ends at %s: add the logs from there on",
                        spell_end(self).text);
}

static blc_status select_by_gtid(backup *self, const blc_transaction_info *info, bool *selected)
{
    *selected = !blc_gtid_bound_pass(&self->gtids, &info->id.gtid);
    if (BLC_UNLIKELY(!self->reaches_back)) { /* the input has no list of what came before it */
        blc_gtid before = info->id.gtid;
        if (*selected && --before.number > 0 && !blc_gtid_set_contains(&self->gtids.set, &before))
            return report_lacking(self, blc_transaction_place(info), &before);
        self->reaches_back = self->is_related = true;
    }
    if (BLC_LIKELY(self->is_related))
        return BLC_OK;
    self->is_related = true;
    if (!*selected || self->gtids.set.count == 0)
        return BLC_OK;
    return blc_tolerate(self->criterion.range->report, BLC_ALLOW_GAPS, blc_transaction_place(info),
                        "the logs have none of the GTIDs of %s, such as %s, so the two are not from the same "
                        "history",
                        self->noun, blc_spell_gtid(blc_gtid_set_last(&self->gtids.set, 0)).text);
}

static blc_status select_by_position(backup *self, const blc_transaction_info *info, bool *selected)
{
    const blc_range *range = self->criterion.range;
    blc_place place = blc_transaction_place(info);
    *selected = true;
    if (self->is_past)
        return BLC_OK;
    if (!blc_log_names_are_comparable(&range->name, &self->name)) {
        if (self->by_gtid)
            return blc_fail_at(range->report, BLC_REFUSED, place,
                               "this transaction has no GTID, and its place before or after %s is not known: "
                               "give --start-position instead, and a dump with --schema",
                               self->noun);
        return blc_fail_at(
            range->report, BLC_REFUSED, (blc_place){.path = range->dump->path},
            "the dump ends at %s, and nothing tells which log the input is: give the logs as files "
            "with their own names",
            spell_end(self).text);
    }
    bool is_same_log = range->name.number == self->name.number;
    self->is_past = *selected =
        is_same_log ? info->end_position > self->place.position : range->name.number > self->name.number;
    if (!*selected || !is_same_log)
        return BLC_OK;
    if (info->position < self->place.position)
        return blc_fail_at(
            range->report, BLC_GAP, place,
            "the dump ends at %s, inside this transaction, so the two are not from the same server",
            spell_end(self).text);
    return blc_position_follows(info->log, self->place.position, info->position)
               ? BLC_OK
               : report_late_start(self, place);
}

static blc_status judge(blc_criterion *criterion, blc_transaction *transaction, bool *keep)
{
    backup *self = (backup *)criterion;
    const blc_transaction_info *info = &transaction->info;
    bool selected;
    BLC_TRY(self->by_gtid && info->id.gtid.kind != BLC_GTID_NONE ? select_by_gtid(self, info, &selected)
                                                                 : select_by_position(self, info, &selected));
    self->is_past |= selected && self->name.number == 0;
    *keep &= selected;
    return BLC_OK;
}

static blc_status take_list(backup *self, const blc_event *event)
{
    blc_gtid lacking;
    BLC_TRY(blc_gtid_bound_take_list(&self->gtids, event->data, &lacking, self->criterion.range->report));
    if (self->reaches_back)
        return BLC_OK;
    self->reaches_back = true;
    self->is_related = event->data.size > 0;
    return lacking.kind == BLC_GTID_NONE
               ? BLC_OK
               : report_lacking(self, (blc_place){.path = event->log->path}, &lacking);
}

static blc_status enter_log(backup *self)
{
    const blc_range *range = self->criterion.range;
    blc_place place = {.path = range->log->path};
    if (range->name.number == 0)
        return BLC_OK;
    if (!blc_log_names_are_comparable(&range->name, &self->name))
        return blc_fail_at(range->report, BLC_GAP, place,
                           "the dump ends in %s, but this log is " BLC_LOG_NAME_FORMAT
                           ", so the two are not from the same server",
                           self->place.log, BLC_SHOW_LOG_NAME(range->name));
    self->is_past = range->name.number > self->name.number;
    return self->is_past ? report_late_start(self, place) : BLC_OK;
}

static blc_status mark(blc_criterion *criterion, const blc_event *event)
{
    backup *self = (backup *)criterion;
    if (event->kind == BLC_EVENT_PREVIOUS_GTIDS && self->by_gtid)
        return take_list(self, event);
    if (event->kind == BLC_EVENT_LOG_START && !self->by_gtid && !self->is_past)
        return enter_log(self);
    if (event->kind == BLC_EVENT_LOG_END && self->name.number != 0 &&
        blc_range_is_in(criterion->range, &self->place))
        self->is_past |= event->end_position >= self->place.position;
    return BLC_OK;
}

static blc_status finish(blc_criterion *criterion)
{
    backup *self = (backup *)criterion;
    const blc_range *range = criterion->range;
    blc_place place = {.path = range->dump ? range->dump->path : NULL};
    blc_gtid awaited;
    if (!self->by_gtid && !self->is_past)
        return blc_tolerate(range->report, BLC_ALLOW_GAPS, place,
                            "the input ends before the dump does, at %s", spell_end(self).text);
    if (!range->is_cut_short && blc_gtid_bound_is_overdue(&self->gtids, &awaited))
        return blc_tolerate(
            range->report, BLC_ALLOW_GAPS, place,
            "%s ends at GTID %s, and the input has later numbers but not that transaction, so "
            "nothing of its domain is selected: check the server id in it, or add the later logs",
            self->noun, blc_spell_gtid(&awaited).text);
    if (!criterion->has_kept && criterion == range->criteria)
        blc_note(range->report, place, "the input has no transaction that comes after %s", self->noun);
    return BLC_OK;
}

static bool is_before(const blc_criterion *criterion, const blc_transaction_info *info)
{
    const backup *self = (const backup *)criterion;
    const blc_gtid_set *set = &self->gtids.set;
    const blc_gtid *gtid = &info->id.gtid;
    size_t index;
    if (!self->by_gtid)
        return blc_log_place_follows(&self->place, info->log->name, info->end_position);
    if (gtid->kind == BLC_GTID_MARIADB && blc_gtid_set_find(set, gtid, &index) &&
        gtid->server_id != blc_gtid_set_last(set, index)->server_id)
        return false;
    return blc_gtid_set_contains(set, gtid);
}

static void release(blc_criterion *criterion)
{
    blc_gtid_bound_free(&((backup *)criterion)->gtids);
}

static blc_status take_dump(backup *self, const blc_dump_point *dump)
{
    blc_range *range = self->criterion.range;
    blc_place place = {.path = dump->path};
    self->noun = "the dump";
    self->name = blc_log_name_parse(blc_bytes_of(dump->log_name));
    self->place.position = dump->position;
    memcpy(self->place.log, dump->log_name, sizeof self->place.log);
    if (dump->has_rival)
        return blc_fail_at(
            range->report, BLC_REFUSED, place,
            "this file holds dumps that end at different positions, so they have no common start: "
            "recover each from its own file, with --database");
    if (self->name.number == 0 && !dump->has_gtids)
        return blc_fail_at(
            range->report, BLC_REFUSED, place,
            "%s, so --from-dump cannot tell where it ends: make dumps with --source-data=2 (or "
            "--master-data=2); give this one with --schema, and --start-position",
            dump->has_late_gtids
                ? "the dump records no log position, and mysqldump read its GTID set after the data"
                : "the dump records neither a log position nor a GTID set");
    self->by_gtid = dump->has_gtids && (dump->gtids.count > 0 || self->name.number == 0);
    if (self->by_gtid)
        return blc_gtid_bound_init(&self->gtids, &dump->gtids, range->report);
    range->wanted_name = self->name;
    return BLC_OK;
}

blc_status blc_range_add_backup(blc_range *range)
{
    const char *start_after = range->options->start_after;
    if (!range->dump && !start_after)
        return BLC_OK;
    blc_criterion calls = {
        .judge = judge, .mark = mark, .finish = finish, .is_before = is_before, .release = release};
    backup *self = blc_range_append(range, sizeof *self, calls);
    if (!self)
        return blc_fail_memory(range->report);
    if (range->dump)
        return take_dump(self, range->dump);
    self->noun = "the set of --start-after";
    self->by_gtid = true;
    return blc_gtid_bound_parse(&self->gtids, &start_after, 1, range->report);
}

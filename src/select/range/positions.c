/* --start-position and --stop-position.
 *
 * A place says which log it is in. A bare number counts in the first log or the last, as in mysqlbinlog. That
 * is easily the wrong one, so among several logs it has to lie between two events. */
#include "select/range/criterion.h"

/* Of the current log, from the log of a bound. */
typedef enum side { EARLIER, SAME, LATER } side;

typedef struct bound {
    blc_criterion criterion;
    const char *option;
    blc_log_place place;
    bool is_stop, is_bare;

    side side;
    bool is_met;                   /* its log has come */
    bool is_ordered;               /* that, or a log with a name like it */
    bool is_reached;               /* its log, or for a bare stop the current one, has come to the position */
    bool cuts_event;               /* and had an event around it */
    bool is_sound;                 /* a bare number is known to be a boundary */
    bool from_group;               /* a log came out of a directory, an index or an archive */
    uint64_t maps_start, maps_end; /* of the latest statement that was searched for a boundary */
} bound;

static blc_log_place_text spell(const bound *self)
{
    return blc_spell_log_place(self->place.log, self->place.position);
}

static bool has_several_logs(const blc_range *range)
{
    return range->log_count > 1 || range->options->inputs.count > 1 || range->selection->has_earlier_logs;
}

static blc_status check_bare(bound *self)
{
    const blc_range *range = self->criterion.range;
    bool is_decided = self->is_stop ? range->facts.is_last && (self->is_reached || self->side == LATER)
                                    : self->is_reached || self->side == LATER;
    self->is_sound |= is_decided && self->is_reached && !self->cuts_event;
    if (is_decided && !self->is_sound && has_several_logs(range)) {
        range->selection->has_refused = true;
        return blc_fail_at(range->report, BLC_REFUSED, BLC_NOWHERE,
                           "%s=%" PRIu64
                           " counts in the %s log, and no event starts there: write it as LOG:POS, "
                           "with the name of the log that you mean",
                           self->option, self->place.position, self->is_stop ? "last" : "first");
    }
    self->criterion.in_doubt = !blc_range_has_one_log(range) && (!self->is_sound || self->from_group);
    return BLC_OK;
}

static blc_status find_boundary(void *context, blc_event *event)
{
    bound *self = context;
    uint64_t position = self->place.position;
    self->cuts_event &= position != event->position && position != event->end_position &&
                        position != event->end_position - event->size;
    if (event->kind != BLC_EVENT_ROWS)
        return BLC_OK;
    /* A statement's table maps count in the size of its first rows. Each is as long as its table tells. */
    if (event->end_position - event->size < event->position) {
        self->maps_start = event->end_position - event->size;
        self->maps_end = event->position;
    }
    enum { FIXED_PART = 19 + 8 + 4, CHECKSUM = 4 }; /* header, id and flags, and what is around two names */
    const blc_table *table = event->table;
    uint64_t bare_size = FIXED_PART + strlen(table->database) + strlen(table->name) + table->map.size;
    for (uint64_t size = bare_size; size <= bare_size + CHECKSUM; size += CHECKSUM)
        self->cuts_event &= position != self->maps_start + size && position != self->maps_end - size;
    return BLC_OK;
}

static blc_status reach(bound *self, blc_transaction *transaction)
{
    const blc_transaction_info *info = &transaction->info;
    const blc_range *range = self->criterion.range;
    uint64_t position = self->place.position;
    self->is_reached = true;
    if (position <= info->position || position == info->end_position)
        return BLC_OK;
    if (self->is_bare) {
        self->cuts_event = position != info->position + info->gtid_size;
        BLC_TRY(blc_spool_each(&transaction->events, find_boundary, self, range->report));
        BLC_TRY(check_bare(self));
    }
    if (!self->is_bare || !self->is_stop || range->facts.is_last)
        blc_note(range->report, blc_transaction_place(info),
                 "%s cuts this transaction, which ends at %s, so it is left out", self->option,
                 blc_spell_log_place(info->log->name, info->end_position).text);
    return BLC_OK;
}

static blc_status judge(blc_criterion *criterion, blc_transaction *transaction, bool *keep)
{
    bound *self = (bound *)criterion;
    const blc_transaction_info *info = &transaction->info;
    uint64_t position = self->place.position;
    if (self->side != SAME) {
        *keep &= (self->side == EARLIER) == self->is_stop;
        return BLC_OK;
    }
    if (BLC_UNLIKELY(!self->is_reached && info->end_position >= position)) {
        BLC_TRY(reach(self, transaction));
        if (self->is_bare)
            BLC_TRY(check_bare(self));
    }
    if (!self->is_stop) {
        *keep &= info->position >= position;
    } else if (!self->is_bare || criterion->range->facts.is_last) {
        *keep &= info->end_position <= position;
        criterion->has_ended = self->is_reached;
    }
    return BLC_OK;
}

static bool is_named_by_itself(const blc_log *log, blc_strings inputs)
{
    for (size_t i = 0; i < inputs.count; i++)
        if (strcmp(log->path, inputs.items[i]) == 0)
            return true;
    return inputs.count == 0 || strcmp(log->path, "standard input") == 0;
}

static blc_status enter_by_count(bound *self)
{
    const blc_range *range = self->criterion.range;
    self->from_group |= !is_named_by_itself(range->log, range->options->inputs);
    if (has_several_logs(range) && (self->from_group || range->options->undo))
        return blc_fail_at(
            range->report, BLC_USAGE, BLC_NOWHERE,
            "%s=%" PRIu64
            " does not say which of the logs it is in: write LOG:POS, as --format=list shows it",
            self->option, self->place.position);
    self->side = self->is_stop || range->log_count == 1 ? SAME : LATER;
    if (self->is_stop)
        self->is_reached = self->cuts_event = false;
    return BLC_OK;
}

static blc_status enter_by_name(bound *self)
{
    const blc_range *range = self->criterion.range;
    blc_log_name name = blc_log_name_parse(blc_bytes_of(self->place.log));
    bool is_comparable = blc_log_names_are_comparable(&name, &range->name);
    bool was_earlier = self->side == EARLIER;
    self->side = blc_range_is_in(range, &self->place)                                  ? SAME
                 : self->is_met || (is_comparable && range->name.number > name.number) ? LATER
                                                                                       : EARLIER;
    self->is_met |= self->side == SAME;
    self->is_ordered |= self->is_met || is_comparable;
    self->criterion.in_doubt = !self->is_ordered;
    self->criterion.has_ended = self->is_stop && self->side == LATER;
    if (self->is_stop || self->side != LATER || self->is_reached || !(was_earlier || self->is_met))
        return BLC_OK;
    self->is_reached = true;
    if (self->is_met)
        return blc_tolerate(range->report, BLC_ALLOW_GAPS, BLC_NOWHERE,
                            "%s=%s is past the end of that log: check its name", self->option,
                            spell(self).text);
    return blc_tolerate(
        range->report, BLC_ALLOW_GAPS, (blc_place){.path = range->log->path},
        "this log comes after %s=%s, whose log is not in the input: add the logs from there on", self->option,
        spell(self).text);
}

static blc_status mark(blc_criterion *criterion, const blc_event *event)
{
    bound *self = (bound *)criterion;
    const blc_range *range = criterion->range;
    uint64_t position = self->place.position;
    if (event->kind == BLC_EVENT_LOG_START)
        BLC_TRY(self->is_bare ? enter_by_count(self) : enter_by_name(self));
    if (self->is_stop)
        range->selection->stop_position =
            self->side == SAME && (!self->is_bare || range->facts.is_last) ? position : 0;
    if (self->side == SAME && !self->is_reached && event->end_position >= position) {
        self->is_reached = true;
        self->cuts_event = event->position < position && position < event->end_position;
    }
    if (self->is_bare)
        return check_bare(self);
    /* The next log need not be opened, and so need not be sound. */
    if (self->is_stop && self->side == SAME && event->kind == BLC_EVENT_LOG_END && self->is_reached)
        criterion->has_ended = true;
    return BLC_OK;
}

/* Whether the place is the very start of the log that the input would go on in. */
static bool starts_successor(const bound *self)
{
    enum { FIRST_POSITION = 4 };
    const blc_log_name *successor = &self->criterion.range->successor;
    blc_log_name name = blc_log_name_parse(blc_bytes_of(self->place.log));
    return blc_log_names_are_comparable(&name, successor) && name.number == successor->number &&
           self->place.position <= FIRST_POSITION;
}

static blc_status finish(blc_criterion *criterion)
{
    bound *self = (bound *)criterion;
    blc_range *range = criterion->range;
    self->is_reached |= self->is_stop && range->selection->is_cut_at_stop;
    if (self->is_bare) {
        self->side = LATER;
        BLC_TRY(check_bare(self));
    } else if (!self->is_ordered) {
        return blc_fail_at(
            range->report, BLC_REFUSED, BLC_NOWHERE, "%s=%s: %s", self->option, spell(self).text,
            range->name.number != 0 || (range->log && range->log->name)
                ? "the input has no log of that name, nor of a name like it"
                : "nothing tells which log the input is: give the logs as files with their own names");
    }
    if (!self->is_stop || self->is_reached || starts_successor(self))
        return BLC_OK;
    if (self->is_bare || self->side != LATER)
        return blc_range_report_unreached(range, self->option, true);
    if (!self->is_met)
        return BLC_OK;
    return blc_tolerate(range->report, BLC_ALLOW_GAPS, BLC_NOWHERE,
                        "%s=%s is past the end of that log: check its name", self->option, spell(self).text);
}

static bool is_before(const blc_criterion *criterion, const blc_transaction_info *info)
{
    const bound *self = (const bound *)criterion;
    const blc_log *log = info->log;
    bool ends_before = info->end_position < self->place.position;
    if (self->is_stop)
        return ends_before;
    if (!self->is_bare)
        return blc_log_place_follows(&self->place, log->name, info->end_position);
    blc_strings inputs = criterion->range->options->inputs;
    return ends_before && inputs.count > 0 && strcmp(log->path, inputs.items[0]) == 0 && log->name &&
           strstr(log->path, log->name);
}

static blc_status add_bound(blc_range *range, const char *text, bool is_stop, blc_log_place *place)
{
    const char *option = is_stop ? "--stop-position" : "--start-position";
    if (!blc_log_place_parse(place, blc_bytes_of(text)) || (is_stop && place->position == 0))
        return blc_fail(range->report, BLC_USAGE,
                        "%s: '%s' is not a place: write LOG:POS, as in bin.000007:4711, or a whole number%s",
                        option, text, is_stop ? " above 0" : "");
    bool is_bare = place->log[0] == '\0';
    if (is_bare && place->position == 0)
        return BLC_OK;
    blc_criterion calls = {.judge = judge,
                           .mark = mark,
                           .finish = finish,
                           .is_before = !is_stop || range->selection->is_rehearsal ? is_before : NULL,
                           .label = option,
                           .in_doubt = true};
    bound *self = blc_range_append(range, sizeof *self, calls);
    if (!self)
        return blc_fail_memory(range->report);
    self->option = option;
    self->place = *place;
    self->is_stop = is_stop;
    self->is_bare = is_bare;
    self->is_sound = is_stop && range->selection->stop_is_checked;
    blc_range_want(range, place->log);
    if (is_stop && is_bare)
        range->bare_stop = place->position;
    return BLC_OK;
}

blc_status blc_range_add_positions(blc_range *range)
{
    const blc_options *options = range->options;
    blc_log_place start = {0}, stop = {0};
    if (options->start_position)
        BLC_TRY(add_bound(range, options->start_position, false, &start));
    if (options->stop_position)
        BLC_TRY(add_bound(range, options->stop_position, true, &stop));
    return stop.log[0] && blc_log_place_follows(&start, stop.log, stop.position)
               ? blc_fail(range->report, BLC_USAGE, "--start-position is after --stop-position")
               : BLC_OK;
}

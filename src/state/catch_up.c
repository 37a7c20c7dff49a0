#include "state/catch_up.h"

#include "event/log_name.h"
#include "event/place.h"

#define START_ANEW "start anew without the state"

uint64_t blc_log_id(const blc_log *log)
{
    return log->description.size > 0 ? (uint64_t)log->server_id << 32 | blc_load_le(log->description.data, 4)
                                     : 0;
}

void blc_catch_up_free(blc_catch_up *self)
{
    blc_buffer_free(&self->log_name);
    blc_buffer_free(&self->resume_log_name);
    blc_gtid_bound_free(&self->gtids);
    blc_gtid_set_free(&self->seen);
    *self = (blc_catch_up){.report = self->report};
}

static bool has_gtids(const blc_catch_up *self)
{
    return self->gtids.set.count > 0;
}

static blc_status parse_gtids(blc_catch_up *self, blc_gtid_set *set, blc_bytes text)
{
    blc_status status = blc_gtid_set_parse(set, text, self->report);
    return status == BLC_USAGE ? blc_fail(self->report, BLC_CORRUPT, "the saved state has a bad GTID set")
                               : status;
}

blc_status blc_catch_up_start(blc_catch_up *self, const blc_state *state)
{
    blc_gtid_set gtids = {0};
    blc_catch_up_free(self);
    blc_buffer_add_text(&self->log_name, state->delivered.log_name);
    blc_buffer_add_text(&self->resume_log_name, state->resume.log_name);
    self->position = state->delivered.position;
    self->resume_position = state->resume.position;
    self->log_id = state->log_id;
    self->rereads = self->position != self->resume_position ||
                    strcmp(state->delivered.log_name, state->resume.log_name) != 0 ||
                    strcmp(state->delivered.gtids, state->resume.gtids) != 0;
    blc_status status = parse_gtids(self, &gtids, blc_bytes_of(state->delivered.gtids));
    if (status == BLC_OK)
        status = blc_gtid_bound_init(&self->gtids, &gtids, self->report);
    blc_gtid_set_free(&gtids);
    self->searching = blc_buffer_text(&self->log_name)[0] || has_gtids(self);
    (void)blc_buffer_text(&self->resume_log_name);
    return self->log_name.failed || self->resume_log_name.failed ? blc_fail_memory(self->report) : status;
}

blc_status blc_catch_up_skip(blc_catch_up *self, blc_skipping skipping, const char *gtids)
{
    blc_gtid lacking;
    self->skipping = skipping;
    self->starts_early = true;
    BLC_TRY(parse_gtids(self, &self->seen, blc_bytes_of(gtids)));
    return blc_gtid_bound_take_list(&self->gtids, blc_bytes_of(gtids), &lacking, self->report);
}

bool blc_catch_up_has_arrived(const blc_catch_up *self)
{
    blc_gtid missing;
    return !self->searching ||
           (has_gtids(self) && !blc_gtid_set_exceeds(&self->gtids.set, &self->seen, &missing));
}

static blc_standing find_standing(const char *name, const char *saved)
{
    if (!name || !saved[0])
        return BLC_LOG_UNNAMED;
    if (strcmp(name, saved) == 0)
        return BLC_LOG_SAME;
    if (!blc_log_names_are_alike(name, saved))
        return BLC_LOG_FOREIGN;
    return blc_log_names_compare(name, saved) < 0 ? BLC_LOG_EARLIER : BLC_LOG_LATER;
}

/* If the user allows the gap, the search is over and the rest of the input is new. */
static blc_status report_gap(blc_catch_up *self, blc_place place, const char *cause, const char *remedy)
{
    blc_log_place_text saved = blc_spell_log_place(self->resume_log_name.data, self->resume_position);
    BLC_TRY(blc_tolerate(self->report, BLC_ALLOW_GAPS, place, "the saved state goes on at %s, and %s: %s",
                         self->resume_log_name.size > 0 ? saved.text : "the end of its GTIDs", cause,
                         remedy));
    self->searching = false;
    return BLC_OK;
}

static blc_status report_foreign_log(blc_catch_up *self, blc_place place)
{
    return report_gap(self, place, "this log is of another series, as after a reset, a rename or a failover",
                      "give the logs from there on, or " START_ANEW);
}

static blc_status report_reset(blc_catch_up *self, blc_place place)
{
    BLC_TRY(report_gap(self, place, "the server has since reset its logs and GTIDs", START_ANEW));
    self->restarted = true;
    blc_gtid_bound_free(&self->gtids);
    return BLC_OK;
}

static blc_status start_log(blc_catch_up *self, const blc_event *event)
{
    uint64_t id = blc_log_id(event->log);
    bool has_ids = id != 0 && self->log_id != 0;
    self->standing = find_standing(event->log->name, self->log_name.data);
    self->same_server = has_ids && id >> 32 == self->log_id >> 32;
    if (self->standing == BLC_LOG_SAME && has_ids && id != self->log_id)
        self->standing = BLC_LOG_REPLACED;
    self->doubtful |= self->standing != BLC_LOG_EARLIER || !self->same_server || id >= self->log_id;
    if (self->standing == BLC_LOG_REPLACED)
        return self->skipping == BLC_SKIPS_BY_PLACE ? report_foreign_log(self, blc_event_place(event))
                                                    : BLC_OK;

    blc_standing to_resume = find_standing(event->log->name, self->resume_log_name.data);
    self->starts_early |= to_resume == BLC_LOG_EARLIER || to_resume == BLC_LOG_SAME;
    if (self->skipping == BLC_SKIPS_BY_PLACE && !self->rereads)
        self->searching = false;
    return BLC_OK;
}

static void note_end(blc_catch_up *self, uint64_t end_position)
{
    if (self->standing == BLC_LOG_SAME && end_position >= self->position)
        self->searching = false;
}

/* A server that is asked by GTID goes back before the saved log only if it has reset its logs. That is
 * harmless if the log's list shows that it has kept its GTIDs. MariaDB 11.4 sends no list where it skips. */
static bool stream_shows_reset(const blc_catch_up *self)
{
    return self->searching && self->skipping == BLC_SKIPS_BY_GTID && self->same_server && !self->rereads &&
           !self->kept_gtids && (self->standing == BLC_LOG_EARLIER || self->standing == BLC_LOG_REPLACED);
}

static blc_status check_list_of_stream(blc_catch_up *self, const blc_event *event)
{
    blc_gtid missing;
    if (!stream_shows_reset(self))
        return BLC_OK;
    blc_gtid_set_free(&self->seen);
    BLC_TRY(blc_gtid_set_parse(&self->seen, event->data, self->report));
    self->kept_gtids = !blc_gtid_set_exceeds(&self->gtids.set, &self->seen, &missing);
    return self->kept_gtids ? BLC_OK : report_reset(self, blc_event_place(event));
}

static blc_status take_list(blc_catch_up *self, const blc_event *event)
{
    blc_gtid lacking;
    if (self->skipping != BLC_SKIPS_NOTHING) /* the list is from before what the server has left out */
        return check_list_of_stream(self, event);
    BLC_TRY(blc_gtid_bound_take_list(&self->gtids, event->data, &lacking, self->report));
    if (!self->searching || !has_gtids(self))
        return BLC_OK;
    BLC_TRY(blc_gtid_set_parse(&self->seen, event->data, self->report));
    if (lacking.kind == BLC_GTID_NONE || self->standing == BLC_LOG_SAME)
        return BLC_OK;
    char cause[sizeof "the input starts after GTID " + BLC_GTID_TEXT_SIZE];
    *blc_put_gtid(BLC_PUT(cause, "the input starts after GTID "), &lacking) = '\0';
    return report_gap(self, blc_event_place(event), cause, "give the logs from there on");
}

blc_status blc_catch_up_mark(blc_catch_up *self, const blc_event *event)
{
    if (event->kind == BLC_EVENT_LOG_START)
        return self->searching ? start_log(self, event) : BLC_OK;
    if (event->kind == BLC_EVENT_PREVIOUS_GTIDS)
        BLC_TRY(take_list(self, event));
    if (event->kind != BLC_EVENT_ROTATE || !(event->flags & BLC_ARTIFICIAL))
        note_end(self, event->end_position);
    return BLC_OK;
}

static bool has_place(const blc_catch_up *self)
{
    return self->standing >= BLC_LOG_EARLIER && self->standing <= BLC_LOG_LATER;
}

/* Without a list of what came before, MariaDB's GTIDs can only be compared by number, and a place is surer.
 */
static bool goes_by_gtid(const blc_catch_up *self, const blc_gtid *gtid)
{
    return has_gtids(self) && gtid->kind != BLC_GTID_NONE &&
           (gtid->kind == BLC_GTID_MYSQL || self->gtids.listed || !has_place(self));
}

static bool lies_before(const blc_catch_up *self, const blc_transaction_info *info)
{
    return self->searching && (self->standing == BLC_LOG_EARLIER ||
                               (self->standing == BLC_LOG_SAME && info->position < self->position));
}

/* Whether the GTIDs of the server that wrote the saved log count from the start again. */
static bool shows_reset(const blc_catch_up *self, const blc_transaction_info *info, bool covered)
{
    if (!self->searching || !self->same_server)
        return false;
    if (covered)
        return self->standing == BLC_LOG_REPLACED;
    return self->passed_over && lies_before(self, info);
}

bool blc_catch_up_covers(const blc_catch_up *self, const blc_transaction_info *info)
{
    if (!goes_by_gtid(self, &info->id.gtid))
        return lies_before(self, info);
    return blc_gtid_bound_covers(&self->gtids, &info->id.gtid) && !shows_reset(self, info, true);
}

/* Judges a transaction that GTIDs say nothing about. */
static blc_status check_place(blc_catch_up *self, const blc_transaction_info *info, bool *delivered)
{
    blc_place place = blc_transaction_place(info);
    if (self->standing == BLC_LOG_UNNAMED)
        return report_gap(self, place, "this transaction has no GTID or log name to compare with that",
                          START_ANEW);
    if (!has_place(self))
        return report_foreign_log(self, place);
    if (!self->starts_early) {
        *delivered = false;
        return report_gap(self, place, "the input starts later", "give the logs from there on");
    }
    if (self->standing == BLC_LOG_LATER)
        return report_gap(self, place, "the input has no such place", "give that log whole, or " START_ANEW);
    if (self->standing == BLC_LOG_SAME && info->position < self->position &&
        info->end_position > self->position) {
        *delivered = false;
        return report_gap(self, place,
                          "that is inside this transaction, so the log may be another of that name",
                          START_ANEW);
    }
    return BLC_OK;
}

static blc_status check_gtid(blc_catch_up *self, const blc_transaction_info *info, bool *delivered)
{
    blc_place place = blc_transaction_place(info);
    if (shows_reset(self, info, *delivered) || stream_shows_reset(self)) {
        *delivered = false;
        return report_reset(self, place);
    }
    /* With no list of GTIDs, only the names of the logs can show a gap. */
    if (!*delivered && !self->starts_early && !self->gtids.listed && !self->passed_over &&
        self->standing != BLC_LOG_UNNAMED)
        return report_gap(self, place, "the input starts later", "give the logs from there on");
    return BLC_OK;
}

blc_status blc_catch_up_take(blc_catch_up *self, const blc_transaction_info *info, bool *delivered)
{
    const blc_gtid *gtid = &info->id.gtid;
    bool by_gtid = goes_by_gtid(self, gtid),
         covered = has_gtids(self) && blc_gtid_bound_pass(&self->gtids, gtid);
    *delivered = by_gtid ? covered : lies_before(self, info);
    if (BLC_LIKELY(!self->searching))
        return BLC_OK;
    BLC_TRY(by_gtid ? check_gtid(self, info, delivered) : check_place(self, info, delivered));
    if (!by_gtid && gtid->kind == BLC_GTID_MARIADB && !*delivered)
        blc_gtid_bound_free(&self->gtids); /* it has not seen enough of the log to judge what follows */
    self->passed_over |= *delivered;
    self->searching &= *delivered;
    note_end(self, info->end_position);
    return blc_gtid_set_add_range(&self->seen, gtid, gtid->kind == BLC_GTID_MARIADB ? 0 : gtid->number)
               ? BLC_OK
               : blc_fail_memory(self->report);
}

blc_status blc_catch_up_end(blc_catch_up *self)
{
    if (!self->doubtful || blc_catch_up_has_arrived(self))
        return BLC_OK;
    return report_gap(
        self, BLC_NOWHERE, "the input does not have that place",
        "give the logs from there on or, if they were reset or are another server's, " START_ANEW);
}

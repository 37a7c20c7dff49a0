/* The sink that applies the source's transactions to a MySQL or MariaDB server, alone or in place of its
 * native replica. */
#include <stdio.h>
#include <stdlib.h>

#include "api/helpers.h"
#include "relay/relay.h"
#include "relay/replica/applier.h"
#include "relay/replica/native_replica.h"

typedef struct replica_sink {
    sink sink;
    blc_server target;
    statement_queue queue;
    restart_point restart;
    native_replica native;
    applier applier;

    /* A takeover changes nothing but the replica's threads until the source has answered. */
    bool is_trying;
    blc_state first_state;
    blc_buffer first_schema;

    /* These outlast a run. */
    bool has_taken_over;      /* this process has, as opposed to going on from a restart point */
    unsigned stopped_threads; /* of the native replica, by that takeover */
    bool has_applied, has_opened;
    uint64_t ungrouped; /* the size of a group that failed */
} replica_sink;

static blc_status connect_target(replica_sink *self)
{
    blc_server *target = &self->target;
    BLC_TRY(blc_server_connect(target, &self->sink.relay->target, 0));
    if (mysql_set_server_option(target->mysql, MYSQL_OPTION_MULTI_STATEMENTS_ON) != 0)
        return blc_server_fail(target, "set up the connection");
    /* It also waits for whatever a killed relay left running. */
    BLC_TRY(blc_server_query(target, "SELECT GET_LOCK('binlogconv-relay', 3), @@max_allowed_packet"));
    if (strcmp(blc_server_field(target, 0), "1") != 0)
        return blc_fail(target->report, BLC_IO, "target: another relay's session is still at work");
    self->queue.packet_limit = strtoull(blc_server_field(target, 1), NULL, 10);
    BLC_TRY(blc_server_query(target, "SET autocommit=1, completion_type=0, sql_safe_updates=0, "
                                     "wait_timeout=31536000 /*M!100100 , max_statement_time=0*/"));
    BLC_TRY(restart_point_open(&self->restart));
    return native_replica_look(&self->native);
}

static void disconnect_target(replica_sink *self)
{
    blc_server_close(&self->target);
    blc_buffer_free(&self->queue.text);
    restart_point_close(&self->restart);
    native_replica_free(&self->native);
}

/* The target's definitions are those at the point that it has applied. */
static blc_status try_takeover(replica_sink *self)
{
    blc_state *first = &self->first_state;
    BLC_TRY(native_replica_check(&self->native, &self->sink.relay->source));
    self->has_taken_over = self->is_trying = true;
    self->stopped_threads |= self->native.running;
    BLC_TRY(native_replica_take_over(&self->native, &first->delivered));
    BLC_TRY(blc_server_dump_schema(&self->target, true, &self->first_schema));
    first->resume = first->delivered;
    first->schema = blc_buffer_text(&self->first_schema);
    return BLC_OK;
}

static blc_status complete_takeover(void *context)
{
    replica_sink *self = context;
    if (!self->is_trying)
        return BLC_OK;
    self->is_trying = false;
    restart_point_write(&self->restart, &self->first_state, RESTART_AFTER_CHANGE);
    BLC_TRY(statement_queue_send(&self->queue));
    return native_replica_park(&self->native);
}

/* Such a replica needs no parking, and starts with its server. If it has run, it has the better position. */
static blc_status find_whether_overtaken(replica_sink *self, bool *overtaken)
{
    blc_buffer sql = {0};
    if (self->native.running)
        BLC_TRY(native_replica_stop(&self->native));
    BLC_ADD(&sql, "SELECT GTID_SUBSET(@@global.gtid_executed, ");
    blc_add_hex_literal(&sql, blc_bytes_of(restart_point_field(&self->restart, BLC_RESTART_DELIVERED_GTIDS)));
    BLC_ADD(&sql, ")");
    BLC_TRY(blc_server_run_buffer(&self->target, &sql));
    *overtaken = strcmp(blc_server_field(&self->target, 0), "0") == 0 &&
                 !restart_point_awaits_xa(&self->restart) && !restart_point_is_marked(&self->restart);
    return BLC_OK;
}

static blc_status make_way(replica_sink *self)
{
    native_replica *native = &self->native;
    blc_report *report = self->target.report;
    bool takeover = self->sink.relay->takeover, starts_anew = !self->restart.exists;
    if (native->parked && starts_anew)
        return blc_fail(
            report, BLC_REFUSED,
            "target: a relay took over from its native replica, and the restart point in " RESTART_TABLE
            " is gone: point the replica at what the target has applied");
    if (takeover && !starts_anew && native_replica_follows_relay(native))
        BLC_TRY(find_whether_overtaken(self, &starts_anew));
    if (takeover && starts_anew)
        return try_takeover(self);
    if (native->running && !native->parked)
        return blc_fail(report, BLC_REFUSED, "target: its native replica is running%s",
                        starts_anew
                            ? ": stop it, or use --native-slave-takeover"
                            : ", and it also has a restart point: stop the replica, or delete the rows "
                              "of " RESTART_TABLE " to take over from it");
    if (native->running)
        BLC_TRY(native_replica_stop(native));
    if (!takeover && native->configured && !native->parked && !self->has_opened)
        report->on_note(report->note_context, true,
                        "target: its native replica is stopped, but may start with the server and apply the "
                        "same changes: remove it, or use --native-slave-takeover");
    return takeover ? native_replica_park(native) : BLC_OK;
}

static blc_status open_sink(sink *base, blc_run *run)
{
    replica_sink *self = (replica_sink *)base;
    relay *settings = base->relay;
    blc_server *target = &self->target;
    BLC_TRY(connect_target(self));
    BLC_TRY(make_way(self));
    self->has_opened = true;
    if (settings->takeover)
        settings->by_gtid = self->native.by_gtid;

    BLC_TRY(blc_server_query(target, target->mariadb ? "SELECT 'OFF'" : "SELECT @@global.gtid_mode"));
    bool keeps_gtids =
        relay_has_option(settings, "keep-gtids") ||
        (settings->takeover && (self->native.by_gtid || strcmp(blc_server_field(target, 0), "ON") == 0));
    BLC_TRY(relay_set(settings, run, keeps_gtids ? "keep-gtids" : "compact", NULL));
    BLC_TRY(relay_set(settings, run, "format", "osp"));
    BLC_TRY(relay_set(settings, run, "jobs", "1")); /* so that output comes on this thread */
    self->applier = (applier){.restart = &self->restart,
                              .login = &settings->target,
                              .keeps_gtids = keeps_gtids,
                              .ungrouped = self->ungrouped,
                              .before_output = complete_takeover,
                              .context = self};
    return applier_open(&self->applier, run);
}

static blc_status load_state(void *context, blc_state *state)
{
    replica_sink *self = context;
    if (self->is_trying || self->restart.exists)
        *state = self->is_trying ? self->first_state : restart_point_state(&self->restart);
    return BLC_OK;
}

static blc_status save_state(void *context, const blc_state *state)
{
    replica_sink *self = context;
    if (!self->is_trying)
        applier_save(&self->applier, state);
    return BLC_OK;
}

static blc_status take_pulse(sink *base, blc_live_phase phase)
{
    replica_sink *self = (replica_sink *)base;
    if (phase == BLC_LIVE_STARTING) /* the first transaction will tell whether the relay is behind */
        BLC_TRY(blc_run_hold_output(self->applier.run, false));
    if (phase >= BLC_LIVE_READING)
        BLC_TRY(complete_takeover(self));
    return applier_send(&self->applier);
}

static blc_status close_sink(sink *base, blc_status status)
{
    replica_sink *self = (replica_sink *)base;
    applier *applying = &self->applier;
    if (status == BLC_OK)
        status = applier_send(applying);
    /* A group that fails is rolled back. Singly, its transactions pass or show which of them is at fault. */
    bool group_failed = status != BLC_OK && status != BLC_IO && (applying->grouping || applying->grouped > 0);
    if (group_failed) /* now, or the next run would not wait long enough for it */
        (void)mysql_rollback(self->target.mysql);
    self->ungrouped = group_failed ? applying->grouped + 2 : 0;
    base->again = group_failed || applying->has_skipped;
    if (status == BLC_REFUSED && applying->current.place.size > 0)
        relay_add_to_failure(base->relay, "in the transaction %s", blc_buffer_text(&applying->current.place));
    self->has_applied |= applying->has_applied;
    applier_close(applying);
    disconnect_target(self);
    blc_buffer_free(&self->first_schema);
    self->is_trying = false;
    return status;
}

static blc_status hand_back(replica_sink *self)
{
    blc_report *report = self->target.report;
    if (!self->restart.exists)
        return BLC_OK;
    if (restart_point_awaits_xa(&self->restart))
        return blc_fail(report, BLC_REFUSED, "an XA branch is prepared on the source and still undecided");
    if (restart_point_is_marked(&self->restart))
        return blc_fail(report, BLC_REFUSED, "a change that commits by itself was cut off");
    if (!self->native.configured)
        return blc_fail(report, BLC_REFUSED, "the target is no replica");
    BLC_TRY(native_replica_hand_back(&self->native, restart_point_state(&self->restart).delivered));
    restart_point_remove(&self->restart);
    return statement_queue_send(&self->queue);
}

/* On a new connection, which sees only what has committed. */
static void finish_sink(sink *base, bool clean)
{
    replica_sink *self = (replica_sink *)base;
    blc_report *notes = &base->relay->report, report = {0};
    bool puts_back = !clean && self->has_taken_over && !self->has_applied;
    if (!base->relay->takeover || (!clean && !puts_back))
        return;
    self->target.report = &report;
    blc_status status = connect_target(self);
    if (status == BLC_OK)
        status = hand_back(self);
    if (status == BLC_OK && puts_back && self->stopped_threads)
        status = native_replica_start(&self->native, self->stopped_threads);
    if (status != BLC_OK) {
        char message[BLC_MESSAGE_SIZE + 128];
        (void)snprintf(
            message, sizeof message,
            "the native replica is not repointed, so do not start it; the restart point is kept: %s",
            report.message);
        notes->on_note(notes->note_context, true, message);
    } else if (puts_back) {
        blc_note(notes, BLC_NOWHERE, "the takeover failed, and the native replica is as it was");
    }
    disconnect_target(self);
    self->target.report = notes;
}

static void free_sink(sink *base)
{
    free(base);
}

blc_status replica_sink_new(sink **made, relay *settings)
{
    char *const *login = settings->target.values;
    if (!login[BLC_LOGIN_HOST] && !login[BLC_LOGIN_SOCKET] && !login[BLC_LOGIN_PORT])
        return blc_fail(&settings->report, BLC_USAGE,
                        "--target: no option file gives the target's host, port or socket");
    if (settings->state_path)
        return blc_fail(&settings->report, BLC_USAGE,
                        "--state: the replica sink keeps its state in the target");
    replica_sink *self = calloc(1, sizeof *self);
    if (!self)
        return blc_fail_memory(&settings->report);
    self->sink = (sink){.open = open_sink,
                        .pulse = take_pulse,
                        .close = close_sink,
                        .finish = finish_sink,
                        .free = free_sink,
                        .relay = settings,
                        .store = {load_state, save_state, self}};
    self->target = (blc_server){.role = "target", .report = &settings->report, .sends_files = true};
    self->queue.target = self->native.target = &self->target;
    self->restart.queue = &self->queue;
    *made = &self->sink;
    return BLC_OK;
}

/* The sink that applies an OSP script to a MySQL or MariaDB server, with its position inside each
 * transaction. */
#include <inttypes.h>
#include <isa-l/crc64.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/cursor.h"
#include "relay/relay.h"
#include "relay/replica/native_replica.h"
#include "relay/replica/restart_point.h"
#include "sql/statement.h"

#define END_LINE BLC_LITERAL("\n;\n")

typedef struct replica_sink {
    sink sink;
    blc_run *run;
    blc_server target;
    restart_point restart;
    native_replica native;
    blc_state first_state; /* of a takeover */
    blc_buffer schema;
    bool keeps_gtids;

    blc_buffer script; /* what has not been run: a part of a statement, or a COMMIT and what follows it */
    bool at_commit, in_transaction, has_applied;
    bool recovering; /* the first transaction may have run in part, before the relay was killed */
} replica_sink;

static blc_status take_fingerprint(replica_sink *self, char fingerprint[sizeof(uint64_t) * 2 + 1])
{
    blc_server other = {.role = "target",
                        .report = self->target.report}; /* ours has the statement's settings */
    blc_buffer schema = {0};
    blc_status status = blc_server_connect(&other, &self->sink.relay->target, 0);
    if (status == BLC_OK)
        status = blc_server_dump_schema(&other, &schema);
    (void)snprintf(fingerprint, sizeof(uint64_t) * 2 + 1, "%016" PRIx64,
                   crc64_ecma_refl(0, blc_buffer_bytes(&schema).data, schema.size));
    blc_buffer_free(&schema);
    blc_server_close(&other);
    return status;
}

/* Whether the error says that an object which no fingerprint covers already is as the statement would leave
 * it. */
static bool is_already_done(unsigned code)
{
    static const unsigned codes[] = {1050, 1051, 1304, 1305, 1396, 1537, 1539, 4092};
    for (size_t i = 0; i < BLC_COUNT(codes); i++)
        if (code == codes[i])
            return true;
    return false;
}

/* A statement that commits by itself runs once, even if the relay dies before it can store the position. */
static blc_status run_definition(replica_sink *self, blc_bytes sql)
{
    char fingerprint[sizeof(uint64_t) * 2 + 1];
    bool recovering = self->recovering;
    self->recovering = false;
    if (self->keeps_gtids && !self->target.mariadb) /* the server skips it the second time */
        return blc_server_run(&self->target, sql);
    BLC_TRY(take_fingerprint(self, fingerprint));
    if (recovering && strcmp(fingerprint, restart_point_fingerprint(&self->restart)) != 0)
        return BLC_OK;
    BLC_TRY(restart_point_set_fingerprint(&self->restart, fingerprint));
    blc_status status = blc_server_run(&self->target, sql);
    return status != BLC_OK && recovering && is_already_done(mysql_errno(self->target.mysql))
               ? (self->target.report->status = BLC_OK)
               : status;
}

static blc_status run_statement(replica_sink *self, blc_bytes statement)
{
    blc_cursor cursor = blc_cursor_over(statement);
    const char *variable = BLC_ACCEPT(&cursor, "SET OSP_TIMESTAMP ")           ? "TIMESTAMP"
                           : BLC_ACCEPT(&cursor, "SET OSP_AUTO_INCREMENT_ID ") ? "INSERT_ID"
                                                                               : NULL;
    self->has_applied = true;
    if (variable) {
        blc_buffer sql = {0};
        blc_buffer_printf(&sql, "SET %s=%.*s", variable, BLC_SHOW(blc_cursor_rest(&cursor)));
        return blc_server_run_buffer(&self->target, &sql);
    }
    blc_statement_kind kind = blc_statement_classify(statement, (blc_dialect){0});
    if (kind == BLC_SQL_BEGIN || kind == BLC_SQL_COMMIT || kind == BLC_SQL_ROLLBACK)
        self->in_transaction = kind == BLC_SQL_BEGIN;
    return blc_statement_defines(kind) && !self->in_transaction ? run_definition(self, statement)
                                                                : blc_server_run(&self->target, statement);
}

/* Runs the whole statements of the script; unless `past_commit`, only those before a COMMIT. */
static blc_status run_script(replica_sink *self, bool past_commit)
{
    blc_cursor cursor = blc_cursor_over(blc_buffer_bytes(&self->script));
    BLC_TRY(blc_buffer_status(&self->script, self->target.report));
    for (const uint8_t *end;
         (end = memmem(cursor.next, cursor.left, END_LINE.data, END_LINE.size)) != NULL;) {
        blc_bytes statement = blc_bytes_between(cursor.next, end);
        if ((self->at_commit = !past_commit && blc_bytes_equal(statement, BLC_LITERAL("COMMIT"))))
            break;
        BLC_TRY(run_statement(self, statement));
        blc_cursor_skip(&cursor, statement.size + END_LINE.size);
    }
    if (cursor.left > 0)
        memmove(self->script.data, cursor.next, cursor.left);
    self->script.size = cursor.left;
    return BLC_OK;
}

static blc_status take_output(void *context, const void *bytes, size_t size)
{
    replica_sink *self = context;
    BLC_TRY(self->target.report->status); /* nothing more after a failure */
    blc_buffer_add(&self->script, (blc_bytes){bytes, size});
    return run_script(self, false);
}

static blc_status take_commit(void *context, blc_change *commit)
{
    replica_sink *self = context;
    blc_state state;
    (void)commit;
    if (!self->has_applied) /* the next save will do */
        return BLC_OK;
    BLC_TRY(blc_run_state(self->run, &state));
    BLC_TRY(restart_point_write(&self->restart, &state,
                                self->at_commit ? RESTART_IN_TRANSACTION : RESTART_AFTER_STATEMENT));
    BLC_TRY(run_script(self, true));
    self->has_applied = self->recovering = false;
    return BLC_OK;
}

static blc_status load_state(void *context, blc_state *state)
{
    replica_sink *self = context;
    *state = self->restart.exists ? restart_point_state(&self->restart) : self->first_state;
    return BLC_OK;
}

static blc_status save_state(void *context, const blc_state *state)
{
    replica_sink *self = context;
    return self->has_applied ? BLC_OK : restart_point_write(&self->restart, state, RESTART_IDLE);
}

/* The target's definitions are those at the point that it has applied. */
static blc_status take_over(replica_sink *self)
{
    BLC_TRY(native_replica_take_over(&self->native, &self->sink.relay->source, &self->first_state.delivered));
    BLC_TRY(blc_server_dump_schema(&self->target, &self->schema));
    self->first_state.schema = blc_buffer_text(&self->schema);
    return BLC_OK;
}

static blc_status open_sink(sink *base, blc_run *run)
{
    replica_sink *self = (replica_sink *)base;
    relay *settings = base->relay;
    blc_server *target = &self->target;
    BLC_TRY(blc_server_connect(target, &settings->target, 0));
    /* It also waits for whatever a killed relay left running. */
    BLC_TRY(blc_server_query(target, "SELECT GET_LOCK('binlogconv-relay', 3)"));
    if (strcmp(blc_server_field(target, 0), "1") != 0)
        return blc_fail(&settings->report, BLC_IO, "target: another relay's session is still at work");
    BLC_TRY(blc_server_query(target, "SET autocommit=1, wait_timeout=31536000"));
    BLC_TRY(restart_point_open(&self->restart));
    BLC_TRY(native_replica_look(&self->native));
    if (self->native.running && (self->restart.exists || !settings->takeover))
        return blc_fail(&settings->report, BLC_REFUSED, "target: its native replica is running%s",
                        self->restart.exists ? ", and it also has a restart point: stop the replica, or "
                                               "delete the row in binlogconv.relay_state to take over from it"
                                             : ": stop it, or use --native-slave-takeover");
    if (settings->takeover && !self->restart.exists)
        BLC_TRY(take_over(self));
    if (settings->takeover)
        settings->by_gtid = self->native.by_gtid;

    BLC_TRY(blc_server_query(target, target->mariadb ? "SELECT 'OFF'" : "SELECT @@global.gtid_mode"));
    self->keeps_gtids =
        relay_has_option(settings, "keep-gtids") ||
        (settings->takeover && (self->native.by_gtid || strcmp(blc_server_field(target, 0), "ON") == 0));
    self->recovering = restart_point_fingerprint(&self->restart)[0] != '\0';
    self->run = run;
    if (self->keeps_gtids)
        BLC_TRY(relay_set(settings, run, "keep-gtids", NULL));
    BLC_TRY(relay_set(settings, run, "format", "osp"));
    BLC_TRY(relay_set(settings, run, "jobs", "1")); /* so that output comes on this thread */
    blc_run_write_to(run, take_output, self);
    blc_run_on_commit(run, take_commit, self);
    return BLC_OK;
}

static blc_status hand_back(replica_sink *self)
{
    blc_state state = restart_point_state(&self->restart);
    if (state.resume.position != state.delivered.position ||
        strcmp(state.resume.gtids, state.delivered.gtids) != 0)
        return blc_fail(self->target.report, BLC_REFUSED,
                        "an XA branch is prepared on the source and still undecided");
    BLC_TRY(native_replica_look(&self->native));
    if (!self->native.configured)
        return blc_fail(self->target.report, BLC_REFUSED, "the target is no replica");
    BLC_TRY(native_replica_hand_back(&self->native, state.delivered));
    return restart_point_remove(&self->restart);
}

static void close_sink(sink *base, bool clean)
{
    replica_sink *self = (replica_sink *)base;
    blc_report *report = &base->relay->report;
    if (clean && base->relay->takeover && self->restart.exists && hand_back(self) != BLC_OK) {
        char message[BLC_MESSAGE_SIZE + 128];
        (void)snprintf(
            message, sizeof message,
            "the native replica is not repointed, so do not start it; the restart point is kept: %s",
            report->message);
        report->on_note(report->note_context, true, message);
    }
    blc_server_close(&self->target);
    restart_point_close(&self->restart);
    native_replica_free(&self->native);
    blc_buffer_free(&self->schema);
    blc_buffer_free(&self->script);
    self->first_state = (blc_state){0};
    self->at_commit = self->in_transaction = self->has_applied = false;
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
                        .close = close_sink,
                        .free = free_sink,
                        .relay = settings,
                        .store = {load_state, save_state, self}};
    self->target = (blc_server){.role = "target", .report = &settings->report};
    self->restart.target = self->native.target = &self->target;
    *made = &self->sink;
    return BLC_OK;
}

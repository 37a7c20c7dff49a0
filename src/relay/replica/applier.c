#include "relay/replica/applier.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "api/helpers.h"
#include "base/cursor.h"
#include "relay/relay.h"
#include "relay/replica/definitions.h"
#include "sql/statement.h"

#define SET_TIMESTAMP "SET OSP_TIMESTAMP "
#define SET_IN_DOUBT "SET sql_log_bin=0; UPDATE " RESTART_TABLE " SET in_doubt="

static blc_report *report_of(const applier *self)
{
    return self->queue->target->report;
}

/* MySQL then passes over a transaction that it has had. */
static bool target_knows_gtids(const applier *self)
{
    return self->keeps_gtids && !self->queue->target->mariadb;
}

static void release_commit(applier *self, bool commits)
{
    blc_buffer *queued = &self->queue->text;
    if (commits)
        BLC_ADD(queued, "COMMIT" STATEMENT_END);
    blc_buffer_add(queued, blc_buffer_bytes(&self->after_commit));
    queued->failed |= self->after_commit.failed;
    self->after_commit.size = 0;
    self->commit_waits = false;
}

/* Queues the end of all output so far, with its position. */
static void settle(applier *self, const blc_state *state)
{
    const source_transaction *current = &self->current;
    /* Under its GTID, a CREATE .. SELECT takes nothing but its rows. */
    bool takes_position = self->commit_waits && !current->doubt_is_marked &&
                          !(current->has_definition && target_knows_gtids(self) && !self->grouping);
    if (takes_position)
        restart_point_write(self->restart, state, RESTART_IN_TRANSACTION);
    release_commit(self, self->commit_waits);
    if (!takes_position)
        restart_point_write(self->restart, state, self->has_output ? RESTART_AFTER_CHANGE : RESTART_IDLE);
    self->recovering &= !self->has_output;
    self->has_queued_commit |= self->has_output;
    self->settled = self->grouped;
    self->has_output = false;
}

void applier_save(applier *self, const blc_state *state)
{
    if (!self->in_transaction && (self->grouping || !self->has_output))
        settle(self, state);
}

blc_status applier_send(applier *self)
{
    BLC_TRY(statement_queue_send(self->queue));
    self->has_applied |= self->has_queued_commit;
    self->has_queued_commit = false;
    self->grouped -= self->settled;
    self->settled = 0;
    return BLC_OK;
}

/* Commits all that the run has delivered. */
static blc_status commit_delivered(applier *self)
{
    blc_state state;
    BLC_TRY(blc_run_hold_output(self->run, false));
    BLC_TRY(blc_run_state(self->run, &state));
    if (self->has_output || self->grouping)
        settle(self, &state);
    self->grouping = false;
    return applier_send(self);
}

static blc_status end_group(applier *self)
{
    return self->grouping ? commit_delivered(self) : BLC_OK;
}

/* The script. */

static void mark_doubt(applier *self)
{
    source_transaction *current = &self->current;
    blc_buffer text = {0};
    blc_buffer_printf(&text, "the transaction %s, which changes %s", blc_buffer_text(&current->place),
                      blc_buffer_text(&current->doubt));
    restart_point_mark(self->restart, BLC_RESTART_IN_DOUBT, blc_buffer_text(&text));
    self->queue->text.failed |= text.failed || current->doubt.failed;
    current->doubt_is_marked = true;
    blc_buffer_free(&text);
}

static blc_status add_doubt(void *context, const char *database, const char *table)
{
    blc_buffer *doubt = &((applier *)context)->current.doubt;
    char name[BLC_MESSAGE_SIZE / 4];
    (void)snprintf(name, sizeof name, "%s.%s", database ? database : "*", table ? table : "*");
    if (doubt->size < sizeof name && !strstr(blc_buffer_text(doubt), name))
        blc_buffer_printf(doubt, "%s%s", doubt->size ? ", " : "", name);
    return BLC_OK;
}

static blc_status run_definition(applier *self, blc_bytes sql)
{
    source_transaction *current = &self->current;
    BLC_TRY(statement_queue_send(self->queue));
    BLC_TRY(target_knows_gtids(self) || current->doubt_is_marked
                ? blc_server_run(self->queue->target, sql)
                : definition_run_once(sql, self->restart, self->login, self->recovering));
    self->recovering = false;
    BLC_TRY(table_engines_look(&self->engines, self->login, report_of(self)));
    const char *database = blc_buffer_text(&current->filled), *table = database + strlen(database) + 1;
    if (database[0] && table_engines_lack_transactions(&self->engines, database, table))
        return add_doubt(self, database, table);
    return BLC_OK;
}

static blc_status queue_statement(applier *self, blc_bytes statement)
{
    blc_cursor cursor = blc_cursor_over(statement);
    const char *setting = BLC_ACCEPT(&cursor, SET_TIMESTAMP)                  ? "SET TIMESTAMP="
                          : BLC_ACCEPT(&cursor, "SET OSP_AUTO_INCREMENT_ID ") ? "SET INSERT_ID="
                                                                              : NULL;
    if (!setting && !self->commit_waits)
        return statement_queue_add(self->queue, statement);
    blc_buffer *out = self->commit_waits ? &self->after_commit : &self->queue->text;
    blc_buffer_add_text(out, setting ? setting : "");
    blc_buffer_add(out, blc_cursor_rest(&cursor));
    BLC_ADD(out, STATEMENT_END);
    return BLC_OK;
}

static void note_loaded_file(applier *self, blc_bytes statement)
{
    blc_tokenizer words = blc_statement_open(statement, (blc_dialect){0});
    blc_token name;
    do
        name = blc_sql_next(&words);
    while (name.kind != BLC_TOKEN_END && name.kind != BLC_TOKEN_STRING);
    if (name.kind == BLC_TOKEN_STRING)
        blc_token_value(name, (blc_dialect){0}, &self->loaded);
    blc_buffer_add_byte(&self->loaded, 0);
}

/* Only between transactions, since loads of equal contents share a file. Only files that the run has made. */
static void remove_loaded_files(applier *self)
{
    blc_buffer *paths = &self->loaded;
    for (size_t at = 0; !paths->failed && at < paths->size; at += strlen(paths->data + at) + 1)
        if (fnmatch("/*/load-????????????????.data", paths->data + at, 0) == 0)
            (void)unlink(paths->data + at);
    paths->size = 0;
}

typedef enum statement_role {
    TRAVELS_WITH_OTHERS,
    ENDS_PACKET, /* after a BINLOG statement, a server no longer tells its client that more results follow */
    COMMITS_ITSELF,
} statement_role;

static statement_role role_of(blc_bytes statement, blc_statement_kind kind)
{
    if (kind == BLC_SQL_LOAD || kind == BLC_SQL_CALL)
        return ENDS_PACKET;
    if (blc_statement_changes_data(kind) || blc_statement_is_control(kind))
        return TRAVELS_WITH_OTHERS;
    blc_tokenizer words = blc_statement_open(statement, (blc_dialect){0});
    blc_token verb = blc_sql_next(&words);
    return blc_token_is(verb, "BINLOG")                                               ? ENDS_PACKET
           : BLC_TOKEN_IS_ANY(verb, "SET", "USE", "PREPARE", "EXECUTE", "DEALLOCATE") ? TRAVELS_WITH_OTHERS
                                                                                      : COMMITS_ITSELF;
}

static blc_status take_script_statement(applier *self, blc_bytes statement)
{
    blc_statement_kind kind = blc_statement_classify(statement, (blc_dialect){0});
    statement_role role = role_of(statement, kind);
    if (self->current.doubt.size > 0 && !self->current.doubt_is_marked)
        mark_doubt(self);
    /* Between two transactions a BINLOG statement describes their format, and cannot be inside one. */
    bool is_description = role == ENDS_PACKET && kind == BLC_SQL_OTHER && self->commit_waits;
    if (self->grouping && (role == COMMITS_ITSELF || kind == BLC_SQL_ROLLBACK || is_description))
        return blc_fail(report_of(self), BLC_REFUSED, "a transaction cannot share its COMMIT with others");
    if (role == COMMITS_ITSELF && !self->in_transaction)
        return run_definition(self, statement);
    if (kind == BLC_SQL_BEGIN || kind == BLC_SQL_COMMIT || kind == BLC_SQL_ROLLBACK)
        self->in_transaction = kind == BLC_SQL_BEGIN;
    if (kind == BLC_SQL_LOAD) { /* the client library sends a file only for a query that starts with LOAD */
        BLC_TRY(statement_queue_send(self->queue));
        note_loaded_file(self, statement);
    }
    /* A GTID that an earlier run has delivered comes as an empty transaction, and with no commit callback. */
    if (kind == BLC_SQL_COMMIT && (self->grouping || !self->is_empty))
        self->commit_waits = true;
    else if (kind == BLC_SQL_BEGIN && self->commit_waits)
        release_commit(self, false);
    else
        BLC_TRY(queue_statement(self, statement));
    if (!blc_bytes_start_with(statement, BLC_LITERAL(SET_TIMESTAMP)))
        self->is_empty = kind == BLC_SQL_BEGIN;
    return role == TRAVELS_WITH_OTHERS ? BLC_OK : statement_queue_send(self->queue);
}

static blc_status take_output(void *context, const void *bytes, size_t size)
{
    applier *self = context;
    const blc_bytes end_line = BLC_LITERAL(STATEMENT_END);
    BLC_TRY(report_of(self)->status); /* nothing more after a failure */
    if (self->before_output)
        BLC_TRY(self->before_output(self->context));
    self->before_output = NULL;
    self->has_output = true;
    if (self->skipping)
        return BLC_OK;
    blc_buffer_add(&self->script, (blc_bytes){bytes, size});
    BLC_TRY(blc_buffer_status(&self->script, report_of(self)));
    blc_cursor cursor = blc_cursor_over(blc_buffer_bytes(&self->script));
    for (const uint8_t *end;
         (end = memmem(cursor.next, cursor.left, end_line.data, end_line.size)) != NULL;) {
        blc_bytes statement = blc_bytes_between(cursor.next, end);
        BLC_TRY(take_script_statement(self, statement));
        blc_cursor_skip(&cursor, statement.size + end_line.size);
    }
    if (cursor.left > 0)
        memmove(self->script.data, cursor.next, cursor.left);
    self->script.size = cursor.left;
    return BLC_OK;
}

/* The callbacks. Those for a transaction's changes all come before its script. */

static void note_place(applier *self, blc_change *change)
{
    source_transaction *current = &self->current;
    if (current->place.size > 0 || self->grouping)
        return;
    const char *log_name = blc_change_provenance(change)->log_name;
    blc_buffer_printf(&current->place, "%s:%" PRIu64, log_name ? log_name : "",
                      blc_change_transaction_position(change));
}

static blc_status check_engine(void *context, const char *database, const char *table)
{
    applier *self = context;
    if (table && !table_engines_lack_transactions(&self->engines, database, table))
        return BLC_OK;
    BLC_TRY(end_group(self));
    return add_doubt(self, database, table);
}

static blc_status take_row(void *context, blc_change *change)
{
    applier *self = context;
    source_transaction *current = &self->current;
    const char *database = blc_change_database(change), *table = blc_change_table(change);
    if (current->has_definition && current->filled.size == 0)
        blc_buffer_printf(&current->filled, "%s%c%s", database, '\0', table);
    BLC_TRY(check_engine(self, database, table));
    note_place(self, change);
    return BLC_OK;
}

static blc_status take_statement(void *context, blc_change *change)
{
    applier *self = context;
    blc_bytes sql;
    sql.data = (const uint8_t *)blc_change_sql(change, &sql.size);
    blc_statement_kind kind = blc_statement_classify(sql, (blc_dialect){0});
    bool changes_data = blc_statement_changes_data(kind);
    /* The first statement brings settings that a server does not let change inside a transaction. */
    if (!changes_data || kind == BLC_SQL_LOAD || !self->has_run_statement || self->engines.has_programs)
        BLC_TRY(end_group(self));
    self->has_run_statement |= changes_data;
    self->current.has_definition |= !changes_data;
    if (!changes_data) {
        bool leaves_no_trace;
        BLC_TRY(definition_leaves_no_trace(change, &leaves_no_trace));
        if (leaves_no_trace && !target_knows_gtids(self))
            BLC_TRY(blc_change_each_target(change, add_doubt, self));
    } else if (!table_engines_all_transact(&self->engines)) {
        BLC_TRY(blc_change_each_target(change, self->engines.has_programs ? add_doubt : check_engine, self));
    }
    note_place(self, change);
    return BLC_OK;
}

/* The script's session is not the target's now, so the run ends here. */
static blc_status finish_skipping(applier *self, const char *gtid)
{
    if (gtid && target_knows_gtids(self))
        blc_buffer_printf(&self->queue->text,
                          "SET GTID_NEXT='%s'" STATEMENT_END "BEGIN" STATEMENT_END "COMMIT" STATEMENT_END
                          "SET GTID_NEXT='AUTOMATIC'" STATEMENT_END,
                          gtid);
    BLC_TRY(commit_delivered(self));
    blc_note(report_of(self), BLC_NOWHERE, "skipped the transaction %s, as " RESTART_TABLE " asked",
             blc_buffer_text(&self->current.place));
    self->has_skipped = true;
    return BLC_STOPPED;
}

static blc_status take_commit(void *context, blc_change *commit)
{
    applier *self = context;
    source_transaction *current = &self->current;
    blc_state state;
    if (self->skipping && self->has_output)
        return finish_skipping(self, blc_change_provenance(commit)->gtid);
    /* This also has the run note its definitions, before later DDL can change them. */
    BLC_TRY(blc_run_state(self->run, &state));
    self->grouped += self->grouping;
    self->ungrouped -= self->ungrouped > 0;
    bool groups = blc_run_counters(self->run)->lag >= RELAY_LAG_WHEN_BEHIND && !self->keeps_gtids &&
                  self->ungrouped == 0;
    if (!self->grouping || !groups) {
        BLC_TRY(commit_delivered(self));
        remove_loaded_files(self);
    }
    current->place.size = current->doubt.size = current->filled.size = 0;
    current->has_definition = current->doubt_is_marked = false;
    self->grouping = groups && !restart_point_is_marked(self->restart);
    return blc_run_hold_output(self->run, self->grouping);
}

blc_status applier_open(applier *self, blc_run *run)
{
    self->run = run;
    self->queue = self->restart->queue;
    const char *doubt = restart_point_field(self->restart, BLC_RESTART_IN_DOUBT);
    self->skipping = strcmp(doubt, "skip") == 0;
    if (doubt[0] && !self->skipping)
        return blc_fail(report_of(self), BLC_REFUSED,
                        "target: the relay was cut off in %s. It may have been applied, wholly or in part, "
                        "and the server cannot roll it back. Check that on the target. Either undo it and "
                        "run \"" SET_IN_DOUBT "''\", or complete it and run \"" SET_IN_DOUBT
                        "'skip'\"; then start the relay again",
                        doubt);
    self->recovering = restart_point_field(self->restart, BLC_RESTART_FINGERPRINT)[0] != '\0';
    BLC_TRY(table_engines_look(&self->engines, self->login, report_of(self)));
    blc_run_write_to(run, take_output, self);
    blc_run_on_statement(run, take_statement, self);
    blc_run_on_commit(run, take_commit, self);
    return blc_run_on_tables(run, "(?s).*", take_row, self) == BLC_OK ? BLC_OK
                                                                      : blc_fail_memory(report_of(self));
}

void applier_close(applier *self)
{
    blc_buffer *buffers[] = {&self->script,        &self->after_commit,   &self->current.place,
                             &self->current.doubt, &self->current.filled, &self->loaded};
    for (size_t i = 0; i < BLC_COUNT(buffers); i++)
        blc_buffer_free(buffers[i]);
    table_engines_free(&self->engines);
    *self = (applier){0};
}

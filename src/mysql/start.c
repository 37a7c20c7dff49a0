#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/file.h"
#include "mysql/live.h"

enum {
    READ_TIMEOUT = 30,
    SNAPSHOT_TRIES = 50,
    MYSQL_RENAMED_STATUS = 80200,
};

blc_live *blc_live_new(blc_run *run)
{
    uint32_t noise = 0;
    blc_live *live = calloc(1, sizeof *live);
    if (!live)
        return NULL;
    live->run = run;
    /* High, where the ids that people choose are rare. */
    live->server_id =
        (getrandom(&noise, sizeof noise, 0) == sizeof noise ? noise : (uint32_t)getpid()) | 1U << 31;
    live->server_schema = 1;
    live->server = (blc_server){.role = "source", .report = &live->report};
    live->schema_fd = -1;
    return live;
}

void blc_live_free(blc_live *live)
{
    if (!live)
        return;
    blc_server_close(&live->server);
    blc_login_free(&live->login);
    blc_buffer *buffers[] = {&live->first_log, &live->first_gtids, &live->log_name, &live->rotate};
    for (size_t i = 0; i < BLC_COUNT(buffers); i++)
        blc_buffer_free(buffers[i]);
    if (live->schema_fd >= 0)
        (void)close(live->schema_fd);
    free(live);
}

const char *blc_live_error(const blc_live *live)
{
    return live->report.message;
}

blc_status blc_live_fail_run(blc_live *live)
{
    return blc_client_keep_failure(&live->run->callbacks.client, &live->report);
}

blc_status blc_live_misuse(blc_live *live, const char *message)
{
    blc_fail(&live->report, BLC_USAGE, "%s", message);
    return blc_live_fail_run(live);
}

static blc_status set(blc_live *live, const char *key, const char *value)
{
    const struct {
        const char *key;
        uint64_t *field, least, most;
    } numbers[] = {
        {"server-id", &live->server_id, 1, UINT32_MAX},
        {"gtid", &live->by_gtid, 0, 1},
        {"until-end", &live->until_end, 0, 1},
        {"server-schema", &live->server_schema, 0, 1},
    };
    for (size_t i = 0; i < BLC_COUNT(numbers); i++) {
        if (strcmp(key, numbers[i].key) != 0)
            continue;
        uint64_t number;
        blc_cursor digits = blc_cursor_over(blc_bytes_of(value));
        if (!blc_cursor_number(&digits, &number) || digits.left > 0 || number < numbers[i].least ||
            number > numbers[i].most)
            return blc_fail(&live->report, BLC_USAGE, "%s: '%s' is not a number from %u to %u", key, value,
                            (unsigned)numbers[i].least, (unsigned)numbers[i].most);
        *numbers[i].field = number;
        return BLC_OK;
    }
    return blc_login_set(&live->login, key, value, &live->report);
}

blc_status blc_live_set(blc_live *live, const char *key, const char *value)
{
    if (!key || !value)
        return blc_live_misuse(live, "blc_live_set needs a key and a value");
    if (live->follows)
        return blc_live_misuse(live, "blc_live_set comes after blc_live_follow");
    return set(live, key, value) == BLC_OK ? BLC_OK : blc_live_fail_run(live);
}

void blc_live_keep_state(blc_live *live, blc_state_store store, unsigned interval_ms)
{
    if (live->follows)
        (void)blc_live_misuse(live, "blc_live_keep_state comes after blc_live_follow");
    else
        blc_run_keep_state(live->run, store, interval_ms);
}

void blc_live_on_pulse(blc_live *live, blc_status (*pulse)(void *context, blc_live_phase phase),
                       void *context)
{
    live->pulse = pulse;
    live->pulse_context = context;
}

blc_status blc_live_connect(blc_live *live)
{
    blc_server *server = &live->server;
    BLC_TRY(blc_server_connect(server, &live->login, READ_TIMEOUT));
    BLC_TRY(blc_server_query(server,
                             server->mariadb ? "SELECT @@log_bin, 'ON'" : "SELECT @@log_bin, @@gtid_mode"));
    live->has_gtids = strcmp(blc_server_field(server, 1), "ON") == 0;
    return strcmp(blc_server_field(server, 0), "1") == 0
               ? BLC_OK
               : blc_fail(&live->report, BLC_REFUSED, "source: the server writes no binary log");
}

static blc_status find_end(blc_live *live, blc_point *end)
{
    blc_server *server = &live->server;
    BLC_TRY(blc_server_query(server, !server->mariadb && server->version >= MYSQL_RENAMED_STATUS
                                         ? "SHOW BINARY LOG STATUS"
                                         : "SHOW MASTER STATUS"));
    live->first_log.size = live->first_gtids.size = 0;
    blc_buffer_add_text(&live->first_log, blc_server_field(server, 0));
    /* Under load the set may lag behind the position, so only one of the two is used. */
    if (live->by_gtid && live->has_gtids)
        blc_buffer_add_text(&live->first_gtids, blc_server_named(server, "Executed_Gtid_Set", NULL));
    *end = (blc_point){blc_buffer_text(&live->first_log), strtoull(blc_server_field(server, 1), NULL, 10),
                       blc_buffer_text(&live->first_gtids)};
    return BLC_OK;
}

/* The definitions, and with `end` the point that they belong to. No lock is needed: DDL keeps its tables from
 * view until it is logged, so definitions that are the same before and after a point hold at that point. */
static blc_status take_snapshot(blc_live *live, blc_buffer *schema, blc_point *end)
{
    blc_buffer again = {0};
    blc_status status = blc_server_dump_schema(&live->server, true, schema);
    for (int tries = 0; status == BLC_OK && end; tries++) {
        again.size = 0;
        if ((status = find_end(live, end)) != BLC_OK ||
            (status = blc_server_dump_schema(&live->server, true, &again)) != BLC_OK ||
            blc_bytes_equal(blc_buffer_bytes(schema), blc_buffer_bytes(&again)))
            break;
        blc_buffer earlier = *schema;
        *schema = again;
        again = earlier;
        if (tries == SNAPSHOT_TRIES)
            status = blc_fail(&live->report, BLC_IO,
                              "source: its tables keep changing while their definitions are read");
    }
    blc_buffer_free(&again);
    return status;
}

/* Definitions that are later than the starting point say so, as a dump does, and the catalog then mistrusts
 * them where DDL comes between. */
static blc_status give_schema(blc_live *live, blc_buffer *schema, bool is_later)
{
    char text[sizeof "-- Dump completed on 2000-01-01 00:00:00\n" + 16];
    struct tm now;
    if (is_later && gmtime_r(&(time_t){time(NULL)}, &now) &&
        strftime(text, sizeof text, "-- Dump completed on %F %T\n", &now))
        blc_buffer_add_text(schema, text);
    BLC_TRY(blc_buffer_status(schema, &live->report));
    if ((live->schema_fd = memfd_create("schema", MFD_CLOEXEC)) < 0)
        return blc_fail_errno(&live->report, NULL, "keep the server's definitions");
    BLC_TRY(blc_write_all(live->schema_fd, blc_buffer_bytes(schema), NULL, &live->report));
    (void)snprintf(text, sizeof text, "/proc/self/fd/%d", live->schema_fd);
    return blc_run_set(live->run, "schema", text) == BLC_OK
               ? BLC_OK
               : blc_adopt_failure(&live->report, &live->run->report);
}

static blc_status add_mariadb_gtids(blc_live *live, blc_state *state)
{
    blc_point *point = &state->delivered;
    blc_buffer sql = {0};
    BLC_ADD(&sql, "SELECT BINLOG_GTID_POS(");
    blc_add_hex_literal(&sql, blc_bytes_of(point->log_name));
    blc_buffer_printf(&sql, ", %llu)", (unsigned long long)point->position);
    BLC_TRY(blc_server_run_buffer(&live->server, &sql));
    live->first_gtids.size = 0;
    blc_buffer_add_text(&live->first_gtids, blc_server_field(&live->server, 0));
    point->gtids = blc_buffer_text(&live->first_gtids);
    if (state->resume.log_name && state->resume.position == point->position &&
        strcmp(state->resume.log_name, point->log_name) == 0)
        state->resume = *point;
    return BLC_OK;
}

static bool is_empty(const char *text)
{
    return !text || !text[0];
}

static blc_status complete_state(blc_live *live, blc_state *state, bool *lost)
{
    blc_point *delivered = &state->delivered;
    bool is_new = !delivered->log_name && !delivered->gtids;
    bool wants_schema = live->server_schema && is_empty(state->schema);
    blc_buffer schema = {0};
    blc_status status = wants_schema ? take_snapshot(live, &schema, is_new ? delivered : NULL)
                        : is_new     ? find_end(live, delivered)
                                     : BLC_OK;
    if (status == BLC_OK && live->server.mariadb && is_empty(delivered->gtids) &&
        !is_empty(delivered->log_name))
        status = add_mariadb_gtids(live, state);
    if (status == BLC_OK && (live->first_log.failed || live->first_gtids.failed))
        status = blc_fail_memory(&live->report);
    *lost = status == BLC_IO;
    if (status == BLC_OK && blc_bytes_contain(blc_buffer_bytes(&schema), BLC_LITERAL("CREATE")))
        status = give_schema(live, &schema, !is_new);
    blc_buffer_free(&schema);
    return status;
}

static blc_status load(void *context, blc_state *state)
{
    *state = ((blc_live *)context)->first_state;
    return BLC_OK;
}

static blc_status save(void *context, const blc_state *state)
{
    blc_live *live = context;
    return live->store.save ? live->store.save(live->store.context, state) : BLC_OK;
}

blc_status blc_live_start(blc_live *live, bool *lost)
{
    blc_run *run = live->run;
    *lost = false;
    if (!live->has_asked_store) {
        live->has_asked_store = true;
        live->store = run->store;
        if (blc_checkpoint_fetch(live->store, &live->stored, &run->report) != BLC_OK)
            return blc_adopt_failure(&live->report, &run->report);
    }
    live->first_state = live->stored;
    BLC_TRY(complete_state(live, &live->first_state, lost));
    run->store = (blc_state_store){load, save, live};
    run->options.from_server = true;
    return BLC_OK;
}

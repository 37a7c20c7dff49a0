/* Turns the replication stream back into the logs that it came from, and pushes them into the run. After a
 * lost connection the run leaves out the transaction that was cut, and says where to ask again. */
#include <time.h>

#include "base/cursor.h"
#include "mysql/live.h"
#include "mysql/request.h"

enum {
    HEADER_SIZE = 19,
    FLAGS_OFFSET = 17,
    CHECKSUM_SIZE = 4,
    FLAG_IN_USE = 0x01,
    FLAG_ARTIFICIAL = 0x20,
    EVENT_ROTATE = 4,
    EVENT_DESCRIPTION = 15,
    EVENT_HEARTBEAT = 27,
    EVENT_HEARTBEAT_2 = 41,
    EVENT_START_ENCRYPTION = 164, /* the stream itself is plain */
    LONGEST_PAUSE_MS = 10000,
};

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static blc_status pulse(blc_live *live, blc_live_phase phase)
{
    blc_status status = live->pulse ? live->pulse(live->pulse_context, phase) : BLC_OK;
    const blc_report *misuse = &live->run->callbacks.client.failure;
    live->last_pulse_ms = now_ms();
    live->is_stopped |= status == BLC_STOPPED;
    if (misuse->status != BLC_OK)
        return blc_adopt_failure(&live->report, misuse);
    return status == BLC_OK || status == BLC_STOPPED ? status
                                                     : blc_fail(&live->report, status, "a callback failed");
}

/* Whatever is wrong with a previewed stream is found again, and reported, when it is read in earnest. */
static blc_status push(blc_live *live, const void *bytes, size_t size)
{
    if (!live->previewer)
        return blc_run_push(live->run, bytes, size);
    return blc_feeder_take(live->previewer, &(blc_chunk){.bytes = {bytes, size}}) == BLC_OK ? BLC_OK
                                                                                            : BLC_STOPPED;
}

static blc_status start_log(blc_live *live, const char *name)
{
    if (!live->previewer)
        return blc_run_push_start(live->run, name);
    live->previewed_log = (blc_source){.path = name, .name = name, .is_pipe = true};
    return blc_feeder_open(live->previewer, &live->previewed_log) == BLC_OK ? BLC_OK : BLC_STOPPED;
}

/* The server makes up a Rotate before each log that it sends. To the run, that says that events may be left
 * out. Its body is a position and a name. */
static blc_status hold_rotate(blc_live *live, blc_bytes rotate, blc_cursor body)
{
    blc_cursor_skip(&body, 8);
    blc_bytes name = blc_cursor_take(&body, body.left - (live->checksums ? CHECKSUM_SIZE : 0));
    if (blc_bytes_equal(name, blc_buffer_bytes(&live->log_name)))
        return BLC_OK;
    if (live->previewer && live->log_name.size > 0 && live->described &&
        blc_feeder_close(live->previewer) != BLC_OK)
        return BLC_STOPPED;
    live->log_name.size = live->rotate.size = 0;
    blc_buffer_add(&live->log_name, name);
    blc_buffer_add(&live->rotate, rotate);
    live->described = false;
    return blc_buffer_status(&live->rotate, &live->report);
}

/* Not before its format description is here: the connection may be lost, and a log cannot end without one. */
static blc_status open_log(blc_live *live)
{
    const char *name = blc_buffer_text(&live->log_name);
    BLC_TRY(blc_buffer_status(&live->log_name, &live->report));
    BLC_TRY(start_log(live, name));
    BLC_TRY(push(live, "\376bin", BLC_FIRST_POSITION));
    return push(live, live->rotate.data, live->rotate.size);
}

static blc_status take_event(blc_live *live, uint8_t *event, size_t size, bool *is_heartbeat)
{
    blc_cursor cursor = blc_cursor_over((blc_bytes){event, size});
    blc_cursor_skip(&cursor, 4); /* time */
    uint8_t type = blc_cursor_u8(&cursor);
    blc_cursor_skip(&cursor, 8); /* server id, size */
    uint32_t end_position = blc_cursor_u32(&cursor);
    bool artificial = blc_cursor_u16(&cursor) & FLAG_ARTIFICIAL;
    *is_heartbeat = type == EVENT_HEARTBEAT || type == EVENT_HEARTBEAT_2;
    if (type == EVENT_ROTATE && (artificial || end_position == 0))
        return hold_rotate(live, (blc_bytes){event, size}, cursor);
    if (*is_heartbeat || artificial || type == EVENT_START_ENCRYPTION)
        return BLC_OK;
    if (type == EVENT_DESCRIPTION && size > HEADER_SIZE + CHECKSUM_SIZE) {
        live->checksums = event[size - CHECKSUM_SIZE - 1] == 1;
        if (live->described)
            return BLC_OK;
        live->described = true;
        event[FLAGS_OFFSET] |= FLAG_IN_USE; /* outside the checksum; the stream may end anywhere */
        BLC_TRY(open_log(live));
    }
    return push(live, event, size);
}

/* A server that was asked for the start of a log has not checked the saved position. */
static blc_status check_arrival(blc_live *live)
{
    if (live->skipping != BLC_SKIPS_NOTHING || blc_checkpoint_check_arrival(live->run->checkpoint) == BLC_OK)
        return BLC_OK;
    return blc_adopt_failure(&live->report, &live->run->report);
}

/* Sets *lost if the failure is the connection's. */
static blc_status read_stream(blc_live *live, bool *lost)
{
    MYSQL *mysql = live->server.mysql;
    live->checksums = false;
    for (;;) {
        unsigned long size = mysql_net_read_packet(mysql);
        bool at_end = size < 9 && mysql->net.read_pos[0] == 0xfe;
        if (at_end && live->previewer)
            return BLC_STOPPED;
        if (at_end && live->until_end) {
            BLC_TRY(check_arrival(live));
            return BLC_STOPPED;
        }
        if (size == packet_error || size == 0 || at_end) {
            blc_status status = size == packet_error
                                    ? blc_server_fail(&live->server, "read the binary log")
                                    : blc_fail(&live->report, BLC_IO, "source: the server ended the stream");
            *lost = status == BLC_IO;
            return status;
        }
        bool is_heartbeat = false;
        int64_t now = now_ms();
        /* Heartbeats also stand for skipped transactions, but those come without a pause. */
        bool after_pause = now - live->last_packet_ms >= BLC_HEARTBEAT_MS / 2;
        BLC_TRY(take_event(live, mysql->net.read_pos + 1, size - 1, &is_heartbeat));
        after_pause &= !live->previewer;
        if (is_heartbeat && after_pause)
            BLC_TRY(check_arrival(live));
        if ((is_heartbeat && after_pause) || now - live->last_pulse_ms >= BLC_HEARTBEAT_MS) {
            if ((is_heartbeat && after_pause) || !live->run->callbacks.holds_output)
                BLC_TRY(blc_run_flush(live->run));
            BLC_TRY(pulse(live, is_heartbeat && after_pause ? BLC_LIVE_IDLE : BLC_LIVE_READING));
        }
        live->last_packet_ms = now;
    }
}

static blc_skipping choose_skipping(const blc_live *live, blc_point start)
{
    if (start.gtids[0] && (!start.log_name[0] || (live->by_gtid && live->has_gtids)))
        return BLC_SKIPS_BY_GTID;
    /* The log is read from its start to learn MySQL's GTIDs, or if the request has no room for the position.
     */
    bool lacks_gtids = live->has_gtids && !live->server.mariadb && !start.gtids[0];
    return lacks_gtids || start.position > UINT32_MAX || start.position <= BLC_FIRST_POSITION
               ? BLC_SKIPS_NOTHING
               : BLC_SKIPS_BY_PLACE;
}

static blc_status request(blc_live *live)
{
    blc_run *run = live->run;
    blc_point start;
    if (blc_checkpoint_rewind(run->checkpoint, &start) != BLC_OK ||
        ((live->skipping = choose_skipping(live, start)) != BLC_SKIPS_NOTHING &&
         blc_checkpoint_skip(run->checkpoint, live->skipping) != BLC_OK))
        return blc_adopt_failure(&live->report, &run->report);
    if (live->skipping != BLC_SKIPS_BY_PLACE)
        start.position = BLC_FIRST_POSITION;
    return blc_request_log(&live->server, start, live->skipping == BLC_SKIPS_BY_GTID,
                           (uint32_t)live->server_id, live->until_end);
}

static blc_status preview_event(void *context, blc_event *event)
{
    return blc_catalog_preview(context, event);
}

/* The server's definitions are later than a start in the past. A first reading of the stream, on a connection
 * of its own, tells the catalog which tables they do not describe yet. */
static blc_status preview(blc_live *live, bool *lost)
{
    blc_run *run = live->run;
    blc_report silent = {.allowed = ~0U};
    blc_feeder feeder = {
        .sink = {preview_event, run->catalog}, .definitions = run->feeder.definitions, .report = &silent};
    blc_state state;
    BLC_TRY(blc_run_state(run, &state));
    blc_point start = state.delivered;
    if (start.position > UINT32_MAX) /* no request has room for it */
        return BLC_OK;
    start.position = start.position < BLC_FIRST_POSITION ? BLC_FIRST_POSITION : start.position;
    blc_status status =
        blc_request_log(&live->server, start, choose_skipping(live, start) == BLC_SKIPS_BY_GTID,
                        (uint32_t)live->server_id, true);
    *lost = status == BLC_IO;
    live->previewer = &feeder;
    if (status == BLC_OK)
        status = read_stream(live, lost);
    live->previewer = NULL;
    live->log_name.size = 0;
    blc_feeder_free(&feeder);
    blc_catalog_end_preview(run->catalog);
    if (status != BLC_STOPPED || live->is_stopped)
        return status;
    status = blc_live_connect(live);
    *lost = status == BLC_IO;
    return status;
}

static bool wants_preview(const blc_live *live)
{
    const blc_run *run = live->run;
    /* --omit-column would have every start read the logs twice. */
    return live->server_schema && !live->has_previewed && run->options.omit_columns.count == 0 &&
           blc_catalog_wants_preview(run->catalog);
}

/* One connection's worth. */
static blc_status attempt(blc_live *live, bool *lost)
{
    blc_status status = blc_live_connect(live);
    if (status == BLC_OK && !live->run->started) {
        BLC_TRY(blc_live_start(live, lost));
        BLC_TRY(blc_run_flush(live->run)); /* starts it, and saves the state */
        BLC_TRY(pulse(live, BLC_LIVE_STARTING));
    }
    if (status == BLC_OK && wants_preview(live))
        BLC_TRY(preview(live, lost));
    live->has_previewed |= status == BLC_OK;
    if (status == BLC_OK)
        status = request(live);
    *lost = status == BLC_IO;
    return status == BLC_OK ? read_stream(live, lost) : status;
}

/* Ends the run's log. Its unfinished transaction is not worth a note, since it will come again. */
static blc_status close_log(blc_live *live)
{
    blc_run *run = live->run;
    if (!run->started)
        return BLC_OK;
    BLC_TRY(blc_run_flush(run));
    bool quiet = run->options.quiet;
    run->options.quiet = true;
    blc_status status = blc_run_push_end(run);
    run->options.quiet = quiet;
    live->log_name.size = 0;
    return status;
}

static blc_status wait_to_retry(blc_live *live, int64_t pause_ms)
{
    for (int64_t waited = 0; waited < pause_ms; waited += BLC_HEARTBEAT_MS) {
        BLC_TRY(pulse(live, BLC_LIVE_CONNECTING));
        (void)nanosleep(&(struct timespec){.tv_nsec = BLC_HEARTBEAT_MS * 1000000L}, NULL);
    }
    return BLC_OK;
}

static blc_status follow(blc_live *live)
{
    for (int64_t pause_ms = BLC_HEARTBEAT_MS;;
         pause_ms = pause_ms * 2 < LONGEST_PAUSE_MS ? pause_ms * 2 : LONGEST_PAUSE_MS) {
        bool lost = false;
        int64_t last_packet_ms = live->last_packet_ms;
        blc_status status = attempt(live, &lost);
        if (!lost || live->until_end)
            return status;
        if (live->last_packet_ms != last_packet_ms)
            pause_ms = BLC_HEARTBEAT_MS;
        BLC_TRY(close_log(live));
        BLC_TRY(wait_to_retry(live, pause_ms));
    }
}

blc_status blc_live_follow(blc_live *live)
{
    blc_run *run = live->run;
    const blc_report *failure = &run->callbacks.client.failure;
    if (live->follows || run->started)
        return blc_live_misuse(live, "blc_live_follow needs a run that has had no input");
    live->follows = true;
    blc_status status = failure->status != BLC_OK ? blc_adopt_failure(&live->report, failure) : follow(live);
    blc_server_close(&live->server);
    (void)close_log(live);
    if (status != BLC_OK && status != BLC_STOPPED)
        (void)blc_live_fail_run(live);
    else if (!run->started) /* it was stopped before it could start */
        run->finished = true;
    return blc_run_finish(run) == BLC_OK ? BLC_OK : blc_adopt_failure(&live->report, &run->report);
}

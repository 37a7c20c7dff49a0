/* Turns the replication stream back into the logs that it came from, and pushes them into the run. After a
 * lost connection it asks for the very next event, so the run sees no seam. */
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
    live->last_pulse_ms = now_ms();
    return status == BLC_OK || status == BLC_STOPPED ? status
                                                     : blc_fail(&live->report, status, "a callback failed");
}

/* The body of a Rotate is a position and a name. */
static void note_rotate(blc_live *live, blc_cursor body)
{
    live->position = blc_cursor_le(&body, 8);
    live->log_name.size = 0;
    blc_buffer_add(&live->log_name,
                   blc_cursor_take(&body, body.left - (live->checksums ? CHECKSUM_SIZE : 0)));
}

/* The server makes up a Rotate before each log that it sends. To the run, that says that events may be left
 * out. */
static blc_status open_log(blc_live *live, blc_bytes rotate)
{
    if (blc_bytes_equal(blc_buffer_bytes(&live->log_name), blc_buffer_bytes(&live->pushed_log)))
        return BLC_OK;
    live->pushed_log.size = 0;
    blc_buffer_add(&live->pushed_log, blc_buffer_bytes(&live->log_name));
    live->described = false;
    BLC_TRY(blc_run_push_start(live->run, blc_buffer_text(&live->pushed_log)));
    BLC_TRY(blc_run_push(live->run, "\376bin", BLC_FIRST_POSITION));
    return blc_run_push(live->run, rotate.data, rotate.size);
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
    if (type == EVENT_ROTATE) {
        note_rotate(live, cursor);
        return artificial || end_position == 0 ? open_log(live, (blc_bytes){event, size})
                                               : blc_run_push(live->run, event, size);
    }
    if (*is_heartbeat || artificial || type == EVENT_START_ENCRYPTION)
        return BLC_OK;
    if (end_position != 0) /* the field has 32 bits */
        live->position += (uint32_t)(end_position - (uint32_t)live->position);

    if (type == EVENT_DESCRIPTION && size > HEADER_SIZE + CHECKSUM_SIZE) {
        live->checksums = event[size - CHECKSUM_SIZE - 1] == 1;
        if (live->described)
            return BLC_OK;
        live->described = true;
        event[FLAGS_OFFSET] |= FLAG_IN_USE; /* outside the checksum; the stream may end anywhere */
    }
    return blc_run_push(live->run, event, size);
}

/* Sets *lost if the failure is the connection's. */
static blc_status read_stream(blc_live *live, bool *lost)
{
    MYSQL *mysql = live->server.mysql;
    live->checksums = false;
    for (;;) {
        unsigned long size = mysql_net_read_packet(mysql);
        bool at_end = size < 9 && mysql->net.read_pos[0] == 0xfe;
        if (at_end && live->until_end)
            return BLC_STOPPED;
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
        if ((is_heartbeat && after_pause) || now - live->last_pulse_ms >= BLC_HEARTBEAT_MS) {
            BLC_TRY(blc_run_flush(live->run));
            BLC_TRY(pulse(live, is_heartbeat && after_pause ? BLC_LIVE_IDLE : BLC_LIVE_READING));
        }
        live->last_packet_ms = now;
    }
}

static blc_status request(blc_live *live)
{
    blc_state state;
    BLC_TRY(blc_run_state(live->run, &state));
    blc_point start = state.resume;
    bool goes_on = live->described;
    if (goes_on)
        start = (blc_point){blc_buffer_text(&live->log_name), live->position, ""};
    else if (live->has_gtids &&
             start.gtids[0] == '\0') /* the start of the log has the GTIDs up to the position */
        start.position = BLC_FIRST_POSITION;
    return blc_request_log(&live->server, start, live->by_gtid && !goes_on, (uint32_t)live->server_id,
                           live->until_end);
}

/* One connection's worth. */
static blc_status attempt(blc_live *live, bool *started, bool *lost)
{
    blc_status status = blc_live_connect(live);
    if (status == BLC_OK && !*started) {
        *started = true;
        BLC_TRY(blc_run_flush(live->run)); /* loads the state, and saves it */
        BLC_TRY(pulse(live, BLC_LIVE_STARTING));
    }
    if (status == BLC_OK)
        status = request(live);
    *lost = status == BLC_IO;
    return status == BLC_OK ? read_stream(live, lost) : status;
}

static blc_status wait_to_retry(blc_live *live, int64_t pause_ms)
{
    for (int64_t waited = 0; waited < pause_ms; waited += BLC_HEARTBEAT_MS) {
        BLC_TRY(pulse(live, BLC_LIVE_CONNECTING));
        (void)nanosleep(&(struct timespec){.tv_nsec = BLC_HEARTBEAT_MS * 1000000L}, NULL);
    }
    return BLC_OK;
}

blc_status blc_live_follow(blc_live *live)
{
    bool started = false;
    blc_status status;
    blc_run_keep_state(live->run, blc_live_store(live), live->interval_ms);
    for (int64_t pause_ms = BLC_HEARTBEAT_MS;;
         pause_ms = pause_ms * 2 < LONGEST_PAUSE_MS ? pause_ms * 2 : LONGEST_PAUSE_MS) {
        bool lost = false;
        int64_t last_packet_ms = live->last_packet_ms;
        status = attempt(live, &started, &lost);
        if (!lost || live->until_end)
            break;
        if (live->last_packet_ms != last_packet_ms)
            pause_ms = BLC_HEARTBEAT_MS;
        if ((started && (status = blc_run_flush(live->run)) != BLC_OK) ||
            (status = wait_to_retry(live, pause_ms)) != BLC_OK)
            break;
    }
    blc_status finished = started ? blc_run_finish(live->run) : BLC_OK;
    blc_server_close(&live->server);
    if (finished != BLC_OK && !live->load_failed)
        return blc_fail(&live->report, finished, "%s", blc_run_error(live->run));
    return status == BLC_STOPPED ? BLC_OK : status;
}

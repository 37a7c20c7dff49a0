/* Finds the events and the logs in a stream of bytes.
 *
 * A file is the magic number, a format description and events, and files may be joined. What a server sends
 * to a client has an artificial Rotate before each description, and may leave events out. A relay log is such
 * a stream from the source, between a description and a Rotate of the replica's own. */
#include "binary/reader.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/limits.h"
#include "binary/skim.h"
#include "binary/state.h"
#include "event/log_name.h"

#define ENCRYPTED_MAGIC BLC_LITERAL("\375bin")
#define INNODB_MAGIC BLC_LITERAL("\376\376\r\1")

enum { MAGIC_SIZE = 4, LARGEST_DESCRIPTION = 1024, LARGEST_NAME = 512 };

/* What the end position in each header is good for. */
typedef enum positions {
    POSITIONS_CHECKED, /* it must agree with the offset in the file */
    POSITIONS_TAKEN,   /* it is the only record of where the event was */
    POSITIONS_IGNORED,
} positions;

typedef struct reader {
    blc_front front;
    blc_event_sink sink;
    blc_report *report;
    blc_session_tracker tracker;
    blc_decoder *decoder;

    const char *path;
    char name[LARGEST_NAME + 1];      /* of the current file; "" if it is not known */
    char next_name[LARGEST_NAME + 1]; /* from the latest Rotate */
    blc_log *log;                     /* NULL before a description */
    uint64_t position;                /* of the next event; 0 before the magic number */
    uint64_t latest;                  /* the position of the event that was read or tried last */
    positions positions;
    bool streamed; /* an artificial Rotate has announced the next description */
    bool relay;    /* the current file is a relay log */
    bool cut;

    blc_log_place start; /* of the selection; all zero if it has none */
    size_t log_count;
    bool is_lost; /* after damage, until the next transaction */
} reader;

bool blc_binary_recognise(blc_bytes start)
{
    return blc_bytes_start_with(start, BLC_BINARY_MAGIC) || blc_bytes_start_with(start, ENCRYPTED_MAGIC) ||
           blc_bytes_start_with(start, INNODB_MAGIC);
}

static blc_place place_at(const reader *r, uint64_t position)
{
    return (blc_place){r->path, 0, position, r->name[0] ? r->name : NULL};
}

static blc_place here(const reader *r)
{
    return place_at(r, r->position);
}

static void set_name(char name[LARGEST_NAME + 1], blc_bytes text)
{
    *blc_put_bytes(name, text.size <= LARGEST_NAME ? text : BLC_LITERAL("")) = '\0';
}

static blc_status yield_mark(reader *r, blc_event event)
{
    event.log = r->log;
    event.position = r->position;
    event.end_position = r->position + event.size;
    event.server_id = r->log->server_id;
    return r->sink.take(r->sink.context, &event);
}

static blc_status end_log(reader *r, const char *cut)
{
    if (!r->log)
        return BLC_OK;
    blc_status status = yield_mark(r, (blc_event){.kind = BLC_EVENT_LOG_END,
                                                  .flags = cut ? BLC_CUT : 0,
                                                  .data = blc_bytes_of(cut ? cut : "")});
    blc_release(r->log);
    r->log = NULL;
    return status;
}

/* Makes the log that the following events belong to. `description` is empty if the input ends before it. */
static blc_status describe(reader *r, blc_bytes description)
{
    blc_log *log = blc_log_new(r->path, r->name[0] ? r->name : NULL);
    if (!log) {
        (void)blc_fail_memory(r->report);
        return BLC_NO_MEMORY;
    }
    bool in_use = r->log && r->log->in_use;
    blc_release(r->log);
    r->log = log;
    if (description.size > 0)
        BLC_TRY(blc_describe_log(log, description, r->report));
    log->in_use |= in_use;
    r->relay = log->relay = r->relay || log->relay;
    blc_decoder_start(r->decoder, log);
    return BLC_OK;
}

static blc_status start_log(reader *r, blc_bytes description)
{
    BLC_TRY(describe(r, description));
    r->log_count++;
    blc_event start = {.kind = BLC_EVENT_LOG_START, .size = (uint32_t)description.size};
    start.time.seconds = description.size > 0 ? (uint32_t)blc_load_le(description.data, 4) : 0;
    /* MariaDB's text gives the thread id anew in each log, and has to yield the same script. */
    if (r->log->mariadb)
        r->tracker.settings.known &= ~(1U << BLC_SET_PSEUDO_THREAD_ID);
    return yield_mark(r, start);
}

/* Until these releases, events inside a transaction had positions from its start. */
static bool has_true_positions(const blc_log *log)
{
    return log->version >= (log->version < 50100 ? 50046 : 50121);
}

static blc_status take_description(reader *r, blc_bytes description)
{
    bool announced = r->streamed || (r->log && r->next_name[0]);
    if (r->log && (r->relay || !announced)) {
        /* The source's description changes how a relay log is read, but starts no log. */
        r->relay = true;
        BLC_TRY(describe(r, description));
    } else {
        BLC_TRY(end_log(r, NULL));
        if (announced)
            memcpy(r->name, r->next_name, sizeof r->name);
        r->position = MAGIC_SIZE;
        BLC_TRY(start_log(r, description));
    }
    r->next_name[0] = '\0';

    /* A server clears the position of the description when it sends a log from its middle. */
    bool from_stream = r->streamed || blc_header_end_position(description.data) == 0;
    r->positions = r->relay || !has_true_positions(r->log) ? POSITIONS_IGNORED
                   : from_stream                           ? POSITIONS_TAKEN
                                                           : POSITIONS_CHECKED;
    r->streamed = false;
    r->position += description.size;
    return BLC_OK;
}

static bool is_artificial_rotate(const uint8_t *header)
{
    return header[BLC_HEADER_TYPE] == BLC_RAW_ROTATE && blc_header_end_position(header) == 0 &&
           ((blc_header_flags(header) & BLC_RAW_ARTIFICIAL) || blc_load_le(header, 4) == 0);
}

static blc_bytes rotate_name(blc_bytes rotate)
{
    blc_cursor cursor = blc_cursor_over(rotate);
    cursor.left -= blc_checksum_matches(rotate) ? BLC_CHECKSUM_SIZE : 0;
    blc_cursor_skip(&cursor, BLC_HEADER_SIZE + 8);
    return blc_cursor_rest(&cursor);
}

/* It comes before the description that would say whether it has a checksum. */
static blc_status take_artificial_rotate(reader *r, blc_bytes rotate)
{
    /* In a file that has begun with its own description, it is the mark of an old relay log. */
    r->relay |=
        r->log && r->positions != POSITIONS_TAKEN && r->position == MAGIC_SIZE + r->log->description.size;
    if (r->relay) {
        r->positions = POSITIONS_IGNORED;
        r->position += rotate.size;
        return BLC_OK;
    }
    r->streamed = true;
    set_name(r->next_name, rotate_name(rotate));
    if (!r->log)
        return BLC_OK;
    return yield_mark(
        r, (blc_event){.kind = BLC_EVENT_ROTATE, .flags = BLC_ARTIFICIAL, .data = rotate_name(rotate)});
}

/* In a relay log, where the logs of the source or of the replica begin and end is no part of the changes. */
static bool is_bookkeeping(uint8_t type)
{
    return type == BLC_RAW_ROTATE || type == BLC_RAW_STOP || type == BLC_RAW_PREVIOUS_GTIDS ||
           type == BLC_RAW_GTID_LIST;
}

BLC_INLINE blc_status decode(reader *r, blc_bytes bytes)
{
    blc_raw_event raw = {bytes, r->position, r->position + bytes.size, 0, false};
    r->latest = r->position;
    r->position = raw.end_position;
    return blc_decoder_take(r->decoder, &raw);
}

/* Any event that is not an ordinary one of a plain file. */
static blc_status take_special(reader *r, blc_bytes bytes)
{
    const uint8_t *header = bytes.data;
    uint8_t type = header[BLC_HEADER_TYPE];
    if (type == BLC_RAW_DESCRIPTION)
        return take_description(r, bytes);
    if (is_artificial_rotate(header))
        return take_artificial_rotate(r, bytes);

    uint32_t end = blc_header_end_position(header);
    bool in_no_file = type == BLC_RAW_HEARTBEAT || type == BLC_RAW_HEARTBEAT_V2 ||
                      (blc_header_flags(header) & BLC_RAW_ARTIFICIAL);
    uint64_t resume = r->position;
    if (r->positions == POSITIONS_TAKEN && !in_no_file && end != 0)
        r->position += (uint32_t)(end - bytes.size - r->position);
    if (r->relay && is_bookkeeping(type) &&
        (blc_description_checksums(r->log->description) == BLC_CHECKSUMS_OFF ||
         blc_checksum_matches(bytes))) {
        r->position += bytes.size;
        return BLC_OK;
    }
    BLC_TRY(decode(r, bytes));
    if (r->positions == POSITIONS_TAKEN && in_no_file)
        r->position = resume;
    if (type == BLC_RAW_ROTATE)
        set_name(r->next_name, rotate_name(bytes));
    return BLC_OK;
}

/* MariaDB 11.4 and later leave the position out inside a transaction. */
BLC_INLINE bool is_in_place(const reader *r, uint32_t size, uint32_t end)
{
    return end == (uint32_t)(r->position + size) || end == 0;
}

/* Where the selection starts in the current log: 0 if that is not known, and UINT64_MAX if in a later one. */
static uint64_t start_of_selection(const reader *r)
{
    if (!r->log || r->log->description.size == 0 || r->positions != POSITIONS_CHECKED)
        return 0;
    if (r->start.log[0] ? blc_log_place_is_in(&r->start, r->log->name) : r->log_count == 1)
        return r->start.position;
    return r->start.log[0] && r->log->name && blc_log_names_are_alike(r->log->name, r->start.log) &&
                   blc_log_names_compare(r->log->name, r->start.log) < 0
               ? UINT64_MAX
               : 0;
}

/* Judges a header before its event is waited for, so that a damaged size is neither buffered nor taken for a
 * cut. */
static blc_status check_header(reader *r, const uint8_t *header)
{
    uint32_t size = blc_header_size(header), end = blc_header_end_position(header);
    uint8_t type = header[BLC_HEADER_TYPE];
    bool leads = type == BLC_RAW_DESCRIPTION || is_artificial_rotate(header);
    if (!r->log && type == BLC_RAW_START_V3)
        return blc_fail(r->report, BLC_UNSUPPORTED,
                        "the log is from before MySQL 5.0: convert the text that its mysqlbinlog prints");
    if (!r->log && !leads)
        return blc_fail(r->report, BLC_CORRUPT,
                        "the log is damaged: it does not start with a format description");
    if (size < BLC_HEADER_SIZE || (leads && size > LARGEST_DESCRIPTION))
        return blc_fail(r->report, BLC_CORRUPT,
                        "the log is damaged: an event has the impossible size %" PRIu32
                        "; use another copy of it, or stop here with --stop-position",
                        size);
    if (size > BLC_MAX_EVENT_SIZE)
        return blc_fail(r->report, BLC_LIMIT,
                        "an event has the size %" PRIu32 ", past the limit of 2 GiB: the log may be damaged",
                        size);
    if (leads || r->positions != POSITIONS_CHECKED || is_in_place(r, size, end))
        return BLC_OK;
    if (r->position < start_of_selection(r))
        return blc_fail(r->report, BLC_CORRUPT, "an event is not where it says it is");
    r->positions = POSITIONS_IGNORED;
    return blc_tolerate(r->report, BLC_ALLOW_GAPS, here(r),
                        "an event of size %" PRIu32 " says that it ends at %" PRIu32
                        ": it is damaged, or the log has lost or gained bytes before it",
                        size, end);
}

/* The magic number is also a time in September 2028, so what follows it decides. */
static bool starts_file(blc_bytes bytes)
{
    if (bytes.size < MAGIC_SIZE + BLC_HEADER_SIZE)
        return bytes.size < BLC_HEADER_SIZE || blc_header_size(bytes.data) != BLC_HEADER_SIZE;
    if (blc_bytes_start_with(bytes, ENCRYPTED_MAGIC))
        return bytes.data[BLC_HEADER_TYPE] == BLC_RAW_START_V3;
    const uint8_t *header = bytes.data + MAGIC_SIZE;
    uint32_t size = blc_header_size(header), end = blc_header_end_position(header);
    return size <= LARGEST_DESCRIPTION &&
           (is_artificial_rotate(header) ||
            (header[BLC_HEADER_TYPE] == BLC_RAW_DESCRIPTION && (end == 0 || end == MAGIC_SIZE + size)));
}

static blc_status take_magic(reader *r, blc_bytes magic)
{
    if (r->position > 0) {
        BLC_TRY(end_log(r, NULL));
        memcpy(r->name, r->next_name, sizeof r->name);
    }
    r->position = 0;
    if (blc_bytes_equal(magic, ENCRYPTED_MAGIC))
        return blc_fail_encrypted(r->report);
    if (blc_bytes_equal(magic, INNODB_MAGIC))
        return blc_fail(
            r->report, BLC_UNSUPPORTED,
            "this is a log in the InnoDB format of MariaDB 12 (binlog_storage_engine=innodb, .ibb "
            "files), which cannot be read");
    if (!blc_bytes_equal(magic, BLC_BINARY_MAGIC))
        return blc_fail(r->report, BLC_CORRUPT, "this is not a binary log");
    r->position = MAGIC_SIZE;
    r->relay = r->streamed = false;
    return BLC_OK;
}

/* Takes the magic number or one event. Where that is not all there, it takes nothing. */
BLC_OUTLINE blc_status take_unit(reader *r, blc_cursor *input, bool last, size_t *wanted)
{
    blc_bytes rest = blc_cursor_rest(input);
    if (r->position == 0 || blc_binary_recognise(rest)) {
        if (rest.size < MAGIC_SIZE || (r->position > 0 && rest.size < MAGIC_SIZE + BLC_HEADER_SIZE && !last))
            return BLC_OK;
        if (r->position == 0 || starts_file(rest))
            return take_magic(r, blc_cursor_take(input, MAGIC_SIZE));
    }
    if (rest.size < BLC_HEADER_SIZE)
        return BLC_OK;
    r->latest = r->position;
    BLC_TRY(check_header(r, rest.data));
    size_t size = blc_header_size(rest.data);
    if (size <= rest.size)
        return take_special(r, blc_cursor_take(input, size));
    *wanted = size;
    return BLC_OK;
}

/* Whether the next event is whole, is where it says it is, and has nothing to do with framing. */
BLC_INLINE bool is_ordinary(const reader *r, const blc_cursor *input)
{
    if (BLC_UNLIKELY(input->left < BLC_HEADER_SIZE))
        return false;
    uint32_t size = blc_header_size(input->next), end = blc_header_end_position(input->next);
    uint8_t type = input->next[BLC_HEADER_TYPE];
    return BLC_LIKELY(size >= BLC_HEADER_SIZE && size <= input->left && size <= BLC_MAX_EVENT_SIZE &&
                      is_in_place(r, size, end) && type != BLC_RAW_ROTATE && type != BLC_RAW_DESCRIPTION);
}

/* Takes such events for as long as they come. */
static blc_status take_ordinary(reader *r, blc_cursor *input)
{
    enum { LOOK_AHEAD = 1024 };
    blc_cursor rest = *input;
    blc_status status;
    do {
        __builtin_prefetch(rest.next + (rest.left > LOOK_AHEAD ? LOOK_AHEAD : 0));
        status = decode(r, blc_cursor_take(&rest, blc_header_size(rest.next)));
    } while (BLC_LIKELY(status == BLC_OK) && is_ordinary(r, &rest));
    *input = rest;
    return status;
}

/* Takes an event, or at a GTID its transaction, without the rows if that lies before the selection. Takes
 * nothing if too little of it is there. */
static blc_status take_passing(reader *r, blc_cursor *input, bool last)
{
    blc_passing *passing = r->front.passing;
    const uint8_t *first = input->next;
    blc_outline outline = {0};
    bool is_gtid = blc_raw_is_gtid(first[BLC_HEADER_TYPE]);
    if (is_gtid && !blc_skim_transaction(blc_cursor_rest(input), r->position, &outline) && !last)
        return BLC_OK;
    blc_transaction_info info;
    info.position = r->position;
    BLC_TRY(decode(r, blc_cursor_take(input, blc_header_size(first))));
    if (!is_gtid)
        return BLC_OK;

    info.log = r->log;
    info.end_position = info.position + outline.end;
    info.id = r->decoder->id;
    info.commit_time = info.id.commit_microseconds ? (uint32_t)(info.id.commit_microseconds / 1000000)
                                                   : (uint32_t)blc_load_le(first + outline.xid, 4);
    if (outline.end == 0 || info.commit_time == 0 || passing->is_over ||
        !passing->is_before(passing->context, &info)) {
        passing->has_read_one = true;
        return BLC_OK;
    }
    if (passing->is_ahead && passing->has_read_one) /* that one may have been the first of the selection */
        return BLC_STOPPED;
    if (input->next < first + outline.rows)
        BLC_TRY(decode(r, blc_cursor_take(input, blc_header_size(input->next))));
    blc_cursor_skip(input, outline.xid - outline.rows);
    r->position += outline.xid - outline.rows;
    return decode(r, blc_cursor_take(input, outline.end - outline.xid));
}

/* Takes the failure of the latest event, which lies before the selection. */
static blc_status get_lost(reader *r)
{
    BLC_TRY(
        blc_tolerate(r->report, BLC_ALLOW_GAPS, place_at(r, r->latest),
                     "the log is damaged here, before --start-position, so only DDL that is lost with it can "
                     "matter: the tables may since have changed"));
    r->is_lost = true;
    blc_end_transaction(r->decoder);
    r->decoder->loading = false;
    return yield_mark(r, (blc_event){.kind = BLC_EVENT_DAMAGE});
}

/* Steps over bytes up to the next event that is in its place and starts a transaction or ends the log, or
 * past an Xid, or up to the start of the selection. */
static void find_way(reader *r, blc_cursor *input, bool last)
{
    enum { LARGEST_XID = BLC_HEADER_SIZE + 8 + BLC_CHECKSUM_SIZE };
    for (uint64_t start = start_of_selection(r); r->is_lost && input->left >= (last ? 1 : LARGEST_XID);) {
        size_t step = 1;
        if (input->left >= BLC_HEADER_SIZE && blc_may_be_header(input->next, r->position)) {
            uint8_t type = input->next[BLC_HEADER_TYPE];
            uint32_t size = blc_header_size(input->next);
            if (r->position > r->latest && (blc_raw_is_gtid(type) || type == BLC_RAW_ROTATE))
                step = 0;
            else if (type == BLC_RAW_XID && size <= LARGEST_XID && size <= input->left)
                step = size;
        }
        step = r->position < start ? step : 0;
        blc_cursor_skip(input, step);
        r->position += step;
        r->is_lost = step == 1;
    }
}

static blc_status feed(blc_front *front, blc_bytes bytes, bool last, size_t *used, size_t *wanted)
{
    reader *r = (reader *)front;
    blc_cursor input = blc_cursor_over(bytes);
    blc_status status = BLC_OK;
    for (size_t before = SIZE_MAX; status == BLC_OK && input.left > 0 && input.left < before;) {
        before = input.left;
        if (BLC_UNLIKELY(r->is_lost)) {
            find_way(r, &input, last);
            before += !r->is_lost;
            continue;
        }
        if (!r->log || r->positions != POSITIONS_CHECKED || !is_ordinary(r, &input))
            status = take_unit(r, &input, last, wanted);
        else if (front->passing && !front->passing->is_over)
            status = take_passing(r, &input, last);
        else
            status = take_ordinary(r, &input);
        if (BLC_UNLIKELY(status == BLC_CORRUPT || status == BLC_LIMIT) && r->latest < start_of_selection(r)) {
            status = get_lost(r);
            before++;
        }
    }
    *used = bytes.size - input.left;
    r->cut = input.left > 0;
    return status == BLC_OK ? status : blc_locate(r->report, status, here(r));
}

static blc_status open_input(blc_front *front, const char *path, const char *name)
{
    reader *r = (reader *)front;
    blc_release(r->log);
    r->log = NULL;
    r->path = path;
    set_name(r->name, blc_bytes_of(name ? name : ""));
    r->next_name[0] = '\0';
    r->position = 0;
    r->cut = r->is_lost = false;
    return BLC_OK;
}

static blc_status close_input(blc_front *front)
{
    reader *r = (reader *)front;
    const char *cut = !r->log  ? "the log ends before its format description does"
                      : r->cut ? "the log ends inside an event"
                               : NULL;
    blc_status status = r->log ? BLC_OK : start_log(r, BLC_LITERAL(""));
    if (status == BLC_OK)
        status = end_log(r, cut);
    return status == BLC_OK ? status : blc_locate(r->report, status, here(r));
}

static void free_reader(blc_front *front)
{
    reader *r = (reader *)front;
    blc_decoder_free(r->decoder);
    blc_tracker_release(&r->tracker);
    blc_release(r->log);
    free(r);
}

static blc_bookmark mark(const blc_front *front)
{
    const reader *r = (const reader *)front;
    bool is_plain = r->positions == POSITIONS_CHECKED && !r->is_lost && !r->streamed && !r->next_name[0] &&
                    blc_decoder_is_light(r->decoder);
    return (blc_bookmark){.log = is_plain ? r->log : NULL,
                          .between = blc_decoder_is_between(r->decoder),
                          .position = r->position,
                          .habits = {blc_decoder_checksums(r->decoder)}};
}

static void jump(blc_front *front, const blc_bookmark *to)
{
    reader *r = (reader *)front;
    if (!r->log) {
        r->log = blc_retain(to->log);
        r->path = to->log->path;
    }
    r->position = to->position;
    blc_decoder_jump(r->decoder, to->log, (blc_checksums)to->habits[0]);
}

static void notice_ddl(blc_front *front)
{
    blc_decoder_notice_ddl(front->decoder);
}

blc_front *blc_binary_reader_new(blc_event_sink sink, blc_report *report)
{
    static const blc_front_calls calls = {open_input,       feed, close_input, free_reader,
                                          blc_skim_for_cut, mark, jump,        notice_ddl};
    reader *r = calloc(1, sizeof *r);
    if (!r || !(r->decoder = blc_decoder_new(sink, &r->tracker, report))) {
        free(r);
        return NULL;
    }
    r->front = (blc_front){&calls, &r->tracker, r->decoder, NULL};
    r->sink = sink;
    r->report = report;
    return &r->front;
}

void blc_binary_reader_spare(blc_front *front, const blc_log_place *start)
{
    ((reader *)front)->start = *start;
}

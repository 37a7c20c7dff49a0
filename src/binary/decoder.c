#include "binary/decoder.h"

#include <stdlib.h>

#include "base/inflate.h"
#include "base/limits.h"
#include "binary/skim.h"
#include "binary/state.h"
#include "binary/table_map.h"

blc_decoder *blc_decoder_new(blc_event_sink sink, blc_session_tracker *tracker, blc_report *report)
{
    blc_decoder *decoder = calloc(1, sizeof *decoder);
    if (decoder) {
        decoder->sink = sink;
        decoder->tracker = tracker;
        decoder->report = report;
    }
    return decoder;
}

void blc_decoder_free(blc_decoder *decoder)
{
    if (!decoder)
        return;
    blc_forget_mappings(decoder);
    free(decoder->mappings);
    blc_table_cache_free(&decoder->tables);
    blc_status_cache_clear(&decoder->statuses);
    blc_payload_free(decoder);
    blc_buffer_free(&decoder->context);
    blc_buffer_free(&decoder->scratch);
    blc_release(decoder->log);
    free(decoder);
}

void blc_decoder_start(blc_decoder *decoder, blc_log *log)
{
    /* A replica may start a new relay log in the middle of a statement. */
    if (!log->relay) {
        blc_end_transaction(decoder);
        decoder->loading = false;
    }
    if (decoder->log && (decoder->log->version != log->version || decoder->log->mariadb != log->mariadb))
        blc_table_cache_clear(&decoder->tables);
    blc_status_cache_clear(&decoder->statuses);
    blc_tracker_set_mysql_version(decoder->tracker,
                                  log->mariadb || !log->server_version[0] ? 0 : log->version);
    blc_retain(log);
    blc_release(decoder->log);
    decoder->log = log;
    decoder->checksums = blc_description_checksums(log->description);
}

void blc_decoder_notice_ddl(blc_decoder *decoder)
{
    blc_table_cache_notice_ddl(&decoder->tables);
}

bool blc_decoder_is_light(const blc_decoder *decoder)
{
    enum { LIGHT_CACHE = 2 << 20 };
    return decoder->tables.memory <= LIGHT_CACHE;
}

bool blc_decoder_is_between(const blc_decoder *decoder)
{
    return !decoder->in_transaction && !decoder->loading && decoder->mapping_count == 0 &&
           decoder->context_size == 0;
}

blc_checksums blc_decoder_checksums(const blc_decoder *decoder)
{
    return decoder->checksums;
}

void blc_decoder_jump(blc_decoder *decoder, blc_log *log, blc_checksums checksums)
{
    if (decoder->log != log)
        blc_decoder_start(decoder, log);
    decoder->checksums = checksums;
}

blc_status blc_decoder_adopt_table(blc_decoder *decoder, const blc_table *other, blc_table **table)
{
    return blc_table_cache_get(&decoder->tables, (uintptr_t)other / sizeof *other, blc_table_map_of(other),
                               decoder->log, table, decoder->report);
}

blc_status blc_fail_event(blc_decoder *decoder, const char *what)
{
    return blc_fail(decoder->report, BLC_CORRUPT, "%s event is damaged: use another copy of this log", what);
}

/* The first byte is 1, three bits for the algorithm (0 is zlib), 0, and three bits for the size of the
 * big-endian length that follows. */
blc_status blc_inflate_body(blc_decoder *decoder, blc_reading *reading, blc_bytes kept)
{
    blc_cursor *body = &reading->body;
    size_t stored_size = body->left;
    uint8_t first = blc_cursor_u8(body);
    uint64_t size = blc_cursor_be(body, first & 7);
    if (body->overrun || first < 0x81 || first > 0x84)
        return blc_fail_event(decoder, "a compressed");
    if (size > BLC_MAX_EVENT_SIZE)
        return blc_fail(decoder->report, BLC_LIMIT, "a compressed event holds more than the limit of 2 GiB");
    blc_buffer_reset(&decoder->scratch, BLC_SCRATCH_KEPT);
    blc_buffer_add(&decoder->scratch, kept);
    BLC_TRY(blc_inflate(&decoder->scratch, blc_cursor_rest(body), true, size, decoder->report));
    reading->event->size += (uint32_t)(size - stored_size);
    *body = blc_cursor_over(blc_buffer_bytes(&decoder->scratch));
    return blc_buffer_status(&decoder->scratch, decoder->report);
}

static blc_status decode_commit(blc_decoder *decoder, blc_reading *reading)
{
    enum { XID_SIZE = 8 };
    if (reading->body.left != XID_SIZE)
        return blc_fail_event(decoder, "an Xid");
    blc_end_transaction(decoder);
    return blc_yield(decoder, reading, BLC_EVENT_COMMIT);
}

/* One phase (1), format (4), the sizes of the xid's two parts (4 each), and those parts. */
static blc_status decode_xa_prepare(blc_decoder *decoder, blc_reading *reading)
{
    blc_cursor *body = &reading->body;
    uint8_t one_phase = blc_cursor_u8(body);
    blc_cursor_skip(body, 4);
    uint64_t xid_size = blc_cursor_u32(body);
    xid_size += blc_cursor_u32(body);
    blc_cursor_skip(body, xid_size);
    if (body->overrun || one_phase > 1)
        return blc_fail_event(decoder, "an XA_prepare");
    reading->event->flags = one_phase ? BLC_ONE_PHASE : 0;
    blc_end_transaction(decoder);
    return blc_yield(decoder, reading, BLC_EVENT_XA_PREPARE);
}

static blc_status decode_original(blc_decoder *decoder, blc_reading *reading)
{
    /* MySQL starts with a length of one byte, which overflows and is of no use. */
    blc_cursor_skip(&reading->body, reading->type == BLC_RAW_ROWS_QUERY ? 1 : 0);
    reading->event->data = blc_cursor_rest(&reading->body);
    return blc_yield(decoder, reading, BLC_EVENT_ORIGINAL);
}

/* A position (8), and a name. */
static blc_status decode_rotate(blc_decoder *decoder, blc_reading *reading)
{
    blc_cursor_skip(&reading->body, 8);
    reading->event->data = blc_cursor_rest(&reading->body);
    if (reading->event->data.size == 0 || blc_bytes_contain(reading->event->data, BLC_LITERAL("\0")))
        return blc_fail_event(decoder, "a Rotate");
    return blc_yield(decoder, reading, BLC_EVENT_ROTATE);
}

/* A number (2), and a message with its length (1). */
static blc_status fail_incident(blc_decoder *decoder, blc_reading *reading)
{
    blc_cursor_skip(&reading->body, 2);
    blc_bytes message = blc_cursor_take(&reading->body, blc_cursor_u8(&reading->body));
    if (message.size == 0)
        message = BLC_LITERAL("LOST_EVENTS");
    return blc_tolerate(decoder->report, BLC_ALLOW_GAPS, blc_event_place(reading->event),
                        "the server logged an Incident (%.*s): it made changes here that are not in the log, "
                        "so start from a later backup",
                        BLC_SHOW(message));
}

blc_status blc_fail_encrypted(blc_report *report)
{
    return blc_fail(report, BLC_UNSUPPORTED,
                    "the log is encrypted: give --keyring the key file of its server");
}

static blc_status fail_percona_encrypted(blc_report *report)
{
    return blc_fail(
        report, BLC_UNSUPPORTED,
        "the log is encrypted as by Percona Server 5.7, which --keyring does not read: fetch a plain "
        "copy from its server, with mysqlbinlog --read-from-remote-server --raw");
}

/* The only place that says what each type of event means. */
BLC_INLINE blc_status dispatch(blc_decoder *decoder, blc_reading *reading)
{
    switch ((blc_raw_type)reading->type) {
    case BLC_RAW_QUERY:
    case BLC_RAW_QUERY_COMPRESSED:
    case BLC_RAW_EXECUTE_LOAD_QUERY:
        return blc_decode_query(decoder, reading);
    case BLC_RAW_INTVAR:
        return blc_decode_intvar(decoder, reading);
    case BLC_RAW_RAND:
        return blc_decode_rand(decoder, reading);
    case BLC_RAW_USER_VAR:
        return blc_decode_user_variable(decoder, reading);
    case BLC_RAW_BEGIN_LOAD_QUERY:
    case BLC_RAW_APPEND_BLOCK:
    case BLC_RAW_DELETE_FILE:
        return blc_decode_load_block(decoder, reading);

    case BLC_RAW_TABLE_MAP:
        return blc_decode_table_map(decoder, reading);
    case BLC_RAW_WRITE_ROWS:
    case BLC_RAW_WRITE_ROWS_V1:
    case BLC_RAW_WRITE_ROWS_COMPRESSED:
    case BLC_RAW_WRITE_ROWS_COMPRESSED_V1:
        return blc_decode_rows(decoder, reading, BLC_OP_INSERT);
    case BLC_RAW_UPDATE_ROWS:
    case BLC_RAW_UPDATE_ROWS_V1:
    case BLC_RAW_UPDATE_ROWS_COMPRESSED:
    case BLC_RAW_UPDATE_ROWS_COMPRESSED_V1:
    case BLC_RAW_PARTIAL_UPDATE_ROWS:
        return blc_decode_rows(decoder, reading, BLC_OP_UPDATE);
    case BLC_RAW_DELETE_ROWS:
    case BLC_RAW_DELETE_ROWS_V1:
    case BLC_RAW_DELETE_ROWS_COMPRESSED:
    case BLC_RAW_DELETE_ROWS_COMPRESSED_V1:
        return blc_decode_rows(decoder, reading, BLC_OP_DELETE);
    case BLC_RAW_ROWS_QUERY:
    case BLC_RAW_ANNOTATE_ROWS:
        return decode_original(decoder, reading);

    case BLC_RAW_GTID:
    case BLC_RAW_ANONYMOUS_GTID:
        return blc_decode_gtid(decoder, reading);
    case BLC_RAW_TAGGED_GTID:
        return blc_decode_tagged_gtid(decoder, reading);
    case BLC_RAW_MARIADB_GTID:
        return blc_decode_mariadb_gtid(decoder, reading);
    case BLC_RAW_XID:
        return decode_commit(decoder, reading);
    case BLC_RAW_XA_PREPARE:
        return decode_xa_prepare(decoder, reading);
    case BLC_RAW_PAYLOAD:
        return blc_decode_payload(decoder, reading);

    case BLC_RAW_PREVIOUS_GTIDS:
        return blc_decode_previous_gtids(decoder, reading);
    case BLC_RAW_GTID_LIST:
        return blc_decode_gtid_list(decoder, reading);
    case BLC_RAW_ROTATE:
        return decode_rotate(decoder, reading);
    case BLC_RAW_STOP:
        return reading->body.left == 0 ? blc_yield(decoder, reading, BLC_EVENT_STOP)
                                       : blc_fail_event(decoder, "a Stop");

    case BLC_RAW_DESCRIPTION: /* the caller's business */
    case BLC_RAW_HEARTBEAT:
    case BLC_RAW_HEARTBEAT_V2:
    case BLC_RAW_IGNORABLE:
    case BLC_RAW_CHECKPOINT:
    case BLC_RAW_TRANSACTION_CONTEXT:
    case BLC_RAW_VIEW_CHANGE:
        return BLC_OK;

    case BLC_RAW_INCIDENT:
        return fail_incident(decoder, reading);
    case BLC_RAW_START_ENCRYPTION:
        /* Whoever has decrypted the log marks the event so. */
        return reading->flags & BLC_RAW_MAY_IGNORE ? BLC_OK : blc_fail_encrypted(decoder->report);
    case BLC_RAW_PERCONA_ENCRYPTION:
        return reading->flags & BLC_RAW_MAY_IGNORE ? BLC_OK : fail_percona_encrypted(decoder->report);
    case BLC_RAW_START_V3:
    case BLC_RAW_LOAD:
    case BLC_RAW_SLAVE:
    case BLC_RAW_CREATE_FILE:
    case BLC_RAW_EXEC_LOAD:
    case BLC_RAW_NEW_LOAD:
    case BLC_RAW_WRITE_ROWS_V0:
    case BLC_RAW_UPDATE_ROWS_V0:
    case BLC_RAW_DELETE_ROWS_V0:
        return blc_fail(decoder->report, BLC_UNSUPPORTED,
                        "events of type %u are from before MySQL 5.0 or from a beta of 5.1: read this log "
                        "with the mysqlbinlog of its server",
                        reading->type);
    }
    if (reading->flags & BLC_RAW_MAY_IGNORE)
        return BLC_OK;
    return blc_fail(decoder->report, BLC_UNSUPPORTED,
                    "an event has the unknown type %u and may not be ignored: the log is damaged, or from a "
                    "newer kind of server",
                    reading->type);
}

BLC_INLINE blc_status decode(blc_decoder *decoder, const blc_raw_event *raw, size_t checksum_size)
{
    const uint8_t *header = raw->bytes.data;
    blc_event spare;
    blc_reading reading;
    reading.event = blc_sink_room(&decoder->sink, &spare);
    blc_event_clear(reading.event);
    reading.event->time.seconds = (uint32_t)blc_load_le(header, 4);
    reading.event->server_id = blc_header_server_id(header);
    reading.event->size = (uint32_t)raw->bytes.size;
    reading.event->position = raw->position;
    reading.event->end_position = raw->end_position;
    reading.event->line = raw->line;
    reading.event->log = decoder->log;
    reading.body =
        (blc_cursor){header + BLC_HEADER_SIZE, raw->bytes.size - BLC_HEADER_SIZE - checksum_size, false};
    reading.flags = blc_header_flags(header);
    reading.type = header[BLC_HEADER_TYPE];
    return dispatch(decoder, &reading);
}

blc_status blc_decode_unpacked(blc_decoder *decoder, blc_bytes bytes, const blc_event *payload)
{
    uint8_t type = bytes.data[BLC_HEADER_TYPE];
    if (type == BLC_RAW_PAYLOAD || type == BLC_RAW_DESCRIPTION || type == BLC_RAW_ROTATE)
        return blc_fail_event(decoder, "a Transaction_payload");
    blc_raw_event raw = {bytes, payload->position, payload->end_position, payload->line, true};
    return decode(decoder, &raw, 0);
}

/* Whether an event is sound, when it is not the plain case of a checksum that is expected and right. */
static bool is_sound(blc_decoder *decoder, const blc_raw_event *raw, bool matches)
{
    /* The checksum of a description leaves out a flag; blc_describe_log verifies it. */
    if (raw->in_payload || raw->bytes.data[BLC_HEADER_TYPE] == BLC_RAW_DESCRIPTION)
        return true;
    if (decoder->checksums == BLC_CHECKSUMS_UNKNOWN)
        decoder->checksums = matches ? BLC_CHECKSUMS_ON : BLC_CHECKSUMS_OFF;
    return matches == (decoder->checksums == BLC_CHECKSUMS_ON);
}

/* Without a checksum, a damaged type could make rows pass for an event that means nothing. Its place gives it
 * away: rows follow their table maps, and only the end of a transaction can cut their statement short. */
static bool may_follow_table_map(const blc_decoder *decoder, const uint8_t *header)
{
    uint8_t type = header[BLC_HEADER_TYPE];
    if (type == BLC_RAW_QUERY || type == BLC_RAW_XID)
        return decoder->mappings_size == 0;
    if (type == BLC_RAW_HEARTBEAT || type == BLC_RAW_HEARTBEAT_V2)
        return blc_load_le(header, 4) == 0;
    return blc_raw_is_map_or_rows(type);
}

BLC_INLINE blc_status verify_and_decode(blc_decoder *decoder, const blc_raw_event *raw)
{
    if (BLC_UNLIKELY(raw->bytes.size < BLC_HEADER_SIZE ||
                     blc_header_size(raw->bytes.data) != raw->bytes.size))
        return blc_fail(decoder->report, BLC_CORRUPT, "an event is not of the size that its header gives");
    bool unchecked = decoder->checksums == BLC_CHECKSUMS_OFF && decoder->log->description.size > 0;
    if (unchecked && decoder->mapping_count > 0 && !decoder->log->from_text &&
        !may_follow_table_map(decoder, raw->bytes.data))
        return blc_fail(decoder->report, BLC_CORRUPT,
                        "the log is damaged: an event of type %u stands where the rows of %s.%s belong",
                        raw->bytes.data[BLC_HEADER_TYPE], decoder->mappings[0].table->database,
                        decoder->mappings[0].table->name);
    bool matches = !unchecked && blc_checksum_matches(raw->bytes);
    if (BLC_UNLIKELY(!matches || decoder->checksums != BLC_CHECKSUMS_ON) && !unchecked &&
        !is_sound(decoder, raw, matches))
        return blc_fail(decoder->report, BLC_CORRUPT,
                        "%s is damaged, for its checksum is wrong: use another copy of this log, or stop "
                        "before it with --stop-position",
                        matches ? "an earlier event" : "the event");
    return decode(decoder, raw, matches ? BLC_CHECKSUM_SIZE : 0);
}

blc_status blc_decoder_take(blc_decoder *decoder, const blc_raw_event *raw)
{
    blc_status status = verify_and_decode(decoder, raw);
    if (BLC_LIKELY(status == BLC_OK))
        return status;
    return blc_locate(decoder->report, status,
                      (blc_place){decoder->log->path, raw->line, raw->position, decoder->log->name});
}

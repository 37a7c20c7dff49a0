/* The events that start a transaction, and those that list the transactions of earlier logs. */
#include <inttypes.h>

#include "base/number.h"
#include "binary/state.h"
#include "sql/literal.h"

BLC_INLINE blc_status yield_gtid(blc_decoder *decoder, blc_reading *reading)
{
    blc_end_transaction(decoder);
    reading->event->data = (blc_bytes){(const uint8_t *)&decoder->id, sizeof decoder->id};
    return blc_yield(decoder, reading, BLC_EVENT_GTID);
}

/* Flags (1), UUID (16), number (8); since 5.7 a 2, last committed (8) and sequence number (8); since 8.0 the
 * commit time (7), whose top bit is a flag. */
blc_status blc_decode_gtid(blc_decoder *decoder, blc_reading *reading)
{
    enum { LOGICAL_CLOCK = 2, TIME_SIZE = 7 };
    blc_gtid_event *id = &decoder->id;
    *id = (blc_gtid_event){0};
    blc_cursor body = reading->body;
    blc_cursor_skip(&body, 1);
    blc_bytes uuid = blc_cursor_take(&body, BLC_UUID_SIZE);
    uint64_t number = blc_cursor_le(&body, 8);
    if (body.overrun || (reading->type == BLC_RAW_GTID && !blc_gtid_number_is_valid(number)))
        return blc_fail_event(decoder, "a GTID");
    if (reading->type == BLC_RAW_GTID) {
        id->gtid.kind = BLC_GTID_MYSQL;
        id->gtid.number = number;
        memcpy(id->gtid.uuid, uuid.data, BLC_UUID_SIZE);
    }
    if (blc_cursor_u8(&body) == LOGICAL_CLOCK) {
        blc_cursor_skip(&body, 8);
        id->sequence_number = blc_cursor_le(&body, 8);
        /* One wider load is quicker, and the transaction's length always follows. */
        uint64_t time = body.left > TIME_SIZE ? blc_cursor_le(&body, 8) : blc_cursor_le(&body, TIME_SIZE);
        id->commit_microseconds = time & ((UINT64_C(1) << 55) - 1);
    }
    return yield_gtid(decoder, reading);
}

/* The integer of MySQL's serialization library. The ones at the low end of its first byte count the bytes
 * that follow. */
static uint64_t read_varint(blc_cursor *cursor)
{
    unsigned first = blc_cursor_u8(cursor), more = (unsigned)__builtin_ctz(~first);
    uint64_t rest = blc_cursor_le(cursor, more);
    return more == 8 ? rest : rest << (7 - more) | first >> (more + 1);
}

static bool read_tag(blc_cursor *cursor, blc_gtid *gtid)
{
    blc_bytes tag = blc_cursor_take(cursor, read_varint(cursor));
    if (tag.size > BLC_GTID_TAG_SIZE || (tag.size > 0 && !blc_gtid_tag_is_valid(tag)))
        return false;
    memset(gtid->tag, 0, sizeof gtid->tag);
    blc_put_bytes(gtid->tag, tag);
    return true;
}

/* A version, a size, and the last field that a reader must know; then fields, each after its number. A signed
 * value has its sign in the lowest bit. */
blc_status blc_decode_tagged_gtid(blc_decoder *decoder, blc_reading *reading)
{
    enum { FLAGS, UUID, NUMBER, TAG, LAST_COMMITTED, SEQUENCE_NUMBER, COMMIT_TIME };
    blc_gtid_event *id = &decoder->id;
    *id = (blc_gtid_event){.gtid.kind = BLC_GTID_MYSQL};
    blc_cursor *body = &reading->body;
    for (int i = 0; i < 3; i++)
        (void)read_varint(body);
    bool sound = true;
    for (uint64_t field; sound && body->left > 0 && (field = read_varint(body)) <= COMMIT_TIME;) {
        if (field == UUID)
            for (size_t i = 0; i < BLC_UUID_SIZE; i++)
                id->gtid.uuid[i] = (uint8_t)read_varint(body);
        else if (field == TAG)
            sound = read_tag(body, &id->gtid);
        else if (field == NUMBER)
            id->gtid.number = read_varint(body) >> 1;
        else if (field == SEQUENCE_NUMBER)
            id->sequence_number = read_varint(body) >> 1;
        else if (field == COMMIT_TIME)
            id->commit_microseconds = read_varint(body);
        else
            (void)read_varint(body);
    }
    if (!sound || body->overrun || !blc_gtid_number_is_valid(id->gtid.number))
        return blc_fail_event(decoder, "a GTID");
    return yield_gtid(decoder, reading);
}

/* Format (4), the sizes of two parts (1 each), and those parts. Spelt as the server spells it, in lower case.
 */
static blc_bytes spell_xa_start(blc_buffer *out, blc_cursor *body)
{
    int32_t format = (int32_t)blc_cursor_u32(body);
    uint8_t global_size = blc_cursor_u8(body), branch_size = blc_cursor_u8(body);
    blc_buffer_reset(out, BLC_SCRATCH_KEPT);
    BLC_ADD(out, "XA START ");
    size_t xid_start = out->size;
    blc_add_hex_literal(out, blc_cursor_take(body, global_size));
    BLC_ADD(out, ",");
    blc_add_hex_literal(out, blc_cursor_take(body, branch_size));
    for (size_t i = xid_start; i < out->size; i++)
        if (out->data[i] >= 'A' && out->data[i] <= 'F')
            out->data[i] |= 0x20;
    blc_buffer_printf(out, ",%" PRId32, format);
    return blc_buffer_bytes(out);
}

/* The event stands for the BEGIN as well. Number (8), domain (4), flags (1), and as they say a commit id (8)
 * and an xid; then more flags (1) and what those say. */
blc_status blc_decode_mariadb_gtid(blc_decoder *decoder, blc_reading *reading)
{
    enum { STANDALONE = 1, HAS_COMMIT_ID = 2, TRANSACTIONAL = 4, PREPARES_XA = 64, COMPLETES_XA = 128 };
    enum { MANY_ENGINES = 1, ENDS_ALTER = 4 | 8, HAS_THREAD_ID = 16 };
    blc_gtid_event *id = &decoder->id;
    *id = (blc_gtid_event){.gtid = {.kind = BLC_GTID_MARIADB, .server_id = reading->event->server_id}};
    blc_cursor *body = &reading->body;
    id->gtid.number = blc_cursor_le(body, 8);
    id->gtid.domain = blc_cursor_u32(body);
    uint8_t flags = blc_cursor_u8(body);
    id->transactional = flags & TRANSACTIONAL;
    blc_cursor_skip(body, flags & HAS_COMMIT_ID ? 8 : 0);
    blc_bytes begin = BLC_LITERAL("BEGIN");
    if (BLC_UNLIKELY(flags & (PREPARES_XA | COMPLETES_XA))) {
        begin = spell_xa_start(&decoder->scratch, body);
        BLC_TRY(blc_buffer_status(&decoder->scratch, decoder->report));
    }
    if (body->overrun)
        return blc_fail_event(decoder, "a GTID");
    uint8_t more_flags = blc_cursor_u8(body);
    blc_cursor_skip(body, (more_flags & MANY_ENGINES ? 1U : 0) + (more_flags & ENDS_ALTER ? 8U : 0));
    reading->event->thread_id = more_flags & HAS_THREAD_ID ? blc_cursor_u32(body) : 0;

    blc_event start = *reading->event;
    BLC_TRY(yield_gtid(decoder, reading));
    if (flags & STANDALONE)
        return BLC_OK;
    if (!(start.session = blc_tracker_session(decoder->tracker)))
        return blc_fail_memory(decoder->report);
    start.statement = flags & PREPARES_XA ? BLC_SQL_XA_START : BLC_SQL_BEGIN;
    start.data = flags & PREPARES_XA ? begin : BLC_LITERAL("BEGIN");
    start.size = 0;
    reading->event = &start;
    decoder->in_transaction = true;
    return blc_yield(decoder, reading, BLC_EVENT_STATEMENT);
}

static void add_gtid(blc_buffer *out, const blc_gtid *gtid)
{
    if (out->size > 0)
        BLC_ADD(out, ",");
    char *to = blc_buffer_reserve(out, BLC_GTID_TEXT_SIZE);
    if (to)
        blc_buffer_commit(out, blc_put_gtid(to, gtid));
}

static blc_status yield_previous(blc_decoder *decoder, blc_reading *reading)
{
    BLC_TRY(blc_buffer_status(&decoder->scratch, decoder->report));
    reading->event->data = blc_buffer_bytes(&decoder->scratch);
    return blc_yield(decoder, reading, BLC_EVENT_PREVIOUS_GTIDS);
}

/* A count (8), which has a 1 in its first and last byte if there are tags. For each source a UUID, perhaps a
 * tag, a count (8) and the ranges: the first number (8), and the one after the last (8). */
blc_status blc_decode_previous_gtids(blc_decoder *decoder, blc_reading *reading)
{
    blc_cursor *body = &reading->body;
    blc_buffer *out = &decoder->scratch;
    blc_buffer_reset(out, BLC_SCRATCH_KEPT);
    /* Without GTIDs, some releases write an event with no body. */
    uint64_t count = body->left > 0 ? blc_cursor_le(body, 8) : 0;
    bool tagged = count >> 56 == 1, sound = true;
    for (count = tagged ? count << 8 >> 16 : count; count > 0 && sound; count--) {
        blc_gtid gtid = {.kind = BLC_GTID_MYSQL};
        blc_put_bytes((char *)gtid.uuid, blc_cursor_take(body, BLC_UUID_SIZE));
        sound = (!tagged || read_tag(body, &gtid)) && !body->overrun;
        uint64_t ranges = blc_cursor_le(body, 8);
        for (uint64_t i = 0; i < ranges && sound; i++) {
            gtid.number = blc_cursor_le(body, 8);
            uint64_t last = blc_cursor_le(body, 8) - 1;
            sound = blc_gtid_number_is_valid(gtid.number) && blc_gtid_number_is_valid(last) &&
                    gtid.number <= last;
            if (i == 0) {
                add_gtid(out, &gtid);
            } else {
                BLC_ADD(out, ":");
                blc_buffer_add_unsigned(out, gtid.number);
            }
            if (last > gtid.number) {
                BLC_ADD(out, "-");
                blc_buffer_add_unsigned(out, last);
            }
        }
    }
    if (!sound || body->overrun)
        return blc_fail_event(decoder, "a Previous_gtids");
    return yield_previous(decoder, reading);
}

/* A count (4) whose top four bits are flags; for each a domain (4), a server (4) and a number (8). */
blc_status blc_decode_gtid_list(blc_decoder *decoder, blc_reading *reading)
{
    enum { ENTRY_SIZE = 16 };
    blc_cursor *body = &reading->body;
    uint32_t count = blc_cursor_u32(body) & 0x0fffffff;
    if (body->overrun || count > body->left / ENTRY_SIZE)
        return blc_fail_event(decoder, "a Gtid_list");
    /* In a stream, the server makes up such a list to say what it has skipped. */
    if (reading->flags & BLC_RAW_ARTIFICIAL)
        return BLC_OK;
    blc_buffer_reset(&decoder->scratch, BLC_SCRATCH_KEPT);
    for (; count > 0; count--) {
        blc_gtid gtid = {.kind = BLC_GTID_MARIADB};
        gtid.domain = blc_cursor_u32(body);
        gtid.server_id = blc_cursor_u32(body);
        gtid.number = blc_cursor_le(body, 8);
        add_gtid(&decoder->scratch, &gtid);
    }
    return yield_previous(decoder, reading);
}

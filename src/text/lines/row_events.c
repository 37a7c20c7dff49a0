#include "text/lines/row_events.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/encoding.h"
#include "base/limits.h"

enum { KEPT_SIZE = 4 << 20 };

void blc_row_events_free(blc_row_events *events)
{
    free(events->announced);
    blc_buffer_free(&events->tails);
    blc_buffer_free(&events->original);
    blc_buffer_free(&events->decoded);
}

void blc_row_events_clear(blc_row_events *events)
{
    events->first = events->count = events->tails.size = events->decoded.size = 0;
    events->has_original = false;
}

BLC_INLINE blc_status announce(blc_row_events *events, blc_announced announced, blc_bytes tail)
{
    if (!BLC_ARRAY_GROW(events->announced, events->count, events->capacity))
        return blc_fail_memory(events->logs->report);
    announced.header = events->logs->headers.current;
    announced.tail_start = events->tails.size;
    announced.tail_size = tail.size;
    events->announced[events->count++] = announced;
    blc_buffer_add(&events->tails, tail);
    return blc_buffer_status(&events->tails, events->logs->report);
}

blc_status blc_row_events_announce(blc_row_events *events, bool has_rows, blc_bytes tail)
{
    return announce(events, (blc_announced){.kind = has_rows ? BLC_ANNOUNCED_ROWS : BLC_ANNOUNCED_MAP}, tail);
}

blc_status blc_row_events_open_original(blc_row_events *events)
{
    BLC_TRY(blc_row_events_yield_original(events));
    blc_buffer_reset(&events->original, KEPT_SIZE);
    events->original_header = events->logs->headers.current;
    events->has_original = true;
    return announce(events, (blc_announced){.kind = BLC_ANNOUNCED_ORIGINAL}, (blc_bytes){0});
}

void blc_row_events_add_original(blc_row_events *events, blc_bytes line)
{
    if (events->original.size + line.size >= BLC_MAX_EVENT_SIZE)
        return;
    blc_buffer_add(&events->original, line);
    blc_buffer_add_byte(&events->original, '\n');
}

void blc_row_events_end_at(blc_row_events *events, uint64_t end)
{
    blc_header *current = &events->logs->headers.current;
    blc_header_end_at(current, end);
    if (events->count > 0 && events->announced[events->count - 1].header.line == current->line)
        events->announced[events->count - 1].header = *current;
}

blc_status blc_row_events_yield_original(blc_row_events *events)
{
    if (!events->has_original)
        return BLC_OK;
    events->has_original = false;
    BLC_TRY(blc_buffer_status(&events->original, events->logs->report));
    blc_event event;
    blc_text_event(&event, events->logs, &events->original_header, BLC_EVENT_ORIGINAL);
    event.data = blc_buffer_bytes(&events->original);
    event.data.size -= event.data.size > 0;
    return blc_text_yield(events->logs, &event);
}

blc_status blc_row_events_pass(blc_row_events *events, size_t index)
{
    uint64_t lost_line = 0;
    for (; events->first < index; events->first++)
        if (events->announced[events->first].kind == BLC_ANNOUNCED_ROWS && lost_line == 0)
            lost_line = events->announced[events->first].header.line;
    if (BLC_LIKELY(lost_line == 0))
        return BLC_OK;
    return blc_tolerate(events->logs->report, BLC_ALLOW_LOSSY, blc_text_place(events->logs, lost_line),
                        "the text has the header of a rows event but not its rows; convert the binary log "
                        "itself, or print it without --base64-output");
}

blc_status blc_row_events_settle(blc_row_events *events)
{
    BLC_TRY(blc_row_events_yield_original(events));
    BLC_TRY(blc_row_events_pass(events, events->count));
    blc_row_events_clear(events);
    return BLC_OK;
}

/* The index of the header that announced this event, or events->count. */
static size_t find_announcement(const blc_row_events *events, const uint8_t *event)
{
    /* MariaDB leaves an original out of the block, and a filter may leave out a few maps. */
    enum { REACH = 256 };
    uint8_t type = event[BLC_HEADER_TYPE];
    uint32_t end = blc_header_end_position(event);
    unsigned kind = type == BLC_RAW_TABLE_MAP                                     ? BLC_ANNOUNCED_MAP
                    : type == BLC_RAW_ROWS_QUERY || type == BLC_RAW_ANNOTATE_ROWS ? BLC_ANNOUNCED_ORIGINAL
                                                                                  : BLC_ANNOUNCED_ROWS;
    for (size_t i = events->first; i < events->count && i - events->first < REACH; i++)
        if (events->announced[i].kind == kind && (end == (uint32_t)events->announced[i].header.end_position ||
                                                  end == 0 || events->logs->headers.in_payload))
            return i;
    return events->count;
}

static blc_status take_event(blc_row_events *events, blc_bytes bytes, uint64_t line)
{
    blc_text_logs *logs = events->logs;
    uint8_t type = bytes.data[BLC_HEADER_TYPE];
    if (BLC_UNLIKELY(type == BLC_RAW_DESCRIPTION))
        return blc_text_logs_describe(logs, bytes, line);

    blc_raw_event raw = {.bytes = bytes, .line = line, .in_payload = logs->headers.in_payload};
    size_t index = find_announcement(events, bytes.data);
    if (BLC_LIKELY(index < events->count)) {
        const blc_header *header = &events->announced[index].header;
        if (index > events->first)
            BLC_TRY(blc_row_events_pass(events, index));
        events->first++;
        blc_headers_learn_zone(&logs->headers, header, (uint32_t)blc_load_le(bytes.data, 4));
        raw.position = header->position;
        raw.end_position = header->end_position ? header->end_position : header->position + bytes.size;
        raw.line = header->line;
    } else {
        raw.end_position = blc_header_end_position(bytes.data);
        raw.position = raw.end_position > bytes.size ? raw.end_position - bytes.size : 0;
    }
    if (events->has_original) { /* the block's copy is exact, and the comments are not */
        events->has_original = type != BLC_RAW_ROWS_QUERY && type != BLC_RAW_ANNOTATE_ROWS;
        BLC_TRY(blc_row_events_yield_original(events));
    }
    if (BLC_UNLIKELY(!logs->announced))
        BLC_TRY(blc_text_logs_announce(logs, line));
    logs->end_position = raw.end_position;
    logs->ends_in_gtid = false;
    blc_status status = blc_decoder_take(logs->decoder, &raw);
    if (BLC_UNLIKELY(status == BLC_CORRUPT) && type == BLC_RAW_TABLE_MAP && logs->headers.has_checksum &&
        !blc_checksum_matches(bytes))
        return blc_fail_at(logs->report, status, blc_text_place(logs, raw.line),
                           "the checksum of this table map is wrong: the text is damaged, or comes from "
                           "mysqlbinlog --rewrite-db, an option to give here instead");
    return status;
}

blc_status blc_row_events_read_base64(blc_row_events *events, blc_bytes text, uint64_t *line, size_t *used)
{
    blc_report *report = events->logs->report;
    blc_buffer *decoded = &events->decoded;
    uint64_t first_line = *line;
    *used = blc_base64_decode_lines(decoded, text, line);
    BLC_TRY(blc_buffer_status(decoded, report));

    blc_cursor cursor = blc_cursor_over(blc_buffer_bytes(decoded));
    while (cursor.left >= BLC_HEADER_SIZE) {
        uint32_t size = blc_header_size(cursor.next);
        if (BLC_UNLIKELY(size < BLC_HEADER_SIZE || size > BLC_MAX_EVENT_SIZE))
            return blc_fail(report, BLC_CORRUPT,
                            "the BINLOG block is damaged: it gives an event the size %" PRIu32, size);
        if (size > cursor.left)
            break;
        BLC_TRY(take_event(events, blc_cursor_take(&cursor, size), first_line));
    }
    if (cursor.left > 0 && cursor.left < decoded->size)
        memmove(decoded->data, cursor.next, cursor.left);
    decoded->size = cursor.left;
    return BLC_OK;
}

blc_status blc_row_events_end_block(blc_row_events *events, uint64_t line)
{
    if (BLC_UNLIKELY(events->decoded.size > 0))
        return blc_fail_at(events->logs->report, BLC_CORRUPT, blc_text_place(events->logs, line),
                           "the BINLOG block is damaged: it ends inside an event");
    if (BLC_UNLIKELY(events->decoded.capacity > KEPT_SIZE))
        blc_buffer_reset(&events->decoded, KEPT_SIZE);
    return blc_row_events_settle(events);
}

/* The lines that announce an event, and the time and place that they give it:
 *
 *     # at 237
 *     #270103  1:50:41 server id 1  end_log_pos 327 CRC32 0x8661d473 	Query	thread_id=14 ...
 *
 * The part from the event's type on is the tail. */
#ifndef BLC_TEXT_LINES_HEADER_H
#define BLC_TEXT_LINES_HEADER_H

#include "base/buffer.h"
#include "base/cursor.h"
#include "text/lines/echo.h"

typedef struct blc_header {
    int64_t wall_time; /* as an epoch, but in the zone of whoever ran mysqlbinlog */
    uint64_t position, end_position, line;
    uint32_t server_id;
    uint32_t size; /* 0 if the positions do not tell it */
} blc_header;

/* All zero is ready. */
typedef struct blc_headers {
    blc_header current;
    bool has_checksum; /* the current one shows a CRC32 */
    bool has_position; /* it had a `# at` line */

    /* The positions of `# at` lines that wait for a header: mysqlbinlog holds some events back. */
    uint64_t *queue;
    size_t first, count, capacity;

    /* The compressed payload that is being printed, whose place its events share. */
    bool in_payload;
    uint64_t payload_position, payload_end;

    bool knows_zone;
    int64_t zone_offset;

    blc_echo lead; /* the current header up to its end position */
} blc_headers;

void blc_headers_free(blc_headers *headers);

/* Forgets what one run of mysqlbinlog has shown. */
void blc_headers_reset(blc_headers *headers);

/* The position of a `# at` line; false for any other line. The text goes on up to `end`. */
BLC_INLINE bool blc_read_position_line(blc_bytes line, const uint8_t *end, uint64_t *position)
{
    /* A longer cursor reads numbers faster. */
    blc_cursor cursor = blc_cursor_over(blc_bytes_between(line.data, end));
    return BLC_ACCEPT(&cursor, "# at ") && blc_cursor_number(&cursor, position) &&
           cursor.next == line.data + line.size;
}

bool blc_headers_make_room(blc_headers *headers);

/* False if memory ran out. */
BLC_INLINE bool blc_headers_queue(blc_headers *headers, uint64_t position)
{
    if (headers->first == headers->count || position < headers->queue[headers->count - 1])
        headers->first = headers->count = 0;
    if (BLC_UNLIKELY(headers->count == headers->capacity) && !blc_headers_make_room(headers))
        return false;
    headers->queue[headers->count++] = position;
    return true;
}

/* Reads the time and the server, up to the end position. Returns the size of that, or 0 if it is not there.
 */
size_t blc_headers_read_lead(blc_headers *headers, blc_bytes line);

/* An event starts at the largest queued position below its end. In a relay log, where the end is one in the
 * source's log, there may be none such. */
BLC_INLINE void blc_headers_place(blc_headers *headers, uint64_t end)
{
    blc_header *header = &headers->current;
    size_t first = headers->first, count = headers->count;
    uint64_t position = header->end_position;
    headers->has_position = first < count;
    if (BLC_LIKELY(first < count)) {
        for (position = headers->queue[first++]; first < count && headers->queue[first] < end; first++)
            position = headers->queue[first];
        headers->first = first;
    }
    /* The end has 32 bits, and a log may be longer. */
    uint32_t size = (uint32_t)(end - position);
    if (BLC_UNLIKELY(end < position) && end != 0 && size <= INT32_MAX)
        end = position + size;
    header->size = headers->has_position && end > position ? size : 0;
    if (BLC_UNLIKELY(headers->in_payload) && (headers->in_payload = end == headers->payload_end))
        position = headers->payload_position;
    header->position = position;
    header->end_position = end;
}

/* From 11.4 on, MariaDB gives the events inside a transaction the end 0. Each ends where the next starts. */
BLC_INLINE bool blc_headers_lack_end(const blc_headers *headers)
{
    return BLC_UNLIKELY(headers->current.end_position == 0) && headers->has_position;
}

static inline void blc_header_end_at(blc_header *header, uint64_t end)
{
    if (end > header->position && end - header->position <= INT32_MAX) {
        header->end_position = end;
        header->size = (uint32_t)(end - header->position);
    }
}

/* Corrects the place of such an event where several positions were waiting. */
void blc_headers_place_endless(blc_headers *headers, blc_bytes tail);

/* Makes `line` the current header and gives its tail. False if it is no header. */
BLC_INLINE bool blc_headers_read(blc_headers *headers, blc_bytes line, uint64_t number, blc_bytes *tail)
{
    enum { CHECKSUM_DIGITS = 8 };
    size_t lead_size = BLC_LIKELY(blc_echo_starts(&headers->lead, line))
                           ? headers->lead.size
                           : blc_headers_read_lead(headers, line);
    blc_cursor cursor = {line.data + lead_size, line.size - lead_size, false};
    uint64_t end;
    if (BLC_UNLIKELY(lead_size == 0 || !blc_cursor_number(&cursor, &end)))
        return false;
    blc_headers_place(headers, end);
    headers->current.line = number;
    if (BLC_LIKELY(headers->has_checksum = BLC_ACCEPT(&cursor, " CRC32 0x")))
        blc_cursor_skip(&cursor, CHECKSUM_DIGITS);
    if (BLC_UNLIKELY(!BLC_ACCEPT(&cursor, " \t")))
        blc_cursor_skip_blanks(&cursor);
    *tail = blc_cursor_rest(&cursor);
    if (BLC_UNLIKELY(end == 0) && headers->first < headers->count)
        blc_headers_place_endless(headers, *tail);
    return true;
}

/* Gives back the position that the current header took, so that its line can be read again. */
static inline void blc_headers_unread(blc_headers *headers)
{
    headers->first -= headers->has_position;
}

/* The tail on a later line, as --hexdump and some events print it; empty if `line` is not one. */
blc_bytes blc_detached_tail(blc_bytes line);

/* Learns the zone from a header whose true time is known. */
BLC_INLINE void blc_headers_learn_zone(blc_headers *headers, const blc_header *header, uint32_t seconds)
{
    enum { WIDEST_OFFSET = 15 * 3600 };
    int64_t offset = header->wall_time - seconds;
    if (offset >= -WIDEST_OFFSET && offset <= WIDEST_OFFSET && header->line != 0) {
        headers->knows_zone = true;
        headers->zone_offset = offset;
    }
}

uint32_t blc_local_to_epoch(int64_t wall_time);

/* The true time of a header. Until the text has shown its zone, that is taken to be the local one. */
BLC_INLINE uint32_t blc_headers_time(const blc_headers *headers, const blc_header *header)
{
    if (BLC_UNLIKELY(header->line == 0))
        return 0;
    if (BLC_UNLIKELY(!headers->knows_zone))
        return blc_local_to_epoch(header->wall_time);
    return header->wall_time > headers->zone_offset ? (uint32_t)(header->wall_time - headers->zone_offset)
                                                    : 0;
}

#endif

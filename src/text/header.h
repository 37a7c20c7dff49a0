/* The lines that announce an event, and the time and place that they give it:
 *
 *     # at 237
 *     #270103  1:50:41 server id 1  end_log_pos 327 CRC32 0x8661d473 	Query	thread_id=14 ...
 *
 * The part from the event's type on is the tail. */
#ifndef BLC_TEXT_HEADER_H
#define BLC_TEXT_HEADER_H

#include "base/buffer.h"
#include "base/cursor.h"

typedef struct blc_header {
    int64_t wall_time; /* as an epoch, but in the zone of whoever ran mysqlbinlog */
    uint64_t position, end_position, line;
    uint32_t server_id;
    uint32_t size; /* 0 if the positions do not tell it */
} blc_header;

enum { BLC_HEADER_LEAD_SIZE = 64 };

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

    /* The last header up to its end position, which the next one usually repeats. */
    uint8_t lead[BLC_HEADER_LEAD_SIZE];
    size_t lead_size;
} blc_headers;

void blc_headers_free(blc_headers *headers);

/* Forgets what one run of mysqlbinlog has shown. */
void blc_headers_reset(blc_headers *headers);

/* The position of a `# at` line; false for any other line. */
BLC_INLINE bool blc_read_position_line(blc_bytes line, uint64_t *position)
{
    blc_cursor cursor = blc_cursor_over(line);
    return BLC_ACCEPT(&cursor, "# at ") && blc_cursor_number(&cursor, position) && cursor.left == 0;
}

/* False if memory ran out. */
bool blc_headers_queue(blc_headers *headers, uint64_t position);

/* Makes `line` the current header and gives its tail. False, with no change to that, if it is no header. */
bool blc_headers_read(blc_headers *headers, blc_bytes line, uint64_t number, blc_bytes *tail);

/* Gives back the position that the current header took, so that its line can be read again. */
static inline void blc_headers_unread(blc_headers *headers)
{
    headers->first -= headers->has_position;
}

/* The tail on a later line, as --hexdump and some events print it; empty if `line` is not one. */
blc_bytes blc_detached_tail(blc_bytes line);

/* Learns the zone from a header whose true time is known. */
void blc_headers_learn_zone(blc_headers *headers, const blc_header *header, uint32_t seconds);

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

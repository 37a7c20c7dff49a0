#include "text/lines/header.h"

#include <stdlib.h>
#include <time.h>

#include "base/calendar.h"

void blc_headers_free(blc_headers *headers)
{
    free(headers->queue);
    *headers = (blc_headers){0};
}

void blc_headers_reset(blc_headers *headers)
{
    *headers = (blc_headers){.queue = headers->queue, .capacity = headers->capacity};
}

bool blc_headers_make_room(blc_headers *headers)
{
    /* A filter of mysqlbinlog leaves any number of positions that no header will claim. */
    enum { LONGEST_QUEUE = 1 << 16 };
    if (headers->count >= LONGEST_QUEUE)
        headers->first = headers->count = 0;
    return BLC_ARRAY_GROW(headers->queue, headers->count, headers->capacity);
}

static bool read_field(blc_cursor *cursor, uint64_t largest, uint32_t *field)
{
    uint64_t number = 0;
    blc_cursor_skip_blanks(cursor);
    bool found = blc_cursor_number(cursor, &number) && number <= largest;
    *field = (uint32_t)number;
    return found;
}

static bool read_wall_time(blc_cursor *cursor, int64_t *wall_time)
{
    /* A time of zero falls in 1969 to the west of Greenwich. */
    enum { FIRST_YEAR = 69 };
    uint32_t date;
    blc_civil civil;
    if (!read_field(cursor, 991231, &date) || !read_field(cursor, 23, &civil.hour) ||
        !BLC_ACCEPT(cursor, ":") || !read_field(cursor, 59, &civil.minute) || !BLC_ACCEPT(cursor, ":") ||
        !read_field(cursor, 60, &civil.second))
        return false;
    civil.year = date / 10000 + (date / 10000 >= FIRST_YEAR ? 1900 : 2000);
    civil.month = date / 100 % 100;
    civil.day = date % 100;
    if (civil.month < 1 || civil.month > 12 || civil.day < 1 || civil.day > 31)
        return false;
    *wall_time = blc_civil_to_epoch(civil);
    return true;
}

static bool read_lead(blc_cursor *cursor, int64_t *wall_time, uint32_t *server_id)
{
    if (!BLC_ACCEPT(cursor, "#") || !read_wall_time(cursor, wall_time))
        return false;
    blc_cursor_skip_blanks(cursor);
    if (!BLC_ACCEPT(cursor, "server id "))
        return false;
    bool negative = BLC_ACCEPT(cursor, "-"); /* old tools print it with a sign */
    if (!read_field(cursor, UINT32_MAX, server_id))
        return false;
    *server_id = negative ? -*server_id : *server_id;
    blc_cursor_skip_blanks(cursor);
    return BLC_ACCEPT(cursor, "end_log_pos ");
}

size_t blc_headers_read_lead(blc_headers *headers, blc_bytes line)
{
    blc_cursor cursor = blc_cursor_over(line);
    int64_t wall_time;
    uint32_t server_id;
    if (!read_lead(&cursor, &wall_time, &server_id))
        return 0;
    headers->current.wall_time = wall_time;
    headers->current.server_id = server_id;
    line.size -= cursor.left;
    blc_echo_keep(&headers->lead, line);
    return line.size;
}

/* The headers of a statement's rows come after all their positions, and that of an original statement after
 * the position of its table map. Any other positions that wait are of events that a filter has left out. */
void blc_headers_place_endless(blc_headers *headers, blc_bytes tail)
{
    if (blc_bytes_start_with(tail, BLC_LITERAL("Annotate_rows")))
        headers->first = headers->count - 1;
    else if (!blc_bytes_contain(tail, BLC_LITERAL("_rows: table id ")))
        headers->first = headers->count;
    headers->current.position = headers->queue[headers->first - 1];
    if (headers->first < headers->count)
        blc_header_end_at(&headers->current, headers->queue[headers->first]);
}

blc_bytes blc_detached_tail(blc_bytes line)
{
    blc_cursor cursor = blc_cursor_over(line);
    blc_cursor_skip(&cursor, 1);
    blc_cursor_skip_blanks(&cursor);
    (void)BLC_ACCEPT(&cursor, "Event:");
    blc_cursor_skip_blanks(&cursor);
    int first = blc_cursor_peek(&cursor); /* the digits of a hex dump are in lower case */
    return first >= 'A' && first <= 'Z' && !BLC_ACCEPT(&cursor, "Position") ? blc_cursor_rest(&cursor)
                                                                            : (blc_bytes){0};
}

uint32_t blc_local_to_epoch(int64_t wall_time)
{
    time_t wall = (time_t)wall_time;
    struct tm fields;
    if (!gmtime_r(&wall, &fields))
        return 0;
    fields.tm_isdst = -1;
    time_t seconds = mktime(&fields);
    return seconds > 0 ? (uint32_t)seconds : 0;
}

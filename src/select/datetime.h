/* Dates and times as a user types them. */
#ifndef BLC_SELECT_DATETIME_H
#define BLC_SELECT_DATETIME_H

#include <time.h>

#include "base/calendar.h"
#include "base/cursor.h"
#include "base/object.h"
#include "base/report.h"

typedef struct blc_datetime {
    blc_civil civil;
    uint32_t microseconds;
    bool has_offset;
    int32_t offset; /* seconds east of UTC */
} blc_datetime;

/* 2024-02-12, then optionally a space or T and 14:30, 14:30:00 or 14:30:00.25, then optionally Z, +01 or
 * +01:00. The date may also be 20240212, or 240212 as mysqlbinlog prints it; the time may be 143000. The
 * month and day may be zero, as in a column. */
bool blc_datetime_parse(blc_datetime *parsed, blc_bytes text);

/* Reads an optional point and up to six digits. */
bool blc_datetime_read_fraction(blc_cursor *cursor, uint32_t *microseconds);

/* The value of an option in microseconds since the epoch; without an offset it is in the local zone. */
blc_status blc_datetime_option(int64_t *microseconds, const char *option, const char *text,
                               blc_report *report);

/* Replaces *text, which may be NULL, with a full time if it depends on `now`: 14:05, "yesterday 23:50",
 * "today", "now" or "20 minutes ago". The new text is a part of `owner`. A time of day alone is today's. If
 * that is still to come, it is refused unless `may_be_ahead`. */
blc_status blc_datetime_fix(const char **text, const char *option, time_t now, bool may_be_ahead,
                            blc_object *owner, blc_report *report);

#endif

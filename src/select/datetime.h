/* Dates and times as a user types them. */
#ifndef BLC_SELECT_DATETIME_H
#define BLC_SELECT_DATETIME_H

#include "base/calendar.h"
#include "base/cursor.h"
#include "base/report.h"

typedef struct blc_moment {
    blc_civil civil;
    uint32_t microseconds;
    bool has_offset;
    int32_t offset; /* seconds east of UTC */
} blc_moment;

/* 2024-02-12, then optionally a space or T and 14:30, 14:30:00 or 14:30:00.25, then optionally Z, +01 or
 * +01:00. The date may also be 20240212, or 240212 as mysqlbinlog prints it; the time may be 143000. The
 * month and day may be zero, as in a column. */
bool blc_moment_parse(blc_moment *moment, blc_bytes text);

/* Reads an optional point and up to six digits. */
bool blc_moment_read_fraction(blc_cursor *cursor, uint32_t *microseconds);

/* The value of an option as an epoch; without an offset it is in the local zone. */
blc_status blc_moment_option(int64_t *epoch, const char *option, const char *text, blc_report *report);

#endif

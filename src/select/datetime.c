#include "select/datetime.h"

#include <time.h>

/* Reads up to `most` digits, and returns how many there were. */
static unsigned read_digits(blc_cursor *cursor, unsigned most, uint32_t *value)
{
    unsigned count = 0;
    for (*value = 0; count < most && (unsigned)blc_cursor_peek(cursor) - '0' <= 9; count++)
        *value = *value * 10 + blc_cursor_u8(cursor) - '0';
    return count;
}

static bool read_date(blc_cursor *cursor, blc_civil *civil)
{
    enum { FIRST_YEAR_OF_1900S = 70 };
    uint32_t number;
    unsigned digits = read_digits(cursor, 8, &number);
    if (digits == 4) {
        civil->year = number;
        return BLC_ACCEPT(cursor, "-") && read_digits(cursor, 2, &civil->month) && BLC_ACCEPT(cursor, "-") &&
               read_digits(cursor, 2, &civil->day);
    }
    *civil = (blc_civil){.year = number / 10000, .month = number / 100 % 100, .day = number % 100};
    if (digits == 6)
        civil->year += civil->year < FIRST_YEAR_OF_1900S ? 2000 : 1900;
    return digits == 6 || digits == 8;
}

bool blc_moment_read_fraction(blc_cursor *cursor, uint32_t *microseconds)
{
    *microseconds = 0;
    if (!BLC_ACCEPT(cursor, "."))
        return true;
    unsigned digits = read_digits(cursor, 6, microseconds);
    for (unsigned i = digits; i < 6; i++)
        *microseconds *= 10;
    return digits > 0;
}

static bool read_time(blc_cursor *cursor, blc_moment *moment)
{
    blc_civil *civil = &moment->civil;
    if (!read_digits(cursor, 2, &civil->hour))
        return false;
    bool colons = BLC_ACCEPT(cursor, ":");
    if (read_digits(cursor, 2, &civil->minute) != 2)
        return false;
    if (colons && !BLC_ACCEPT(cursor, ":"))
        return true;
    return read_digits(cursor, 2, &civil->second) == 2 &&
           blc_moment_read_fraction(cursor, &moment->microseconds);
}

static bool read_offset(blc_cursor *cursor, blc_moment *moment)
{
    moment->has_offset = true;
    if (BLC_ACCEPT(cursor, "Z") || BLC_ACCEPT(cursor, "UTC"))
        return true;
    bool west = BLC_ACCEPT(cursor, "-");
    uint32_t hours, minutes = 0;
    if ((!west && !BLC_ACCEPT(cursor, "+")) || read_digits(cursor, 2, &hours) != 2)
        return false;
    if ((BLC_ACCEPT(cursor, ":") || cursor->left > 0) && read_digits(cursor, 2, &minutes) != 2)
        return false;
    moment->offset = (int32_t)(hours * 3600 + minutes * 60) * (west ? -1 : 1);
    return hours < 24 && minutes < 60;
}

bool blc_moment_parse(blc_moment *moment, blc_bytes text)
{
    blc_cursor cursor = blc_cursor_over(text);
    *moment = (blc_moment){0};
    if (!read_date(&cursor, &moment->civil))
        return false;
    if (cursor.left > 0) {
        if (!BLC_ACCEPT(&cursor, "T"))
            blc_cursor_skip_blanks(&cursor);
        if (!read_time(&cursor, moment))
            return false;
        blc_cursor_skip_blanks(&cursor);
    }
    if (cursor.left > 0 && !read_offset(&cursor, moment))
        return false;
    const blc_civil *civil = &moment->civil;
    return cursor.left == 0 && civil->month <= 12 && civil->day <= 31 && civil->hour < 24 &&
           civil->minute < 60 && civil->second < 60;
}

static struct tm fields_of(blc_civil civil, int summer)
{
    return (struct tm){.tm_year = (int)civil.year - 1900,
                       .tm_mon = (int)civil.month - 1,
                       .tm_mday = (int)civil.day,
                       .tm_hour = (int)civil.hour,
                       .tm_min = (int)civil.minute,
                       .tm_sec = (int)civil.second,
                       .tm_isdst = summer};
}

/* mktime and timegm move fields that name no real time. */
static bool is_unmoved(const struct tm *fields, blc_civil civil)
{
    return fields->tm_mon + 1 == (int)civil.month && fields->tm_mday == (int)civil.day &&
           fields->tm_hour == (int)civil.hour && fields->tm_min == (int)civil.minute;
}

blc_status blc_moment_option(int64_t *epoch, const char *option, const char *text, blc_report *report)
{
    blc_moment moment;
    if (!blc_moment_parse(&moment, blc_bytes_of(text)))
        return blc_fail(report, BLC_USAGE,
                        "%s: '%s' is not a time: write '2024-02-12 14:30:00' for the local zone, or "
                        "2024-02-12T14:30:00+01:00",
                        option, text);
    if (moment.microseconds != 0)
        return blc_fail(report, BLC_USAGE, "%s: '%s' has a fraction, but events are timed in whole seconds",
                        option, text);
    struct tm utc = fields_of(moment.civil, 0);
    *epoch = (int64_t)timegm(&utc) - moment.offset;
    if (!is_unmoved(&utc, moment.civil))
        return blc_fail(report, BLC_USAGE, "%s: '%s' is not a day of the calendar", option, text);
    if (moment.has_offset)
        return BLC_OK;

    struct tm winter = fields_of(moment.civil, 0), summer = fields_of(moment.civil, 1);
    int64_t in_winter = mktime(&winter), in_summer = mktime(&summer);
    bool is_winter = is_unmoved(&winter, moment.civil), is_summer = is_unmoved(&summer, moment.civil);
    *epoch = is_winter ? in_winter : in_summer;
    if (is_winter != is_summer || (is_winter && in_winter == in_summer))
        return BLC_OK;
    return blc_fail(report, BLC_USAGE,
                    "%s: the local clock %s '%s' when it changed: add an offset, such as +01:00", option,
                    is_winter ? "twice showed" : "skipped", text);
}

#include "select/datetime.h"

#include <ctype.h>
#include <stdio.h>

enum { DAY = 24 * 3600, MICROSECONDS = 1000000, FULL_TIME_SIZE = 64 };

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

bool blc_datetime_read_fraction(blc_cursor *cursor, uint32_t *microseconds)
{
    *microseconds = 0;
    if (!BLC_ACCEPT(cursor, "."))
        return true;
    unsigned digits = read_digits(cursor, 6, microseconds);
    for (unsigned i = digits; i < 6; i++)
        *microseconds *= 10;
    return digits > 0;
}

static bool read_time(blc_cursor *cursor, blc_datetime *parsed)
{
    blc_civil *civil = &parsed->civil;
    if (!read_digits(cursor, 2, &civil->hour))
        return false;
    bool colons = BLC_ACCEPT(cursor, ":");
    if (read_digits(cursor, 2, &civil->minute) != 2)
        return false;
    if (colons && !BLC_ACCEPT(cursor, ":"))
        return true;
    return read_digits(cursor, 2, &civil->second) == 2 &&
           blc_datetime_read_fraction(cursor, &parsed->microseconds);
}

static bool read_offset(blc_cursor *cursor, blc_datetime *parsed)
{
    parsed->has_offset = true;
    if (BLC_ACCEPT(cursor, "Z") || BLC_ACCEPT(cursor, "UTC"))
        return true;
    bool west = BLC_ACCEPT(cursor, "-");
    uint32_t hours, minutes = 0;
    if ((!west && !BLC_ACCEPT(cursor, "+")) || read_digits(cursor, 2, &hours) != 2)
        return false;
    if ((BLC_ACCEPT(cursor, ":") || cursor->left > 0) && read_digits(cursor, 2, &minutes) != 2)
        return false;
    parsed->offset = (int32_t)(hours * 3600 + minutes * 60) * (west ? -1 : 1);
    return hours < 24 && minutes < 60;
}

bool blc_datetime_parse(blc_datetime *parsed, blc_bytes text)
{
    blc_cursor cursor = blc_cursor_over(text);
    *parsed = (blc_datetime){0};
    if (!read_date(&cursor, &parsed->civil))
        return false;
    if (cursor.left > 0) {
        if (!BLC_ACCEPT(&cursor, "T"))
            blc_cursor_skip_blanks(&cursor);
        if (!read_time(&cursor, parsed))
            return false;
        blc_cursor_skip_blanks(&cursor);
    }
    if (cursor.left > 0 && !read_offset(&cursor, parsed))
        return false;
    const blc_civil *civil = &parsed->civil;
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

static blc_status find_local_time(int64_t *epoch, blc_civil civil, const char *option, const char *text,
                                  blc_report *report)
{
    struct tm winter = fields_of(civil, 0), summer = fields_of(civil, 1);
    int64_t in_winter = mktime(&winter), in_summer = mktime(&summer);
    bool is_winter = is_unmoved(&winter, civil), is_summer = is_unmoved(&summer, civil);
    *epoch = is_winter ? in_winter : in_summer;
    if (is_winter != is_summer || (is_winter && in_winter == in_summer))
        return BLC_OK;
    return blc_fail(report, BLC_USAGE,
                    "%s: the local clock %s '%s' when it changed: add an offset, such as +01:00", option,
                    is_winter ? "twice showed" : "skipped", text);
}

blc_status blc_datetime_option(int64_t *microseconds, const char *option, const char *text,
                               blc_report *report)
{
    blc_datetime parsed;
    if (!blc_datetime_parse(&parsed, blc_bytes_of(text)))
        return blc_fail(report, BLC_USAGE,
                        "%s: '%s' is not a time: write '2024-02-12 14:30:00' or 14:30 for the local zone, "
                        "2024-02-12T14:30:00+01:00, or '20 minutes ago'",
                        option, text);
    struct tm utc = fields_of(parsed.civil, 0);
    int64_t epoch = (int64_t)timegm(&utc) - parsed.offset;
    if (!is_unmoved(&utc, parsed.civil))
        return blc_fail(report, BLC_USAGE, "%s: '%s' is not a day of the calendar", option, text);
    if (!parsed.has_offset)
        BLC_TRY(find_local_time(&epoch, parsed.civil, option, text, report));
    *microseconds = epoch * MICROSECONDS + parsed.microseconds;
    return BLC_OK;
}

/* In any letter case, with the blanks after it. */
static bool accept_word(blc_cursor *cursor, const char *word)
{
    blc_cursor ahead = *cursor;
    for (; *word; word++)
        if (tolower(blc_cursor_u8(&ahead)) != *word)
            return false;
    if (isalpha(blc_cursor_peek(&ahead)))
        return false;
    blc_cursor_skip_blanks(&ahead);
    *cursor = ahead;
    return true;
}

static bool read_unit(blc_cursor *cursor, int64_t *seconds)
{
    static const struct {
        const char *words[5];
        int64_t seconds;
    } units[] = {
        {{"seconds", "second", "secs", "sec", "s"}, 1},
        {{"minutes", "minute", "mins", "min", "m"}, 60},
        {{"hours", "hour", "h"}, 3600},
        {{"days", "day", "d"}, DAY},
        {{"weeks", "week", "w"}, (int64_t)7 * DAY},
    };
    for (size_t i = 0; i < BLC_COUNT(units); i++) {
        *seconds = units[i].seconds;
        for (size_t k = 0; k < BLC_COUNT(units[i].words) && units[i].words[k]; k++)
            if (accept_word(cursor, units[i].words[k]))
                return true;
    }
    return false;
}

/* "now", "20 minutes ago" or "1h 30m ago". Moves *time back by that much. */
static bool read_age(blc_cursor cursor, time_t *time)
{
    if (accept_word(&cursor, "now"))
        return cursor.left == 0;
    do {
        uint32_t count;
        int64_t unit;
        if (!read_digits(&cursor, 9, &count))
            return false;
        blc_cursor_skip_blanks(&cursor);
        if (!read_unit(&cursor, &unit) || count * unit > *time)
            return false;
        *time -= (time_t)(count * unit);
    } while (!accept_word(&cursor, "ago"));
    return cursor.left == 0;
}

/* Puts the date in front of "14:05", or in place of "today" or "yesterday". False for any other text. */
static bool add_date(char full[FULL_TIME_SIZE], blc_cursor cursor, time_t now, bool *names_day)
{
    blc_datetime parsed;
    struct tm today;
    bool is_yesterday = accept_word(&cursor, "yesterday");
    *names_day = is_yesterday || accept_word(&cursor, "today");
    blc_bytes rest = blc_cursor_rest(&cursor);
    if (!localtime_r(&now, &today) || (!*names_day && !blc_bytes_contain(rest, BLC_LITERAL(":"))))
        return false;
    blc_civil day = blc_civil_from_epoch((uint32_t)(now + today.tm_gmtoff - (is_yesterday ? DAY : 0)));
    int size = snprintf(full, FULL_TIME_SIZE, "%04u-%02u-%02u%s%.*s", day.year, day.month, day.day,
                        rest.size > 0 ? " " : "", BLC_SHOW(rest));
    return size < FULL_TIME_SIZE && blc_datetime_parse(&parsed, blc_bytes_of(full));
}

blc_status blc_datetime_fix(const char **text, const char *option, time_t now, bool may_be_ahead,
                            blc_object *owner, blc_report *report)
{
    char full[FULL_TIME_SIZE];
    struct tm local;
    time_t then = now;
    int64_t microseconds = 0;
    bool names_day;
    if (!*text)
        return BLC_OK;
    tzset();
    blc_cursor cursor = blc_cursor_over(blc_bytes_of(*text));
    if (add_date(full, cursor, now, &names_day)) {
        BLC_TRY(blc_datetime_option(&microseconds, option, full, report));
        if (microseconds / MICROSECONDS > now && !names_day && !may_be_ahead)
            return blc_fail(report, BLC_USAGE, "%s: %s is still to come: write 'yesterday %s' or 'today %s'",
                            option, *text, *text, *text);
    } else if (!read_age(cursor, &then) || !localtime_r(&then, &local) ||
               !strftime(full, sizeof full, "%F %T %z", &local)) {
        return BLC_OK;
    }
    blc_note(report, BLC_NOWHERE, "%s: '%s' is %s", option, *text, full);
    return (*text = blc_object_copy(owner, blc_bytes_of(full))) ? BLC_OK : blc_fail_memory(report);
}

/* Dates and times, in three generations: the old formats, which are little-endian and have no fraction;
 * MariaDB 5.3's, which count units of the column's last digit; and those of MySQL 5.6, which are bit fields
 * followed by a byte for every two digits of fraction. The last two are big-endian. */
#include "base/calendar.h"
#include "base/digits.h"
#include "base/number.h"
#include "value/scalar.h"

enum { LAST_YEAR = 9999, LAST_TIME_HOUR = 838 };

typedef struct moment {
    blc_civil civil;
    uint64_t fraction; /* in units of the column's last digit */
    bool negative;
} moment;

/* Removes the lowest field of a mixed-radix number and returns it. */
BLC_INLINE uint32_t take(uint64_t *packed, uint64_t radix)
{
    uint32_t field = (uint32_t)(*packed % radix);
    *packed /= radix;
    return field;
}

BLC_INLINE uint32_t saturate(uint64_t field)
{
    return field > UINT32_MAX ? UINT32_MAX : (uint32_t)field;
}

BLC_INLINE unsigned fraction_size(const blc_column *column)
{
    return (column->scale + 1U) / 2;
}

/* MySQL 5.6 stores an even number of digits. */
BLC_INLINE uint64_t to_scale(uint64_t fraction, const blc_column *column)
{
    return column->scale % 2 && !column->old_temporal ? fraction / 10 : fraction;
}

BLC_INLINE uint64_t read_fraction(const blc_column *column, const uint8_t *stored)
{
    return to_scale(blc_load_be(stored, fraction_size(column)), column);
}

BLC_INLINE moment read_date(const uint8_t *stored)
{
    uint32_t packed = (uint32_t)blc_load_le(stored, 2) | (uint32_t)stored[2] << 16;
    return (moment){.civil = {.year = packed >> 9, .month = packed >> 5 & 15, .day = packed & 31}};
}

BLC_INLINE moment split_datetime(uint64_t packed, uint32_t sixty, uint32_t hours, uint32_t days,
                                 uint32_t months)
{
    moment value = {0};
    value.civil.second = take(&packed, sixty);
    value.civil.minute = take(&packed, sixty);
    value.civil.hour = take(&packed, hours);
    value.civil.day = take(&packed, days);
    value.civil.month = take(&packed, months);
    value.civil.year = saturate(packed);
    return value;
}

BLC_INLINE moment read_datetime(const blc_column *column, const uint8_t *stored)
{
    moment value;
    if (BLC_LIKELY(!column->old_temporal)) {
        /* The top bit is set in every real value; without it, the year comes out too large. */
        value = split_datetime((blc_load_be(stored, 4) << 8 | stored[4]) ^ UINT64_C(1) << 39, 64, 32, 32, 13);
        value.fraction = read_fraction(column, stored + 5);
    } else if (column->scale == 0) {
        value = split_datetime(blc_load_le(stored, 8), 100, 100, 100, 100);
    } else {
        uint64_t packed = blc_load_be(stored, column->fixed_size);
        uint32_t fraction = take(&packed, blc_powers_of_ten[column->scale]);
        value = split_datetime(packed, 60, 24, 32, 13);
        value.fraction = fraction;
    }
    return value;
}

BLC_INLINE moment read_timestamp(const blc_column *column, const uint8_t *stored)
{
    uint64_t seconds =
        column->old_temporal && column->scale == 0 ? blc_load_le(stored, 4) : blc_load_be(stored, 4);
    moment value = {.fraction = read_fraction(column, stored + 4)};
    if (seconds != 0 || value.fraction != 0) /* else it is the zero date */
        value.civil = blc_civil_from_epoch((uint32_t)seconds);
    return value;
}

/* Every format is one signed number, fraction included, whose magnitude holds the fields. */
static moment read_time(const blc_column *column, const uint8_t *stored)
{
    int64_t number = (int64_t)blc_load_be(stored, column->fixed_size);
    uint64_t second = blc_powers_of_ten[column->scale], sixty = 60;
    if (!column->old_temporal) {
        second = UINT64_C(1) << 8 * fraction_size(column);
        sixty = 64;
        number -= (int64_t)second << 23;
    } else if (column->scale == 0) {
        sixty = 100;
        number = blc_stored_signed(stored, 3);
    } else {
        number -= (int64_t)second * (LAST_TIME_HOUR + 1) * 3600;
    }
    uint64_t packed = (uint64_t)(number < 0 ? -number : number);
    moment value = {.negative = number < 0};
    value.fraction = to_scale(take(&packed, second), column);
    value.civil.second = take(&packed, sixty);
    value.civil.minute = take(&packed, sixty);
    value.civil.hour = saturate(packed);
    return value;
}

/* Zero parts and 31 February are values that some sql_mode stores. */
BLC_INLINE char *put_date(char *to, blc_civil civil)
{
    if (civil.year > LAST_YEAR || civil.month > 12 || civil.day > 31)
        return NULL;
    return blc_put_date(to, civil.year, civil.month, civil.day);
}

BLC_INLINE char *put_clock(char *to, moment value, unsigned scale)
{
    if (value.civil.minute > 59 || value.civil.second > 59 || value.fraction >= blc_powers_of_ten[scale])
        return NULL;
    to = blc_put_three_pairs(to, value.civil.hour, value.civil.minute, value.civil.second, ':');
    if (scale == 0)
        return to;
    *to++ = '.';
    return blc_put_padded(to, (uint32_t)value.fraction, scale);
}

static char *put_time(char *to, moment value, unsigned scale)
{
    if (value.civil.hour > LAST_TIME_HOUR)
        return NULL;
    if (value.negative)
        *to++ = '-';
    if (value.civil.hour >= 100)
        *to++ = (char)('0' + value.civil.hour / 100);
    value.civil.hour %= 100;
    return put_clock(to, value, scale);
}

char *blc_put_temporal(char *to, const blc_column *column, const uint8_t *stored)
{
    if (column->type == BLC_COLUMN_DATE)
        return put_date(to, read_date(stored).civil);
    if (column->type == BLC_COLUMN_TIME)
        return put_time(to, read_time(column, stored), column->scale);

    moment value =
        column->type == BLC_COLUMN_DATETIME ? read_datetime(column, stored) : read_timestamp(column, stored);
    to = put_date(to, value.civil);
    if (!to || value.civil.hour > 23)
        return NULL;
    *to++ = ' ';
    return put_clock(to, value, column->scale);
}

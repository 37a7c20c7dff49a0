#include "base/calendar.h"

#include "base/digits.h"

/* Years are counted from 1 March of the year 0, which puts each leap day last. From March on, every five
 * months have 153 days. */
enum { SECONDS_IN_DAY = 86400, DAYS_IN_4_YEARS = 1461, DAYS_IN_400_YEARS = 146097, DAYS_TO_EPOCH = 719468 };

blc_civil blc_civil_from_epoch(uint32_t seconds)
{
    uint32_t time = seconds % SECONDS_IN_DAY;
    uint32_t quarter_days = 4 * (seconds / SECONDS_IN_DAY + DAYS_TO_EPOCH) + 3;
    uint32_t in_century = quarter_days % DAYS_IN_400_YEARS | 3;
    uint32_t year = quarter_days / DAYS_IN_400_YEARS * 100 + in_century / DAYS_IN_4_YEARS;
    uint32_t fifth_days = in_century % DAYS_IN_4_YEARS / 4 * 5 + 2;
    uint32_t month = fifth_days / 153 + 3;
    return (blc_civil){
        .year = year + (month > 12),
        .month = month > 12 ? month - 12 : month,
        .day = fifth_days % 153 / 5 + 1,
        .hour = time / 3600,
        .minute = time / 60 % 60,
        .second = time % 60,
    };
}

int64_t blc_civil_to_epoch(blc_civil civil)
{
    /* One cycle later, so that no year is negative. */
    uint64_t year = (uint64_t)civil.year + 400 - (civil.month < 3);
    uint64_t month = (civil.month + 9) % 12;
    uint64_t days = year * 365 + year / 4 - year / 100 + year / 400 + (month * 153 + 2) / 5 + civil.day - 1;
    return ((int64_t)days - DAYS_IN_400_YEARS - DAYS_TO_EPOCH) * SECONDS_IN_DAY + (int64_t)civil.hour * 3600 +
           (int64_t)civil.minute * 60 + civil.second;
}

char *blc_put_iso_time(char *to, uint32_t seconds)
{
    blc_civil civil = blc_civil_from_epoch(seconds);
    to = blc_put_date(to, civil.year, civil.month, civil.day);
    *to++ = 'T';
    to = blc_put_three_pairs(to, civil.hour, civil.minute, civil.second, ':');
    *to++ = 'Z';
    return to;
}

/* Three decimal digits at a time, from a table: the core of printing numbers and dates. Each function may
 * write three bytes past the end that it returns. */
#ifndef BLC_BASE_DIGITS_H
#define BLC_BASE_DIGITS_H

#include "base/bytes.h"

/* 10^0 to 10^19. */
extern const uint64_t blc_powers_of_ten[20];

/* Four bytes for each number below 1000: its three digits, and how many of those are leading zeros. */
extern const char blc_triples[4 * 1000 + 2];

/* The last `count` (1 to 3) digits of a value below 1000. */
BLC_INLINE char *blc_put_triple(char *to, size_t value, size_t count)
{
    memcpy(to, blc_triples + 4 * value + (3 - count), 4);
    return to + count;
}

/* "AA:BB:CC" of three values below 100, with any separator. */
BLC_INLINE char *blc_put_three_pairs(char *to, uint32_t a, uint32_t b, uint32_t c, char separator)
{
    *blc_put_triple(to, a, 2) = separator;
    *blc_put_triple(to + 3, b, 2) = separator;
    return blc_put_triple(to + 6, c, 2);
}

/* YYYY-MM-DD */
BLC_INLINE char *blc_put_date(char *to, uint32_t year, uint32_t month, uint32_t day)
{
    return blc_put_three_pairs(blc_put_triple(to, year / 100, 2), year % 100, month, day, '-');
}

#endif

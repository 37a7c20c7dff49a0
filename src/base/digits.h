/* Eight decimal digits at a time, in one register: the core of printing numbers and dates. */
#ifndef BLC_BASE_DIGITS_H
#define BLC_BASE_DIGITS_H

#include <endian.h>

#include "base/bytes.h"

/* 10^0 to 10^19. */
extern const uint64_t blc_powers_of_ten[20];

#define BLC_ASCII_ZEROS UINT64_C(0x3030303030303030)

/* The digits of a value below 10^8, one in each byte, the first in the lowest. Each step halves every lane at
 * once, dividing by a multiplication and a shift. */
BLC_INLINE uint64_t blc_eight_digits(uint32_t value)
{
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007f;
    uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;
    return tens | (twos - tens * 10) << 8;
}

/* Writes all eight characters, lowest byte first, and keeps `count` of them. */
BLC_INLINE char *blc_put_word(char *to, uint64_t characters, unsigned count)
{
    characters = htole64(characters);
    memcpy(to, &characters, sizeof characters);
    return to + count;
}

/* The last `count` (1 to 8) digits of a value below 10^8. */
BLC_INLINE char *blc_put_last_digits(char *to, uint32_t value, unsigned count)
{
    return blc_put_word(to, (blc_eight_digits(value) | BLC_ASCII_ZEROS) >> (64 - 8 * count), count);
}

/* "AA:BB:CC" of three values below 100, with any separator. */
BLC_INLINE char *blc_put_three_pairs(char *to, uint32_t a, uint32_t b, uint32_t c, uint8_t separator)
{
    uint64_t twos = a | (uint64_t)b << 24 | (uint64_t)c << 48;
    uint64_t tens = twos * 103 >> 10 & 0x000f00000f00000f;
    uint64_t frame = 0x3030003030003030 | separator * UINT64_C(0x0000010000010000);
    return blc_put_word(to, tens | (twos - tens * 10) << 8 | frame, 8);
}

/* YYYY-MM-DD */
BLC_INLINE char *blc_put_date(char *to, uint32_t year, uint32_t month, uint32_t day)
{
    to[0] = (char)('0' + year / 1000);
    to[1] = (char)('0' + year / 100 % 10);
    return blc_put_three_pairs(to + 2, year % 100, month, day, '-');
}

#endif

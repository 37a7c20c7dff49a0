/* A DECIMAL is stored in big-endian groups of nine digits, counted from the point in both directions. A short
 * group, at either end, takes only the bytes that it needs. A negative value has every bit inverted, and then
 * the top bit of any value is flipped so that memcmp sorts it. */
#include "base/digits.h"
#include "base/number.h"
#include "value/scalar.h"

enum { GROUP_DIGITS = 9, MOST_DIGITS = 81 }; /* the server's own arithmetic holds nine groups */

typedef struct group_reader {
    const uint8_t *next;
    uint32_t inversion; /* all ones for a negative value */
    uint32_t next_flip; /* the same, but with the top bit flipped until the first group is read */
    uint32_t seen;      /* nonzero once any digit is */
} group_reader;

/* False if the group has more digits than it may. */
BLC_INLINE bool read_group(group_reader *reader, unsigned digits, uint32_t *group)
{
    const uint8_t *from = reader->next;
    size_t size = digits >= 7 ? 4 : digits >= 5 ? 3 : digits >= 3 ? 2 : 1;
    *group = (__builtin_bswap32((uint32_t)blc_load_le(from, size)) ^ reader->next_flip) >> (32 - 8 * size);
    reader->next += size;
    reader->next_flip = reader->inversion;
    reader->seen |= *group;
    return *group < blc_powers_of_ten[digits];
}

char *blc_put_decimal(char *to, const uint8_t *stored, unsigned precision, unsigned scale)
{
    if (precision == 0 || precision > MOST_DIGITS || scale > precision)
        return NULL;
    bool negative = !(stored[0] & 0x80);
    uint32_t inversion = negative ? UINT32_MAX : 0, group;
    group_reader reader = {stored, inversion, inversion ^ 1U << 31, 0};
    char *start = to;
    *to = '-';
    to += negative;

    for (unsigned left = precision - scale, digits = (left + GROUP_DIGITS - 1) % GROUP_DIGITS + 1; left > 0;
         left -= digits, digits = GROUP_DIGITS) {
        bool started = reader.seen != 0;
        if (!read_group(&reader, digits, &group))
            return NULL;
        if (started)
            to = blc_put_padded(to, group, GROUP_DIGITS);
        else if (group != 0)
            to = blc_put_unsigned(to, group);
    }
    if (!reader.seen)
        *to++ = '0';
    *to = '.';
    to += scale > 0;
    for (unsigned left = scale, digits; left > 0; left -= digits) {
        digits = left < GROUP_DIGITS ? left : GROUP_DIGITS;
        if (!read_group(&reader, digits, &group))
            return NULL;
        to = blc_put_padded(to, group, digits);
    }
    if (BLC_UNLIKELY(negative && !reader.seen)) /* the server reads minus zero as zero */
        memmove(start, start + 1, (size_t)(--to - start));
    return to;
}

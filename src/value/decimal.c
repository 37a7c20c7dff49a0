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
    uint32_t flip;      /* the top bit, until the first group is read */
    uint32_t seen;      /* nonzero once any digit is */
    bool impossible;
} group_reader;

BLC_INLINE uint32_t read_group(group_reader *reader, unsigned digits)
{
    static const uint8_t sizes[GROUP_DIGITS + 1] = {0, 1, 1, 2, 2, 3, 3, 4, 4, 4};
    const uint8_t *from = reader->next;
    unsigned size = sizes[digits];
    uint64_t bits = size == 4   ? blc_load_be(from, 4)
                    : size == 1 ? (uint64_t)from[0] << 24
                                : blc_load_be(from, 2) << 16 | (uint64_t)from[size - 1] << 8;
    uint32_t group = ((uint32_t)bits ^ reader->inversion ^ reader->flip) >> (32 - 8 * size);
    reader->next += size;
    reader->flip = 0;
    reader->seen |= group;
    reader->impossible |= group >= blc_powers_of_ten[digits];
    return group;
}

char *blc_put_decimal(char *to, const uint8_t *stored, unsigned precision, unsigned scale)
{
    if (precision == 0 || precision > MOST_DIGITS || scale > precision)
        return NULL;
    bool negative = !(stored[0] & 0x80);
    group_reader reader = {.next = stored, .inversion = negative ? UINT32_MAX : 0, .flip = 1U << 31};
    char *start = to;
    *to = '-';
    to += negative;

    for (unsigned left = precision - scale, digits; left > 0; left -= digits) {
        digits = (left - 1) % GROUP_DIGITS + 1;
        bool started = reader.seen != 0;
        uint32_t group = read_group(&reader, digits);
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
        to = blc_put_padded(to, read_group(&reader, digits), digits);
    }
    if (BLC_UNLIKELY(negative && !reader.seen)) /* the server reads minus zero as zero */
        memmove(start, start + 1, (size_t)(--to - start));
    return reader.impossible ? NULL : to;
}

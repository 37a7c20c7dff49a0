#include "schema/ddl/name.h"

/* Of the characters that take two bytes. */
static unsigned lower_case(unsigned code)
{
    static const struct capitals {
        uint16_t first, last, step;
        int16_t distance;
    } ranges[] = {
        {0xc0, 0xd6, 1, 32},   {0xd8, 0xde, 1, 32},   {0x100, 0x12e, 2, 1},    {0x132, 0x136, 2, 1},
        {0x139, 0x147, 2, 1},  {0x14a, 0x176, 2, 1},  {0x178, 0x178, 1, -121}, {0x179, 0x17d, 2, 1},
        {0x218, 0x21e, 2, 1},  {0x386, 0x386, 1, 38}, {0x388, 0x38a, 1, 37},   {0x38c, 0x38c, 1, 64},
        {0x38e, 0x38f, 1, 63}, {0x391, 0x3ab, 1, 32}, {0x400, 0x40f, 1, 80},   {0x410, 0x42f, 1, 32},
        {0x460, 0x480, 2, 1},  {0x48c, 0x4be, 2, 1},
    };
    for (const struct capitals *range = ranges; range < ranges + BLC_COUNT(ranges); range++)
        if (code >= range->first && code <= range->last && (code - range->first) % range->step == 0)
            return (unsigned)((int)code + range->distance);
    return code;
}

/* Steps over a character of two bytes, or else one byte. Gives it in lower case, the first byte highest. */
BLC_INLINE unsigned next_folded(const char **name)
{
    const uint8_t *at = (const uint8_t *)(*name)++;
    if (at[0] < 0xc2 || at[0] > 0xdf || (at[1] & 0xc0) != 0x80)
        return at[0] >= 'A' && at[0] <= 'Z' ? at[0] | 0x20U : at[0];
    ++*name;
    unsigned code = lower_case((at[0] & 0x1fU) << 6 | (at[1] & 0x3fU));
    return 0xc080 | code >> 6 << 8 | (code & 0x3f);
}

char *blc_put_folded(char *to, const char *name)
{
    for (uint8_t byte; (byte = (uint8_t)*name) - 1U < 0x7f; name++)
        *to++ = (char)(byte - (unsigned)'A' < 26 ? byte | 0x20 : byte);
    for (unsigned folded; (folded = next_folded(&name)) != 0;) {
        if (folded > UINT8_MAX)
            *to++ = (char)(folded >> 8);
        *to++ = (char)folded;
    }
    return to;
}

bool blc_names_match(const char *a, const char *b)
{
    for (;;) {
        for (; *a == *b && (uint8_t)*a - 1U < 0x7f; a++)
            b++;
        unsigned folded = next_folded(&a);
        if (folded != next_folded(&b))
            return false;
        if (folded == 0)
            return true;
    }
}

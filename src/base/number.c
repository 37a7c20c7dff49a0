#include "base/number.h"

#include "base/digits.h"

const uint64_t blc_powers_of_ten[20] = {
    1,
    10,
    100,
    1000,
    10000,
    100000,
    1000000,
    10000000,
    100000000,
    1000000000,
    10000000000,
    100000000000,
    1000000000000,
    10000000000000,
    100000000000000,
    1000000000000000,
    10000000000000000,
    100000000000000000,
    1000000000000000000,
    10000000000000000000U,
};

enum { GROUP = 100000000 };

/* A value below GROUP without its leading zeros. No branch depends on its length. */
BLC_INLINE char *put_first_group(char *to, uint32_t value)
{
    uint64_t digits = blc_eight_digits(value);
    unsigned zeros = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    return blc_put_word(to, (digits | BLC_ASCII_ZEROS) >> 8 * zeros, 8 - zeros);
}

BLC_INLINE char *put_unsigned(char *to, uint64_t value)
{
    if (BLC_LIKELY(value < GROUP))
        return put_first_group(to, (uint32_t)value);
    uint64_t upper = value / GROUP;
    if (upper < GROUP) {
        to = put_first_group(to, (uint32_t)upper);
    } else {
        to = put_first_group(to, (uint32_t)(upper / GROUP));
        to = blc_put_last_digits(to, (uint32_t)(upper % GROUP), 8);
    }
    return blc_put_last_digits(to, (uint32_t)(value % GROUP), 8);
}

char *blc_put_unsigned(char *to, uint64_t value)
{
    return put_unsigned(to, value);
}

char *blc_put_signed(char *to, int64_t value)
{
    *to = '-';
    return put_unsigned(to + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

char *blc_put_padded(char *to, uint32_t value, unsigned digits)
{
    if (digits <= 8)
        return blc_put_last_digits(to, value, digits);
    *to = (char)('0' + value / GROUP);
    return blc_put_last_digits(to + 1, value % GROUP, 8);
}

/* The shortest decimal form of a binary float, by Raffaello Giulietti's "The Schubfach way to render
 * doubles".
 *
 * The reals that round to a float make an interval. Measured in the largest power of ten that is no wider
 * than it, the interval holds at least one integer and at most one multiple of ten. That multiple is the
 * shortest form if it exists; otherwise the integer nearest to the float is. */
#include "base/digits.h"
#include "base/number.h"
#include "base/powers.h"

/* digits * 10^exponent */
typedef struct decimal {
    uint64_t digits;
    int exponent;
} decimal;

typedef struct product {
    uint64_t high, low;
} product;

BLC_INLINE product multiply(uint64_t a, uint64_t b)
{
#ifdef __SIZEOF_INT128__
    return (product){(uint64_t)(__extension__(unsigned __int128) a * b >> 64), a * b};
#else
    uint64_t first = (a >> 32) * (uint32_t)b + ((uint64_t)(uint32_t)a * (uint32_t)b >> 32);
    uint64_t second = (b >> 32) * (uint32_t)a + (uint32_t)first;
    return (product){(a >> 32) * (b >> 32) + (first >> 32) + (second >> 32), a * b};
#endif
}

/* value * power / 2^128, made odd if it is inexact. So it compares with even numbers as the exact one would.
 */
BLC_INLINE uint64_t scale(uint64_t value, const uint64_t power[2])
{
    product upper = multiply(value, power[0]);
    uint64_t fraction = upper.low + multiply(value, power[1]).high;
    return (upper.high + (fraction < upper.low)) | (fraction > 1);
}

/* Of significand * 2^exponent. It is `lopsided` if the float below is half as far away as the one above. */
BLC_INLINE decimal shortest(uint64_t significand, int exponent, bool lopsided)
{
    enum { LOG10_OF_2 = 1262611, LOG10_OF_4_THIRDS = 524031, LOG2_OF_10 = 1741647 }; /* 22, 22, 19 bits */
    int unit = (exponent * LOG10_OF_2 - (lopsided ? LOG10_OF_4_THIRDS : 0)) >> 22;
    int shift = exponent + (-unit * LOG2_OF_10 >> 19) + 1;
    const uint64_t *power = blc_wide_powers[-unit - BLC_FIRST_POWER];

    /* In quarters of the unit. Ties round to even, so an odd significand does not own its bounds. */
    uint64_t open = significand & 1;
    uint64_t lowest = scale((4 * significand - 2 + lopsided) << shift, power) + open;
    uint64_t middle = scale(4 * significand << shift, power);
    uint64_t highest = scale((4 * significand + 2) << shift, power) - open;

    /* Which of these holds is a toss-up, so none is a branch. */
    uint64_t below = middle / 4, tens = below / 10;
    uint64_t ten_down = lowest <= 40 * tens, ten_up = 40 * tens + 40 <= highest, is_ten = ten_down ^ ten_up;
    uint64_t down = lowest <= 4 * below, up = 4 * below + 4 <= highest;
    uint64_t nearer_up = middle + (below & 1) > 4 * below + 2;
    uint64_t nearest = below + ((up & ~down) | (nearer_up & ~(down ^ up)));
    return (decimal){nearest ^ ((nearest ^ (tens + ten_up)) & -is_ten), unit + (int)is_ten};
}

BLC_INLINE void drop_zeros(decimal *number, uint64_t divisor, int count)
{
    if (number->digits % divisor == 0) {
        number->digits /= divisor;
        number->exponent += count;
    }
}

BLC_INLINE int count_digits(uint64_t value)
{
    int at_least = (64 - __builtin_clzll(value)) * 1233 >> 12;
    return at_least + (value >= blc_powers_of_ten[at_least]);
}

static char *put_scientific(char *to, uint64_t digits, int exponent)
{
    char *end = blc_put_unsigned(to + 1, digits);
    to[0] = to[1];
    to[1] = '.';
    end -= digits < 10;
    *end++ = 'e';
    return blc_put_signed(end, exponent);
}

/* `point` is the number of digits before the point, or minus the number of zeros after it. */
static char *put_positional(char *to, decimal number, int point)
{
    if (point <= 0) {
        BLC_PUT(to, "0.000000");
        return blc_put_unsigned(to + 2 - point, number.digits);
    }
    if (number.exponent >= 0) {
        memset(to, '0', 24);
        memset(blc_put_unsigned(to, number.digits), '0', 4);
        return to + point;
    }
    char *end = blc_put_unsigned(to + 1, number.digits);
    for (int i = 0; i < point; i++)
        to[i] = to[i + 1];
    to[point] = '.';
    return end;
}

BLC_INLINE char *put_binary(char *to, uint64_t bits, int fraction_bits, int exponent_bits, bool with_exponent)
{
    enum { LEAST_POINT = -5, GREATEST_POINT = 21 }; /* where JavaScript turns to an exponent */
    uint64_t fraction = bits & ((UINT64_C(1) << fraction_bits) - 1);
    int biased = (int)(bits >> fraction_bits) & ((1 << exponent_bits) - 1);
    int bias = (1 << (exponent_bits - 1)) - 1 + fraction_bits;

    *to = '-';
    to += bits >> (fraction_bits + exponent_bits);
    if (biased == 0 && fraction == 0)
        return with_exponent ? BLC_PUT(to, "0e0") : BLC_PUT(to, "0");

    decimal number = shortest(fraction | (uint64_t)(biased > 0) << fraction_bits,
                              biased + (biased == 0) - bias, fraction == 0 && biased > 1);
    if (number.digits % 10 == 0) { /* it has at most 16 digits, so 15 zeros */
        drop_zeros(&number, 100000000, 8);
        drop_zeros(&number, 10000, 4);
        drop_zeros(&number, 100, 2);
        drop_zeros(&number, 10, 1);
    }
    int point = count_digits(number.digits) + number.exponent;
    if (point < LEAST_POINT || point > GREATEST_POINT)
        return put_scientific(to, number.digits, point - 1);
    to = put_positional(to, number, point);
    return with_exponent ? BLC_PUT(to, "e0") : to;
}

static char *put_double(char *to, double value, bool with_exponent)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return put_binary(to, bits, 52, 11, with_exponent);
}

char *blc_put_double(char *to, double value)
{
    return put_double(to, value, false);
}

char *blc_put_sql_double(char *to, double value)
{
    return put_double(to, value, true);
}

char *blc_put_float(char *to, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return put_binary(to, bits, 23, 8, false);
}

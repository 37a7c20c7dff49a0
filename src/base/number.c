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

#define TRIPLE(a, b, c) '0' + (a), '0' + (b), '0' + (c), (a) ? 0 : (b) ? 1 : 2
#define TEN_TRIPLES(a, b)                                                                                    \
    TRIPLE(a, b, 0), TRIPLE(a, b, 1), TRIPLE(a, b, 2), TRIPLE(a, b, 3), TRIPLE(a, b, 4), TRIPLE(a, b, 5),    \
        TRIPLE(a, b, 6), TRIPLE(a, b, 7), TRIPLE(a, b, 8), TRIPLE(a, b, 9)
#define HUNDRED(a)                                                                                           \
    TEN_TRIPLES(a, 0), TEN_TRIPLES(a, 1), TEN_TRIPLES(a, 2), TEN_TRIPLES(a, 3), TEN_TRIPLES(a, 4),           \
        TEN_TRIPLES(a, 5), TEN_TRIPLES(a, 6), TEN_TRIPLES(a, 7), TEN_TRIPLES(a, 8), TEN_TRIPLES(a, 9)

const char blc_triples[] = {HUNDRED(0), HUNDRED(1), HUNDRED(2), HUNDRED(3), HUNDRED(4), HUNDRED(5),
                            HUNDRED(6), HUNDRED(7), HUNDRED(8), HUNDRED(9), 0,          0};

enum { THOUSAND = 1000, MILLION = 1000000, BILLION = 1000000000 };

/* `count` digits of the first triple, or with 0 as many as it has. */
BLC_INLINE char *put_first(char *to, size_t value, unsigned count)
{
    return blc_put_triple(to, value, count ? count : 3U - (uint8_t)blc_triples[4 * value + 3]);
}

BLC_INLINE char *put_two_triples(char *to, uint32_t value, unsigned first_count)
{
    return blc_put_triple(put_first(to, value / THOUSAND, first_count), value % THOUSAND, 3);
}

BLC_INLINE char *put_three_triples(char *to, uint32_t value, unsigned first_count)
{
    return blc_put_triple(put_two_triples(to, value / THOUSAND, first_count), value % THOUSAND, 3);
}

BLC_INLINE char *put_below_billion(char *to, uint32_t value)
{
    return value < THOUSAND  ? put_first(to, value, 0)
           : value < MILLION ? put_two_triples(to, value, 0)
                             : put_three_triples(to, value, 0);
}

char *blc_put_unsigned(char *to, uint64_t value)
{
    if (BLC_LIKELY(value < BILLION))
        return put_below_billion(to, (uint32_t)value);
    uint64_t upper = value / BILLION;
    to = upper < BILLION
             ? put_below_billion(to, (uint32_t)upper)
             : put_three_triples(put_first(to, (size_t)(upper / BILLION), 0), (uint32_t)(upper % BILLION), 3);
    return put_three_triples(to, (uint32_t)(value % BILLION), 3);
}

char *blc_put_padded(char *to, uint32_t value, unsigned digits)
{
    return digits <= 3   ? blc_put_triple(to, value, digits)
           : digits <= 6 ? put_two_triples(to, value, digits - 3)
                         : put_three_triples(to, value, digits - 6);
}

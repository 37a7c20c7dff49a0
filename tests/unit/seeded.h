/* cmocka, and what seeded property tests share. */
#ifndef BLC_TESTS_SEEDED_H
#define BLC_TESTS_SEEDED_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/buffer.h"

/* SplitMix64: the same numbers on every machine. */
static inline uint64_t next_random(uint64_t *seed)
{
    uint64_t mixed = *seed += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}

static inline size_t random_below(uint64_t *seed, size_t limit)
{
    return limit ? (size_t)(next_random(seed) % limit) : 0;
}

static inline void fill_randomly(uint64_t *seed, uint8_t *to, size_t size)
{
    for (size_t i = 0; i < size; i++)
        to[i] = (uint8_t)next_random(seed);
}

/* Of a blc_put function that wrote from `start` to `end`. */
static inline void assert_put(char *start, char *end, const char *expected)
{
    assert_non_null(end);
    *end = '\0';
    assert_string_equal(start, expected);
}

static inline void assert_same_bytes(blc_bytes actual, blc_bytes expected)
{
    assert_int_equal(actual.size, expected.size);
    assert_true(blc_bytes_equal(actual, expected));
}

#endif

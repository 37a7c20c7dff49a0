/* A borrowed run of bytes. */
#ifndef BLC_BASE_BYTES_H
#define BLC_BASE_BYTES_H

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define BLC_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define BLC_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define BLC_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define BLC_INLINE static inline __attribute__((always_inline))
/* Keeps a rarer or heavier case out of its caller, whose other cases then have fewer registers to save. */
#define BLC_OUTLINE static __attribute__((noinline))

typedef struct blc_bytes {
    const uint8_t *data; /* may be NULL when size is 0 */
    size_t size;
} blc_bytes;

#define BLC_LITERAL(text) ((blc_bytes){(const uint8_t *)(text), sizeof(text) - 1})

/* The two arguments of a "%.*s", cut to a length that suits a message. */
#define BLC_SHOW(bytes) (int)((bytes).size < 120 ? (bytes).size : 120), (const char *)(bytes).data

static inline blc_bytes blc_bytes_of(const char *text)
{
    return (blc_bytes){(const uint8_t *)text, strlen(text)};
}

static inline blc_bytes blc_bytes_between(const uint8_t *start, const uint8_t *end)
{
    return (blc_bytes){start, (size_t)(end - start)};
}

static inline bool blc_bytes_contain(blc_bytes bytes, blc_bytes part)
{
    return bytes.size >= part.size && memmem(bytes.data, bytes.size, part.data, part.size) != NULL;
}

static inline bool blc_bytes_are_zero(blc_bytes bytes)
{
    return bytes.size == 0 || (bytes.data[0] == 0 && memcmp(bytes.data, bytes.data + 1, bytes.size - 1) == 0);
}

/* Unsigned integers of 0 to 8 bytes, from memory whose bounds the caller has checked. An odd size is two
 * loads that overlap. */
BLC_INLINE uint64_t blc_load_le(const uint8_t *from, size_t size)
{
    if (size == sizeof(uint64_t)) {
        uint64_t whole;
        memcpy(&whole, from, sizeof whole);
        return le64toh(whole);
    }
    if (size >= sizeof(uint32_t)) {
        uint32_t low, high;
        memcpy(&low, from, sizeof low);
        memcpy(&high, from + size - sizeof high, sizeof high);
        return le32toh(low) | (uint64_t)le32toh(high) << 8 * (size - sizeof high);
    }
    if (size >= sizeof(uint16_t)) {
        uint16_t low;
        memcpy(&low, from, sizeof low);
        return le16toh(low) | (size == sizeof low ? 0 : (uint64_t)from[2] << 16);
    }
    return size > 0 ? from[0] : 0;
}

BLC_INLINE uint64_t blc_load_be(const uint8_t *from, size_t size)
{
    return size == 0 ? 0 : __builtin_bswap64(blc_load_le(from, size)) >> (64 - 8 * size);
}

BLC_INLINE bool blc_same_ends(const uint8_t *a, const uint8_t *b, size_t size, size_t part)
{
    return blc_load_le(a, part) == blc_load_le(b, part) &&
           blc_load_le(a + size - part, part) == blc_load_le(b + size - part, part);
}

/* Short runs and literals are compared a word at a time: a call would be all their cost, and a compiler makes
 * one even for a literal wherever it guesses that code is rarely run. */
BLC_INLINE bool blc_same_memory(const uint8_t *a, const uint8_t *b, size_t size)
{
    enum { WORD = sizeof(uint64_t), LONGEST_LITERAL = 6 * WORD };
    if (size <= WORD) {
        return size == WORD ? blc_same_ends(a, b, size, WORD)
               : size >= 4  ? blc_same_ends(a, b, size, 4)
               : size >= 2  ? blc_same_ends(a, b, size, 2)
                            : size == 0 || *a == *b;
    }
    if (!__builtin_constant_p(size) || size > LONGEST_LITERAL)
        return memcmp(a, b, size) == 0;
#pragma GCC unroll 6
    for (size_t at = 0; at < size - WORD; at += WORD)
        if (blc_load_le(a + at, WORD) != blc_load_le(b + at, WORD))
            return false;
    return blc_load_le(a + size - WORD, WORD) == blc_load_le(b + size - WORD, WORD);
}

BLC_INLINE bool blc_bytes_equal(blc_bytes a, blc_bytes b)
{
    return a.size == b.size && blc_same_memory(a.data, b.data, b.size);
}

BLC_INLINE bool blc_bytes_start_with(blc_bytes bytes, blc_bytes prefix)
{
    return bytes.size >= prefix.size && blc_same_memory(bytes.data, prefix.data, prefix.size);
}

BLC_INLINE bool blc_bytes_end_with(blc_bytes bytes, blc_bytes suffix)
{
    return bytes.size >= suffix.size &&
           blc_same_memory(bytes.data + bytes.size - suffix.size, suffix.data, suffix.size);
}

BLC_INLINE void blc_store_le(uint8_t *to, uint64_t value, size_t size)
{
    value = htole64(value);
    memcpy(to, &value, size);
}

/* Bit `index` of a bitmap whose first bit is the lowest of its first byte. */
static inline bool blc_bit(const uint8_t *bitmap, size_t index)
{
    return bitmap[index / 8] >> index % 8 & 1;
}

#endif

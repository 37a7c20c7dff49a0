/* A borrowed run of bytes. */
#ifndef BLC_BASE_BYTES_H
#define BLC_BASE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define BLC_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define BLC_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define BLC_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define BLC_INLINE static inline __attribute__((always_inline))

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

static inline bool blc_bytes_equal(blc_bytes a, blc_bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

BLC_INLINE bool blc_bytes_start_with(blc_bytes bytes, blc_bytes prefix)
{
    return bytes.size >= prefix.size && memcmp(bytes.data, prefix.data, prefix.size) == 0;
}

BLC_INLINE bool blc_bytes_end_with(blc_bytes bytes, blc_bytes suffix)
{
    return bytes.size >= suffix.size &&
           memcmp(bytes.data + bytes.size - suffix.size, suffix.data, suffix.size) == 0;
}

static inline bool blc_bytes_contain(blc_bytes bytes, blc_bytes part)
{
    return bytes.size >= part.size && memmem(bytes.data, bytes.size, part.data, part.size) != NULL;
}

static inline bool blc_bytes_are_zero(blc_bytes bytes)
{
    return bytes.size == 0 || (bytes.data[0] == 0 && memcmp(bytes.data, bytes.data + 1, bytes.size - 1) == 0);
}

/* Unsigned integers of 0 to 8 bytes, from memory whose bounds the caller has checked. */
BLC_INLINE uint64_t blc_load_le(const uint8_t *from, size_t size)
{
    uint64_t value = 0;
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    if (__builtin_constant_p(size)) {
        memcpy(&value, from, size);
        return value;
    }
#endif
    for (size_t i = size; i > 0; i--)
        value = value << 8 | from[i - 1];
    return value;
}

BLC_INLINE uint64_t blc_load_be(const uint8_t *from, size_t size)
{
    return size == 0 ? 0 : __builtin_bswap64(blc_load_le(from, size)) >> (64 - 8 * size);
}

static inline void blc_store_le(uint8_t *to, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        to[i] = (uint8_t)(value >> 8 * i);
}

/* Bit `index` of a bitmap whose first bit is the lowest of its first byte. */
static inline bool blc_bit(const uint8_t *bitmap, size_t index)
{
    return bitmap[index / 8] >> index % 8 & 1;
}

#endif

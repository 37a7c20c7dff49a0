/* The one bounds-checked reader of input bytes.
 *
 * A read past the end yields zero or nothing and sets `overrun`, which stays set. So a decoder reads a
 * whole structure and checks once, before it acts on what it read. */
#ifndef BLC_BASE_CURSOR_H
#define BLC_BASE_CURSOR_H

#include "base/bytes.h"
#include "base/vector.h"

typedef struct blc_cursor {
    const uint8_t *next;
    size_t left;
    bool overrun;
} blc_cursor;

static inline blc_cursor blc_cursor_over(blc_bytes bytes)
{
    return (blc_cursor){bytes.data ? bytes.data : (const uint8_t *)"", bytes.size, false};
}

/* What has not been read yet. */
static inline blc_bytes blc_cursor_rest(const blc_cursor *cursor)
{
    return (blc_bytes){cursor->next, cursor->left};
}

BLC_INLINE blc_bytes blc_cursor_take(blc_cursor *cursor, uint64_t size)
{
    blc_bytes taken = {cursor->next, 0};
    if (BLC_UNLIKELY(size > cursor->left)) {
        cursor->overrun = true;
        cursor->left = 0;
        return taken;
    }
    taken.size = (size_t)size;
    cursor->next += size;
    cursor->left -= taken.size;
    return taken;
}

BLC_INLINE void blc_cursor_skip(blc_cursor *cursor, uint64_t size)
{
    (void)blc_cursor_take(cursor, size);
}

/* An unsigned integer of up to 8 bytes, little-endian. */
BLC_INLINE uint64_t blc_cursor_le(blc_cursor *cursor, size_t size)
{
    blc_bytes bytes = blc_cursor_take(cursor, size);
    return bytes.size == size ? blc_load_le(bytes.data, size) : 0;
}

BLC_INLINE uint64_t blc_cursor_be(blc_cursor *cursor, size_t size)
{
    blc_bytes bytes = blc_cursor_take(cursor, size);
    return bytes.size == size ? blc_load_be(bytes.data, size) : 0;
}

BLC_INLINE uint8_t blc_cursor_u8(blc_cursor *cursor)
{
    return (uint8_t)blc_cursor_le(cursor, 1);
}

BLC_INLINE uint16_t blc_cursor_u16(blc_cursor *cursor)
{
    return (uint16_t)blc_cursor_le(cursor, 2);
}

BLC_INLINE uint32_t blc_cursor_u32(blc_cursor *cursor)
{
    return (uint32_t)blc_cursor_le(cursor, 4);
}

/* The protocol's packed integer: one byte below 251, else 252, 253 or 254 and then 2, 3 or 8 bytes. */
BLC_INLINE uint64_t blc_cursor_packed(blc_cursor *cursor)
{
    uint8_t first = blc_cursor_u8(cursor);
    if (BLC_LIKELY(first < 251))
        return first;
    if (first == 251 || first == 255)
        blc_cursor_skip(cursor, UINT64_MAX);
    return blc_cursor_le(cursor, first == 252 ? 2 : first == 253 ? 3 : 8);
}

/* Steps over `text` if it comes next. */
BLC_INLINE bool blc_cursor_accept(blc_cursor *cursor, blc_bytes text)
{
    if (!blc_bytes_start_with(blc_cursor_rest(cursor), text))
        return false;
    cursor->next += text.size;
    cursor->left -= text.size;
    return true;
}

#define BLC_ACCEPT(cursor, literal) blc_cursor_accept(cursor, BLC_LITERAL(literal))

/* The next byte without taking it, or -1 at the end. */
BLC_INLINE int blc_cursor_peek(const blc_cursor *cursor)
{
    return cursor->left > 0 ? *cursor->next : -1;
}

BLC_INLINE void blc_cursor_skip_blanks(blc_cursor *cursor)
{
    for (; cursor->left > 0 && *cursor->next <= ' ' && (*cursor->next == '\t' || *cursor->next == ' ');
         cursor->left--)
        cursor->next++;
}

/* The run of decimal digits, which may be empty. */
BLC_INLINE blc_bytes blc_cursor_digits(blc_cursor *cursor)
{
    size_t count = 0;
    while (count < cursor->left && cursor->next[count] - (unsigned)'0' <= 9)
        count++;
    return blc_cursor_take(cursor, count);
}

#if BLC_VECTOR

/* The digits that start the 16 bytes at `at`: how many there are, and their value. Every x86-64 has these
 * instructions. */
BLC_INLINE size_t blc_leading_digits(const uint8_t *at, uint64_t *value)
{
    static const int64_t first_bytes[] = {-1, -1, 0, 0};
    /* Of 5^(16 - N), modulo 2^64. */
    static const uint64_t inverses[] = {0xe4a4d1417cd9a041,
                                        0x7738164770402145,
                                        0x54186f653140a659,
                                        0xa47a2cf9f6433fbd,
                                        0x3662e0e1cf503eb1,
                                        0xfee64690c913975,
                                        0x4fa7f60d3ed61f49,
                                        0x8e47ce423a2e9c6d,
                                        0xc767074b22e90e21,
                                        0xe5032477ae8d46a5,
                                        0x790fb65668c26139,
                                        0x5d4e8fb00bcbe61d,
                                        0xd288ce703afb7e91,
                                        0x1cac083126e978d5,
                                        0x8f5c28f5c28f5c29,
                                        0xcccccccccccccccd,
                                        0x1};
    __m128i digits = _mm_sub_epi8(_mm_loadu_si128((const void *)at), _mm_set1_epi8('0'));
    unsigned count = (unsigned)__builtin_ctz(
        (unsigned)_mm_movemask_epi8(_mm_adds_epu8(digits, _mm_set1_epi8(0x80 - 10))) | 1 << 16);
    digits = _mm_and_si128(digits, _mm_loadu_si128((const void *)((const char *)first_bytes + (16 - count))));
    __m128i twos = _mm_srli_epi16(_mm_mullo_epi16(digits, _mm_set1_epi16(10 << 8 | 1)), 8);
    __m128i fours = _mm_madd_epi16(twos, _mm_set1_epi32(1 << 16 | 100));
    uint64_t eights = (uint64_t)_mm_cvtsi128_si64(
        _mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10000)));
    /* That is the value with zeros up to the 16th place, which an exact division takes off. */
    *value = (((uint32_t)eights * UINT64_C(100000000) + (eights >> 32)) >> (16 - count)) * inverses[count];
    return count;
}

#endif

/* A decimal number. False, with the cursor unmoved, if there is no digit or it needs over 64 bits. */
BLC_INLINE bool blc_cursor_number(blc_cursor *cursor, uint64_t *number)
{
    enum { AT_ONCE = 16, ALWAYS_FITS = 19 };
    uint64_t value = 0;
    size_t count = 0;
    bool ended = false;
#if BLC_VECTOR
    if (cursor->left >= AT_ONCE)
        ended = (count = blc_leading_digits(cursor->next, &value)) < AT_ONCE;
#endif
    if (!ended) {
        size_t safe = cursor->left < ALWAYS_FITS ? cursor->left : ALWAYS_FITS;
        unsigned digit;
        for (; count < safe && (digit = cursor->next[count] - (unsigned)'0') <= 9; count++)
            value = value * 10 + digit;
        for (; BLC_UNLIKELY(count >= ALWAYS_FITS) && count < cursor->left &&
               (digit = cursor->next[count] - (unsigned)'0') <= 9;
             count++)
            if (__builtin_mul_overflow(value, 10U, &value) || __builtin_add_overflow(value, digit, &value))
                return false;
    }
    cursor->next += count;
    cursor->left -= count;
    *number = value;
    return count > 0;
}

/* The bytes before the next `stop`, which is stepped over too; all that is left if there is none. */
static inline blc_bytes blc_cursor_until(blc_cursor *cursor, uint8_t stop)
{
    const uint8_t *found = memchr(cursor->next, stop, cursor->left);
    blc_bytes taken = blc_cursor_take(cursor, found ? (size_t)(found - cursor->next) : cursor->left);
    blc_cursor_skip(cursor, found ? 1 : 0);
    return taken;
}

#endif

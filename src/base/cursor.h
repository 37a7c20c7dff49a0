/* The one bounds-checked reader of input bytes.
 *
 * A read past the end yields zero or nothing and sets `overrun`, which stays set. So a decoder reads a
 * whole structure and checks once, before it acts on what it read. */
#ifndef BLC_BASE_CURSOR_H
#define BLC_BASE_CURSOR_H

#include "base/bytes.h"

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
    for (; cursor->left > 0 && (*cursor->next == ' ' || *cursor->next == '\t'); cursor->left--)
        cursor->next++;
}

/* The value of the digits, 0 to 9, in the eight bytes of a little-endian word. */
BLC_INLINE uint64_t blc_join_digits(uint64_t digits)
{
    digits = (digits * (10 << 8 | 1)) >> 8 & 0x00ff00ff00ff00ff;
    digits = (digits * (100 << 16 | 1)) >> 16 & 0x0000ffff0000ffff;
    return (digits * (10000ULL << 32 | 1)) >> 32;
}

/* The digits that start the eight bytes at `at`: how many there are, and their value. */
BLC_INLINE size_t blc_leading_digits(const uint8_t *at, uint64_t *value)
{
    uint64_t digits = blc_load_le(at, 8) - 0x3030303030303030;
    uint64_t others = (digits | (digits + 0x7676767676767676)) & 0x8080808080808080;
    size_t count = others ? (size_t)__builtin_ctzll(others) / 8 : 8;
    *value = count > 0 ? blc_join_digits(digits << 8 * (8 - count)) : 0;
    return count;
}

/* A decimal number. False, with the cursor unmoved, if there is no digit or it needs over 64 bits. */
BLC_INLINE bool blc_cursor_number(blc_cursor *cursor, uint64_t *number)
{
    uint64_t value = 0, more;
    size_t count = cursor->left >= 8 ? blc_leading_digits(cursor->next, &value) : 0;
    if (count == 8 && cursor->left >= 16 && cursor->next[15] <= '9' && cursor->next[15] >= '0' &&
        blc_leading_digits(cursor->next + 8, &more) == 8) {
        value = value * 100000000 + more;
        count = 16;
    }
    for (unsigned digit; count < cursor->left && (digit = cursor->next[count] - (unsigned)'0') <= 9; count++)
        if (BLC_UNLIKELY(__builtin_mul_overflow(value, 10U, &value) ||
                         __builtin_add_overflow(value, digit, &value)))
            return false;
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

/* Finding the bytes of a set, a block at a time. */
#ifndef BLC_BASE_SCAN_H
#define BLC_BASE_SCAN_H

#include "base/bytes.h"
#include "base/vector.h"

/* Any ASCII bytes, and either all or none of the others. */
typedef struct blc_byte_set {
    uint8_t rows[16]; /* bit H of rows[L] stands for the byte H * 16 + L */
    bool high;
} blc_byte_set;

#define BLC_SET_BIT_(IS, high, low) (IS((high)*16 + (low)) ? 1 << (high) : 0)
#define BLC_SET_ROW_(IS, l)                                                                                  \
    (BLC_SET_BIT_(IS, 0, l) | BLC_SET_BIT_(IS, 1, l) | BLC_SET_BIT_(IS, 2, l) | BLC_SET_BIT_(IS, 3, l) |     \
     BLC_SET_BIT_(IS, 4, l) | BLC_SET_BIT_(IS, 5, l) | BLC_SET_BIT_(IS, 6, l) | BLC_SET_BIT_(IS, 7, l))
#define BLC_SET_ROWS_(IS, l)                                                                                 \
    BLC_SET_ROW_(IS, l), BLC_SET_ROW_(IS, (l) + 1), BLC_SET_ROW_(IS, (l) + 2), BLC_SET_ROW_(IS, (l) + 3)

/* The constant set of the bytes for which the macro IS(c) holds. */
#define BLC_BYTE_SET(IS)                                                                                     \
    {                                                                                                        \
        {BLC_SET_ROWS_(IS, 0), BLC_SET_ROWS_(IS, 4), BLC_SET_ROWS_(IS, 8), BLC_SET_ROWS_(IS, 12)}, IS(0x80)  \
    }

#define BLC_TABLE_4_(OF, c) (uint8_t) OF(c), (uint8_t)OF((c) + 1), (uint8_t)OF((c) + 2), (uint8_t)OF((c) + 3)
#define BLC_TABLE_16_(OF, c)                                                                                 \
    BLC_TABLE_4_(OF, c), BLC_TABLE_4_(OF, (c) + 4), BLC_TABLE_4_(OF, (c) + 8), BLC_TABLE_4_(OF, (c) + 12)
#define BLC_TABLE_64_(OF, c)                                                                                 \
    BLC_TABLE_16_(OF, c), BLC_TABLE_16_(OF, (c) + 16), BLC_TABLE_16_(OF, (c) + 32),                          \
        BLC_TABLE_16_(OF, (c) + 48)

/* The 256 bytes that the macro OF(c) gives. */
#define BLC_BYTE_TABLE(OF)                                                                                   \
    {                                                                                                        \
        BLC_TABLE_64_(OF, 0), BLC_TABLE_64_(OF, 64), BLC_TABLE_64_(OF, 128), BLC_TABLE_64_(OF, 192)          \
    }

static inline bool blc_byte_set_has(const blc_byte_set *set, uint8_t byte)
{
    return byte >= 0x80 ? set->high : set->rows[byte & 15] >> (byte >> 4) & 1;
}

/* The index of the first byte that is in `set`, or bytes.size. */
size_t blc_scan(blc_bytes bytes, const blc_byte_set *set);

/* blc_scan, and also copies the bytes before that index. It may write BLC_SCAN_BLOCK bytes past them. */
size_t blc_scan_copy(char *to, blc_bytes bytes, const blc_byte_set *set);

enum { BLC_SCAN_BLOCK = 32 };

extern const uint8_t blc_ascii_word_bytes[256];

/* The number of ASCII letters, digits and underscores at the start. It is inline, since words are short. */
BLC_INLINE size_t blc_scan_ascii_word(blc_bytes bytes)
{
    size_t at = 0;
#if BLC_VECTOR /* every x86-64 has these instructions */
    for (; bytes.size - at >= sizeof(__m128i); at += sizeof(__m128i)) {
        typedef uint8_t block __attribute__((vector_size(sizeof(__m128i))));
        block text = (block)_mm_loadu_si128((const void *)(bytes.data + at));
        unsigned others = (unsigned)_mm_movemask_epi8(
                              (__m128i)(((text | 0x20) - 'a' < 26) | (text - '0' < 10) | (text == '_'))) +
                          1;
        if ((uint16_t)others)
            return at + (unsigned)__builtin_ctz(others);
    }
#endif
    while (at < bytes.size && blc_ascii_word_bytes[bytes.data[at]])
        at++;
    return at;
}

enum { BLC_MARKS_REACH = 64 };

/* Bit N stands for the byte at `start` + N. */
typedef struct blc_marks {
    const uint8_t *start;
    uint64_t bits;
} blc_marks;

/* The members of `set` in the first block of BLC_MARKS_REACH bytes that has any. No bits if none has. */
blc_marks blc_scan_marks(blc_bytes bytes, const blc_byte_set *set);

enum { BLC_BREAKS_REACH = 4096, BLC_BREAKS_ROOM = BLC_BREAKS_REACH + 8 };

/* Lists the index of each LF in the first BLC_BREAKS_REACH bytes, and returns their number. */
size_t blc_scan_breaks(blc_bytes bytes, uint16_t breaks[BLC_BREAKS_ROOM]);

/* The same without AVX-512. */
size_t blc_scan_breaks_narrow(blc_bytes bytes, uint16_t breaks[BLC_BREAKS_ROOM]);

/* The twins of the vector code. */
blc_marks blc_scan_marks_portable(blc_bytes bytes, const blc_byte_set *set);
size_t blc_scan_breaks_portable(blc_bytes bytes, uint16_t breaks[BLC_BREAKS_ROOM]);
size_t blc_scan_portable(blc_bytes bytes, const blc_byte_set *set);

#endif

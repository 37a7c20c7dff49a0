/* Finding the bytes of a set, a block at a time. */
#ifndef BLC_BASE_SCAN_H
#define BLC_BASE_SCAN_H

#include "base/bytes.h"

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

static inline bool blc_byte_set_has(const blc_byte_set *set, uint8_t byte)
{
    return byte >= 0x80 ? set->high : set->rows[byte & 15] >> (byte >> 4) & 1;
}

/* The index of the first byte that is in `set`, or bytes.size. */
size_t blc_scan(blc_bytes bytes, const blc_byte_set *set);

/* blc_scan, and also copies the bytes before that index. It may write BLC_SCAN_BLOCK bytes past them. */
size_t blc_scan_copy(char *to, blc_bytes bytes, const blc_byte_set *set);

enum { BLC_SCAN_BLOCK = 32 };

/* Bit N of each word is set if byte N is in that one of two sets. */
typedef struct blc_marks {
    uint64_t first, second;
} blc_marks;

enum { BLC_MARKS_REACH = 64 };

/* The marks of the first BLC_MARKS_REACH bytes, or of as many as there are. */
blc_marks blc_scan_marks(blc_bytes bytes, const blc_byte_set sets[2]);

enum { BLC_BREAKS_REACH = 4096, BLC_BREAKS_ROOM = BLC_BREAKS_REACH + 8 };

/* Lists the index of each LF in the first BLC_BREAKS_REACH bytes, and returns their number. */
size_t blc_scan_breaks(blc_bytes bytes, uint16_t breaks[BLC_BREAKS_ROOM]);

/* The same without AVX-512. */
size_t blc_scan_breaks_narrow(blc_bytes bytes, uint16_t breaks[BLC_BREAKS_ROOM]);

/* The twins of the vector code. */
blc_marks blc_scan_marks_portable(blc_bytes bytes, const blc_byte_set sets[2]);
size_t blc_scan_breaks_portable(blc_bytes bytes, uint16_t breaks[BLC_BREAKS_ROOM]);
size_t blc_scan_portable(blc_bytes bytes, const blc_byte_set *set);

#endif

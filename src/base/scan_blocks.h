/* What the vector scans of scan.c and utf8.c share. */
#ifndef BLC_BASE_SCAN_BLOCKS_H
#define BLC_BASE_SCAN_BLOCKS_H

#include "base/scan.h"

#if BLC_VECTOR

/* The last block is loaded whole if it lies within one page, and what is past the end is ignored. That
 * cannot fault, but a sanitizer would object. */
#define BLC_READS_WHOLE_BLOCKS __attribute__((no_sanitize("address", "thread")))

BLC_INLINE bool blc_would_leave_page(const uint8_t *from, size_t size)
{
    enum { SMALLEST_PAGE = 4096 };
    return (uintptr_t)from % SMALLEST_PAGE > SMALLEST_PAGE - size;
}

/* A bit for each byte of the block that is in the set. */
BLC_AVX2 BLC_INLINE uint32_t blc_members(__m256i block, const blc_byte_set *set)
{
    /* A shuffle finds no row for a byte with its top bit set, so those are members just if they ask for no
     * bit. */
    static const uint64_t row_bits[2][4] = {{0x8040201008040201, UINT64_MAX, 0x8040201008040201, UINT64_MAX},
                                            {0x8040201008040201, 0, 0x8040201008040201, 0}};
    const __m256i rows = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)set->rows));
    __m256i bit = _mm256_shuffle_epi8(_mm256_loadu_si256((const void *)row_bits[set->high]),
                                      _mm256_and_si256(_mm256_srli_epi16(block, 4), _mm256_set1_epi8(15)));
    return (uint32_t)_mm256_movemask_epi8(
        _mm256_cmpeq_epi8(_mm256_and_si256(_mm256_shuffle_epi8(rows, block), bit), bit));
}

#endif
#endif

/* What the vector scans of scan.c and utf8.c share. */
#ifndef BLC_BASE_SCAN_BLOCKS_H
#define BLC_BASE_SCAN_BLOCKS_H

#include "base/scan.h"
#include "base/wide_vector.h"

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

/* Goes on with a scan from index `at`. */
typedef size_t blc_scan_rest(char *to, blc_bytes bytes, const blc_byte_set *set, size_t at);

/* blc_scan_copy, or blc_scan if there is no `to`. It leaves a last block at the end of a page to `rest`, and
 * with `only_ascii` all from the first other byte on. */
BLC_AVX2 BLC_READS_WHOLE_BLOCKS BLC_INLINE size_t blc_scan_blocks(char *restrict to, blc_bytes bytes,
                                                                  const blc_byte_set *restrict set,
                                                                  bool only_ascii, blc_scan_rest *rest)
{
    for (size_t at = 0; at < bytes.size; at += BLC_SCAN_BLOCK) {
        if (BLC_UNLIKELY(blc_would_leave_page(bytes.data + at, BLC_SCAN_BLOCK)) &&
            bytes.size - at < BLC_SCAN_BLOCK)
            return rest(to, bytes, set, at);
        __m256i block = _mm256_loadu_si256((const void *)(bytes.data + at));
        uint32_t stops = blc_members(block, set) | (only_ascii ? (uint32_t)_mm256_movemask_epi8(block) : 0);
        if (to)
            _mm256_storeu_si256((void *)(to + at), block);
        if (stops) {
            at += _tzcnt_u32(stops);
            return at >= bytes.size                       ? bytes.size
                   : only_ascii && bytes.data[at] >= 0x80 ? rest(to, bytes, set, at)
                                                          : at;
        }
    }
    return bytes.size;
}

#endif
#endif

/* What the vector scans of scan.c and utf8.c share. */
#ifndef BLC_BASE_SCAN_BLOCKS_H
#define BLC_BASE_SCAN_BLOCKS_H

#include "base/scan.h"
#include "base/wide_vector.h"

#if BLC_VECTOR

/* The block at `from`, where `size` bytes are left. What would be past them is zero, and is not read. */
BLC_AVX2 BLC_INLINE __m256i blc_load_block(const uint8_t *from, size_t size)
{
    if (size >= BLC_SCAN_BLOCK)
        return _mm256_loadu_si256((const void *)from);
    /* A load can be masked only by lanes of four bytes. The rest goes into the lane after those. */
    const __m256i lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7),
                  whole = _mm256_set1_epi32((int)(size / 4));
    uint64_t rest =
        size >= 4 ? blc_load_le(from + size - 4, 4) >> (32 - size % 4 * 8) : blc_load_le(from, size);
    return _mm256_or_si256(_mm256_maskload_epi32((const void *)from, _mm256_cmpgt_epi32(whole, lanes)),
                           _mm256_and_si256(_mm256_set1_epi32((int)rest), _mm256_cmpeq_epi32(whole, lanes)));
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

/* blc_scan_copy, or blc_scan if there is no `to`. With `only_ascii` it leaves all from the first other
 * byte on to `rest`. */
BLC_AVX2 BLC_INLINE size_t blc_scan_blocks(char *restrict to, blc_bytes bytes,
                                           const blc_byte_set *restrict set, bool only_ascii,
                                           blc_scan_rest *rest)
{
    for (size_t at = 0; at < bytes.size; at += BLC_SCAN_BLOCK) {
        __m256i block = blc_load_block(bytes.data + at, bytes.size - at);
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

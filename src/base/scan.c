#include "base/scan.h"

#include "base/vector.h"

size_t blc_scan_portable(blc_bytes bytes, const blc_byte_set *set)
{
    size_t at = 0;
    while (at < bytes.size && !blc_byte_set_has(set, bytes.data[at]))
        at++;
    return at;
}

#if BLC_VECTOR

/* The last block is loaded whole if it lies within one page, and what is past the end is ignored. That
 * cannot fault, but a sanitizer would object. */
#define READS_WHOLE_BLOCKS __attribute__((no_sanitize("address", "thread")))
enum { SMALLEST_PAGE = 4096 };

BLC_AVX2 READS_WHOLE_BLOCKS BLC_INLINE size_t scan_avx2(char *to, blc_bytes bytes, const blc_byte_set *set)
{
    const __m256i rows = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)set->rows));
    const __m256i row_bits = _mm256_set1_epi64x((long long)0x8040201008040201);
    const __m256i three_bits = _mm256_set1_epi8(7);
    const uint32_t high = set->high ? UINT32_MAX : 0;

    for (size_t at = 0; at < bytes.size; at += BLC_SCAN_BLOCK) {
        const uint8_t *from = bytes.data + at;
        size_t left = bytes.size - at;
        if (BLC_UNLIKELY((uintptr_t)from % SMALLEST_PAGE > SMALLEST_PAGE - BLC_SCAN_BLOCK) &&
            left < BLC_SCAN_BLOCK) {
            if (to)
                memcpy(to + at, from, left);
            return at + blc_scan_portable((blc_bytes){from, left}, set);
        }
        __m256i block = _mm256_loadu_si256((const void *)from);
        if (to)
            _mm256_storeu_si256((void *)(to + at), block);
        __m256i bit =
            _mm256_shuffle_epi8(row_bits, _mm256_and_si256(_mm256_srli_epi16(block, 4), three_bits));
        __m256i found = _mm256_cmpeq_epi8(_mm256_and_si256(_mm256_shuffle_epi8(rows, block), bit), bit);
        uint32_t mask =
            (uint32_t)_mm256_movemask_epi8(found) | ((uint32_t)_mm256_movemask_epi8(block) & high);
        if (mask) {
            size_t index = (size_t)__builtin_ctz(mask);
            return at + (index < left ? index : left);
        }
    }
    return bytes.size;
}

BLC_AVX2 READS_WHOLE_BLOCKS static size_t find_avx2(blc_bytes bytes, const blc_byte_set *set)
{
    return scan_avx2(NULL, bytes, set);
}

BLC_AVX2 READS_WHOLE_BLOCKS __attribute__((nonnull)) static size_t copy_avx2(char *to, blc_bytes bytes,
                                                                             const blc_byte_set *set)
{
    return scan_avx2(to, bytes, set);
}

#endif

size_t blc_scan(blc_bytes bytes, const blc_byte_set *set)
{
#if BLC_VECTOR
    if (BLC_LIKELY(BLC_HAS_AVX2))
        return find_avx2(bytes, set);
#endif
    return blc_scan_portable(bytes, set);
}

size_t blc_scan_copy(char *to, blc_bytes bytes, const blc_byte_set *set)
{
#if BLC_VECTOR
    if (BLC_LIKELY(BLC_HAS_AVX2))
        return copy_avx2(to, bytes, set);
#endif
    size_t size = blc_scan_portable(bytes, set);
    if (size > 0)
        memcpy(to, bytes.data, size);
    return size;
}

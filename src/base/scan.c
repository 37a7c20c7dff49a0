#include "base/scan.h"

#include "base/vector.h"

size_t blc_scan_portable(blc_bytes bytes, const blc_byte_set *set)
{
    size_t at = 0;
    while (at < bytes.size && !blc_byte_set_has(set, bytes.data[at]))
        at++;
    return at;
}

blc_marks blc_scan_marks_portable(blc_bytes bytes, const blc_byte_set sets[2])
{
    blc_marks marks = {0};
    for (size_t at = 0; at < bytes.size && at < BLC_MARKS_REACH; at++) {
        marks.first |= (uint64_t)blc_byte_set_has(&sets[0], bytes.data[at]) << at;
        marks.second |= (uint64_t)blc_byte_set_has(&sets[1], bytes.data[at]) << at;
    }
    return marks;
}

/* Lists the breaks from index `at` on. */
static size_t list_breaks(blc_bytes bytes, size_t at, uint16_t *breaks)
{
    size_t count = 0;
    for (const uint8_t *found; at < bytes.size && (found = memchr(bytes.data + at, '\n', bytes.size - at));
         at++)
        breaks[count++] = (uint16_t)(at = (size_t)(found - bytes.data));
    return count;
}

size_t blc_scan_breaks_portable(blc_bytes bytes, uint16_t breaks[BLC_BREAKS_ROOM])
{
    bytes.size = bytes.size < BLC_BREAKS_REACH ? bytes.size : BLC_BREAKS_REACH;
    return list_breaks(bytes, 0, breaks);
}

#if BLC_VECTOR

/* The last block is loaded whole if it lies within one page, and what is past the end is ignored. That
 * cannot fault, but a sanitizer would object. */
#define READS_WHOLE_BLOCKS __attribute__((no_sanitize("address", "thread")))
enum { SMALLEST_PAGE = 4096 };

/* A bit for each byte of the block that is in the set. */
BLC_AVX2 BLC_INLINE uint32_t members(__m256i block, blc_byte_set set)
{
    const __m256i rows = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)set.rows));
    const __m256i row_bits = _mm256_set1_epi64x((long long)0x8040201008040201);
    __m256i bit =
        _mm256_shuffle_epi8(row_bits, _mm256_and_si256(_mm256_srli_epi16(block, 4), _mm256_set1_epi8(7)));
    __m256i found = _mm256_cmpeq_epi8(_mm256_and_si256(_mm256_shuffle_epi8(rows, block), bit), bit);
    return (uint32_t)_mm256_movemask_epi8(found) |
           ((uint32_t)_mm256_movemask_epi8(block) & -(uint32_t)set.high);
}

BLC_AVX2 READS_WHOLE_BLOCKS static blc_marks marks_avx2(blc_bytes bytes, const blc_byte_set sets[2])
{
    uint64_t within = bytes.size < BLC_MARKS_REACH ? ((uint64_t)1 << bytes.size) - 1 : UINT64_MAX;
    if (BLC_UNLIKELY((uintptr_t)bytes.data % SMALLEST_PAGE > SMALLEST_PAGE - BLC_MARKS_REACH ||
                     bytes.size == 0) &&
        bytes.size < BLC_MARKS_REACH)
        return blc_scan_marks_portable(bytes, sets);
    __m256i low = _mm256_loadu_si256((const void *)bytes.data),
            high = _mm256_loadu_si256((const void *)(bytes.data + BLC_SCAN_BLOCK));
    return (blc_marks){(members(low, sets[0]) | (uint64_t)members(high, sets[0]) << BLC_SCAN_BLOCK) & within,
                       (members(low, sets[1]) | (uint64_t)members(high, sets[1]) << BLC_SCAN_BLOCK) & within};
}

BLC_AVX2 BLC_INLINE uint64_t line_feeds(const uint8_t *block)
{
    return (uint32_t)_mm256_movemask_epi8(
        _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)block), _mm256_set1_epi8('\n')));
}

BLC_AVX2 static size_t breaks_avx2(blc_bytes bytes, uint16_t *breaks)
{
    /* So many are written whether they are there or not, which spares a branch that cannot be predicted. */
    enum { AT_ONCE = 4 };
    size_t at = 0;
    uint16_t *next = breaks;
    bytes.size = bytes.size < BLC_BREAKS_REACH ? bytes.size : BLC_BREAKS_REACH;
    for (; bytes.size - at >= 2 * BLC_SCAN_BLOCK; at += 2 * BLC_SCAN_BLOCK) {
        uint64_t mask = line_feeds(bytes.data + at) | line_feeds(bytes.data + at + BLC_SCAN_BLOCK)
                                                          << BLC_SCAN_BLOCK;
        volatile uint16_t *to = next; /* or the compiler gathers them in a vector, which is slower */
        next += __builtin_popcountll(mask);
        do {
#pragma GCC unroll 4
            for (size_t i = 0; i < AT_ONCE; i++, mask &= mask - 1)
                *to++ = (uint16_t)(at + _tzcnt_u64(mask));
        } while (BLC_UNLIKELY(mask));
    }
    return (size_t)(next - breaks) + list_breaks(bytes, at, next);
}

BLC_AVX512 static size_t breaks_avx512(blc_bytes bytes, uint16_t *breaks)
{
    enum { BLOCK = sizeof(__m512i), AT_ONCE = sizeof(__m128i) / sizeof *breaks };
    const __m512i indexes =
        _mm512_set_epi64(0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928, 0x2726252423222120,
                         0x1f1e1d1c1b1a1918, 0x1716151413121110, 0x0f0e0d0c0b0a0908, 0x0706050403020100);
    __m128i base = _mm_setzero_si128();
    size_t at = 0, count = 0;
    bytes.size = bytes.size < BLC_BREAKS_REACH ? bytes.size : BLC_BREAKS_REACH;
    for (; bytes.size - at >= BLOCK; at += BLOCK, base = _mm_add_epi16(base, _mm_set1_epi16(BLOCK))) {
        __mmask64 mask = _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(bytes.data + at), _mm512_set1_epi8('\n'));
        size_t found = (size_t)__builtin_popcountll(mask);
        __m128i first = _mm512_castsi512_si128(_mm512_maskz_compress_epi8(mask, indexes));
        _mm_storeu_si128((void *)(breaks + count), _mm_add_epi16(_mm_cvtepu8_epi16(first), base));
        if (BLC_UNLIKELY(found > AT_ONCE))
            (void)list_breaks((blc_bytes){bytes.data, at + BLOCK}, at, breaks + count);
        count += found;
    }
    return count + list_breaks(bytes, at, breaks + count);
}

BLC_AVX2 READS_WHOLE_BLOCKS BLC_INLINE size_t scan_avx2(char *to, blc_bytes bytes, const blc_byte_set *set)
{
    const blc_byte_set wanted = *set;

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
        uint32_t mask = members(block, wanted);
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

blc_marks blc_scan_marks(blc_bytes bytes, const blc_byte_set sets[2])
{
#if BLC_VECTOR
    if (BLC_LIKELY(BLC_HAS_AVX2))
        return marks_avx2(bytes, sets);
#endif
    return blc_scan_marks_portable(bytes, sets);
}

size_t blc_scan_breaks(blc_bytes bytes, uint16_t breaks[BLC_BREAKS_ROOM])
{
#if BLC_VECTOR
    if (BLC_HAS_AVX512)
        return breaks_avx512(bytes, breaks);
#endif
    return blc_scan_breaks_narrow(bytes, breaks);
}

size_t blc_scan_breaks_narrow(blc_bytes bytes, uint16_t breaks[BLC_BREAKS_ROOM])
{
#if BLC_VECTOR
    if (BLC_HAS_AVX2)
        return breaks_avx2(bytes, breaks);
#endif
    return blc_scan_breaks_portable(bytes, breaks);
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

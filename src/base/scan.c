#include "base/scan.h"

#include "base/scan_blocks.h"

#define IS_ASCII_WORD(c) (((c) | 0x20U) - 'a' < 26 || (c) - (unsigned)'0' < 10 || (c) == '_')
const uint8_t blc_ascii_word_bytes[] = BLC_BYTE_TABLE(IS_ASCII_WORD);

size_t blc_scan_portable(blc_bytes bytes, const blc_byte_set *set)
{
    size_t at = 0;
    while (at < bytes.size && !blc_byte_set_has(set, bytes.data[at]))
        at++;
    return at;
}

BLC_OUTLINE size_t copy_portable(char *to, blc_bytes bytes, const blc_byte_set *set)
{
    size_t size = blc_scan_portable(bytes, set);
    if (size > 0)
        memcpy(to, bytes.data, size);
    return size;
}

blc_marks blc_scan_marks_portable(blc_bytes bytes, const blc_byte_set *set)
{
    size_t at = blc_scan_portable(bytes, set), start = at - at % BLC_MARKS_REACH;
    blc_marks marks = {bytes.data + start, 0};
    for (; at < bytes.size && at - start < BLC_MARKS_REACH; at++)
        marks.bits |= (uint64_t)blc_byte_set_has(set, bytes.data[at]) << (at - start);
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

BLC_AVX2 static blc_marks marks_avx2(blc_bytes bytes, const blc_byte_set *set)
{
    for (;; bytes.data += BLC_MARKS_REACH, bytes.size -= BLC_MARKS_REACH) {
        bool last = bytes.size <= BLC_MARKS_REACH;
        uint64_t bits = blc_members(blc_load_block(bytes.data, bytes.size), set);
        if (bytes.size > BLC_SCAN_BLOCK)
            bits |= (uint64_t)blc_members(
                        blc_load_block(bytes.data + BLC_SCAN_BLOCK, bytes.size - BLC_SCAN_BLOCK), set)
                    << BLC_SCAN_BLOCK;
        if (last || bits)
            return (blc_marks){bytes.data, last ? _bzhi_u64(bits, (unsigned)bytes.size) : bits};
    }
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
        /* The form that zeroes the rest would wait for its last result, on AMD. */
        __m128i first = _mm512_castsi512_si128(_mm512_mask_compress_epi8(indexes, mask, indexes));
        _mm_storeu_si128((void *)(breaks + count), _mm_add_epi16(_mm_cvtepu8_epi16(first), base));
        if (BLC_UNLIKELY(found > AT_ONCE))
            (void)list_breaks((blc_bytes){bytes.data, at + BLOCK}, at, breaks + count);
        count += found;
    }
    return count + list_breaks(bytes, at, breaks + count);
}

BLC_AVX2 static size_t find_avx2(blc_bytes bytes, const blc_byte_set *set)
{
    return blc_scan_blocks(NULL, bytes, set, false, NULL);
}

BLC_AVX2 __attribute__((nonnull)) static size_t copy_avx2(char *to, blc_bytes bytes, const blc_byte_set *set)
{
    return blc_scan_blocks(to, bytes, set, false, NULL);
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

blc_marks blc_scan_marks(blc_bytes bytes, const blc_byte_set *set)
{
#if BLC_VECTOR
    if (BLC_LIKELY(BLC_HAS_AVX2))
        return marks_avx2(bytes, set);
#endif
    return blc_scan_marks_portable(bytes, set);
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
    return copy_portable(to, bytes, set);
}

#include "base/utf8.h"

#include <stdio.h>

#include "base/scan_blocks.h"

size_t blc_utf8_copy_portable(char *to, blc_bytes text, const blc_byte_set *stops)
{
    size_t at = 0;
    for (size_t length; at < text.size && !blc_byte_set_has(stops, text.data[at]); at += length)
        if ((length = blc_utf8_length(text.data + at, text.size - at)) == 0 ||
            (length > 1 && blc_utf8_is_control(text.data + at)))
            break;
    if (at > 0)
        memcpy(to, text.data, at);
    return at;
}

#if BLC_VECTOR

/* As signed numbers, the bytes above ASCII keep their order. */
typedef int8_t signed_block __attribute__((vector_size(BLC_SCAN_BLOCK)));
#define HIGH(byte) ((int8_t)((byte)-0x100))
#define BITS(comparison) ((uint64_t)(uint32_t)_mm256_movemask_epi8((__m256i)(comparison)))

/* Of a block that starts with a character: the bytes that must continue one, up to three past the block, and
 * those that are wrong where they stand. */
typedef struct verdict {
    uint64_t awaited, wrong;
} verdict;

BLC_AVX2 BLC_INLINE verdict judge_block(signed_block bytes, uint64_t high)
{
    uint64_t following = BITS(bytes < HIGH(0xc0)), leads = high & ~following;
    uint64_t long_leads = high & BITS(bytes >= HIGH(0xe0)), longest_leads = high & BITS(bytes >= HIGH(0xf0));
    uint64_t awaited = leads << 1 | long_leads << 2 | longest_leads << 3;
    uint64_t below_a0 = BITS(bytes < HIGH(0xa0)), below_90 = BITS(bytes < HIGH(0x90));
    /* After C2 lie the controls, after ED the surrogates, and after the others what is overlong or too high.
     */
    uint64_t out_of_range = (BITS((bytes == HIGH(0xc2)) | (bytes == HIGH(0xe0))) << 1 & below_a0) |
                            (BITS(bytes == HIGH(0xed)) << 1 & ~below_a0) |
                            (BITS(bytes == HIGH(0xf0)) << 1 & below_90) |
                            (BITS(bytes == HIGH(0xf4)) << 1 & ~below_90);
    uint64_t no_leads = leads & BITS((bytes < HIGH(0xc2)) | (bytes > HIGH(0xf4)));
    return (verdict){awaited, (awaited ^ following) | out_of_range | no_leads};
}

/* From index `at` on. Most text is ASCII, and need not pay for setting this up. */
BLC_AVX2 BLC_READS_WHOLE_BLOCKS BLC_RARE size_t copy_any_avx2(char *restrict to, blc_bytes text,
                                                              const blc_byte_set *restrict stops, size_t at)
{
    while (at < text.size) {
        size_t left = text.size - at;
        if (BLC_UNLIKELY(blc_would_leave_page(text.data + at, BLC_SCAN_BLOCK)) && left < BLC_SCAN_BLOCK)
            break;
        __m256i block = _mm256_loadu_si256((const void *)(text.data + at));
        size_t size = _tzcnt_u32(blc_members(block, stops));
        _mm256_storeu_si256((void *)(to + at), block);
        size = size < left ? size : left;
        uint64_t high = _bzhi_u64(BITS(block), (unsigned)size), awaited = 0;
        if (high) {
            verdict found = judge_block((signed_block)block, high);
            awaited = found.awaited;
            if (BLC_UNLIKELY(_bzhi_u64(found.wrong, (unsigned)size) ||
                             (size < BLC_SCAN_BLOCK && awaited >> size)))
                break;
        }
        if (size < BLC_SCAN_BLOCK)
            return at + size;
        if (awaited >> BLC_SCAN_BLOCK) /* the next block starts with the character that this one cuts */
            at += BLC_SCAN_BLOCK - 1 - (size_t)__builtin_clz(~(uint32_t)awaited);
        else
            at += BLC_SCAN_BLOCK;
    }
    return at == text.size
               ? at
               : at + blc_utf8_copy_portable(to + at, (blc_bytes){text.data + at, text.size - at}, stops);
}

BLC_AVX2 BLC_READS_WHOLE_BLOCKS static size_t copy_avx2(char *restrict to, blc_bytes text,
                                                        const blc_byte_set *restrict stops)
{
    for (size_t at = 0; at < text.size; at += BLC_SCAN_BLOCK) {
        if (BLC_UNLIKELY(blc_would_leave_page(text.data + at, BLC_SCAN_BLOCK)))
            return copy_any_avx2(to, text, stops, at);
        __m256i block = _mm256_loadu_si256((const void *)(text.data + at));
        uint32_t others = blc_members(block, stops) | (uint32_t)BITS(block);
        _mm256_storeu_si256((void *)(to + at), block);
        if (others) {
            at += _tzcnt_u32(others);
            return at >= text.size        ? text.size
                   : text.data[at] < 0x80 ? at
                                          : copy_any_avx2(to, text, stops, at);
        }
    }
    return text.size;
}

#endif

size_t blc_utf8_copy(char *to, blc_bytes text, const blc_byte_set *stops)
{
#if BLC_VECTOR
    if (BLC_LIKELY(BLC_HAS_AVX2))
        return copy_avx2(to, text, stops);
#endif
    return blc_utf8_copy_portable(to, text, stops);
}

#define IS_HIGH(c) ((c) >= 0x80)
static const blc_byte_set high_bytes = BLC_BYTE_SET(IS_HIGH);

bool blc_is_ascii(blc_bytes bytes)
{
    return blc_scan(bytes, &high_bytes) == bytes.size;
}

bool blc_is_utf8(blc_bytes bytes)
{
    for (size_t at = 0; at < bytes.size;) {
        at += blc_scan((blc_bytes){bytes.data + at, bytes.size - at}, &high_bytes);
        while (at < bytes.size && bytes.data[at] >= 0x80) {
            size_t length = blc_utf8_length(bytes.data + at, bytes.size - at);
            if (length == 0)
                return false;
            at += length;
        }
    }
    return true;
}

size_t blc_utf8_mask(char *to, size_t capacity, blc_bytes text)
{
    enum { ESCAPE_SIZE = 4 };
    size_t size = 0;
    for (size_t at = 0; at < text.size;) {
        size_t length = blc_utf8_length(text.data + at, text.size - at);
        bool masked = length == 0 || blc_utf8_is_control(text.data + at);
        if (capacity - size <= (masked ? ESCAPE_SIZE : length))
            break;
        if (masked) {
            size += (size_t)snprintf(to + size, ESCAPE_SIZE + 1, "\\x%02x", text.data[at++]);
        } else {
            memcpy(to + size, text.data + at, length);
            size += length;
            at += length;
        }
    }
    to[size] = '\0';
    return size;
}

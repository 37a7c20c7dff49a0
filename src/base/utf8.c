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

BLC_AVX2 BLC_INLINE __m256i look_up(const uint8_t table[16], __m256i nibbles)
{
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)table)),
                               _mm256_and_si256(nibbles, _mm256_set1_epi8(15)));
}

/* Whether a byte of `block` is wrong after the three before it. */
BLC_AVX2 BLC_INLINE bool has_fault(__m256i previous, __m256i block)
{
    /* A bit for each kind of lead byte that some second bytes must not follow. Three tables give the kinds
     * that suit the lead's two halves and the upper half of the second byte. */
    enum { C0_C1 = 1, C2 = 2, E0 = 4, ED = 8, F0 = 16, F4 = 32, F5_ON = 64, NEVER = C0_C1 | F5_ON };
    static const uint8_t lead_high[16] = {[0xc] = C0_C1 | C2, [0xe] = E0 | ED, [0xf] = F0 | F4 | F5_ON};
    static const uint8_t lead_low[16] = {C0_C1 | E0 | F0, C0_C1,      C2,    0,     F4,    F5_ON,
                                         F5_ON,           F5_ON,      F5_ON, F5_ON, F5_ON, F5_ON,
                                         F5_ON,           F5_ON | ED, F5_ON, F5_ON};
    static const uint8_t second_high[16] = {[0x8] = NEVER | C2 | E0 | F0,
                                            [0x9] = NEVER | C2 | E0 | F4,
                                            [0xa] = NEVER | ED | F4,
                                            [0xb] = NEVER | ED | F4};
    __m256i between = _mm256_permute2x128_si256(previous, block, 0x21);
    __m256i one_back = _mm256_alignr_epi8(block, between, 15);
    __m256i forbidden = _mm256_and_si256(
        _mm256_and_si256(look_up(lead_high, _mm256_srli_epi16(one_back, 4)), look_up(lead_low, one_back)),
        look_up(second_high, _mm256_srli_epi16(block, 4)));
    /* The top bit says that a lead awaits this byte. */
    __m256i awaited = _mm256_or_si256(
        _mm256_or_si256(
            _mm256_subs_epu8(one_back, _mm256_set1_epi8(0xc0 - 0x80)),
            _mm256_subs_epu8(_mm256_alignr_epi8(block, between, 14), _mm256_set1_epi8(0xe0 - 0x80))),
        _mm256_subs_epu8(_mm256_alignr_epi8(block, between, 13), _mm256_set1_epi8(0xf0 - 0x80)));
    __m256i continues = _mm256_cmpgt_epi8(_mm256_set1_epi8(0xc0 - 0x100), block);
    return _mm256_movemask_epi8(_mm256_xor_si256(awaited, continues)) ||
           !_mm256_testz_si256(forbidden, forbidden);
}

/* From index `start` on. Most text is ASCII, and need not pay for setting this up. */
BLC_AVX2 BLC_OUTLINE size_t copy_any_avx2(char *restrict to, blc_bytes text,
                                          const blc_byte_set *restrict stops, size_t start)
{
    static const int64_t first_bytes[] = {-1, -1, -1, -1, 0, 0, 0, 0};
    __m256i previous = _mm256_setzero_si256();
    for (size_t at = start;; at += BLC_SCAN_BLOCK) {
        size_t left = text.size - at;
        if (left == 0 && !has_fault(previous, _mm256_setzero_si256()))
            return at;
        if (left == 0)
            break;
        __m256i block = blc_load_block(text.data + at, left);
        size_t size = _tzcnt_u32(blc_members(block, stops));
        size = size < left ? size : left;
        _mm256_storeu_si256((void *)(to + at), block);
        if (size < BLC_SCAN_BLOCK)
            block = _mm256_and_si256(block, _mm256_loadu_si256((const void *)((const char *)first_bytes +
                                                                              (BLC_SCAN_BLOCK - size))));
        if (BLC_UNLIKELY(has_fault(previous, block)))
            break;
        if (size < BLC_SCAN_BLOCK)
            return at + size;
        previous = block;
    }
    return start +
           blc_utf8_copy_portable(to + start, (blc_bytes){text.data + start, text.size - start}, stops);
}

BLC_AVX2 __attribute__((nonnull)) static size_t copy_avx2(char *to, blc_bytes text, const blc_byte_set *stops)
{
    return blc_scan_blocks(to, text, stops, true, copy_any_avx2);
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
    enum { PIECE = 1024 };
    static const blc_byte_set no_stops;
    char unused[PIECE + BLC_SCAN_BLOCK];
    for (size_t at = blc_scan(bytes, &high_bytes), length; at < bytes.size; at += length) {
        blc_bytes piece = {bytes.data + at, bytes.size - at < PIECE ? bytes.size - at : PIECE};
        while (at + piece.size < bytes.size && piece.size > PIECE - 3 &&
               (piece.data[piece.size] & 0xc0) == 0x80)
            piece.size--;
        length = blc_utf8_copy(unused, piece, &no_stops);
        if (length == 0 &&
            (length = blc_utf8_length(piece.data, piece.size)) == 0) /* a control passes here */
            return false;
    }
    return true;
}

size_t blc_utf8_mask(char *to, size_t capacity, blc_bytes text)
{
    enum { ESCAPE_SIZE = 4 };
    size_t size = 0;
    for (size_t at = 0; at < text.size;) {
        if (text.data[at] >= ' ' && text.data[at] <= '~' && capacity - size > 1) {
            to[size++] = (char)text.data[at++];
            continue;
        }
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

#include <endian.h>

#include "base/encoding.h"
#include "base/scan.h"
#include "base/wide_vector.h"

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

enum { NO_DIGIT = 0x80 };

#define VALUE(c)                                                                                             \
    ((c) >= 'A' && (c) <= 'Z'   ? (c) - 'A'                                                                  \
     : (c) >= 'a' && (c) <= 'z' ? (c) - 'a' + 26                                                             \
     : (c) >= '0' && (c) <= '9' ? (c) - '0' + 52                                                             \
     : (c) == '+'               ? 62                                                                         \
     : (c) == '/'               ? 63                                                                         \
                                : NO_DIGIT)
static const uint8_t values[256] = BLC_BYTE_TABLE(VALUE);

BLC_INLINE char *put_group(char *to, uint64_t bits)
{
    to[0] = alphabet[bits >> 18];
    to[1] = alphabet[bits >> 12 & 63];
    to[2] = alphabet[bits >> 6 & 63];
    to[3] = alphabet[bits & 63];
    return to + 4;
}

char *blc_put_base64_portable(char *to, blc_bytes bytes)
{
    size_t rest = bytes.size % 3, whole = bytes.size - rest;
    for (size_t at = 0; at < whole; at += 3)
        to = put_group(to, blc_load_be(bytes.data + at, 2) << 8 | bytes.data[at + 2]);
    if (rest > 0) {
        to = put_group(to, blc_load_be(bytes.data + whole, rest) << 8 * (3 - rest));
        memset(to - (3 - rest), '=', 3 - rest);
    }
    return to;
}

/* Decodes the digits that `text` starts with, and returns their number. It may write 64 bytes too many. */
typedef size_t run_decoder(char *to, blc_bytes text);

static inline size_t decode_run_portable(char *to, blc_bytes text)
{
    size_t at = 0;
    for (; text.size - at >= 4; at += 4, to += 3) {
        unsigned a = values[text.data[at]], b = values[text.data[at + 1]];
        unsigned c = values[text.data[at + 2]], d = values[text.data[at + 3]];
        if ((a | b | c | d) & NO_DIGIT)
            break;
        uint32_t group = htobe32(a << 26 | b << 20 | c << 14 | d << 8);
        memcpy(to, &group, sizeof group);
    }
    uint32_t last = 0;
    for (unsigned shift = 26; at < text.size && values[text.data[at]] != NO_DIGIT; shift -= 6)
        last |= (uint32_t)values[text.data[at++]] << shift;
    last = htobe32(last);
    memcpy(to, &last, sizeof last);
    return at;
}

/* The size of the padding and line break that `rest` starts with, after `digits` digits; or 0. */
BLC_INLINE size_t line_ending(blc_bytes rest, size_t digits)
{
    size_t size = -digits % 4;
    if (size == 3 || rest.size <= size || (size > 0 && (rest.data[0] != '=' || rest.data[size - 1] != '=')))
        return 0;
    if (BLC_UNLIKELY(rest.data[size] == '\r') && rest.size > size + 1)
        size++;
    return rest.data[size] == '\n' ? size + 1 : 0;
}

BLC_INLINE size_t decode_lines(blc_buffer *out, blc_bytes text, uint64_t *lines, run_decoder *decode_run)
{
    enum { LONGEST_RUN = 1024, FULL_LINE = 76 }; /* room is taken a run at a time, as the digits appear */
    size_t read = 0, kept = out->size, count = 0;
    for (size_t at = 0; at < text.size;) {
        char *to = blc_buffer_reserve(out, LONGEST_RUN);
        if (!to)
            break;
        size_t left = text.size - at;
        size_t digits = decode_run(to, (blc_bytes){text.data + at, left < LONGEST_RUN ? left : LONGEST_RUN});
        size_t ending = line_ending((blc_bytes){text.data + at + digits, left - digits}, digits);
        if (digits == FULL_LINE && ending == 1) {
            /* With constants, the next line need not wait for this one. */
            at += FULL_LINE + 1;
            out->size += FULL_LINE * 3 / 4;
        } else {
            at += digits + ending;
            out->size += digits * 3 / 4;
            if (BLC_UNLIKELY(digits == LONGEST_RUN) && ending == 0)
                continue;
            if (ending == 0)
                break;
        }
        read = at;
        kept = out->size;
        count++;
    }
    out->size = kept;
    *lines += count;
    return read;
}

size_t blc_base64_decode_lines_portable(blc_buffer *out, blc_bytes text, uint64_t *lines)
{
    return decode_lines(out, text, lines, decode_run_portable);
}

#if BLC_VECTOR

#define IS_DIGIT(c) (VALUE(c) != NO_DIGIT)
#define BOTH_LANES(...) _mm256_setr_epi8(__VA_ARGS__, __VA_ARGS__)

BLC_AVX2 static inline size_t decode_run_avx2(char *to, blc_bytes text)
{
    static const blc_byte_set digits = BLC_BYTE_SET(IS_DIGIT);
    const __m256i rows = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)digits.rows));
    const __m256i row_bits = BOTH_LANES(1, 2, 4, 8, 16, 32, 64, -128, 0, 0, 0, 0, 0, 0, 0, 0);
    /* From a character to its value, by its high four bits. The slash borrows the slot before its own. */
    const __m256i offsets =
        BOTH_LANES(0, 63 - '/', 62 - '+', 52 - '0', -'A', -'A', 26 - 'a', 26 - 'a', 0, 0, 0, 0, 0, 0, 0, 0);
    const __m256i byte_order = BOTH_LANES(2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12, -1, -1, -1, -1);

    size_t at = 0;
    for (; text.size - at >= 32; at += 32, to += 24) {
        __m256i block = _mm256_loadu_si256((const void *)(text.data + at));
        __m256i high = _mm256_and_si256(_mm256_srli_epi16(block, 4), _mm256_set1_epi8(15));
        __m256i found =
            _mm256_and_si256(_mm256_shuffle_epi8(rows, block), _mm256_shuffle_epi8(row_bits, high));
        __m256i other = _mm256_cmpeq_epi8(found, _mm256_setzero_si256());
        __m256i slot = _mm256_add_epi8(high, _mm256_cmpeq_epi8(block, _mm256_set1_epi8('/')));
        __m256i sixes =
            _mm256_andnot_si256(other, _mm256_add_epi8(block, _mm256_shuffle_epi8(offsets, slot)));
        __m256i twelves = _mm256_maddubs_epi16(sixes, _mm256_set1_epi16(0x0140));
        __m256i groups =
            _mm256_shuffle_epi8(_mm256_madd_epi16(twelves, _mm256_set1_epi32(0x00011000)), byte_order);
        _mm_storeu_si128((void *)to, _mm256_castsi256_si128(groups));
        _mm_storeu_si128((void *)(to + 12), _mm256_extracti128_si256(groups, 1));
        uint32_t stops = (uint32_t)_mm256_movemask_epi8(other);
        if (stops)
            return at + (size_t)__builtin_ctz(stops);
    }
    return at + decode_run_portable(to, (blc_bytes){text.data + at, text.size - at});
}

BLC_AVX2 __attribute__((flatten)) static size_t decode_lines_avx2(blc_buffer *out, blc_bytes text,
                                                                  uint64_t *lines)
{
    return decode_lines(out, text, lines, decode_run_avx2);
}

/* The three bytes of each group, highest first. */
#define PLACE_OF_BYTE(c) ((c) / 3 * 4 + 2 - (c) % 3)

BLC_AVX512 static inline size_t decode_run_avx512(char *to, blc_bytes text)
{
    enum { BLOCK = sizeof(__m512i) };
    static const uint8_t byte_order[] = BLC_BYTE_TABLE(PLACE_OF_BYTE);
    size_t at = 0;
    for (; text.size - at >= BLOCK; at += BLOCK, to += BLOCK / 4 * 3) {
        __m512i block = _mm512_loadu_si512(text.data + at);
        __m512i sixes =
            _mm512_permutex2var_epi8(_mm512_loadu_si512(values), block, _mm512_loadu_si512(values + BLOCK));
        __mmask64 stops = _mm512_movepi8_mask(_mm512_or_si512(sixes, block));
        __m512i twelves =
            _mm512_maddubs_epi16(_mm512_and_si512(sixes, _mm512_set1_epi8(63)), _mm512_set1_epi16(0x0140));
        _mm512_storeu_si512(
            to, _mm512_permutexvar_epi8(_mm512_loadu_si512(byte_order),
                                        _mm512_madd_epi16(twelves, _mm512_set1_epi32(0x00011000))));
        if (stops)
            return at + _tzcnt_u64(stops);
    }
    return at + decode_run_portable(to, (blc_bytes){text.data + at, text.size - at});
}

BLC_AVX512 __attribute__((flatten)) static size_t decode_lines_avx512(blc_buffer *out, blc_bytes text,
                                                                      uint64_t *lines)
{
    return decode_lines(out, text, lines, decode_run_avx512);
}

BLC_AVX2 static char *put_base64_avx2(char *to, blc_bytes bytes)
{
    /* Each group becomes two big-endian words, of its first and its last two bytes, with two digits in each.
     */
    const __m256i spread = BOTH_LANES(1, 0, 2, 1, 4, 3, 5, 4, 7, 6, 8, 7, 10, 9, 11, 10);
    enum { FIGURE = '0' - 52 };
    const __m256i offsets = BOTH_LANES('A', 'a' - 26, FIGURE, FIGURE, FIGURE, FIGURE, FIGURE, FIGURE, FIGURE,
                                       FIGURE, FIGURE, FIGURE, '+' - 62, '/' - 63, 0, 0);

    for (; bytes.size >= 28; bytes.data += 24, bytes.size -= 24, to += 32) {
        __m256i words = _mm256_shuffle_epi8(
            _mm256_loadu2_m128i((const void *)(bytes.data + 12), (const void *)bytes.data), spread);
        __m256i even = _mm256_mulhi_epu16(_mm256_and_si256(words, _mm256_set1_epi32(0x0fc0fc00)),
                                          _mm256_set1_epi32(0x04000040));
        __m256i odd = _mm256_mullo_epi16(_mm256_and_si256(words, _mm256_set1_epi32(0x003f03f0)),
                                         _mm256_set1_epi32(0x01000010));
        __m256i sixes = _mm256_or_si256(even, odd);
        __m256i slot = _mm256_sub_epi8(_mm256_subs_epu8(sixes, _mm256_set1_epi8(51)),
                                       _mm256_cmpgt_epi8(sixes, _mm256_set1_epi8(25)));
        _mm256_storeu_si256((void *)to, _mm256_add_epi8(sixes, _mm256_shuffle_epi8(offsets, slot)));
    }
    return blc_put_base64_portable(to, bytes);
}

#endif

char *blc_put_base64(char *to, blc_bytes bytes)
{
#if BLC_VECTOR
    if (BLC_LIKELY(BLC_HAS_AVX2))
        return put_base64_avx2(to, bytes);
#endif
    return blc_put_base64_portable(to, bytes);
}

size_t blc_base64_decode_lines(blc_buffer *out, blc_bytes text, uint64_t *lines)
{
#if BLC_VECTOR
    if (BLC_HAS_AVX512)
        return decode_lines_avx512(out, text, lines);
#endif
    return blc_base64_decode_lines_narrow(out, text, lines);
}

size_t blc_base64_decode_lines_narrow(blc_buffer *out, blc_bytes text, uint64_t *lines)
{
#if BLC_VECTOR
    if (BLC_LIKELY(BLC_HAS_AVX2))
        return decode_lines_avx2(out, text, lines);
#endif
    return blc_base64_decode_lines_portable(out, text, lines);
}

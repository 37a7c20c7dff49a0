#include "base/encoding.h"
#include "base/wide_vector.h"

static const char upper_digits[] = "0123456789ABCDEF", lower_digits[] = "0123456789abcdef";

char *blc_put_hex_portable(char *to, blc_bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t byte = bytes.data[i];
        *to++ = upper_digits[byte >> 4];
        *to++ = upper_digits[byte & 15];
    }
    return to;
}

#if BLC_VECTOR

enum { BLOCK = 16 };

/* Of one block or more. The last block may overlap the one before it. */
BLC_AVX2 static char *put_hex_avx2(char *to, blc_bytes bytes)
{
    const __m256i digits = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)upper_digits));
    for (size_t next = 0; next < bytes.size; next += BLOCK) {
        size_t at = bytes.size - next < BLOCK ? bytes.size - BLOCK : next;
        __m256i words = _mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)(bytes.data + at)));
        __m256i nibbles = _mm256_or_si256(_mm256_srli_epi16(words, 4), _mm256_slli_epi16(words, 8));
        nibbles = _mm256_and_si256(nibbles, _mm256_set1_epi8(15));
        _mm256_storeu_si256((void *)(to + 2 * at), _mm256_shuffle_epi8(digits, nibbles));
    }
    return to + 2 * bytes.size;
}

#endif

char *blc_put_hex(char *to, blc_bytes bytes)
{
#if BLC_VECTOR
    if (bytes.size >= BLOCK && BLC_HAS_AVX2)
        return put_hex_avx2(to, bytes);
#endif
    return blc_put_hex_portable(to, bytes);
}

bool blc_hex_decode(blc_buffer *out, blc_bytes digits)
{
    if (digits.size % 2 != 0)
        return false;
    char *to = blc_buffer_reserve(out, digits.size / 2);
    if (!to)
        return true; /* the buffer records the failure */
    for (size_t i = 0; i < digits.size; i += 2) {
        int high = blc_hex_digit(digits.data[i]), low = blc_hex_digit(digits.data[i + 1]);
        if (high < 0 || low < 0)
            return false;
        *to++ = (char)(high << 4 | low);
    }
    blc_buffer_commit(out, to);
    return true;
}

char *blc_put_uuid(char *to, const uint8_t *uuid)
{
#pragma GCC unroll 16
    for (size_t i = 0; i < 16; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *to++ = '-';
        uint8_t byte = uuid[i];
        *to++ = lower_digits[byte >> 4];
        *to++ = lower_digits[byte & 15];
    }
    return to;
}

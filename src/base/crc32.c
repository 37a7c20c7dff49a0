#include "base/crc32.h"

#include <isa-l/crc.h>

#include "base/wide_vector.h"

#if BLC_VECTOR

/* ISA-L is built for long buffers: for a usual event it takes five times as long as this. */
enum { LONGEST_SHORT = 1024 };

/* Take bit N of the bytes for the coefficient of y^N. With their first and last four bytes inverted, they are
 * a multiple of the CRC's polynomial P exactly if the CRC is right. Zeros after them do not change that. */
BLC_AVX512 static bool ends_in_crc32_avx512(blc_bytes bytes)
{
    enum { BLOCK = sizeof(__m512i), LOW_WORDS = 0x00, HIGH_WORDS = 0x11, XOR_ALL = 0x96 };
    const __m512i one_block_back = _mm512_set4_epi64(0x1d9513d7, 0x8f352d95, 0x1d9513d7, 0x8f352d95);
    const __m512i word_places = /* y^(64 N) modulo P, as the above are y^-448 and y^-512 */
        _mm512_set_epi64(0x998a9832, 0x78f21e84, 0x71687faf, 0x495811aa, 0x4f1adc9c, 0x6ca226ea, 0xb66b1fa6,
                         1);
    const __m128i p_and_inverse =
        _mm_set_epi64x(0x1db710641, (long long)0xb4e5b025f7011641); /* modulo y^64 */

    __m512i sum = _mm512_zextsi128_si512(_mm_cvtsi32_si128(-1));
    for (;; bytes.data += BLOCK, bytes.size -= BLOCK) {
        if (bytes.size >= BLOCK + BLC_CRC32_SIZE) {
            sum = _mm512_xor_si512(sum, _mm512_loadu_si512(bytes.data));
        } else {
            __mmask64 all = _bzhi_u64(UINT64_MAX, (unsigned)bytes.size);
            __mmask64 crc =
                bytes.size < BLC_CRC32_SIZE ? all : all & UINT64_MAX << (bytes.size - BLC_CRC32_SIZE);
            sum = _mm512_ternarylogic_epi64(sum, _mm512_maskz_loadu_epi8(all, bytes.data),
                                            _mm512_movm_epi8(crc), XOR_ALL);
            if (bytes.size <= BLOCK)
                break;
        }
        sum = _mm512_xor_si512(_mm512_clmulepi64_epi128(sum, one_block_back, LOW_WORDS),
                               _mm512_clmulepi64_epi128(sum, one_block_back, HIGH_WORDS));
    }
    sum = _mm512_xor_si512(_mm512_clmulepi64_epi128(sum, word_places, LOW_WORDS),
                           _mm512_clmulepi64_epi128(sum, word_places, HIGH_WORDS));
    __m256i half = _mm256_xor_si256(_mm512_castsi512_si256(sum), _mm512_extracti64x4_epi64(sum, 1));
    __m128i rest = _mm_xor_si128(_mm256_castsi256_si128(half), _mm256_extracti128_si256(half, 1));
    __m128i quotient = _mm_clmulepi64_si128(rest, p_and_inverse, LOW_WORDS);
    rest = _mm_xor_si128(rest, _mm_clmulepi64_si128(p_and_inverse, quotient, 0x01));
    return _mm_testz_si128(rest, rest);
}

#endif

bool blc_ends_in_crc32(blc_bytes bytes)
{
#if BLC_VECTOR
    if (BLC_LIKELY(bytes.size <= LONGEST_SHORT && BLC_HAS_AVX512))
        return ends_in_crc32_avx512(bytes);
#endif
    size_t size = bytes.size - BLC_CRC32_SIZE;
    return crc32_gzip_refl(0, bytes.data, size) == blc_load_le(bytes.data + size, BLC_CRC32_SIZE);
}

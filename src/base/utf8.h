/* Telling UTF-8 text from other bytes. */
#ifndef BLC_BASE_UTF8_H
#define BLC_BASE_UTF8_H

#include "base/scan.h"

/* The length of the well-formed character that starts the `left` bytes at `at` (at least one), or 0. */
BLC_INLINE size_t blc_utf8_length(const uint8_t *at, size_t left)
{
    uint8_t lead = at[0];
    if (lead < 0x80)
        return 1;
    if (lead < 0xc2 || lead > 0xf4 || left < 2 || (at[1] & 0xc0) != 0x80)
        return 0;
    if (lead < 0xe0)
        return 2;
    if (left < 3 || (at[2] & 0xc0) != 0x80)
        return 0;
    if (lead < 0xf0) /* neither overlong nor a surrogate */
        return (lead == 0xe0 && at[1] < 0xa0) || (lead == 0xed && at[1] > 0x9f) ? 0 : 3;
    if (left < 4 || (at[3] & 0xc0) != 0x80)
        return 0;
    return (lead == 0xf0 && at[1] < 0x90) || (lead == 0xf4 && at[1] > 0x8f) ? 0 : 4;
}

/* Whether the well-formed character at `at` is a C0 or C1 control, or DEL. */
static inline bool blc_utf8_is_control(const uint8_t *at)
{
    return at[0] < 0x20 || at[0] == 0x7f || (at[0] == 0xc2 && at[1] < 0xa0);
}

/* Writes a code point of up to 21 bits and returns the end. */
static inline char *blc_put_code_point(char *to, uint32_t code)
{
    unsigned following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *to++ = (char)(following == 0 ? code : 0xff80U >> following | code >> 6 * following);
    while (following-- > 0)
        *to++ = (char)(0x80 | (code >> 6 * following & 0x3f));
    return to;
}

/* Copies whole characters, up to the first ASCII byte that is in `stops`, the first C1 control, or the first
 * byte that starts no character, and returns their size. It may write text.size + BLC_SCAN_BLOCK bytes. */
size_t blc_utf8_copy(char *to, blc_bytes text, const blc_byte_set *stops);
size_t blc_utf8_copy_portable(char *to, blc_bytes text, const blc_byte_set *stops);

bool blc_is_ascii(blc_bytes bytes);
bool blc_is_utf8(blc_bytes bytes);

/* Copies `text` as one NUL-terminated line that is safe on a terminal and in a comment: controls and bytes
 * that are not UTF-8 become \xNN. It is cut between characters to fit `capacity`, which four times its
 * size and one more never needs. Returns the length. */
size_t blc_utf8_mask(char *to, size_t capacity, blc_bytes text);

#endif

/* Hexadecimal and base64. Writers may run BLC_BUFFER_SLACK bytes past the end that they return. */
#ifndef BLC_BASE_ENCODING_H
#define BLC_BASE_ENCODING_H

#include "base/buffer.h"

/* Two upper-case digits a byte. */
char *blc_put_hex(char *to, blc_bytes bytes);

/* Appends the bytes that `digits` spell, in either case. False if they are not pairs of hex digits. */
bool blc_hex_decode(blc_buffer *out, blc_bytes digits);

/* 0 to 15, or -1 for anything but a hex digit. */
static inline int blc_hex_digit(int c)
{
    return c >= '0' && c <= '9'                     ? c - '0'
           : (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10
                                                    : -1;
}

/* 123e4567-e89b-12d3-a456-426614174000, of 16 bytes. It writes nothing past that. */
char *blc_put_uuid(char *to, const uint8_t *uuid);

static inline size_t blc_base64_size(size_t size)
{
    return (size + 2) / 3 * 4;
}

/* Padded, on one line. */
char *blc_put_base64(char *to, blc_bytes bytes);

/* Appends the bytes of base64 as mysqlbinlog prints it: lines that end in LF or CR LF, each of whole groups
 * of four, where padding may end any line. Reads whole lines only, and stops before the first that is
 * unfinished or is not base64. Returns the size of the text that it read, and adds its lines to *lines. */
size_t blc_base64_decode_lines(blc_buffer *out, blc_bytes text, uint64_t *lines);

/* The twins of the vector code. */
char *blc_put_hex_portable(char *to, blc_bytes bytes);
char *blc_put_base64_portable(char *to, blc_bytes bytes);
size_t blc_base64_decode_lines_narrow(blc_buffer *out, blc_bytes text, uint64_t *lines); /* no AVX-512 */
size_t blc_base64_decode_lines_portable(blc_buffer *out, blc_bytes text, uint64_t *lines);

#endif

/* Hexadecimal and base64. Writers may run BLC_BUFFER_SLACK bytes past the end that they return. */
#ifndef BLC_BASE_ENCODING_H
#define BLC_BASE_ENCODING_H

#include "base/buffer.h"

/* Two upper-case digits a byte. */
char *blc_put_hex(char *to, blc_bytes bytes);

/* Appends the bytes that `digits` spell, in either case. False if they are not pairs of hex digits. */
bool blc_hex_decode(blc_buffer *out, blc_bytes digits);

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

#endif

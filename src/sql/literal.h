/* SQL literals, for a session with backslash escapes and SET NAMES utf8mb4. Each is one line of UTF-8 with
 * no control character, so that no client, editor or terminal changes it. */
#ifndef BLC_SQL_LITERAL_H
#define BLC_SQL_LITERAL_H

#include "base/buffer.h"

/* The room that the functions here need for `size` bytes. */
static inline size_t blc_literal_room(size_t size)
{
    return size * 2 + sizeof "_binary''";
}

/* X'hex', which means the same in every session. */
void blc_add_hex_literal(blc_buffer *out, blc_bytes bytes);

/* 'text', escaped. NULL if it is not UTF-8, or has a control character that SQL has no escape for. */
char *blc_put_text_literal(char *to, blc_bytes text);

/* A literal that stores these bytes in a column of any character set: _binary'text' if that is possible, else
 * X'hex'. Past 8 MiB, where hex could double a value beyond the server's packet limit, it is always
 * _binary'..', with bytes that need no escape as they are. */
char *blc_put_bytes_literal(char *to, blc_bytes bytes);

/* A character string with any UTF-8 in it: 'text' if that is possible, else in hex. */
void blc_add_string_literal(blc_buffer *out, blc_bytes utf8);

#endif

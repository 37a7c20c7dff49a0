#include "sql/literal.h"

#include "base/cursor.h"
#include "base/encoding.h"
#include "base/utf8.h"

enum { LONGEST_HEX = 8 << 20 };

/* The letter after the backslash, for each ASCII byte that has an escape. */
static const char escapes[128] = {
    ['\0'] = '0', ['\b'] = 'b', ['\t'] = 't',  ['\n'] = 'n',
    ['\r'] = 'r', [0x1a] = 'Z', ['\''] = '\'', ['\\'] = '\\',
};

#define IS_NOT_PLAIN(c) ((c) < 0x20 || (c) == 0x7f || (c) == '\'' || (c) == '\\')
#define NEEDS_ESCAPE(c)                                                                                      \
    ((c) == '\0' || (c) == '\n' || (c) == '\r' || (c) == 0x1a || (c) == '\'' || (c) == '\\')

static const blc_byte_set not_plain = BLC_BYTE_SET(IS_NOT_PLAIN), needing_escape = BLC_BYTE_SET(NEEDS_ESCAPE);

/* NULL at a byte that has no escape. With `any_bytes`, only those that the client would change are escaped.
 */
BLC_INLINE char *put_quoted(char *to, blc_bytes text, bool any_bytes)
{
    *to++ = '\'';
    for (blc_cursor cursor = blc_cursor_over(text);;) {
        size_t plain = any_bytes ? blc_scan_copy(to, blc_cursor_rest(&cursor), &needing_escape)
                                 : blc_utf8_copy(to, blc_cursor_rest(&cursor), &not_plain);
        to += plain;
        if (BLC_LIKELY(plain == cursor.left))
            return BLC_PUT(to, "'");
        blc_cursor_skip(&cursor, plain);
        uint8_t byte = blc_cursor_u8(&cursor);
        if (byte >= sizeof escapes || !escapes[byte])
            return NULL;
        *to++ = '\\';
        *to++ = escapes[byte];
    }
}

static char *put_hex_literal(char *to, blc_bytes bytes)
{
    return BLC_PUT(blc_put_hex(BLC_PUT(to, "X'"), bytes), "'");
}

void blc_add_hex_literal(blc_buffer *out, blc_bytes bytes)
{
    char *to = blc_buffer_reserve(out, blc_literal_room(bytes.size));
    if (to)
        blc_buffer_commit(out, put_hex_literal(to, bytes));
}

char *blc_put_text_literal(char *to, blc_bytes text)
{
    return put_quoted(to, text, false);
}

char *blc_put_bytes_literal(char *to, blc_bytes bytes)
{
    char *quoted = BLC_PUT(to, "_binary");
    if (BLC_UNLIKELY(bytes.size > LONGEST_HEX))
        return put_quoted(quoted, bytes, true);
    char *end = blc_put_text_literal(quoted, bytes);
    return end ? end : put_hex_literal(to, bytes);
}

void blc_add_string_literal(blc_buffer *out, blc_bytes utf8)
{
    char *to = blc_buffer_reserve(out, sizeof "_utf8mb4  COLLATE utf8mb4_bin" + blc_literal_room(utf8.size));
    if (!to)
        return;
    char *end = blc_put_text_literal(to, utf8);
    if (!end) /* with the default collation of utf8mb4 it could not be mixed with the session's strings */
        end = BLC_PUT(put_hex_literal(BLC_PUT(to, "_utf8mb4 "), utf8), " COLLATE utf8mb4_bin");
    blc_buffer_commit(out, end);
}

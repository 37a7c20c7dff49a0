#include "sql/literal.h"

#include "base/encoding.h"
#include "base/scan.h"
#include "base/utf8.h"

enum { LONGEST_HEX = 8 << 20 };

/* The letter after the backslash, for each ASCII byte that has an escape. */
static const char escapes[128] = {
    ['\0'] = '0', ['\b'] = 'b', ['\t'] = 't',  ['\n'] = 'n',
    ['\r'] = 'r', [0x1a] = 'Z', ['\''] = '\'', ['\\'] = '\\',
};

#define IS_NOT_PLAIN(c) ((c) < 0x20 || (c) >= 0x7f || (c) == '\'' || (c) == '\\')
#define NEEDS_ESCAPE(c)                                                                                      \
    ((c) == '\0' || (c) == '\n' || (c) == '\r' || (c) == 0x1a || (c) == '\'' || (c) == '\\')

static const blc_byte_set not_plain = BLC_BYTE_SET(IS_NOT_PLAIN), needing_escape = BLC_BYTE_SET(NEEDS_ESCAPE);

/* Copies bytes up to the first in `stops`, and deals with that one. NULL if no literal can hold it. */
BLC_INLINE char *put_quoted(char *to, blc_bytes text, const blc_byte_set *stops)
{
    *to++ = '\'';
    for (size_t at = 0; at < text.size;) {
        size_t plain = blc_scan_copy(to, (blc_bytes){text.data + at, text.size - at}, stops);
        to += plain;
        at += plain;
        if (BLC_LIKELY(at == text.size))
            break;
        if (text.data[at] < 0x80) {
            *to++ = '\\';
            if (!(*to++ = escapes[text.data[at++]]))
                return NULL;
            continue;
        }
        /* Other scripts come in runs, which the scan would stop at once. */
        do {
            size_t left = text.size - at, length = blc_utf8_length(text.data + at, left);
            if (length == 0 || blc_utf8_is_control(text.data + at))
                return NULL;
            if (BLC_LIKELY(left >= 4))
                memcpy(to, text.data + at, 4);
            else
                memcpy(to, text.data + at, length);
            to += length;
            at += length;
        } while (at < text.size && (text.data[at] >= 0x80 || text.data[at] == ' '));
    }
    *to++ = '\'';
    return to;
}

static char *put_hex_literal(char *to, blc_bytes bytes)
{
    return BLC_PUT(blc_put_hex(BLC_PUT(to, "X'"), bytes), "'");
}

char *blc_put_text_literal(char *to, blc_bytes text)
{
    return put_quoted(to, text, &not_plain);
}

char *blc_put_bytes_literal(char *to, blc_bytes bytes)
{
    char *quoted = BLC_PUT(to, "_binary");
    if (BLC_UNLIKELY(bytes.size > LONGEST_HEX))
        return put_quoted(quoted, bytes, &needing_escape);
    char *end = blc_put_text_literal(quoted, bytes);
    return end ? end : put_hex_literal(to, bytes);
}

void blc_add_string_literal(blc_buffer *out, blc_bytes utf8)
{
    char *to = blc_buffer_reserve(out, sizeof "_utf8mb4 " + blc_literal_room(utf8.size));
    if (!to)
        return;
    char *end = blc_put_text_literal(to, utf8);
    blc_buffer_commit(out, end ? end : put_hex_literal(BLC_PUT(to, "_utf8mb4 "), utf8));
}

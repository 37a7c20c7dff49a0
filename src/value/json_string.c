#include "value/json_string.h"

#include "base/utf8.h"
#include "value/json.h"

#define IS_SPECIAL(c) ((c) < 0x20 || (c) == 0x7f || (c) == '"' || (c) == '\\')
#define IS_SPECIAL_IN_SQL(c) (IS_SPECIAL(c) || (c) == '\'')
static const blc_byte_set special_bytes = BLC_BYTE_SET(IS_SPECIAL);
static const blc_byte_set special_bytes_in_sql = BLC_BYTE_SET(IS_SPECIAL_IN_SQL);

enum { LONGEST_ESCAPE = sizeof "\\\\u0000" - 1, QUOTES = 2 };

static char *put_escape(char *to, uint32_t code, bool in_sql)
{
    static const char letters[0x20] = {['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f', ['\r'] = 'r'};
    if (code == '\'')
        return BLC_PUT(to, "\\'");
    to = in_sql ? BLC_PUT(to, "\\\\") : BLC_PUT(to, "\\");
    if (code == '\\')
        return in_sql ? BLC_PUT(to, "\\\\") : BLC_PUT(to, "\\");
    if (code == '"')
        return BLC_PUT(to, "\"");
    if (code < sizeof letters && letters[code]) {
        *to = letters[code];
        return to + 1;
    }
    *to++ = 'u';
    for (int shift = 12; shift >= 0; shift -= 4)
        *to++ = "0123456789abcdef"[code >> shift & 15];
    return to;
}

static bool is_surrogate(const uint8_t *at, size_t left)
{
    return left >= 3 && at[0] == 0xed && (at[1] & 0xe0) == 0xa0 && (at[2] & 0xc0) == 0x80;
}

bool blc_json_quote(blc_buffer *out, blc_bytes text, blc_json_quoting quoting)
{
    const blc_byte_set *special = quoting == BLC_QUOTE_IN_SQL ? &special_bytes_in_sql : &special_bytes;
    size_t start = out->size;
    char *to = blc_buffer_reserve(out, text.size + QUOTES);
    if (!to)
        return true;
    *to++ = '"';
    text.data = text.data ? text.data : (const uint8_t *)"";
    for (size_t done = 0;;) {
        size_t plain = blc_utf8_copy(to, (blc_bytes){text.data + done, text.size - done}, special);
        to += plain;
        if (BLC_LIKELY((done += plain) == text.size))
            break;
        const uint8_t *at = text.data + done;
        size_t left = text.size - done, length = blc_utf8_length(at, left);
        if (length == 0 && (quoting != BLC_QUOTE_SURROGATES || !is_surrogate(at, left))) {
            out->size = start;
            return false;
        }
        uint32_t code = length ? at[length - 1] : 0xd000U | (at[1] & 0x3fU) << 6 | (at[2] & 0x3fU);
        blc_buffer_commit(out, to);
        if (!(to = blc_buffer_reserve(out, LONGEST_ESCAPE + left)))
            return true;
        to = put_escape(to, code, quoting == BLC_QUOTE_IN_SQL);
        done += length ? length : 3;
    }
    *to++ = '"';
    blc_buffer_commit(out, to);
    return true;
}

void blc_json_add_string(blc_buffer *out, blc_bytes utf8)
{
    if (BLC_LIKELY(blc_json_quote(out, utf8, BLC_QUOTE_PLAIN)))
        return;
    blc_buffer masked = {0};
    blc_buffer_add_masked(&masked, utf8);
    blc_json_quote(out, blc_buffer_bytes(&masked), BLC_QUOTE_PLAIN);
    out->failed |= masked.failed;
    blc_buffer_free(&masked);
}

#include "text/verbose/json_text.h"

#include "base/encoding.h"
#include "base/limits.h"
#include "text/real.h"
#include "value/json_binary.h"

/* Every container takes the large form. */
enum { WORD = 4, KEY_ENTRY = WORD + 2, VALUE_ENTRY = 1 + WORD, NOT_JSON = 0xff };

static void add_length(blc_buffer *out, size_t length)
{
    for (; length >= 0x80; length >>= 7)
        blc_buffer_add_byte(out, (uint8_t)(length | 0x80));
    blc_buffer_add_byte(out, (uint8_t)length);
}

static void patch(blc_buffer *out, size_t at, uint64_t value, size_t size)
{
    if (!out->failed)
        blc_store_le((uint8_t *)out->data + at, value, size);
}

/* Reads a string after its opening quote into `out`, or only measures it if that is NULL. The server escapes
 * nothing but ASCII. Returns its size, or SIZE_MAX. */
static size_t read_string(blc_cursor *cursor, blc_buffer *out)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    size_t size = 0;
    for (uint8_t byte; (byte = blc_cursor_u8(cursor)) != '"'; size++) {
        if (byte == '\\' && BLC_ACCEPT(cursor, "u00")) {
            blc_bytes digits = blc_cursor_take(cursor, 2);
            if (cursor->overrun || digits.data[0] > '7' || (out && !blc_hex_decode(out, digits)))
                return SIZE_MAX;
            continue;
        }
        if (byte == '\\') {
            const char *letter = memchr(letters, blc_cursor_u8(cursor), sizeof letters - 1);
            if (!letter)
                return SIZE_MAX;
            byte = (uint8_t)meanings[letter - letters];
        }
        if (cursor->overrun)
            return SIZE_MAX;
        if (out)
            blc_buffer_add_byte(out, byte);
    }
    return size;
}

/* The number of items in the container whose opening bracket has been read. */
static size_t count_items(blc_cursor cursor)
{
    blc_cursor_skip_blanks(&cursor);
    size_t count = blc_cursor_peek(&cursor) != ']' && blc_cursor_peek(&cursor) != '}';
    for (size_t depth = 1; depth > 0 && cursor.left > 0;) {
        uint8_t byte = blc_cursor_u8(&cursor);
        if (byte == '"')
            (void)read_string(&cursor, NULL);
        depth += byte == '[' || byte == '{';
        depth -= byte == ']' || byte == '}';
        count += byte == ',' && depth == 1;
    }
    return count;
}

static uint8_t add_number(blc_buffer *out, blc_cursor *cursor)
{
    size_t size = 0;
    while (size < cursor->left && cursor->next[size] && strchr("0123456789+-.e", cursor->next[size]))
        size++;
    blc_bytes text = blc_cursor_take(cursor, size);
    blc_cursor digits = blc_cursor_over(text);
    bool negative = BLC_ACCEPT(&digits, "-");
    uint64_t bits;
    if (blc_cursor_number(&digits, &bits) && digits.left == 0 && (!negative || bits - 1 <= INT64_MAX)) {
        blc_buffer_add_le(out, negative ? -bits : bits, sizeof bits);
        return negative || bits <= INT64_MAX ? BLC_JSON_INT64 : BLC_JSON_UINT64;
    }
    double value;
    if (!blc_read_double(text, &value))
        return NOT_JSON;
    memcpy(&bits, &value, sizeof bits);
    blc_buffer_add_le(out, bits, sizeof bits);
    return BLC_JSON_DOUBLE;
}

static uint8_t add_value(blc_buffer *out, blc_cursor *cursor, unsigned depth);

static bool add_key(blc_buffer *out, blc_cursor *cursor, size_t start, size_t entry)
{
    blc_cursor_skip_blanks(cursor);
    patch(out, entry, out->size - start, WORD);
    size_t size = BLC_ACCEPT(cursor, "\"") ? read_string(cursor, out) : SIZE_MAX;
    patch(out, entry + WORD, size, KEY_ENTRY - WORD);
    return size <= UINT16_MAX && BLC_ACCEPT(cursor, ":");
}

static bool add_container(blc_buffer *out, blc_cursor *cursor, bool is_object, unsigned depth)
{
    size_t start = out->size, count = count_items(*cursor);
    size_t keys = start + 2 * WORD, values = keys + (is_object ? count * KEY_ENTRY : 0);
    size_t header_size = values + count * VALUE_ENTRY - start;
    char *to = blc_buffer_reserve(out, header_size);
    if (!to || depth == BLC_MAX_JSON_DEPTH)
        return false;
    blc_buffer_commit(out, to + header_size);
    for (size_t i = 0; i < count; i++) {
        if ((i > 0 && !BLC_ACCEPT(cursor, ",")) ||
            (is_object && !add_key(out, cursor, start, keys + i * KEY_ENTRY)))
            return false;
        size_t offset = out->size;
        uint8_t type = add_value(out, cursor, depth + 1);
        if (type == NOT_JSON || out->failed)
            return false;
        patch(out, values + i * VALUE_ENTRY, type, 1);
        patch(out, values + i * VALUE_ENTRY + 1,
              type == BLC_JSON_LITERAL ? (uint8_t)out->data[--out->size] : offset - start, WORD);
    }
    patch(out, start, count, WORD);
    patch(out, start + WORD, out->size - start, WORD);
    return blc_cursor_u8(cursor) == (is_object ? '}' : ']');
}

/* Returns the value's type. */
static uint8_t add_value(blc_buffer *out, blc_cursor *cursor, unsigned depth)
{
    static const char *const literals[] = {"null", "true", "false"};
    blc_cursor_skip_blanks(cursor);
    if (BLC_ACCEPT(cursor, "{"))
        return add_container(out, cursor, true, depth) ? BLC_JSON_LARGE_OBJECT : NOT_JSON;
    if (BLC_ACCEPT(cursor, "["))
        return add_container(out, cursor, false, depth) ? BLC_JSON_LARGE_ARRAY : NOT_JSON;
    if (depth > 0 && BLC_ACCEPT(cursor, "\"")) {
        blc_cursor ahead = *cursor;
        add_length(out, read_string(&ahead, NULL));
        return read_string(cursor, out) == SIZE_MAX ? NOT_JSON : BLC_JSON_STRING;
    }
    for (size_t i = 0; i < BLC_COUNT(literals); i++)
        if (blc_cursor_accept(cursor, blc_bytes_of(literals[i]))) {
            blc_buffer_add_byte(out, (uint8_t)i);
            return BLC_JSON_LITERAL;
        }
    return add_number(out, cursor);
}

void blc_store_json_text(blc_buffer *out, blc_bytes text)
{
    size_t start = out->size;
    blc_cursor cursor = blc_cursor_over(text);
    blc_buffer_add_byte(out, 0);
    uint8_t type = add_value(out, &cursor, 0);
    if (type != NOT_JSON && cursor.left == 0) {
        patch(out, start, type, 1);
        return;
    }
    out->size = start;
    blc_buffer_add_byte(out, BLC_JSON_STRING);
    add_length(out, text.size);
    blc_buffer_add(out, text);
}

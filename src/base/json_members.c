#include "base/json_members.h"

/* After its opening quote. */
static blc_bytes take_string(blc_cursor *cursor)
{
    const uint8_t *start = cursor->next;
    for (uint8_t byte; (byte = blc_cursor_u8(cursor)) != '"' && !cursor->overrun;)
        blc_cursor_skip(cursor, byte == '\\');
    return blc_bytes_between(start, cursor->overrun ? start : cursor->next - 1);
}

/* After its first byte. */
static blc_bytes take_bare_value(blc_cursor *cursor)
{
    const uint8_t *start = cursor->next - 1;
    while (blc_cursor_peek(cursor) > ' ' && !strchr(",}]", blc_cursor_peek(cursor)))
        blc_cursor_skip(cursor, 1);
    return blc_bytes_between(start, cursor->next);
}

bool blc_json_next_member(blc_json_members *json)
{
    for (bool named = false;;) {
        uint8_t byte = blc_cursor_u8(&json->rest);
        if (json->rest.overrun || (byte == '}' && json->depth-- <= 1))
            return false;
        if (byte <= ' ')
            continue;
        if (named && byte != '{' && byte != '[') {
            json->value = byte == '"' ? take_string(&json->rest) : take_bare_value(&json->rest);
            return !json->rest.overrun;
        }
        if (byte == '"')
            json->name = take_string(&json->rest);
        json->depth += byte == '{';
        json->objects += byte == '{';
        named = byte == ':';
    }
}

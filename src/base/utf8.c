#include "base/utf8.h"

#include <stdio.h>

#include "base/scan.h"

#define IS_HIGH(c) ((c) >= 0x80)
static const blc_byte_set high_bytes = BLC_BYTE_SET(IS_HIGH);

bool blc_is_ascii(blc_bytes bytes)
{
    return blc_scan(bytes, &high_bytes) == bytes.size;
}

bool blc_is_utf8(blc_bytes bytes)
{
    for (size_t at = 0; at < bytes.size;) {
        at += blc_scan((blc_bytes){bytes.data + at, bytes.size - at}, &high_bytes);
        while (at < bytes.size && bytes.data[at] >= 0x80) {
            size_t length = blc_utf8_length(bytes.data + at, bytes.size - at);
            if (length == 0)
                return false;
            at += length;
        }
    }
    return true;
}

size_t blc_utf8_mask(char *to, size_t capacity, blc_bytes text)
{
    enum { ESCAPE_SIZE = 4 };
    size_t size = 0;
    for (size_t at = 0; at < text.size;) {
        size_t length = blc_utf8_length(text.data + at, text.size - at);
        bool masked = length == 0 || blc_utf8_is_control(text.data + at);
        if (capacity - size <= (masked ? ESCAPE_SIZE : length))
            break;
        if (masked) {
            size += (size_t)snprintf(to + size, ESCAPE_SIZE + 1, "\\x%02x", text.data[at++]);
        } else {
            memcpy(to + size, text.data + at, length);
            size += length;
            at += length;
        }
    }
    to[size] = '\0';
    return size;
}

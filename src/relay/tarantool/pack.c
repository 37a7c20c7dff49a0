#include "relay/tarantool/pack.h"

#include <msgpuck.h>

enum { LONGEST_HEAD = 9 }; /* of a value */

#define PACK(out, size, encode, ...)                                                                         \
    do {                                                                                                     \
        char *to = blc_buffer_reserve(out, LONGEST_HEAD + (size));                                           \
        if (to)                                                                                              \
            blc_buffer_commit(out, encode(to, __VA_ARGS__));                                                 \
    } while (0)

void pack_array(blc_buffer *out, size_t count)
{
    PACK(out, 0, mp_encode_array, (uint32_t)count);
}

void pack_map(blc_buffer *out, uint32_t count)
{
    PACK(out, 0, mp_encode_map, count);
}

void pack_unsigned(blc_buffer *out, uint64_t value)
{
    PACK(out, 0, mp_encode_uint, value);
}

void pack_signed(blc_buffer *out, int64_t value)
{
    if (value >= 0)
        pack_unsigned(out, (uint64_t)value);
    else
        PACK(out, 0, mp_encode_int, value);
}

void pack_double(blc_buffer *out, double value)
{
    PACK(out, 0, mp_encode_double, value);
}

void pack_string(blc_buffer *out, blc_bytes text)
{
    PACK(out, 0, mp_encode_strl, (uint32_t)text.size);
    blc_buffer_add(out, text);
}

void pack_binary(blc_buffer *out, blc_bytes bytes)
{
    PACK(out, 0, mp_encode_binl, (uint32_t)bytes.size);
    blc_buffer_add(out, bytes);
}

void pack_boolean(blc_buffer *out, bool value)
{
    PACK(out, 0, mp_encode_bool, value);
}

void pack_nil(blc_buffer *out)
{
    char *to = blc_buffer_reserve(out, 1);
    if (to)
        blc_buffer_commit(out, mp_encode_nil(to));
}

/* Writing MessagePack. Tarantool wants each integer that is not negative in unsigned form. */
#ifndef BLC_RELAY_TARANTOOL_PACK_H
#define BLC_RELAY_TARANTOOL_PACK_H

#include "base/buffer.h"

void pack_map(blc_buffer *out, uint32_t count);
void pack_array(blc_buffer *out, size_t count);
void pack_unsigned(blc_buffer *out, uint64_t value);
void pack_signed(blc_buffer *out, int64_t value);
void pack_double(blc_buffer *out, double value);
void pack_string(blc_buffer *out, blc_bytes text);
void pack_binary(blc_buffer *out, blc_bytes bytes);
void pack_boolean(blc_buffer *out, bool value);
void pack_nil(blc_buffer *out);

#endif

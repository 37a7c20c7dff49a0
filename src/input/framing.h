/* The little that decryption has to know about the events of a log. binary/format.h has the whole header. */
#ifndef BLC_INPUT_FRAMING_H
#define BLC_INPUT_FRAMING_H

#include "base/bytes.h"

#define BLC_PLAIN_MAGIC BLC_LITERAL("\376bin")
#define BLC_ENCRYPTED_MAGIC BLC_LITERAL("\375bin")

enum {
    BLC_FRAME_TYPE = 4,
    BLC_FRAME_SIZE = 9,
    BLC_FRAME_END = 13,
    BLC_FRAME_FLAGS = 17,
    BLC_FRAME_HEADER = 19,
};

BLC_INLINE uint32_t blc_frame_size(const uint8_t *header)
{
    return (uint32_t)blc_load_le(header + BLC_FRAME_SIZE, 4);
}

#endif

/* Text that has been read before. Most lines of a log repeat a part of the last one of their kind, and
 * comparing that is quicker than reading it again. */
#ifndef BLC_TEXT_ECHO_H
#define BLC_TEXT_ECHO_H

#include "base/bytes.h"

enum { BLC_ECHO_STEP = 16, BLC_LONGEST_ECHO = 4 * BLC_ECHO_STEP };

/* All zero matches nothing. */
typedef struct blc_echo {
    uint8_t text[BLC_LONGEST_ECHO];
    size_t size;
} blc_echo;

static inline void blc_echo_keep(blc_echo *echo, blc_bytes text)
{
    echo->size = text.size >= BLC_ECHO_STEP && text.size <= BLC_LONGEST_ECHO ? text.size : 0;
    memcpy(echo->text, text.data, echo->size);
}

/* Whether `text` starts with what was kept. */
BLC_INLINE bool blc_echo_starts(const blc_echo *echo, blc_bytes text)
{
    if (echo->size - 1 >= text.size)
        return false;
    size_t last = echo->size - BLC_ECHO_STEP;
    for (size_t at = 0; at < last; at += BLC_ECHO_STEP)
        if (memcmp(echo->text + at, text.data + at, BLC_ECHO_STEP) != 0)
            return false;
    return memcmp(echo->text + last, text.data + last, BLC_ECHO_STEP) == 0;
}

BLC_INLINE bool blc_echo_is(const blc_echo *echo, blc_bytes text)
{
    return echo->size == text.size && blc_echo_starts(echo, text);
}

#endif

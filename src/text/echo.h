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

typedef uint64_t blc_echo_step __attribute__((vector_size(BLC_ECHO_STEP)));

/* Zero if the step at this index is the same. */
BLC_INLINE blc_echo_step blc_echo_compare(const blc_echo *echo, blc_bytes text, size_t at)
{
    blc_echo_step kept, found;
    memcpy(&kept, echo->text + at, sizeof kept);
    memcpy(&found, text.data + at, sizeof found);
    return kept ^ found;
}

/* Whether `text` starts with what was kept. */
BLC_INLINE bool blc_echo_starts(const blc_echo *echo, blc_bytes text)
{
    if (echo->size - 1 >= text.size)
        return false;
    /* Steps from both ends meet or overlap. */
    size_t last = echo->size - BLC_ECHO_STEP;
    blc_echo_step differs = blc_echo_compare(echo, text, 0) | blc_echo_compare(echo, text, last);
    if (last > BLC_ECHO_STEP)
        differs |=
            blc_echo_compare(echo, text, BLC_ECHO_STEP) | blc_echo_compare(echo, text, last - BLC_ECHO_STEP);
    return (differs[0] | differs[1]) == 0;
}

BLC_INLINE bool blc_echo_is(const blc_echo *echo, blc_bytes text)
{
    return echo->size == text.size && blc_echo_starts(echo, text);
}

#endif

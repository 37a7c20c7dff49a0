/* Text that has been read before. Most lines of a log repeat a part of the last one of their kind, and
 * comparing that is quicker than reading it again. */
#ifndef BLC_TEXT_LINES_ECHO_H
#define BLC_TEXT_LINES_ECHO_H

#include "base/bytes.h"

enum { BLC_ECHO_STEP = 16, BLC_LONGEST_ECHO = 4 * BLC_ECHO_STEP };

typedef uint64_t blc_echo_step __attribute__((vector_size(BLC_ECHO_STEP)));

/* All zero matches nothing. */
typedef struct blc_echo {
    blc_echo_step steps[4]; /* two from the start and two up to the end, which meet or overlap */
    size_t size;
    size_t inner; /* the distance of the second from the start, and of the third from the last */
} blc_echo;

BLC_INLINE blc_echo_step blc_echo_step_at(const blc_echo *echo, const uint8_t *text, size_t step)
{
    const uint8_t *last = text + echo->size - BLC_ECHO_STEP;
    blc_echo_step found;
    memcpy(&found,
           step == 0   ? text
           : step == 1 ? text + echo->inner
           : step == 2 ? last - echo->inner
                       : last,
           sizeof found);
    return found;
}

static inline void blc_echo_keep(blc_echo *echo, blc_bytes text)
{
    echo->size = text.size >= BLC_ECHO_STEP && text.size <= BLC_LONGEST_ECHO ? text.size : 0;
    echo->inner = text.size >= 2 * BLC_ECHO_STEP ? BLC_ECHO_STEP : 0;
    for (size_t step = 0; echo->size > 0 && step < BLC_COUNT(echo->steps); step++)
        echo->steps[step] = blc_echo_step_at(echo, text.data, step);
}

/* Whether `text` starts with what was kept. */
BLC_INLINE bool blc_echo_starts(const blc_echo *echo, blc_bytes text)
{
    if (BLC_UNLIKELY(echo->size - 1 >= text.size))
        return false;
    blc_echo_step differs = {0};
#pragma GCC unroll 4
    for (size_t step = 0; step < BLC_COUNT(echo->steps); step++)
        differs |= echo->steps[step] ^ blc_echo_step_at(echo, text.data, step);
    return BLC_LIKELY((differs[0] | differs[1]) == 0);
}

BLC_INLINE bool blc_echo_is(const blc_echo *echo, blc_bytes text)
{
    return echo->size == text.size && blc_echo_starts(echo, text);
}

#endif

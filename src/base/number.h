/* Printing numbers. Each function may write up to BLC_NUMBER_SIZE bytes and returns the end of the text. */
#ifndef BLC_BASE_NUMBER_H
#define BLC_BASE_NUMBER_H

#include "base/buffer.h"

enum { BLC_NUMBER_SIZE = 32 };

char *blc_put_unsigned(char *to, uint64_t value);

BLC_INLINE char *blc_put_signed(char *to, int64_t value)
{
    *to = '-';
    return blc_put_unsigned(to + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

/* Exactly `digits` digits, 1 to 9, with leading zeros. `value` must fit. */
char *blc_put_padded(char *to, uint32_t value, unsigned digits);

/* The shortest text that reads back as the same finite value, valid as a JSON number: 0.1, -0, 25, 1e21,
 * 5e-324. An exponent has no plus sign or leading zero. */
char *blc_put_double(char *to, double value);
char *blc_put_float(char *to, float value);

/* blc_put_double, always with an exponent, which makes it a DOUBLE in SQL: 0.1e0, 25e0, 1e21. */
char *blc_put_sql_double(char *to, double value);

static inline void blc_buffer_add_unsigned(blc_buffer *buffer, uint64_t value)
{
    char *to = blc_buffer_reserve(buffer, BLC_NUMBER_SIZE);
    if (to)
        blc_buffer_commit(buffer, blc_put_unsigned(to, value));
}

#endif

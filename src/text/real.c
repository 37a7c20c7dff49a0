#include "text/real.h"

#include <math.h>
#include <stdlib.h>

#include "base/cursor.h"
#include "base/number.h"

bool blc_read_double(blc_bytes text, double *value)
{
    enum { LONGEST = 400, LARGEST_EXPONENT = 9999 };
    if (text.size > LONGEST)
        return false;

    /* strtod wants the locale's decimal point, so it is given none: 1.25e3 becomes 125e1. */
    char plain[LONGEST + 2 * BLC_NUMBER_SIZE], *to = plain;
    blc_cursor cursor = blc_cursor_over(text);
    bool negative = BLC_ACCEPT(&cursor, "-"), after_point = false;
    int64_t exponent = 0;
    for (int next; ((next = blc_cursor_peek(&cursor)) >= '0' && next <= '9') || (next == '.' && !after_point);
         blc_cursor_skip(&cursor, 1)) {
        if (next == '.') {
            after_point = true;
        } else {
            *to++ = (char)next;
            exponent -= after_point;
        }
    }
    if (BLC_ACCEPT(&cursor, "e")) {
        bool below_one = !BLC_ACCEPT(&cursor, "+") && BLC_ACCEPT(&cursor, "-");
        uint64_t size;
        if (!blc_cursor_number(&cursor, &size) || size > LARGEST_EXPONENT)
            return false;
        exponent += below_one ? -(int64_t)size : (int64_t)size;
    }
    if (to == plain || cursor.left > 0)
        return false;
    *to++ = 'e';
    *blc_put_signed(to, exponent) = '\0';
    *value = negative ? -strtod(plain, NULL) : strtod(plain, NULL);
    return isfinite(*value);
}

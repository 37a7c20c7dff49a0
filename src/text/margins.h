/* The text that is part of no event: mysqlbinlog's preamble, trailer and messages, and what people paste
 * around them. */
#ifndef BLC_TEXT_MARGINS_H
#define BLC_TEXT_MARGINS_H

#include "text/logs.h"

typedef enum blc_margin {
    BLC_MARGIN_OTHER,
    BLC_MARGIN_HARMLESS, /* a command or a warning of mysqlbinlog's own */
    BLC_MARGIN_PREAMBLE, /* the line after which it prints events */
    BLC_MARGIN_TRAILER,  /* a line that it prints after the last event */
    BLC_MARGIN_ERROR,    /* it failed, or left out an event */
} blc_margin;

blc_margin blc_margin_of(blc_bytes line);

/* The tool that alone has this line in its preamble. */
blc_tool blc_margin_tool(blc_bytes line);

/* Whether a line outside any event can only be a part of one. */
bool blc_is_remnant(blc_bytes line);

#endif

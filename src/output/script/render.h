/* The renderer of scripts, and the marks by which script.c steers it. */
#ifndef BLC_OUTPUT_SCRIPT_RENDER_H
#define BLC_OUTPUT_SCRIPT_RENDER_H

#include "stage/pipeline.h"

enum {
    /* On the BLC_EVENT_TEXT in which a transaction starts, at the offset `position`. Its `end_position` and
     * `log` are the place that messages name; `log` may be NULL. */
    BLC_MARK_STARTS = 1 << 0,
    BLC_MARK_DESCRIBED = 1 << 1, /* the server has the format description */
    BLC_MARK_JOINS = 1 << 2,     /* earlier transactions wait for the same COMMIT */
    BLC_MARK_SPILLED = 1 << 3,   /* it may go on in later batches; it is described if it may need that */
    BLC_MARK_PACKED = 1 << 11,   /* it is written in that style */
    BLC_MARK_WINDOW = 1 << 12,   /* it stands for several, and has the place of the first */
    BLC_MARK_HAS_GTID = 1 << 13, /* it runs under its MySQL GTID */
    /* On rows. */
    BLC_MARK_BINLOG = 1 << 4,
    BLC_MARK_EXPLAINED = 1 << 14, /* if they go as BINLOG, comments say what they are */
    BLC_MARK_SEQUEL = 1 << 10,    /* they go on with the event before, and are in its batch */
    BLC_MARK_CASCADED = 1 << 15,  /* deletes that an earlier cascade of their statement may have made */
    /* On a statement. */
    BLC_MARK_SEND = 1 << 5,
};

/* Its findings are rows that became BINLOG for a value that no SQL spells, and statements with a call
 * whose result is not logged, if that is allowed. */
blc_renderer blc_script_renderer(blc_status (*review)(void *context, const blc_event *finding),
                                 void *context);

#endif

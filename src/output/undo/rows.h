/* The inverse of a rows event, newest row first, with its checks. Pure. */
#ifndef BLC_OUTPUT_UNDO_ROWS_H
#define BLC_OUTPUT_UNDO_ROWS_H

#include "output/undo/backwards.h"

/* The marks of a rows event in an undo. Its images are whole and hold no JSON diffs. Its context is empty,
 * or the numbers of its rows if those can be skipped. */
enum {
    BLC_UNDO_BINLOG = 1 << 0,
    BLC_UNDO_LEAVES_CHILDREN = 1 << 1, /* a key is changed back without the cascade, which the log holds */
    BLC_UNDO_SEEK_ORPHANS = 1 << 2,    /* write only the check that such a change has left no child behind */
    BLC_UNDO_UNSPELT = 1 << 3,         /* on a finding: the event is left out, since no SQL can check it */
    BLC_UNDO_LOOK_AHEAD = 1 << 4, /* write only a check before all changes; the context numbers its keys */
};

/* For batches of such events, whose tables have their blc_undo_table, and of text. It writes the last first.
 * Its findings are events with a value that no SQL spells. */
blc_renderer blc_undo_renderer(blc_status (*review)(void *context, const blc_event *finding), void *context);

/* Whether the current row of an update changes a column that the foreign key points at. */
bool blc_reference_is_moved(const blc_reference *reference, const blc_rows *rows);

#endif

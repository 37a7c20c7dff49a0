/* The inverse of a rows event, newest row first, with its checks. Pure. */
#ifndef BLC_OUTPUT_UNDO_ROWS_H
#define BLC_OUTPUT_UNDO_ROWS_H

#include "event/rows.h"
#include "stage/pipeline.h"

/* The marks of a rows event in an undo. Its images are whole and hold no JSON diffs. */
enum {
    BLC_UNDO_BINLOG = 1 << 0,
    BLC_UNDO_LEAVES_CHILDREN = 1 << 1, /* a key is changed back without the cascade, which the log holds */
    BLC_UNDO_SEEK_ORPHANS = 1 << 2,    /* write only the check that such a change has left no child behind */
    BLC_UNDO_UNSPELT = 1 << 3,         /* on a finding: the event is left out, since no SQL can check it */
};

/* For batches of such events, whose tables have their blc_undo_table, and of text. It writes the last first.
 * Its findings are events with a value that no SQL spells. */
blc_renderer blc_undo_renderer(blc_status (*review)(void *context, const blc_event *finding), void *context);

static inline blc_operation blc_inverse_of(blc_operation operation)
{
    return operation == BLC_OP_INSERT   ? BLC_OP_DELETE
           : operation == BLC_OP_DELETE ? BLC_OP_INSERT
                                        : operation;
}

/* Whether the current row of an update changes a column that the foreign key points at. */
bool blc_reference_is_moved(const blc_reference *reference, const blc_rows *rows);

#endif

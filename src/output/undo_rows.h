/* The inverse of a rows event, newest row first, with its checks. Pure. */
#ifndef BLC_OUTPUT_UNDO_ROWS_H
#define BLC_OUTPUT_UNDO_ROWS_H

#include "output/pipeline.h"
#include "output/row_values.h"
#include "output/style.h"

/* The marks of a rows event in an undo. Its images are whole and hold no JSON diffs. */
enum {
    BLC_UNDO_BINLOG = 1 << 0,
    BLC_UNDO_LEAVES_CHILDREN = 1 << 1, /* a key is changed back without the cascade, which the log holds */
    BLC_UNDO_SEEK_ORPHANS = 1 << 2,    /* write only the check that such a change has left no child behind */
};

/* All zero is ready. */
typedef struct blc_undo_writer {
    blc_row_writer values;
    blc_style style;
    const blc_event *event;
    const uint8_t **starts; /* of the event's rows */
    size_t start_capacity;
    blc_buffer restored; /* cells */
    blc_buffer inverse;  /* the data of a rows event */
} blc_undo_writer;

/* The table must have its blc_undo_table. */
blc_status blc_undo_add_rows(blc_undo_writer *writer, const blc_event *event, blc_buffer *out,
                             blc_style style, blc_report *report);
void blc_undo_writer_free(blc_undo_writer *writer);

/* For batches of such events and of text. */
blc_renderer blc_undo_renderer(void);

static inline blc_operation blc_inverse_of(blc_operation operation)
{
    return operation == BLC_OP_INSERT   ? BLC_OP_DELETE
           : operation == BLC_OP_DELETE ? BLC_OP_INSERT
                                        : operation;
}

/* Whether the current row of an update changes a column that the foreign key points at. */
bool blc_reference_is_moved(const blc_reference *reference, const blc_rows *rows);

#endif

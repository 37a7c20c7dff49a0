/* The values of a row as SQL, and the clauses made of them. Pure: each thread has a writer of its own. */
#ifndef BLC_OUTPUT_SCRIPT_ROW_VALUES_H
#define BLC_OUTPUT_SCRIPT_ROW_VALUES_H

#include "event/rows.h"
#include "output/script/table_plan.h"
#include "sql/transcode.h"

/* All zero is ready. */
typedef struct blc_row_writer {
    blc_buffer *out;
    blc_report *report;
    const blc_table *table;
    const blc_table_plan *plan;
    blc_rows rows;

    bool unspelt; /* the failure is a value that no SQL spells: BLC_REFUSED */
    size_t room;  /* that the clause being written has reserved */
    blc_buffer expanded, converted;
    blc_transcoder transcoder;
} blc_row_writer;

/* Opens writer->rows on an event whose table has its plan. */
blc_status blc_row_writer_open(blc_row_writer *writer, const blc_event *event, blc_buffer *out,
                               blc_report *report);
void blc_row_writer_free(blc_row_writer *writer);

/* These append a clause for images of the current row. */

blc_status blc_add_value(blc_row_writer *writer, const blc_cell *image, size_t index);

/* (1,'a'): the assignable columns that the image has. */
blc_status blc_add_tuple(blc_row_writer *writer, const blc_cell *image);

/* `a`=1, `b`='x': what turns `from` into `to`, and what keeps self-updating columns from doing more. */
blc_status blc_add_assignments(blc_row_writer *writer, const blc_cell *from, const blc_cell *to);

typedef enum blc_match {
    BLC_MATCH_KEY,     /* the key; without one, every column */
    BLC_MATCH_CHANGED, /* also the columns that `changed` has, but for those known to update themselves */
    BLC_MATCH_ALL,
    BLC_MATCH_STORED, /* also stored generated columns */
} blc_match;

/* `id`=1 AND ..: the condition that finds the row of `image`. Columns outside the key are compared as bytes.
 * *unique tells whether it can hold for only one row. */
blc_status blc_add_condition(blc_row_writer *writer, const blc_cell *image, blc_match match,
                             const blc_cell *changed, bool *unique);

/* Reads all rows and writes nothing. It fails where the clauses might for a value that no SQL spells. */
blc_status blc_try_values(blc_row_writer *writer);

#endif

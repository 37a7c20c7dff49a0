/* Telling whether an undo has been run already, for a table without a key.
 *
 * A second run fails by itself on a table with a key. Without one it would insert its rows again, so the
 * script first looks for rows that it would bring back for good, or else for twins of those that it deletes.
 * Each look is a scan of the table, so it takes a sample: those rows whose hashes are lowest, which lets it
 * count each of them exactly in bounded memory. */
#ifndef BLC_OUTPUT_UNDO_RERUN_H
#define BLC_OUTPUT_UNDO_RERUN_H

#include "output/script/row_values.h"
#include "output/script/style.h"

typedef struct blc_row_sample blc_row_sample;

/* Counts the rows of an event that is going to be undone. *sample starts as NULL, and `writer` is scratch. */
blc_status blc_row_sample_add(blc_row_sample **sample, const blc_event *rows, blc_row_writer *writer,
                              blc_report *report);

/* Appends the check that the undo has not been run on `table`. False if there is nothing to look for. */
bool blc_guard_rerun(blc_buffer *out, blc_style style, const blc_table *table, const blc_row_sample *sample);

void blc_row_sample_free(blc_row_sample *sample);

#endif

/* What stands around the changes of an undo. Pure. */
#ifndef BLC_OUTPUT_UNDO_FRAME_H
#define BLC_OUTPUT_UNDO_FRAME_H

#include "output/undo/conflicts.h"
#include "output/undo/table.h"

/* In the order of the script. */
void blc_undo_open(blc_buffer *out, const blc_options *options);
void blc_undo_guard(blc_buffer *out, blc_style style, const blc_undo_table *record);
void blc_undo_begin(blc_buffer *out, blc_style style);
void blc_undo_end_trial(blc_buffer *out, blc_style style); /* takes back the changes so far */
void blc_undo_commit(blc_buffer *out, blc_style style);
void blc_undo_leave_transaction(blc_buffer *out, blc_style style); /* before tables without transactions */
void blc_undo_close(blc_buffer *out, const blc_options *options, uint64_t rows); /* that can be skipped */

#endif

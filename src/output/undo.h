/* --undo: the script that takes the selected changes back.
 *
 * While the input is read, undo_review.c decides what can be taken back, and that waits in a spool. Nothing
 * is written until the input has ended well. The spool is then read backwards: undo_rows.c writes each
 * event's inverse, inside the guards and the transaction of undo_frame.c. */
#ifndef BLC_OUTPUT_UNDO_H
#define BLC_OUTPUT_UNDO_H

#include "output/pipeline.h"

blc_status blc_undo_new(blc_stage **stage, const blc_options *options, blc_writer writer, blc_report *report);

#endif

/* --undo: the script that takes the selected changes back, or its preview.
 *
 * While the input is read, review.c decides what can be taken back, and rows.c writes the inverse
 * of each batch, newest event first, onto a stack. No output begins until the input has ended well. The
 * batches are then copied out last first, inside the guards and the transaction of frame.c.
 *
 * To be skipped wholly, a row with several changes must be known to conflict before the first is made. Such
 * a script has its changes twice: a trial that is rolled back finds the rows, and the second pass omits them.
 */
#ifndef BLC_OUTPUT_UNDO_UNDO_H
#define BLC_OUTPUT_UNDO_UNDO_H

#include "stage/pipeline.h"

blc_status blc_undo_new(blc_stage **stage, const blc_options *options, blc_writer writer, blc_report *report);

#endif

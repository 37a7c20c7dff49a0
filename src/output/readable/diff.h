/* The format diff: a heading for each transaction, and under it the changes as changes.h writes them. */
#ifndef BLC_OUTPUT_READABLE_DIFF_H
#define BLC_OUTPUT_READABLE_DIFF_H

#include "output/readable/words.h"
#include "stage/pipeline.h"

blc_status blc_diff_new(blc_stage **stage, const blc_options *options, blc_writer writer, blc_report *report);

/* Its lines other than rows, for the preview of an undo. `lead` comes before the transaction's name. */
void blc_diff_add_heading(blc_buffer *out, const blc_palette *palette, const char *lead,
                          const blc_transaction_info *info);
void blc_diff_add_original(blc_buffer *out, const blc_palette *palette, blc_bytes sql);

#endif

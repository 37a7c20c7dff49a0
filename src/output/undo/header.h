/* The comments that open and close an undo in the sql format. Pure. */
#ifndef BLC_OUTPUT_UNDO_HEADER_H
#define BLC_OUTPUT_UNDO_HEADER_H

#include "output/script/banner.h"
#include "output/undo/table.h"

/* In the order of the script. */
void blc_undo_add_title(blc_buffer *out, const blc_extent *extent);
uint64_t blc_undo_add_table_line(blc_buffer *out, const blc_undo_table *record); /* gives its changes */
void blc_undo_add_usage(blc_buffer *out, blc_on_conflict choice);
void blc_undo_add_last_line(blc_buffer *out, const blc_extent *extent, uint64_t changes);

#endif

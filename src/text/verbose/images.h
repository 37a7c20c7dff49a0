/* Storing a row of ### lines as row images. */
#ifndef BLC_TEXT_VERBOSE_IMAGES_H
#define BLC_TEXT_VERBOSE_IMAGES_H

#include "text/verbose/layouts.h"
#include "text/verbose/shown_row.h"
#include "text/verbose/stored.h"

/* Appends the bitmaps of the columns that the row shows, as they start a rows event. */
void blc_shown_row_add_bitmaps(const blc_shown_row *row, size_t column_count, blc_buffer *out);

/* Appends the images, after changing the layout as far as they need. `trusts_nulls` is false for old tools,
 * which give a NULL the comment of the column before it. */
blc_status blc_shown_row_store(const blc_shown_row *row, blc_layouts *layouts, blc_layout *layout,
                               blc_storer *storer, bool trusts_nulls, blc_buffer *out);

#endif

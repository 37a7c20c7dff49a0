/* One row of ### lines: collecting its values, and storing them as row images. */
#ifndef BLC_TEXT_IMAGES_H
#define BLC_TEXT_IMAGES_H

#include "text/layouts.h"
#include "text/stored.h"

typedef struct blc_shown_cell {
    uint32_t column;
    size_t start; /* in the row's text */
    blc_shown shown;
} blc_shown_cell;

/* All zero is ready. */
typedef struct blc_shown_row {
    blc_operation operation;
    blc_shown_cell *cells; /* in the order of the lines */
    size_t count, capacity;
    size_t image_count, starts[2]; /* the first cell of each image */
    blc_buffer text;
} blc_shown_row;

void blc_shown_row_free(blc_shown_row *row);
void blc_shown_row_start(blc_shown_row *row, blc_operation operation);

/* Each of these is false if such a line cannot come next. Running out of memory shows in row->text. */
bool blc_shown_row_open_image(blc_shown_row *row, bool is_before);
bool blc_shown_row_add(blc_shown_row *row, uint64_t number, blc_bytes value);

/* Makes the cells readable. False if the row lacks an image. */
bool blc_shown_row_close(blc_shown_row *row);

/* Whether the images can only be those of a server that leaves columns out. */
bool blc_shown_row_is_partial(const blc_shown_row *row, const blc_table *table);

/* The number of the last column that the row shows. */
size_t blc_shown_row_width(const blc_shown_row *row);

/* Whether an update gives the column another value. */
bool blc_shown_row_changes(const blc_shown_row *row, size_t column);

/* Appends the bitmaps of the columns that the row shows, as they start a rows event. */
void blc_shown_row_add_bitmaps(const blc_shown_row *row, size_t column_count, blc_buffer *out);

/* Appends the images, after changing the layout as far as they need. `trusts_nulls` is false for old tools,
 * which give a NULL the comment of the column before it. */
blc_status blc_shown_row_store(const blc_shown_row *row, blc_layouts *layouts, blc_layout *layout,
                               blc_storer *storer, bool trusts_nulls, blc_buffer *out);

#endif

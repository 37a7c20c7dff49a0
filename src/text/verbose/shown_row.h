/* One row as mysqlbinlog -v shows it:
 *
 *     ### UPDATE `shop`.`orders`
 *     ### WHERE
 *     ###   @1=7
 *     ### SET
 *     ###   @1=8 */
#ifndef BLC_TEXT_VERBOSE_SHOWN_ROW_H
#define BLC_TEXT_VERBOSE_SHOWN_ROW_H

#include "base/report.h"
#include "text/lines/lexer.h"
#include "text/verbose/shown.h"

typedef struct blc_shown_cell {
    uint32_t column;
    blc_shown shown;
    size_t stored_at, stored_size; /* for whoever stores it */
} blc_shown_cell;

/* It points into the text. All zero is ready. */
typedef struct blc_shown_row {
    blc_operation operation;
    blc_bytes names, text;
    uint64_t line;
    blc_shown_cell *cells; /* in the order of the lines */
    size_t count, capacity;
    size_t image_count, starts[2]; /* the first cell of each image */
    bool is_broken;                /* off, at a value that mysqlbinlog could not print */
    bool has_diffs;                /* of JSON, which are not among the cells */
} blc_shown_row;

void blc_shown_row_free(blc_shown_row *row);

/* Starts a row if `line`, which starts with ###, is its heading. */
bool blc_shown_row_start(blc_shown_row *row, const blc_line *line);

/* Reads the lines after the heading and steps over the row, or starves the lexer: only the next line shows
 * that a row is over. `place` is that of the heading. */
blc_status blc_shown_row_read(blc_shown_row *row, blc_lexer *lexer, const blc_line *heading, blc_place place,
                              blc_report *report);

/* The index after the last cell of an image. */
static inline size_t blc_shown_row_image_end(const blc_shown_row *row, size_t image)
{
    return image == 0 && row->image_count > 1 ? row->starts[1] : row->count;
}

/* The number of the last column that the row shows. */
size_t blc_shown_row_width(const blc_shown_row *row);

/* Whether the images can only be those of a server that leaves columns out. */
bool blc_shown_row_is_partial(const blc_shown_row *row, const blc_table *table);

/* Whether an update gives the column another value. */
bool blc_shown_row_changes(const blc_shown_row *row, size_t column);

#endif

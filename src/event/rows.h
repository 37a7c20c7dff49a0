/* Splitting a rows event into rows and cells. Values are not decoded here.
 *
 * The data of the event is a bitmap of the columns present in its images (two for an update: before, then
 * after), and then the rows. An image is a bitmap of NULLs, with a bit for each present column, and then the
 * other present values. With BLC_PARTIAL_JSON, each after image starts with a packed options word and, if
 * its lowest bit is set, a bitmap with a bit for each JSON column of the table: set for a list of diffs. */
#ifndef BLC_EVENT_ROWS_H
#define BLC_EVENT_ROWS_H

#include "base/cursor.h"
#include "event/event.h"

typedef enum blc_cell_state {
    BLC_CELL_ABSENT, /* not in the image */
    BLC_CELL_NULL,
    BLC_CELL_VALUE,
    BLC_CELL_JSON_DIFFS,
} blc_cell_state;

typedef struct blc_cell {
    const uint8_t *data; /* the stored bytes, without a length prefix */
    uint32_t size;
    blc_cell_state state;
} blc_cell;

static inline blc_bytes blc_cell_bytes(blc_cell cell)
{
    return (blc_bytes){cell.data, cell.size};
}

BLC_INLINE bool blc_cells_equal(blc_cell a, blc_cell b)
{
    return a.state == b.state && blc_bytes_equal(blc_cell_bytes(a), blc_cell_bytes(b));
}

/* Reusable from one event to the next. All zero is ready. */
typedef struct blc_rows {
    /* The current row: a cell for each column of the table. NULL where the operation has no such image. */
    blc_cell *before, *after;
    blc_bytes raw_before, raw_after; /* the same images as they are stored, one right after the other */
    blc_bytes bitmaps;               /* the start of the event's data, before the first row */
    bool full;                       /* no image leaves out a column */

    const blc_table *table;
    blc_cursor cursor;
    bool partial_json;
    bool empty_row_remains; /* a minimal insert that names no column is one row of no bytes */
    struct blc_image_shape {
        const uint8_t *present;
        size_t count;
    } shapes[2];
    blc_cell *cells;
    size_t capacity;
} blc_rows;

blc_status blc_rows_open(blc_rows *rows, const blc_event *event, blc_report *report);

static inline bool blc_rows_remain(const blc_rows *rows)
{
    return rows->cursor.left > 0 || rows->empty_row_remains;
}

/* Reads the next row. Damage is BLC_CORRUPT, without a place. */
blc_status blc_rows_next(blc_rows *rows, blc_report *report);

void blc_rows_free(blc_rows *rows);

/* Whether the table may have MariaDB's old fractional times, whose sizes only a definition tells. */
bool blc_table_hides_sizes(const blc_table *table);

/* The failure for a cell whose bytes are no value of its column. */
blc_status blc_fail_value(blc_report *report, const blc_table *table, size_t column) __attribute__((cold));

#endif

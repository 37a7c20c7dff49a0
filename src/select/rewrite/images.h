/* Row images that outlast their events. Each is its bitmap of present columns, and then the image as it is
 * logged: so it is also the data of an event that inserts it. */
#ifndef BLC_SELECT_REWRITE_IMAGES_H
#define BLC_SELECT_REWRITE_IMAGES_H

#include "event/rows.h"

/* Memory that is given back all at once. All zero is empty. */
typedef struct blc_arena {
    blc_object *blocks;
    uint8_t *next;
    size_t left;
    size_t size; /* of all blocks */
} blc_arena;

/* Zeroed and aligned; NULL if memory ran out. */
void *blc_arena_take(blc_arena *arena, size_t size);
void blc_arena_clear(blc_arena *arena);

/* All zero is no image. */
typedef struct blc_image {
    uint8_t *data;
    uint32_t size, room;
} blc_image;

static inline size_t blc_bitmap_size(const blc_table *table)
{
    return (table->column_count + 7) / 8;
}

static inline blc_bytes blc_image_bitmap(const blc_table *table, blc_image image)
{
    return (blc_bytes){image.data, image.data ? blc_bitmap_size(table) : 0};
}

/* What follows the bitmap. */
static inline blc_bytes blc_image_row(const blc_table *table, blc_image image)
{
    return image.data ? blc_bytes_between(image.data + blc_bitmap_size(table), image.data + image.size)
                      : (blc_bytes){0};
}

/* These two replace *image, in its own room if that is enough. False if memory ran out. */

/* With an image of the current row. */
bool blc_image_copy(blc_image *image, const blc_rows *rows, bool after, blc_arena *arena);

/* With cells, which may lie in the old image. */
bool blc_image_make(blc_image *image, const blc_table *table, const blc_cell *cells, blc_buffer *scratch,
                    blc_arena *arena);

/* Puts the cells of an image into reader->after. */
blc_status blc_image_read(blc_rows *reader, blc_table *table, blc_image image, blc_report *report);

/* Whether the current update gives the column a value that it is not known to have had. */
static inline bool blc_row_changes(const blc_rows *rows, size_t column)
{
    return rows->after[column].state != BLC_CELL_ABSENT &&
           !blc_cells_equal(rows->before[column], rows->after[column]);
}

static inline bool blc_key_has(const blc_table *table, size_t column)
{
    for (size_t i = 0; i < table->key_count; i++)
        if (table->key[i] == column)
            return true;
    return false;
}

/* Appends bytes that tell rows apart as their stored keys do, and that sort nearly as a server's index does.
 */
void blc_add_sort_key(blc_buffer *out, const blc_table *table, const blc_cell *cells);

#endif

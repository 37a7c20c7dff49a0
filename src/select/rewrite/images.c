#include "select/rewrite/images.h"

void *blc_arena_take(blc_arena *arena, size_t size)
{
    enum { ALIGNMENT = 8, FIRST_BLOCK = 4 << 10, LARGEST_BLOCK = 1 << 20 };
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (BLC_UNLIKELY(size > arena->left)) {
        size_t block = size + FIRST_BLOCK + (arena->size < LARGEST_BLOCK ? arena->size : LARGEST_BLOCK);
        if (!arena->blocks)
            arena->blocks = blc_object_new(sizeof(blc_object), NULL);
        uint8_t *fresh = arena->blocks ? blc_object_allocate(arena->blocks, block, 1) : NULL;
        if (!fresh)
            return NULL;
        arena->next = fresh;
        arena->left = block;
        arena->size += block;
    }
    arena->left -= size;
    arena->next += size;
    return arena->next - size;
}

void blc_arena_clear(blc_arena *arena)
{
    blc_release(arena->blocks);
    *arena = (blc_arena){0};
}

/* An image that is replaced once is likely to be replaced again. */
static bool resize(blc_image *image, size_t size, blc_arena *arena)
{
    if (size > image->room) {
        image->room = (uint32_t)(image->data ? size + size / 4 : size);
        image->data = blc_arena_take(arena, image->room);
    }
    image->size = (uint32_t)size;
    return image->data != NULL;
}

bool blc_image_copy(blc_image *image, const blc_rows *rows, bool after, blc_arena *arena)
{
    size_t bitmap_size = blc_bitmap_size(rows->table),
           spare_bits = bitmap_size * 8 - rows->table->column_count;
    blc_bytes row = after ? rows->raw_after : rows->raw_before;
    if (!resize(image, bitmap_size + row.size, arena))
        return false;
    blc_put_bytes(blc_put_bytes((char *)image->data, (blc_bytes){rows->shapes[after].present, bitmap_size}),
                  row);
    image->data[bitmap_size - 1] &= (uint8_t)(0xff >> spare_bits);
    return true;
}

bool blc_image_make(blc_image *image, const blc_table *table, const blc_cell *cells, blc_buffer *scratch,
                    blc_arena *arena)
{
    size_t present = 0, bitmap_size = blc_bitmap_size(table);
    for (size_t i = 0; i < table->column_count; i++)
        present += cells[i].state != BLC_CELL_ABSENT;
    size_t bitmaps_size = bitmap_size + (present + 7) / 8;
    scratch->size = 0;
    if (!blc_buffer_reserve(scratch, bitmaps_size))
        return false;
    memset(scratch->data, 0, scratch->size = bitmaps_size);
    for (size_t i = 0, seen = 0; i < table->column_count; i++) {
        uint8_t *bitmaps = (uint8_t *)scratch->data;
        size_t prefix = table->columns[i].prefix_size;
        if (cells[i].state == BLC_CELL_ABSENT)
            continue;
        bitmaps[i / 8] |= (uint8_t)(1U << i % 8);
        if (cells[i].state == BLC_CELL_NULL)
            bitmaps[bitmap_size + seen / 8] |= (uint8_t)(1U << seen % 8);
        else
            blc_buffer_add(scratch, (blc_bytes){cells[i].data - prefix, cells[i].size + prefix});
        seen++;
    }
    if (scratch->failed || !resize(image, scratch->size, arena))
        return false;
    memcpy(image->data, scratch->data, scratch->size);
    return true;
}

blc_status blc_image_read(blc_rows *reader, blc_table *table, blc_image image, blc_report *report)
{
    blc_event insert = {.operation = BLC_OP_INSERT, .table = table, .data = {image.data, image.size}};
    BLC_TRY(blc_rows_open(reader, &insert, report));
    return blc_rows_next(reader, report);
}

/* Integers and dates are stored with their lowest byte first. The sizes of strings come after all values. */
void blc_add_sort_key(blc_buffer *out, const blc_table *table, const blc_cell *cells)
{
    for (size_t i = 0; i < table->key_count; i++) {
        const blc_column *column = &table->columns[table->key[i]];
        blc_cell cell = cells[table->key[i]];
        if (cell.size == 0 || (column->type != BLC_COLUMN_INTEGER && column->type != BLC_COLUMN_DATE)) {
            blc_buffer_add(out, blc_cell_bytes(cell));
            continue;
        }
        unsigned sign_bit = column->sign == BLC_SIGNED ? 0x80 : 0;
        blc_buffer_add_le(out, blc_load_be(cell.data, cell.size) ^ sign_bit, cell.size);
    }
    for (size_t i = 0; i < table->key_count; i++)
        if (table->columns[table->key[i]].prefix_size > 0)
            blc_buffer_add_le(out, cells[table->key[i]].size, sizeof(uint32_t));
}

#include "event/rows.h"

#include <stdlib.h>

bool blc_table_hides_sizes(const blc_table *table)
{
    bool old_temporal = false;
    for (size_t i = 0; i < table->column_count; i++)
        old_temporal |= table->columns[i].old_temporal;
    return old_temporal && table->mariadb && table->origin < BLC_NAMES_FROM_DUMP;
}

BLC_OUTLINE blc_status fail_damaged(const blc_table *table, blc_report *report)
{
    if (blc_table_hides_sizes(table))
        return blc_fail(report, BLC_UNSUPPORTED,
                        "the rows of %s.%s hold times in MariaDB's old format, whose size only the table's "
                        "definition tells: give it with --schema",
                        table->database, table->name);
    return blc_fail(report, BLC_CORRUPT, "a row of %s.%s is damaged: it does not fit its table map",
                    table->database, table->name);
}

blc_status blc_fail_value(blc_report *report, const blc_table *table, size_t column)
{
    if (table->columns[column].old_temporal)
        return fail_damaged(table, report);
    return blc_fail(report, BLC_CORRUPT, "a row of %s.%s is damaged: column %zu holds no possible value",
                    table->database, table->name, column + 1);
}

BLC_INLINE struct blc_image_shape read_shape(blc_cursor *cursor, size_t column_count)
{
    blc_bytes bitmap = blc_cursor_take(cursor, (column_count + 7) / 8);
    struct blc_image_shape shape = {bitmap.data, column_count};
    for (size_t i = 0; i < bitmap.size; i++) {
        unsigned absent = (uint8_t)~bitmap.data[i];
        for (; absent && i * 8 + (size_t)__builtin_ctz(absent) < column_count; absent &= absent - 1)
            shape.count--;
    }
    return shape;
}

blc_status blc_rows_open(blc_rows *rows, const blc_event *event, blc_report *report)
{
    size_t count = event->table->column_count;
    if (rows->capacity < count) {
        blc_cell *cells = reallocarray(rows->cells, count * 2, sizeof *cells);
        if (!cells)
            return blc_fail_memory(report);
        rows->cells = cells;
        rows->capacity = count;
    }
    rows->table = event->table;
    rows->partial_json = event->flags & BLC_PARTIAL_JSON;
    rows->before = event->operation == BLC_OP_INSERT ? NULL : rows->cells;
    rows->after = event->operation == BLC_OP_DELETE ? NULL : rows->cells + count;
    blc_cursor cursor = blc_cursor_over(event->data);
    struct blc_image_shape first = read_shape(&cursor, count), second = first;
    if (event->operation == BLC_OP_UPDATE)
        second = read_shape(&cursor, count);
    rows->cursor = cursor;
    rows->shapes[0] = first;
    rows->shapes[1] = second;
    rows->bitmaps = blc_bytes_between(event->data.data, cursor.next);
    rows->full = first.count == count && second.count == count;
    rows->empty_row_remains = first.count == 0 && event->operation == BLC_OP_INSERT;
    bool endless = first.count + second.count == 0 && cursor.left > 0;
    return cursor.overrun || endless ? fail_damaged(event->table, report) : BLC_OK;
}

/* False at the end of the event. */
BLC_INLINE bool read_value(blc_cursor *cursor, const blc_column *column, blc_cell *cell)
{
    uint64_t size = column->fixed_size;
    if (size == 0)
        size = column->prefix_size == 1   ? blc_cursor_u8(cursor)
               : column->prefix_size == 2 ? blc_cursor_u16(cursor)
                                          : blc_cursor_le(cursor, column->prefix_size);
    *cell = (blc_cell){blc_cursor_take(cursor, size).data, (uint32_t)size, BLC_CELL_VALUE};
    return !cursor->overrun;
}

/* `full` says that no column is absent. */
BLC_INLINE bool read_cells(blc_cursor *cursor, const blc_table *table, struct blc_image_shape shape,
                           bool full, blc_cell *cell)
{
    const uint8_t *null_bytes = blc_cursor_take(cursor, (shape.count + 7) / 8).data;
    if (BLC_UNLIKELY(cursor->overrun))
        return false;
    unsigned nulls = 0; /* the bits to come, under a one that marks their end */
    const blc_column *column = table->columns, *end = column + table->column_count;
    for (; column < end; column++, cell++) {
        if (!full && !blc_bit(shape.present, (size_t)(column - table->columns))) {
            *cell = (blc_cell){.state = BLC_CELL_ABSENT};
            continue;
        }
        if ((nulls >>= 1) <= 1)
            nulls = *null_bytes++ | 1U << 8;
        if (nulls & 1)
            *cell = (blc_cell){.state = BLC_CELL_NULL};
        else if (BLC_UNLIKELY(!read_value(cursor, column, cell)))
            return false;
    }
    return true;
}

BLC_OUTLINE void read_sparse_image(blc_rows *rows, struct blc_image_shape shape, blc_cell *cells)
{
    (void)read_cells(&rows->cursor, rows->table, shape, false, cells);
}

BLC_INLINE void read_image(blc_rows *rows, struct blc_image_shape shape, blc_cell *cells)
{
    if (BLC_UNLIKELY(!rows->full || rows->cursor.overrun)) {
        read_sparse_image(rows, shape, cells);
        return;
    }
    blc_cursor cursor = {rows->cursor.next, rows->cursor.left, false};
    (void)read_cells(&cursor, rows->table, shape, true, cells);
    rows->cursor = cursor;
}

BLC_OUTLINE void read_partial_image(blc_rows *rows)
{
    const blc_table *table = rows->table;
    size_t json_count = 0;
    for (size_t i = 0; i < table->column_count; i++)
        json_count += table->columns[i].type == BLC_COLUMN_JSON;
    bool has_diffs = blc_cursor_packed(&rows->cursor) & 1;
    const uint8_t *diffs = blc_cursor_take(&rows->cursor, has_diffs ? (json_count + 7) / 8 : 0).data;
    read_sparse_image(rows, rows->shapes[1], rows->after);
    for (size_t i = 0, seen = 0; has_diffs && !rows->cursor.overrun && i < table->column_count; i++)
        if (table->columns[i].type == BLC_COLUMN_JSON && blc_bit(diffs, seen++) &&
            rows->after[i].state == BLC_CELL_VALUE)
            rows->after[i].state = BLC_CELL_JSON_DIFFS;
}

blc_status blc_rows_next(blc_rows *rows, blc_report *report)
{
    const uint8_t *start = rows->cursor.next;
    rows->empty_row_remains = false;
    if (rows->before)
        read_image(rows, rows->shapes[0], rows->before);
    const uint8_t *middle = rows->cursor.next;
    if (BLC_UNLIKELY(rows->partial_json))
        read_partial_image(rows);
    else if (rows->after)
        read_image(rows, rows->shapes[1], rows->after);
    rows->raw_before = blc_bytes_between(start, middle);
    rows->raw_after = blc_bytes_between(middle, rows->cursor.next);
    return BLC_UNLIKELY(rows->cursor.overrun) ? fail_damaged(rows->table, report) : BLC_OK;
}

void blc_rows_free(blc_rows *rows)
{
    free(rows->cells);
    *rows = (blc_rows){0};
}

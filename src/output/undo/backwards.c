#include "output/undo/backwards.h"

#include <stdlib.h>

blc_status blc_backwards_open(blc_backwards *self, blc_batch *batch, blc_report *report)
{
    size_t count = 0, offset = 0;
    for (blc_event *event; (event = blc_records_next(&batch->events.records, &offset)) != NULL;) {
        if (!blc_array_grow(&self->events, count, &self->event_capacity, sizeof(blc_event *)))
            return blc_fail_memory(report);
        self->events[count++] = event;
    }
    self->event_count = count;
    return BLC_OK;
}

blc_status blc_backwards_index(blc_backwards *self, const blc_event *event, blc_rows *rows,
                               blc_report *report)
{
    self->event = event;
    for (self->row_count = 0;; self->row_count++) {
        if (!BLC_ARRAY_GROW(self->starts, self->row_count, self->start_capacity))
            return blc_fail_memory(report);
        self->starts[self->row_count] = rows->cursor.next;
        if (!blc_rows_remain(rows))
            return BLC_OK;
        BLC_TRY(blc_rows_next(rows, report));
    }
}

blc_status blc_backwards_invert(blc_backwards *self, blc_rows *rows, size_t first, size_t end,
                                blc_event *inverse, blc_report *report)
{
    size_t bitmap_size = (rows->table->column_count + 7) / 8;
    self->inverse.size = 0;
    blc_buffer_add(&self->inverse, (blc_bytes){rows->shapes[1].present, bitmap_size});
    if (rows->before && rows->after)
        blc_buffer_add(&self->inverse, (blc_bytes){rows->shapes[0].present, bitmap_size});
    for (size_t index = end; index-- > first;) {
        BLC_TRY(blc_backwards_load(self, rows, index, report));
        if (blc_bytes_equal(rows->raw_before, rows->raw_after))
            continue;
        blc_buffer_add(&self->inverse, rows->raw_after);
        blc_buffer_add(&self->inverse, rows->raw_before);
    }
    *inverse = *self->event;
    inverse->operation = (uint8_t)blc_inverse_of(inverse->operation);
    inverse->data = blc_buffer_bytes(&self->inverse);
    inverse->context.size = 0;
    return blc_buffer_status(&self->inverse, report);
}

void blc_backwards_free(blc_backwards *self)
{
    free(self->events);
    free(self->starts);
    blc_buffer_free(&self->inverse);
}

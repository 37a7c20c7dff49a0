/* Reading a batch and its rows newest first, and turning rows into their inverse. */
#ifndef BLC_OUTPUT_UNDO_BACKWARDS_H
#define BLC_OUTPUT_UNDO_BACKWARDS_H

#include "event/rows.h"
#include "stage/pipeline.h"

/* Reusable, by one thread. All zero is ready. */
typedef struct blc_backwards {
    blc_event **events; /* of the batch, that are still to come */
    size_t event_count, event_capacity;

    const blc_event *event; /* whose rows are indexed */
    const uint8_t **starts; /* of its rows, and their end */
    size_t row_count, start_capacity;
    blc_buffer inverse;
} blc_backwards;

blc_status blc_backwards_open(blc_backwards *self, blc_batch *batch, blc_report *report);

/* The event before the last one given, or NULL. */
BLC_INLINE blc_event *blc_backwards_event(blc_backwards *self)
{
    enum { CACHE_LINE = 64, PREFETCHED = 4 * CACHE_LINE, AHEAD = 3 };
    if (self->event_count >= AHEAD) { /* the processor expects no walk backwards */
        blc_bytes data = self->events[self->event_count - AHEAD]->data;
        for (size_t at = 0; at < PREFETCHED && at < data.size; at += CACHE_LINE)
            __builtin_prefetch(data.data + at);
    }
    return self->event_count > 0 ? self->events[--self->event_count] : NULL;
}

/* Finds the rows of `event`, on which `rows` has just been opened. */
blc_status blc_backwards_index(blc_backwards *self, const blc_event *event, blc_rows *rows,
                               blc_report *report);

/* Makes one of them the current row, unless it is. */
BLC_INLINE blc_status blc_backwards_load(const blc_backwards *self, blc_rows *rows, size_t index,
                                         blc_report *report)
{
    if (rows->raw_before.data == self->starts[index])
        return BLC_OK;
    rows->cursor = blc_cursor_over(blc_bytes_between(self->starts[index], self->starts[self->row_count]));
    return blc_rows_next(rows, report);
}

/* The event that takes back the rows from `end` - 1 down to `first`, but for those that did not change. It is
 * good until the next call. */
blc_status blc_backwards_invert(blc_backwards *self, blc_rows *rows, size_t first, size_t end,
                                blc_event *inverse, blc_report *report);

void blc_backwards_free(blc_backwards *self);

static inline blc_operation blc_inverse_of(blc_operation operation)
{
    return operation == BLC_OP_INSERT   ? BLC_OP_DELETE
           : operation == BLC_OP_DELETE ? BLC_OP_INSERT
                                        : operation;
}

#endif

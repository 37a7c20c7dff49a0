/* Giving rows and keys numbers, by which a script can remember them from one change to the next.
 *
 * A key is known by a hash of 64 bits. Two that share one are skipped together, which harms no data. */
#ifndef BLC_OUTPUT_UNDO_NUMBERS_H
#define BLC_OUTPUT_UNDO_NUMBERS_H

#include "event/rows.h"

/* All zero is empty. It takes 16 to 32 bytes for each key. */
typedef struct blc_numbering {
    uint32_t count; /* numbers start at 1 */
    bool repeats;   /* one was given more than once */

    uint64_t *hashes; /* 0 in a free slot */
    uint32_t *numbers;
    size_t used, capacity;
    blc_rows rows;
    blc_buffer given;
} blc_numbering;

/* These put their numbers, in the order of the rows, into event->context, which is good until the next call.
 */

/* One for each row, which it keeps when its key changes; 0 where an update changed nothing. */
blc_status blc_number_rows(blc_numbering *self, blc_event *event, blc_report *report);

/* Two for each row: of its key after the change, and of a key that it gave up. 0 stands for none, and for a
 * new key once there are `most`. */
blc_status blc_number_keys(blc_numbering *self, blc_event *event, uint32_t most, blc_report *report);

/* One of those; 0 if the event has none. */
static inline uint32_t blc_number_at(const blc_event *event, size_t index)
{
    enum { SIZE = sizeof(uint32_t) };
    return event->context.size > 0 ? (uint32_t)blc_load_le(event->context.data + index * SIZE, SIZE) : 0;
}

void blc_numbering_free(blc_numbering *self);

#endif

/* The statements by which an undo finds that a row is not as the log left it. Pure. */
#ifndef BLC_OUTPUT_UNDO_ROW_CHECKS_H
#define BLC_OUTPUT_UNDO_ROW_CHECKS_H

#include "output/script/row_values.h"
#include "output/undo/backwards.h"
#include "output/undo/conflicts.h"
#include "output/undo/numbers.h"
#include "output/undo/rows.h"

/* What rows.c, which writes the changes, shares with the checks. */
typedef struct blc_undo_writer {
    blc_row_writer values;
    blc_style style;
    const blc_event *event;
    blc_backwards backwards;
    uint32_t number; /* of the current row among those that can be skipped; or 0 */
    bool ignores;    /* its change has IGNORE, so that a key which refuses it does not end the script */
    /* Cells: the old values of the assignable columns that the current update changed; the others are absent.
     */
    blc_buffer restored;
} blc_undo_writer;

BLC_INLINE blc_status blc_undo_load_row(blc_undo_writer *self, size_t index)
{
    return blc_backwards_load(&self->backwards, &self->values.rows, index, self->values.report);
}

static inline blc_cell *blc_undo_restored_cells(const blc_undo_writer *self)
{
    return (blc_cell *)(void *)self->restored.data;
}

/* These are about the current row. */

/* The condition that it has not been skipped, after `joint`; nothing if it cannot be. */
static inline void blc_undo_add_not_skipped(blc_undo_writer *self, const char *joint)
{
    if (BLC_UNLIKELY(self->number != 0)) {
        blc_buffer_add_text(self->values.out, joint);
        blc_add_bit_test(self->values.out, BLC_SKIPPED_BITS, self->number);
        BLC_ADD(self->values.out, "=0");
    }
}

/* Before its change: that it matches the after image, and that no foreign key would act on other rows. */
blc_status blc_undo_check_row(blc_undo_writer *self, blc_match match);
blc_status blc_undo_check_references(blc_undo_writer *self);

/* After its change: that the statement changed one row. */
blc_status blc_undo_check_change(blc_undo_writer *self);

/* Instead, after a change that was checked before: only whether it failed, and that it has been made. */
void blc_undo_record_change(blc_undo_writer *self, bool for_certain);

/* Around the INSERT of the rows from `first` to before `end`. */
blc_status blc_undo_check_keys_are_free(blc_undo_writer *self, size_t first, size_t end);
blc_status blc_undo_check_inserted(blc_undo_writer *self, size_t first, size_t end);

/* The check of row `index` for BLC_UNDO_LOOK_AHEAD. */
blc_status blc_undo_look_ahead(blc_undo_writer *self, size_t index, blc_match match);

#endif

/* --compact folds changes on the word of the definitions that they cannot cascade. This guard stops the
 * script if the target has a foreign key that says otherwise. Some servers open every table to tell, so one
 * statement asks about all the new tables of a window. */
#ifndef BLC_OUTPUT_SCRIPT_CASCADE_GUARD_H
#define BLC_OUTPUT_SCRIPT_CASCADE_GUARD_H

#include "event/table.h"
#include "output/script/style.h"

/* `parents` is empty at first. */
void blc_cascade_guard_add_table(blc_buffer *parents, const blc_table *table);

/* Appends the guard, for the session of blc_settings_for_rows, and empties `parents`. */
void blc_cascade_guard_write(blc_buffer *out, blc_style style, blc_buffer *parents);

#endif

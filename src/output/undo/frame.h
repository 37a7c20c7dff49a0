/* What stands around the changes of an undo. Pure.
 *
 * A client may go on after an error, so an error alone protects nothing. Every failure is recorded in
 * @conflict, which is '' while all is well, and the script commits only if it still is. */
#ifndef BLC_OUTPUT_UNDO_FRAME_H
#define BLC_OUTPUT_UNDO_FRAME_H

#include "output/script/style.h"
#include "output/undo/table.h"

/* Records that the statement before failed, if it did. */
BLC_INLINE void blc_undo_record_error(blc_buffer *out, blc_style style)
{
    BLC_ADD_STATEMENT(out, style,
                      "SET @conflict=IF(ROW_COUNT()<0,'binlogconv: a statement failed',@conflict)");
}

/* Fails with the text of @conflict, if it has any. */
BLC_INLINE void blc_undo_stop_on_conflict(blc_buffer *out, blc_style style)
{
    BLC_ADD_STATEMENT(out, style, "SET sql_mode=IF(@conflict='',@@sql_mode,@conflict)");
}

/* Makes the session read-only after a conflict, for changes that no ROLLBACK would take back. */
void blc_undo_bar_writes_on_conflict(blc_buffer *out, blc_style style);

/* In the order of the script. Settings come first. */
void blc_undo_open(blc_buffer *out, blc_style style);
void blc_undo_guard(blc_buffer *out, blc_style style, const blc_undo_table *record);
void blc_undo_begin(blc_buffer *out, blc_style style);
void blc_undo_commit(blc_buffer *out, blc_style style);
void blc_undo_close(blc_buffer *out, blc_style style);

#endif

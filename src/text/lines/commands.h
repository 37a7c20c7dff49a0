/* The commands that mysqlbinlog prints to recreate a statement's session. Each comes without its terminator.
 * Failures have no place. */
#ifndef BLC_TEXT_LINES_COMMANDS_H
#define BLC_TEXT_LINES_COMMANDS_H

#include "event/event.h"

/* What is in force for the next statement. All zero is ready. */
typedef struct blc_commands {
    blc_session_tracker tracker;
    blc_buffer context;
    bool has_cut_variable; /* in the context */
    blc_buffer name, value;
} blc_commands;

void blc_commands_free(blc_commands *commands);

/* The operand of `SET TIMESTAMP=`. */
bool blc_read_timestamp(blc_bytes text, blc_timestamp *time);

/* The operand of `use`. */
blc_status blc_commands_use(blc_commands *commands, blc_bytes name, blc_report *report);

/* Whether a command sets session variables, perhaps in a version comment, or is for the client. */
bool blc_is_setting(blc_bytes command);
blc_status blc_commands_set(blc_commands *commands, blc_bytes command, blc_report *report);

/* Whether a line starts the command of an Intvar, Rand or User_var event. */
bool blc_is_context(blc_bytes line);
blc_status blc_commands_add_context(blc_commands *commands, blc_bytes command, blc_report *report);

#endif

/* Statements by which a script stops itself: `SET sql_mode=IF(<holds>,@@sql_mode,'binlogconv: <why>')` fails
 * with that text on every server. They need the session of blc_settings_for_rows. Pure. */
#ifndef BLC_OUTPUT_SCRIPT_CHECKS_H
#define BLC_OUTPUT_SCRIPT_CHECKS_H

#include "event/table.h"
#include "output/script/style.h"

/* A row's name in information_schema.columns, to be compared with LOWER('name'). Only case does not count. */
#define BLC_COLUMN_NAME "LOWER(CONVERT(column_name USING utf8mb4) COLLATE utf8mb4_bin)"

/* The condition goes between these two. `why` is any bytes; its start is shown, as far as a server does. */
void blc_check_open(blc_buffer *out);
void blc_check_close(blc_buffer *out, blc_style style, blc_bytes why);

/* Appends the start of `text` so that it can stand inside the quotes of a check's message. */
void blc_check_add_words(blc_buffer *out, const char *text);

/* The checks before a table's first readable change, against what the input did not tell. */
void blc_add_guards(blc_buffer *out, blc_style style, const blc_table *table);

/* Its parts, of one statement each. */
void blc_guard_triggers(blc_buffer *out, blc_style style, const blc_table *table);
void blc_guard_plain_table(blc_buffer *out, blc_style style, const blc_table *table);
void blc_guard_columns(blc_buffer *out, blc_style style, const blc_table *table);

/* For readable rows of a table whose trigger is known: that the target has none for this blc_operation. */
void blc_guard_trigger_is_gone(blc_buffer *out, blc_style style, const blc_table *table, unsigned operation);

/* The note that goes with it. */
#define BLC_TRIGGER_STEPS                                                                                    \
    "has a trigger whose effects are in these rows, so the script stops if the target has it: keep what "    \
    "SHOW CREATE "                                                                                           \
    "TRIGGER prints, DROP TRIGGER, run the script with no other writer, and create the trigger again"

/* For MariaDB's BINLOG without a definition: that the target computes no stored column from a TIMESTAMP. */
void blc_guard_stored_columns(blc_buffer *out, blc_style style, const blc_table *table);

/* FROM and WHERE for the table's rows in a view of information_schema, whose columns are `schema` and `name`.
 */
void blc_check_add_source(blc_buffer *out, const blc_table *table, const char *view, const char *schema,
                          const char *name);

/* blc_check_close, with the table's name before `why`. */
void blc_guard_close(blc_buffer *out, blc_style style, const blc_table *table, const char *why);

#endif

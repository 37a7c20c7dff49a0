/* Writing the `use` and SET statements that bring the replaying session from one state to another. */
#ifndef BLC_OUTPUT_SCRIPT_SETTINGS_H
#define BLC_OUTPUT_SCRIPT_SETTINGS_H

#include "event/event.h"
#include "output/script/style.h"

/* SQL for whether the account may set restricted session variables. Roles are not looked into, since an
 * account with one seldom may: the user can tell the script. */
#define BLC_IS_PRIVILEGED                                                                                    \
    "@binlogconv_privileged<=>1 OR EXISTS(SELECT 1 FROM information_schema.user_privileges\n"                \
    "  WHERE grantee=CONCAT('''',REPLACE(CURRENT_USER(),'@','''@'''),'''') AND (privilege_type LIKE "        \
    "'S%_VARIABLES_ADMIN'\n"                                                                                 \
    "  OR privilege_type='BINLOG REPLAY' OR privilege_type='SUPER' AND VERSION() NOT REGEXP "                \
    "'^1[1-9].*MariaDB'))"

/* In each of these, `current` is what the script has set so far, all zero at first, and is brought up to
 * date. Nothing is written if nothing changes. The SQL is the same for every server. A setting that takes a
 * privilege is set only if the target has another value. pseudo_thread_id is left to threads.h. */

/* For a statement. A setting that `wanted` does not know goes back to the server's default. */
void blc_settings_for_statement(blc_buffer *out, blc_style style, blc_settings *current,
                                const blc_settings *wanted, bool needs_database);

/* For readable SQL from a rows event with these flags. */
void blc_settings_for_rows(blc_buffer *out, blc_style style, blc_settings *current, unsigned flags);

/* The flags of a rows event that blc_settings_for_rows reads. */
enum { BLC_ROW_SETTING_FLAGS = BLC_NO_FOREIGN_KEY_CHECKS | BLC_NO_UNIQUE_CHECKS | BLC_NO_CHECK_CONSTRAINTS };

/* A time zone or a list of collations in quotes. None has a character that depends on sql_mode or could end a
 * comment, so any such is replaced. */
void blc_add_plain_string(blc_buffer *out, blc_bytes text);

/* For text with a name that is not ASCII: logs hold names in UTF-8, whatever the client's character set. */
void blc_settings_for_names(blc_buffer *out, blc_style style, blc_settings *current);

/* For one setting alone. */
void blc_settings_change(blc_buffer *out, blc_style style, blc_settings *current, blc_setting setting,
                         uint64_t value);

#endif

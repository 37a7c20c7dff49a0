/* Spelling logged SQL so that whatever runs a script sends it to the server as one statement, with its
 * meaning intact. Pure.
 *
 * The clients of MySQL and MariaDB each have a lexer of their own, which differs from the server's, and they
 * obey commands such as \! wherever they believe that they are outside quotes and comments. So the text is
 * changed until all agree: see the comment at each step. An OSP consumer only looks for a line that is
 * exactly ';'. */
#ifndef BLC_OUTPUT_SCRIPT_CLIENT_TEXT_H
#define BLC_OUTPUT_SCRIPT_CLIENT_TEXT_H

#include "event/event.h"
#include "output/script/style.h"

/* The statement's text and its end; with `send`, the client sends it at once. BLC_REFUSED if the script
 * format cannot hold it. */
blc_status blc_add_logged_sql(blc_buffer *out, blc_style style, const blc_event *statement, bool send,
                              blc_report *report);

/* Whether a name can stand in backticks as it is in every script, and reaches the server through every
 * client. */
bool blc_name_survives(const char *name);

/* Refuses text with a name that this style cannot carry in backticks. `what` starts the message. */
blc_status blc_check_names(blc_style style, blc_bytes names, const char *what, blc_report *report);

/* Follows a name that ends in a backslash. A client that has skipped the closing backtick finds this one, and
 * the others see a comment. */
#define BLC_SPARE_BACKTICK "/*` */ "

#endif

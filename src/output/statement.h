/* Writing a logged statement so that it reaches the server with its meaning intact. Pure. */
#ifndef BLC_OUTPUT_STATEMENT_H
#define BLC_OUTPUT_STATEMENT_H

#include "event/event.h"
#include "output/style.h"

/* SET TIMESTAMP, or its OSP command. */
void blc_add_timestamp(blc_buffer *out, blc_style style, blc_timestamp time);

/* The SET statements of a statement's context. */
void blc_add_context(blc_buffer *out, blc_style style, blc_bytes context);

/* The statement with its context, its timestamp and its end; with `send`, the client sends it at once.
 * BLC_REFUSED if the script format cannot hold it. */
blc_status blc_add_statement(blc_buffer *out, blc_style style, const blc_event *statement, bool send,
                             blc_report *report);

/* MySQL logs the head of a view's definition in UTF-8, and its query in the client's character set. If that
 * sets the two apart, this gives the query. */
bool blc_view_has_utf8_head(const blc_event *statement, blc_bytes *query);

/* Whether a name can stand in backticks in every script, and reaches the server through every client. */
bool blc_name_survives(const char *name);

/* Refuses text with a quoted name that this style cannot carry. `what` starts the message. */
blc_status blc_check_names(blc_style style, blc_bytes names, const char *what, blc_report *report);

#endif

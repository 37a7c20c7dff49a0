/* Writing a logged statement so that it reaches the server with its meaning intact. Pure. */
#ifndef BLC_OUTPUT_SCRIPT_STATEMENT_H
#define BLC_OUTPUT_SCRIPT_STATEMENT_H

#include "output/script/client_text.h"

/* The latest SET TIMESTAMP of one script, which the next is likely to repeat. All zero is ready. */
typedef struct blc_stamp {
    blc_timestamp time;
    size_t size;
    char text[BLC_BUFFER_SLACK];
} blc_stamp;

void blc_stamp_set(blc_stamp *stamp, blc_style style, blc_timestamp time);

/* SET TIMESTAMP, or its OSP command. */
BLC_INLINE void blc_add_timestamp(blc_buffer *out, blc_style style, blc_stamp *stamp, blc_timestamp time)
{
    if (stamp->size == 0 || memcmp(&stamp->time, &time, sizeof time) != 0)
        blc_stamp_set(stamp, style, time);
    char *to = blc_buffer_reserve(out, stamp->size);
    if (to)
        blc_buffer_commit(out, (char *)memcpy(to, stamp->text, sizeof stamp->text) + stamp->size);
}

/* The SET statements of a statement's context. */
void blc_add_context(blc_buffer *out, blc_style style, blc_bytes context);

/* The statement with its context, its timestamp and its end; with `send`, the client sends it at once.
 * BLC_REFUSED if the script format cannot hold it. */
blc_status blc_add_statement(blc_buffer *out, blc_style style, blc_stamp *stamp, const blc_event *statement,
                             bool send, blc_report *report);

/* MySQL logs the head of a view's definition in UTF-8, and its query in the client's character set. If that
 * sets the two apart, this gives the query. */
bool blc_view_has_utf8_head(const blc_event *statement, blc_bytes *query);

#endif

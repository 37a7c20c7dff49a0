/* Running each statement as the connection that ran it, where its result depends on that.
 *
 * pseudo_thread_id decides what CONNECTION_ID() gives and whose temporary tables a statement sees, and only a
 * privileged account may set it. So a script sets it through a prepared statement, which does nothing for
 * other accounts. They stop where it is needed: at a call of CONNECTION_ID(), if a definition on the target
 * has one, and where one connection's temporary table would hide a table from another. */
#ifndef BLC_OUTPUT_SCRIPT_THREADS_H
#define BLC_OUTPUT_SCRIPT_THREADS_H

#include "event/event.h"
#include "output/script/style.h"
#include "sql/names.h"

/* A thread that has no temporary tables. */
enum { BLC_NOBODY = 999999999 };

/* All zero is ready. */
typedef struct blc_threads {
    uint64_t current; /* 0 until one is set */
    uint64_t in_variable;
    bool prepared, prepared_for_nobody;
    bool needed; /* from here on only a privileged account can go on, so it is set plainly */
    bool proven; /* the script has checked that it runs as one */

    /* Set if the script goes on from a replay whose session is gone, with its temporary tables. */
    struct blc_catalog *catalog;

    struct blc_temporary_table *temporaries; /* that exist; once `proven`, followed only for `catalog` */
    size_t temporary_count, temporary_capacity;
    blc_names names;
    blc_buffer name;
} blc_threads;

/* Whether the statement may have used a temporary table or CONNECTION_ID(). The session has the thread of the
 * latest that did, or that was the first of its log. */
static inline bool blc_may_use_its_thread(const blc_event *statement)
{
    return statement->session->settings.values[BLC_SET_PSEUDO_THREAD_ID] == statement->thread_id;
}

/* Whether a data change can run without a call of blc_threads_enter. */
BLC_INLINE bool blc_threads_suit(const blc_threads *threads, const blc_event *statement)
{
    if (BLC_UNLIKELY(threads->catalog != NULL) && blc_may_use_its_thread(statement))
        return false;
    if (BLC_LIKELY(threads->temporary_count == 0))
        return !blc_may_use_its_thread(statement) || threads->current == statement->thread_id;
    return threads->proven &&
           threads->current == (blc_may_use_its_thread(statement) ? statement->thread_id : BLC_NOBODY);
}

/* Each appends what has to come before the event. That for rows is needed only while there are temporary
 * tables.
 */
blc_status blc_threads_enter(blc_threads *threads, blc_buffer *out, blc_style style,
                             const blc_event *statement, blc_report *report);
void blc_threads_enter_rows(blc_threads *threads, blc_buffer *out, blc_style style, const blc_table *table);

void blc_threads_free(blc_threads *threads);

/* For a data change: appends the SET that a call of CONNECTION_ID() needs, if it has one. Pure. */
void blc_add_thread_for_call(blc_buffer *out, blc_style style, const blc_event *statement);

#endif

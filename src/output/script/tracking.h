/* --checkpoint: the statements by which a script keeps its place in a restart table, and refuses to start
 * anywhere else.
 *
 * In row 1, `delivered` is the end of what has been applied. `resume`, if it is set, is a second place at
 * which a script may start: the end of the statement that is in doubt, or the start of the next log. Row 2
 * says whether the latest script was refused, so that the operator has seen the doubt.
 *
 * A doubt without a second place is about a transaction that clears it as it commits. So that one was rolled
 * back, but for what it did to tables without transactions. */
#ifndef BLC_OUTPUT_SCRIPT_TRACKING_H
#define BLC_OUTPUT_SCRIPT_TRACKING_H

#include "event/place.h"
#include "event/transaction.h"
#include "output/script/style.h"

/* Set `options`; the rest starts as zero. */
typedef struct blc_tracking {
    const blc_options *options;
    blc_log_place start; /* from here to the first statement, nothing is left out for lying too early */
    blc_log_place place; /* the end of what has been taken; its log is "" before that is known */
    char next_log[BLC_NAME_SIZE]; /* that starts right at `place`, or "" */
    bool has_checked;             /* the script's opening has been written */
    bool is_stored;               /* the script has stored `place` */
    bool is_marked;               /* it has stored a doubt, and has yet to clear it */
    bool in_doubt;                /* the current transaction cannot take its place along */
    bool may_leave_part;          /* it can, but a rollback may not take all of it back */
} blc_tracking;

/* Refuses a name that is not DB.TABLE. */
blc_status blc_tracking_check_option(const blc_options *options, blc_report *report);

void blc_tracking_mark(blc_tracking *self, const blc_event *event);

/* First of all for each transaction, also an empty one. Sets `in_doubt` and `may_leave_part`. */
blc_status blc_tracking_see(blc_tracking *self, blc_transaction *transaction, blc_buffer *out,
                            blc_report *report);

/* Before the transaction; outside any other, if one of those two is set. */
blc_status blc_tracking_open(blc_tracking *self, blc_transaction *transaction, blc_buffer *out,
                             blc_style style, blc_report *report);

/* Moves the place to the end of a transaction. */
void blc_tracking_pass(blc_tracking *self, const blc_transaction_info *info);

/* Stores the place: just before a COMMIT, or else in a transaction of its own. */
void blc_tracking_store(blc_tracking *self, blc_buffer *out, blc_style style);
void blc_tracking_store_alone(blc_tracking *self, blc_buffer *out, blc_style style);

/* At the end of a whole script, in the plain style. */
void blc_tracking_finish(blc_tracking *self, blc_buffer *out);

/* Pure: the statement that stores any place, for just before a COMMIT. */
void blc_tracking_add_place(const blc_options *options, blc_buffer *out, blc_style style, const char *log,
                            uint64_t position);

static inline blc_log *blc_transaction_first_log(const blc_transaction_info *info)
{
    return info->folded ? info->first_log : info->log;
}

#endif

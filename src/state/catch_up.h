/* Finds a saved state in the input, and so tells what an earlier run has delivered from what is new.
 *
 * GTIDs decide where the state and the transaction both have them, since they hold on every server.
 * Otherwise places do, and those hold only in the series of logs that the state was saved in. Whatever
 * cannot be placed is a gap. */
#ifndef BLC_STATE_CATCH_UP_H
#define BLC_STATE_CATCH_UP_H

#include "event/gtid_bound.h"
#include "event/transaction.h"

/* Tells a log from another of the same name: its server's id, and the second in which it was begun. 0 if the
 * input does not say. */
uint64_t blc_log_id(const blc_log *log);

/* Where a log stands to that of the saved state. */
typedef enum blc_standing {
    BLC_LOG_UNNAMED, /* one of the two has no name */
    BLC_LOG_EARLIER,
    BLC_LOG_SAME,
    BLC_LOG_LATER,
    BLC_LOG_REPLACED, /* a different log of the same name */
    BLC_LOG_FOREIGN,  /* its name has another stem */
} blc_standing;

/* What a server leaves out of its stream: all that comes before the state's resume point. */
typedef enum blc_skipping { BLC_SKIPS_NOTHING, BLC_SKIPS_BY_PLACE, BLC_SKIPS_BY_GTID } blc_skipping;

/* All zero, but for `report`, takes every transaction for new. */
typedef struct blc_catch_up {
    blc_report *report;

    /* The saved state. */
    blc_buffer log_name, resume_log_name;
    uint64_t position, resume_position, log_id;
    bool rereads; /* it resumes before what it has delivered */
    blc_gtid_bound gtids;

    /* The current log. */
    blc_standing standing;
    bool same_server; /* by the ids of both logs */

    /* The input so far. */
    blc_skipping skipping;
    bool searching;    /* it has not got to the saved place, nor had anything new */
    bool starts_early; /* it starts where the state goes on, or before */
    bool doubtful;     /* it has a log that is not surely older than the saved place */
    bool passed_over;  /* it has had a transaction that was taken for delivered */
    bool kept_gtids;   /* its server has reset its logs, but goes on counting */
    bool restarted;    /* its GTIDs count from the start again, and the user allows that */
    blc_gtid_set seen; /* its GTIDs, and those before it, while searching */
} blc_catch_up;

/* Starts again, before any input. Both points of `state` must be filled in. */
blc_status blc_catch_up_start(blc_catch_up *self, const blc_state *state);
void blc_catch_up_free(blc_catch_up *self);

/* Says that the input is such a stream. `gtids` are those of the resume point. */
blc_status blc_catch_up_skip(blc_catch_up *self, blc_skipping skipping, const char *gtids);

/* Give it every mark, and every transaction, in order. */
blc_status blc_catch_up_mark(blc_catch_up *self, const blc_event *event);
blc_status blc_catch_up_take(blc_catch_up *self, const blc_transaction_info *info, bool *delivered);

/* What blc_catch_up_take will say of the next transaction. */
bool blc_catch_up_covers(const blc_catch_up *self, const blc_transaction_info *info);

/* Whether the input has got to the saved state. */
bool blc_catch_up_has_arrived(const blc_catch_up *self);

/* There is no more input for now, which is a gap unless the saved state has been found. */
blc_status blc_catch_up_end(blc_catch_up *self);

#endif

/* The criteria by which whole transactions are selected. One stage, in range.c, asks them all. Each sees
 * every transaction, whatever the others say of it, since most follow the order of the log. */
#ifndef BLC_SELECT_RANGE_CRITERION_H
#define BLC_SELECT_RANGE_CRITERION_H

#include "event/log_name.h"
#include "event/place.h"
#include "select/chain.h"

/* What the stages of log_facts.c have found out about the log that they are passing on. */
typedef struct blc_log_facts {
    blc_log_name next_name; /* of the log whose start comes next */
    bool is_last;
} blc_log_facts;

/* What the criteria share. */
typedef struct blc_range {
    const blc_options *options;
    const blc_dump_point *dump;
    blc_selection *selection;
    blc_report *report;
    struct blc_criterion *criteria;

    /* Set by the criteria, for the stages that go in front. */
    blc_log_name wanted_name; /* a log that a place names; the input's logs need names like it */
    uint64_t bare_stop;       /* a position in the last log; 0 if there is none */
    blc_log_facts facts;

    blc_log *log;           /* the current one */
    blc_log_name name;      /* that its server gave it, if there is a wanted name and that could be found */
    blc_log_name successor; /* as its Rotate says; all zero before that */
    size_t log_count;
    uint64_t previous_end; /* of the transaction or other event before the current one */
    uint32_t last_commit;  /* the time of the latest transaction that has one */
    bool is_cut_short;     /* the selection ended before the input did */
} blc_range;

/* The first member of a criterion's own state. Only `judge` is required. */
typedef struct blc_criterion blc_criterion;
struct blc_criterion {
    /* *keep is what the earlier criteria say. It clears that to leave the transaction out. */
    blc_status (*judge)(blc_criterion *criterion, blc_transaction *transaction, bool *keep);
    blc_status (*mark)(blc_criterion *criterion, const blc_event *event);
    /* The input has ended without a fault. */
    blc_status (*finish)(blc_criterion *criterion);
    /* For blc_passing. It reads nothing that changes during the run. */
    bool (*is_before)(const blc_criterion *criterion, const blc_transaction_info *info);
    /* Frees what the state points to. */
    void (*release)(blc_criterion *criterion);

    const char *label; /* for a note if it keeps nothing; may be NULL */
    bool in_doubt;     /* the rest of the input may yet show that its option is wrong, so the output waits */
    bool has_ended;    /* it will keep nothing more */

    blc_range *range;
    blc_criterion *next;
    bool has_kept;
};

/* Appends a zeroed state of `size` bytes that starts with a copy of `calls`. NULL if memory ran out. */
void *blc_range_append(blc_range *range, size_t size, blc_criterion calls);

/* Each appends its criteria if the options need them. */
blc_status blc_range_add_positions(blc_range *range);
blc_status blc_range_add_backup(blc_range *range);
blc_status blc_range_add_times(blc_range *range);
blc_status blc_range_add_named(blc_range *range);
blc_status blc_range_add_gtid_sets(blc_range *range);
blc_status blc_range_add_origins(blc_range *range);

/* Puts in front of the chain the stages that fill in range->facts. */
blc_status blc_chain_add_log_facts(blc_chain *chain, blc_range *range);

/* Whether the input is known to be this log alone. */
bool blc_range_has_one_log(const blc_range *range);

/* Says that `place` will be looked for, so that logs need their names. */
void blc_range_want(blc_range *range, const char *log_name);

/* Whether the current log is the one of `place`, by the name of its file or the one that its server gave it.
 */
bool blc_range_is_in(const blc_range *range, const blc_log_place *place);

static inline bool blc_range_is_recovery(const blc_range *range)
{
    return range->dump || range->options->start_after;
}

/* Reports a stop bound that the input has not come to. `may_follow` if a later log may have more before it.
 */
blc_status blc_range_report_unreached(blc_range *range, const char *option, bool may_follow);

/* For a transaction that is left out on purpose: a note if it has a TRUNCATE. */
blc_status blc_note_lost_truncate(blc_transaction *transaction, blc_report *report);

#endif

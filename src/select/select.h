/* The stages between the grouper and a format: continuity, the selected range, filters and renaming. */
#ifndef BLC_SELECT_SELECT_H
#define BLC_SELECT_SELECT_H

#include "event/front.h"
#include "options/options.h"
#include "schema/catalog/catalog.h"

/* What a run and the stages that select its transactions tell each other. All zero suits a plain run. */
typedef struct blc_selection {
    /* From the run. */
    bool keeps_state;       /* it has callbacks or a state, for which each transaction counts as it goes by */
    bool may_read_on;       /* after --stop-before has matched, to list the later matches */
    bool names_are_checked; /* each --transaction and --exclude-transaction is known to be in the input */
    bool stop_is_checked;   /* a bare --stop-position is known to lie between two events of the last log */
    bool is_rehearsal;      /* the run only checks one of those two for another */
    bool has_earlier_logs;  /* and is given only the last log */

    /* From the stages. */
    bool range_in_doubt, patterns_in_doubt; /* the rest of the input may yet show that an option is wrong */
    bool has_refused;                       /* one of the two checks has failed */
    bool has_ended;                         /* at a bound, or with the last --transaction */
    bool has_stopped;                       /* at --stop-before */
    uint64_t stop_position;                 /* while the log that it is in is being read; else 0 */
    bool is_cut_at_stop;                    /* a fault at or past that position has ended the reading */
    blc_passing passing; /* for the front end; it is over from the start if nothing can be passed over */
} blc_selection;

/* Puts in front of `next` the stages that the options need. `dump` is that of --from-dump, or NULL. It, the
 * options, the selection and the report must outlive the stage. On failure `next` is freed. */
blc_status blc_select_new(blc_stage **stage, blc_stage *next, const blc_options *options,
                          const blc_dump_point *dump, blc_selection *selection, blc_report *report);

/* For a run that reads on past its selection: whether all of that came before this fault of the input. */
bool blc_selection_ends_before_failure(blc_selection *selection, const blc_report *failure);

/* Takes the status with which the reading of an input has ended. A fault past the end of the selection is no
 * fault of the run, and becomes BLC_STOPPED. */
blc_status blc_selection_end_reading(blc_selection *selection, blc_status status, blc_report *report);

/* Whether somebody can act on a part of the output before the run has ended. */
bool blc_output_shows_early(const blc_options *options);

/* Replaces times such as 14:05 and "20 minutes ago" with what they mean now, and says so in a note. */
blc_status blc_select_fix_times(blc_options *options, blc_report *report);

/* Finds bad patterns, dates, GTID sets and the like (BLC_USAGE), before any input is read. */
blc_status blc_select_check(const blc_options *options, blc_report *report);

#endif

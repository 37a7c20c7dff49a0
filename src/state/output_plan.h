/* The half of --output-dir that comes before the selection, and sees each log while its input is open. It
 * names the log's output, and finds out what an earlier run has left under that name. */
#ifndef BLC_STATE_OUTPUT_PLAN_H
#define BLC_STATE_OUTPUT_PLAN_H

#include "event/transaction.h"
#include "input/input.h"
#include "state/output_names.h"
#include "state/record.h"

/* A plan is made when its log starts, and is complete by the time that the next one starts. */
typedef struct blc_output_plan {
    struct blc_output_plan *next;
    blc_log *log; /* a reference */
    blc_buffer path;
    mode_t mode;
    blc_outcome outcome;        /* without the output's size and sum */
    const blc_outcome *earlier; /* of the file that is there; or NULL */
    bool is_finished;           /* that file stays as it is */
    bool may_know_less;         /* than the run that wrote it */
    uint64_t nameless;          /* as in an outcome, in the part of the log that that run read */
    bool read_to_end;
} blc_output_plan;

typedef struct blc_output_planner {
    const blc_options *options;
    blc_report *report;
    blc_dir_record record;
    blc_output_names names;
    blc_output_plan *oldest, *newest; /* those that have not been dropped */
    bool stopped;                     /* the selection has ended the reading */

    blc_outcome common; /* what all outcomes of this run share */
    uint64_t foresight; /* a sum of the DDL that the look ahead met */
    uint64_t history;   /* a sum of all input so far */
    bool repeatable;    /* the sums cover the whole setting */
    uint64_t *logs;     /* as in an outcome, of those read so far */
    size_t log_count, log_capacity;

    const blc_source *source; /* the open input */
    uint64_t history_before;  /* it */
} blc_output_planner;

/* `planner` is all zero, and is to be closed whatever the status. */
blc_status blc_planner_open(blc_output_planner *planner, const blc_options *options, blc_report *report);
void blc_planner_close(blc_output_planner *planner);

/* A stage that shows the planner all that it passes on; or NULL, after it has freed `next`. */
blc_stage *blc_planner_stage(blc_output_planner *planner, blc_stage *next);

/* Comes before the front end sees the input. */
void blc_planner_open_input(blc_output_planner *planner, const blc_source *source);

/* The outputs of inputs that are opened later depend on these bytes. */
void blc_planner_depend_on(blc_output_planner *planner, blc_bytes bytes);

/* An event of the look ahead, where later DDL can decide an earlier log's output. */
void blc_planner_foresee(blc_output_planner *planner, const blc_event *event);

void blc_planner_drop_oldest(blc_output_planner *planner);

#endif

/* --output-dir: the last stage of a run, which gives each log a format and a file of its own.
 *
 * A log whose output an earlier run has finished is still read, since the catalog, pending XA branches and
 * the continuity checks need it, but it is not formatted. The selection may hold logs back until their input
 * is long closed, so all that this stage knows of one comes from the planner. */
#ifndef BLC_STATE_OUTPUT_DIR_H
#define BLC_STATE_OUTPUT_DIR_H

#include "state/output_plan.h"

/* Makes the directory if it is missing. *stage is to be freed whatever the status, and owns *planner. */
blc_status blc_output_dir_new(blc_stage **stage, blc_output_planner **planner, const blc_options *options,
                              blc_report *report);

/* The front end has seen all of an input. */
blc_status blc_output_dir_close_input(blc_stage *stage);

#endif

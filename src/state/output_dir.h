/* --output-dir: the last stage of a run, which gives each log a format and a file of its own.
 *
 * A log whose output an earlier run has finished is still read, since the catalog, pending XA branches and
 * the continuity checks need it, but it is not formatted. An output counts as finished only if the ledger
 * knows its bytes as the result of the same version, options, schema files, earlier input and input file. */
#ifndef BLC_STATE_OUTPUT_DIR_H
#define BLC_STATE_OUTPUT_DIR_H

#include "event/transaction.h"
#include "input/input.h"
#include "options/options.h"

/* Makes the directory if it is missing. *stage is to be freed whatever the status. */
blc_status blc_output_dir_new(blc_stage **stage, const blc_options *options, blc_report *report);

/* The run tells the stage of each input before the front end sees it, and of its end afterwards. */
void blc_output_dir_open_input(blc_stage *stage, const blc_source *source);
blc_status blc_output_dir_close_input(blc_stage *stage);

/* The outputs of inputs that are opened later depend on these bytes. */
void blc_output_dir_depend_on(blc_stage *stage, blc_bytes bytes);

/* Shows the stage an event of the look ahead, where later DDL can decide an earlier log's output. */
void blc_output_dir_foresee(blc_stage *stage, const blc_event *event);

#endif

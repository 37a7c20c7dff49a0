/* Keeping the log's own triggers off the target while readable rows arrive, for --rows=sql.
 *
 * Rows hold what their triggers did, so a CREATE TRIGGER waits until the script ends. A statement needs the
 * triggers that it fired on the source, so before one they are created, and before more rows they are dropped
 * again. */
#ifndef BLC_OUTPUT_SCRIPT_HELD_TRIGGERS_H
#define BLC_OUTPUT_SCRIPT_HELD_TRIGGERS_H

#include "event/transaction.h"
#include "options/options.h"

/* A stage in front of a script; or NULL, after it has freed `script`. */
blc_stage *blc_held_triggers_new(blc_stage *script, const blc_options *options, blc_report *report);

#endif

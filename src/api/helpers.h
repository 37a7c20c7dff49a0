/* What the relay needs of a run beyond binlogconv.h. None of it is exported. */
#ifndef BLC_API_HELPERS_H
#define BLC_API_HELPERS_H

#include "binlogconv.h"

/* For a callback. While output is held, a commit callback may come before the output of its transaction,
 * and a live source flushes only when it is idle.
 * Ending the hold writes out every earlier transaction, and from a commit callback its own too. A run
 * that was given the option "compact" folds only during a hold, from the first of these calls on. */
blc_status blc_run_hold_output(blc_run *run, bool hold);

/* The blc_allowance bits of the option "allow". */
unsigned blc_run_allowances(const blc_run *run);

/* Where the transaction of a change starts, in the log of its provenance. */
uint64_t blc_change_transaction_position(const blc_change *change);

/* `table` is NULL for a database as a whole. Both are NULL for tables that the statement does not name, as
 * when it calls a stored function. */
typedef blc_status (*blc_target_visitor)(void *context, const char *database, const char *table);

/* For a statement callback: visits what the statement changes or defines, in the order of its text. */
blc_status blc_change_each_target(blc_change *change, blc_target_visitor visit, void *context);

#endif

/* --compact: the stage that turns a run of transactions into one, a window, which has their net effect. */
#ifndef BLC_SELECT_REWRITE_COMPACT_H
#define BLC_SELECT_REWRITE_COMPACT_H

#include "event/transaction.h"
#include "options/options.h"

/* For the stage of a script or an undo. A window ends when it is full, when it has options->merge
 * transactions, before one that has statements, and with options->keeps_pace at a flush. Marks that come
 * while it is open are passed on after it. While options->compact is off, no new one is opened.
 * NULL if memory ran out, after it has freed `next`. */
blc_stage *blc_compactor_new(blc_stage *next, const blc_options *options, blc_report *report);

#endif

/* The stages between the grouper and a format: continuity, the selected range, filters and renaming. */
#ifndef BLC_SELECT_SELECT_H
#define BLC_SELECT_SELECT_H

#include "options/options.h"
#include "schema/catalog/catalog.h"

/* Puts in front of `next` the stages that the options need. `dump` is that of --from-dump, or NULL. It, the
 * options and the report must outlive the stage. On failure `next` is freed. */
blc_status blc_select_new(blc_stage **stage, blc_stage *next, const blc_options *options,
                          const blc_dump_point *dump, blc_report *report);

/* Finds bad patterns, dates, GTID sets and the like (BLC_USAGE), before any input is read. */
blc_status blc_select_check(const blc_options *options, blc_report *report);

#endif

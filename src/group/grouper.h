/* The ordered stage: from a front end's events to whole transactions, with their tables bound to the catalog.
 *
 * Nothing goes on before its end is seen. A prepared XA branch waits for its XA COMMIT; its XA PREPARE and
 * an XA ROLLBACK go on as transactions without events, which carry their GTIDs. */
#ifndef BLC_GROUP_GROUPER_H
#define BLC_GROUP_GROUPER_H

#include "schema/catalog/catalog.h"

typedef struct blc_grouper blc_grouper;

/* It borrows all three. NULL if memory ran out. */
blc_grouper *blc_grouper_new(blc_catalog *catalog, blc_stage *next, blc_report *report);
void blc_grouper_free(blc_grouper *grouper);

/* Makes it drop BLC_EVENT_ORIGINAL, for stages that have no use for it. */
void blc_grouper_drop_originals(blc_grouper *grouper);

/* Makes it ask before the catalog follows a transaction's DDL. The answer is false if it already has. */
void blc_grouper_ask_before_ddl(blc_grouper *grouper,
                                bool (*is_new)(void *context, const blc_transaction_info *info),
                                void *context);

blc_event_sink blc_grouper_sink(blc_grouper *grouper);

/* Reports what is still open when the reading has ended without a fault. */
blc_status blc_grouper_finish(blc_grouper *grouper);

#endif

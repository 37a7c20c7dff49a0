/* The first stage of a run that has callbacks or keeps state. It empties the transactions that an earlier run
 * delivered, follows the position, calls the commit callback and saves the state. */
#ifndef BLC_STATE_CHECKPOINT_H
#define BLC_STATE_CHECKPOINT_H

#include "api/callbacks.h"
#include "schema/catalog/catalog.h"

typedef struct blc_checkpoint_setup {
    blc_state_store store; /* all zero if no state is kept */
    unsigned interval_ms;
    blc_callbacks *callbacks;
    blc_catalog *catalog;
} blc_checkpoint_setup;

/* NULL if memory ran out; it has then freed `next`. */
blc_stage *blc_checkpoint_new(blc_stage *next, blc_checkpoint_setup setup, blc_report *report);

/* Asks the store, which may be all zero, for its state. */
blc_status blc_checkpoint_fetch(blc_state_store store, blc_state *state, blc_report *report);

/* Makes the stage go on from that state. */
blc_status blc_checkpoint_resume(blc_stage *stage, const blc_state *state);

/* For blc_grouper_ask_before_ddl, with the stage as its context. */
bool blc_checkpoint_is_new_ddl(void *context, const blc_transaction_info *info);

blc_status blc_checkpoint_state(blc_stage *stage, blc_state *state);

#endif

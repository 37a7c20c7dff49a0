/* The first stage of a run that has callbacks or keeps state. It empties the transactions that an earlier run
 * delivered, follows the position, announces each commit and saves the state. */
#ifndef BLC_STATE_CHECKPOINT_H
#define BLC_STATE_CHECKPOINT_H

#include "schema/catalog/catalog.h"
#include "state/catch_up.h"

/* Who is told of each new transaction, once the later stages have taken it. */
typedef struct blc_commit_listener {
    /* Before the state has it, and so before the stages are flushed if it sets *flush. */
    void (*count)(void *context, const blc_transaction_info *info, bool *flush);
    /* The state has it. A failure keeps that state from being saved. */
    blc_status (*tell)(void *context, const blc_transaction_info *info);
    void *context;
} blc_commit_listener;

typedef struct blc_checkpoint_setup {
    blc_state_store store; /* all zero if no state is kept */
    unsigned interval_ms;
    blc_commit_listener listener;
    blc_catalog *catalog;
} blc_checkpoint_setup;

static inline bool blc_store_is_set(const blc_state_store *store)
{
    return store->load || store->save;
}

/* NULL if memory ran out; it has then freed `next`. */
blc_stage *blc_checkpoint_new(blc_stage *next, blc_checkpoint_setup setup, blc_report *report);

/* Asks the store, which may be all zero, for its state. */
blc_status blc_checkpoint_fetch(blc_state_store store, blc_state *state, blc_report *report);

/* Makes the stage go on from that state. */
blc_status blc_checkpoint_resume(blc_stage *stage, const blc_state *state);

/* For blc_grouper_ask_before_ddl, with the stage as its context. */
bool blc_checkpoint_is_new_ddl(void *context, const blc_transaction_info *info);

blc_status blc_checkpoint_state(blc_stage *stage, blc_state *state);

/* For a live source, before each connection. Sets *start to where the stream must start, at the latest. It is
 * good until the next input. */
blc_status blc_checkpoint_rewind(blc_stage *stage, blc_point *start);

/* Says what the server was then told to leave out. */
blc_status blc_checkpoint_skip(blc_stage *stage, blc_skipping skipping);

/* The server has sent all that it has. It is a gap if the saved state was not in that. */
blc_status blc_checkpoint_check_arrival(blc_stage *stage);

#endif

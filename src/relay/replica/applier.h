/* Runs a run's OSP script on the target, so that each transaction takes effect once.
 *
 * A transaction's COMMIT waits for its position, which then commits with it. While the relay is behind, the
 * transactions that it reads in a second make up a group, with one position and one COMMIT. What commits by
 * itself (DDL, or a change to a table without transactions) runs alone, under a mark in the restart point. */
#ifndef BLC_RELAY_REPLICA_APPLIER_H
#define BLC_RELAY_REPLICA_APPLIER_H

#include "relay/replica/engines.h"
#include "relay/replica/restart_point.h"

/* What is known of the transaction that is being applied. */
typedef struct source_transaction {
    blc_buffer place;    /* LOG:POSITION */
    bool has_definition; /* a statement that commits by itself */
    blc_buffer doubt;    /* the tables that a crash could leave half changed */
    blc_buffer filled;   /* "database\0table" of a CREATE .. SELECT */
    bool doubt_is_marked;
} source_transaction;

typedef struct applier {
    /* Set these; the rest starts as zero. */
    restart_point *restart;
    const blc_login *login;
    bool keeps_gtids;
    uint64_t ungrouped;                         /* so many transactions are applied singly at first */
    blc_status (*before_output)(void *context); /* called once */
    void *context;

    blc_run *run;
    statement_queue *queue;
    table_engines engines;
    source_transaction current;
    blc_buffer script;       /* the start of a statement */
    blc_buffer after_commit; /* the statements that have come since a COMMIT that waits */
    blc_buffer loaded;       /* the files that the transaction has loaded, each path ended by a zero */
    bool commit_waits, in_transaction;
    bool is_empty;   /* the script has had nothing since its BEGIN */
    bool has_output; /* since the position was last written */
    bool grouping;
    uint64_t grouped; /* transactions in groups that are not known to have committed */
    uint64_t settled; /* those of them whose COMMIT is queued */
    bool has_queued_commit, has_run_statement;
    bool recovering; /* the first transaction may have run before the relay was killed */
    bool skipping;   /* the operator has applied the first transaction */
    bool has_skipped;
    bool has_applied;
} applier;

/* Refuses to go on from a transaction in doubt. */
blc_status applier_open(applier *self, blc_run *run);

/* Queues the position, and the COMMIT of a group. The run's output must be complete up to `state`. */
void applier_save(applier *self, const blc_state *state);

/* Sends what is queued. Only for a run that has not failed: a group may have lost its end with it. */
blc_status applier_send(applier *self);

void applier_close(applier *self);

#endif

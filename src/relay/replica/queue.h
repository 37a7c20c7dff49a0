/* Statements on their way to the target. They travel several to a packet, and the first that fails stops the
 * rest. */
#ifndef BLC_RELAY_REPLICA_QUEUE_H
#define BLC_RELAY_REPLICA_QUEUE_H

#include "mysql/server.h"

/* As in an OSP script, whose statements never contain it. */
#define STATEMENT_END "\n;\n"

/* Set `target`, whose connection must allow several statements in a query; the rest starts as zero. */
typedef struct statement_queue {
    blc_server *target;
    uint64_t packet_limit; /* the target's max_allowed_packet, once it is connected */
    blc_buffer text;       /* each statement with its STATEMENT_END; a caller may append to it */
} statement_queue;

/* It first sends what is queued, if that would grow too large. */
blc_status statement_queue_add(statement_queue *self, blc_bytes statement);

blc_status statement_queue_send(statement_queue *self);

#endif

/* Transactions and marks that wait, in order, until a stage knows what to do with them. */
#ifndef BLC_SELECT_RANGE_QUEUE_H
#define BLC_SELECT_RANGE_QUEUE_H

#include "event/shelf.h"
#include "event/transaction.h"

/* All zero is empty. */
typedef struct blc_queue {
    blc_spool records;
    blc_shelf tables;
    uint64_t ticket;      /* of the table of the latest rows */
    blc_session *session; /* of the latest statement */
    blc_buffer scratch;
} blc_queue;

static inline bool blc_queue_is_empty(const blc_queue *queue)
{
    return blc_spool_is_empty(&queue->records);
}

blc_status blc_queue_add(blc_queue *queue, blc_transaction *transaction, blc_report *report);
blc_status blc_queue_add_mark(blc_queue *queue, const blc_event *mark, blc_report *report);

/* Hands everything to `stage`, until a call fails, and empties the queue. */
blc_status blc_queue_deliver(blc_queue *queue, blc_stage *stage, blc_report *report);

void blc_queue_free(blc_queue *queue);

#endif

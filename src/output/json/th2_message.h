/* The messages of the th2 MySQL binlog listener, for whoever writes or publishes them. */
#ifndef BLC_OUTPUT_JSON_TH2_MESSAGE_H
#define BLC_OUTPUT_JSON_TH2_MESSAGE_H

#include "event/transaction.h"
#include "output/json/json_rows.h"
#include "output/target.h"

enum { BLC_TH2_MESSAGE_SIZE = 1 << 20 };

typedef struct blc_th2_message {
    /* The properties. th2 has the numbers as decimal strings. */
    const char *name;   /* of the log; "" if it is not known */
    uint64_t pos;       /* where the event ends */
    uint64_t seq;       /* of MySQL's logical clock, or of MariaDB's GTID */
    uint64_t timestamp; /* of the commit, in nanoseconds */
    blc_bytes body;     /* JSON, on one line */
} blc_th2_message;

/* Reusable from one event to the next, by one thread. Set the first three members and zero the rest. */
typedef struct blc_th2_builder {
    blc_status (*emit)(void *context, const blc_th2_message *message); /* the message is lent */
    void *context;
    size_t envelope; /* the most that the receiver adds to a message's name and body */

    blc_json_writer writer;
    blc_target target;
    blc_buffer body, held;
} blc_th2_builder;

/* In a turn, before an event is built: false if memory ran out. */
static inline bool blc_th2_prepare(const blc_event *event)
{
    return event->kind != BLC_EVENT_ROWS || blc_json_plan_of(event->table, BLC_FLAVOR_TH2);
}

/* Emits the messages for one event of a transaction: one for rows, one for each table that DDL creates,
 * alters, truncates or drops, and none for anything else or for rows that do not last. Inserts and deletes
 * are cut between rows to fit BLC_TH2_MESSAGE_SIZE; an update or a single row is never cut, whatever its
 * size. A failure has no place. */
blc_status blc_th2_build(blc_th2_builder *builder, const blc_transaction_info *info, const blc_event *event,
                         blc_report *report);

void blc_th2_builder_free(blc_th2_builder *builder);

#endif

/* What a callback is given. */
#ifndef BLC_API_CHANGE_H
#define BLC_API_CHANGE_H

#include "event/rows.h"
#include "event/transaction.h"
#include "sql/transcode.h"

/* The sizes of release 1.0. */
#define BLC_FIRST_VALUE_SIZE (offsetof(blc_value, size) + sizeof(size_t))
#define BLC_FIRST_STATE_SIZE (offsetof(blc_state, schema) + sizeof(const char *))

/* The program that uses a run. */
typedef struct blc_client {
    size_t value_size, state_size; /* as its header has them */
    bool is_called;                /* one of its callbacks is running */
    blc_report failure;            /* the first of a call that is not input; the run ends with it */
} blc_client;

/* Makes the failure in `report` stick, unless an earlier one does. Returns its status. */
blc_status blc_client_keep_failure(blc_client *client, const blc_report *report);

/* Reusable. All zero is ready, apart from `report` and `client`. */
struct blc_change {
    blc_report *report;
    blc_client *client;
    const blc_transaction_info *transaction;
    const blc_event *event; /* NULL for a commit */
    blc_bytes original;
    blc_rows rows;

    blc_provenance provenance;
    char gtid[BLC_GTID_TEXT_SIZE + 1];
    blc_buffer *texts; /* two for each column: before and after */
    size_t text_count;
    blc_buffer scratch;
    blc_transcoder transcoder;
};

/* Calls a client, and gives its failure a message. */
blc_status blc_change_deliver(blc_change *change, blc_callback callback, void *context);

void blc_change_free(blc_change *change);

#endif

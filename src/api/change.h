/* What a callback is given. */
#ifndef BLC_API_CHANGE_H
#define BLC_API_CHANGE_H

#include "event/rows.h"
#include "event/transaction.h"
#include "sql/transcode.h"

/* Reusable. All zero is ready, apart from `report`. */
struct blc_change {
    blc_report *report;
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

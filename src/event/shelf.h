/* Tables that are needed again much later, in any number: they wait in a spool, and only the latest stay in
 * memory. */
#ifndef BLC_EVENT_SHELF_H
#define BLC_EVENT_SHELF_H

#include "event/spool.h"

/* All zero is empty. */
typedef struct blc_shelf {
    blc_spool packed;
    struct blc_shelved *by_table, *by_ticket; /* those in memory */
    size_t memory;
    blc_buffer scratch;
} blc_shelf;

/* *ticket is never 0. */
blc_status blc_shelf_put(blc_shelf *shelf, blc_table *table, uint64_t *ticket, blc_report *report);

/* The table that was put, or a copy of it without memos. It is lent until the next call. */
blc_status blc_shelf_get(blc_shelf *shelf, uint64_t ticket, blc_table **table, blc_report *report);

void blc_shelf_free(blc_shelf *shelf);

#endif

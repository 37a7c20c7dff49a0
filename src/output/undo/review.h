/* Deciding whether, and how, each change can be taken back. What cannot is BLC_REFUSED; or, with
 * --allow=incomplete-undo, a warning. */
#ifndef BLC_OUTPUT_UNDO_REVIEW_H
#define BLC_OUTPUT_UNDO_REVIEW_H

#include "output/undo/rows.h"
#include "output/undo/table.h"

/* Set the first two members and zero the rest. */
typedef struct blc_undo_review {
    const blc_options *options;
    blc_report *report;

    blc_undo_tables tables;
    blc_log *described; /* a reference to the log of the latest server whose rows go as BINLOG, or NULL */
    blc_rows rows;
    blc_row_writer sampler;
    blc_buffer document, whole, children;
} blc_undo_review;

/* No statement can be taken back, but some change no table. */
blc_status blc_undo_review_statement(blc_undo_review *review, const blc_event *statement);

/* Sets *kept, and if so makes the event one that blc_undo_renderer takes. Its data is then good until the
 * next call. */
blc_status blc_undo_review_rows(blc_undo_review *review, blc_event *event, bool *kept);

/* For blc_undo_renderer, with the blc_undo_review as its context. */
blc_status blc_undo_review_finding(void *review, const blc_event *finding);

void blc_undo_review_free(blc_undo_review *review);

#endif

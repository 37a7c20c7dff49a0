/* Deciding whether, and how, each change can be taken back. What cannot is BLC_REFUSED; or, with
 * --allow=incomplete-undo, a warning. */
#ifndef BLC_OUTPUT_UNDO_REVIEW_H
#define BLC_OUTPUT_UNDO_REVIEW_H

#include "output/undo_rows.h"
#include "output/undo_table.h"

/* Set the first two members and zero the rest. */
typedef struct blc_undo_review {
    const blc_options *options;
    blc_report *report;

    blc_undo_table *tables;
    blc_undo_writer trial;
    blc_buffer scratch, whole;
} blc_undo_review;

/* No statement can be taken back, but some change no table. */
blc_status blc_undo_review_statement(blc_undo_review *review, const blc_event *statement);

/* Sets *kept, and if so makes the event one that blc_undo_add_rows takes. Its data is then good until the
 * next call. */
blc_status blc_undo_review_rows(blc_undo_review *review, blc_event *event, bool *kept);

void blc_undo_review_free(blc_undo_review *review);

#endif

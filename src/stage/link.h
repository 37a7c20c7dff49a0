/* A stage that passes everything on to the next, for stages that only need to override a part. */
#ifndef BLC_STAGE_LINK_H
#define BLC_STAGE_LINK_H

#include "event/transaction.h"

typedef struct blc_link {
    blc_stage stage;
    blc_stage *next; /* may be NULL */
    blc_report *report;
} blc_link;

/* `size` zeroed bytes that start with a link; or NULL, after it has freed `next`. */
void *blc_link_new(size_t size, blc_stage *next, blc_report *report);

blc_status blc_link_take(blc_stage *stage, blc_transaction *transaction);
blc_status blc_link_mark(blc_stage *stage, const blc_event *event);
blc_status blc_link_flush(blc_stage *stage);
blc_status blc_link_finish(blc_stage *stage, bool complete);
void blc_link_free(blc_stage *stage);

/* A link that keeps the reading going to the end of the input after `next` has stopped. */
blc_stage *blc_link_reading_on(blc_stage *next, blc_report *report);

#endif

/* What the formats share that write as they read: a stage that feeds one pipeline. */
#ifndef BLC_OUTPUT_FORMAT_STAGE_H
#define BLC_OUTPUT_FORMAT_STAGE_H

#include "stage/pipeline.h"

typedef struct blc_format_stage {
    blc_stage stage;
    blc_pipeline pipeline;
} blc_format_stage;

/* `size` zeroed bytes that start with a blc_format_stage. The caller sets `take`, and `free` if it owns more.
 */
blc_status blc_format_stage_new(blc_stage **stage, size_t size, blc_renderer renderer, blc_writer writer,
                                const blc_options *options, blc_report *report);
void blc_format_stage_free(blc_stage *stage);

BLC_INLINE blc_status blc_format_stage_add(blc_format_stage *self, const blc_event *event, unsigned marks)
{
    blc_event *added = blc_pipeline_add(&self->pipeline, event);
    if (!added)
        return blc_fail_memory(self->pipeline.report);
    added->marks = (uint16_t)marks;
    return BLC_OK;
}

/* Adds a BLC_EVENT_TRANSACTION. */
blc_status blc_format_stage_add_info(blc_format_stage *self, const blc_transaction_info *info);

#endif

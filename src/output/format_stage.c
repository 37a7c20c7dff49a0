#include "output/format_stage.h"

#include <stdlib.h>

static blc_status flush(blc_stage *stage)
{
    return blc_pipeline_drain(&((blc_format_stage *)stage)->pipeline);
}

static blc_status finish(blc_stage *stage, bool complete)
{
    (void)complete; /* what was taken stands either way */
    return flush(stage);
}

blc_status blc_format_stage_new(blc_stage **stage, size_t size, blc_renderer renderer, blc_writer writer,
                                const blc_options *options, blc_report *report)
{
    blc_format_stage *self = calloc(1, size);
    if (!self)
        return blc_fail_memory(report);
    self->stage = (blc_stage){.flush = flush, .finish = finish, .free = blc_format_stage_free};
    blc_status status = blc_pipeline_open(&self->pipeline, renderer, writer, options, report);
    if (status == BLC_OK)
        *stage = &self->stage;
    else
        free(self);
    return status;
}

void blc_format_stage_free(blc_stage *stage)
{
    blc_pipeline_close(&((blc_format_stage *)stage)->pipeline);
    free(stage);
}

blc_status blc_format_stage_add_info(blc_format_stage *self, const blc_transaction_info *info)
{
    blc_event event;
    blc_event_clear(&event);
    event.kind = BLC_EVENT_TRANSACTION;
    event.log = info->log;
    event.data = (blc_bytes){(const uint8_t *)info, sizeof *info};
    return blc_format_stage_add(self, &event, 0);
}

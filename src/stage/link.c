#include "stage/link.h"

#include <stdlib.h>

void *blc_link_new(size_t size, blc_stage *next, blc_report *report)
{
    blc_link *link = calloc(1, size);
    if (link)
        *link = (blc_link){
            {blc_link_take, blc_link_mark, blc_link_flush, blc_link_finish, blc_link_free}, next, report};
    else if (next)
        next->free(next);
    return link;
}

blc_status blc_link_take(blc_stage *stage, blc_transaction *transaction)
{
    blc_stage *next = ((blc_link *)stage)->next;
    return next ? next->take(next, transaction) : BLC_OK;
}

blc_status blc_link_mark(blc_stage *stage, const blc_event *event)
{
    blc_stage *next = ((blc_link *)stage)->next;
    return next ? blc_stage_mark(next, event) : BLC_OK;
}

blc_status blc_link_flush(blc_stage *stage)
{
    blc_stage *next = ((blc_link *)stage)->next;
    return next ? blc_stage_flush(next) : BLC_OK;
}

blc_status blc_link_finish(blc_stage *stage, bool complete)
{
    blc_stage *next = ((blc_link *)stage)->next;
    return next ? next->finish(next, complete) : BLC_OK;
}

void blc_link_free(blc_stage *stage)
{
    blc_stage *next = ((blc_link *)stage)->next;
    if (next)
        next->free(next);
    free(stage);
}

typedef struct reader_on {
    blc_link link;
    bool stopped;
} reader_on;

static blc_status hide_stop(reader_on *self, blc_status status)
{
    self->stopped = status == BLC_STOPPED;
    return self->stopped ? BLC_OK : status;
}

static blc_status take_until_stop(blc_stage *stage, blc_transaction *transaction)
{
    reader_on *self = (reader_on *)stage;
    return self->stopped ? BLC_OK : hide_stop(self, blc_link_take(stage, transaction));
}

static blc_status mark_until_stop(blc_stage *stage, const blc_event *event)
{
    reader_on *self = (reader_on *)stage;
    return self->stopped ? BLC_OK : hide_stop(self, blc_link_mark(stage, event));
}

blc_stage *blc_link_reading_on(blc_stage *next, blc_report *report)
{
    reader_on *self = blc_link_new(sizeof *self, next, report);
    if (!self)
        return NULL;
    self->link.stage.take = take_until_stop;
    self->link.stage.mark = mark_until_stop;
    return &self->link.stage;
}

/* Batches of events are rendered by the threads of options->team, and written in order.
 *
 * A format is a stage that decides, in the turn, whatever depends on order, and adds events to the pipeline;
 * and a renderer, a pure function of one batch. No output byte may depend on where batches end, and one may
 * end between any two calls of the stage. */
#ifndef BLC_STAGE_PIPELINE_H
#define BLC_STAGE_PIPELINE_H

#include "event/transaction.h"
#include "options/options.h"

/* Where output goes. Calls come in order and never overlap, but from any thread. */
typedef struct blc_writer {
    blc_status (*write)(void *context, blc_bytes bytes, blc_report *report);
    void *context;
} blc_writer;

typedef struct blc_batch {
    blc_event_list events; /* read them with blc_records_next */
    blc_buffer out;
    blc_event_list findings; /* events that the renderer hands back to the stage */
} blc_batch;

typedef struct blc_renderer {
    /* Appends to batch->out. On failure that is still written, as the end of the output: cut it back to
     * something safe. `scratch` belongs to the calling thread and starts as scratch_size zero bytes. */
    blc_status (*render)(const blc_options *options, void *scratch, blc_batch *batch, blc_report *report);
    size_t scratch_size;
    void (*free_scratch)(void *scratch); /* frees what it points to */
    /* May be NULL. Called in a turn, in order, with each event given to blc_batch_report. */
    blc_status (*review)(void *context, const blc_event *finding);
    void *context;
} blc_renderer;

/* Copies `event` into the findings. A worker may call it, since it counts no references. */
void blc_batch_report(blc_batch *batch, const blc_event *event);

/* It stays where it was opened. */
typedef struct blc_pipeline {
    blc_batch *batch; /* being filled */
    blc_report *report;
    struct blc_workers *workers;
} blc_pipeline;

blc_status blc_pipeline_open(blc_pipeline *pipeline, blc_renderer renderer, blc_writer writer,
                             const blc_options *options, blc_report *report);

/* Adds a copy to the current batch, and gives it for marking; NULL if memory ran out. */
BLC_INLINE blc_event *blc_pipeline_add(blc_pipeline *pipeline, const blc_event *event)
{
    return blc_list_add(&pipeline->batch->events, event);
}

/* Whether it is time to submit. A format does so between transactions, and inside one only if that one has
 * spilled to its spool's file; it then repeats in the next batch whatever the renderer needs. */
static inline bool blc_pipeline_is_full(const blc_pipeline *pipeline)
{
    enum { BATCH_SIZE = 256 << 10 };
    return pipeline->batch->events.records.size >= BATCH_SIZE;
}

/* Hands on the current batch. Fails if an earlier one has failed; nothing after that one is written. */
blc_status blc_pipeline_submit(blc_pipeline *pipeline);

/* Submits, and waits until everything is written. */
blc_status blc_pipeline_drain(blc_pipeline *pipeline);

void blc_pipeline_close(blc_pipeline *pipeline);

#endif

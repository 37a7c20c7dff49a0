#include "stage/pipeline.h"

#include <stdlib.h>

#include "base/team.h"

enum {
    MAX_BYTES_IN_FLIGHT = 4 << 20,
    WORTH_A_STEP = 8 << 10, /* of events; fewer wait for the next turn */
    KEPT_EVENTS = 1 << 20,
    KEPT_OUTPUT = 2 << 20,
};

typedef struct slot {
    blc_batch batch;
    blc_status status;
    blc_report report;
} slot;

/* A batch is filled in a turn, rendered and written by any thread, and recycled in a later turn. */
typedef struct blc_workers {
    blc_task task;
    blc_team *team;
    blc_pipeline *pipeline;
    blc_renderer renderer;
    blc_writer writer;
    const blc_options *options;
    void *scratch[BLC_MAX_THREADS];
    size_t current; /* the slot of pipeline->batch */
    size_t bytes_in_flight;

    /* Under the team's lock. */
    blc_work_queue queue;
    bool failed; /* nothing more is written */
    blc_report failure;

    slot slots[];
} blc_workers;

void blc_batch_report(blc_batch *batch, const blc_event *event)
{
    blc_event copy = *event;
    copy.data = copy.context = (blc_bytes){0};
    blc_buffer_add(&batch->findings.records, (blc_bytes){(const uint8_t *)&copy, sizeof copy});
}

static void render_batch(blc_workers *self, size_t index, unsigned thread)
{
    slot *claimed = &self->slots[index];
    blc_batch *batch = &claimed->batch;
    self->queue.slots[index].state = BLC_SLOT_WORKING;
    self->queue.slots[index].thread = thread;
    blc_team_unlock(self->team);
    claimed->status = self->renderer.render(self->options, self->scratch[thread], batch, &claimed->report);
    if (batch->out.failed) { /* it may have holes */
        batch->out.size = 0;
        claimed->status = blc_fail_memory(&claimed->report);
    }
    blc_team_lock(self->team);
    self->queue.slots[index].state = BLC_SLOT_DONE;
}

static void write_batch(blc_workers *self, size_t index)
{
    slot *claimed = &self->slots[index];
    self->queue.slots[index].state = BLC_SLOT_DELIVERING;
    if (!self->failed) {
        blc_team_unlock(self->team);
        blc_bytes out = blc_buffer_bytes(&claimed->batch.out);
        blc_status status =
            out.size ? self->writer.write(self->writer.context, out, &claimed->report) : BLC_OK;
        blc_team_lock(self->team);
        if (status != BLC_OK || claimed->status != BLC_OK) {
            self->failed = true;
            blc_adopt_failure(&self->failure, &claimed->report);
        }
    }
    self->queue.slots[index].state = BLC_SLOT_DELIVERED;
    self->queue.delivered++;
}

static bool step(blc_task *task, unsigned thread, blc_reach reach)
{
    blc_workers *self = (blc_workers *)task;
    unsigned owner = reach == BLC_ANY_WORK ? BLC_ANY_THREAD : thread;
    size_t index = blc_work_queue_head(&self->queue, owner);
    if (index != BLC_NO_SLOT)
        write_batch(self, index);
    else if ((index = blc_work_queue_find(&self->queue, BLC_SLOT_FILLED, owner)) != BLC_NO_SLOT)
        render_batch(self, index, thread);
    return index != BLC_NO_SLOT;
}

static blc_status recycle(blc_workers *self, blc_batch *batch)
{
    blc_status status = blc_buffer_status(&batch->findings.records, self->pipeline->report);
    size_t offset = 0;
    for (blc_event *finding;
         status == BLC_OK && (finding = blc_records_next(&batch->findings.records, &offset));)
        status = self->renderer.review ? self->renderer.review(self->renderer.context, finding) : BLC_OK;
    self->bytes_in_flight -= batch->events.records.size;
    blc_buffer_reset(&batch->findings.records, KEPT_EVENTS);
    blc_buffer_reset(&batch->events.records, KEPT_EVENTS);
    blc_buffer_reset(&batch->out, KEPT_OUTPUT);
    blc_pins_clear(&batch->events.pins);
    return status;
}

/* Submits the current batch unless it is empty, then helps or waits until there is room for the next, or with
 * `all` until nothing is in flight. */
static blc_status advance(blc_workers *self, bool all)
{
    blc_pipeline *pipeline = self->pipeline;
    blc_work_queue *queue = &self->queue;
    unsigned thread = blc_team_turn(self->team);
    size_t size = pipeline->batch->events.records.size, index;
    blc_status status = BLC_OK;
    self->bytes_in_flight += size;

    blc_team_lock(self->team);
    if (!all && blc_pipeline_is_full(pipeline))
        blc_team_gather(self->team);
    if (size > 0) {
        blc_work_queue_fill(queue, self->current, thread);
        blc_team_announce(self->team);
    } else {
        queue->slots[self->current].state = BLC_SLOT_FREE;
    }
    for (;;) {
        if ((index = blc_work_queue_find(queue, BLC_SLOT_DELIVERED, BLC_ANY_THREAD)) != BLC_NO_SLOT) {
            blc_team_unlock(self->team);
            blc_status reviewed = recycle(self, &self->slots[index].batch);
            status = status == BLC_OK ? reviewed : status;
            blc_team_lock(self->team);
            queue->slots[index].state = BLC_SLOT_FREE;
        } else if (self->bytes_in_flight <= (all ? 0 : MAX_BYTES_IN_FLIGHT) &&
                   (index = blc_work_queue_open(queue, thread)) != BLC_NO_SLOT) {
            break;
        } else {
            blc_team_help(self->team, thread, &self->task);
        }
    }
    if (self->failed)
        status = blc_adopt_failure(pipeline->report, &self->failure);
    blc_team_unlock(self->team);
    self->current = index;
    pipeline->batch = &self->slots[index].batch;
    return status;
}

/* A turn fills a batch that is in its thread's cache, and leaves it for that thread to render. */
static blc_status on_turn(blc_task *task, bool starts)
{
    blc_workers *self = (blc_workers *)task;
    size_t size = self->pipeline->batch->events.records.size;
    return (starts ? size == 0 : size >= WORTH_A_STEP) ? advance(self, false) : BLC_OK;
}

blc_status blc_pipeline_submit(blc_pipeline *pipeline)
{
    return advance(pipeline->workers, false);
}

blc_status blc_pipeline_drain(blc_pipeline *pipeline)
{
    return advance(pipeline->workers, true);
}

blc_status blc_pipeline_open(blc_pipeline *pipeline, blc_renderer renderer, blc_writer writer,
                             const blc_options *options, blc_report *report)
{
    blc_work_queue queue = blc_work_queue_for(options->team);
    blc_workers *self = calloc(1, sizeof *self + queue.count * sizeof *self->slots);
    *pipeline = (blc_pipeline){.report = report, .workers = self};
    if (!self)
        return blc_fail_memory(report);
    *self = (blc_workers){.task = {.step = step, .on_turn = on_turn},
                          .team = options->team,
                          .pipeline = pipeline,
                          .renderer = renderer,
                          .writer = writer,
                          .options = options,
                          .queue = queue};
    self->current = blc_work_queue_open(&self->queue, 0);
    pipeline->batch = &self->slots[self->current].batch;
    blc_team_lock(self->team);
    blc_team_add(self->team, &self->task);
    blc_team_unlock(self->team);
    for (unsigned i = 0; i < blc_team_size(self->team); i++)
        if (!(self->scratch[i] = calloc(1, renderer.scratch_size + 1))) {
            blc_pipeline_close(pipeline);
            return blc_fail_memory(report);
        }
    return BLC_OK;
}

void blc_pipeline_close(blc_pipeline *pipeline)
{
    blc_workers *self = pipeline->workers;
    if (!self)
        return;
    blc_team_lock(self->team);
    self->failed = true;
    while (self->queue.delivered < self->queue.filled)
        blc_team_help(self->team, blc_team_turn(self->team), &self->task);
    blc_team_remove(self->team, &self->task);
    blc_team_unlock(self->team);
    for (size_t i = 0; i < BLC_MAX_THREADS && self->scratch[i]; i++) {
        if (self->renderer.free_scratch)
            self->renderer.free_scratch(self->scratch[i]);
        free(self->scratch[i]);
    }
    for (size_t i = 0; i < self->queue.count; i++) {
        blc_list_free(&self->slots[i].batch.events);
        blc_list_free(&self->slots[i].batch.findings);
        blc_buffer_free(&self->slots[i].batch.out);
    }
    free(self);
    *pipeline = (blc_pipeline){0};
}

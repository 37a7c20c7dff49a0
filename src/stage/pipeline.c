#include "stage/pipeline.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "base/idle.h"

enum {
    MAX_THREADS = 12, /* one reading thread cannot keep more busy */
    MAX_BYTES_IN_FLIGHT = 4 << 20,
    KEPT_EVENTS = 1 << 20,
    KEPT_OUTPUT = 2 << 20,
};

typedef struct slot {
    blc_batch batch;
    bool rendered;
    blc_status status;
    blc_report report;
} slot;

typedef struct worker {
    struct blc_workers *team;
    pthread_t thread;
    void *scratch;
} worker;

/* Batch N lives in slots[N % slot_count]. It is submitted, claimed by a thread that renders it, written by
 * whichever thread finds it first in line, and recycled by the reading thread, which is workers[0]. */
typedef struct blc_workers {
    blc_renderer renderer;
    blc_writer writer;
    const blc_options *options;
    slot *slots;
    size_t slot_count;
    worker workers[MAX_THREADS];
    size_t wanted_threads, threads;
    uint64_t recycled;
    size_t bytes_in_flight;

    pthread_mutex_t lock; /* over the rest */
    blc_idlers idlers;
    pthread_cond_t batch_written;
    uint64_t submitted, claimed, written;
    bool writing, closing, failed;
    blc_report failure;
} blc_workers;

void blc_batch_report(blc_batch *batch, const blc_event *event)
{
    blc_event copy = *event;
    copy.data = copy.context = (blc_bytes){0};
    blc_buffer_add(&batch->findings.records, (blc_bytes){(const uint8_t *)&copy, sizeof copy});
}

/* Called with the lock, like the next function; both let go of it while they work. */
static void write_ready(blc_workers *team)
{
    if (team->writing)
        return;
    team->writing = true;
    for (slot *next; (next = &team->slots[team->written % team->slot_count])->rendered;) {
        if (!team->failed) {
            pthread_mutex_unlock(&team->lock);
            blc_bytes out = blc_buffer_bytes(&next->batch.out);
            blc_status status =
                out.size ? team->writer.write(team->writer.context, out, &next->report) : BLC_OK;
            pthread_mutex_lock(&team->lock);
            team->failed = status != BLC_OK || next->status != BLC_OK;
            if (team->failed)
                blc_adopt_failure(&team->failure, &next->report);
        }
        next->rendered = false;
        team->written++;
        pthread_cond_signal(&team->batch_written);
    }
    team->writing = false;
}

static void render_next(worker *self)
{
    blc_workers *team = self->team;
    slot *claimed = &team->slots[team->claimed++ % team->slot_count];
    pthread_mutex_unlock(&team->lock);
    blc_batch *batch = &claimed->batch;
    claimed->status = team->renderer.render(team->options, self->scratch, batch, &claimed->report);
    if (batch->out.failed) { /* it may have holes */
        batch->out.size = 0;
        claimed->status = blc_fail_memory(&claimed->report);
    }
    pthread_mutex_lock(&team->lock);
    claimed->rendered = true;
    write_ready(team);
}

static void *work(void *argument)
{
    worker *self = argument;
    blc_workers *team = self->team;
    pthread_mutex_lock(&team->lock);
    for (unsigned naps = 0; !team->closing;) {
        if (team->claimed < team->submitted) {
            render_next(self);
            naps = 0;
        } else {
            blc_idle(&team->idlers, &team->lock, &naps);
        }
    }
    pthread_mutex_unlock(&team->lock);
    return NULL;
}

/* If a thread cannot be had, those that there are do the work. */
static void start_threads(blc_workers *team)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before); /* signals are the client's business */
    while (team->threads < team->wanted_threads) {
        worker *next = &team->workers[team->threads];
        *next = (worker){.team = team, .scratch = calloc(1, team->renderer.scratch_size + 1)};
        if (next->scratch && pthread_create(&next->thread, NULL, work, next) == 0) {
            team->threads++;
        } else {
            free(next->scratch);
            team->wanted_threads = team->threads;
        }
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

blc_status blc_pipeline_open(blc_pipeline *pipeline, blc_renderer renderer, blc_writer writer,
                             const blc_options *options, blc_report *report)
{
    size_t threads = options->jobs < 1             ? 1
                     : options->jobs > MAX_THREADS ? MAX_THREADS
                                                   : (size_t)options->jobs;
    size_t slot_count = threads == 1 ? 1 : threads + 4;
    blc_workers *team = malloc(sizeof *team);
    slot *slots = calloc(slot_count, sizeof *slots);
    void *scratch = calloc(1, renderer.scratch_size + 1);
    *pipeline = (blc_pipeline){.report = report};
    if (!team || !slots || !scratch) {
        free(team);
        free(slots);
        free(scratch);
        return blc_fail_memory(report);
    }
    *team = (blc_workers){
        .renderer = renderer,
        .writer = writer,
        .options = options,
        .slots = slots,
        .slot_count = slot_count,
        .workers = {{.team = team, .scratch = scratch}},
        .wanted_threads = threads,
        .threads = 1,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .idlers = BLC_NO_IDLERS,
        .batch_written = PTHREAD_COND_INITIALIZER,
    };
    pipeline->workers = team;
    pipeline->batch = &slots[0].batch;
    return BLC_OK;
}

static blc_status recycle(blc_workers *team, blc_batch *batch, blc_report *report)
{
    blc_status status = blc_buffer_status(&batch->findings.records, report);
    size_t offset = 0;
    for (blc_event *finding;
         status == BLC_OK && (finding = blc_records_next(&batch->findings.records, &offset));)
        status = team->renderer.review ? team->renderer.review(team->renderer.context, finding) : BLC_OK;
    team->bytes_in_flight -= batch->events.records.size;
    blc_buffer_reset(&batch->findings.records, KEPT_EVENTS);
    blc_buffer_reset(&batch->events.records, KEPT_EVENTS);
    blc_buffer_reset(&batch->out, KEPT_OUTPUT);
    blc_pins_clear(&batch->events.pins);
    return status;
}

/* Submits the current batch, then helps or waits until there is room for the next, or with `all` until
 * nothing is in flight. */
static blc_status advance(blc_pipeline *pipeline, bool all)
{
    blc_workers *team = pipeline->workers;
    blc_status status = BLC_OK;
    size_t size = pipeline->batch->events.records.size;
    team->bytes_in_flight += size;
    if (!all && team->threads < team->wanted_threads)
        start_threads(team);

    pthread_mutex_lock(&team->lock);
    team->submitted += size > 0;
    blc_rouse(&team->idlers, team->submitted - team->claimed > 2);
    for (;;) {
        uint64_t in_flight = team->submitted - team->recycled;
        if (team->recycled < team->written) {
            pthread_mutex_unlock(&team->lock);
            blc_status reviewed =
                recycle(team, &team->slots[team->recycled++ % team->slot_count].batch, pipeline->report);
            status = status == BLC_OK ? reviewed : status;
            pthread_mutex_lock(&team->lock);
        } else if (in_flight == 0 ||
                   (!all && in_flight < team->slot_count && team->bytes_in_flight < MAX_BYTES_IN_FLIGHT)) {
            break;
        } else if (team->claimed < team->submitted) {
            render_next(&team->workers[0]);
        } else {
            pthread_cond_wait(&team->batch_written, &team->lock);
        }
    }
    if (team->failed)
        status = blc_adopt_failure(pipeline->report, &team->failure);
    pipeline->batch = &team->slots[team->submitted % team->slot_count].batch;
    pthread_mutex_unlock(&team->lock);
    return status;
}

blc_status blc_pipeline_submit(blc_pipeline *pipeline)
{
    return advance(pipeline, false);
}

blc_status blc_pipeline_drain(blc_pipeline *pipeline)
{
    return advance(pipeline, true);
}

void blc_pipeline_close(blc_pipeline *pipeline)
{
    blc_workers *team = pipeline->workers;
    if (!team)
        return;
    pthread_mutex_lock(&team->lock);
    team->closing = true;
    pthread_cond_broadcast(&team->idlers.signal);
    pthread_mutex_unlock(&team->lock);
    for (size_t i = 0; i < team->threads; i++) {
        if (i > 0)
            pthread_join(team->workers[i].thread, NULL);
        if (team->renderer.free_scratch)
            team->renderer.free_scratch(team->workers[i].scratch);
        free(team->workers[i].scratch);
    }
    for (size_t i = 0; i < team->slot_count; i++) {
        blc_list_free(&team->slots[i].batch.events);
        blc_list_free(&team->slots[i].batch.findings);
        blc_buffer_free(&team->slots[i].batch.out);
    }
    pthread_mutex_destroy(&team->lock);
    pthread_cond_destroy(&team->idlers.signal);
    pthread_cond_destroy(&team->batch_written);
    free(team->slots);
    free(team);
    *pipeline = (blc_pipeline){0};
}

#include "input/blocks.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* With what is made of it, a chunk stays in a core's own cache. A build for tests may ask for another size.
 */
#ifndef BLC_CHUNK_SIZE
#define BLC_CHUNK_SIZE (256 << 10)
#endif

enum { CHUNKS_BEFORE_THREADS = 2 }; /* a shorter stream is done before a thread would pay */

typedef struct slot {
    blc_chunk chunk;
    uint64_t stored_position;
    uint8_t *memory;
} slot;

/* What changes while a stream is pumped. It is under the team's lock. */
typedef struct pumping {
    bool reading, in_turn;
    unsigned reader;          /* the thread that reads, or read last */
    bool ended;               /* no more is read */
    bool stalled;             /* the sink is to be told, once it has all that was read */
    blc_status read, taken;   /* the results of the last read and the last turn */
    uint64_t turns, reported; /* so far, and at the last report of progress */
    uint64_t stored_position;
} pumping;

struct blc_blocks {
    blc_task task;
    blc_team *team, *own_team;
    size_t chunk_size;
    blc_stream *stream;
    const blc_input_sink *sink;
    blc_report read_report;
    int cancel_fd;

    pumping now;
    blc_work_queue queue;
    slot slots[BLC_MAX_SLOTS];
};

static void read_chunk(blc_blocks *self, size_t index, unsigned thread)
{
    slot *claimed = &self->slots[index];
    blc_stream *stream = self->stream;
    self->now.reading = true;
    self->now.reader = thread;
    blc_team_unlock(self->team);
    if (!claimed->memory)
        claimed->memory = malloc(self->chunk_size);
    claimed->chunk = (blc_chunk){{claimed->memory, 0}, stream->position, index};
    blc_status status = claimed->memory ? blc_stream_read(stream, claimed->memory, self->chunk_size,
                                                          &claimed->chunk.bytes.size)
                                        : blc_fail_memory(&self->read_report);
    claimed->stored_position = blc_stream_stored(stream)->position;

    blc_team_lock(self->team);
    self->now.reading = false;
    self->now.read = status;
    if (status != BLC_OK || claimed->chunk.bytes.size == 0) {
        self->now.ended = true;
        self->queue.slots[index].state = BLC_SLOT_FREE;
        return;
    }
    blc_work_queue_fill(&self->queue, index, thread);
    if (!self->sink->prepare)
        self->queue.slots[index].state = BLC_SLOT_DONE;
    if (stream->position > CHUNKS_BEFORE_THREADS * self->chunk_size)
        blc_team_gather(self->team);
}

static void prepare_chunk(blc_blocks *self, size_t index, unsigned thread)
{
    blc_work_slot *state = &self->queue.slots[index];
    state->state = BLC_SLOT_WORKING;
    state->thread = thread;
    if (blc_team_has_helpers(self->team)) { /* else its turn has come already */
        blc_team_unlock(self->team);
        self->sink->prepare(self->sink->context, &self->slots[index].chunk);
        blc_team_lock(self->team);
    }
    state->state = BLC_SLOT_DONE;
}

/* Hands the sink a chunk, or with BLC_NO_SLOT tells it of the stall. */
static void take_turn(blc_blocks *self, size_t index, unsigned thread)
{
    const blc_input_sink *sink = self->sink;
    bool is_stall = index == BLC_NO_SLOT;
    self->now.in_turn = true;
    blc_team_unlock(self->team);
    blc_status status = blc_team_start_turn(self->team, thread);
    if (status == BLC_OK)
        status = is_stall ? sink->stall(sink->context) : sink->take(sink->context, &self->slots[index].chunk);
    status = blc_team_end_turn(self->team, status);

    blc_team_lock(self->team);
    self->now.in_turn = false;
    self->now.turns++;
    if (is_stall) {
        self->now.stalled = false;
    } else {
        self->now.stored_position = self->slots[index].stored_position;
        self->queue.slots[index].state = BLC_SLOT_FREE;
        self->queue.delivered++;
    }
    if ((self->now.taken = status) != BLC_OK && self->cancel_fd >= 0)
        (void)eventfd_write(self->cancel_fd, 1);
}

static bool try_turn(blc_blocks *self, unsigned thread, blc_reach reach)
{
    if (self->now.in_turn || (thread != 0 && !self->sink->on_any_thread))
        return false;
    /* Where chunks pile up, the turns are the limit. They stay with one thread, which has their state in its
     * cache. */
    bool piles_up = self->queue.filled - self->queue.delivered + 1 >= self->queue.count;
    bool any = reach == BLC_ANY_WORK || !self->sink->on_any_thread || piles_up;
    size_t index = blc_work_queue_head(&self->queue, any ? BLC_ANY_THREAD : thread);
    if (index == BLC_NO_SLOT && !(self->now.stalled && self->queue.delivered == self->queue.filled))
        return false;
    take_turn(self, index, thread);
    return true;
}

static bool try_read(blc_blocks *self, unsigned thread)
{
    size_t index;
    if (self->now.reading || self->now.ended ||
        (index = blc_work_queue_open(&self->queue, thread)) == BLC_NO_SLOT)
        return false;
    read_chunk(self, index, thread);
    return true;
}

static bool try_prepare(blc_blocks *self, unsigned thread, unsigned owner)
{
    size_t index = blc_work_queue_find(&self->queue, BLC_SLOT_FILLED, owner);
    if (index != BLC_NO_SLOT)
        prepare_chunk(self, index, thread);
    return index != BLC_NO_SLOT;
}

static bool step(blc_task *task, unsigned thread, blc_reach reach)
{
    blc_blocks *self = (blc_blocks *)task;
    if (self->now.taken != BLC_OK)
        return false;
    /* Where one thread has all the turns, or a decompressor to keep going, the others do the rest. */
    bool only_turns = thread == 0 && !self->sink->on_any_thread && blc_team_has_helpers(self->team);
    bool decompresses = self->stream->compressed && thread == self->now.reader && !only_turns;
    switch (reach) {
    case BLC_OWN_WORK:
        return (decompresses && blc_team_has_helpers(self->team) && try_read(self, thread)) ||
               try_prepare(self, thread, thread) || try_turn(self, thread, reach);
    case BLC_NEW_WORK:
        return !only_turns && (try_prepare(self, thread, BLC_ANY_THREAD) || try_read(self, thread));
    case BLC_ANY_WORK:
        break;
    }
    return try_turn(self, thread, reach) || try_prepare(self, thread, BLC_ANY_THREAD);
}

/* With the lock, on the calling thread. */
static bool try_report(blc_blocks *self)
{
    uint64_t position = self->now.stored_position;
    if (self->now.reported == self->now.turns || !self->sink->progress)
        return false;
    self->now.reported = self->now.turns;
    blc_team_unlock(self->team);
    self->sink->progress(self->sink->context, position, 0);
    blc_team_lock(self->team);
    return true;
}

/* Called inside a read, which is about to wait for as long as it takes. */
static blc_status on_stall(void *context)
{
    blc_blocks *self = context;
    blc_team_lock(self->team);
    unsigned thread = self->now.reader;
    self->now.stalled = true;
    blc_team_announce(self->team);
    while (self->now.stalled && self->now.taken == BLC_OK)
        blc_team_help(self->team, thread, &self->task);
    if (thread == 0)
        (void)try_report(self);
    blc_status status = self->now.taken == BLC_OK ? BLC_OK : BLC_STOPPED;
    blc_team_unlock(self->team);
    return status;
}

static bool is_done(const blc_blocks *self)
{
    if (self->now.taken == BLC_OK)
        return self->now.ended && self->queue.delivered == self->queue.filled;
    return !self->now.reading &&
           blc_work_queue_find(&self->queue, BLC_SLOT_WORKING, BLC_ANY_THREAD) == BLC_NO_SLOT;
}

blc_status blc_blocks_pump(blc_blocks *self, blc_stream *stream, const blc_input_sink *sink)
{
    const blc_stream_context home = *stream->reading;
    const blc_input_sink stall_sink = {.stall = on_stall, .context = self};
    self->stream = stream;
    self->sink = sink;
    self->now = (pumping){0};
    self->queue = blc_work_queue_for(self->team);
    self->cancel_fd = -1;
    if (stream->live && (self->cancel_fd = eventfd(0, EFD_CLOEXEC)) < 0)
        return blc_fail_errno(home.report, stream->path, "wait for it");
    stream->reading->report = &self->read_report;
    stream->reading->stall_sink = &stall_sink;
    stream->reading->cancel_fd = self->cancel_fd;

    blc_team_lock(self->team);
    blc_team_add(self->team, &self->task);
    for (bool done = false; !done;)
        if (!try_report(self) && !(done = is_done(self)))
            blc_team_help(self->team, 0, NULL);
    blc_team_remove(self->team, &self->task);
    blc_team_unlock(self->team);

    *stream->reading = home;
    if (self->cancel_fd >= 0)
        (void)close(self->cancel_fd);
    BLC_TRY(self->now.taken);
    return self->now.read == BLC_OK ? BLC_OK : blc_adopt_failure(home.report, &self->read_report);
}

blc_blocks *blc_blocks_new(blc_input_options options)
{
    blc_blocks *self = calloc(1, sizeof *self);
    if (!self ||
        (!(self->team = options.team) && !(self->team = self->own_team = blc_team_new(options.jobs)))) {
        free(self);
        return NULL;
    }
    self->task.step = step;
    self->chunk_size = options.chunk_size ? options.chunk_size : BLC_CHUNK_SIZE;
    return self;
}

void blc_blocks_free(blc_blocks *self)
{
    for (size_t i = 0; i < BLC_COUNT(self->slots); i++)
        free(self->slots[i].memory);
    blc_team_free(self->own_team);
    free(self);
}

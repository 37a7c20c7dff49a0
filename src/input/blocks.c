#include "input/blocks.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/idle.h"

enum {
    BLOCK_SIZE = 256 << 10, /* stays in a core's own cache */
    RING_SIZE = 8,
    READ_AHEAD_AFTER = 512 << 10, /* a shorter stream is done before a thread would pay */
};

struct blc_blocks {
    blc_stream *stream;
    blc_reading home; /* the stream's reading as the calling thread has it */
    const blc_input_sink *stall_sink;
    bool may_read_ahead, reading_ahead;
    pthread_t thread;
    blc_report thread_report;

    pthread_mutex_t lock; /* guards the fields from here to `ring` */
    pthread_cond_t block_ready;
    blc_idlers reader;
    uint64_t filled, taken; /* counts of blocks; the one taken last is still lent */
    blc_status failure;     /* comes after the filled blocks */
    bool cancelled;
    blc_block ring[RING_SIZE];

    uint8_t memory[];
};

blc_blocks *blc_blocks_new(bool may_read_ahead)
{
    blc_blocks *blocks = malloc(sizeof *blocks + (size_t)BLOCK_SIZE * (may_read_ahead ? RING_SIZE : 1));
    if (blocks)
        *blocks = (blc_blocks){.may_read_ahead = may_read_ahead,
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .block_ready = PTHREAD_COND_INITIALIZER,
                               .reader = BLC_NO_IDLERS};
    return blocks;
}

void blc_blocks_free(blc_blocks *blocks)
{
    free(blocks);
}

static blc_status fill(blc_blocks *blocks, size_t slot, blc_block *block)
{
    uint8_t *memory = blocks->memory + slot * BLOCK_SIZE;
    block->bytes = (blc_bytes){memory, 0};
    BLC_TRY(blc_stream_read(blocks->stream, memory, BLOCK_SIZE, &block->bytes.size));
    block->stored_position = blc_stream_stored(blocks->stream)->position;
    return BLC_OK;
}

static void *read_ahead(void *context)
{
    blc_blocks *blocks = context;
    unsigned naps = 0;
    pthread_mutex_lock(&blocks->lock);
    for (bool ended = false; !ended && !blocks->cancelled;) {
        if (blocks->filled - blocks->taken == RING_SIZE - 1) {
            blc_idle(&blocks->reader, &blocks->lock, &naps);
            continue;
        }
        naps = 0;
        size_t slot = blocks->filled % RING_SIZE;
        pthread_mutex_unlock(&blocks->lock);
        blc_status status = fill(blocks, slot, &blocks->ring[slot]);
        ended = status != BLC_OK || blocks->ring[slot].bytes.size == 0;
        pthread_mutex_lock(&blocks->lock);
        blocks->failure = status;
        blocks->filled += status == BLC_OK;
        pthread_cond_signal(&blocks->block_ready);
    }
    pthread_mutex_unlock(&blocks->lock);
    return NULL;
}

static blc_status start_thread(blc_blocks *blocks)
{
    blc_reading *reading = blocks->stream->reading;
    int cancel_fd = eventfd(0, EFD_CLOEXEC);
    if (cancel_fd >= 0) {
        *reading = (blc_reading){.report = &blocks->thread_report, .cancel_fd = cancel_fd};
        blocks->filled = blocks->taken = 0;
        blocks->failure = BLC_OK;
        blocks->cancelled = false;
        int code = pthread_create(&blocks->thread, NULL, read_ahead, blocks);
        blocks->reading_ahead = code == 0;
        if (code == 0)
            return BLC_OK;
        (void)close(cancel_fd);
        errno = code;
    }
    return blc_fail_errno(blocks->home.report, blocks->stream->path, "start a thread to read it");
}

/* With the lock held. False if the pipe stalled first. */
static bool wait_for_block(blc_blocks *blocks, bool may_stall)
{
    struct timespec deadline = blc_deadline(BLC_STALL_MILLISECONDS * 1000L);
    while (blocks->filled == blocks->taken && blocks->failure == BLC_OK) {
        if (!may_stall)
            pthread_cond_wait(&blocks->block_ready, &blocks->lock);
        else if (pthread_cond_clockwait(&blocks->block_ready, &blocks->lock, CLOCK_MONOTONIC, &deadline) != 0)
            return false;
    }
    return true;
}

static blc_status take_from_thread(blc_blocks *blocks, blc_block *block)
{
    pthread_mutex_lock(&blocks->lock);
    if (!wait_for_block(blocks, blocks->stream->live)) {
        pthread_mutex_unlock(&blocks->lock);
        BLC_TRY(blocks->stall_sink->stall(blocks->stall_sink->context));
        pthread_mutex_lock(&blocks->lock);
        (void)wait_for_block(blocks, false);
    }
    bool failed = blocks->filled == blocks->taken;
    if (!failed)
        *block = blocks->ring[blocks->taken++ % RING_SIZE];
    /* Waking the thread for half a ring at a time saves switches. */
    if (blocks->filled - blocks->taken <= RING_SIZE / 2)
        blc_rouse(&blocks->reader, blocks->filled - blocks->taken <= 1);
    pthread_mutex_unlock(&blocks->lock);
    return failed ? blc_adopt_failure(blocks->home.report, &blocks->thread_report) : BLC_OK;
}

void blc_blocks_start(blc_blocks *blocks, blc_stream *stream, const blc_input_sink *stall_sink)
{
    blocks->stream = stream;
    blocks->home = *stream->reading;
    blocks->stall_sink = stream->reading->stall_sink = stall_sink;
}

blc_status blc_blocks_next(blc_blocks *blocks, blc_block *block)
{
    const blc_stream *stream = blocks->stream;
    if (!blocks->reading_ahead && blocks->may_read_ahead && stream->position >= READ_AHEAD_AFTER)
        BLC_TRY(start_thread(blocks));
    return blocks->reading_ahead ? take_from_thread(blocks, block) : fill(blocks, 0, block);
}

void blc_blocks_stop(blc_blocks *blocks)
{
    blc_reading *reading = blocks->stream->reading;
    if (blocks->reading_ahead) {
        pthread_mutex_lock(&blocks->lock);
        blocks->cancelled = true;
        blc_rouse(&blocks->reader, true);
        pthread_mutex_unlock(&blocks->lock);
        (void)eventfd_write(reading->cancel_fd, 1);
        pthread_join(blocks->thread, NULL);
        (void)close(reading->cancel_fd);
        blocks->reading_ahead = false;
    }
    *reading = blocks->home;
}

/* Cuts a stream into blocks. Once a stream proves long and costly to read, a thread reads ahead. */
#ifndef BLC_INPUT_BLOCKS_H
#define BLC_INPUT_BLOCKS_H

#include "input/stream.h"

typedef struct blc_block {
    blc_bytes bytes;          /* empty at the end */
    uint64_t stored_position; /* how far the stream below all decompressors had been read */
} blc_block;

/* Serves one stream after another. */
typedef struct blc_blocks blc_blocks;

/* NULL if memory ran out. */
blc_blocks *blc_blocks_new(bool may_read_ahead);
void blc_blocks_free(blc_blocks *blocks);

/* Until blc_blocks_stop, the caller leaves the stream and its blc_reading alone. `stall_sink` is told on the
 * calling thread when a pipe stalls. */
void blc_blocks_start(blc_blocks *blocks, blc_stream *stream, const blc_input_sink *stall_sink);

/* The block is lent until the next call. */
blc_status blc_blocks_next(blc_blocks *blocks, blc_block *block);

/* Returns promptly, even if the thread is waiting for an idle pipe. */
void blc_blocks_stop(blc_blocks *blocks);

#endif

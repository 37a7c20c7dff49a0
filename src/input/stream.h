/* A source of bytes that is read from front to back. Streams stack: a decompressor reads a member of a tar,
 * which reads a decompressor, which reads a file. */
#ifndef BLC_INPUT_STREAM_H
#define BLC_INPUT_STREAM_H

#include "input/input.h"

/* A pipe that gives nothing for this long has stalled. */
enum { BLC_STALL_MILLISECONDS = 20 };

/* What all streams of one reading share. It belongs to whichever thread is reading. */
typedef struct blc_stream_context {
    blc_report *report;
    const blc_input_sink *stall_sink; /* is told when a pipe stalls; may be NULL */
    int cancel_fd;                    /* once readable, a wait for a pipe ends with BLC_STOPPED; or -1 */
} blc_stream_context;

enum { BLC_HEAD_SIZE = 4096 };

/* The first member of a stream's own state. */
typedef struct blc_stream blc_stream;
struct blc_stream {
    /* Gives between 1 and `room` bytes as soon as it has any, and 0 only at the end. */
    blc_status (*read)(blc_stream *stream, uint8_t *to, size_t room, size_t *got);
    /* NULL if it can be read only once. Without `random_access` the only position is 0. */
    blc_status (*jump)(blc_stream *stream, uint64_t position);
    void (*free)(blc_stream *stream);

    blc_stream_context *reading;
    const char *path;       /* lent, for messages */
    blc_stream *compressed; /* what a decompressor or decryptor reads; else NULL */
    unsigned depth;         /* the number of compressors and tars around it */
    bool random_access;
    bool live;         /* a read may wait for another process */
    mode_t mode;       /* of a file or a member, as in blc_source */
    uint64_t stamp;    /* of a file, as in blc_source */
    uint64_t size;     /* 0 if it is not known */
    uint64_t position; /* of the next byte that blc_stream_read gives */

    size_t head_size; /* of the first bytes, which blc_stream_peek has read ahead */
    uint8_t head[BLC_HEAD_SIZE];
};

blc_status blc_stream_read(blc_stream *stream, uint8_t *to, size_t room, size_t *got);

/* Reads once more into `head`, which must have room. Only before the first blc_stream_read. */
blc_status blc_stream_peek(blc_stream *stream, bool *ended);

static inline blc_bytes blc_stream_head(const blc_stream *stream)
{
    return (blc_bytes){stream->head, stream->head_size};
}

/* Moves to `position`, or to the end if that comes first. Going back needs `jump`. */
blc_status blc_stream_seek(blc_stream *stream, uint64_t position);

/* Takes NULL too. The streams below it stay. */
void blc_stream_free(blc_stream *stream);

/* The stream below all of this one's decompressors and decryptors. */
blc_stream *blc_stream_stored(blc_stream *stream);

/* A stream of `fd` from where it stands. With `owned` the stream closes it, also on failure. */
blc_status blc_stream_of_fd(blc_stream_context *reading, int fd, bool owned, const char *path,
                            blc_stream **stream);

blc_status blc_stream_of_file(blc_stream_context *reading, const char *path, blc_stream **stream);

/* Copies the rest of `stream` to a nameless temporary file, which has random access. */
blc_status blc_stream_copy(blc_stream *stream, blc_stream **copy);

#endif

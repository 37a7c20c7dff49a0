#include "input/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/checksum.h"
#include "base/file.h"

enum {
    COPY_SIZE = 128 << 10,
    PIPE_SIZE = 1 << 20, /* the most that Linux grants by default */
};

blc_status blc_stream_read(blc_stream *stream, uint8_t *to, size_t room, size_t *got)
{
    if (stream->position < stream->head_size) {
        size_t left = stream->head_size - (size_t)stream->position;
        *got = left < room ? left : room;
        memcpy(to, stream->head + stream->position, *got);
    } else {
        BLC_TRY(stream->read(stream, to, room, got));
    }
    stream->position += *got;
    return BLC_OK;
}

blc_status blc_stream_peek(blc_stream *stream, bool *ended)
{
    size_t got;
    BLC_TRY(stream->read(stream, stream->head + stream->head_size, BLC_HEAD_SIZE - stream->head_size, &got));
    stream->head_size += got;
    *ended = got == 0;
    return BLC_OK;
}

/* Reads up to `position` and writes what it reads to `fd`, unless that is -1. */
static blc_status pass(blc_stream *stream, uint64_t position, int fd)
{
    if (stream->position == position)
        return BLC_OK;
    blc_report *report = stream->reading->report;
    uint8_t *block = malloc(COPY_SIZE);
    blc_status status = block ? BLC_OK : blc_fail_memory(report);
    for (size_t got = 1; status == BLC_OK && got > 0 && stream->position < position;) {
        uint64_t left = position - stream->position;
        status = blc_stream_read(stream, block, left < COPY_SIZE ? (size_t)left : COPY_SIZE, &got);
        if (status == BLC_OK && fd >= 0)
            status = blc_write_all(fd, (blc_bytes){block, got}, blc_temporary_directory(), report);
    }
    free(block);
    return status;
}

blc_status blc_stream_seek(blc_stream *stream, uint64_t position)
{
    if (stream->random_access && position > stream->size)
        position = stream->size;
    if (stream->random_access || position < stream->position) {
        uint64_t landing = stream->random_access ? position : 0;
        BLC_TRY(stream->jump(stream, landing));
        stream->position = landing;
        stream->head_size = 0;
    }
    return pass(stream, position, -1);
}

void blc_stream_free(blc_stream *stream)
{
    if (stream)
        stream->free(stream);
}

blc_stream *blc_stream_stored(blc_stream *stream)
{
    while (stream->compressed)
        stream = stream->compressed;
    return stream;
}

/* Files are read, not mapped: it is as fast, and a mapped file that shrinks kills the process. */
typedef struct file_stream {
    blc_stream stream;
    int fd;
    bool owned;
    off_t start; /* where the descriptor stood at first */
} file_stream;

static blc_status wait_for_bytes(file_stream *file)
{
    blc_stream_context *reading = file->stream.reading;
    const blc_input_sink *sink = reading->stall_sink;
    struct pollfd waits[] = {{.fd = file->fd, .events = POLLIN},
                             {.fd = reading->cancel_fd, .events = POLLIN}};
    for (;;) {
        int ready = poll(waits, BLC_COUNT(waits), sink ? BLC_STALL_MILLISECONDS : -1);
        if (ready > 0)
            return waits[1].revents ? BLC_STOPPED : BLC_OK;
        if (ready < 0 && errno != EINTR)
            return blc_fail_errno(reading->report, file->stream.path, "read");
        if (ready == 0 && sink) {
            BLC_TRY(sink->stall(sink->context));
            sink = NULL;
        }
    }
}

static blc_status read_file(blc_stream *stream, uint8_t *to, size_t room, size_t *got)
{
    file_stream *file = (file_stream *)stream;
    ssize_t size;
    do {
        if (stream->live)
            BLC_TRY(wait_for_bytes(file));
        size = read(file->fd, to, room);
    } while (size < 0 && (errno == EINTR || (errno == EAGAIN && stream->live)));
    if (size < 0)
        return blc_fail_errno(stream->reading->report, stream->path, "read");
    if (size == 0 && stream->position < stream->size && stream->head_size < stream->size)
        return blc_fail_at(stream->reading->report, BLC_IO, (blc_place){.path = stream->path},
                           "the file shrank while it was being read");
    *got = (size_t)size;
    return BLC_OK;
}

static blc_status jump_file(blc_stream *stream, uint64_t position)
{
    file_stream *file = (file_stream *)stream;
    if (lseek(file->fd, file->start + (off_t)position, SEEK_SET) < 0)
        return blc_fail_errno(stream->reading->report, stream->path, "read");
    return BLC_OK;
}

static void free_file(blc_stream *stream)
{
    file_stream *file = (file_stream *)stream;
    if (file->owned)
        (void)close(file->fd);
    free(file);
}

/* The status change time follows every write, and nobody can set it back. */
static uint64_t stamp_of(const struct stat *facts)
{
    const int64_t parts[] = {(int64_t)facts->st_ino, facts->st_size,        facts->st_mtim.tv_sec,
                             facts->st_mtim.tv_nsec, facts->st_ctim.tv_sec, facts->st_ctim.tv_nsec};
    return blc_sum_bytes(0, (blc_bytes){(const uint8_t *)parts, sizeof parts}) | 1;
}

/* A file that we make gets our group. If this file has another, ours has only the rights of others. */
static mode_t mode_of(const struct stat *facts)
{
    mode_t mode = facts->st_mode & DEFFILEMODE;
    return facts->st_gid == getegid() ? mode : mode & (S_IRWXU | (mode & S_IRWXO) << 3 | S_IRWXO);
}

blc_status blc_stream_of_fd(blc_stream_context *reading, int fd, bool owned, const char *path,
                            blc_stream **stream)
{
    struct stat facts;
    file_stream *file = fstat(fd, &facts) == 0 ? malloc(sizeof *file) : NULL;
    if (!file) {
        blc_status status = blc_fail_errno(reading->report, path, "read");
        if (owned)
            (void)close(fd);
        return status;
    }
    *file = (file_stream){
        .stream = {.read = read_file, .free = free_file, .reading = reading, .path = path},
        .fd = fd,
        .owned = owned,
    };
    if (S_ISREG(facts.st_mode)) {
        file->start = owned ? 0 : lseek(fd, 0, SEEK_CUR);
        file->stream.size = facts.st_size > file->start ? (uint64_t)(facts.st_size - file->start) : 0;
        file->stream.jump = jump_file;
        file->stream.random_access = true;
        file->stream.mode = mode_of(&facts);
        file->stream.stamp = stamp_of(&facts);
    } else {
        file->stream.live = true;
        file->stream.mode = DEFFILEMODE;
        (void)fcntl(fd, F_SETPIPE_SZ, PIPE_SIZE); /* fewer switches between the writer and us */
    }
    *stream = &file->stream;
    return BLC_OK;
}

blc_status blc_stream_of_file(blc_stream_context *reading, const char *path, blc_stream **stream)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return blc_fail_errno(reading->report, path, "open");
    return blc_stream_of_fd(reading, fd, true, path, stream);
}

blc_status blc_stream_copy(blc_stream *stream, blc_stream **copy)
{
    int fd;
    BLC_TRY(blc_temporary_file(&fd, stream->reading->report));
    blc_status status = pass(stream, UINT64_MAX, fd);
    if (status == BLC_OK && lseek(fd, 0, SEEK_SET) != 0)
        status = blc_fail_errno(stream->reading->report, blc_temporary_directory(), "read");
    if (status != BLC_OK) {
        (void)close(fd);
        return status;
    }
    BLC_TRY(blc_stream_of_fd(stream->reading, fd, true, stream->path, copy));
    (*copy)->depth = stream->depth;
    return BLC_OK;
}

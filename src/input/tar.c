#include "input/tar.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "input/decompress.h"

enum { RECORD_SIZE = 512, BLOCK_SIZE = 64 << 10 };

struct blc_tar {
    struct archive *archive;
    blc_stream *stream;
    uint64_t start, limit;
    blc_status failure; /* of `stream`, which libarchive cannot pass on */
    blc_member member;
    blc_buffer path;
    size_t block_size;
    uint8_t block[];
};

static la_ssize_t give_block(struct archive *archive, void *context, const void **block)
{
    (void)archive;
    blc_tar *tar = context;
    uint64_t left = tar->limit - tar->stream->position;
    *block = tar->block;
    tar->block_size = 0;
    if (left > 0 && tar->failure == BLC_OK)
        tar->failure = blc_stream_read(tar->stream, tar->block, left < BLOCK_SIZE ? (size_t)left : BLOCK_SIZE,
                                       &tar->block_size);
    return tar->failure == BLC_OK ? (la_ssize_t)tar->block_size : ARCHIVE_FATAL;
}

static la_int64_t skip_bytes(struct archive *archive, void *context, la_int64_t count)
{
    (void)archive;
    blc_tar *tar = context;
    uint64_t from = tar->stream->position;
    if (tar->failure == BLC_OK)
        tar->failure = blc_stream_seek(tar->stream, from + (uint64_t)count);
    return tar->failure == BLC_OK ? (la_int64_t)(tar->stream->position - from) : ARCHIVE_FATAL;
}

static blc_status fail_damaged(const blc_tar *tar, const char *cause)
{
    return blc_fail_at(tar->stream->reading->report, BLC_CORRUPT, (blc_place){.path = tar->stream->path},
                       "the tar is cut short or damaged (%s); use another copy of the file", cause);
}

static blc_status fail(const blc_tar *tar)
{
    if (tar->failure != BLC_OK)
        return tar->failure;
    if (archive_errno(tar->archive) == ENOMEM)
        return blc_fail_memory(tar->stream->reading->report);
    const char *cause = archive_error_string(tar->archive);
    return fail_damaged(tar, cause ? cause : "a header is unreadable");
}

static blc_status read_member(blc_stream *stream, uint8_t *to, size_t room, size_t *got)
{
    blc_tar *tar = ((blc_member *)stream)->tar;
    la_ssize_t size = archive_read_data(tar->archive, to, room);
    if (size < 0)
        return fail(tar);
    *got = (size_t)size;
    return BLC_OK;
}

blc_status blc_tar_open(blc_stream *stream, uint64_t limit, blc_tar **tar)
{
    *tar = NULL;
    BLC_TRY(blc_check_depth(stream));
    blc_tar *self = *tar = malloc(sizeof *self + BLOCK_SIZE);
    if (self)
        *self = (blc_tar){archive_read_new(), stream, .start = stream->position, .limit = limit};
    if (!self || !self->archive)
        return blc_fail_memory(stream->reading->report);
    if (archive_read_support_format_tar(self->archive) != ARCHIVE_OK ||
        archive_read_open2(self->archive, self, NULL, give_block, stream->random_access ? skip_bytes : NULL,
                           NULL) != ARCHIVE_OK)
        return fail(self);
    return BLC_OK;
}

/* libarchive takes a cut between two members, or a header wiped to zeros, for the end. */
static blc_status check_end(blc_tar *tar)
{
    uint64_t mark = tar->start + (uint64_t)archive_read_header_position(tar->archive);
    size_t size = tar->block_size;
    do {
        uint64_t past_mark = tar->stream->position - mark;
        size_t tail = past_mark < size ? (size_t)past_mark : size;
        if (!blc_bytes_are_zero((blc_bytes){tar->block + size - tail, tail}))
            return fail_damaged(tar, "data follows its end mark");
        BLC_TRY(blc_stream_read(tar->stream, tar->block, BLOCK_SIZE, &size));
    } while (size > 0);
    return tar->stream->position - mark < RECORD_SIZE ? fail_damaged(tar, "it has no end mark") : BLC_OK;
}

blc_status blc_tar_next(blc_tar *tar, blc_member **member)
{
    struct archive_entry *entry;
    *member = NULL;
    do {
        /* A warning is about a name that the locale cannot spell, and its bytes are good enough. */
        int result = archive_read_next_header(tar->archive, &entry);
        if (result == ARCHIVE_EOF && tar->failure == BLC_OK)
            return check_end(tar);
        if ((result != ARCHIVE_OK && result != ARCHIVE_WARN) || !archive_entry_pathname(entry))
            return fail(tar);
    } while (archive_entry_filetype(entry) == AE_IFDIR);

    const char *name = archive_entry_pathname(entry);
    tar->path.size = 0;
    blc_buffer_printf(&tar->path, "%s:%s", tar->stream->path, name);
    tar->member = (blc_member){
        .stream = {.read = read_member,
                   .reading = tar->stream->reading,
                   .path = blc_buffer_text(&tar->path),
                   .depth = tar->stream->depth + 1,
                   .mode = archive_entry_perm(entry),
                   .size = (uint64_t)archive_entry_size(entry)},
        .name = name,
        .is_file = archive_entry_filetype(entry) == AE_IFREG && !archive_entry_hardlink(entry),
        .offset = tar->start + (uint64_t)archive_read_header_position(tar->archive),
        .tar = tar,
    };
    *member = &tar->member;
    return blc_buffer_status(&tar->path, tar->stream->reading->report);
}

void blc_tar_free(blc_tar *tar)
{
    if (!tar)
        return;
    (void)archive_read_free(tar->archive);
    blc_buffer_free(&tar->path);
    free(tar);
}

#include "input/input.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/checksum.h"
#include "input/blocks.h"
#include "input/decompress.h"
#include "input/decrypt.h"
#include "input/expand.h"
#include "input/tar.h"

typedef struct walk {
    blc_stream_context reading;
    const blc_input_sink *sink;
    blc_report *report;
    blc_blocks *blocks;
    const blc_keyring *keyring; /* NULL if none was given */
    bool any_content;           /* a tar is not looked into */
    bool is_preview;
    uint64_t total; /* of all inputs; 0 if it is not known */
    uint64_t done;  /* the shares of the finished logs */
} walk;

/* A file or a member, with the part of the total that it stands for; 0 if its size is not known. */
typedef struct item {
    blc_source source;
    uint64_t share;
} item;

static uint64_t part_of(uint64_t share, uint64_t part, uint64_t whole)
{
    if (share == 0)
        return part;
    return part >= whole ? share : (uint64_t)((double)share * ((double)part / (double)whole));
}

/* One log on its way from the blocks to the sink. */
typedef struct delivery {
    const blc_input_sink *sink;
    const walk *walk;
    uint64_t share, stored_size;
    /* A compressor's checksum comes last. Before a stop it tells whether the bytes so far were right, and
     * after a decoding error whether the compressed file is to blame. A live pipe is not waited for. */
    bool has_checksum;
    blc_status verdict; /* of the sink, while the rest is read only for that */
} delivery;

static void prepare_chunk(void *context, const blc_chunk *chunk)
{
    const blc_input_sink *sink = ((delivery *)context)->sink;
    sink->prepare(sink->context, chunk);
}

static blc_status take_chunk(void *context, const blc_chunk *chunk)
{
    delivery *self = context;
    if (self->verdict == BLC_OK)
        self->verdict = self->sink->take(self->sink->context, chunk);
    return self->has_checksum && (self->verdict == BLC_STOPPED || self->verdict == BLC_CORRUPT)
               ? BLC_OK
               : self->verdict;
}

static blc_status on_stall(void *context)
{
    delivery *self = context;
    return self->verdict != BLC_OK ? self->verdict : self->sink->stall(self->sink->context);
}

static void show_progress(void *context, uint64_t stored_position, uint64_t unknown)
{
    const delivery *self = context;
    (void)unknown;
    self->sink->progress(self->sink->context,
                         self->walk->done + part_of(self->share, stored_position, self->stored_size),
                         self->walk->total);
}

static blc_status deliver(walk *self, blc_stream *stream, const item *log, bool is_compressed)
{
    const blc_input_sink *sink = self->sink;
    const blc_stream *stored = blc_stream_stored(stream);
    delivery way = {sink, self, log->share, stored->size, is_compressed && !self->is_preview, BLC_OK};
    BLC_TRY(sink->open(sink->context, &log->source));
    BLC_TRY(blc_blocks_pump(self->blocks, stream,
                            &(blc_input_sink){.prepare = sink->prepare ? prepare_chunk : NULL,
                                              .take = take_chunk,
                                              .stall = on_stall,
                                              .progress = sink->progress ? show_progress : NULL,
                                              .context = &way,
                                              .on_any_thread = sink->on_any_thread}));
    BLC_TRY(way.verdict);
    self->done += part_of(log->share, stored->position, stored->size);
    return sink->close(sink->context);
}

static blc_status read_log(walk *self, blc_stream *stream, item log)
{
    blc_stream *plain = NULL;
    if (self->keyring)
        BLC_TRY(blc_decrypt(stream, self->keyring, &plain));
    if (plain) /* what anyone may read while it is encrypted must not become an output that anyone may read */
        log.source.mode &= ~self->keyring->hidden_from;
    blc_status status = deliver(self, plain ? plain : stream, &log, stream->compressed != NULL);
    blc_stream_free(plain);
    return status;
}

/* Lists a tar from its start. Without random access it gives up, with *usable false, at the first log that
 * is out of order. */
static blc_status list_tar(blc_stream *stream, blc_listing *members, bool *usable)
{
    blc_tar *tar;
    blc_member *member;
    const char *last_log = "";
    blc_status status = blc_tar_open(stream, UINT64_MAX, &tar);
    *usable = true;
    while (status == BLC_OK && *usable && (status = blc_tar_next(tar, &member)) == BLC_OK && member) {
        if (members->count > 0)
            members->entries[members->count - 1].limit = member->offset;
        if ((status = blc_listing_probe(members, &member->stream, member->name)) != BLC_OK)
            break;
        blc_listed *entry = &members->entries[members->count - 1];
        entry->offset = member->offset;
        entry->limit = UINT64_MAX;
        if (!member->is_file)
            entry->content = BLC_CONTENT_OTHER;
        if (blc_listed_holds_logs(entry)) {
            *usable = stream->random_access || blc_log_names_compare(last_log, entry->name) < 0;
            last_log = entry->name;
        }
    }
    blc_tar_free(tar);
    return status;
}

static blc_status read_item(walk *self, blc_stream *stream, const char *name, item found);

static blc_status read_member(walk *self, blc_stream *stream, const blc_listed *entry, item archive)
{
    blc_tar *tar;
    blc_member *member;
    BLC_TRY(blc_stream_seek(stream, entry->offset));
    blc_status status = blc_tar_open(stream, entry->limit, &tar);
    if (status == BLC_OK)
        status = blc_tar_next(tar, &member);
    if (status == BLC_OK && (!member || strcmp(member->stream.path, entry->path) != 0))
        status = blc_fail_at(self->report, BLC_IO, (blc_place){.path = stream->path},
                             "the file changed while it was being read");
    if (status == BLC_OK) {
        archive.source.mode &= member->stream.mode;
        if (archive.source.stamp)
            archive.source.stamp = blc_sum_number(archive.source.stamp, entry->offset) | 1;
        status = read_item(self, &member->stream, member->name, archive);
    }
    blc_tar_free(tar);
    return status;
}

/* The first log may be the last member, so all of a tar is listed before any of it is delivered. One that
 * cannot be read again in log order, from a pipe or compressed and misordered, goes to a temporary file. */
static blc_status read_tar(walk *self, blc_stream *stream, item archive)
{
    blc_listing members = {0};
    blc_stream *copy = NULL;
    bool usable = false;
    blc_status status = stream->jump ? list_tar(stream, &members, &usable) : blc_check_depth(stream);
    if (status == BLC_OK && !usable) {
        blc_listing_free(&members);
        if ((status = blc_stream_seek(stream, 0)) == BLC_OK &&
            (status = blc_stream_copy(stream, &copy)) == BLC_OK)
            status = list_tar(stream = copy, &members, &usable);
    }
    if (status == BLC_OK)
        status = blc_listing_settle(&members, stream->path, self->report);

    uint64_t size = blc_listing_size(&members);
    for (size_t i = 0; status == BLC_OK && i < members.count; i++) {
        const blc_listed *entry = &members.entries[i];
        status = read_member(self, stream, entry,
                             (item){archive.source, part_of(archive.share, entry->size, size)});
    }
    blc_listing_free(&members);
    blc_stream_free(copy);
    return status;
}

/* `name` is that of the file, or NULL. */
static blc_status read_item(walk *self, blc_stream *stream, const char *name, item found)
{
    char *log_name = NULL;
    if (name && !(log_name = blc_log_name_of(name)))
        return blc_fail_memory(self->report);
    found.source.path = stream->path;
    found.source.name = log_name;

    blc_content content = BLC_CONTENT_OTHER;
    blc_status status = blc_decompress(&stream);
    if (status == BLC_OK)
        status = blc_content_of(stream, &content);
    if (status == BLC_OK && content == BLC_CONTENT_CR_LINES)
        status = blc_fail_at(self->report, BLC_UNSUPPORTED, (blc_place){.path = stream->path},
                             "its lines end in CR alone; save it with LF or CR LF");
    if (status == BLC_OK)
        status = content == BLC_CONTENT_TAR && !self->any_content ? read_tar(self, stream, found)
                                                                  : read_log(self, stream, found);
    (void)blc_decompress_end(stream);
    free(log_name);
    return status;
}

static blc_status read_descriptor(walk *self, int fd, const char *path)
{
    blc_stream *stream;
    BLC_TRY(blc_stream_of_fd(&self->reading, fd, false, path, &stream));
    item file = {{.mode = stream->mode, .is_pipe = true}, stream->size};
    blc_status status = read_item(self, stream, NULL, file);
    blc_stream_free(stream);
    return status;
}

/* Such a path says nothing about the name of the log. */
static bool names_a_descriptor(const char *path)
{
    blc_bytes text = blc_bytes_of(path);
    return blc_bytes_equal(text, BLC_LITERAL("/dev/stdin")) ||
           blc_bytes_start_with(text, BLC_LITERAL("/dev/fd/")) ||
           blc_bytes_start_with(text, BLC_LITERAL("/proc/self/fd/"));
}

static blc_status read_path(walk *self, const char *path, uint64_t share)
{
    if (blc_is_standard_input(path))
        return read_descriptor(self, STDIN_FILENO, "standard input");
    blc_stream *stream;
    BLC_TRY(blc_stream_of_file(&self->reading, path, &stream));
    item file = {{.mode = stream->mode, .is_pipe = stream->live, .stamp = stream->stamp}, share};
    blc_status status = read_item(self, stream, stream->live || names_a_descriptor(path) ? NULL : path, file);
    blc_stream_free(stream);
    return status;
}

/* The size of a regular file, else 0. */
static uint64_t size_of_descriptor(int fd)
{
    struct stat facts;
    return fstat(fd, &facts) == 0 && S_ISREG(facts.st_mode) ? (uint64_t)facts.st_size : 0;
}

/* All names are looked up first, so that a mistyped one stops the run before it has any output. */
static blc_status read_paths(walk *self, const char *const *paths, size_t count, blc_listing *files)
{
    BLC_TRY(blc_expand_paths(&self->reading, paths, count, files));
    self->total = blc_listing_size(files);
    for (size_t i = 0; i < files->count; i++)
        if (files->entries[i].size == 0)
            self->total = 0;
    for (size_t i = 0; i < files->count; i++)
        BLC_TRY(read_path(self, files->entries[i].path, files->entries[i].size));
    return BLC_OK;
}

static blc_status start(walk *self, blc_input_options options, const blc_input_sink *sink, blc_report *report)
{
    *self = (walk){
        .reading = {.report = report, .stall_sink = sink, .cancel_fd = -1},
        .sink = sink,
        .report = report,
        .blocks = blc_blocks_new(options),
        .keyring = options.keyring && options.keyring->is_given ? options.keyring : NULL,
        .is_preview = options.is_preview,
    };
    return self->blocks ? BLC_OK : blc_fail_memory(report);
}

static blc_status finish(walk *self, blc_status status)
{
    blc_blocks_free(self->blocks);
    return status;
}

blc_status blc_input_read(const char *const *paths, size_t count, blc_input_options options,
                          const blc_input_sink *sink, blc_report *report)
{
    walk self;
    blc_listing files = {0};
    BLC_TRY(start(&self, options, sink, report));
    blc_status status = read_paths(&self, paths, count, &files);
    blc_listing_free(&files);
    return finish(&self, status);
}

blc_status blc_input_read_fd(int fd, const char *path, blc_input_options options, const blc_input_sink *sink,
                             blc_report *report)
{
    walk self;
    BLC_TRY(start(&self, options, sink, report));
    self.total = size_of_descriptor(fd);
    return finish(&self, read_descriptor(&self, fd, path));
}

blc_status blc_input_read_plain(const char *path, blc_input_options options, const blc_input_sink *sink,
                                blc_report *report)
{
    walk self;
    BLC_TRY(start(&self, options, sink, report));
    self.any_content = true;
    return finish(&self, read_path(&self, path, 0));
}

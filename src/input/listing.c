#include "input/listing.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "base/file.h"
#include "input/codec.h"
#include "input/decompress.h"
#include "input/tar.h"

static size_t suffix_size(blc_bytes name)
{
    const blc_codec *codec;
    for (size_t i = 0; (codec = blc_codec_at(i)); i++)
        if (name.size > strlen(codec->suffix) && blc_bytes_end_with(name, blc_bytes_of(codec->suffix)))
            return strlen(codec->suffix);
    return 0;
}

char *blc_log_name_of(const char *path)
{
    blc_bytes name = blc_bytes_of(blc_base_name(path));
    for (size_t suffix; (suffix = suffix_size(name)) > 0;)
        name.size -= suffix;
    return strndup((const char *)name.data, name.size);
}

blc_listed *blc_listing_add(blc_listing *listing, const char *path, uint64_t size)
{
    char *copy;
    if (!BLC_ARRAY_GROW(listing->entries, listing->count, listing->capacity) || !(copy = strdup(path)))
        return NULL;
    listing->entries[listing->count] = (blc_listed){.path = copy, .content = BLC_CONTENT_OTHER, .size = size};
    return &listing->entries[listing->count++];
}

static blc_status probe(blc_stream *stream, const char *name, blc_listed *entry);

/* A tar takes its place among other logs by the first log in it. One without any is like any other file. */
static blc_status probe_tar(blc_stream *stream, blc_listed *entry)
{
    blc_tar *tar;
    blc_member *member;
    blc_status status = blc_tar_open(stream, UINT64_MAX, &tar);
    entry->content = BLC_CONTENT_OTHER;
    while (status == BLC_OK && entry->content != BLC_CONTENT_TAR &&
           (status = blc_tar_next(tar, &member)) == BLC_OK && member) {
        blc_listed inner = {0};
        status = probe(&member->stream, member->name, &inner);
        if (blc_listed_holds_logs(&inner)) {
            free(entry->name);
            entry->name = inner.name;
            entry->content = BLC_CONTENT_TAR;
        } else {
            free(inner.name);
        }
    }
    blc_tar_free(tar);
    return status;
}

static blc_status probe(blc_stream *stream, const char *name, blc_listed *entry)
{
    if (!(entry->name = blc_log_name_of(name)))
        return blc_fail_memory(stream->reading->report);
    blc_status status = blc_decompress(&stream);
    if (status == BLC_OK)
        status = blc_content_of(stream, &entry->content);
    if (status == BLC_OK && entry->content == BLC_CONTENT_TAR)
        status = probe_tar(stream, entry);
    /* Damage can make a log look like something else. Only the checksum at the end tells. */
    else if (status == BLC_OK && entry->content != BLC_CONTENT_LOG && stream->compressed)
        status = blc_stream_seek(stream, UINT64_MAX);
    (void)blc_decompress_end(stream);
    return status;
}

blc_status blc_listing_probe(blc_listing *listing, blc_stream *stream, const char *name)
{
    blc_listed *entry = blc_listing_add(listing, stream->path, stream->size);
    return entry ? probe(stream, name, entry) : blc_fail_memory(stream->reading->report);
}

static const char *name_of(const blc_listed *entry)
{
    return entry->name ? entry->name : "";
}

static int compare_entries(const void *left, const void *right)
{
    const blc_listed *a = left, *b = right;
    int order = blc_log_names_compare(name_of(a), name_of(b));
    if (order == 0)
        order = strcmp(a->path, b->path);
    return order != 0 ? order : (a->offset > b->offset) - (a->offset < b->offset);
}

/* `log` is one of the nearest logs in log order, or NULL. */
static bool is_named_like(const blc_listed *entry, const blc_listed *log)
{
    return log && blc_log_names_are_alike(name_of(entry), log->name);
}

/* A server's data directory has dozens of other files, so they share one note. */
static void note_others(const blc_listed *first, size_t count, const char *path, blc_report *report)
{
    if (count == 1)
        blc_note(report, (blc_place){.path = first->path}, "passed over: it is not a log");
    else if (count > 1)
        blc_note(report, (blc_place){.path = path}, "passed over %zu files that are not logs, such as %s",
                 count, blc_base_name(first->path));
}

static blc_status pass_over_others(const blc_listing *listing, const char *path, blc_report *report)
{
    const blc_listed *before = NULL, *first_other = NULL;
    size_t other_count = 0;
    for (size_t i = 0, next = 0; i < listing->count; i++) {
        while (next < listing->count && (next < i || !blc_listed_holds_logs(&listing->entries[next])))
            next++;
        const blc_listed *entry = &listing->entries[i];
        const blc_listed *after = next < listing->count ? &listing->entries[next] : NULL;
        blc_place place = {.path = entry->path};
        bool stands_for_log = is_named_like(entry, before) || is_named_like(entry, after);
        if (next == i) {
            before = after;
        } else if (stands_for_log && entry->content == BLC_CONTENT_EMPTY && !before) {
            BLC_TRY(blc_tolerate(report, BLC_ALLOW_GAPS, place, "this first log is empty; use another copy"));
        } else if (stands_for_log && entry->content == BLC_CONTENT_EMPTY) {
            blc_note(report, place, "passed over: it is empty");
        } else if (stands_for_log) {
            BLC_TRY(blc_tolerate(report, BLC_ALLOW_GAPS, place,
                                 "it is named like the logs beside it but does not start like one; "
                                 "use another copy, or move it away"));
        } else if (entry->content != BLC_CONTENT_INDEX && entry->content != BLC_CONTENT_COMPANION) {
            first_other = other_count++ == 0 || !first_other->name ? entry : first_other;
        }
    }
    note_others(first_other, other_count, path, report);
    return BLC_OK;
}

static void free_entry(blc_listed *entry)
{
    free(entry->path);
    free(entry->name);
}

blc_status blc_listing_settle(blc_listing *listing, const char *path, blc_report *report)
{
    if (listing->count > 1)
        qsort(listing->entries, listing->count, sizeof *listing->entries, compare_entries);
    BLC_TRY(pass_over_others(listing, path, report));

    size_t kept = 0;
    for (size_t i = 0; i < listing->count; i++) {
        blc_listed *entry = &listing->entries[i];
        /* tar --update appends the newer copy of a log that has grown. */
        bool replaced = i + 1 < listing->count && strcmp(entry->path, entry[1].path) == 0 &&
                        blc_listed_holds_logs(entry) && blc_listed_holds_logs(&entry[1]);
        if (replaced)
            blc_note(report, (blc_place){.path = entry->path}, "passed over: the tar holds a later copy");
        if (blc_listed_holds_logs(entry) && !replaced)
            listing->entries[kept++] = *entry;
        else
            free_entry(entry);
    }
    listing->count = kept;
    return kept > 0 ? BLC_OK : blc_fail_at(report, BLC_CORRUPT, (blc_place){.path = path}, "it holds no log");
}

uint64_t blc_listing_size(const blc_listing *listing)
{
    uint64_t size = 0;
    for (size_t i = 0; i < listing->count; i++)
        size += listing->entries[i].size;
    return size;
}

void blc_listing_free(blc_listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        free_entry(&listing->entries[i]);
    free(listing->entries);
    *listing = (blc_listing){0};
}

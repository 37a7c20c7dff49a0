#include "input/expand.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/file.h"
#include "input/codec.h"

static blc_status add_path(blc_listing *listing, const char *path, uint64_t size, blc_report *report)
{
    return blc_listing_add(listing, path, size) ? BLC_OK : blc_fail_memory(report);
}

/* Only regular files are opened: a server's directory also holds its socket. */
blc_status blc_probe_file(blc_stream_context *reading, const char *path, blc_listing *found)
{
    struct stat facts;
    blc_stream *stream;
    bool exists = stat(path, &facts) == 0;
    if (exists && S_ISREG(facts.st_mode)) {
        BLC_TRY(blc_stream_of_file(reading, path, &stream));
        blc_status status = blc_listing_probe(found, stream, path);
        blc_stream_free(stream);
        return status;
    }
    if (!exists && errno != ENOENT)
        return blc_fail_errno(reading->report, path, "open");
    /* With its name, a broken link where a log should be is more than a note. */
    blc_listed *entry = blc_listing_add(found, path, 0);
    if (!entry || (!exists && !(entry->name = blc_log_name_of(path))))
        return blc_fail_memory(reading->report);
    return BLC_OK;
}

static blc_status probe_directory(blc_stream_context *reading, const char *path, blc_listing *found)
{
    DIR *directory = opendir(path);
    if (!directory)
        return blc_fail_errno(reading->report, path, "open");
    const char *slash = *blc_base_name(path) ? "/" : "";
    blc_buffer file = {0};
    blc_status status = BLC_OK;
    while (status == BLC_OK) {
        errno = 0;
        const struct dirent *item = readdir(directory);
        if (!item) {
            status = errno ? blc_fail_errno(reading->report, path, "read") : BLC_OK;
            break;
        }
        if (strcmp(item->d_name, ".") == 0 || strcmp(item->d_name, "..") == 0)
            continue;
        file.size = 0;
        blc_buffer_printf(&file, "%s%s%s", path, slash, item->d_name);
        const char *file_path = blc_buffer_text(&file);
        status = file.failed ? blc_fail_memory(reading->report) : blc_probe_file(reading, file_path, found);
    }
    blc_buffer_free(&file);
    (void)closedir(directory);
    return status;
}

static blc_status expand_directory(blc_stream_context *reading, const char *path, blc_listing *files)
{
    blc_listing found = {0};
    blc_status status = probe_directory(reading, path, &found);
    if (status == BLC_OK)
        status = blc_listing_settle(&found, path, reading->report);
    for (size_t i = 0; status == BLC_OK && i < found.count; i++)
        status = add_path(files, found.entries[i].path, found.entries[i].size, reading->report);
    blc_listing_free(&found);
    return status;
}

/* Looks for `name` from the directory of `index`, as it is and then with each compressor's suffix. */
static bool find_listed(const char *index, const char *name, char path[PATH_MAX], struct stat *facts)
{
    int directory_size = name[0] == '/' ? 0 : (int)(blc_base_name(index) - index);
    const char *suffix = "";
    for (size_t i = 0;; i++) {
        if (snprintf(path, PATH_MAX, "%.*s%s%s", directory_size, index, name, suffix) < PATH_MAX &&
            stat(path, facts) == 0 && S_ISREG(facts->st_mode))
            return true;
        if (!blc_codec_at(i))
            return false;
        suffix = blc_codec_at(i)->suffix;
    }
}

/* The paths of one command line. */
typedef struct arguments {
    const char *const *paths;
    size_t count;
    size_t last_found; /* where the next search starts: a glob is in the order of its index */
} arguments;

static bool is_argument(arguments *given, const char *path)
{
    for (size_t tried = 0; tried < given->count; tried++) {
        if (strcmp(given->paths[given->last_found], path) == 0)
            return true;
        given->last_found = (given->last_found + 1) % given->count;
    }
    return false;
}

/* Takes the next line that is not blank. False at the end. */
static bool take_listed(blc_cursor *index, blc_place *place, char line[PATH_MAX])
{
    for (line[0] = '\0'; !line[0] && index->left > 0; place->line++) {
        blc_bytes text = blc_take_trimmed_line(index);
        (void)snprintf(line, PATH_MAX, "%.*s", (int)(text.size < PATH_MAX ? text.size : PATH_MAX), text.data);
    }
    return line[0];
}

static const char *name_in(const char *line)
{
    const char *backslash = strrchr(line, '\\'); /* from a server on Windows */
    return blc_base_name(backslash ? backslash + 1 : line);
}

/* Whether the index has logs beside it and all are named too, as by logs/bin.* */
static bool is_redundant(blc_cursor index, blc_place place, arguments *given)
{
    char line[PATH_MAX], path[PATH_MAX];
    struct stat facts;
    bool any = false;
    while (take_listed(&index, &place, line))
        if (find_listed(place.path, name_in(line), path, &facts) && !(any = is_argument(given, path)))
            return false;
    return any;
}

/* A log beside the index comes first, since a copied index still names the server's own directory. */
static blc_status add_listed(blc_cursor index, blc_place place, blc_listing *files, blc_report *report)
{
    char line[PATH_MAX], path[PATH_MAX];
    struct stat facts;
    while (take_listed(&index, &place, line)) {
        if (find_listed(place.path, name_in(line), path, &facts) ||
            find_listed(place.path, line, path, &facts))
            BLC_TRY(add_path(files, path, (uint64_t)facts.st_size, report));
        else
            BLC_TRY(blc_tolerate(report, BLC_ALLOW_GAPS, place, "the index lists %.500s, which is missing",
                                 line));
    }
    return BLC_OK;
}

static blc_status expand_index(const char *path, arguments *given, blc_listing *files, blc_report *report)
{
    blc_buffer text = {0};
    blc_status status = blc_read_file(path, &text, report);
    if (status == BLC_OK) {
        text.size = blc_drop_byte_order_mark((uint8_t *)text.data, text.size);
        blc_cursor index = blc_cursor_over(blc_buffer_bytes(&text));
        blc_place place = {.path = path};
        if (!is_redundant(index, place, given))
            status = add_listed(index, place, files, report);
    }
    blc_buffer_free(&text);
    return status;
}

static blc_status expand_path(blc_stream_context *reading, const char *path, arguments *given,
                              blc_listing *files)
{
    struct stat facts;
    bool is_input = blc_is_standard_input(path);
    if (is_input ? fstat(STDIN_FILENO, &facts) != 0 : stat(path, &facts) != 0)
        return blc_fail_errno(reading->report, is_input ? "standard input" : path, "open");
    if (S_ISDIR(facts.st_mode) && !is_input)
        return expand_directory(reading, path, files);
    if (!S_ISREG(facts.st_mode) || is_input)
        return add_path(files, path, S_ISREG(facts.st_mode) ? (uint64_t)facts.st_size : 0, reading->report);

    blc_stream *stream;
    blc_content content;
    BLC_TRY(blc_stream_of_file(reading, path, &stream));
    blc_status status = blc_content_of(stream, &content);
    blc_stream_free(stream);
    BLC_TRY(status);
    if (content == BLC_CONTENT_INDEX)
        return expand_index(path, given, files, reading->report);
    /* A glob takes in a log's companions, but only with the log. */
    return content == BLC_CONTENT_COMPANION && files->count > 0
               ? BLC_OK
               : add_path(files, path, (uint64_t)facts.st_size, reading->report);
}

blc_status blc_expand_paths(blc_stream_context *reading, const char *const *paths, size_t count,
                            blc_listing *files)
{
    arguments given = {paths, count, 0};
    for (size_t i = 0; i < count; i++)
        BLC_TRY(expand_path(reading, paths[i], &given, files));
    return BLC_OK;
}

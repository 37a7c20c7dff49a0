/* Questions about inputs that are answered without reading them through. */
#include <sys/stat.h>

#include "base/checksum.h"
#include "input/expand.h"

bool blc_input_can_reread(const char *const *paths, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct stat facts;
        if (blc_is_standard_input(paths[i]) || stat(paths[i], &facts) != 0 ||
            !(S_ISREG(facts.st_mode) || S_ISDIR(facts.st_mode)))
            return false;
    }
    return true;
}

uint64_t blc_input_stamp(const char *const *paths, size_t count)
{
    blc_report silent = {.allowed = BLC_ALLOW_GAPS};
    blc_stream_context reading = {.report = &silent, .cancel_fd = -1};
    blc_listing files = {0};
    uint64_t sum = 0;
    bool known =
        blc_input_can_reread(paths, count) && blc_expand_paths(&reading, paths, count, &files) == BLC_OK;
    for (size_t i = 0; known && i < files.count; i++) {
        blc_stream *stream = NULL;
        known = blc_stream_of_file(&reading, files.entries[i].path, &stream) == BLC_OK;
        sum = blc_sum_number(sum, known ? stream->stamp : 0);
        blc_stream_free(stream);
    }
    blc_listing_free(&files);
    return known ? sum | 1 : 0;
}

bool blc_input_any_file(const char *path, bool (*holds)(void *context, const char *file), void *context)
{
    blc_report silent = {.allowed = BLC_ALLOW_GAPS};
    blc_stream_context reading = {.report = &silent, .cancel_fd = -1};
    blc_listing files = {0};
    bool found = false;
    if (!blc_is_standard_input(path))
        (void)blc_expand_paths(&reading, &path, 1, &files);
    for (size_t i = 0; !found && i < files.count; i++)
        found = holds(context, files.entries[i].path);
    blc_listing_free(&files);
    return found;
}

static bool is_another(void *path, const char *file)
{
    return strcmp(*(const char **)path, file) != 0;
}

bool blc_input_holds_logs(const char *path)
{
    blc_report silent = {0};
    blc_stream_context reading = {.report = &silent, .cancel_fd = -1};
    blc_listing found = {0};
    bool holds = blc_probe_file(&reading, path, &found) == BLC_OK && blc_listed_holds_logs(&found.entries[0]);
    blc_listing_free(&found);
    return holds || blc_input_any_file(path, is_another, &path);
}

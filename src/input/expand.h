/* From the names on a command line to the files that they stand for. */
#ifndef BLC_INPUT_EXPAND_H
#define BLC_INPUT_EXPAND_H

#include "input/listing.h"

static inline bool blc_is_standard_input(const char *path)
{
    return strcmp(path, "-") == 0;
}

/* Adds to `files`, in order, the logs of a directory, those that an index file lists, or else the path
 * itself. A pipe is not opened, and has size 0. */
blc_status blc_expand_paths(blc_stream_context *reading, const char *const *paths, size_t count,
                            blc_listing *files);

/* Adds one entry to `found`, with what the file holds. */
blc_status blc_probe_file(blc_stream_context *reading, const char *path, blc_listing *found);

#endif

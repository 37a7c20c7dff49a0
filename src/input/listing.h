/* The files of a directory or the members of a tar: which of them hold logs, and in what order. */
#ifndef BLC_INPUT_LISTING_H
#define BLC_INPUT_LISTING_H

#include "event/log_name.h"
#include "input/content.h"

typedef struct blc_listed {
    char *path;
    char *name; /* what it is sorted by: its own name, or for a tar that of a log in it */
    blc_content content;
    uint64_t size;
    uint64_t offset, limit; /* of a member, in its tar */
} blc_listed;

/* All zero is empty. */
typedef struct blc_listing {
    blc_listed *entries;
    size_t count, capacity;
} blc_listing;

/* A new string with the last component of `path` less any compressor's suffix, or NULL. */
char *blc_log_name_of(const char *path);

static inline bool blc_listed_holds_logs(const blc_listed *entry)
{
    return entry->content == BLC_CONTENT_LOG || entry->content == BLC_CONTENT_TAR;
}

/* Adds an entry with a copy of `path` and no name, or gives NULL. It is good until the next is added. */
blc_listed *blc_listing_add(blc_listing *listing, const char *path, uint64_t size);

/* Looks into a stream whose file is called `name`, and adds it. */
blc_status blc_listing_probe(blc_listing *listing, blc_stream *stream, const char *name);

/* Keeps the entries that hold logs, in log order, and has a note for the others. It is a failure if there is
 * no log in `path`, or if an entry that is named like the logs is not one. */
blc_status blc_listing_settle(blc_listing *listing, const char *path, blc_report *report);

uint64_t blc_listing_size(const blc_listing *listing);
void blc_listing_free(blc_listing *listing);

#endif

/* From names on a command line to streams of plain bytes, one for each log or text. */
#ifndef BLC_INPUT_INPUT_H
#define BLC_INPUT_INPUT_H

#include <sys/types.h>

#include "base/bytes.h"
#include "base/team.h"
#include "input/keyring.h"

/* One binary log or text. It is good from `open` until `close` returns. */
typedef struct blc_source {
    const char *path; /* for messages: "logs/bin.000002.gz", "old.tar:bin.000002" or "standard input" */
    const char *name; /* its last component without a compressor's suffix; NULL if it has none (a pipe) */
    mode_t mode;      /* the permissions of the file, limited by those of its archives and its keys */
    bool is_pipe;     /* it cannot be read twice */
    uint64_t stamp;   /* another if the file is changed or replaced; 0 if nothing would tell */
} blc_source;

/* A part of a source, lent. */
typedef struct blc_chunk {
    blc_bytes bytes; /* never empty */
    uint64_t offset; /* in the source */
    size_t slot;     /* below BLC_MAX_SLOTS; no other chunk has it from `prepare` until `take` returns */
} blc_chunk;

/* Its calls come on the calling thread, and never overlap, except as said here. */
typedef struct blc_input_sink {
    blc_status (*open)(void *context, const blc_source *source);
    /* May be NULL, and may be left out for any chunk. Comes before `take`, on any thread, beside other calls.
     */
    void (*prepare)(void *context, const blc_chunk *chunk);
    blc_status (*take)(void *context, const blc_chunk *chunk);
    blc_status (*stall)(void *context); /* a pipe has had nothing to give for a moment */
    blc_status (*close)(void *context); /* not called after a failure */
    /* May be NULL. Bytes of the files as they are stored; `total` is 0 if it is not known. */
    void (*progress)(void *context, uint64_t done, uint64_t total);
    void *context;
    bool on_any_thread; /* `take` and `stall` may come in any thread's turn, and beside `progress` */
} blc_input_sink;

typedef struct blc_input_options {
    blc_team *team; /* the threads that read; or NULL, for so many of its own: */
    unsigned jobs;
    const blc_keyring *keyring; /* may be NULL; without keys, an encrypted log is given as it is */
    size_t chunk_size;          /* 0: the one that is quickest */
    bool is_preview; /* the input will be read again, so a stop need not wait for a compressor's checksum */
} blc_input_options;

/* Feeds the sink with every log under `paths`, in order. "-" is standard input. The first status of the sink
 * other than BLC_OK ends the reading and is returned. */
blc_status blc_input_read(const char *const *paths, size_t count, blc_input_options options,
                          const blc_input_sink *sink, blc_report *report);

/* The same for an open descriptor, which stays open. */
blc_status blc_input_read_fd(int fd, const char *path, blc_input_options options, const blc_input_sink *sink,
                             blc_report *report);

/* Feeds the sink with one file of any content, such as a dump, decompressed if it is compressed. */
blc_status blc_input_read_plain(const char *path, blc_input_options options, const blc_input_sink *sink,
                                blc_report *report);

/* Whether all of `paths` can be read twice. */
bool blc_input_can_reread(const char *const *paths, size_t count);

/* A sum of the stamps of all files under `paths`; 0 if one of them has none. */
uint64_t blc_input_stamp(const char *const *paths, size_t count);

/* Whether `holds` for any file that `path` stands for: itself, or the logs of a directory or an index. */
bool blc_input_any_file(const char *path, bool (*holds)(void *context, const char *file), void *context);

/* Whether a regular file is a log, an archive with one, or an index of logs that exist. */
bool blc_input_holds_logs(const char *path);

#endif

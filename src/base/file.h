/* Writing files: whole writes, and files that appear whole or not at all. */
#ifndef BLC_BASE_FILE_H
#define BLC_BASE_FILE_H

#include <sys/types.h>

#include "base/buffer.h"

/* Writes everything, through interruptions, short writes and a descriptor that does not block. */
blc_status blc_write_all(int fd, blc_bytes bytes, const char *path, blc_report *report);

/* The open descriptor that an output's name stands for, as "-" and /dev/stdout do for 1; else -1. */
int blc_named_descriptor(const char *path);

/* Whether an output of this name is a descriptor, a device or a pipe, and so cannot appear whole. */
bool blc_is_written_in_place(const char *path);

/* Syncs the directory of a file, so that its new name outlasts a power cut. */
blc_status blc_sync_name(const char *path, blc_report *report);

/* A file that is being written. It has no name until it is published, so that no signal or crash can leave
 * a part of it behind. On a file system without such files it has a hidden name, `temporary_path`. */
typedef struct blc_draft {
    int fd;
    char *path;           /* NULL: not open */
    char *temporary_path; /* NULL while it has no name */
    bool in_place;        /* as blc_is_written_in_place says */
} blc_draft;

/* `mode` is limited by the umask, and by the mode of a file that the draft will replace. */
blc_status blc_draft_open(blc_draft *draft, const char *path, mode_t mode, blc_report *report);

/* Syncs the file, gives it its name in one step, syncs that, and closes the draft, also on failure. */
blc_status blc_draft_publish(blc_draft *draft, blc_report *report);

/* The same for several, in order. After a failure the rest are discarded. */
blc_status blc_drafts_publish(blc_draft *drafts, size_t count, blc_report *report);

/* Closes the draft and leaves nothing behind. Does nothing to one that is all zero or closed. */
void blc_draft_discard(blc_draft *draft);

enum { BLC_ANY_PROCESS = 0 };

/* Remove a process's drafts with hidden names from a directory, or from that of a file. A signal handler may
 * call them. */
void blc_remove_drafts(const char *directory, pid_t process);
void blc_remove_drafts_beside(const char *path, pid_t process);

/* Appends a whole file, which should be small. A NUL follows the contents. */
blc_status blc_read_file(const char *path, blc_buffer *contents, blc_report *report);

/* A whole file, through a draft. */
blc_status blc_write_file(const char *path, blc_bytes contents, mode_t mode, blc_report *report);

/* $TMPDIR, or /tmp. */
const char *blc_temporary_directory(void);

/* A private file there, already without a name. */
blc_status blc_temporary_file(int *fd, blc_report *report);

/* Reads all of `size` bytes back from one. */
blc_status blc_read_temporary(int fd, void *to, size_t size, uint64_t offset, blc_report *report);

/* The part of a path after its last slash. */
const char *blc_base_name(const char *path);

/* A new string with the part before it ("." if there is none), or NULL. */
char *blc_directory_name(const char *path);

#endif

/* One line on standard error with the bytes read, the rate and the time left. */
#ifndef BLC_CLI_PROGRESS_H
#define BLC_CLI_PROGRESS_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* All zero shows nothing. */
typedef struct progress {
    double started, due;         /* seconds on the monotonic clock */
    volatile sig_atomic_t width; /* of what is on the screen */
} progress;

/* Unless it is wanted `at_once`, the line appears only when a run has taken a while. */
void progress_start(progress *line, bool at_once);

/* For blc_run_on_progress, with the line as its context. */
void progress_show(void *context, uint64_t done, uint64_t total);

/* Before any other message, and at the end. A signal handler may call it. */
void progress_wipe(progress *line);

#endif

/* binlogconv: the converter. */
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/signals.h"

enum { PIPE_SIZE = 1 << 20, REUSED_MEMORY = 16 << 20 };

static void print_note(void *context, bool warning, const char *message)
{
    progress_wipe(context);
    (void)fprintf(stderr, "binlogconv: %s (%s)\n", message, warning ? "warning" : "note");
}

static bool wants_colour(void)
{
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(STDOUT_FILENO) && !(no_colour && *no_colour) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

/* Unasked, it keeps off a terminal that shows the output. */
static bool wants_progress(arguments given)
{
    return given.progress ||
           (!given.quiet && isatty(STDERR_FILENO) && (given.writes_files || !isatty(STDOUT_FILENO)));
}

int main(int argc, char **argv)
{
    blc_run *run = blc_run_new();
    if (!run) {
        (void)fputs("binlogconv: out of memory\n", stderr);
        return EXIT_FAILURE;
    }
    arguments given = read_arguments(run, argc, argv);

    /* Both come back as errors of write(2). */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    /* Buffers for large rows come and go; fresh pages from the kernel would cost more than filling them. */
    (void)mallopt(M_MMAP_THRESHOLD, REUSED_MEMORY / 2);
    (void)mallopt(M_TRIM_THRESHOLD, REUSED_MEMORY);
    (void)fcntl(STDOUT_FILENO, F_SETPIPE_SZ, PIPE_SIZE); /* fewer switches between us and the reader */
    progress line = {0};
    if (wants_progress(given)) {
        progress_start(&line, given.progress);
        blc_run_on_progress(run, progress_show, &line);
    }
    signals_catch(run, &line);
    blc_run_on_note(run, print_note, &line);
    blc_run_write_to_fd(run, STDOUT_FILENO, "standard output", wants_colour());

    (void)blc_run_read(run, given.inputs, given.input_count);
    blc_status status = blc_run_finish(run);
    progress_wipe(&line);
    signals_release();
    if (status != BLC_OK && status != BLC_CLOSED)
        (void)fprintf(stderr, "binlogconv: %s\n", blc_run_error(run));
    blc_run_free(run);
    if (status == BLC_CLOSED) { /* end as any filter does, so that a pipeline can tell */
        (void)signal(SIGPIPE, SIG_DFL);
        (void)raise(SIGPIPE);
    }
    return status == BLC_OK ? EXIT_SUCCESS : status == BLC_USAGE ? EXIT_USAGE : EXIT_FAILURE;
}

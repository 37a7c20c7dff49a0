/* The command line, which the library's table of options defines. */
#ifndef BLC_CLI_ARGUMENTS_H
#define BLC_CLI_ARGUMENTS_H

#include "binlogconv.h"

enum { EXIT_USAGE = 2 };

typedef struct arguments {
    const char *const *inputs;
    size_t input_count;
    bool quiet, progress;
    bool writes_files; /* and not to standard output */
} arguments;

/* Sets the options of `run`. It exits after --help, --version and bad usage. */
arguments read_arguments(blc_run *run, int argc, char **argv);

#endif

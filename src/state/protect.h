/* What no output may replace: a binary log, a dump, an input of the run, or another of its outputs. */
#ifndef BLC_STATE_PROTECT_H
#define BLC_STATE_PROTECT_H

#include "options/options.h"

/* The files of a run that its options do not name. */
typedef struct blc_other_files {
    int input_fd, output_fd; /* -1: none */
    const char *state_file;  /* or NULL */
} blc_other_files;

/* BLC_USAGE if an output, apart from the scripts of --output-dir, would do so. */
blc_status blc_protect_files(const blc_options *options, blc_other_files others, blc_report *report);

/* What the file at `path` is, such as "a dump", if a script of --output-dir must leave it alone; else NULL.
 */
const char *blc_precious_to_script(const blc_options *options, const char *path);

#endif

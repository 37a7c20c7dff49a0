/* The names of the files in an output directory: safe whatever an archive calls its members, and all
 * different. The logs of one text are "all.txt.sql", "all.txt~x000002.sql" and so on, which sort in that
 * order in any locale; those of a pipe are "input.000001.sql" and so on. */
#ifndef BLC_STATE_OUTPUT_NAMES_H
#define BLC_STATE_OUTPUT_NAMES_H

#include "base/buffer.h"
#include "options/options.h"

/* All zero before the first name. */
typedef struct blc_output_names {
    struct blc_used_name *used, *latest;
    uint64_t count;
} blc_output_names;

/* Puts in `path` where the next log's output goes. `input_name` may be NULL. */
blc_status blc_output_names_next(blc_output_names *names, const blc_options *options, const char *input_name,
                                 blc_buffer *path, blc_report *report);

/* Makes the files under `inputs` known, for the next function. */
blc_status blc_output_names_add_unread(blc_output_names *names, blc_strings inputs, blc_report *report);

/* Whether a file of the directory is named like the output of a log after the latest, among the inputs or
 * not. */
bool blc_output_names_is_later(const blc_output_names *names, const blc_options *options, const char *file);

void blc_output_names_free(blc_output_names *names);

#endif

/* The contents that a binary log holds for LOAD DATA go to private files, which the script then names. */
#ifndef BLC_OUTPUT_SCRIPT_LOAD_FILES_H
#define BLC_OUTPUT_SCRIPT_LOAD_FILES_H

#include "base/file.h"
#include "event/event.h"
#include "options/options.h"

/* All zero is ready. */
typedef struct blc_load_files {
    char *directory; /* absolute */
    blc_draft draft;
    uint64_t checksum;  /* of the draft: it names the file, so that a second run gives the same script */
    bool has_backslash; /* in the draft */
} blc_load_files;

blc_status blc_load_add_block(blc_load_files *files, const blc_options *options, const blc_event *block,
                              blc_report *report);

/* Appends the statement's text, with the name of the file that its blocks went to. */
blc_status blc_load_name_file(blc_load_files *files, const blc_options *options, const blc_event *statement,
                              blc_buffer *sql, blc_report *report);

void blc_load_files_free(blc_load_files *files);

#endif

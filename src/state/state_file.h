/* The ready state store. The file is text:
 *
 *     binlogconv state 2
 *     delivered-log LOG          these three lines come again as resume-log, resume-position, resume-gtids
 *     delivered-position N
 *     delivered-gtids SET
 *     log-id N                   format 1 lacks this line
 *     schema SIZE
 *     SIZE bytes of a saved schema
 */
#ifndef BLC_STATE_STATE_FILE_H
#define BLC_STATE_STATE_FILE_H

#include "base/buffer.h"

typedef struct blc_state_file {
    char *path;
    size_t state_size; /* of the client's blc_state */
    blc_buffer contents;
    blc_report *report;
} blc_state_file;

blc_state_store blc_state_file_store(blc_state_file *file);
void blc_state_file_free(blc_state_file *file);

#endif

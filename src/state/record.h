/* What an output directory remembers between runs: which causes gave which output.
 *
 * The file .binlogconv.done has one line for each output: "binlogconv-done 2", where 2 is the version of the
 * format, and the members of a blc_outcome in hexadecimal. Version 1 has only the first three. A line states
 * a fact that stays true, so lines are only appended, by any number of runs at once. One that is torn, lost
 * or of a later version only costs work. */
#ifndef BLC_STATE_RECORD_H
#define BLC_STATE_RECORD_H

#include "base/report.h"

#define BLC_RECORD_NAME ".binlogconv.done"

/* All but `size`, `end` and `nameless` are checksums. */
typedef struct blc_outcome {
    uint64_t causes;     /* everything that decides the output; 0 if that is not known */
    uint64_t size, sum;  /* of the output */
    uint64_t own_causes; /* `causes` without the earlier logs */
    uint64_t log;        /* its name, server and time of creation */
    uint64_t first_log;  /* the same, of the first log of the run */
    uint64_t options;    /* apart from --schema */
    uint64_t schemas;
    uint64_t end;      /* the position up to which the log was read */
    uint64_t nameless; /* how many of its rows events, selected or not, had no column names */
} blc_outcome;

typedef struct blc_dir_record {
    char *path; /* NULL: not open */
    int fd;
    bool torn;             /* the file ends inside a line */
    blc_outcome *outcomes; /* of earlier runs, by size */
    size_t count, capacity;
} blc_dir_record;

/* Also removes what killed runs have left in the directory, unless another run is at work there. */
blc_status blc_dir_record_open(blc_dir_record *record, const char *directory, blc_report *report);

/* How an earlier run came to write, byte for byte, the file at `path`: from the causes of `wanted`, else from
 * its log. NULL if none did. */
const blc_outcome *blc_dir_record_find(const blc_dir_record *record, const blc_outcome *wanted,
                                       const char *path);

blc_status blc_dir_record_add(blc_dir_record *record, const blc_outcome *outcome, blc_report *report);
void blc_dir_record_close(blc_dir_record *record);

#endif

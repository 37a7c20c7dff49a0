/* What an output directory remembers between runs: which causes gave which output.
 *
 * The file .binlogconv.done has one line for each output, "binlogconv-done 1 CAUSES SIZE SUM", where 1 is the
 * version of the format and the rest are hexadecimal. A line states a fact that stays true, so lines are only
 * appended, by any number of runs at once. One that is torn, lost or of another version only costs work. */
#ifndef BLC_STATE_RECORD_H
#define BLC_STATE_RECORD_H

#include "base/report.h"

#define BLC_LEDGER_NAME ".binlogconv.done"

typedef struct blc_outcome {
    uint64_t causes;    /* a sum of everything that decides the output */
    uint64_t size, sum; /* of the output */
} blc_outcome;

typedef struct blc_ledger {
    char *path; /* NULL: not open */
    int fd;
    bool torn;             /* the file ends inside a line */
    blc_outcome *outcomes; /* of earlier runs, sorted */
    size_t count, capacity;
} blc_ledger;

/* Also removes what killed runs have left in the directory, unless another run is at work there. */
blc_status blc_ledger_open(blc_ledger *ledger, const char *directory, blc_report *report);

/* Whether the file at `path` is, byte for byte, what an earlier run made from these causes. */
bool blc_ledger_confirms(const blc_ledger *ledger, uint64_t causes, const char *path);

blc_status blc_ledger_add(blc_ledger *ledger, blc_outcome outcome, blc_report *report);
void blc_ledger_close(blc_ledger *ledger);

#endif

/* Errors and notes. Every message has a place where one is known, and is safe to show on a terminal. */
#ifndef BLC_BASE_REPORT_H
#define BLC_BASE_REPORT_H

#include "binlogconv.h"

#define BLC_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Returns from the calling function unless `call` gives BLC_OK. */
#define BLC_TRY(call)                                                                                        \
    do {                                                                                                     \
        blc_status tried_ = (call);                                                                          \
        if (__builtin_expect(tried_ != BLC_OK, 0))                                                           \
            return tried_;                                                                                   \
    } while (0)

/* Shown as "PATH:LINE: " if it has a line. A position is shown so that it can be pasted into an option: as
 * "PATH:POS: " if the path ends in the name of the log, else as "PATH: LOG:POS: ", or without a log as
 * "PATH: position POS: ". */
typedef struct blc_place {
    const char *path; /* NULL: nowhere, or to be filled in by a caller */
    uint64_t line;
    uint64_t position;
    const char *log; /* the name of the log that the position is in; may be NULL */
} blc_place;

#define BLC_NOWHERE ((blc_place){0})

/* The stops that --allow turns into warnings. */
typedef enum blc_allowance {
    BLC_ALLOW_GAPS = 1,
    BLC_ALLOW_TRUNCATED = 2,
    BLC_ALLOW_LOSSY = 4,
    BLC_ALLOW_INCOMPLETE_UNDO = 8,
    /* These are stops of the script, not of the run. */
    BLC_ALLOW_MISSING_ROWS = 16,
    BLC_ALLOW_DUPLICATE_ROWS = 32,
} blc_allowance;

enum { BLC_MESSAGE_SIZE = 2048 };

/* One per thread. All zero is a valid report that allows nothing and drops its notes. */
typedef struct blc_report {
    blc_status status; /* of the latest failure */
    bool placed;       /* `message` starts with its place */
    uint64_t position; /* of that place; 0 if it has none */
    char message[BLC_MESSAGE_SIZE];
    unsigned allowed; /* blc_allowance bits */
    void (*on_note)(void *context, bool warning, const char *message);
    void *note_context;
} blc_report;

/* Each of these records a failure and returns its status. */
blc_status blc_fail(blc_report *report, blc_status status, const char *format, ...) BLC_PRINTF(3)
    __attribute__((cold));
blc_status blc_fail_at(blc_report *report, blc_status status, blc_place place, const char *format, ...)
    BLC_PRINTF(4) __attribute__((cold));
blc_status blc_fail_memory(blc_report *report) __attribute__((cold));

/* "PATH: cannot ACTION: " and the text of errno. EPIPE gives BLC_CLOSED, ENOMEM gives BLC_NO_MEMORY. */
blc_status blc_fail_errno(blc_report *report, const char *path, const char *action) __attribute__((cold));

/* Gives the latest failure a place if it has none, and returns `status`. */
blc_status blc_locate(blc_report *report, blc_status status, blc_place place) __attribute__((cold));

/* Takes over the failure of another thread's report. */
blc_status blc_adopt_failure(blc_report *report, const blc_report *other);

void blc_note(blc_report *report, blc_place place, const char *format, ...) BLC_PRINTF(3);

/* A warning and BLC_OK if the user allowed it; else a failure that also names the --allow word. */
blc_status blc_tolerate(blc_report *report, blc_allowance allowance, blc_place place, const char *format, ...)
    BLC_PRINTF(4) __attribute__((cold));

#endif

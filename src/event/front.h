/* A front end turns the bytes of one input after another into events.
 *
 * For each log it yields BLC_EVENT_LOG_START, the log's events, and BLC_EVENT_LOG_END; one input may hold
 * several logs. BEGIN, COMMIT and XA statements are statements like any other. Session settings carry over
 * from one input to the next. The same log gives the same events through either front end. */
#ifndef BLC_EVENT_FRONT_H
#define BLC_EVENT_FRONT_H

#include "event/transaction.h"

/* Tells a front end which transactions at the start of the input it may yield without their rows. */
typedef struct blc_passing {
    /* On any thread. It reads `log`, both positions, `id` and `commit_time`. */
    bool (*is_before)(const void *context, const blc_transaction_info *info);
    const void *context;
    bool is_over; /* set by whoever gets the transactions, at the first for which that is false */

    /* In a scout's copy, which nobody tells. */
    bool is_ahead, has_read_one;
} blc_passing;

/* All that a front end carries from one transaction to the next, but for its session. With it, another front
 * end of the same kind can read on from there. */
typedef struct blc_bookmark {
    blc_log *log;      /* NULL if this part of the input has to be read by one front end alone */
    bool between;      /* transactions, with nothing left over from the last */
    uint64_t position; /* in the log, of what comes next */
    uint64_t line;     /* likewise, in text; else 0 */
    int64_t habits[7]; /* what it has learnt about its input; they seldom change */
} blc_bookmark;

/* The first member of a front end's own state. Its failures have a place. */
typedef struct blc_front blc_front;
struct blc_front {
    const struct blc_front_calls *calls;
    blc_session_tracker *tracker;
    struct blc_decoder *decoder;
    blc_passing *passing; /* set by its user; may be NULL */
};

typedef struct blc_front_calls {
    /* `path` and `name` are those of blc_log, and are good until `close`. */
    blc_status (*open)(blc_front *front, const char *path, const char *name);
    /* Reads the whole units (events, lines, statements) at the start of `bytes`, and sets *used to their
     * size. The rest comes again, with more behind it; with `last` there is no more. It may set *wanted to
     * the size of the unfinished unit, if it knows that. */
    blc_status (*feed)(blc_front *front, blc_bytes bytes, bool last, size_t *used, size_t *wanted);
    /* Follows the last feed. An input that ends inside an event is no failure here: the front end yields
     * BLC_EVENT_LOG_END with BLC_CUT, the place of the cut, and in `data` a clause such as "the input ends
     * inside a quoted string". */
    blc_status (*close)(blc_front *front);
    void (*free)(blc_front *front);

    /* Guesses the offset at which the first transaction starts in bytes that may lie anywhere in a log, and
     * would be at `position` if it is binary. bytes.size if it finds none. */
    size_t (*find_cut)(blc_bytes bytes, uint64_t position);
    blc_bookmark (*mark)(const blc_front *front);
    /* Moves a front end that is new, or between transactions, to a bookmark that is between them. */
    void (*jump)(blc_front *front, const blc_bookmark *to);
    /* What it jumps over has a statement that defines something. */
    void (*notice_ddl)(blc_front *front);
} blc_front_calls;

#endif

/* A place in a server's logs, written LOG:POS, as in bin.000007:4711. A transaction is named by the place
 * where it starts. (A blc_place is where a message points, which may be any file.) */
#ifndef BLC_EVENT_PLACE_H
#define BLC_EVENT_PLACE_H

#include "base/number.h"
#include "event/session.h"

typedef struct blc_log_place {
    char log[BLC_NAME_SIZE]; /* "" in a bare position */
    uint64_t position;
} blc_log_place;

/* Reads LOG:POS or POS. A directory or archive before LOG is dropped, since messages print them. */
bool blc_log_place_parse(blc_log_place *place, blc_bytes text);

/* Whether `name`, which may be NULL, is that of the place's log. */
bool blc_log_place_is_in(const blc_log_place *place, const char *name);

/* Whether the place certainly comes after a position in the log called `name`, which may be NULL. */
bool blc_log_place_follows(const blc_log_place *place, const char *name, uint64_t position);

enum { BLC_LOG_PLACE_SIZE = BLC_NAME_SIZE + BLC_NUMBER_SIZE };

/* LOG:POS, or POS if `log` is NULL or "". The name is made safe for a terminal and a comment. It may write
 * BLC_LOG_PLACE_SIZE bytes. */
char *blc_put_log_place(char *to, const char *log, uint64_t position);

typedef struct blc_log_place_text {
    char text[BLC_LOG_PLACE_SIZE + 1];
} blc_log_place_text;

/* The same as a string, for an argument of printf. */
blc_log_place_text blc_spell_log_place(const char *log, uint64_t position);

#endif

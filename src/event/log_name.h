/* The names of logs, and their order. */
#ifndef BLC_EVENT_LOG_NAME_H
#define BLC_EVENT_LOG_NAME_H

#include <inttypes.h>

#include "event/event.h"

/* Log order, for any names. Numbers go by value, so bin.999999 comes before bin.1000000. */
int blc_log_names_compare(const char *a, const char *b);

/* Whether two names have numbers, and differ in nothing else. Only then does their order say which log a
 * server wrote first. */
bool blc_log_names_are_alike(const char *a, const char *b);

/* A name as a server gives it, for counting: a stem, a dot and a number of six digits or more. */
typedef struct blc_log_name {
    char stem[BLC_NAME_SIZE];
    uint64_t number; /* 0: the name is not known, or is not a server's */
} blc_log_name;

#define BLC_LOG_NAME_FORMAT "%s.%06" PRIu64
#define BLC_SHOW_LOG_NAME(name) (name).stem, (name).number

blc_log_name blc_log_name_parse(blc_bytes text);

/* The name that the log's own file has: not one that a front end took from the Rotate before it. */
blc_log_name blc_log_name_of_file(const blc_log *log);

static inline bool blc_log_names_are_comparable(const blc_log_name *a, const blc_log_name *b)
{
    return a->number != 0 && b->number != 0 && strcmp(a->stem, b->stem) == 0;
}

#endif

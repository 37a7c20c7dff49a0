/* Where a dump lies in the log. */
#ifndef BLC_SCHEMA_CATALOG_DUMP_POINT_H
#define BLC_SCHEMA_CATALOG_DUMP_POINT_H

#include <sys/stat.h>

#include "event/gtid_bound.h"
#include "schema/catalog/catalog.h"

/* Of the current event. */
typedef enum blc_phase {
    BLC_AFTER_DUMP,
    BLC_AROUND_DUMP, /* the dump may or may not show what it did */
    BLC_BEFORE_DUMP,
} blc_phase;

typedef struct blc_dump {
    blc_object object; /* owns the path */
    struct blc_dump *next;
    blc_dump_point point;
    /* With point.has_time, in microseconds: it had not begun at the one, and was complete at the other. */
    int64_t not_begun, complete;

    blc_gtid_bound gtids; /* follows point.gtids through the log, from the first event on */
    bool covers_transaction;
    blc_phase phase;
    bool reached; /* the input runs up to it */
    bool lent;    /* rows have been read by what it says */
} blc_dump;

/* How far the log has come. All zero is its start. */
typedef struct blc_clock {
    blc_gtid_event transaction;
    int64_t microseconds; /* the latest so far */
    bool in_use;          /* the current log */
} blc_clock;

/* NULL if memory ran out. */
blc_dump *blc_dump_new(const char *path);

/* Sets the times from "Dump completed on", read as UTC. `first` and `last` differ in a file of several
 * dumps. `file` is NULL unless it is a regular file; `size` is that of the SQL. */
void blc_dump_set_time(blc_dump *dump, int64_t first, int64_t last, const struct stat *file, uint64_t size);

/* Puts the dump ahead of the log, if it says anything about its moment. */
void blc_dump_rewind(blc_dump *dump);

void blc_clock_advance(blc_clock *clock, const blc_event *event);

/* Sets the phase, which stays once it is BLC_AFTER_DUMP. The clock has seen the event. */
blc_status blc_dump_advance(blc_dump *dump, const blc_clock *clock, const blc_event *event,
                            blc_report *report);

#endif

/* Picks the front end for each input by its first bytes, and gives it whole units from chunks of any size. */
#ifndef BLC_STAGE_FEEDER_H
#define BLC_STAGE_FEEDER_H

#include "event/place.h"
#include "stage/scout.h"
#include "text/reader.h"

/* Set the first five; the rest starts as zero. */
typedef struct blc_feeder {
    blc_event_sink sink;
    blc_definitions definitions;
    blc_report *report;
    blc_log_place start;  /* of the selection, if that is known */
    blc_passing *passing; /* may be NULL */

    const blc_source *source;
    blc_front *binary, *text; /* each made at first need */
    blc_front *front;         /* of the open input; NULL until its first bytes decide */
    blc_buffer carry;         /* the unfinished unit */
    size_t retry_size;        /* that the carry must reach before another try is worth it */
    bool size_is_known;       /* and no smaller try can succeed */

    /* For each slot of chunks, and used by whichever thread has that. */
    blc_scout *scouts[BLC_MAX_SLOTS];
    bool prepared[BLC_MAX_SLOTS];
    unsigned failures;       /* of scouts in a row */
    unsigned pause;          /* the chunks since the last briefing */
    uint64_t trusted_scouts; /* so far */
} blc_feeder;

/* These are the calls of a blc_input_sink, with the feeder as their context. */
blc_status blc_feeder_open(void *context, const blc_source *source);
void blc_feeder_prepare(void *context, const blc_chunk *chunk);
blc_status blc_feeder_take(void *context, const blc_chunk *chunk);
blc_status blc_feeder_stall(void *context);
blc_status blc_feeder_close(void *context);

/* All of those, for a feeder whose own sink may be called on any thread. */
blc_input_sink blc_feeder_sink(blc_feeder *feeder);

void blc_feeder_free(blc_feeder *feeder);

#endif

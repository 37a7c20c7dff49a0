/* A scout reads the transactions in the middle of one chunk while earlier chunks are still being read.
 *
 * It has a front end of its own, and guesses both where a transaction starts and what the lead, the front end
 * that reads in order, will know when it gets there. In the chunk's turn the lead reads up to that cut. If it
 * then stands between transactions and knows what was guessed, the scout's events count and the lead jumps
 * over their bytes. Otherwise, and if the scout has met anything worth a message, the lead reads them itself.
 * So a wrong guess costs only time. No object of a scout is ever handed on. */
#ifndef BLC_STAGE_SCOUT_H
#define BLC_STAGE_SCOUT_H

#include "event/front.h"
#include "input/input.h"

typedef struct blc_scout blc_scout;

/* Makes a front end of the lead's kind, or gives NULL. */
typedef blc_front *(*blc_front_maker)(blc_event_sink sink, blc_report *report);

/* In a turn: tells *scout, which is made if it is NULL, what to guess. `offset` is where the lead is in its
 * input. Where a scout is of no use, or memory runs out, *scout becomes NULL. */
void blc_scout_brief(blc_scout **scout, const blc_front *lead, blc_front_maker make, uint64_t offset);

/* In a turn. Takes NULL too. */
void blc_scout_free(blc_scout *scout);

/* On any thread, once after each briefing. */
void blc_scout_explore(blc_scout *scout, const blc_chunk *chunk);

/* The part of the chunk that it has read; empty if it has read nothing. */
blc_bytes blc_scout_ground(const blc_scout *scout);

/* Whether its guesses hold for a lead that has read up to that part. */
bool blc_scout_was_right(const blc_scout *scout, const blc_front *lead);

/* Sends its events to `sink` as the lead would have, and moves the lead past them. */
blc_status blc_scout_deliver(blc_scout *scout, blc_front *lead, blc_event_sink sink, blc_report *report);

#endif

/* Telling from the size of a Query event whether blanks in its text were changed, as happens when an editor
 * expands tabs or trims lines. */
#ifndef BLC_TEXT_LINES_SPACING_H
#define BLC_TEXT_LINES_SPACING_H

#include "event/event.h"

/* What the lines above a statement have shown. An event's overhead is its size less that of its statement. */
typedef struct blc_spacing_clues {
    bool has_checksum;
    bool tabs_expanded;    /* the header has lost its own */
    bool shows_database;   /* as it was logged, not as --rewrite-db has it */
    bool follows_begin;    /* with no event between but its own context */
    size_t begin_overhead; /* 0 unless a Query event began the transaction */
} blc_spacing_clues;

typedef enum blc_spacing {
    BLC_SPACING_KEPT,     /* or nothing tells */
    BLC_SPACING_DOUBTFUL, /* the size is odd, but text as it was printed can have it */
    BLC_SPACING_CHANGED,  /* never for text as it was printed */
} blc_spacing;

/* Whether the statement has blanks that matter and may have been changed. */
bool blc_spacing_matters(const blc_event *event, blc_spacing_clues clues);

/* For such a statement. `event` has its session, log and size, without that of any context. */
blc_spacing blc_spacing_judge(const blc_event *event, blc_spacing_clues clues);

#endif

/* Telling from the size of a Query event whether blanks in its text were changed, as happens when an editor
 * expands tabs or trims lines. */
#ifndef BLC_TEXT_LINES_SPACING_H
#define BLC_TEXT_LINES_SPACING_H

#include "event/event.h"

/* What the lines above a statement have shown. */
typedef struct blc_spacing_clues {
    bool has_checksum;
    bool tabs_expanded; /* the header has lost its own */
    bool has_use;       /* so the event has a default database */
} blc_spacing_clues;

/* Whether the statement has blanks that matter and may have been changed. */
bool blc_spacing_matters(const blc_event *event, blc_spacing_clues clues);

/* Whether such a statement has a size that its event cannot have had. `event` has its session, log, time and
 * size, without that of any context. */
bool blc_spacing_was_changed(const blc_event *event, blc_spacing_clues clues);

#endif

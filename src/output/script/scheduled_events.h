/* CREATE EVENT and ALTER EVENT. The log has whatever an event did, so on the target it must not run: a script
 * leaves it disabled in the way that a replica does. */
#ifndef BLC_OUTPUT_SCRIPT_SCHEDULED_EVENTS_H
#define BLC_OUTPUT_SCRIPT_SCHEDULED_EVENTS_H

#include "event/event.h"

/* Appends the statement with DISABLE ON SLAVE, and gives a note with the one that enables the event. It
 * appends nothing for one that disables the event itself, or is of another kind. */
void blc_disable_event(blc_buffer *sql, const blc_event *statement, blc_report *report);

#endif

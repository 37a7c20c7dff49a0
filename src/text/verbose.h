/* Turning the ### lines of mysqlbinlog -v back into rows events. */
#ifndef BLC_TEXT_VERBOSE_H
#define BLC_TEXT_VERBOSE_H

#include "text/reader.h"
#include "text/row_events.h"

typedef struct blc_verbose blc_verbose;

/* The rows are those of the headers in `events`. NULL if memory ran out. */
blc_verbose *blc_verbose_new(blc_row_events *events, blc_definitions definitions);
void blc_verbose_free(blc_verbose *verbose);

/* Takes a line that starts with ###. With `garbled`, only its ASCII can be trusted. */
blc_status blc_verbose_take(blc_verbose *verbose, blc_bytes line, bool garbled);

/* The lines have ended: yields the rows that wait. */
blc_status blc_verbose_finish(blc_verbose *verbose);

/* Forgets the rows that wait, and what the text has shown of the tool that printed it. */
void blc_verbose_clear(blc_verbose *verbose);

#endif

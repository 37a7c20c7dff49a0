/* Turning the ### lines of mysqlbinlog -v back into rows events. */
#ifndef BLC_TEXT_VERBOSE_H
#define BLC_TEXT_VERBOSE_H

#include "text/reader.h"
#include "text/row_events.h"

typedef struct blc_verbose blc_verbose;

/* The rows are those of the headers in `events`, in a session with `settings`. NULL if memory ran out. */
blc_verbose *blc_verbose_new(blc_row_events *events, const blc_settings *settings,
                             blc_definitions definitions);
void blc_verbose_free(blc_verbose *verbose);

/* Takes a line that starts with ###. With `garbled`, only its ASCII can be trusted. */
blc_status blc_verbose_take(blc_verbose *verbose, const blc_line *line, uint64_t number, bool garbled);

/* The lines have ended: yields the rows that wait. */
blc_status blc_verbose_finish(blc_verbose *verbose);

/* Tables may have changed their columns. */
void blc_verbose_notice_ddl(blc_verbose *verbose);

/* Forgets the rows that wait, and what the text has shown of the tool that printed it. */
void blc_verbose_clear(blc_verbose *verbose);

#endif

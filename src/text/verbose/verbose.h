/* Turning the ### lines of mysqlbinlog -v back into rows events. */
#ifndef BLC_TEXT_VERBOSE_VERBOSE_H
#define BLC_TEXT_VERBOSE_VERBOSE_H

#include "text/lines/row_events.h"
#include "text/reader.h"

typedef struct blc_verbose blc_verbose;

/* The rows are those of the headers in `events`, in a session with `settings`. NULL if memory ran out. */
blc_verbose *blc_verbose_new(blc_row_events *events, const blc_settings *settings,
                             blc_definitions definitions);
void blc_verbose_free(blc_verbose *verbose);

/* Takes the next line, which starts with ###, and the rest of its row; or starves the lexer. With `garbled`,
 * only its ASCII can be trusted. */
blc_status blc_verbose_take(blc_verbose *verbose, blc_lexer *lexer, const blc_line *line, bool garbled);

/* A statement's rows have ended: yields those that wait. */
blc_status blc_verbose_finish(blc_verbose *verbose);

/* Tables may have changed their columns. */
void blc_verbose_notice_ddl(blc_verbose *verbose);

/* Forgets the rows that wait, and what the text has shown of the tool that printed it. */
void blc_verbose_clear(blc_verbose *verbose);

#endif

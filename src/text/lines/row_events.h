/* The row events of a statement. mysqlbinlog prints all their headers first, and then their contents: as a
 * BINLOG block, as ### lines, or as both. */
#ifndef BLC_TEXT_LINES_ROW_EVENTS_H
#define BLC_TEXT_LINES_ROW_EVENTS_H

#include "text/lines/lexer.h"
#include "text/lines/logs.h"

/* The header of a table map, a rows event or an original statement whose contents are still to come. */
typedef struct blc_announced {
    blc_header header;
    size_t tail_start, tail_size;
    enum { BLC_ANNOUNCED_ORIGINAL, BLC_ANNOUNCED_MAP, BLC_ANNOUNCED_ROWS } kind;
} blc_announced;

/* All zero but for `logs` is ready. */
typedef struct blc_row_events {
    blc_text_logs *logs;
    blc_announced *announced;
    size_t first, count, capacity;
    blc_buffer tails;

    blc_buffer original; /* from comments, with an LF after each line */
    blc_header original_header;
    bool has_original;

    blc_buffer decoded; /* the start of an event of the current BINLOG block */
} blc_row_events;

void blc_row_events_free(blc_row_events *events);

static inline bool blc_row_events_wait(const blc_row_events *events)
{
    return events->count > 0 || events->has_original;
}

static inline blc_bytes blc_announced_tail(const blc_row_events *events, const blc_announced *announced)
{
    return (blc_bytes){blc_buffer_bytes(&events->tails).data + announced->tail_start, announced->tail_size};
}

/* Each takes the current header. */
blc_status blc_row_events_announce(blc_row_events *events, bool has_rows, blc_bytes tail);
blc_status blc_row_events_open_original(blc_row_events *events);

void blc_row_events_add_original(blc_row_events *events, blc_bytes line);

/* Gives an end to the current header, which lacks one, and to what that has announced. */
void blc_row_events_end_at(blc_row_events *events, uint64_t end);

/* Yields the original statement, if one waits. */
blc_status blc_row_events_yield_original(blc_row_events *events);

/* Reads the lines of base64 at the start of `text`, counting them in *line, and yields the events that they
 * complete. */
blc_status blc_row_events_read_base64(blc_row_events *events, blc_bytes text, uint64_t *line, size_t *used);
blc_status blc_row_events_end_block(blc_row_events *events, uint64_t line);

/* Drops the announced events before the one at `index`. Rows among them are lost. */
blc_status blc_row_events_pass(blc_row_events *events, size_t index);

/* No more contents will come for what has been announced. */
blc_status blc_row_events_settle(blc_row_events *events);

/* Forgets what waits, at a cut. */
void blc_row_events_clear(blc_row_events *events);

#endif

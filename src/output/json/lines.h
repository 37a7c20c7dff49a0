/* The formats json and th2: a line of JSON for each change. */
#ifndef BLC_OUTPUT_JSON_LINES_H
#define BLC_OUTPUT_JSON_LINES_H

#include "stage/pipeline.h"

blc_status blc_lines_new(blc_stage **stage, const blc_options *options, blc_writer writer,
                         blc_report *report);

/* In their batches, a BLC_EVENT_TRANSACTION comes before the changes of each transaction. */
blc_renderer blc_json_renderer(void);
blc_renderer blc_th2_renderer(void);

enum {
    BLC_MARK_HAS_ORIGINAL = 1 << 0, /* rows: the latest BLC_EVENT_ORIGINAL is their statement */
    BLC_MARK_REPEATED = 1 << 1,     /* an original: the start of one that an earlier batch had whole */
};

/* Rows after a statement's first repeat only this much of it, or output would grow with its square. */
enum { BLC_REPEATED_SQL_SIZE = 1024 };

#endif

/* A changed row for a person: its table and key, and the changed columns with old beside new. Pure. */
#ifndef BLC_OUTPUT_READABLE_CHANGES_H
#define BLC_OUTPUT_READABLE_CHANGES_H

#include "output/readable/values.h"
#include "output/readable/words.h"

typedef enum blc_change_layout {
    BLC_LAYOUT_LINES,    /* indented, with a line for each column */
    BLC_LAYOUT_COLOURED, /* the same for a terminal */
    BLC_LAYOUT_COMMENT,  /* one line of SQL comment */
} blc_change_layout;

/* Reusable from one event to the next, by one thread. All zero is ready. */
typedef struct blc_change_writer {
    blc_rows rows;
    blc_plain_value old, new;
    blc_buffer head; /* what each row of the event starts with */
} blc_change_writer;

/* Appends every row of the event. */
blc_status blc_add_changes(blc_change_writer *writer, blc_buffer *out, const blc_event *event,
                           blc_change_layout layout, blc_report *report);

void blc_change_writer_free(blc_change_writer *writer);

#endif

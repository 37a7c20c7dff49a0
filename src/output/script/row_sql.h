/* A rows event as INSERT, UPDATE and DELETE statements. Pure. */
#ifndef BLC_OUTPUT_SCRIPT_ROW_SQL_H
#define BLC_OUTPUT_SCRIPT_ROW_SQL_H

#include "output/script/row_groups.h"
#include "output/script/style.h"

typedef enum blc_row_checks {
    BLC_CHECK_NOTHING,
    BLC_CHECK_FOUND,   /* after each UPDATE and DELETE, that it found its rows */
    BLC_CHECK_IF_RUN,  /* the same, unless the server has the transaction's GTID and so passes over it */
    BLC_CHECK_COLUMNS, /* before each, that its row is as the log has it */
} blc_row_checks;

/* All zero is ready, but for `records` and the fields of the current transaction. */
typedef struct blc_sql_writer {
    blc_row_writer values;
    blc_row_group group;
    size_t sent; /* where in the output the event starts, or the client last had to send */

    /* The events of one statement share their SQL statements too. */
    blc_buffer *records; /* of the batch */
    size_t offset;       /* of the next event in them */
    size_t apart_until;  /* no event up to this offset counts as a sequel */
    size_t allowance;    /* of the open event and those that it went on with */

    /* A row that the last statement wrote needs no check in the next. */
    const blc_table_plan *written; /* NULL if there is none */
    blc_cell written_key;

    /* Of the current transaction. */
    bool remembers; /* false if it may be cut into batches, so that no row is known to be the last */
    blc_style style;
    blc_row_checks checks;
    blc_buffer log; /* what stands before its position in a check's message */
    uint64_t position;
} blc_sql_writer;

/* The most that a packed event may leave with the client unsent. */
static inline size_t blc_unsent_allowance(const blc_event *event)
{
    return 4 * event->data.size + 1024;
}

/* All rows of the event that writer->values has open, and of its sequels. */
blc_status blc_add_rows_as_sql(blc_sql_writer *writer, const blc_event *event);

void blc_sql_writer_free(blc_sql_writer *writer);

/* Whether it is known to have a foreign key. */
bool blc_table_is_child(const blc_table *table);

#endif

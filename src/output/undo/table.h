/* What an undo does to each table, gathered while the input is read. */
#ifndef BLC_OUTPUT_UNDO_TABLE_H
#define BLC_OUTPUT_UNDO_TABLE_H

#include <stdatomic.h>

#include "base/buffer.h"
#include "base/hash.h"
#include "event/shelf.h"
#include "output/undo/rerun.h"

/* One for each table and list of columns; plan->undo points to it. It stays small: there may be very many. */
typedef struct blc_undo_table {
    blc_bytes shown_name; /* database.table, fit for a message inside an SQL string */
    blc_bytes shown_key;  /* the arguments of a CONCAT that gives the table and the key of one of its rows */
    atomic_bool *updated; /* by column; workers set it where a foreign key could act on an update */
    _Atomic uint64_t undone[3]; /* rows, by the blc_operation in the log; workers count them */
    uint32_t number;

    /* For the stage. */
    uint64_t ticket;        /* on the shelf, of the latest table with these columns */
    blc_table *table;       /* that table, from blc_undo_table_load until the next load */
    blc_row_sample *sample; /* NULL if it has a key */
    uint8_t fires;          /* a bit for each blc_operation whose SQL would fire a known trigger */
    bool uses_sql, uses_binlog;
    bool looked_at; /* some of its rows are checked ahead, so all later changes of their keys matter */
    bool noted_as_unskippable;
    bool deletes_matter; /* if a foreign key that the input does not know acts on them */
    unsigned told;       /* a bit for each note or warning that has been given */
    UT_hash_handle hh;
} blc_undo_table;

/* All zero is empty. */
typedef struct blc_undo_tables {
    blc_undo_table *records; /* in the order in which they were met */
    blc_shelf shelf;
    blc_buffer scratch;
} blc_undo_tables;

blc_status blc_undo_table_meet(blc_undo_tables *tables, blc_table *table, blc_report *report);

/* Gives the table a plan, and that a record. */
static inline blc_status blc_undo_table_add(blc_undo_tables *tables, blc_table *table, blc_report *report)
{
    const blc_table_plan *plan = table->memos[BLC_MEMO_OUTPUT];
    return BLC_LIKELY(plan && plan->undo) ? BLC_OK : blc_undo_table_meet(tables, table, report);
}

static inline blc_status blc_undo_table_load(blc_undo_tables *tables, blc_undo_table *record,
                                             blc_report *report)
{
    return blc_shelf_get(&tables->shelf, record->ticket, &record->table, report);
}

void blc_undo_tables_free(blc_undo_tables *tables);

/* Rewrites the UTF-8 text from `start` on so that it can stand in a string, as part of a check's message. It
 * may get shorter. */
void blc_undo_tame(blc_buffer *out, size_t start);

#endif

/* What an undo does to each table, gathered while the input is read. */
#ifndef BLC_OUTPUT_UNDO_TABLE_H
#define BLC_OUTPUT_UNDO_TABLE_H

#include <stdatomic.h>

#include "base/buffer.h"
#include "base/hash.h"
#include "output/script/table_plan.h"

/* One for each table and list of columns; plan->undo points to it. */
typedef struct blc_undo_table {
    blc_buffer shown_name;   /* database.table, fit for a message inside an SQL string */
    blc_buffer seek_blocker; /* up to WHERE: the statement that names a row in the way of an INSERT */
    atomic_bool *updated;    /* by column; workers set it where a foreign key could act on an update */

    /* For the reading thread. */
    blc_table *table; /* a reference to the latest with these columns */
    bool uses_sql, uses_binlog;
    bool deletes_matter; /* if a foreign key that the input does not know acts on them */
    unsigned told;       /* a bit for each note or warning that has been given */
    blc_buffer key;
    UT_hash_handle hh;
} blc_undo_table;

blc_undo_table *blc_undo_table_meet(blc_undo_table **tables, blc_table *table);

/* The table's record in the hash table `tables`, made at first use; NULL if memory ran out. */
static inline blc_undo_table *blc_undo_table_of(blc_undo_table **tables, blc_table *table)
{
    const blc_table_plan *plan = table->memos[BLC_MEMO_OUTPUT];
    return BLC_LIKELY(plan && plan->undo) ? plan->undo : blc_undo_table_meet(tables, table);
}

void blc_undo_tables_free(blc_undo_table **tables);

/* Rewrites the UTF-8 text from `start` on so that it can stand in a string, as part of a check's message. It
 * may get shorter. */
void blc_undo_tame(blc_buffer *out, size_t start);

#endif

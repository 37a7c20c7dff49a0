/* What the script formats work out about a table once, so that a row is one tight loop. */
#ifndef BLC_OUTPUT_SCRIPT_TABLE_PLAN_H
#define BLC_OUTPUT_SCRIPT_TABLE_PLAN_H

#include "event/table.h"
#include "options/options.h"

/* How a column's values are written. */
typedef enum blc_spelling {
    BLC_SPELL_SIGNED,
    BLC_SPELL_UNSIGNED, /* also an ENUM or SET whose labels cannot be trusted */
    BLC_SPELL_DECIMAL,
    BLC_SPELL_BIT,
    BLC_SPELL_YEAR,
    BLC_SPELL_TEMPORAL,
    BLC_SPELL_ADDRESS,
    BLC_SPELL_LABELS,
    BLC_SPELL_BYTES,
    BLC_SPELL_TRANSCODED,
    /* These may meet a value that no SQL spells. */
    BLC_SPELL_EITHER_SIGN,
    BLC_SPELL_FLOAT,
    BLC_SPELL_DOUBLE,
    BLC_SPELL_UTF8,
    BLC_SPELL_JSON,
} blc_spelling;

/* How a condition finds a column's value. */
typedef enum blc_way_to_find {
    BLC_FIND_PLAINLY,
    BLC_FIND_STRING, /* plainly in a key, else as bytes */
    BLC_FIND_SET,    /* as a number: a plain comparison goes through a double */
    BLC_FIND_REAL,
    BLC_FIND_JSON,
} blc_way_to_find;

typedef struct blc_column_plan {
    blc_bytes name; /* in backticks; BLC_BUFFER_SLACK bytes may be read past it */
    blc_spelling spelling;
    uint8_t comparison; /* a blc_way_to_find */
    bool assignable;
    bool in_key;
    bool constrained;   /* a unique key or another table's foreign key depends on it */
    bool survives_case; /* its own value is unchanged as a branch of a CASE, beside literals */
    bool drifts;        /* it is known to update itself */
} blc_column_plan;

typedef struct blc_table_plan {
    blc_object object;
    blc_bytes name; /* `database`.`table` */
    /* By blc_operation: why its rows have no readable SQL, and the way to get it; NULL if they have. */
    const char *obstacles[3];
    uint8_t only_triggers; /* a bit for each operation that has no other obstacle */
    bool has_names;        /* if not, what follows is empty */
    blc_bytes insert_head; /* INSERT INTO, with every assignable column, up to VALUES */
    blc_bytes missing_row; /* how the message of the check for one goes on after the place */
    blc_column_plan *columns;
    size_t row_room; /* the most that one image needs in any clause, apart from twice its stored size */

    void *seen_by; /* for the stage: an object that stands for the script that last met the table */
    struct blc_table_record *record; /* that script's record of the table */
    struct blc_undo_table *undo;     /* in an undo, its record instead */
} blc_table_plan;

static inline bool blc_table_fires(const blc_table *table, unsigned operation)
{
    return table->triggers >> operation & 1 || (table->has_triggers && table->triggers == 0);
}

/* With --rows=sql a trigger is no obstacle: the script then checks that the target does not have it. */
static inline const char *blc_plan_obstacle(const blc_table_plan *plan, unsigned operation,
                                            const blc_options *options)
{
    return plan->obstacles[operation] &&
                   !(options->rows == BLC_ROWS_SQL && plan->only_triggers >> operation & 1)
               ? plan->obstacles[operation]
               : NULL;
}

blc_table_plan *blc_table_plan_make(blc_table *table);

/* The table's plan, made at first use, which is in a turn; NULL if memory ran out. */
static inline blc_table_plan *blc_table_plan_of(blc_table *table)
{
    return BLC_LIKELY(table->memos[BLC_MEMO_OUTPUT]) ? table->memos[BLC_MEMO_OUTPUT]
                                                     : blc_table_plan_make(table);
}

#endif

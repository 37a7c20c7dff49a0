/* Rows of one event, gathered into one UPDATE or DELETE. Pure. */
#ifndef BLC_OUTPUT_SCRIPT_ROW_GROUPS_H
#define BLC_OUTPUT_SCRIPT_ROW_GROUPS_H

#include "output/script/row_values.h"

/* For each row a server goes through half of a CASE, and for keys other than an integer through half of the
 * WHERE too. */
enum { BLC_GROUP_ROWS = 200, BLC_GROUP_ROWS_BY_CONDITION = 50 };

/* A part of a buffer. */
typedef struct blc_slice {
    size_t start, size;
} blc_slice;

/* All zero is empty. */
typedef struct blc_row_group {
    size_t count;
    blc_buffer texts;
    blc_slice keys[BLC_GROUP_ROWS]; /* an integer key as a value, any other as a condition */
    struct blc_group_value *values;
    size_t value_count, value_capacity;
    blc_buffer columns;
    size_t strict_count; /* of the columns that each row has to assign */
    bool order_matters, rises, falls;
    uint64_t last_key;
} blc_row_group;

/* Adds the writer's current row, if one statement can do to it and to the group's rows what one for each
 * would. Some rows do not even join an empty group. */
blc_status blc_row_group_add(blc_row_group *group, blc_row_writer *writer, const blc_event *event,
                             bool *joined);

/* Appends the statement without its end, and empties the group. *condition is what it has after WHERE. */
void blc_row_group_write(blc_row_group *group, blc_row_writer *writer, blc_slice *condition);

void blc_row_group_free(blc_row_group *group);

#endif

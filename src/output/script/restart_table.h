/* A table on the target that says how far a replay has got. It is written inside the transactions that it
 * counts, so it is right after any crash. Scripts with --checkpoint and the relay's replica sink keep one.
 *
 * Row 1 has the place. Every column but `id` is a LONGBLOB, and a number is in decimal. */
#ifndef BLC_OUTPUT_SCRIPT_RESTART_TABLE_H
#define BLC_OUTPUT_SCRIPT_RESTART_TABLE_H

#include "base/buffer.h"

#define BLC_RESTART_FORMAT_VERSION "2"

typedef enum blc_restart_field {
    BLC_RESTART_FORMAT,
    BLC_RESTART_DELIVERED_LOG,
    BLC_RESTART_DELIVERED_POSITION,
    BLC_RESTART_DELIVERED_GTIDS,
    BLC_RESTART_RESUME_LOG,
    BLC_RESTART_RESUME_POSITION,
    BLC_RESTART_RESUME_GTIDS,
    BLC_RESTART_DEFINITIONS,
    /* A change that commits by itself cannot take the place along. One of these two marks is set before it
     * runs, and cleared with the place after it. */
    BLC_RESTART_FINGERPRINT, /* of the target's definitions, where those will show whether it has run */
    BLC_RESTART_IN_DOUBT,    /* else what it is, for the operator */
    BLC_RESTART_LOG_ID,
    BLC_RESTART_FIELD_COUNT
} blc_restart_field;

extern const char *const blc_restart_columns[BLC_RESTART_FIELD_COUNT];

/* These append SQL that means the same in every session, without the end of its statement. `table` is SQL. */

void blc_restart_add_create(blc_buffer *out, const char *table);

/* An UPDATE of the fields of one row whose values are not NULL, of which there must be one. */
void blc_restart_add_update(blc_buffer *out, const char *table, unsigned row,
                            const char *const values[BLC_RESTART_FIELD_COUNT]);

/* The literal of one value. */
void blc_restart_add_value(blc_buffer *out, const char *value);

#endif

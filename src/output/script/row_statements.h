/* A rows event as BINLOG statements, and the check of one row. Pure. */
#ifndef BLC_OUTPUT_SCRIPT_ROW_STATEMENTS_H
#define BLC_OUTPUT_SCRIPT_ROW_STATEMENTS_H

#include "event/spool.h"
#include "output/script/row_values.h"
#include "output/script/style.h"

/* MySQL 8 and MariaDB 11 compute stored columns anew even for BINLOG. Where those read a TIMESTAMP, each row
 * is applied in its likely zone and then checked, which needs the session of blc_settings_for_rows. */
static inline bool blc_binlog_is_verified(const blc_table_plan *plan, const blc_event *rows)
{
    return rows->table->zone_dependent && plan->has_names && rows->operation != BLC_OP_DELETE;
}

enum { BLC_CHECK_BEFORE = 1, BLC_CHECK_STORED = 2 };

/* All rows of the event that `writer` has open. For any of these `checks` the table's plan must have names.
 */
blc_status blc_add_rows_as_binlog(blc_row_writer *writer, blc_style style, const blc_event *event,
                                  unsigned checks);

/* All rows of a transaction as one statement. Their tables' maps must not be empty. */
blc_status blc_add_rows_as_one_binlog(blc_buffer *out, blc_style style, blc_spool *events,
                                      blc_report *report);

/* A check that locks the row of `image`, and stops the script with its key if the table has no such row. */
blc_status blc_add_row_check(blc_row_writer *writer, blc_style style, const blc_cell *image, blc_match match);

/* The BINLOG statement that must come before all others, outside any transaction. */
void blc_add_description(blc_buffer *out, blc_style style, const blc_log *log);

#endif

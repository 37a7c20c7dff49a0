/* --where. A row is selected if one of its images has a given value in each given column. When the key of
 * such a row changes so that it no longer has them, it is followed under its new key. */
#ifndef BLC_SELECT_FILTER_WHERE_H
#define BLC_SELECT_FILTER_WHERE_H

#include "event/names.h"
#include "options/options.h"
#include "select/filter/dictionary.h"
#include "select/filter/search_value.h"

typedef struct blc_where {
    struct blc_condition *conditions; /* those on one column are next to each other */
    size_t count;
    blc_report *report;
    bool needs_names;        /* a column is given by its name, and not as @1 */
    bool any_table, any_row; /* has been offered; has been selected */
    bool warned_of_images, warned_of_statements;
    blc_dictionary followed; /* "db.table", a NUL and a key */
    blc_dictionary tables;   /* "db.table" of those that have the columns */
    blc_rows rows;
    blc_comparer comparer;
    blc_buffer key, data;
} blc_where;

/* The conditions as they apply to one table. */
typedef struct blc_where_plan blc_where_plan;

/* `where` is all zero. Free it also after a failure. */
blc_status blc_where_open(blc_where *where, const blc_options *options, blc_report *report);
void blc_where_free(blc_where *where);

/* Sets *plan to a part of `owner`, or to NULL if the table lacks a column. */
blc_status blc_where_plan_table(blc_where *where, const blc_table *table, void *owner,
                                const blc_where_plan **plan);

/* Gives the event data with only the selected rows, lent until the next call. Clears *kept if there is none.
 */
blc_status blc_where_rows(blc_where *where, const blc_where_plan *plan, blc_event *event, bool *kept);

/* No statement is selected. This fails if one may have changed the row, and notes DDL on its table. */
blc_status blc_where_statement(blc_where *where, const blc_event *statement, blc_names *names);

/* BLC_USAGE if no table had a column, or could have its value. Notes a search that found nothing. */
blc_status blc_where_finish(blc_where *where);

#endif

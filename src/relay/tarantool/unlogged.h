/* Changes to a mapped table whose rows are not in the log: those by DDL, and those by a foreign key. Where it
 * cannot be sure, the answer is that there may be some. */
#ifndef BLC_RELAY_TARANTOOL_UNLOGGED_H
#define BLC_RELAY_TARANTOOL_UNLOGGED_H

#include "relay/tarantool/tuples.h"

/* Sets the route's `parents`, from the source's present definitions. */
blc_status unlogged_find_parents(route *table, blc_server *source);

/* Whether this change to a row of the parent may cascade. */
blc_status unlogged_by_cascade(const parent_column *parent, blc_change *row, bool *may_change);

/* Whether a statement that names the table, or a parent of it, may change its tuples or its parents. */
bool unlogged_by_statement(const route *table, blc_bytes sql);

#endif

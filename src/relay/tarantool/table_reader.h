/* Reading the rows that a table has now, as the values that the log would give for them. */
#ifndef BLC_RELAY_TARANTOOL_TABLE_READER_H
#define BLC_RELAY_TARANTOOL_TABLE_READER_H

#include "relay/tarantool/tuples.h"

/* The row is in the route's `values`. */
typedef blc_status (*row_taker)(void *context, route *table);

/* Both give BLC_STOPPED if the relay is told to stop meanwhile. The first reads only so many first fields. */
blc_status table_select(route *table, size_t field_count, blc_server *source, row_taker take, void *context);
blc_status table_dump(route *table, const tarantool_config *config, const blc_login *login, row_taker take,
                      void *context);

bool table_dump_is_exact(const route *table);

#endif

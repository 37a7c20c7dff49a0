/* Loading the rows that a table already has.
 *
 * It runs after the starting position is saved. The rows may be newer than that position; replaying the log
 * over them is harmless, and ends with the source's rows. */
#ifndef BLC_RELAY_TARANTOOL_FIRST_LOAD_H
#define BLC_RELAY_TARANTOOL_FIRST_LOAD_H

#include "relay/tarantool/tuples.h"

/* BLC_STOPPED if the relay is told to stop meanwhile. */
blc_status first_load(route *table, const tarantool_config *config, relay *settings);

#endif

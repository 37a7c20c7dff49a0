/* Making a space equal to its tables, while clients go on reading it.
 *
 * A load runs after a position is saved, and its rows may be newer than that. Replaying the log over them is
 * harmless, and ends with the source's rows. */
#ifndef BLC_RELAY_TARANTOOL_LOAD_H
#define BLC_RELAY_TARANTOOL_LOAD_H

#include "relay/tarantool/tuples.h"

/* Of `routes`, it takes those that lead to the space. With `dump` it uses mysqldump where that is exact.
 * BLC_STOPPED if the relay is told to stop meanwhile. */
blc_status load_space(const iproto_space *space, route *const *routes, size_t route_count,
                      const tarantool_config *dump, const blc_login *login);

#endif

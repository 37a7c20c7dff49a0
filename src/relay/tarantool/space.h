/* Work on a whole space. It needs no more than the privileges to read and write. */
#ifndef BLC_RELAY_TARANTOOL_SPACE_H
#define BLC_RELAY_TARANTOOL_SPACE_H

#include "relay/tarantool/iproto.h"

/* A space that is missing, or whose primary key is not its first fields, is BLC_USAGE. */
blc_status space_find(iproto *tarantool, const char *name, iproto_space *space);

blc_status space_is_empty(iproto *tarantool, const iproto_space *space, bool *is_empty);

typedef bool (*key_test)(void *context, blc_bytes key);

/* Deletes each tuple whose key fails `keeps`, or with NULL all of them. */
blc_status space_sweep(iproto *tarantool, const iproto_space *space, key_test keeps, void *context);

/* Sends the connection's `duplicates` again, which must all be for this space. Those that old tuples still
 * keep out lose their own old tuples first. It fails if the new tuples themselves have equal values. */
blc_status space_settle_duplicates(iproto *tarantool, const iproto_space *space);

#endif

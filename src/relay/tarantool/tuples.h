/* From the rows of a mapped table to the tuples of its space: the key's columns in order, then the listed
 * ones. */
#ifndef BLC_RELAY_TARANTOOL_TUPLES_H
#define BLC_RELAY_TARANTOOL_TUPLES_H

#include "mysql/server.h"
#include "relay/tarantool/config_file.h"

typedef struct tuple_field {
    const char *name;
    const char *data_type, *column_type; /* as information_schema has them */
    bool generated;
    const column_rule *rule; /* or NULL */
} tuple_field;

/* A mapping, as the source's table makes it. Its strings and arrays are parts of its object. */
typedef struct route {
    blc_object object;
    const mapping *mapping;
    iproto *tarantool;
    bool from_mariadb;
    uint32_t space;
    tuple_field *fields;
    blc_value *values; /* of one row, for each field */
    size_t field_count, key_count;
    blc_buffer old_key, key, tuple, operations;
} route;

/* Asks the source for the key and the columns, and Tarantool for the space. Release it with blc_release. */
blc_status route_new(route **made, const mapping *map, blc_server *source, iproto *tarantool);

/* Sets `key` from the first `values`. */
blc_status route_pack_key(const route *self, blc_buffer *key);

/* Inserts the tuple of `values`, or assigns its fields and keeps any others. Doing it twice is harmless. */
blc_status route_put(route *self);

#endif

/* From the rows of a mapped table to the tuples of its space: the key's columns in order, then the listed
 * ones. */
#ifndef BLC_RELAY_TARANTOOL_TUPLES_H
#define BLC_RELAY_TARANTOOL_TUPLES_H

#include "mysql/server.h"
#include "relay/tarantool/config_file.h"
#include "relay/tarantool/space.h"

typedef struct tuple_field {
    const char *name;
    const char *data_type, *column_type; /* as information_schema has them */
    bool generated;
    const column_rule *rule; /* or NULL */
} tuple_field;

/* A column whose changes cascade to a mapped table, directly or through others. */
typedef struct parent_column {
    struct route *child;
    const char *database, *table, *column;
    bool by_delete, by_update;
} parent_column;

/* A mapping, as the source's table makes it. Its strings and arrays are parts of its object. */
typedef struct route {
    blc_object object;
    const mapping *mapping;
    iproto *tarantool;
    bool from_mariadb;
    bool is_absent; /* the source has no such table now, and the route no fields */
    iproto_space space;
    tuple_field *fields;
    blc_value *values; /* of one row, for each field */
    size_t field_count, key_count;
    parent_column *parents;
    size_t parent_count, parent_capacity;
    struct stale_spaces *stale;
    blc_buffer old_key, key, tuple, operations;
} route;

/* Asks the source for the key and the columns, and Tarantool for the space. Release it with blc_release. */
blc_status route_new(route **made, const mapping *map, blc_server *source, iproto *tarantool);

/* The mapped field of that name, or NULL. */
tuple_field *route_find_field(const route *self, const char *name);

/* Appends `database`.`table`. */
void add_table_name(blc_buffer *sql, const char *database, const char *table);

/* Fails with the GRANT to add if the account may not read the table. */
blc_status check_readable(blc_server *source, const char *database, const char *table, bool *exists);

/* Sets `key` from the first `values`. */
blc_status route_pack_key(const route *self, blc_buffer *key);

/* Inserts the tuple of `values`, or assigns its fields and keeps any others. Doing it twice is harmless. */
blc_status route_put(route *self);

#endif

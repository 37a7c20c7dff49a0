/* The YAML configuration of the MySQL to Tarantool replicator. Keys that it does not know are ignored. */
#ifndef BLC_RELAY_TARANTOOL_CONFIG_H
#define BLC_RELAY_TARANTOOL_CONFIG_H

#include "base/object.h"
#include "relay/relay.h"
#include "relay/tarantool/iproto.h"

/* What dest.column says about one column. */
typedef struct column_rule {
    const char *name;
    bool cast_unsigned;
    blc_value on_null; /* absent if there is none; true and false are BLC_VALUE_ENUM */
} column_rule;

typedef struct mapping {
    const char *database, *table, *space_name;
    const char **columns;
    size_t column_count;
    column_rule *rules;
    size_t rule_count;
} mapping;

/* Its strings and arrays are parts of its object. */
typedef struct tarantool_config {
    blc_object object;
    iproto_login tarantool;
    const char *dump_program;
    const char **dump_options;
    size_t dump_option_count;
    mapping *mappings;
    size_t mapping_count;
} tarantool_config;

/* Also sets those of the relay's settings that the command line left open. */
blc_status tarantool_config_read(tarantool_config *config, relay *settings);

#endif

/* The JSON configuration files of th2's MySQL binlog listener. */
#ifndef BLC_RELAY_TH2_CONFIG_H
#define BLC_RELAY_TH2_CONFIG_H

#include <jansson.h>

#include "relay/relay.h"
#include "relay/th2/rabbit.h"

typedef struct th2_pin {
    const char *exchange, *routing_key;
} th2_pin;

typedef struct th2_config {
    json_t *documents; /* an array that keeps the strings alive */
    json_t *schemas;   /* each database's array of table names */
    const char *alias, *group, *book;
    rabbit_login broker;
    th2_pin *pins;
    size_t pin_count, pin_capacity;
} th2_config;

/* Also sets the relay's source. */
blc_status th2_config_read(th2_config *config, relay *settings);
void th2_config_free(th2_config *config);

#endif

/* Publishing to RabbitMQ so that nothing is lost unnoticed: persistent, mandatory and confirmed. */
#ifndef BLC_RELAY_TH2_RABBIT_H
#define BLC_RELAY_TH2_RABBIT_H

#include "base/bytes.h"
#include "base/report.h"

enum { RABBIT_LONGEST_NAME = 255 }; /* of an exchange or a routing key */

typedef struct rabbit_login {
    const char *host, *virtual_host, *user, *password;
    int port, timeout_ms;
} rabbit_login;

typedef struct rabbit {
    struct amqp_connection_state_t_ *connection; /* NULL: not connected */
    blc_report *report;
    bool is_blocked; /* the broker reads nothing while it lacks memory or disk space */
} rabbit;

blc_status rabbit_connect(rabbit *self, const rabbit_login *login, blc_report *report);

/* Returns once the broker has confirmed the message. It waits as long as the broker blocks it. */
blc_status rabbit_publish(rabbit *self, const char *exchange, const char *routing_key, blc_bytes body);

void rabbit_close(rabbit *self, bool politely);

#endif

/* Publishing to RabbitMQ so that nothing is lost unnoticed: persistent, mandatory and confirmed. */
#ifndef BLC_RELAY_TH2_RABBIT_H
#define BLC_RELAY_TH2_RABBIT_H

#include "base/bytes.h"
#include "base/report.h"

typedef struct rabbit_login {
    const char *host, *virtual_host, *user, *password;
    int port, timeout_ms;
} rabbit_login;

typedef struct rabbit {
    struct amqp_connection_state_t_ *connection; /* NULL: not connected */
    blc_report *report;
} rabbit;

blc_status rabbit_connect(rabbit *self, const rabbit_login *login, blc_report *report);

/* Returns once the broker has confirmed the message. */
blc_status rabbit_publish(rabbit *self, const char *exchange, const char *routing_key, blc_bytes body);

void rabbit_close(rabbit *self, bool politely);

#endif

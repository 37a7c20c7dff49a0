/* A live source, as its two files share it: start.c finds where to start, and follow.c reads from there. */
#ifndef BLC_MYSQL_LIVE_H
#define BLC_MYSQL_LIVE_H

#include "binlogconv-live.h"
#include "mysql/server.h"

struct blc_live {
    blc_run *run;
    blc_report report;
    blc_login login;
    uint64_t server_id, by_gtid, until_end, server_schema;
    blc_state_store store;
    unsigned interval_ms;
    blc_status (*pulse)(void *context, blc_live_phase phase);
    void *pulse_context;

    blc_server server;
    bool has_gtids;                    /* the server gives every transaction one */
    uint64_t identity;                 /* its server_id */
    blc_buffer first_log, first_gtids; /* the starting point, if the server gave it */
    int schema_fd;                     /* the server's definitions, or -1 */
    bool load_failed;                  /* and `report` says why */

    /* The stream. */
    blc_buffer log_name; /* where it goes on after a lost connection; "" before it has said */
    uint64_t position;
    blc_buffer pushed_log; /* the name of the log that the run has open */
    bool described;        /* the run has that log's format description */
    bool checksums;
    int64_t last_pulse_ms, last_packet_ms;
};

/* Connects, and learns what kind of server it is. */
blc_status blc_live_connect(blc_live *live);

/* The store that the run is given: the client's, with what the server can add. */
blc_state_store blc_live_store(blc_live *live);

#endif

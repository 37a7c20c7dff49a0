/* A live source, as its two files share it: start.c finds where to start, and follow.c reads from there. */
#ifndef BLC_MYSQL_LIVE_H
#define BLC_MYSQL_LIVE_H

#include "api/run.h"
#include "binlogconv-live.h"
#include "mysql/server.h"

struct blc_live {
    blc_run *run;
    blc_report report;
    blc_login login;
    uint64_t server_id, by_gtid, until_end, server_schema;
    blc_status (*pulse)(void *context, blc_live_phase phase);
    void *pulse_context;
    bool is_stopped; /* by a pulse */
    bool follows;    /* blc_live_follow has been called */

    blc_server server;
    bool has_gtids; /* the server gives every transaction one */

    /* The start. */
    blc_state_store store; /* the client's; the run has ours */
    bool has_asked_store;
    blc_state stored, first_state;     /* what the store gave; and that with what the server adds */
    blc_buffer first_log, first_gtids; /* the starting point, if the server gave it */
    int schema_fd;                     /* the server's definitions, or -1 */

    /* While this is not NULL the stream goes to it, and not to the run. */
    blc_feeder *previewer;
    blc_source previewed_log;
    bool has_previewed;

    /* The stream. */
    blc_skipping skipping;
    blc_buffer log_name;
    blc_buffer rotate; /* the event that announced that log */
    bool described;    /* the run has that log's format description */
    bool checksums;
    int64_t last_pulse_ms, last_packet_ms;
};

/* Connects, and learns what kind of server it is. */
blc_status blc_live_connect(blc_live *live);

/* Records a misuse, or makes another failure in `report` the run's as well. */
blc_status blc_live_misuse(blc_live *live, const char *message);
blc_status blc_live_fail_run(blc_live *live);

/* Finds where to start, and gives that to the run as its saved state. Sets *lost if the failure is the
 * connection's; it may then be called again. */
blc_status blc_live_start(blc_live *live, bool *lost);

#endif

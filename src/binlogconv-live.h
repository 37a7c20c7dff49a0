/* libbinlogconv-live: feeds a run from a server's replication stream. See libbinlogconv(3). */
#ifndef BINLOGCONV_LIVE_H
#define BINLOGCONV_LIVE_H

#include "binlogconv.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct blc_live blc_live;

/* A source for `run`, which must have had no input, and must be freed first. NULL if memory ran out. */
BLC_API blc_live *blc_live_new(blc_run *run);
BLC_API void blc_live_free(blc_live *live);

/* The cause of the latest failure, whether the source's or the run's. It never has a password. */
BLC_API const char *blc_live_error(const blc_live *live);

/* Of the connection, as in an option file: host, port, socket, user, password, ssl-mode and the other
 * keys of binlogconv-relay(1); and option-file, which reads those from a file's [client] group. Of the
 * stream: server-id (default: random); gtid=1 to start by GTID; until-end=1 to return at the end of the logs;
 * server-schema=0 to take no definitions from the server. A failure sticks, as the run's. */
BLC_API blc_status blc_live_set(blc_live *live, const char *key, const char *value);

/* The same as blc_run_keep_state. With no saved state the stream starts at the end
 * of the server's logs. A state without a schema gets the server's. */
BLC_API void blc_live_keep_state(blc_live *live, blc_state_store store, unsigned interval_ms);

typedef enum blc_live_phase {
    BLC_LIVE_CONNECTING, /* blc_live_error says why the last try failed */
    BLC_LIVE_STARTING,   /* the state is loaded and saved, and nothing has been read yet */
    BLC_LIVE_READING,
    BLC_LIVE_IDLE, /* the server has nothing more to send */
} blc_live_phase;

/* Called about ten times a second, after a flush. BLC_STOPPED ends blc_live_follow. */
BLC_API void blc_live_on_pulse(blc_live *live, blc_status (*pulse)(void *context, blc_live_phase phase),
                               void *context);

/* Follows the server, through lost connections, until something stops or fails. It then finishes the run, and
 * returns the result. A log that the server no longer has is BLC_GAP. */
BLC_API blc_status blc_live_follow(blc_live *live);

#ifdef __cplusplus
}
#endif
#endif

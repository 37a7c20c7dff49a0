/* binlogconv-relay: what its command line and configuration ask for, and the sinks that it feeds. */
#ifndef BLC_RELAY_RELAY_H
#define BLC_RELAY_RELAY_H

#include "base/buffer.h"
#include "binlogconv-live.h"
#include "mysql/login.h"

#define TH2_CONFIG_DIRECTORY "/var/th2/config"

/* Seconds. Times in a log are whole ones, so a lag of 1 may be none. */
enum { RELAY_LAG_WHEN_BEHIND = 2 };

typedef struct relay_option {
    const char *name, *value;
} relay_option;

typedef struct relay {
    blc_report report; /* of the relay's own failures; its notes go to standard error */

    const char *sink_name;
    const char *config, *config_directory, *config_extension;
    blc_login source, target;
    const char *state_path;
    const char *start_log, *start_gtids;
    uint64_t start_position;
    const char *server_id;
    const char *listen;
    uint64_t max_lag;
    bool by_gtid, from_end, until_end, takeover;
    relay_option *converter_options;
    size_t converter_option_count, converter_option_capacity;
} relay;

/* A sink is the first member of its own state. It records its failures in the relay's report, and gives
 * BLC_IO for those that may pass: the relay then closes it, waits, and starts a new run from the saved state.
 */
typedef struct sink sink;
struct sink {
    /* Connects, and sets up a new run. */
    blc_status (*open)(sink *self, blc_run *run);
    /* May be NULL. As for blc_live_on_pulse. */
    blc_status (*pulse)(sink *self, blc_live_phase phase);
    /* May be NULL. Returns once all that it was given is safe with the receiver. */
    blc_status (*confirm)(sink *self);
    /* May be NULL. It is given the result of the run, and returns that or its own failure. */
    blc_status (*close)(sink *self, blc_status status);
    /* May be NULL. No run follows. With `clean` the relay is stopping without a fault. */
    void (*finish)(sink *self, bool clean);
    void (*free)(sink *self);

    relay *relay;
    bool again; /* set by the sink: a new run is to follow this one at once, whatever its result */
    /* In place of the state file, if it has a `save`. Else its `load`, if any, comes first: a state that it
     * gives is taken, and the file is not read. */
    blc_state_store store;
};

/* Each reads its configuration, and may fill in the relay's settings from that. A bad one is BLC_USAGE. */
blc_status stdout_sink_new(sink **made, relay *relay);
blc_status th2_sink_new(sink **made, relay *relay);
blc_status tarantool_sink_new(sink **made, relay *relay);
blc_status replica_sink_new(sink **made, relay *relay);

/* For a sink: sets an option of the run. */
blc_status relay_set(relay *relay, blc_run *run, const char *option, const char *value);

/* Whether the command line has this option of the converter. */
bool relay_has_option(const relay *relay, const char *name);

/* Adds a clause to the latest failure, and returns its status. */
blc_status relay_add_to_failure(relay *relay, const char *format, ...) BLC_PRINTF(2);

/* Of a clock that never goes back. */
int64_t relay_now_ms(void);

/* Whether SIGTERM or SIGINT has come. */
bool relay_is_stopping(void);

/* Fills in `relay`. It exits after --help, --version and bad usage. */
void relay_read_arguments(relay *relay, int argc, char **argv);

#endif

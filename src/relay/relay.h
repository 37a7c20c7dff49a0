/* binlogconv-relay: what its command line and configuration ask for, and the sinks that it feeds. */
#ifndef BLC_RELAY_RELAY_H
#define BLC_RELAY_RELAY_H

#include "base/buffer.h"
#include "binlogconv-live.h"
#include "mysql/login.h"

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
    bool by_gtid, until_end, takeover;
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
    /* May be NULL. The starting point is saved; nothing has been read yet. */
    blc_status (*start)(sink *self);
    /* May be NULL. Returns once all that it was given is safe with the receiver. */
    blc_status (*confirm)(sink *self);
    /* May be NULL. With `clean` the relay is stopping without a fault. */
    void (*close)(sink *self, bool clean);
    void (*free)(sink *self);

    relay *relay;
    /* In place of the state file, if it has a `save`. Else its `load`, if any, comes first: a state that it
     * gives is taken, and the file is not read. */
    blc_state_store store;
};

/* Each reads its configuration, and may fill in the relay's settings from that. A bad one is BLC_USAGE. */
blc_status stdout_sink_new(sink **made, relay *relay);
blc_status th2_sink_new(sink **made, relay *relay);
blc_status tarantool_sink_new(sink **made, relay *relay);
blc_status replica_sink_new(sink **made, relay *relay);

/* For a sink: sets an option of the run, or selects one more table. */
blc_status relay_set(relay *relay, blc_run *run, const char *option, const char *value);
blc_status relay_select_table(relay *relay, blc_run *run, const char *database, const char *table);

/* Whether the command line has this option of the converter. */
bool relay_has_option(const relay *relay, const char *name);

/* Whether SIGTERM or SIGINT has come. */
bool relay_is_stopping(void);

/* Fills in `relay`. It exits after --help, --version and bad usage. */
void relay_read_arguments(relay *relay, int argc, char **argv);

#endif

/* binlogconv-relay: follows a live server into a sink, and starts again from the saved state when the sink
 * fails. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "api/helpers.h"
#include "relay/memory_store.h"
#include "relay/monitor.h"
#include "relay/relay.h"

enum {
    EXIT_USAGE = 2,
    DEFAULT_MAX_LAG = 10,
    SAVE_INTERVAL_MS = 1000,
    SHORTEST_PAUSE_MS = 100,
    LONGEST_PAUSE_MS = 10000
};

static volatile sig_atomic_t stopping;

static void request_stop(int signal_number)
{
    (void)signal_number;
    stopping = 1;
}

bool relay_is_stopping(void)
{
    return stopping;
}

static void print_note(void *context, bool warning, const char *message)
{
    if (warning || !relay_has_option(context, "quiet"))
        (void)fprintf(stderr, "binlogconv-relay: %s (%s)\n", message, warning ? "warning" : "note");
}

/* One run, from the saved state until something stops it. */
typedef struct session {
    relay *relay;
    sink *sink;
    blc_run *run;
    blc_live *live;
    blc_state_store store; /* the file of --state, or else memory */
    bool sink_failed;      /* and the relay's report says why */
    bool connected;
    bool has_read, has_advanced; /* the latter: a state was saved after that */
} session;

static blc_status from_sink(session *self, blc_status status)
{
    self->sink_failed |= status != BLC_OK && status != BLC_STOPPED;
    return status;
}

static blc_status load_state(void *context, blc_state *state)
{
    session *self = context;
    const blc_state_store *own = &self->sink->store;
    const relay *settings = self->relay;
    if (own->load)
        BLC_TRY(from_sink(self, own->load(own->context, state)));
    if (!state->delivered.log_name && !state->delivered.gtids && !own->save)
        BLC_TRY(self->store.load(self->store.context, state));
    if (!state->delivered.log_name && !state->delivered.gtids)
        state->delivered = (blc_point){settings->start_log, settings->start_position, settings->start_gtids};
    return BLC_OK;
}

static blc_status save_state(void *context, const blc_state *state)
{
    session *self = context;
    const blc_state_store *own = &self->sink->store;
    if (self->sink_failed || self->relay->report.status != BLC_OK) /* it may have lost what it was given */
        return BLC_OK;
    if (self->sink->confirm)
        BLC_TRY(from_sink(self, self->sink->confirm(self->sink)));
    self->has_advanced |= self->has_read;
    return own->save ? from_sink(self, own->save(own->context, state))
                     : self->store.save(self->store.context, state);
}

static blc_status take_pulse(void *context, blc_live_phase phase)
{
    session *self = context;
    const blc_counters *counters = blc_run_counters(self->run);
    if (self->sink->pulse)
        BLC_TRY(from_sink(self, self->sink->pulse(self->sink, phase)));
    if (phase == BLC_LIVE_CONNECTING && self->connected)
        blc_note(&self->relay->report, BLC_NOWHERE, "%s; trying again", blc_live_error(self->live));
    self->connected = phase != BLC_LIVE_CONNECTING;
    self->has_read |= phase >= BLC_LIVE_READING;
    if (phase == BLC_LIVE_IDLE || counters->last_time != 0)
        monitor_set_synced(phase == BLC_LIVE_IDLE ? time(NULL) : counters->last_time);
    monitor_set_phase(phase >= BLC_LIVE_READING ? RELAY_RUNNING : RELAY_STOPPED);
    return stopping ? BLC_STOPPED : BLC_OK;
}

static blc_status set_live(session *self, const char *key, const char *value)
{
    blc_status status = value ? blc_live_set(self->live, key, value) : BLC_OK;
    return status == BLC_OK ? status
                            : blc_fail(&self->relay->report, status, "%s", blc_live_error(self->live));
}

static blc_status set_up(session *self)
{
    relay *settings = self->relay;
    if (!(self->run = blc_run_new()) || !(self->live = blc_live_new(self->run)) ||
        (settings->state_path && blc_run_state_file(self->run, settings->state_path, &self->store) != BLC_OK))
        return blc_fail_memory(&settings->report);
    blc_run_on_note(self->run, print_note, settings);
    for (size_t i = 0; i < settings->converter_option_count; i++)
        BLC_TRY(relay_set(settings, self->run, settings->converter_options[i].name,
                          settings->converter_options[i].value));
    settings->report.allowed = blc_run_allowances(self->run);
    BLC_TRY(self->sink->open(self->sink, self->run));

    for (size_t i = 0; i < BLC_LOGIN_KEY_COUNT; i++)
        BLC_TRY(set_live(self, blc_login_keys[i], settings->source.values[i]));
    BLC_TRY(set_live(self, "server-id", settings->server_id));
    BLC_TRY(set_live(self, "gtid", settings->by_gtid ? "1" : "0"));
    BLC_TRY(set_live(self, "until-end", settings->until_end ? "1" : "0"));
    BLC_TRY(set_live(self, "server-schema", relay_has_option(settings, "schema") ? "0" : "1"));
    blc_live_keep_state(self->live, (blc_state_store){load_state, save_state, self}, SAVE_INTERVAL_MS);
    blc_live_on_pulse(self->live, take_pulse, self);
    return BLC_OK;
}

static blc_status run_session(session *self)
{
    relay *settings = self->relay;
    settings->report.status = BLC_OK;
    blc_status status = set_up(self);
    if (status == BLC_OK) {
        status = blc_live_follow(self->live);
        if (settings->report.status != BLC_OK)
            status = settings->report.status;
        else if (status != BLC_OK)
            blc_fail(&settings->report, status, "%s", blc_live_error(self->live));
    }
    monitor_set_phase(RELAY_STOPPED);
    if (self->sink->close)
        status = self->sink->close(self->sink, status);
    blc_run_free(self->run);
    blc_live_free(self->live);
    return status;
}

static void pause_unless_stopping(long pause_ms)
{
    for (long waited = 0; waited < pause_ms && !stopping; waited += SHORTEST_PAUSE_MS)
        (void)nanosleep(&(struct timespec){.tv_nsec = SHORTEST_PAUSE_MS * 1000000L}, NULL);
}

static blc_status run_sessions(relay *settings, sink *output, blc_state_store memory)
{
    for (long pause_ms = SHORTEST_PAUSE_MS; !stopping;) {
        session current = {.relay = settings, .sink = output, .store = memory, .connected = true};
        output->again = false;
        blc_status status = run_session(&current);
        if (output->again)
            continue;
        if (status != BLC_IO || !output->close || settings->until_end)
            return status;
        if (stopping)
            break;
        char cause[BLC_MESSAGE_SIZE];
        blc_note(&settings->report, BLC_NOWHERE, "%s; trying again",
                 (char *)memcpy(cause, settings->report.message, sizeof cause));
        pause_ms = current.has_advanced ? SHORTEST_PAUSE_MS : pause_ms;
        pause_unless_stopping(pause_ms);
        pause_ms = pause_ms * 2 < LONGEST_PAUSE_MS ? pause_ms * 2 : LONGEST_PAUSE_MS;
    }
    return BLC_OK;
}

static bool names_a_server(const blc_login *login)
{
    char *const *values = login->values;
    return values[BLC_LOGIN_HOST] || values[BLC_LOGIN_SOCKET] || values[BLC_LOGIN_PORT] ||
           values[BLC_LOGIN_USER];
}

static const char *choose_sink(const relay *settings)
{
    if (settings->sink_name)
        return settings->sink_name;
    if (settings->config)
        return "tarantool";
    if (names_a_server(&settings->target))
        return "replica";
    /* The listener is started without any option. */
    bool is_listener = !names_a_server(&settings->source) && access(TH2_CONFIG_DIRECTORY, F_OK) == 0;
    return settings->config_directory || settings->config_extension || is_listener ? "th2" : "stdout";
}

static blc_status check_options(relay *settings, const char *name)
{
    const struct {
        bool is_given;
        const char *option, *sink;
    } owned[] = {
        {settings->takeover, "native-slave-takeover", "replica"},
        {names_a_server(&settings->target), "target", "replica"},
        {settings->config, "config", "tarantool"},
        {settings->config_directory, "config-file-path", "th2"},
    };
    for (size_t i = 0; i < BLC_COUNT(owned); i++)
        if (owned[i].is_given && strcmp(name, owned[i].sink) != 0)
            return blc_fail(&settings->report, BLC_USAGE, "--%s needs --sink=%s", owned[i].option,
                            owned[i].sink);
    if (settings->from_end && (settings->start_log || settings->start_gtids))
        return blc_fail(&settings->report, BLC_USAGE, "--from-end cannot go with --from-log or --from-gtids");
    return settings->start_position && !settings->start_log
               ? blc_fail(&settings->report, BLC_USAGE, "--from-position needs --from-log")
               : BLC_OK;
}

static blc_status make_sink(relay *settings, sink **made)
{
    static const struct {
        const char *name;
        blc_status (*make)(sink **made, relay *relay);
    } sinks[] = {{"stdout", stdout_sink_new},
                 {"th2", th2_sink_new},
                 {"tarantool", tarantool_sink_new},
                 {"replica", replica_sink_new}};
    const char *name = choose_sink(settings);
    for (size_t i = 0; i < BLC_COUNT(sinks); i++) {
        if (strcmp(name, sinks[i].name) != 0)
            continue;
        BLC_TRY(check_options(settings, name));
        BLC_TRY(sinks[i].make(made, settings));
        return names_a_server(&settings->source)
                   ? BLC_OK
                   : blc_fail(&settings->report, BLC_USAGE,
                              "--source: no option file names the server to follow");
    }
    return blc_fail(&settings->report, BLC_USAGE, "--sink: '%s' is not one of stdout,th2,tarantool,replica",
                    name);
}

static blc_status start_monitor(relay *settings)
{
    if (settings->listen && strcmp(settings->listen, "none") == 0)
        return BLC_OK;
    blc_status status =
        monitor_start(settings->listen ? settings->listen : ":8080", settings->max_lag, &settings->report);
    if (status != BLC_IO || settings->listen)
        return status;
    blc_note(&settings->report, BLC_NOWHERE,
             "port 8080 is taken, so nothing is served over HTTP: choose another with --listen");
    return BLC_OK;
}

int main(int argc, char **argv)
{
    static relay settings = {.report = {.on_note = print_note, .note_context = &settings},
                             .max_lag = DEFAULT_MAX_LAG};
    relay_read_arguments(&settings, argc, argv);
    /* A second signal ends the process at once; the saved state is safe at any moment. */
    const struct sigaction stop = {.sa_handler = request_stop, .sa_flags = (int)(SA_RESTART | SA_RESETHAND)};
    (void)sigaction(SIGTERM, &stop, NULL);
    (void)sigaction(SIGINT, &stop, NULL);
    (void)signal(SIGPIPE, SIG_IGN);

    sink *output = NULL;
    blc_status status = make_sink(&settings, &output);
    memory_store memory = {.report = &settings.report};
    if (status == BLC_OK)
        status = start_monitor(&settings);
    bool runs = status == BLC_OK;
    if (runs)
        status = run_sessions(&settings, output, memory_store_interface(&memory));
    if (status != BLC_OK && status != BLC_CLOSED)
        (void)fprintf(stderr, "binlogconv-relay: %s\n", settings.report.message);
    if (runs && output->finish)
        output->finish(output, status == BLC_OK);
    memory_store_free(&memory);
    monitor_stop();
    if (output)
        output->free(output);
    blc_login_free(&settings.source);
    blc_login_free(&settings.target);
    free(settings.converter_options);
    return status == BLC_OK ? EXIT_SUCCESS : status == BLC_USAGE ? EXIT_USAGE : EXIT_FAILURE;
}

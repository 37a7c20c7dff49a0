#include "relay/monitor.h"

#include <inttypes.h>
#include <microhttpd.h>
#include <netdb.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/buffer.h"

#define JSON_TYPE "application/json; charset=utf-8"

enum { MAX_CONNECTIONS = 64, IDLE_SECONDS = 30 };

static struct MHD_Daemon *daemon_handle;
static int64_t lag_limit;
static _Atomic relay_phase current_phase;
static _Atomic int64_t synced_to, synced_at;

void monitor_set_phase(relay_phase phase)
{
    current_phase = phase;
}

void monitor_set_synced(int64_t source_time)
{
    synced_to = source_time;
    synced_at = time(NULL);
}

/* It grows by itself while a sink holds the relay up. Both times are whole seconds, so the first does not
 * count. */
static int64_t seconds_since(int64_t moment)
{
    int64_t seconds = time(NULL) - moment;
    return seconds > 1 ? seconds : 0;
}

static void add_gauge(blc_buffer *body, const char *name, const char *help, int64_t value)
{
    blc_buffer_printf(
        body,
        "# HELP mysql2tarantool_%s %s\n# TYPE mysql2tarantool_%s gauge\nmysql2tarantool_%s %" PRId64 "\n",
        name, help, name, name, value);
}

static unsigned write_health(blc_buffer *body)
{
    relay_phase phase = current_phase;
    int64_t lag = seconds_since(synced_to);
    if (phase == RELAY_RUNNING && lag <= lag_limit) {
        BLC_ADD(body, "{\"status\":\"OK\"}\n");
        return MHD_HTTP_OK;
    }
    BLC_ADD(body, "{\"status\":\"Service Unavailable\",\"errors\":{");
    if (lag > lag_limit)
        blc_buffer_printf(body, "\"lag\":\"replication lag too big: %" PRId64 "\"%s", lag,
                          phase == RELAY_RUNNING ? "" : ",");
    if (phase != RELAY_RUNNING)
        blc_buffer_printf(body, "\"state\":\"%s\"",
                          phase == RELAY_DUMPING ? "replicator has not yet finished dump process"
                                                 : "replication is not running");
    BLC_ADD(body, "}}\n");
    return MHD_HTTP_SERVICE_UNAVAILABLE;
}

static unsigned write_page(const char *path, const char *method, blc_buffer *body, const char **type)
{
    if (strcmp(path, "/metrics") == 0) {
        *type = "text/plain; version=0.0.4; charset=utf-8";
        add_gauge(body, "seconds_behind", "Seconds by which the sink is behind the source.",
                  seconds_since(synced_to));
        add_gauge(body, "synced_seconds_ago", "Seconds since the sink last confirmed.",
                  seconds_since(synced_at));
        add_gauge(body, "state", "0 stopped, 1 dumping, 2 running.", current_phase);
        return MHD_HTTP_OK;
    }
    if (strcmp(path, "/health") == 0)
        return write_health(body);
    if (strcmp(path, "/about") != 0)
        return MHD_HTTP_NOT_FOUND;
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0)
        return MHD_HTTP_METHOD_NOT_ALLOWED;
    blc_buffer_printf(body, "{\"version\":\"%s\",\"commit\":\"none\",\"build\":\"unknown\"}\n",
                      blc_version());
    return MHD_HTTP_OK;
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **request) // NOLINT(readability-non-const-parameter)
{
    (void)context, (void)version, (void)upload, (void)upload_size, (void)request;
    blc_buffer body = {0};
    const char *type = JSON_TYPE;
    unsigned code = write_page(path, method, &body, &type);
    struct MHD_Response *response =
        body.failed ? NULL : MHD_create_response_from_buffer(body.size, body.data, MHD_RESPMEM_MUST_COPY);
    blc_buffer_free(&body);
    if (!response)
        return MHD_NO;
    (void)MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    enum MHD_Result result = MHD_queue_response(connection, code, response);
    MHD_destroy_response(response);
    return result;
}

blc_status monitor_start(const char *address, uint64_t max_lag, blc_report *report)
{
    char host[NI_MAXHOST];
    const char *colon = strrchr(address, ':');
    size_t bracket = address[0] == '[';
    struct addrinfo *found;
    if (!colon || (size_t)(colon - address) < 2 * bracket)
        return blc_fail(report, BLC_USAGE, "listen address: '%s' is not HOST:PORT", address);
    (void)snprintf(host, sizeof host, "%.*s", (int)((size_t)(colon - address) - 2 * bracket),
                   address + bracket);
    int code = getaddrinfo(host[0] ? host : "127.0.0.1", colon + 1,
                           &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (code != 0)
        return blc_fail(report, BLC_USAGE, "listen address: '%s': %s", address, gai_strerror(code));

    lag_limit = max_lag < INT32_MAX ? (int64_t)max_lag : INT32_MAX;
    monitor_set_synced(time(NULL));
    daemon_handle = MHD_start_daemon(
        MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_AUTO | (found->ai_family == AF_INET6 ? MHD_USE_IPv6 : 0), 0,
        NULL, NULL, answer, NULL, MHD_OPTION_SOCK_ADDR, found->ai_addr, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)MAX_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    blc_status status = daemon_handle ? BLC_OK : blc_fail_errno(report, address, "listen");
    freeaddrinfo(found);
    return status;
}

void monitor_stop(void)
{
    if (daemon_handle)
        MHD_stop_daemon(daemon_handle);
    daemon_handle = NULL;
}

#include "relay/th2/rabbit.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/time.h>

#include <amqp.h>
#include <amqp_tcp_socket.h>

#include "relay/relay.h"

enum {
    CHANNEL = 1,
    PATIENCE_SECONDS = 60,
    PROBE_SECONDS = 30,
    PIECE_SIZE =
        AMQP_FRAME_MIN_SIZE - 8, /* every broker takes such a frame, and so does a socket with room */
};

static blc_status fail_library(rabbit *self, const char *action, int code)
{
    return blc_fail(self->report, BLC_IO, "RabbitMQ: cannot %s: %s", action, amqp_error_string2(code));
}

/* The broker closed the channel or the connection. It does that also when it shuts down. */
static blc_status fail_closed(rabbit *self, const char *action, amqp_method_t method)
{
    const amqp_connection_close_t *connection =
        method.id == AMQP_CONNECTION_CLOSE_METHOD ? method.decoded : NULL;
    const amqp_channel_close_t *channel = method.id == AMQP_CHANNEL_CLOSE_METHOD ? method.decoded : NULL;
    if (!connection && !channel)
        return blc_fail(self->report, BLC_IO, "RabbitMQ: cannot %s: the broker did not take it", action);
    int code = connection ? connection->reply_code : channel->reply_code;
    amqp_bytes_t text = connection ? connection->reply_text : channel->reply_text;
    /* An exchange, like a queue, may yet be declared. */
    bool may_pass = code == AMQP_CONNECTION_FORCED || code == AMQP_INTERNAL_ERROR ||
                    code == AMQP_RESOURCE_ERROR || code == AMQP_NOT_FOUND;
    return blc_fail(self->report, may_pass ? BLC_IO : BLC_REFUSED, "RabbitMQ: cannot %s: %d %.*s", action,
                    code, (int)text.len, (const char *)text.bytes);
}

static blc_status check_reply(rabbit *self, const char *action, amqp_rpc_reply_t reply)
{
    if (reply.reply_type == AMQP_RESPONSE_NORMAL)
        return BLC_OK;
    return reply.reply_type == AMQP_RESPONSE_SERVER_EXCEPTION
               ? fail_closed(self, action, reply.reply)
               : fail_library(self, action, reply.library_error);
}

/* The broker tells of a block only to a client that asks for it. The library adds its own capabilities. */
static amqp_rpc_reply_t log_in(rabbit *self, const rabbit_login *login)
{
    amqp_table_entry_t capability = {amqp_cstring_bytes("connection.blocked"),
                                     {AMQP_FIELD_KIND_BOOLEAN, {.boolean = 1}}};
    amqp_table_entry_t property = {amqp_cstring_bytes("capabilities"),
                                   {AMQP_FIELD_KIND_TABLE, {.table = {1, &capability}}}};
    return amqp_login_with_properties(self->connection, login->virtual_host, 0, AMQP_DEFAULT_FRAME_SIZE, 0,
                                      &(amqp_table_t){1, &property}, AMQP_SASL_METHOD_PLAIN, login->user,
                                      login->password);
}

blc_status rabbit_connect(rabbit *self, const rabbit_login *login, blc_report *report)
{
    struct timeval timeout = {login->timeout_ms / 1000, login->timeout_ms % 1000 * 1000L};
    *self = (rabbit){.connection = amqp_new_connection(), .report = report};
    amqp_socket_t *socket = self->connection ? amqp_tcp_socket_new(self->connection) : NULL;
    if (!socket)
        return blc_fail_memory(report);
    int code = amqp_socket_open_noblock(socket, login->host, login->port, &timeout);
    if (code != AMQP_STATUS_OK)
        return fail_library(self, "connect", code);
    /* There are no heartbeats, so only the kernel's probes can tell that a blocking broker's machine is gone.
     */
    (void)setsockopt(amqp_get_sockfd(self->connection), IPPROTO_TCP, TCP_KEEPIDLE, &(int){PROBE_SECONDS},
                     sizeof(int));
    (void)amqp_set_rpc_timeout(self->connection, &timeout);
    BLC_TRY(check_reply(self, "log in", log_in(self, login)));
    (void)amqp_channel_open(self->connection, CHANNEL);
    BLC_TRY(check_reply(self, "open a channel", amqp_get_rpc_reply(self->connection)));
    (void)amqp_confirm_select(self->connection, CHANNEL);
    return check_reply(self, "ask for confirms", amqp_get_rpc_reply(self->connection));
}

static bool take_notice(rabbit *self, amqp_method_t method)
{
    if (method.id != AMQP_CONNECTION_BLOCKED_METHOD && method.id != AMQP_CONNECTION_UNBLOCKED_METHOD)
        return false;
    if ((self->is_blocked = method.id == AMQP_CONNECTION_BLOCKED_METHOD)) {
        amqp_bytes_t reason = ((const amqp_connection_blocked_t *)method.decoded)->reason;
        blc_note(self->report, BLC_NOWHERE, "RabbitMQ blocks all publishers (%.*s); waiting", (int)reason.len,
                 (const char *)reason.bytes);
    }
    return true;
}

static bool has_room(const rabbit *self)
{
    return poll(&(struct pollfd){amqp_get_sockfd(self->connection), POLLOUT, 0}, 1, 1000) > 0;
}

/* Waits for the broker's answer. With `wants_room` it ends sooner, and with no answer, once a piece can be
 * sent. A message that is sent again after a block would arrive twice, so a block has no time limit. */
static int await(rabbit *self, bool wants_room, amqp_method_t *answer)
{
    for (int seconds = 0; seconds < PATIENCE_SECONDS;) {
        amqp_frame_t frame;
        if (wants_room && has_room(self))
            return AMQP_STATUS_OK;
        amqp_maybe_release_buffers(self->connection);
        int code = amqp_simple_wait_frame_noblock(self->connection, &frame,
                                                  &(struct timeval){.tv_sec = !wants_room});
        if (code == AMQP_STATUS_TIMEOUT && !relay_is_stopping()) {
            seconds += !self->is_blocked;
        } else if (code != AMQP_STATUS_OK) {
            return code;
        } else if (frame.frame_type == AMQP_FRAME_METHOD && !take_notice(self, frame.payload.method)) {
            *answer = frame.payload.method;
            return code;
        }
    }
    return AMQP_STATUS_TIMEOUT;
}

/* amqp_basic_publish would wait for room without end, and hear neither the broker nor a signal. */
static int send_message(rabbit *self, amqp_basic_publish_t *method, blc_bytes body, amqp_method_t *answer)
{
    amqp_basic_properties_t properties = {._flags = AMQP_BASIC_DELIVERY_MODE_FLAG,
                                          .delivery_mode = AMQP_DELIVERY_PERSISTENT};
    amqp_frame_t frame = {
        .frame_type = AMQP_FRAME_HEADER,
        .channel = CHANNEL,
        .payload.properties = {.class_id = AMQP_BASIC_CLASS, .body_size = body.size, .decoded = &properties}};
    int code = amqp_send_method(self->connection, CHANNEL, AMQP_BASIC_PUBLISH_METHOD, method);
    if (code == AMQP_STATUS_OK)
        code = amqp_send_frame(self->connection, &frame);
    frame.frame_type = AMQP_FRAME_BODY;
    for (size_t sent = 0; code == AMQP_STATUS_OK && sent < body.size; sent += PIECE_SIZE) {
        if ((code = await(self, true, answer)) != AMQP_STATUS_OK || answer->id != 0)
            return code;
        frame.payload.body_fragment = (amqp_bytes_t){
            body.size - sent < PIECE_SIZE ? body.size - sent : PIECE_SIZE, (void *)(body.data + sent)};
        code = amqp_send_frame(self->connection, &frame);
    }
    return code == AMQP_STATUS_OK ? await(self, false, answer) : code;
}

blc_status rabbit_publish(rabbit *self, const char *exchange, const char *routing_key, blc_bytes body)
{
    amqp_basic_publish_t method = {.exchange = amqp_cstring_bytes(exchange),
                                   .routing_key = amqp_cstring_bytes(routing_key),
                                   .mandatory = 1};
    amqp_method_t answer = {0};
    int code = send_message(self, &method, body, &answer);
    if (code != AMQP_STATUS_OK)
        return fail_library(self, "publish", code);
    if (answer.id == AMQP_BASIC_RETURN_METHOD) /* its queue may yet be bound */
        return blc_fail(self->report, BLC_IO,
                        "RabbitMQ: no queue is bound to exchange '%s' with routing key '%s'", exchange,
                        routing_key);
    return answer.id == AMQP_BASIC_ACK_METHOD ? BLC_OK : fail_closed(self, "publish", answer);
}

void rabbit_close(rabbit *self, bool politely)
{
    if (self->connection && politely && !self->is_blocked)
        (void)amqp_connection_close(self->connection, AMQP_REPLY_SUCCESS);
    if (self->connection)
        (void)amqp_destroy_connection(self->connection);
    self->connection = NULL;
}

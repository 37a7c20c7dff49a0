/* A Tarantool client. Requests are queued and sent together; their replies are checked in iproto_confirm. */
#ifndef BLC_RELAY_TARANTOOL_IPROTO_H
#define BLC_RELAY_TARANTOOL_IPROTO_H

#include "base/buffer.h"

typedef struct iproto_login {
    const char *host, *port, *user, *password;
    int connect_timeout_ms, request_timeout_ms;
} iproto_login;

typedef struct iproto {
    int fd; /* -1: not connected */
    blc_report *report;
    blc_buffer requests, replies;
    uint64_t sent, answered;
    const char *data; /* the array of tuples in the latest reply, or NULL */
} iproto;

blc_status iproto_connect(iproto *self, const iproto_login *login, blc_report *report);
void iproto_close(iproto *self);

/* Keys, tuples and operations are MessagePack arrays. Each of these may send what is queued. */
blc_status iproto_upsert(iproto *self, uint32_t space, blc_bytes tuple, blc_bytes operations);
blc_status iproto_delete(iproto *self, uint32_t space, blc_bytes key);

/* Sends what is queued, and fails unless all of it succeeded. */
blc_status iproto_confirm(iproto *self);

blc_status iproto_find_space(iproto *self, const char *name, uint32_t *space);

/* Deletes every tuple, with no more than the privileges to read and write. The key is their first fields. */
blc_status iproto_empty_space(iproto *self, uint32_t space, size_t key_count);

/* MessagePack. Tarantool wants each integer that is not negative in unsigned form. */
void pack_array(blc_buffer *out, size_t count);
void pack_unsigned(blc_buffer *out, uint64_t value);
void pack_signed(blc_buffer *out, int64_t value);
void pack_double(blc_buffer *out, double value);
void pack_string(blc_buffer *out, blc_bytes text);
void pack_binary(blc_buffer *out, blc_bytes bytes);
void pack_boolean(blc_buffer *out, bool value);
void pack_nil(blc_buffer *out);

#endif

/* A Tarantool client. Requests are queued and sent together; their replies are checked in iproto_confirm. */
#ifndef BLC_RELAY_TARANTOOL_IPROTO_H
#define BLC_RELAY_TARANTOOL_IPROTO_H

#include "relay/tarantool/pack.h"

typedef struct iproto_login {
    const char *host, *port, *user, *password;
    int connect_timeout_ms, request_timeout_ms;
} iproto_login;

typedef struct iproto {
    int fd; /* -1: not connected */
    blc_report *report;
    blc_buffer requests, replies;
    size_t request_count;
    const char *data;        /* the array of tuples in the latest reply, or NULL */
    uint32_t failed_space;   /* of the latest request that was refused */
    blc_buffer duplicates;   /* the upserts that a unique index has refused; the caller empties it */
    bool refuses_duplicates; /* they fail like any other request */
    uint64_t schema_version; /* at the login */
    bool holds_to_schema;    /* once that has changed a request is BLC_IO: a space's id may mean another */
} iproto;

typedef struct iproto_space {
    uint32_t id;
    size_t key_count; /* its primary key is so many first fields */
    bool is_hashed;   /* that key has no order */
    bool may_yield;   /* vinyl: a request that waits for the disk is overtaken by the next */
} iproto_space;

blc_status iproto_connect(iproto *self, const iproto_login *login, blc_report *report);
void iproto_close(iproto *self);

/* Keys, tuples and operations are MessagePack arrays. Each of these may send what is queued. */
blc_status iproto_upsert(iproto *self, const iproto_space *space, blc_bytes tuple, blc_bytes operations);
blc_status iproto_delete(iproto *self, const iproto_space *space, blc_bytes key);

/* Sends what is queued, and fails unless all of it succeeded or went to `duplicates`. */
blc_status iproto_confirm(iproto *self);

typedef enum iproto_iterator { IPROTO_EQUAL = 0, IPROTO_ALL = 2, IPROTO_AFTER = 6 } iproto_iterator;

/* Sends what is queued, and sets `data` to the first few hundred tuples. */
blc_status iproto_select(iproto *self, uint32_t space, unsigned index, iproto_iterator iterator,
                         blc_bytes key);

typedef struct iproto_upsert_parts {
    uint32_t space;
    blc_bytes tuple, operations;
} iproto_upsert_parts;

/* Steps through what `duplicates` holds, from offset 0. False past the last. */
bool iproto_next_upsert(const blc_buffer *requests, size_t *offset, iproto_upsert_parts *parts);

#endif

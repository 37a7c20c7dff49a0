/* Batches of the th2 transport protocol. Each element is a tag byte, a 32-bit length and its content. */
#ifndef BLC_RELAY_TH2_BATCH_H
#define BLC_RELAY_TH2_BATCH_H

#include "base/buffer.h"

typedef struct th2_message {
    const char *alias;
    int64_t sequence;
    int64_t seconds;
    int32_t nanoseconds;
    const char *const *properties; /* key, value, key, ... */
    size_t property_count;         /* of pairs */
    blc_bytes body;
} th2_message;

/* Appends an incoming raw JSON message, in a group of its own, to a batch that may be empty. */
void th2_batch_add(blc_buffer *batch, const th2_message *message);

void th2_batch_close(blc_buffer *batch, const char *book, const char *group);

#endif

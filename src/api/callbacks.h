/* The stage that hands selected rows and statements to a client. */
#ifndef BLC_API_CALLBACKS_H
#define BLC_API_CALLBACKS_H

#include "api/change.h"
#include "base/pattern.h"
#include "state/checkpoint.h"

typedef struct blc_subscription {
    char *database, *table; /* or else */
    blc_pattern *pattern;
    blc_callback callback;
    void *context;
} blc_subscription;

/* What the client has asked for. All zero is nothing. */
typedef struct blc_callbacks {
    blc_subscription *subscriptions;
    size_t count, capacity;
    blc_callback on_statement, on_commit;
    void *statement_context, *commit_context;
    bool holds_output; /* a commit callback does not wait for its output */
    blc_counters counters;
    blc_client client;
    blc_change commit;
} blc_callbacks;

void blc_callbacks_free(blc_callbacks *callbacks);

/* Counts commits, and calls the commit callback. */
blc_commit_listener blc_callbacks_listener(blc_callbacks *callbacks, blc_report *report);

/* It borrows `callbacks`. NULL if memory ran out; it has then freed `next`, which may be NULL. */
blc_stage *blc_callback_stage_new(blc_stage *next, blc_callbacks *callbacks, blc_report *report);

#endif

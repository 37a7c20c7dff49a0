/* A client gets its notes on its own thread, in order, whichever thread had the turn when they were made. */
#ifndef BLC_API_NOTES_H
#define BLC_API_NOTES_H

#include <pthread.h>

#include "base/buffer.h"

typedef struct blc_notes {
    void (*receive)(void *context, bool warning, const char *message); /* may be NULL */
    void *context;
    pthread_mutex_t lock;
    blc_buffer waiting; /* for each, whether it is a warning (1), and its text with a NUL */
} blc_notes;

#define BLC_NO_NOTES ((blc_notes){.lock = PTHREAD_MUTEX_INITIALIZER})

/* Only if memory runs out is a note delivered on another thread. */
void blc_notes_add(blc_notes *notes, bool warning, const char *message, bool on_clients_thread);

/* On the client's thread. */
void blc_notes_deliver(blc_notes *notes);

void blc_notes_free(blc_notes *notes);

#endif

/* The state of a relay that has no file for it. It lets a new run go on after the sink has failed. */
#ifndef BLC_RELAY_MEMORY_STORE_H
#define BLC_RELAY_MEMORY_STORE_H

#include "base/buffer.h"

enum { MEMORY_STORE_TEXT_COUNT = 5 };

/* Set `report`; the rest starts as zero. */
typedef struct memory_store {
    blc_report *report;
    blc_state state; /* its strings are in */
    blc_buffer texts[MEMORY_STORE_TEXT_COUNT];
} memory_store;

blc_state_store memory_store_interface(memory_store *self);
void memory_store_free(memory_store *self);

#endif

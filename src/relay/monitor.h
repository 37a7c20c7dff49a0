/* /metrics, /health and /about, served from a thread of their own. */
#ifndef BLC_RELAY_MONITOR_H
#define BLC_RELAY_MONITOR_H

#include "base/report.h"

typedef enum relay_phase { RELAY_STOPPED, RELAY_DUMPING, RELAY_RUNNING } relay_phase;

/* `address` is HOST:PORT, and an empty host is loopback. A bad one is BLC_USAGE. */
blc_status monitor_start(const char *address, uint64_t max_lag, blc_report *report);
void monitor_stop(void);

void monitor_set_phase(relay_phase phase);

/* The sink has all that the source did up to this time, in seconds since 1970. */
void monitor_set_synced(int64_t source_time);

#endif

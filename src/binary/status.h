/* The status variables of a Query event: the session that it ran in. */
#ifndef BLC_BINARY_STATUS_H
#define BLC_BINARY_STATUS_H

#include "event/log.h"
#include "event/session.h"
#include "sql/accounts.h"

/* What the variables say about their statement alone. */
typedef struct blc_query_status {
    uint32_t microseconds;
    blc_account invoker;  /* all empty if none is logged */
    bool changes_nothing; /* the START or ROLLBACK of MariaDB's two-phase ALTER */
} blc_query_status;

enum { BLC_STATUS_CACHE_ENTRIES = 4, BLC_STATUS_CACHE_BYTES = 124 };

/* Recent runs of variables that would leave `session` as it is. All zero is empty. */
typedef struct blc_status_cache {
    blc_session *session; /* retained */
    size_t added;
    struct blc_known_status {
        uint16_t size;
        uint16_t clock; /* the offset of the microseconds, which may differ; 0 if there are none */
        uint8_t bytes[BLC_STATUS_CACHE_BYTES];
    } entries[BLC_STATUS_CACHE_ENTRIES];
} blc_status_cache;

void blc_status_cache_clear(blc_status_cache *cache);

/* Brings the tracker up to date, with the changes that mysqlbinlog would print. False if the variables are
 * damaged. */
bool blc_status_apply(blc_status_cache *cache, blc_session_tracker *tracker, const blc_log *log,
                      blc_bytes variables, blc_query_status *status);

#endif

/* Running DDL once, though it cannot commit together with its position. */
#ifndef BLC_RELAY_REPLICA_DEFINITIONS_H
#define BLC_RELAY_REPLICA_DEFINITIONS_H

#include "relay/replica/restart_point.h"

/* Stores a fingerprint of the target's definitions, and runs the statement. When `recovering`, it does not
 * run one that the stored fingerprint shows to have run. */
blc_status definition_run_once(blc_bytes sql, restart_point *restart, const blc_login *login,
                               bool recovering);

/* Whether a statement may move rows between tables and leave all definitions as they were. A second run would
 * then move them back, and no fingerprint can tell. */
blc_status definition_leaves_no_trace(blc_change *statement, bool *leaves_none);

#endif

/* The target's own replication: taking over from it, and handing back. */
#ifndef BLC_RELAY_REPLICA_NATIVE_REPLICA_H
#define BLC_RELAY_REPLICA_NATIVE_REPLICA_H

#include "mysql/server.h"

/* Set `target`; the rest starts as zero. */
typedef struct native_replica {
    blc_server *target;
    bool configured, running, by_gtid;
    const char *hazard;                     /* why a takeover would be unsafe, or NULL */
    char gtid_source[sizeof "Current_Pos"]; /* MariaDB's Using_Gtid */
    uint64_t source_id;
    blc_buffer log_name, gtids; /* applied */
    uint64_t position;
} native_replica;

/* Fills in the rest from the target. */
blc_status native_replica_look(native_replica *self);

/* Stops it, and gives the point that it has applied. It refuses what is unsafe. */
blc_status native_replica_take_over(native_replica *self, const blc_login *source, blc_point *applied);

/* Points it at `applied`, so that START REPLICA goes on from there. */
blc_status native_replica_hand_back(native_replica *self, blc_point applied);

void native_replica_free(native_replica *self);

#endif

/* The target's own replication: taking over from it, and handing back. */
#ifndef BLC_RELAY_REPLICA_NATIVE_REPLICA_H
#define BLC_RELAY_REPLICA_NATIVE_REPLICA_H

#include "mysql/server.h"

enum { NATIVE_RECEIVER = 1, NATIVE_APPLIER = 2 };

/* Set `target`; the rest starts as zero. */
typedef struct native_replica {
    blc_server *target;
    bool configured, by_gtid;
    bool parked;
    unsigned running;                       /* a bit for each of its threads */
    const char *hazard;                     /* why a takeover would be unsafe, or NULL */
    char gtid_source[sizeof "Current_Pos"]; /* MariaDB's Using_Gtid */
    uint64_t source_id;
    blc_buffer log_name, gtids; /* applied */
    uint64_t position;
} native_replica;

/* Fills in the rest from the target. */
blc_status native_replica_look(native_replica *self);

/* Whether it finds its position by itself, in the GTIDs that the relay also applies under. */
static inline bool native_replica_follows_relay(const native_replica *self)
{
    return self->by_gtid && !self->target->mariadb;
}

/* Refuses a takeover that would be unsafe, and changes nothing. */
blc_status native_replica_check(native_replica *self, const blc_login *source);

blc_status native_replica_stop(native_replica *self);
blc_status native_replica_start(native_replica *self, unsigned threads);

/* Stops it, and gives the point that it has applied. It refuses what is unsafe. */
blc_status native_replica_take_over(native_replica *self, blc_point *applied);

/* Points it at a log that does not exist. A server starts its replica when it starts, and that one would
 * apply again what the relay has applied. Its relay logs are lost. */
blc_status native_replica_park(native_replica *self);

/* Points it at `applied`, so that START REPLICA goes on from there. */
blc_status native_replica_hand_back(native_replica *self, blc_point applied);

void native_replica_free(native_replica *self);

#endif

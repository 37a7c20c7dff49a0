/* The replica sink's state: one row of binlogconv.relay_state on the target, so that it commits with the
 * rows. */
#ifndef BLC_RELAY_REPLICA_RESTART_POINT_H
#define BLC_RELAY_REPLICA_RESTART_POINT_H

#include "mysql/server.h"

enum { RESTART_FIELD_COUNT = 9 };

/* Set `target`; the rest starts as zero. */
typedef struct restart_point {
    blc_server *target;
    bool exists;
    blc_buffer fields[RESTART_FIELD_COUNT]; /* as the row has them */
} restart_point;

/* Makes the table if it is missing, and reads the row. */
blc_status restart_point_open(restart_point *self);
void restart_point_close(restart_point *self);

/* Good until the next write. */
blc_state restart_point_state(restart_point *self);

typedef enum restart_write {
    RESTART_IN_TRANSACTION,  /* of the source's, which is about to commit */
    RESTART_AFTER_STATEMENT, /* one that committed by itself */
    RESTART_IDLE,
} restart_write;

/* Writes the fields that differ. */
blc_status restart_point_write(restart_point *self, const blc_state *state, restart_write when);

/* A statement that commits by itself cannot take the position along. So before it runs, the row gets a
 * fingerprint of the target's definitions, which the write after it clears; "" if there is none. */
const char *restart_point_fingerprint(restart_point *self);
blc_status restart_point_set_fingerprint(restart_point *self, const char *fingerprint);

blc_status restart_point_remove(restart_point *self);

#endif

/* The replica sink's state. It is in a table of the target, so that it commits with the rows.
 *
 * Row 1 has the position. Row 2 has the definitions, which are large and seldom change; format 1 had them in
 * row 1 too. */
#ifndef BLC_RELAY_REPLICA_RESTART_POINT_H
#define BLC_RELAY_REPLICA_RESTART_POINT_H

#include "output/script/restart_table.h"
#include "relay/replica/queue.h"

#define RESTART_TABLE "binlogconv.relay_state"

/* Set `queue`; the rest starts as zero. */
typedef struct restart_point {
    statement_queue *queue;
    bool exists;
    blc_buffer fields[BLC_RESTART_FIELD_COUNT]; /* as the table has them once the queue is sent */
} restart_point;

/* Makes the table or brings it up to date, and reads it. */
blc_status restart_point_open(restart_point *self);
void restart_point_close(restart_point *self);

/* Both are good until the next write. */
blc_state restart_point_state(restart_point *self);
const char *restart_point_field(restart_point *self, blc_restart_field field);

bool restart_point_is_marked(const restart_point *self);

/* Whether it reads again from an earlier point, for an XA branch that is prepared and undecided. */
bool restart_point_awaits_xa(restart_point *self);

/* The rest only queue their statements. */

typedef enum restart_write {
    RESTART_IN_TRANSACTION, /* of the source's, which is about to commit */
    RESTART_AFTER_CHANGE,   /* one that has committed by itself */
    RESTART_IDLE,           /* it leaves the marks */
} restart_write;

void restart_point_write(restart_point *self, const blc_state *state, restart_write when);
void restart_point_mark(restart_point *self, blc_restart_field mark, const char *value);
void restart_point_remove(restart_point *self);

#endif

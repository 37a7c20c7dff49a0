/* The net effect of a run of changes to the rows of one table.
 *
 * It is written in four phases: deletes, moves, inserts, and the other updates. A move is an update of a
 * column that a unique key depends on, and moves keep the order of the log. So at each step the table's keys
 * are a subset of those that the source had at some time. No unique key can stand in the way, whatever its
 * collation, and rows need only be told apart by the bytes of their keys.
 *
 * Foreign keys and triggers are the caller's business. */
#ifndef BLC_SELECT_REWRITE_NET_CHANGES_H
#define BLC_SELECT_REWRITE_NET_CHANGES_H

#include "base/hash.h"
#include "event/spool.h"
#include "select/rewrite/images.h"

/* The latest insert, or all that one row's updates come to, or the delete of a row that was there before. */
typedef struct blc_net_change {
    struct blc_net_change *next;
    /* Of an update: the change of its row before it. Of an insert: the delete that made room for its key. */
    struct blc_net_change *earlier;
    blc_image before, after;
    blc_bytes key;     /* as blc_add_sort_key makes it */
    uint64_t turn;     /* of a move; else 0 */
    uint8_t operation; /* a blc_operation */
    bool dropped;
    bool joined;        /* it stands for several */
    bool whole;         /* `after` has every assignable column */
    uint8_t assigned[]; /* a bit for each column that an update has changed */
} blc_net_change;

/* What all tables share. All zero is ready, but for the first three fields. */
typedef struct blc_net_workspace {
    blc_report *report;
    /* The script compares old values with the target's, so the images keep them all. */
    bool compares;
    /* Each change is to do to the target what the log's did: nothing relies on a row being there. */
    bool rows_may_be_missing;

    blc_arena arena;
    blc_rows first, second; /* readers of images */
    blc_buffer key, bytes;
    struct blc_sorted_change *sorted;
    size_t sorted_capacity;
} blc_net_workspace;

void blc_net_workspace_free(blc_net_workspace *space);

/* All zero is empty, but for the first two fields. */
typedef struct blc_net_table {
    blc_table *table;
    const blc_column *counter; /* the AUTO_INCREMENT column, an integer, if its counter matters */

    struct blc_net_slot *by_key;
    blc_net_change *changes; /* newest first */
    uint64_t turns, moves;
    const blc_net_change *last_move; /* if nothing has taken a turn since */

    /* The insert that raised the counter most. It is made even if its row is gone by the end. */
    struct blc_net_highest {
        blc_net_change *change;
        blc_image image;
        uint64_t value, turn;
    } highest;
} blc_net_table;

typedef enum blc_net_verdict {
    BLC_NET_TAKEN,
    BLC_NET_MOVED,   /* taken, as one more move of its row */
    BLC_NET_REFUSED, /* it does not follow from what is held: write that first */
} blc_net_verdict;

/* Takes the current row, whose first image has the key. An empty table refuses nothing. An update must leave
 * the counter's column alone. */
blc_status blc_net_add(blc_net_table *net, blc_net_workspace *space, const blc_rows *rows,
                       blc_net_verdict *verdict);

/* Appends the net effect as events like `model`, and empties the table. Its memory stays in the arena. */
blc_status blc_net_write(blc_net_table *net, blc_net_workspace *space, const blc_event *model,
                         blc_spool *out);

void blc_net_clear(blc_net_table *net);

#endif

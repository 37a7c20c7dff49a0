/* The threads of a run, and the queues that they work on.
 *
 * Thread 0 is the client's own; the others start once there is enough to do. A thread prefers the work whose
 * bytes are in its own cache. What has to happen in order happens in a turn, which one thread at a time has.
 * Only that thread may use the stages, the catalog and the report of the run, or count references. */
#ifndef BLC_BASE_TEAM_H
#define BLC_BASE_TEAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/report.h"

enum {
    BLC_MAX_THREADS = 12, /* the turns cannot keep more busy */
    BLC_MAX_SLOTS = 2 * BLC_MAX_THREADS + 2,
};

/* How far a thread looks for work. It tries each in this order. */
typedef enum blc_reach { BLC_OWN_WORK, BLC_NEW_WORK, BLC_ANY_WORK } blc_reach;

/* A source of work, and the first member of its own state. */
typedef struct blc_task blc_task;
struct blc_task {
    /* Called with the team's lock, which it lets go of while it works. False if it found nothing to do. */
    bool (*step)(blc_task *task, unsigned thread, blc_reach reach);
    /* May be NULL. Called without the lock by the thread whose turn starts or ends. */
    blc_status (*on_turn)(blc_task *task, bool starts);
    blc_task *next;
};

typedef struct blc_team blc_team;

/* NULL if memory ran out. */
blc_team *blc_team_new(uint64_t jobs);
/* Takes NULL too. It has no tasks left. */
void blc_team_free(blc_team *team);

/* The number of threads that it may come to have. */
unsigned blc_team_size(const blc_team *team);

/* The thread that has the turn; 0 between turns. Only that thread may ask. */
unsigned blc_team_turn(const blc_team *team);

/* Each tells the tasks, and gives their first failure. The caller sees to it that turns do not overlap. */
blc_status blc_team_start_turn(blc_team *team, unsigned thread);
blc_status blc_team_end_turn(blc_team *team, blc_status status);

void blc_team_lock(blc_team *team);
void blc_team_unlock(blc_team *team);

/* The rest is called with the lock. */

/* The newest task is asked first. Remove one only when none of its steps is under way. */
void blc_team_add(blc_team *team, blc_task *task);
void blc_team_remove(blc_team *team, blc_task *task);

/* Starts the other threads, if that has not happened. If one cannot be had, the others do its work. */
void blc_team_gather(blc_team *team);

bool blc_team_has_helpers(const blc_team *team);

/* Tells the waiting threads that something has changed. The end of a step does so by itself. */
void blc_team_announce(blc_team *team);

/* Does one step of `task`, or with NULL of any task; if there is none, waits until something changes. */
void blc_team_help(blc_team *team, unsigned thread, blc_task *task);

/* A slot of a queue goes through these in order. Slots are worked on in any order, and delivered in the order
 * in which they were filled. */
typedef enum blc_slot_state {
    BLC_SLOT_FREE,
    BLC_SLOT_FILLING,
    BLC_SLOT_FILLED,
    BLC_SLOT_WORKING,
    BLC_SLOT_DONE,
    BLC_SLOT_DELIVERING,
    BLC_SLOT_DELIVERED,
} blc_slot_state;

typedef struct blc_work_slot {
    blc_slot_state state;
    unsigned thread; /* that used it last */
    uint64_t number; /* in the order of filling, from 1 */
} blc_work_slot;

/* The states of slots whose contents its user keeps. */
typedef struct blc_work_queue {
    blc_work_slot slots[BLC_MAX_SLOTS];
    size_t count;
    uint64_t filled, delivered;
} blc_work_queue;

enum { BLC_NO_SLOT = BLC_MAX_SLOTS, BLC_ANY_THREAD = BLC_MAX_THREADS };

blc_work_queue blc_work_queue_for(const blc_team *team);

/* A free slot, if possible the one that `thread` used last, now BLC_SLOT_FILLING; or BLC_NO_SLOT. */
size_t blc_work_queue_open(blc_work_queue *queue, unsigned thread);
void blc_work_queue_fill(blc_work_queue *queue, size_t slot, unsigned thread);

/* The oldest slot in `state` that `thread`, which may be BLC_ANY_THREAD, used last; or BLC_NO_SLOT. */
size_t blc_work_queue_find(const blc_work_queue *queue, blc_slot_state state, unsigned thread);

/* The same for the slot that is to be delivered next, if it is done. */
size_t blc_work_queue_head(const blc_work_queue *queue, unsigned thread);

#endif

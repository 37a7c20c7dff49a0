#include "base/team.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct member {
    blc_team *team;
    pthread_t thread;
} member;

struct blc_team {
    unsigned size, turn;
    member members[BLC_MAX_THREADS];

    pthread_mutex_t lock; /* over the rest, and over the queues of the tasks */
    pthread_cond_t changed;
    atomic_uint changes; /* also read without the lock */
    unsigned threads, sleepers;
    bool gathered, closing;
    blc_task *tasks;
};

blc_team *blc_team_new(uint64_t jobs)
{
    blc_team *team = malloc(sizeof *team);
    if (team)
        *team = (blc_team){.size = jobs > BLC_MAX_THREADS ? BLC_MAX_THREADS : (unsigned)jobs + (jobs == 0),
                           .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
                           .changed = PTHREAD_COND_INITIALIZER,
                           .threads = 1};
    return team;
}

void blc_team_free(blc_team *team)
{
    if (!team)
        return;
    blc_team_lock(team);
    team->closing = true;
    blc_team_announce(team);
    blc_team_unlock(team);
    for (unsigned i = 1; i < team->threads; i++)
        pthread_join(team->members[i].thread, NULL);
    pthread_mutex_destroy(&team->lock);
    pthread_cond_destroy(&team->changed);
    free(team);
}

unsigned blc_team_size(const blc_team *team)
{
    return team->size;
}

unsigned blc_team_turn(const blc_team *team)
{
    return team->turn;
}

static blc_status tell_of_turn(blc_team *team, bool starts)
{
    for (blc_task *task = team->tasks; task; task = task->next)
        if (task->on_turn)
            BLC_TRY(task->on_turn(task, starts));
    return BLC_OK;
}

blc_status blc_team_start_turn(blc_team *team, unsigned thread)
{
    team->turn = thread;
    return tell_of_turn(team, true);
}

blc_status blc_team_end_turn(blc_team *team, blc_status status)
{
    if (status == BLC_OK)
        status = tell_of_turn(team, false);
    team->turn = 0;
    return status;
}

void blc_team_lock(blc_team *team)
{
    pthread_mutex_lock(&team->lock);
}

void blc_team_unlock(blc_team *team)
{
    pthread_mutex_unlock(&team->lock);
}

void blc_team_add(blc_team *team, blc_task *task)
{
    task->next = team->tasks;
    team->tasks = task;
    blc_team_announce(team);
}

void blc_team_remove(blc_team *team, blc_task *task)
{
    blc_task **link = &team->tasks;
    while (*link != task)
        link = &(*link)->next;
    *link = task->next;
}

static void *work(void *argument)
{
    member *self = argument;
    blc_team *team = self->team;
    blc_team_lock(team);
    while (!team->closing)
        blc_team_help(team, (unsigned)(self - team->members), NULL);
    blc_team_unlock(team);
    return NULL;
}

void blc_team_gather(blc_team *team)
{
    if (team->gathered)
        return;
    team->gathered = true;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before); /* signals are the client's business */
    for (; team->threads < team->size; team->threads++) {
        member *next = &team->members[team->threads];
        next->team = team;
        if (pthread_create(&next->thread, NULL, work, next) != 0)
            break;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

bool blc_team_has_helpers(const blc_team *team)
{
    return team->threads > 1;
}

void blc_team_announce(blc_team *team)
{
    team->changes++;
    if (team->sleepers > 0)
        pthread_cond_broadcast(&team->changed);
}

/* Most waits are for a step of some microseconds, and falling asleep and waking take longer than that. */
static void wait_for_change(blc_team *team)
{
    enum { LOOKS_BEFORE_SLEEP = 200 };
    unsigned seen = team->changes;
    blc_team_unlock(team);
    for (int looks = 0; looks < LOOKS_BEFORE_SLEEP && team->changes == seen; looks++)
        (void)sched_yield();
    blc_team_lock(team);
    team->sleepers++;
    while (team->changes == seen)
        pthread_cond_wait(&team->changed, &team->lock);
    team->sleepers--;
}

void blc_team_help(blc_team *team, unsigned thread, blc_task *task)
{
    for (blc_reach reach = BLC_OWN_WORK; reach <= BLC_ANY_WORK; reach++)
        for (blc_task *each = task ? task : team->tasks; each; each = task ? NULL : each->next)
            if (each->step(each, thread, reach)) {
                blc_team_announce(team);
                return;
            }
    wait_for_change(team);
}

blc_work_queue blc_work_queue_for(const blc_team *team)
{
    return (blc_work_queue){.count = team->size == 1 ? 1 : 2 * (size_t)team->size + 2};
}

size_t blc_work_queue_open(blc_work_queue *queue, unsigned thread)
{
    size_t best = BLC_NO_SLOT;
    uint64_t best_rank = 0;
    for (size_t i = 0; i < queue->count; i++) {
        const blc_work_slot *slot = &queue->slots[i];
        uint64_t rank = slot->number == 0 ? 2 : slot->thread == thread ? 2 + slot->number : 1;
        if (slot->state == BLC_SLOT_FREE && rank > best_rank) {
            best = i;
            best_rank = rank;
        }
    }
    if (best != BLC_NO_SLOT)
        queue->slots[best].state = BLC_SLOT_FILLING;
    return best;
}

void blc_work_queue_fill(blc_work_queue *queue, size_t slot, unsigned thread)
{
    queue->slots[slot] = (blc_work_slot){BLC_SLOT_FILLED, thread, ++queue->filled};
}

size_t blc_work_queue_find(const blc_work_queue *queue, blc_slot_state state, unsigned thread)
{
    size_t oldest = BLC_NO_SLOT;
    for (size_t i = 0; i < queue->count; i++) {
        const blc_work_slot *slot = &queue->slots[i];
        if (slot->state == state && (thread == BLC_ANY_THREAD || slot->thread == thread) &&
            (oldest == BLC_NO_SLOT || slot->number < queue->slots[oldest].number))
            oldest = i;
    }
    return oldest;
}

size_t blc_work_queue_head(const blc_work_queue *queue, unsigned thread)
{
    size_t slot = blc_work_queue_find(queue, BLC_SLOT_DONE, thread);
    return slot != BLC_NO_SLOT && queue->slots[slot].number == queue->delivered + 1 ? slot : BLC_NO_SLOT;
}

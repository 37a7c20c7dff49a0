/* How helper threads wait for the reading thread, on which the speed of a run depends.
 *
 * Waking a thread costs the waker as much as reading 40 KB. So a helper that has just had work only naps, and
 * looks again by itself. Every function here is called with the lock that guards the work. */
#ifndef BLC_BASE_IDLE_H
#define BLC_BASE_IDLE_H

#include <pthread.h>
#include <stdbool.h>
#include <time.h>

typedef struct blc_idlers {
    pthread_cond_t signal;
    unsigned asleep; /* past napping */
} blc_idlers;

#define BLC_NO_IDLERS                                                                                        \
    {                                                                                                        \
        PTHREAD_COND_INITIALIZER, 0                                                                          \
    }

/* The time of CLOCK_MONOTONIC after less than a second. */
static inline struct timespec blc_deadline(long microseconds)
{
    enum { SECOND = 1000000000, MICROSECOND = 1000 };
    struct timespec deadline;
    (void)clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_nsec += microseconds * MICROSECOND;
    deadline.tv_sec += deadline.tv_nsec / SECOND;
    deadline.tv_nsec %= SECOND;
    return deadline;
}

/* Like pthread_cond_wait. *naps counts the waits in a row: zero it when there is work. */
static inline void blc_idle(blc_idlers *idlers, pthread_mutex_t *lock, unsigned *naps)
{
    enum { MOST_NAPS = 3, NAP_MICROSECONDS = 200 };
    if (*naps < MOST_NAPS) {
        struct timespec deadline = blc_deadline(NAP_MICROSECONDS);
        ++*naps;
        (void)pthread_cond_clockwait(&idlers->signal, lock, CLOCK_MONOTONIC, &deadline);
        return;
    }
    idlers->asleep++;
    pthread_cond_wait(&idlers->signal, lock);
    idlers->asleep--;
}

/* There is work. Unless it is `urgent`, naps may run their course. */
static inline void blc_rouse(blc_idlers *idlers, bool urgent)
{
    if (urgent || idlers->asleep > 0)
        pthread_cond_signal(&idlers->signal);
}

#endif

/* How a helper thread waits for the reading thread, on which the speed of a run depends. */
#ifndef BLC_BASE_IDLE_H
#define BLC_BASE_IDLE_H

#include <pthread.h>
#include <time.h>

/* Like pthread_cond_wait, but the first few waits in a row are naps that nobody has to end: waking a thread
 * costs the waker as much as reading 40 KB. *naps counts them; zero it when there is work. */
static inline void blc_idle(pthread_cond_t *signal, pthread_mutex_t *lock, unsigned *naps)
{
    enum { MOST_NAPS = 3, NAP_NANOSECONDS = 200000 };
    if (*naps >= MOST_NAPS) {
        pthread_cond_wait(signal, lock);
        return;
    }
    ++*naps;
    pthread_mutex_unlock(lock);
    (void)nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    pthread_mutex_lock(lock);
}

#endif

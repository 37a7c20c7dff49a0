#include "cli/signals.h"

#include <pthread.h>

static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
enum { ENDING_COUNT = sizeof endings / sizeof *endings };

/* A handler can reach nothing else. */
static const blc_run *current_run;
static progress *current_line;
static pthread_t driver;

static void on_signal(int number)
{
    /* While the driving thread is in here, it cannot make another file. */
    if (!pthread_equal(pthread_self(), driver)) {
        (void)pthread_kill(driver, number);
        return;
    }
    blc_run_abandon(current_run);
    progress_wipe(current_line);
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static void set_handlers(void (*handler)(int))
{
    struct sigaction old, action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    for (int i = 0; i < ENDING_COUNT; i++)
        if (sigaction(endings[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            (void)sigaction(endings[i], &action, NULL);
}

void signals_catch(const blc_run *run, progress *line)
{
    current_run = run;
    current_line = line;
    driver = pthread_self();
    set_handlers(on_signal);
}

void signals_release(void)
{
    set_handlers(SIG_DFL);
}

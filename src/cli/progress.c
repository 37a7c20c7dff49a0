#include "cli/progress.h"

#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MAX_WIDTH = 79 };

static const double first_delay = 0.5, redraw_delay = 0.2;

static double now(void)
{
    struct timespec clock;
    (void)clock_gettime(CLOCK_MONOTONIC, &clock);
    return (double)clock.tv_sec + (double)clock.tv_nsec / 1e9;
}

void progress_start(progress *line, bool at_once)
{
    line->started = now();
    line->due = line->started + (at_once ? 0 : first_delay);
}

typedef struct phrase {
    char text[24];
} phrase;

static phrase size_phrase(double bytes)
{
    static const char units[] = "kMGTPE";
    const char *unit = units;
    for (bytes /= 1000; bytes >= 999.95 && unit[1]; bytes /= 1000)
        unit++;
    phrase size;
    (void)snprintf(size.text, sizeof size.text, "%.1f %cB", bytes, *unit);
    return size;
}

static phrase time_phrase(double seconds)
{
    const double longest = 999 * 3600;
    unsigned whole = (unsigned)(seconds < longest ? seconds + 0.5 : longest);
    phrase time;
    (void)snprintf(time.text, sizeof time.text, "%u:%02u:%02u", whole / 3600, whole / 60 % 60, whole % 60);
    return time;
}

void progress_show(void *context, uint64_t done, uint64_t total)
{
    progress *line = context;
    double moment = now();
    if (moment < line->due || moment <= line->started || done == 0)
        return;
    line->due = moment + redraw_delay;

    char text[2 * MAX_WIDTH];
    double rate = (double)done / (moment - line->started);
    int width = total >= done ? snprintf(text, sizeof text, "binlogconv: %s of %s (%.0f%%), %s/s, %s left",
                                         size_phrase((double)done).text, size_phrase((double)total).text,
                                         100 * (double)done / (double)total, size_phrase(rate).text,
                                         time_phrase((double)(total - done) / rate).text)
                              : snprintf(text, sizeof text, "binlogconv: %s, %s/s",
                                         size_phrase((double)done).text, size_phrase(rate).text);
    if (width > line->width)
        line->width = width < MAX_WIDTH ? width : MAX_WIDTH;
    (void)fprintf(stderr, "\r%-*.*s", (int)line->width, (int)line->width, text);
}

void progress_wipe(progress *line)
{
    char blank[MAX_WIDTH + 2];
    size_t width = (size_t)line->width;
    if (width == 0)
        return;
    memset(blank, ' ', sizeof blank);
    blank[0] = blank[width + 1] = '\r';
    if (write(STDERR_FILENO, blank, width + 2) > 0)
        line->width = 0;
}

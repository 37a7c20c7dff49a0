/* What the sinks share. */
#include "relay/relay.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

blc_status relay_set(relay *self, blc_run *run, const char *option, const char *value)
{
    blc_status status = blc_run_set(run, option, value);
    return status == BLC_OK ? status : blc_fail(&self->report, status, "%s", blc_run_error(run));
}

bool relay_has_option(const relay *self, const char *name)
{
    for (size_t i = 0; i < self->converter_option_count; i++)
        if (strcmp(self->converter_options[i].name, name) == 0)
            return true;
    return false;
}

blc_status relay_add_to_failure(relay *self, const char *format, ...)
{
    char clause[BLC_MESSAGE_SIZE];
    blc_report failure = self->report;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(clause, sizeof clause, format, arguments);
    va_end(arguments);
    return blc_fail(&self->report, failure.status, "%s; %s", failure.message, clause);
}

int64_t relay_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

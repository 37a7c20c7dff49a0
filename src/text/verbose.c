#include "text/verbose.h"

#include <stdlib.h>

struct blc_verbose {
    blc_row_events *events;
    blc_definitions definitions;
};

blc_verbose *blc_verbose_new(blc_row_events *events, blc_definitions definitions)
{
    blc_verbose *self = malloc(sizeof *self);
    if (self)
        *self = (blc_verbose){events, definitions};
    return self;
}

void blc_verbose_free(blc_verbose *verbose)
{
    free(verbose);
}

blc_status blc_verbose_take(blc_verbose *verbose, blc_bytes line, bool garbled)
{
    (void)line, (void)garbled;
    return blc_row_events_settle(verbose->events);
}

blc_status blc_verbose_finish(blc_verbose *verbose)
{
    return blc_row_events_settle(verbose->events);
}

void blc_verbose_clear(blc_verbose *verbose)
{
    (void)verbose;
}

/* The sink that writes one of the converter's formats to standard output. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "relay/relay.h"

static blc_status open_sink(sink *self, blc_run *run)
{
    (void)self;
    blc_run_write_to_fd(run, STDOUT_FILENO, "standard output", false);
    return BLC_OK;
}

/* The state must not reach the disk before the output does. A pipe has nothing to sync. */
static blc_status confirm(sink *self)
{
    if (!self->relay->state_path || fdatasync(STDOUT_FILENO) == 0 || errno == EINVAL || errno == EROFS)
        return BLC_OK;
    return blc_fail_errno(&self->relay->report, "standard output", "write");
}

static void free_sink(sink *self)
{
    free(self);
}

blc_status stdout_sink_new(sink **made, relay *settings)
{
    if (!(*made = malloc(sizeof **made)))
        return blc_fail_memory(&settings->report);
    **made = (sink){.open = open_sink, .confirm = confirm, .free = free_sink, .relay = settings};
    return BLC_OK;
}

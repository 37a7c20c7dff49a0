#include "relay/tarantool/stale.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/file.h"
#include "relay/relay.h"

blc_status stale_spaces_open(stale_spaces *self, const char *state_path, blc_report *report)
{
    self->report = report;
    if (asprintf(&self->path, "%s.loading", state_path) >= 0)
        return BLC_OK;
    self->path = NULL;
    return blc_fail_memory(report);
}

void stale_spaces_free(stale_spaces *self)
{
    free(self->path);
    blc_buffer_free(&self->names);
}

blc_status stale_spaces_read(stale_spaces *self)
{
    self->names.size = 0;
    self->is_first_load = false;
    if (access(self->path, F_OK) != 0 && errno == ENOENT)
        return BLC_OK;
    BLC_TRY(blc_read_file(self->path, &self->names, self->report));
    self->is_first_load = self->names.size == 0;
    return BLC_OK;
}

bool stale_spaces_have(const stale_spaces *self, const char *space)
{
    for (blc_cursor lines = blc_cursor_over(blc_buffer_bytes(&self->names)); lines.left > 0;)
        if (blc_bytes_equal(blc_cursor_until(&lines, '\n'), blc_bytes_of(space)))
            return true;
    return self->is_first_load;
}

static blc_status write_names(stale_spaces *self)
{
    BLC_TRY(blc_buffer_status(&self->names, self->report));
    return blc_write_file(self->path, blc_buffer_bytes(&self->names), S_IRUSR | S_IWUSR, self->report);
}

blc_status stale_spaces_add(stale_spaces *self, const char *space, const char *cause, const char *database,
                            const char *table)
{
    if (stale_spaces_have(self, space))
        return BLC_OK;
    blc_note(self->report, BLC_NOWHERE, "the space %s will be loaded again: %s %s.%s", space, cause, database,
             table);
    if (self->names.size == 0)
        self->since_ms = relay_now_ms();
    blc_buffer_printf(&self->names, "%s\n", space);
    return write_names(self);
}

blc_status stale_spaces_ask_for_first_load(stale_spaces *self)
{
    self->names.size = 0;
    return write_names(self);
}

blc_status stale_spaces_clear(stale_spaces *self)
{
    self->names.size = 0;
    self->is_first_load = false;
    return unlink(self->path) == 0 || errno == ENOENT ? BLC_OK
                                                      : blc_fail_errno(self->report, self->path, "remove");
}

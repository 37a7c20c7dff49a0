/* What the sinks share. */
#include "relay/relay.h"

#include <ctype.h>

blc_status relay_set(relay *self, blc_run *run, const char *option, const char *value)
{
    blc_status status = blc_run_set(run, option, value);
    return status == BLC_OK ? status : blc_fail(&self->report, status, "%s", blc_run_error(run));
}

static void add_literally(blc_buffer *pattern, const char *name)
{
    for (; *name; name++) {
        if (ispunct((unsigned char)*name))
            BLC_ADD(pattern, "\\");
        blc_buffer_add_byte(pattern, (uint8_t)*name);
    }
}

blc_status relay_select_table(relay *self, blc_run *run, const char *database, const char *table)
{
    blc_buffer pattern = {0};
    BLC_TRY(relay_set(self, run, "quiet", NULL)); /* a table without changes is not worth a note here */
    add_literally(&pattern, database);
    BLC_ADD(&pattern, "\\.");
    add_literally(&pattern, table);
    const char *text = blc_buffer_text(&pattern);
    blc_status status = pattern.failed ? blc_fail_memory(&self->report) : relay_set(self, run, "table", text);
    blc_buffer_free(&pattern);
    return status;
}

bool relay_has_option(const relay *self, const char *name)
{
    for (size_t i = 0; i < self->converter_option_count; i++)
        if (strcmp(self->converter_options[i].name, name) == 0)
            return true;
    return false;
}

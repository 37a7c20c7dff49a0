#include "relay/memory_store.h"

static blc_status load(void *context, blc_state *state)
{
    *state = ((memory_store *)context)->state;
    return BLC_OK;
}

static blc_status save(void *context, const blc_state *state)
{
    memory_store *self = context;
    blc_state *kept = &self->state;
    const char **texts[MEMORY_STORE_TEXT_COUNT] = {&kept->delivered.log_name, &kept->delivered.gtids,
                                                   &kept->resume.log_name, &kept->resume.gtids,
                                                   &kept->schema};
    *kept = *state;
    for (size_t i = 0; i < MEMORY_STORE_TEXT_COUNT; i++) {
        self->texts[i].size = 0;
        blc_buffer_add_text(&self->texts[i], *texts[i]);
        *texts[i] = blc_buffer_text(&self->texts[i]);
        BLC_TRY(blc_buffer_status(&self->texts[i], self->report));
    }
    return BLC_OK;
}

blc_state_store memory_store_interface(memory_store *self)
{
    return (blc_state_store){.load = load, .save = save, .context = self};
}

void memory_store_free(memory_store *self)
{
    for (size_t i = 0; i < MEMORY_STORE_TEXT_COUNT; i++)
        blc_buffer_free(&self->texts[i]);
}

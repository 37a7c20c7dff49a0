#include "api/helpers.h"

#include "api/change.h"
#include "api/run.h"
#include "event/names.h"

blc_status blc_run_hold_output(blc_run *run, bool hold)
{
    bool ends = run->callbacks.holds_output && !hold;
    run->callbacks.holds_output = run->options.compact = hold;
    return ends && run->format ? blc_stage_flush(run->format) : BLC_OK;
}

unsigned blc_run_allowances(const blc_run *run)
{
    return run->options.allowed;
}

uint64_t blc_change_transaction_position(const blc_change *change)
{
    return change->transaction->position;
}

static blc_status visit_names(blc_change *change, blc_names *names, blc_target_visitor visit, void *context)
{
    blc_buffer *text = &change->scratch;
    BLC_TRY(blc_names_find(names, change->event, change->report));
    if (blc_names_hide_target(names))
        return visit(context, NULL, NULL);
    for (const blc_name *name = names->items; name < names->items + names->count; name++) {
        size_t database_size;
        if (name->role != BLC_ROLE_TARGET && name->role != BLC_ROLE_DATABASE)
            continue;
        BLC_TRY(blc_names_qualify(names, name, text, &database_size, change->report));
        const char *database = blc_buffer_text(text);
        text->data[database_size] = '\0';
        BLC_TRY(
            visit(context, database, name->role == BLC_ROLE_TARGET ? database + database_size + 1 : NULL));
    }
    return BLC_OK;
}

blc_status blc_change_each_target(blc_change *change, blc_target_visitor visit, void *context)
{
    blc_names names = {0};
    blc_status status = visit_names(change, &names, visit, context);
    blc_names_free(&names);
    return status;
}

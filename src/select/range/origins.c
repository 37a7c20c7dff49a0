/* --server-id and --thread-id. */
#include <stdlib.h>

#include "select/range/criterion.h"

typedef struct origins {
    blc_criterion criterion;
    uint32_t *ids;
    size_t count, capacity;
    bool has_warned;
} origins;

static bool has_id(const origins *self, uint32_t id)
{
    for (size_t i = 0; i < self->count; i++)
        if (self->ids[i] == id)
            return true;
    return false;
}

static blc_status judge_server(blc_criterion *criterion, blc_transaction *transaction, bool *keep)
{
    *keep &= has_id((origins *)criterion, transaction->info.server_id);
    return BLC_OK;
}

static blc_status judge_thread(blc_criterion *criterion, blc_transaction *transaction, bool *keep)
{
    origins *self = (origins *)criterion;
    if (!*keep || (*keep = has_id(self, transaction->info.thread_id)))
        return BLC_OK;
    if (transaction->info.thread_id != 0 || self->has_warned || blc_spool_is_empty(&transaction->events))
        return BLC_OK;
    self->has_warned = true;
    return blc_tolerate(criterion->range->report, BLC_ALLOW_LOSSY, blc_transaction_place(&transaction->info),
                        "the log does not say which thread ran this transaction, so --thread-id cannot "
                        "select it or others like it");
}

static void release(blc_criterion *criterion)
{
    free(((origins *)criterion)->ids);
}

static blc_status add_ids(blc_range *range, blc_strings values, blc_criterion calls)
{
    if (values.count == 0)
        return BLC_OK;
    calls.release = release;
    origins *self = blc_range_append(range, sizeof *self, calls);
    if (!self)
        return blc_fail_memory(range->report);
    for (size_t i = 0; i < values.count; i++) {
        blc_cursor cursor = blc_cursor_over(blc_bytes_of(values.items[i]));
        bool sound;
        do {
            uint64_t id = 0;
            sound = blc_cursor_number(&cursor, &id) && id <= UINT32_MAX;
            if (!BLC_ARRAY_GROW(self->ids, self->count, self->capacity))
                return blc_fail_memory(range->report);
            self->ids[self->count++] = (uint32_t)id;
        } while (sound && BLC_ACCEPT(&cursor, ","));
        if (!sound || cursor.left > 0)
            return blc_fail(range->report, BLC_USAGE, "%s: '%s' is not a number from 0 to %" PRIu32,
                            calls.label, values.items[i], UINT32_MAX);
    }
    return BLC_OK;
}

blc_status blc_range_add_origins(blc_range *range)
{
    BLC_TRY(add_ids(range, range->options->server_ids,
                    (blc_criterion){.judge = judge_server, .label = "--server-id"}));
    return add_ids(range, range->options->thread_ids,
                   (blc_criterion){.judge = judge_thread, .label = "--thread-id"});
}

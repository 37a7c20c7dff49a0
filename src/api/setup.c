/* The calls by which a client sets up a run. */
#include "config.h"

#include <stdlib.h>

#include "api/run.h"

const char *blc_version(void)
{
    return PACKAGE_VERSION;
}

static void forward_note(void *context, bool warning, const char *message)
{
    blc_run *run = context;
    if (warning || !run->options.quiet)
        blc_notes_add(&run->notes, warning, message,
                      !run->options.team || blc_team_turn(run->options.team) == 0);
}

blc_run *blc_run_new_sized(size_t value_size, size_t state_size)
{
    blc_run *run = calloc(1, sizeof *run);
    if (run) {
        run->notes = BLC_NO_NOTES;
        run->report.on_note = forward_note;
        run->report.note_context = run;
        run->input_mode = (mode_t)-1;
        run->callbacks.client.value_size = value_size;
        run->callbacks.client.state_size = state_size;
        if (value_size < BLC_FIRST_VALUE_SIZE || value_size > sizeof(blc_value) ||
            state_size < BLC_FIRST_STATE_SIZE || state_size > sizeof(blc_state)) {
            run->callbacks.client.state_size = 0;
            (void)blc_run_misuse(run, "the program needs a later libbinlogconv than " PACKAGE_VERSION);
        }
    }
    return run;
}

blc_run *(blc_run_new)(void)
{
    return blc_run_new_sized(BLC_FIRST_VALUE_SIZE, BLC_FIRST_STATE_SIZE);
}

void blc_run_free(blc_run *run)
{
    if (!run)
        return;
    if (run->stages)
        run->stages->free(run->stages);
    blc_feeder_free(&run->feeder);
    blc_grouper_free(run->grouper);
    if (run->catalog)
        blc_catalog_free(run->catalog);
    blc_keyring_free(&run->keyring);
    blc_draft_discard(&run->draft);
    blc_state_file_free(&run->state_file);
    blc_callbacks_free(&run->callbacks);
    blc_team_free(run->options.team);
    blc_notes_free(&run->notes);
    blc_options_free(&run->options);
    free(run->pushed_name);
    free(run);
}

const char *blc_run_error(const blc_run *run)
{
    return run->report.message;
}

/* Makes the result of a call stick if it is a failure. */
static blc_status keep(blc_run *run, blc_status status)
{
    return status == BLC_OK ? status : blc_client_keep_failure(&run->callbacks.client, &run->report);
}

blc_status blc_run_misuse(blc_run *run, const char *message)
{
    if (run->status != BLC_OK && run->status != BLC_STOPPED) /* the first failure says more */
        return run->status;
    return keep(run, blc_fail(&run->report, BLC_USAGE, "%s", message));
}

static blc_status check_not_started(blc_run *run)
{
    return run->started ? blc_run_misuse(run, "the run is being set up after it has started") : BLC_OK;
}

static blc_status check_arguments(blc_run *run, bool are_given)
{
    return are_given ? check_not_started(run)
                     : blc_run_misuse(run, "a call has NULL for an argument that it needs");
}

blc_status blc_run_set(blc_run *run, const char *option, const char *value)
{
    BLC_TRY(check_arguments(run, option));
    return keep(run, blc_options_set(&run->options, option, value, &run->report));
}

void blc_run_on_note(blc_run *run, void (*note)(void *context, bool warning, const char *message),
                     void *context)
{
    run->notes.receive = note;
    run->notes.context = context;
}

void blc_run_on_progress(blc_run *run, void (*progress)(void *context, uint64_t done, uint64_t total),
                         void *context)
{
    run->on_progress = progress;
    run->progress_context = context;
}

void blc_run_write_to(blc_run *run, blc_status (*write)(void *context, const void *bytes, size_t size),
                      void *context)
{
    if (check_not_started(run) != BLC_OK)
        return;
    run->write = write;
    run->write_context = context;
}

void blc_run_write_to_fd(blc_run *run, int fd, const char *name, bool colour)
{
    if (check_not_started(run) != BLC_OK)
        return;
    run->write = NULL;
    run->fd = fd;
    run->fd_name = name ? name : "output";
    run->options.colour = colour;
}

/* The next subscription, zeroed and counted, so that the run frees whatever is put in it. */
static blc_status subscribe(blc_run *run, blc_callback callback, void *context,
                            blc_subscription **subscription)
{
    blc_callbacks *callbacks = &run->callbacks;
    if (!BLC_ARRAY_GROW(callbacks->subscriptions, callbacks->count, callbacks->capacity)) {
        (void)keep(run, blc_fail_memory(&run->report));
        return BLC_NO_MEMORY;
    }
    *subscription = &callbacks->subscriptions[callbacks->count++];
    **subscription = (blc_subscription){.callback = callback, .context = context};
    return BLC_OK;
}

blc_status blc_run_on_table(blc_run *run, const char *database, const char *table, blc_callback callback,
                            void *context)
{
    blc_subscription *subscription;
    BLC_TRY(check_arguments(run, database && table && callback));
    BLC_TRY(subscribe(run, callback, context, &subscription));
    subscription->database = strdup(database);
    subscription->table = strdup(table);
    return subscription->database && subscription->table ? BLC_OK : keep(run, blc_fail_memory(&run->report));
}

blc_status blc_run_on_tables(blc_run *run, const char *pattern, blc_callback callback, void *context)
{
    blc_subscription *subscription;
    BLC_TRY(check_arguments(run, pattern && callback));
    BLC_TRY(subscribe(run, callback, context, &subscription));
    return keep(run, blc_pattern_new(&subscription->pattern, pattern, BLC_PATTERN_WHOLE, &run->report));
}

void blc_run_on_statement(blc_run *run, blc_callback callback, void *context)
{
    if (check_not_started(run) != BLC_OK)
        return;
    run->callbacks.on_statement = callback;
    run->callbacks.statement_context = context;
}

void blc_run_on_commit(blc_run *run, blc_callback callback, void *context)
{
    if (check_not_started(run) != BLC_OK)
        return;
    run->callbacks.on_commit = callback;
    run->callbacks.commit_context = context;
}

void blc_run_keep_state(blc_run *run, blc_state_store store, unsigned interval_ms)
{
    if (check_not_started(run) != BLC_OK)
        return;
    run->store = store;
    run->save_interval_ms = interval_ms;
}

blc_status blc_run_state_file(blc_run *run, const char *path, blc_state_store *store)
{
    if (store)
        *store = (blc_state_store){0};
    BLC_TRY(check_arguments(run, path && store));
    free(run->state_file.path);
    run->state_file.path = strdup(path);
    run->state_file.report = &run->report;
    run->state_file.state_size = run->callbacks.client.state_size;
    if (!run->state_file.path)
        return keep(run, blc_fail_memory(&run->report));
    *store = blc_state_file_store(&run->state_file);
    return BLC_OK;
}

const blc_counters *blc_run_counters(const blc_run *run)
{
    return &run->callbacks.counters;
}

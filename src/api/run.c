/* Puts the stages of a run together, and drives them. */
#include "api/run.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/rehearsal.h"
#include "output/format.h"
#include "select/losses.h"
#include "stage/link.h"
#include "state/output_dir.h"
#include "state/protect.h"

enum { ANYONE_READS_AND_WRITES = 0666 };

static blc_status write_output(void *context, blc_bytes bytes, blc_report *report)
{
    blc_run *run = context;
    if (!run->write)
        return blc_write_all(run->fd, bytes, run->fd_name, report);
    blc_status status = run->write(run->write_context, bytes.data, bytes.size);
    return status == BLC_OK ? status : blc_fail(report, status, "the output was not taken");
}

static blc_status open_format(blc_run *run)
{
    const blc_options *options = &run->options;
    if (options->output_dir) {
        BLC_TRY(blc_output_dir_new(&run->stages, &run->planner, options, &run->report));
        run->output_dir = run->stages;
        run->options.colour = false;
        return BLC_OK;
    }
    if (options->output) {
        BLC_TRY(blc_draft_open(&run->draft, options->output, ANYONE_READS_AND_WRITES, &run->report));
        blc_run_write_to_fd(run, run->draft.fd, options->output, false);
    }
    if (!run->write && !run->fd_name)
        return BLC_OK;
    return blc_format_new(&run->stages, options, (blc_writer){write_output, run}, &run->report);
}

/* Takes the result of a function that puts a stage in front of run->stages. */
static blc_status put_first(blc_run *run, blc_stage *stage)
{
    run->stages = stage;
    return stage ? BLC_OK : blc_fail_memory(&run->report);
}

static bool is_summary(const blc_options *options)
{
    return options->format == BLC_FORMAT_SUMMARY || options->format == BLC_FORMAT_SUMMARY_JSON;
}

static bool has_callbacks(const blc_run *run)
{
    return run->callbacks.count > 0 || run->callbacks.on_statement || run->callbacks.on_commit ||
           blc_store_is_set(&run->store);
}

/* For its catalog, whatever is selected. */
static bool needs_whole_input(const blc_run *run)
{
    return run->options.save_schema || run->options.undo;
}

/* From the last to the first. */
static blc_status build_stages(blc_run *run, const blc_dump_point *dump)
{
    blc_report *report = &run->report;
    run->options.keeps_pace = has_callbacks(run);
    BLC_TRY(open_format(run));
    run->format = run->stages;
    if (has_callbacks(run) || !run->stages)
        BLC_TRY(put_first(run, blc_callback_stage_new(run->stages, &run->callbacks, report)));
    if (!is_summary(&run->options))
        BLC_TRY(put_first(run, blc_losses_new(run->stages, report)));
    blc_stage *next = run->stages;
    run->stages = NULL;
    BLC_TRY(blc_select_new(&run->stages, next, &run->options, dump, &run->selection, report));
    if (run->planner)
        BLC_TRY(put_first(run, blc_planner_stage(run->planner, run->stages)));
    if (has_callbacks(run)) {
        blc_checkpoint_setup setup = {run->store, run->save_interval_ms,
                                      blc_callbacks_listener(&run->callbacks, report), run->catalog};
        BLC_TRY(put_first(run, run->checkpoint = blc_checkpoint_new(run->stages, setup, report)));
    }
    return needs_whole_input(run) ? put_first(run, blc_link_reading_on(run->stages, report)) : BLC_OK;
}

static blc_status describe(void *context, const blc_event *at, blc_bytes database, blc_bytes name,
                           blc_table **table)
{
    return blc_catalog_describe(context, at, database, name, table);
}

static bool needs_originals(const blc_run *run)
{
    const blc_options *options = &run->options;
    return options->format > BLC_FORMAT_SQL || options->annotate || options->stop_before ||
           options->skips.count > 0 || options->start_position || options->stop_position ||
           options->omit_columns.count > 0 || has_callbacks(run);
}

static blc_status load_schemas(blc_run *run, const blc_dump_point **dump)
{
    const blc_options *options = &run->options;
    if (options->from_dump)
        BLC_TRY(blc_catalog_load(run->catalog, options->from_dump, (unsigned)options->jobs, dump));
    for (size_t i = 0; i < options->schemas.count; i++)
        BLC_TRY(blc_catalog_load(run->catalog, options->schemas.items[i], (unsigned)options->jobs, NULL));
    return BLC_OK;
}

static blc_status protect_files(blc_run *run, int input_fd)
{
    blc_other_files others = {input_fd, !run->write && run->fd_name ? run->fd : -1, run->state_file.path};
    return blc_protect_files(&run->options, others, &run->report);
}

static blc_status start(blc_run *run)
{
    blc_report *report = &run->report;
    const blc_dump_point *dump = NULL;
    blc_state state = {0};
    BLC_TRY(blc_options_settle(&run->options, report));
    BLC_TRY(protect_files(run, -1));
    BLC_TRY(blc_select_fix_times(&run->options, report));
    BLC_TRY(blc_select_check(&run->options, report));
    report->allowed = run->options.allowed;
    for (size_t i = 0; i < run->options.keyrings.count; i++)
        BLC_TRY(blc_keyring_load(&run->keyring, run->options.keyrings.items[i],
                                 run->options.keyring_password_file, report));
    if (!(run->options.team = blc_team_new(run->options.jobs)) || !(run->catalog = blc_catalog_new(report)))
        return blc_fail_memory(report);
    run->options.catalog = run->catalog;
    blc_catalog_set_homes(run->catalog, run->options.schema_databases.items,
                          run->options.schema_databases.count);

    blc_client *client = &run->callbacks.client;
    client->is_called = true;
    blc_status status = blc_checkpoint_fetch(run->store, &state, report);
    client->is_called = false;
    BLC_TRY(client->failure.status != BLC_OK ? blc_adopt_failure(report, &client->failure) : status);
    bool has_schema = state.schema && state.schema[0];
    BLC_TRY(has_schema ? blc_catalog_restore(run->catalog, blc_bytes_of(state.schema), "the saved state")
                       : load_schemas(run, &dump));
    if (has_schema)
        run->options.from_dump = run->options.start_after = NULL; /* the state is further on */
    run->selection.keeps_state = has_callbacks(run);
    run->selection.may_read_on =
        run->options.inputs.count > 0 && !has_callbacks(run) && !run->options.output_dir;
    /* A live stream has no end, and an earlier run may have passed them. */
    run->selection.names_are_checked = run->options.from_server || has_schema;
    BLC_TRY(blc_rehearse(run));
    BLC_TRY(build_stages(run, dump));

    if (!(run->grouper = blc_grouper_new(run->catalog, run->stages, report)))
        return blc_fail_memory(report);
    if (!needs_originals(run))
        blc_grouper_drop_originals(run->grouper);
    run->feeder = (blc_feeder){.sink = blc_grouper_sink(run->grouper),
                               .passing = &run->selection.passing,
                               .definitions = {describe, run->catalog, blc_catalog_generation(run->catalog)},
                               .report = report};
    if (run->options.start_position) /* the selection has checked it */
        (void)blc_log_place_parse(&run->feeder.start, blc_bytes_of(run->options.start_position));
    if (!blc_store_is_set(&run->store))
        return BLC_OK;
    blc_grouper_ask_before_ddl(run->grouper, blc_checkpoint_is_new_ddl, run->checkpoint);
    return blc_checkpoint_resume(run->checkpoint, &state);
}

/* The run's status, once any failure of a call that is not input has become that. */
static blc_status settle_status(blc_run *run)
{
    const blc_report *failure = &run->callbacks.client.failure;
    if (failure->status != BLC_OK && (run->status == BLC_OK || run->status == BLC_STOPPED))
        run->status = blc_adopt_failure(&run->report, failure);
    return run->status;
}

static blc_status check_not_called(blc_run *run)
{
    return run->callbacks.client.is_called ? blc_run_misuse(run, "a callback drives the run that called it")
                                           : BLC_OK;
}

/* Starts the run if that has not happened, and tells whether it wants input. */
static blc_status ready(blc_run *run)
{
    BLC_TRY(check_not_called(run));
    if (run->finished)
        return blc_run_misuse(run, "the run is finished");
    if (settle_status(run) == BLC_OK && !run->started)
        run->status = start(run);
    run->started = true;
    return run->status;
}

static blc_status open_source(void *context, const blc_source *source)
{
    blc_run *run = context;
    run->input_mode &= source->mode;
    if (run->output_dir)
        blc_planner_open_input(run->planner, source);
    return blc_feeder_open(&run->feeder, source);
}

static void prepare_chunk(void *context, const blc_chunk *chunk)
{
    blc_feeder_prepare(&((blc_run *)context)->feeder, chunk);
}

static blc_status take_chunk(void *context, const blc_chunk *chunk)
{
    blc_run *run = context;
    if (run->output_dir)
        blc_planner_depend_on(run->planner, chunk->bytes);
    return blc_feeder_take(&run->feeder, chunk);
}

static blc_status stall(void *context)
{
    blc_run *run = context;
    BLC_TRY(blc_feeder_stall(&run->feeder));
    return blc_stage_flush(run->stages);
}

static blc_status close_source(void *context)
{
    blc_run *run = context;
    BLC_TRY(blc_feeder_close(&run->feeder));
    return run->output_dir ? blc_output_dir_close_input(run->output_dir) : BLC_OK;
}

static void show_progress(void *context, uint64_t done, uint64_t total)
{
    blc_run *run = context;
    blc_notes_deliver(&run->notes);
    if (run->on_progress)
        run->on_progress(run->progress_context, done, total);
}

static blc_input_sink input_sink(blc_run *run)
{
    return (blc_input_sink){open_source,  prepare_chunk, take_chunk, stall,
                            close_source, show_progress, run,        .on_any_thread = !has_callbacks(run)};
}

static blc_input_options input_options(const blc_run *run)
{
    return (blc_input_options){
        .team = run->options.team, .keyring = &run->keyring, .chunk_size = run->options.chunk_size};
}

static blc_status preview_event(void *context, blc_event *event)
{
    blc_run *run = context;
    if (run->output_dir)
        blc_planner_foresee(run->planner, event);
    return blc_catalog_preview(run->catalog, event);
}

/* Whatever is wrong with the input is found again, and reported, when it is read in earnest. */
static void preview(blc_run *run, const char *const *paths, size_t count)
{
    blc_report silent = {.allowed = ~0U};
    blc_feeder feeder = {.sink = {preview_event, run},
                         .definitions = {describe, run->catalog, blc_catalog_generation(run->catalog)},
                         .report = &silent,
                         .start = run->feeder.start};
    blc_input_sink sink = blc_feeder_sink(&feeder);
    (void)blc_input_read(
        paths, count,
        (blc_input_options){.team = run->options.team, .keyring = &run->keyring, .is_preview = true}, &sink,
        &silent);
    blc_feeder_free(&feeder);
    blc_catalog_end_preview(run->catalog);
}

/* An undo reads past its selection only to learn whether a later dump describes its rows. */
static blc_status end_reading(blc_run *run, blc_status status)
{
    if (!needs_whole_input(run))
        return blc_selection_end_reading(&run->selection, status, &run->report);
    bool is_damage = status == BLC_TRUNCATED || status == BLC_CORRUPT || status == BLC_GAP;
    blc_report damage = run->report;
    if (!is_damage || !blc_selection_ends_before_failure(&run->selection, &damage))
        return status;
    blc_place place = BLC_NOWHERE;
    if (run->options.save_schema)
        return blc_fail_at(&run->report, status, place,
                           "%s; the selection ends before that, but --save-schema needs the whole input: "
                           "leave it out",
                           damage.message);
    if (blc_catalog_awaits_dump(run->catalog))
        BLC_TRY(
            blc_tolerate(&run->report, BLC_ALLOW_GAPS, place,
                         "%s; the selection ends before that, but the dump is from later, and columns could "
                         "have changed places in between: give a dump from before the selection",
                         damage.message));
    else
        blc_note(&run->report, place, "the input is not read past the end of the selection: %s",
                 damage.message);
    return BLC_STOPPED;
}

blc_status blc_run_read(blc_run *run, const char *const *paths, size_t count)
{
    bool first = !run->started;
    BLC_TRY(check_not_called(run));
    for (size_t i = 0; i < count; i++)
        if (!paths || !paths[i])
            return blc_run_misuse(run, "blc_run_read has NULL for a path");
    run->options.inputs = (blc_strings){(const char **)paths, count};
    if (!first && run->status == BLC_OK)
        run->status = protect_files(run, -1);
    if (ready(run) == BLC_OK && !run->finished) {
        if (first && blc_catalog_wants_preview(run->catalog) && blc_input_can_reread(paths, count))
            preview(run, paths, count);
        blc_input_sink sink = input_sink(run);
        run->status = end_reading(run, blc_input_read(paths, count, input_options(run), &sink, &run->report));
    }
    run->options.inputs = (blc_strings){0};
    return ready(run);
}

blc_status blc_run_read_fd(blc_run *run, int fd, const char *name)
{
    BLC_TRY(ready(run));
    BLC_TRY(run->status = protect_files(run, fd));
    blc_input_sink sink = input_sink(run);
    return run->status =
               blc_input_read_fd(fd, name ? name : "input", input_options(run), &sink, &run->report);
}

blc_status blc_run_push_start(blc_run *run, const char *name)
{
    BLC_TRY(blc_run_push_end(run));
    free(run->pushed_name);
    run->pushed_name = name ? strdup(name) : NULL;
    if (name && !run->pushed_name)
        return run->status = blc_fail_memory(&run->report);
    run->pushed = (blc_source){.path = name ? run->pushed_name : "input",
                               .name = run->pushed_name,
                               .mode = ANYONE_READS_AND_WRITES,
                               .is_pipe = true};
    return run->status = open_source(run, &run->pushed);
}

blc_status blc_run_push(blc_run *run, const void *bytes, size_t size)
{
    if (!bytes && size > 0)
        return blc_run_misuse(run, "blc_run_push has NULL for its bytes");
    BLC_TRY(run->pushed.path ? ready(run) : blc_run_push_start(run, NULL));
    return run->status = size ? take_chunk(run, &(blc_chunk){.bytes = {bytes, size}}) : BLC_OK;
}

blc_status blc_run_push_end(blc_run *run)
{
    BLC_TRY(ready(run));
    if (run->pushed.path)
        run->status = close_source(run);
    run->pushed.path = NULL;
    return run->status;
}

blc_status blc_run_flush(blc_run *run)
{
    BLC_TRY(ready(run));
    return run->status = stall(run);
}

blc_status blc_run_state(blc_run *run, blc_state *state)
{
    blc_state whole;
    if (!blc_store_is_set(&run->store) || !state)
        return blc_run_misuse(run, "blc_run_state needs a run that keeps state, and a place for it");
    if (!run->grouper)
        BLC_TRY(ready(run));
    BLC_TRY(blc_checkpoint_state(run->checkpoint, &whole));
    memcpy(state, &whole, run->callbacks.client.state_size);
    return BLC_OK;
}

static blc_status save_schema(blc_run *run)
{
    blc_buffer text = {0};
    blc_status status = blc_catalog_save(run->catalog, &text);
    if (status == BLC_OK)
        status = blc_write_file(run->options.save_schema, blc_buffer_bytes(&text), ANYONE_READS_AND_WRITES,
                                &run->report);
    blc_buffer_free(&text);
    return status;
}

static blc_status publish_output(blc_run *run)
{
    struct stat file;
    if (!run->draft.in_place && fstat(run->draft.fd, &file) == 0) /* no more readable than the inputs */
        (void)fchmod(run->draft.fd, file.st_mode & (run->input_mode | S_IRWXU) & ACCESSPERMS);
    return blc_draft_publish(&run->draft, &run->report);
}

static blc_status end_input(blc_run *run)
{
    blc_status status = blc_run_push_end(run);
    if (status == BLC_OK)
        status = blc_grouper_finish(run->grouper);
    BLC_TRY(status == BLC_STOPPED ? BLC_OK : status);
    return run->options.undo ? blc_catalog_check_undo(run->catalog) : BLC_OK;
}

static blc_status end_output(blc_run *run)
{
    blc_status status = run->stages->finish(run->stages, true);
    BLC_TRY(status == BLC_STOPPED ? BLC_OK : status);
    if (run->draft.path)
        BLC_TRY(publish_output(run));
    return run->options.save_schema ? save_schema(run) : BLC_OK;
}

blc_status blc_run_finish(blc_run *run)
{
    BLC_TRY(check_not_called(run));
    if (run->finished)
        return settle_status(run);
    run->status = end_input(run);
    run->finished = true;
    if (run->status == BLC_OK)
        return run->status = end_output(run);
    if (run->grouper) {
        blc_report first = run->report;
        (void)run->stages->finish(run->stages, false);
        blc_adopt_failure(&run->report, &first);
    }
    return run->status;
}

void blc_run_abandon(const blc_run *run)
{
    const blc_options *options = &run->options;
    const char *directories[] = {options->output_dir, options->local_load};
    const char *files[] = {options->output, options->save_schema, run->state_file.path};
    for (size_t i = 0; i < BLC_COUNT(directories); i++)
        if (directories[i])
            blc_remove_drafts(directories[i], getpid());
    for (size_t i = 0; i < BLC_COUNT(files); i++)
        if (files[i])
            blc_remove_drafts_beside(files[i], getpid());
}

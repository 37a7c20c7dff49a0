#include "config.h"

#include "state/output_dir.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/checksum.h"
#include "base/file.h"
#include "output/format.h"
#include "state/output_names.h"
#include "state/record.h"

/* Small outputs go to the disk together, which takes a fraction of the time of one after another. */
enum { MAX_WAITING = 32, MAX_WAIT_SIZE = 1 << 20 };

typedef struct output_dir {
    blc_stage stage;
    const blc_options *options;
    blc_report *report;
    blc_ledger ledger;
    blc_output_names names;
    uint64_t history; /* a sum of the setting and of all input so far */
    bool repeatable;  /* the sum covers the whole setting */

    /* The open input. */
    const blc_source *source;
    uint64_t input_causes;

    /* The open log. It has no format if its output is finished. */
    blc_stage *format;
    blc_buffer path;
    blc_draft draft;
    blc_outcome outcome;
    bool worth_recording;

    /* Finished outputs that have no name yet, and how much of the logs has gone by meanwhile. */
    blc_draft waiting[MAX_WAITING];
    size_t waiting_count;
    uint64_t wait_size;
} output_dir;

static blc_status write_output(void *context, blc_bytes bytes, blc_report *report)
{
    output_dir *self = context;
    self->outcome.size += bytes.size;
    self->outcome.sum = blc_sum_bytes(self->outcome.sum, bytes);
    return blc_write_all(self->draft.fd, bytes, self->draft.path, report);
}

static void drop_output(output_dir *self)
{
    if (self->format)
        self->format->free(self->format);
    self->format = NULL;
    blc_draft_discard(&self->draft);
}

static blc_status publish_waiting(blc_stage *stage)
{
    output_dir *self = (output_dir *)stage;
    size_t count = self->waiting_count;
    self->waiting_count = self->wait_size = 0;
    return blc_drafts_publish(self->waiting, count, self->report);
}

/* The ledger comes first, so that a kill never leaves a finished output that it does not know. */
static blc_status end_output(output_dir *self)
{
    if (!self->format)
        return BLC_OK;
    blc_status status = self->format->finish(self->format, true);
    if (status == BLC_OK && self->worth_recording)
        status = blc_ledger_add(&self->ledger, self->outcome, self->report);
    if (status == BLC_OK) {
        self->waiting[self->waiting_count++] = self->draft;
        self->draft = (blc_draft){0};
    }
    drop_output(self);
    BLC_TRY(status);
    bool due = self->waiting_count == MAX_WAITING || self->wait_size >= MAX_WAIT_SIZE;
    return due ? publish_waiting(&self->stage) : BLC_OK;
}

/* People call the text of mysqlbinlog bin.000001.sql too. A link is replaced, not followed. */
static blc_status clear_the_way(output_dir *self, const char *path)
{
    const blc_options *options = self->options;
    struct stat old;
    if (lstat(path, &old) != 0)
        return BLC_OK;
    if (blc_input_holds_logs(path) || blc_file_is_among(path, &options->from_dump, 1) ||
        blc_file_is_among(path, options->schemas.items, options->schemas.count))
        return blc_fail_at(self->report, BLC_REFUSED, (blc_place){.path = path},
                           "an output would replace this log or dump; choose another directory");
    return S_ISREG(old.st_mode) || unlink(path) == 0 ? BLC_OK : blc_fail_errno(self->report, path, "replace");
}

static blc_status start_output(output_dir *self)
{
    const blc_source *source = self->source;
    BLC_TRY(end_output(self));
    BLC_TRY(blc_output_names_next(&self->names, self->options, source->name, &self->path, self->report));
    const char *path = blc_buffer_text(&self->path);
    self->outcome = (blc_outcome){.causes = blc_sum_text(self->input_causes, blc_base_name(path))};
    self->worth_recording = self->repeatable && source->stamp != 0;
    if (self->worth_recording && blc_ledger_confirms(&self->ledger, self->outcome.causes, path))
        return BLC_OK;

    BLC_TRY(clear_the_way(self, path));
    BLC_TRY(blc_draft_open(&self->draft, path, source->mode | S_IRUSR | S_IWUSR, self->report));
    return blc_format_new(&self->format, self->options, (blc_writer){write_output, self}, self->report);
}

static blc_status mark(blc_stage *stage, const blc_event *event)
{
    output_dir *self = (output_dir *)stage;
    if (event->kind == BLC_EVENT_LOG_START)
        BLC_TRY(start_output(self));
    return self->format ? blc_stage_mark(self->format, event) : BLC_OK;
}

/* A script with LOAD DATA needs other files too, by their full paths, which the ledger does not vouch for. */
static blc_status look_for_load(void *context, blc_event *event)
{
    output_dir *self = context;
    if (event->kind == BLC_EVENT_STATEMENT && event->statement == BLC_SQL_LOAD && !event->log->from_text)
        self->worth_recording = false;
    return BLC_OK;
}

static blc_status take(blc_stage *stage, blc_transaction *transaction)
{
    output_dir *self = (output_dir *)stage;
    self->wait_size += transaction->info.size;
    if (self->waiting_count > 0 && self->wait_size >= MAX_WAIT_SIZE)
        BLC_TRY(publish_waiting(stage));
    if (!self->format)
        return BLC_OK;
    if (self->worth_recording)
        BLC_TRY(blc_spool_each(&transaction->events, look_for_load, self, self->report));
    return self->format->take(self->format, transaction);
}

static blc_status finish(blc_stage *stage, bool complete)
{
    output_dir *self = (output_dir *)stage;
    blc_status status = complete ? end_output(self) : BLC_OK;
    drop_output(self);
    BLC_TRY(publish_waiting(stage));
    return status;
}

static void free_output_dir(blc_stage *stage)
{
    output_dir *self = (output_dir *)stage;
    drop_output(self);
    for (size_t i = 0; i < self->waiting_count; i++)
        blc_draft_discard(&self->waiting[i]);
    blc_ledger_close(&self->ledger);
    blc_output_names_free(&self->names);
    blc_buffer_free(&self->path);
    free(self);
}

static void depend_on_files(output_dir *self, const char *const *paths, size_t count)
{
    uint64_t stamp = blc_input_stamp(paths, count);
    self->history = blc_sum_number(self->history, stamp);
    self->repeatable &= stamp != 0;
}

/* The local zone, by its offset in each month of the years that a log can have. */
static void depend_on_time_zone(output_dir *self)
{
    enum { MONTH = 30 * 24 * 60 * 60 };
    struct tm local;
    for (int64_t moment = 0; moment < UINT32_MAX; moment += MONTH)
        if (localtime_r(&(time_t){(time_t)moment}, &local))
            self->history = blc_sum_number(self->history, (uint64_t)local.tm_gmtoff);
}

static void depend_on_setting(output_dir *self)
{
    const blc_options *options = self->options;
    self->repeatable = true;
    self->history = blc_options_sum(blc_sum_text(0, PACKAGE_VERSION), options);
    depend_on_files(self, options->schemas.items, options->schemas.count);
    if (options->from_dump)
        depend_on_files(self, &options->from_dump, 1);
    if (options->stop_position) /* it counts in whichever log is the last */
        depend_on_files(self, options->inputs.items, options->inputs.count);
    if (options->start_datetime || options->stop_datetime)
        depend_on_time_zone(self);
}

/* File times move in ticks. Once one has passed, a change to an input cannot get the time of the last. */
static void outlast_a_tick(void)
{
    struct timespec tick;
    if (clock_getres(CLOCK_REALTIME_COARSE, &tick) == 0)
        (void)nanosleep(&tick, NULL);
}

blc_status blc_output_dir_new(blc_stage **stage, const blc_options *options, blc_report *report)
{
    output_dir *self = malloc(sizeof *self);
    if (!self)
        return blc_fail_memory(report);
    *self = (output_dir){
        .stage =
            {.take = take, .mark = mark, .flush = publish_waiting, .finish = finish, .free = free_output_dir},
        .options = options,
        .report = report,
    };
    *stage = &self->stage;
    if (mkdir(options->output_dir, ACCESSPERMS) != 0 && errno != EEXIST)
        return blc_fail_errno(report, options->output_dir, "create");
    outlast_a_tick();
    depend_on_setting(self);
    return blc_ledger_open(&self->ledger, options->output_dir, report);
}

void blc_output_dir_open_input(blc_stage *stage, const blc_source *source)
{
    output_dir *self = (output_dir *)stage;
    self->source = source;
    self->history = blc_sum_text(self->history, source->name);
    self->input_causes = blc_sum_text(blc_sum_number(self->history, source->stamp), source->path);
}

/* Only now has a compressor's checksum vouched for the log. */
blc_status blc_output_dir_close_input(blc_stage *stage)
{
    return end_output((output_dir *)stage);
}

void blc_output_dir_depend_on(blc_stage *stage, blc_bytes bytes)
{
    output_dir *self = (output_dir *)stage;
    self->history = blc_sum_bytes(self->history, bytes);
}

void blc_output_dir_foresee(blc_stage *stage, const blc_event *event)
{
    output_dir *self = (output_dir *)stage;
    if (event->kind == BLC_EVENT_STATEMENT && !blc_statement_changes_data(event->statement) &&
        !blc_statement_is_control(event->statement)) {
        self->history = blc_sum_text(self->history, event->session->settings.database);
        self->history = blc_sum_bytes(blc_sum_number(self->history, event->time.seconds), event->data);
    }
}

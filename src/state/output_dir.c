#include "state/output_dir.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/checksum.h"
#include "base/file.h"
#include "output/format.h"
#include "state/protect.h"

#define PAST_STOP ".past-stop"

/* Small outputs go to the disk together, which takes a fraction of the time of one after another. */
enum { MAX_WAITING = 32, MAX_WAIT_SIZE = 1 << 20 };

typedef struct output_dir {
    blc_stage stage;
    const blc_options *options;
    blc_report *report;
    blc_output_planner planner;

    /* The open log, whose plan is the oldest. It has no format if its output is finished. */
    blc_output_plan *plan;
    blc_stage *format;
    blc_draft draft;
    bool has_nameless, has_ended;

    /* Finished outputs that have no name yet, and how much of the logs has gone by meanwhile. */
    blc_draft waiting[MAX_WAITING];
    size_t waiting_count;
    uint64_t wait_size;
} output_dir;

static blc_status write_output(void *context, blc_bytes bytes, blc_report *report)
{
    output_dir *self = context;
    blc_outcome *outcome = &self->plan->outcome;
    outcome->size += bytes.size;
    outcome->sum = blc_sum_bytes(outcome->sum, bytes);
    return blc_write_all(self->draft.fd, bytes, self->draft.path, report);
}

static void drop_output(output_dir *self)
{
    if (self->format)
        self->format->free(self->format);
    blc_draft_discard(&self->draft);
    if (self->plan)
        blc_planner_drop_oldest(&self->planner);
    self->format = NULL;
    self->plan = NULL;
}

static blc_status publish_waiting(blc_stage *stage)
{
    output_dir *self = (output_dir *)stage;
    size_t count = self->waiting_count;
    self->waiting_count = self->wait_size = 0;
    return blc_drafts_publish(self->waiting, count, self->report);
}

/* The record comes first, so that a kill never leaves a finished output that it does not know. */
static blc_status accept_output(output_dir *self)
{
    BLC_TRY(blc_dir_record_add(&self->planner.record, &self->plan->outcome, self->report));
    self->waiting[self->waiting_count++] = self->draft;
    self->draft = (blc_draft){0};
    return BLC_OK;
}

/* The new output does not replace a better one of the same log. That stays if it has the same changes. */
static blc_status weigh_output(output_dir *self)
{
    const blc_output_plan *plan = self->plan;
    const blc_outcome *earlier = plan->earlier, *now = &plan->outcome;
    blc_place place = {.path = plan->path.data};
    if (earlier && plan->read_to_end && now->end < earlier->end)
        return blc_fail_at(self->report, BLC_REFUSED, place,
                           "this was made from a longer copy of %s; give that copy, or remove this file",
                           plan->log->path);
    if (!earlier || !self->has_nameless || !plan->may_know_less || plan->nameless <= earlier->nameless)
        return accept_output(self);
    if (now->options != earlier->options || now->end != earlier->end)
        return blc_fail_at(
            self->report, BLC_REFUSED, place,
            "this has column names that the run no longer knows; give the earlier logs or their "
            "definitions (--schema), or remove this file");
    blc_note(self->report, place, "this stays as it is: it has column names that the run no longer knows");
    blc_outcome kept = *earlier;
    kept.causes = now->causes;
    return blc_dir_record_add(&self->planner.record, &kept, self->report);
}

static blc_status end_output(output_dir *self)
{
    blc_status status = self->format ? self->format->finish(self->format, true) : BLC_OK;
    if (self->format && status == BLC_OK)
        status = weigh_output(self);
    drop_output(self);
    BLC_TRY(status);
    bool due = self->waiting_count == MAX_WAITING || self->wait_size >= MAX_WAIT_SIZE;
    return due ? publish_waiting(&self->stage) : BLC_OK;
}

/* People call the text of mysqlbinlog bin.000001.sql too. A link is replaced, not followed. */
static blc_status clear_the_way(output_dir *self, const char *path)
{
    struct stat old;
    const char *victim = blc_precious_to_script(self->options, path);
    if (victim)
        return blc_fail_at(self->report, BLC_REFUSED, (blc_place){.path = path},
                           "an output would replace %s; choose another directory", victim);
    return lstat(path, &old) != 0 || S_ISREG(old.st_mode) || unlink(path) == 0
               ? BLC_OK
               : blc_fail_errno(self->report, path, "replace");
}

static blc_status start_output(output_dir *self)
{
    const blc_output_plan *plan = self->plan = self->planner.oldest;
    self->has_nameless = self->has_ended = false;
    if (plan->is_finished)
        return BLC_OK;
    BLC_TRY(clear_the_way(self, plan->path.data));
    BLC_TRY(blc_draft_open(&self->draft, plan->path.data, plan->mode | S_IRUSR | S_IWUSR, self->report));
    return blc_format_new(&self->format, self->options, (blc_writer){write_output, self}, self->report);
}

/* Goes on to the output of `log`, or with NULL past the last. A log that the selection has left out whole
 * gets an empty one. */
static blc_status move_to(output_dir *self, const blc_log *log)
{
    do {
        BLC_TRY(end_output(self));
        if (self->planner.oldest)
            BLC_TRY(start_output(self));
    } while (self->plan && self->plan->log != log);
    return BLC_OK;
}

static blc_status mark(blc_stage *stage, const blc_event *event)
{
    output_dir *self = (output_dir *)stage;
    if (event->kind == BLC_EVENT_LOG_START)
        BLC_TRY(move_to(self, event->log));
    self->has_ended = event->kind == BLC_EVENT_LOG_END;
    return self->format ? blc_stage_mark(self->format, event) : BLC_OK;
}

static blc_status look_at_event(void *context, blc_event *event)
{
    output_dir *self = context;
    self->has_nameless |= event->kind == BLC_EVENT_ROWS && event->table->origin == BLC_NAMES_UNKNOWN;
    /* Such a script needs other files too, by their full paths, which the record does not vouch for. */
    if (event->kind == BLC_EVENT_STATEMENT && event->statement == BLC_SQL_LOAD && !event->log->from_text)
        self->plan->outcome.causes = self->plan->outcome.own_causes = 0;
    return BLC_OK;
}

static blc_status take(blc_stage *stage, blc_transaction *transaction)
{
    output_dir *self = (output_dir *)stage;
    if (!self->plan)
        return blc_fail(self->report, BLC_REFUSED,
                        "--output-dir cannot tell which log this transaction is of");
    self->wait_size += transaction->info.size;
    if (self->waiting_count > 0 && self->wait_size >= MAX_WAIT_SIZE)
        BLC_TRY(publish_waiting(stage));
    if (!self->format)
        return BLC_OK;
    BLC_TRY(blc_spool_each(&transaction->events, look_at_event, self, self->report));
    return self->format->take(self->format, transaction);
}

/* It is not deleted, since its log may be gone. */
static blc_status set_aside(output_dir *self, const char *name, size_t *count)
{
    blc_buffer from = {0}, to = {0};
    blc_buffer_printf(&from, "%s/%s", self->options->output_dir, name);
    blc_buffer_printf(&to, "%s/" PAST_STOP "/", self->options->output_dir);
    const char *path = blc_buffer_text(&from);
    blc_status status = BLC_OK;
    if (!blc_precious_to_script(self->options, path)) {
        (void)mkdir(blc_buffer_text(&to), ACCESSPERMS);
        blc_buffer_add_text(&to, name);
        if (rename(path, blc_buffer_text(&to)) == 0) {
            ++*count;
            status = blc_sync_name(to.data, self->report);
        } else if (errno != ENOENT || from.failed || to.failed) { /* another run may have been quicker */
            status = blc_fail_errno(self->report, path, "move it to " PAST_STOP);
        }
    }
    if (status == BLC_OK && *count > 0)
        status = blc_sync_name(path, self->report);
    blc_buffer_free(&from);
    blc_buffer_free(&to);
    return status;
}

/* Whoever runs all scripts of the directory must not run on past the stop. */
static blc_status set_later_outputs_aside(output_dir *self)
{
    const char *directory = self->options->output_dir;
    const blc_output_names *names = &self->planner.names;
    struct dirent **items;
    int item_count = scandir(directory, &items, NULL, NULL);
    if (item_count < 0)
        return blc_fail_errno(self->report, directory, "read");
    blc_status status = BLC_OK;
    size_t count = 0;
    for (int i = 0; i < item_count; i++) {
        if (status == BLC_OK && blc_output_names_is_later(names, self->options, items[i]->d_name))
            status = set_aside(self, items[i]->d_name, &count);
        free(items[i]);
    }
    free(items);
    if (count > 0)
        blc_note(self->report, BLC_NOWHERE,
                 "an earlier run left outputs of logs after the stop (%zu); they are now in %s/" PAST_STOP,
                 count, directory);
    return status;
}

static blc_status finish(blc_stage *stage, bool complete)
{
    output_dir *self = (output_dir *)stage;
    blc_status status = complete ? move_to(self, NULL) : BLC_OK;
    if (complete && status == BLC_OK && self->planner.stopped)
        status = set_later_outputs_aside(self);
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
    blc_planner_close(&self->planner);
    free(self);
}

static blc_status make_directory(const char *path, blc_report *report)
{
    if (mkdir(path, ACCESSPERMS) != 0)
        return errno == EEXIST ? BLC_OK : blc_fail_errno(report, path, "create");
    char *real = realpath(path, NULL);
    blc_status status = real ? blc_sync_name(real, report) : blc_fail_errno(report, path, "create");
    free(real);
    return status;
}

blc_status blc_output_dir_new(blc_stage **stage, blc_output_planner **planner, const blc_options *options,
                              blc_report *report)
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
    *planner = &self->planner;
    BLC_TRY(make_directory(options->output_dir, report));
    return blc_planner_open(&self->planner, options, report);
}

/* Only now has a compressor's checksum vouched for the log. */
blc_status blc_output_dir_close_input(blc_stage *stage)
{
    output_dir *self = (output_dir *)stage;
    return self->has_ended ? end_output(self) : BLC_OK;
}

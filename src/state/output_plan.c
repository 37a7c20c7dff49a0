#include "config.h"

#include "state/output_plan.h"

#include <stdlib.h>
#include <time.h>

#include "base/checksum.h"
#include "base/file.h"
#include "stage/link.h"

typedef struct planner_stage {
    blc_link link;
    blc_output_planner *planner;
} planner_stage;

static uint64_t sum_files(blc_output_planner *self, uint64_t sum, blc_strings paths)
{
    uint64_t stamp = blc_input_stamp(paths.items, paths.count);
    self->repeatable &= stamp != 0;
    return blc_sum_number(sum, stamp);
}

/* The local zone, by its offset in each month of the years that a log can have. */
static uint64_t sum_time_zone(uint64_t sum)
{
    enum { MONTH = 30 * 24 * 60 * 60 };
    struct tm local;
    for (int64_t time = 0; time < UINT32_MAX; time += MONTH)
        if (localtime_r(&(time_t){(time_t)time}, &local))
            sum = blc_sum_number(sum, (uint64_t)local.tm_gmtoff);
    return sum;
}

/* File times move in ticks. Once one has passed, a change to an input cannot get the time of the last. */
static void outlast_a_tick(void)
{
    struct timespec tick;
    if (clock_getres(CLOCK_REALTIME_COARSE, &tick) == 0)
        (void)nanosleep(&tick, NULL);
}

blc_status blc_planner_open(blc_output_planner *self, const blc_options *options, blc_report *report)
{
    *self = (blc_output_planner){.options = options, .report = report, .repeatable = true};
    outlast_a_tick();
    blc_options others = *options;
    others.schemas = (blc_strings){0};
    uint64_t sum = blc_options_sum(0, &others);
    if (options->from_dump)
        sum = sum_files(self, sum, (blc_strings){&others.from_dump, 1});
    if (options->start_position || options->stop_position) /* a number counts in the first or last log */
        sum = sum_files(self, sum, options->inputs);
    self->common.options = options->start_datetime || options->stop_datetime ? sum_time_zone(sum) : sum;
    self->common.schemas = sum_files(self, 0, options->schemas);
    return blc_dir_record_open(&self->record, options->output_dir, report);
}

void blc_planner_drop_oldest(blc_output_planner *self)
{
    blc_output_plan *plan = self->oldest;
    if (!(self->oldest = plan->next))
        self->newest = NULL;
    blc_release(plan->log);
    blc_buffer_free(&plan->path);
    free(plan);
}

void blc_planner_close(blc_output_planner *self)
{
    while (self->oldest)
        blc_planner_drop_oldest(self);
    blc_dir_record_close(&self->record);
    blc_output_names_free(&self->names);
    free(self->logs);
}

void blc_planner_open_input(blc_output_planner *self, const blc_source *source)
{
    self->source = source;
    self->history_before = self->history = blc_sum_text(self->history, source->name);
}

void blc_planner_depend_on(blc_output_planner *self, blc_bytes bytes)
{
    self->history = blc_sum_bytes(self->history, bytes);
}

void blc_planner_foresee(blc_output_planner *self, const blc_event *event)
{
    if (event->kind == BLC_EVENT_STATEMENT && !blc_statement_changes_data(event->statement) &&
        !blc_statement_is_control(event->statement)) {
        self->foresight = blc_sum_text(self->foresight, event->session->settings.database);
        self->foresight = blc_sum_bytes(blc_sum_number(self->foresight, event->time.seconds), event->data);
    }
}

static bool has_read(const blc_output_planner *self, uint64_t log)
{
    for (size_t i = 0; i < self->log_count; i++)
        if (self->logs[i] == log)
            return true;
    return false;
}

static void sum_causes(const blc_output_planner *self, blc_outcome *outcome)
{
    const uint64_t parts[] = {outcome->log, outcome->options, outcome->schemas, self->foresight,
                              self->source->stamp};
    if (!self->repeatable || self->source->stamp == 0)
        return;
    outcome->own_causes = blc_sum_text(blc_sum_text(0, PACKAGE_VERSION), self->source->path);
    for (size_t i = 0; i < BLC_COUNT(parts); i++)
        outcome->own_causes = blc_sum_number(outcome->own_causes, parts[i]);
    outcome->causes = blc_sum_number(outcome->own_causes, self->history_before);
}

/* An output that was made from logs which are gone now is better than any that can be made without them. */
static void look_at_earlier(const blc_output_planner *self, blc_output_plan *plan)
{
    const blc_outcome *now = &plan->outcome,
                      *earlier = blc_dir_record_find(&self->record, now, plan->path.data);
    if (!(plan->earlier = earlier))
        return;
    bool purged = !has_read(self, earlier->first_log);
    plan->is_finished = now->causes != 0 && (earlier->causes == now->causes ||
                                             (purged && earlier->own_causes == now->own_causes));
    plan->may_know_less = purged || !self->repeatable || earlier->schemas != now->schemas;
}

static blc_status plan_log(blc_output_planner *self, const blc_event *start)
{
    blc_output_plan *plan = calloc(1, sizeof *plan);
    if (!plan || !BLC_ARRAY_GROW(self->logs, self->log_count, self->log_capacity)) {
        free(plan);
        return blc_fail_memory(self->report);
    }
    *(self->newest ? &self->newest->next : &self->oldest) = plan;
    self->newest = plan;
    plan->log = blc_retain(start->log);
    plan->mode = self->source->mode;
    BLC_TRY(
        blc_output_names_next(&self->names, self->options, self->source->name, &plan->path, self->report));

    blc_outcome *outcome = &plan->outcome;
    *outcome = self->common;
    outcome->log = blc_sum_number(blc_sum_text(0, blc_base_name(plan->path.data)),
                                  (uint64_t)start->server_id << 32 | start->time.seconds);
    self->logs[self->log_count++] = outcome->log;
    outcome->first_log = self->logs[0];
    sum_causes(self, outcome);
    look_at_earlier(self, plan);
    return BLC_OK;
}

static blc_status pass_on(blc_output_planner *self, blc_status status)
{
    self->stopped |= status == BLC_STOPPED;
    if (status == BLC_STOPPED)
        BLC_TRY(blc_output_names_add_unread(&self->names, self->options->inputs, self->report));
    return status;
}

static blc_status mark(blc_stage *stage, const blc_event *event)
{
    blc_output_planner *self = ((planner_stage *)stage)->planner;
    if (event->kind == BLC_EVENT_LOG_START)
        BLC_TRY(plan_log(self, event));
    blc_output_plan *plan = self->newest;
    if (event->kind == BLC_EVENT_LOG_END && plan) {
        plan->read_to_end = true;
        plan->outcome.end = event->position > plan->outcome.end ? event->position : plan->outcome.end;
    }
    return pass_on(self, blc_link_mark(stage, event));
}

static blc_status count_nameless(void *count, blc_event *event)
{
    *(uint64_t *)count += event->kind == BLC_EVENT_ROWS && event->table->origin == BLC_NAMES_UNKNOWN;
    return BLC_OK;
}

static blc_status take(blc_stage *stage, blc_transaction *transaction)
{
    blc_output_planner *self = ((planner_stage *)stage)->planner;
    blc_output_plan *plan = self->newest;
    if (plan && !plan->is_finished) {
        BLC_TRY(blc_spool_each(&transaction->events, count_nameless, &plan->outcome.nameless, self->report));
        plan->outcome.end = transaction->info.end_position;
        if (plan->earlier && plan->outcome.end <= plan->earlier->end)
            plan->nameless = plan->outcome.nameless;
    }
    return pass_on(self, blc_link_take(stage, transaction));
}

blc_stage *blc_planner_stage(blc_output_planner *planner, blc_stage *next)
{
    planner_stage *self = blc_link_new(sizeof *self, next, planner->report);
    if (!self)
        return NULL;
    self->planner = planner;
    self->link.stage.take = take;
    self->link.stage.mark = mark;
    return &self->link.stage;
}

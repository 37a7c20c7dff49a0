#include "output/json/lines.h"

#include "output/format_stage.h"
#include "output/json/json_rows.h"

/* A row of two bytes can become a line of a thousand, so a batch also ends at a guess of its output.
 * One that a single event takes far past that is not left in flight with others. */
enum { BATCH_OUTPUT = 2 << 20, HEAVY_OUTPUT = 6 << 20, LINE_OVERHEAD = 200 };

typedef struct lines {
    blc_format_stage format;
    blc_report *report;
    blc_json_flavor flavor;
    uint64_t expected_output; /* of the current batch */
    bool warned_of_statements;

    const blc_transaction_info *info;
    bool introduced;      /* the current batch has the transaction's info */
    size_t original_size; /* of the start of the statement behind the rows that follow; 0 if there is none */
    uint8_t original[BLC_REPEATED_SQL_SIZE + 1];
} lines;

static blc_status introduce(lines *self)
{
    self->introduced = true;
    BLC_TRY(blc_format_stage_add_info(&self->format, self->info));
    if (BLC_LIKELY(self->original_size == 0))
        return BLC_OK;
    blc_event original = {
        .kind = BLC_EVENT_ORIGINAL, .log = self->info->log, .data = {self->original, self->original_size}};
    return blc_format_stage_add(&self->format, &original, BLC_MARK_REPEATED);
}

static blc_status add_change(lines *self, const blc_event *event, unsigned marks)
{
    BLC_TRY(blc_format_stage_add(&self->format, event, marks));
    if (BLC_LIKELY(!blc_pipeline_is_full(&self->format.pipeline) && self->expected_output < BATCH_OUTPUT))
        return BLC_OK;
    bool heavy = self->expected_output > HEAVY_OUTPUT;
    self->introduced = false;
    self->expected_output = 0;
    return heavy ? blc_pipeline_drain(&self->format.pipeline) : blc_pipeline_submit(&self->format.pipeline);
}

static blc_status take_rows(lines *self, const blc_event *event)
{
    size_t original_size = self->original_size;
    if (event->flags & BLC_ENDS_STATEMENT)
        self->original_size = 0;
    if (!blc_event_lasts(event))
        return BLC_OK;
    const blc_json_plan *plan = blc_json_plan_of(event->table, self->flavor);
    if (!plan)
        return blc_fail_memory(self->report);
    uint64_t most_rows = (uint32_t)event->data.size / (uint32_t)plan->smallest_row;
    self->expected_output += most_rows * (LINE_OVERHEAD + plan->names.size + plan->key_size + original_size);
    return add_change(self, event, original_size ? BLC_MARK_HAS_ORIGINAL : 0);
}

static blc_status take_statement(lines *self, const blc_event *event)
{
    blc_statement_kind kind = event->statement;
    self->original_size = 0;
    if (kind == BLC_SQL_SAVEPOINT || kind == BLC_SQL_ROLLBACK_TO || kind == BLC_SQL_RELEASE)
        return BLC_OK;
    if (self->flavor != BLC_FLAVOR_TH2 || !blc_statement_changes_data(kind))
        return add_change(self, event, 0);
    if (self->warned_of_statements)
        return BLC_OK;
    self->warned_of_statements = true;
    return blc_tolerate(self->report, BLC_ALLOW_LOSSY, blc_event_place(event),
                        "--format=th2 has no message for '%.*s', which is logged as a statement; "
                        "--format=json shows those, and --table leaves out other tables",
                        BLC_SHOW(event->data));
}

static blc_status take_event(void *context, blc_event *event)
{
    lines *self = context;
    if (!self->introduced)
        BLC_TRY(introduce(self));
    if (event->kind == BLC_EVENT_ROWS)
        return take_rows(self, event);
    if (event->kind == BLC_EVENT_STATEMENT)
        return take_statement(self, event);
    if (event->kind != BLC_EVENT_ORIGINAL || self->flavor == BLC_FLAVOR_TH2)
        return BLC_OK;
    self->original_size = event->data.size < sizeof self->original ? event->data.size : sizeof self->original;
    memcpy(self->original, event->data.data, self->original_size);
    return blc_format_stage_add(&self->format, event, 0);
}

static blc_status take(blc_stage *stage, blc_transaction *transaction)
{
    lines *self = (lines *)stage;
    self->info = &transaction->info;
    self->introduced = false;
    self->original_size = 0;
    BLC_TRY(blc_spool_each(&transaction->events, take_event, self, self->report));
    return blc_pipeline_is_full(&self->format.pipeline) ? blc_pipeline_submit(&self->format.pipeline)
                                                        : BLC_OK;
}

blc_status blc_lines_new(blc_stage **stage, const blc_options *options, blc_writer writer, blc_report *report)
{
    bool th2 = options->format == BLC_FORMAT_TH2;
    BLC_TRY(blc_format_stage_new(stage, sizeof(lines), th2 ? blc_th2_renderer() : blc_json_renderer(), writer,
                                 options, report));
    lines *self = (lines *)*stage;
    self->format.stage.take = take;
    self->report = report;
    self->flavor = th2 ? BLC_FLAVOR_TH2 : BLC_FLAVOR_JSON;
    return BLC_OK;
}

#include "output/readable/diff.h"

#include "output/format_stage.h"
#include "output/readable/changes.h"

/* An original is only a caption for its rows; a logged statement is the change itself. */
enum { SHOWN_ORIGINAL = 200, SHOWN_STATEMENT = BLC_MOST_SHOWN_SQL };

/* Of the events in a batch. It is small because a NULL is one bit in the log, and a line here. */
enum { BATCH_DATA = 96 << 10 };

void blc_diff_add_heading(blc_buffer *out, const blc_palette *palette, const char *lead,
                          const blc_transaction_info *info)
{
    blc_buffer_add(out, palette->bold);
    blc_buffer_add_text(out, lead);
    blc_add_transaction_name(out, info, ' ');
    blc_buffer_add(out, palette->plain);
    BLC_ADD(out, "\n");
}

void blc_diff_add_original(blc_buffer *out, const blc_palette *palette, blc_bytes sql)
{
    blc_buffer_add(out, palette->dim);
    BLC_ADD(out, "  > ");
    blc_add_statement_start(out, sql, SHOWN_ORIGINAL);
    blc_buffer_add(out, palette->plain);
    BLC_ADD(out, "\n");
}

static void add_statement(blc_change_writer *writer, blc_buffer *out, const blc_palette *palette,
                          const blc_event *event)
{
    const char *database = event->session->settings.database;
    BLC_ADD(out, "  ");
    blc_add_painted(out, palette, palette->accent, BLC_LITERAL("statement"));
    if (database[0]) {
        BLC_ADD(out, " in ");
        blc_add_escaped(out, blc_bytes_of(database), false);
    }
    blc_buffer_add(out, event->flags & BLC_ROLLED_BACK ? BLC_LITERAL(", rolled back: ") : BLC_LITERAL(": "));
    blc_plain_value_read_sql(&writer->new, event);
    blc_add_statement_start(out, writer->new.bytes, SHOWN_STATEMENT);
    BLC_ADD(out, "\n");
}

static blc_status render(const blc_options *options, void *scratch, blc_batch *batch, blc_report *report)
{
    const blc_palette *palette = blc_palette_for(options->colour);
    blc_change_layout layout = options->colour ? BLC_LAYOUT_COLOURED : BLC_LAYOUT_LINES;
    blc_buffer *out = &batch->out;
    size_t offset = 0;
    for (blc_event *event; (event = blc_records_next(&batch->events.records, &offset));) {
        blc_status status = BLC_OK;
        if (event->kind == BLC_EVENT_TRANSACTION)
            blc_diff_add_heading(out, palette, "", (const void *)event->data.data);
        else if (event->kind == BLC_EVENT_ORIGINAL)
            blc_diff_add_original(out, palette, event->data);
        else if (event->kind == BLC_EVENT_STATEMENT)
            add_statement(scratch, out, palette, event);
        else if (BLC_UNLIKELY((status = blc_add_changes(scratch, out, event, layout, report)) != BLC_OK))
            return blc_locate(report, status, blc_event_place(event));
    }
    return BLC_OK;
}

static void free_scratch(void *scratch)
{
    blc_change_writer_free(scratch);
}

typedef struct differ {
    blc_format_stage format;
    const blc_transaction_info *unwritten; /* the transaction, until it has its heading */
    size_t batch_data;
    bool noted_names;
} differ;

static blc_status take_event(void *context, blc_event *event)
{
    differ *self = context;
    blc_pipeline *pipeline = &self->format.pipeline;
    if (event->kind == BLC_EVENT_STATEMENT ? blc_statement_is_control(event->statement)
                                           : event->kind == BLC_EVENT_LOAD_BLOCK || !blc_event_lasts(event))
        return BLC_OK;
    if (event->kind == BLC_EVENT_ROWS && event->table->origin == BLC_NAMES_UNKNOWN && !self->noted_names) {
        self->noted_names = true;
        blc_note_unknown_names(pipeline->report, event);
    }
    if (self->unwritten)
        BLC_TRY(blc_format_stage_add_info(&self->format, self->unwritten));
    self->unwritten = NULL;
    BLC_TRY(blc_format_stage_add(&self->format, event, 0));
    self->batch_data += event->data.size;
    if (BLC_LIKELY(self->batch_data < BATCH_DATA && !blc_pipeline_is_full(pipeline)))
        return BLC_OK;
    self->batch_data = 0;
    return blc_pipeline_submit(pipeline);
}

static blc_status take(blc_stage *stage, blc_transaction *transaction)
{
    differ *self = (differ *)stage;
    self->unwritten = &transaction->info;
    return blc_spool_each(&transaction->events, take_event, self, self->format.pipeline.report);
}

blc_status blc_diff_new(blc_stage **stage, const blc_options *options, blc_writer writer, blc_report *report)
{
    blc_renderer renderer = {
        .render = render, .scratch_size = sizeof(blc_change_writer), .free_scratch = free_scratch};
    BLC_TRY(blc_format_stage_new(stage, sizeof(differ), renderer, writer, options, report));
    (*stage)->take = take;
    return BLC_OK;
}

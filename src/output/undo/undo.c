#include "output/undo/undo.h"

#include <stdlib.h>

#include "output/script/annotate.h"
#include "output/script/row_statements.h"
#include "output/script/settings.h"
#include "output/undo/frame.h"
#include "output/undo/review.h"

/* Of the rows in a batch. It is small because checks can make their SQL forty times as large. */
enum { BATCH_DATA = 64 << 10 };

/* A batch keeps its tables alive, so a new one counts as so much data for each column. */
enum { NEW_COLUMN_DATA = 16 };

/* In the order of the script. */
enum { IN_TRANSACTION, ORPHAN_CHECKS, AFTER_COMMIT, PART_COUNT };

/* A part of the script. It is made back to front: whatever is added comes out before all that it has. It
 * starts and ends under the settings of rows without flags. */
typedef struct part {
    blc_pipeline pipeline; /* open once the part has rows */
    blc_spool batches;     /* of output; the pipeline's until it is drained */
    size_t batch_data;
    unsigned row_settings;             /* the flags of the latest rows */
    bool in_statement, in_transaction; /* it has rows of the current one */
} part;

typedef struct undo {
    blc_stage stage;
    const blc_options *options;
    blc_report *report;
    blc_writer writer;
    blc_style style;
    blc_undo_review review;
    part parts[PART_COUNT];
    blc_buffer text;
    blc_buffer original; /* the comment for the current statement */
} undo;

static blc_status spool_batch(void *batches, blc_bytes output, blc_report *report)
{
    return blc_spool_add(batches, &(blc_event){.kind = BLC_EVENT_TEXT, .data = output}, report);
}

static blc_status add_event(undo *self, part *to, const blc_event *event)
{
    if (!blc_pipeline_add(&to->pipeline, event))
        return blc_fail_memory(self->report);
    to->batch_data += event->data.size;
    if (BLC_LIKELY(to->batch_data < BATCH_DATA) && !blc_pipeline_is_full(&to->pipeline))
        return BLC_OK;
    to->batch_data = 0;
    return blc_pipeline_submit(&to->pipeline);
}

static blc_status add_text(undo *self, part *to, const blc_buffer *text)
{
    BLC_TRY(blc_buffer_status(text, self->report));
    return add_event(self, to, &(blc_event){.kind = BLC_EVENT_TEXT, .data = blc_buffer_bytes(text)});
}

/* Adds what leads from the settings for `flags` to those of the rows that the part has. */
static blc_status change_settings(undo *self, part *to, unsigned flags)
{
    blc_settings settings = {0};
    blc_settings_for_rows(&self->text, self->style, &settings, flags);
    self->text.size = 0;
    blc_settings_for_rows(&self->text, self->style, &settings, to->row_settings);
    blc_undo_record_error(&self->text, self->style);
    to->row_settings = flags;
    return add_text(self, to, &self->text);
}

static blc_status add_rows(undo *self, part *to, const blc_event *event)
{
    if (BLC_UNLIKELY(!to->pipeline.workers))
        BLC_TRY(blc_pipeline_open(&to->pipeline, blc_undo_renderer(blc_undo_review_finding, &self->review),
                                  (blc_writer){spool_batch, &to->batches}, self->options, self->report));
    unsigned flags = event->flags & BLC_ROW_SETTING_FLAGS;
    if (BLC_UNLIKELY(flags != to->row_settings))
        BLC_TRY(change_settings(self, to, flags));
    to->in_statement = to->in_transaction = true;
    return add_event(self, to, event);
}

static blc_status take_rows(undo *self, const blc_event *logged)
{
    blc_event event = *logged;
    bool kept, is_new = !event.table->memos[BLC_MEMO_OUTPUT];
    BLC_TRY(blc_undo_review_rows(&self->review, &event, &kept));
    if (!kept)
        return BLC_OK;
    part *to = &self->parts[event.table->non_transactional ? AFTER_COMMIT : IN_TRANSACTION];
    to->batch_data += is_new ? event.table->column_count * NEW_COLUMN_DATA : 0;
    BLC_TRY(add_rows(self, to, &event));
    if (BLC_LIKELY(!(event.marks & BLC_UNDO_LEAVES_CHILDREN)))
        return BLC_OK;
    event.marks = BLC_UNDO_SEEK_ORPHANS;
    return add_rows(self, &self->parts[ORPHAN_CHECKS], &event);
}

static blc_status annotate_statement(undo *self)
{
    for (part *each = self->parts; each < self->parts + PART_COUNT; each++) {
        if (each->in_statement)
            BLC_TRY(add_text(self, each, &self->original));
        each->in_statement = false;
    }
    self->original.size = 0;
    return BLC_OK;
}

static blc_status annotate_transaction(undo *self, const blc_transaction_info *info)
{
    BLC_TRY(annotate_statement(self));
    self->text.size = 0;
    blc_annotate_transaction(&self->text, self->style, info);
    for (part *each = self->parts; each < self->parts + PART_COUNT; each++) {
        if (each->in_transaction)
            BLC_TRY(add_text(self, each, &self->text));
        each->in_transaction = false;
    }
    return BLC_OK;
}

static blc_status take_event(void *context, blc_event *event)
{
    undo *self = context;
    if (BLC_LIKELY(event->kind == BLC_EVENT_ROWS))
        return blc_event_lasts(event) ? take_rows(self, event) : BLC_OK;
    if (event->kind == BLC_EVENT_STATEMENT) /* even rolled back: it is logged because something of it lasts */
        return blc_undo_review_statement(&self->review, event);
    if (event->kind == BLC_EVENT_ORIGINAL && self->options->annotate) {
        BLC_TRY(annotate_statement(self));
        blc_annotate_original(&self->original, self->style, event->data);
    }
    return BLC_OK;
}

static blc_status take(blc_stage *stage, blc_transaction *transaction)
{
    undo *self = (undo *)stage;
    BLC_TRY(blc_spool_each(&transaction->events, take_event, self, self->report));
    return self->options->annotate ? annotate_transaction(self, &transaction->info) : BLC_OK;
}

static blc_status write_text(undo *self)
{
    BLC_TRY(blc_buffer_status(&self->text, self->report));
    blc_bytes text = blc_buffer_bytes(&self->text);
    self->text.size = 0;
    return text.size > 0 ? self->writer.write(self->writer.context, text, self->report) : BLC_OK;
}

static blc_status write_part(undo *self, part *from)
{
    blc_spool_reader reader = blc_spool_read_backwards(&from->batches);
    blc_event *batch;
    blc_status status = write_text(self);
    while (status == BLC_OK && (status = blc_spool_previous(&reader, &batch, self->report)) == BLC_OK &&
           batch)
        status = self->writer.write(self->writer.context, batch->data, self->report);
    blc_spool_reader_free(&reader);
    return status;
}

static blc_status write_script(undo *self)
{
    blc_buffer *text = &self->text;
    text->size = 0;
    blc_settings_for_rows(text, self->style, &(blc_settings){0}, 0);
    blc_undo_open(text, self->style);
    for (blc_undo_table *record = self->review.tables.records; record; record = record->hh.next) {
        BLC_TRY(blc_undo_table_load(&self->review.tables, record, self->report));
        blc_undo_guard(text, self->style, record);
        BLC_TRY(write_text(self));
    }
    if (self->review.described)
        blc_add_description(text, self->style, self->review.described);
    blc_undo_begin(text, self->style);
    BLC_TRY(write_part(self, &self->parts[IN_TRANSACTION]));
    BLC_TRY(write_part(self, &self->parts[ORPHAN_CHECKS]));
    blc_undo_commit(text, self->style);
    BLC_TRY(write_part(self, &self->parts[AFTER_COMMIT]));
    blc_undo_close(text, self->style);
    return write_text(self);
}

static blc_status finish(blc_stage *stage, bool complete)
{
    undo *self = (undo *)stage;
    bool has_rows = false;
    if (!complete)
        return BLC_OK;
    for (part *each = self->parts; each < self->parts + PART_COUNT; each++) {
        if (!each->pipeline.workers)
            continue;
        if (each->row_settings != 0)
            BLC_TRY(change_settings(self, each, 0));
        BLC_TRY(blc_pipeline_drain(&each->pipeline));
        blc_pipeline_close(&each->pipeline);
        has_rows = true;
    }
    if (has_rows)
        return write_script(self);
    blc_note(self->report, BLC_NOWHERE, "nothing to undo: the script is empty");
    return BLC_OK;
}

static void free_undo(blc_stage *stage)
{
    undo *self = (undo *)stage;
    for (part *each = self->parts; each < self->parts + PART_COUNT; each++) {
        blc_pipeline_close(&each->pipeline);
        blc_spool_free(&each->batches);
    }
    blc_undo_review_free(&self->review);
    blc_buffer_free(&self->original);
    blc_buffer_free(&self->text);
    free(self);
}

blc_status blc_undo_new(blc_stage **stage, const blc_options *options, blc_writer writer, blc_report *report)
{
    undo *self = malloc(sizeof *self);
    if (!self)
        return blc_fail_memory(report);
    *self = (undo){
        .stage = {.take = take, .finish = finish, .free = free_undo},
        .options = options,
        .report = report,
        .writer = writer,
        .style = blc_style_of(options),
        .review = {.options = options, .report = report},
    };
    *stage = &self->stage;
    return BLC_OK;
}

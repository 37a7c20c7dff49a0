#include "output/undo/undo.h"

#include <stdlib.h>

#include "output/readable/diff.h"
#include "output/script/annotate.h"
#include "output/script/row_statements.h"
#include "output/script/settings.h"
#include "output/undo/frame.h"
#include "output/undo/header.h"
#include "output/undo/numbers.h"
#include "output/undo/preview.h"
#include "output/undo/review.h"
#include "output/undo/stack.h"

/* Of the rows in a batch. It is small because checks can make their SQL forty times as large. */
enum { BATCH_DATA = 64 << 10 };

/* A batch keeps its tables alive, so a new one counts as so much data for each column. */
enum { NEW_COLUMN_DATA = 16 };

/* Bounds the memory and the script that looking ahead takes. */
enum { MOST_KEYS_AHEAD = 250000 };

/* In the order of the script. */
enum { LOOK_AHEAD, IN_TRANSACTION, ORPHAN_CHECKS, AFTER_COMMIT, PART_COUNT };

/* A part of the script. It is made back to front: whatever is added comes out before all that it has. It
 * starts and ends under the settings of rows without flags. */
typedef struct part {
    blc_pipeline pipeline;  /* open once the part has rows */
    blc_text_stack batches; /* of output; the pipeline's until it is drained */
    bool has_rows;
    size_t batch_data, unlisted_data;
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
    bool previews;
    part parts[PART_COUNT];
    blc_numbering rows, keys; /* for skipping, and for looking ahead */
    bool looks_ahead;
    blc_extent extent;
    bool kept_rows; /* of the current transaction */
    blc_buffer text;
    blc_buffer original; /* the comment for the current statement */
} undo;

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

BLC_OUTLINE blc_status open_part(undo *self, part *to)
{
    blc_renderer renderer =
        self->previews ? blc_preview_renderer() : blc_undo_renderer(blc_undo_review_finding, &self->review);
    to->has_rows = true;
    return blc_pipeline_open(&to->pipeline, renderer, (blc_writer){blc_text_stack_push, &to->batches},
                             self->options, self->report);
}

BLC_OUTLINE blc_status add_listing(undo *self, part *to)
{
    to->unlisted_data = 0;
    self->text.size = 0;
    blc_conflicts_list(&self->text, self->style);
    return add_text(self, to, &self->text);
}

static blc_status add_rows(undo *self, part *to, const blc_event *event)
{
    if (BLC_UNLIKELY(!to->has_rows))
        BLC_TRY(open_part(self, to));
    unsigned flags = event->flags & BLC_ROW_SETTING_FLAGS;
    if (BLC_UNLIKELY(flags != to->row_settings) && !self->previews)
        BLC_TRY(change_settings(self, to, flags));
    if (BLC_UNLIKELY(to->unlisted_data >= BLC_LISTED_DATA) && !self->previews)
        BLC_TRY(add_listing(self, to));
    to->unlisted_data += event->data.size;
    to->in_statement = to->in_transaction = true;
    return add_event(self, to, event);
}

/* A script cannot go on past a conflict in rows that are BINLOG or have no transactions. To list more than
 * the first, it looks at those rows before it changes any. An undo that is incomplete may cascade out of
 * sight. */
BLC_OUTLINE blc_status look_ahead(undo *self, blc_event event)
{
    bool cannot_go_on = event.marks & BLC_UNDO_BINLOG || event.table->non_transactional;
    blc_undo_table *record = ((blc_table_plan *)event.table->memos[BLC_MEMO_OUTPUT])->undo;
    if (cannot_go_on && self->options->conflicts == BLC_CONFLICTS_SKIP && !record->noted_as_unskippable) {
        record->noted_as_unskippable = true;
        blc_note(self->report, blc_event_place(&event),
                 "a conflict in %s.%s cannot be skipped, and stops the script: %s", event.table->database,
                 event.table->name,
                 event.table->non_transactional ? "the table has no transactions"
                                                : "BINLOG statements cannot depend on a check");
    }
    if (event.table->key_count == 0 || self->report->allowed & BLC_ALLOW_INCOMPLETE_UNDO)
        return BLC_OK;
    self->looks_ahead = record->looked_at = true;
    BLC_TRY(blc_number_keys(&self->keys, &event, MOST_KEYS_AHEAD, self->report));
    event.marks |= BLC_UNDO_LOOK_AHEAD;
    event.flags &= (uint8_t)~BLC_ROW_SETTING_FLAGS;
    return blc_bytes_are_zero(event.context) ? BLC_OK : add_rows(self, &self->parts[LOOK_AHEAD], &event);
}

static blc_status take_rows(undo *self, const blc_event *logged)
{
    blc_event event = *logged;
    bool kept, is_new = !event.table->memos[BLC_MEMO_OUTPUT];
    BLC_TRY(blc_undo_review_rows(&self->review, &event, &kept));
    if (!kept)
        return BLC_OK;
    self->kept_rows = true;
    event.context.size = 0;
    bool lasting = event.table->non_transactional;
    const blc_undo_table *record = ((blc_table_plan *)event.table->memos[BLC_MEMO_OUTPUT])->undo;
    if (BLC_UNLIKELY(lasting || record->looked_at || event.marks & BLC_UNDO_BINLOG) && !self->previews)
        BLC_TRY(look_ahead(self, event));
    if (BLC_UNLIKELY(self->options->conflicts == BLC_CONFLICTS_SKIP) && !self->previews) {
        BLC_TRY(blc_number_rows(&self->rows, &event, self->report));
        event.context.size = lasting ? 0 : event.context.size; /* these are only counted */
    }
    part *to = &self->parts[lasting ? AFTER_COMMIT : IN_TRANSACTION];
    to->batch_data += is_new ? event.table->column_count * NEW_COLUMN_DATA : 0;
    BLC_TRY(add_rows(self, to, &event));
    if (BLC_LIKELY(!(event.marks & BLC_UNDO_LEAVES_CHILDREN)) || self->previews)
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
    if (self->previews)
        blc_diff_add_heading(&self->text, blc_palette_for(self->options->colour), "undo of ", info);
    else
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
    if (event->kind != BLC_EVENT_ORIGINAL || !(self->options->annotate || self->previews))
        return BLC_OK;
    BLC_TRY(annotate_statement(self));
    if (self->previews)
        blc_diff_add_original(&self->original, blc_palette_for(self->options->colour), event->data);
    else
        blc_annotate_original(&self->original, self->style, event->data);
    return BLC_OK;
}

static blc_status take(blc_stage *stage, blc_transaction *transaction)
{
    undo *self = (undo *)stage;
    BLC_TRY(blc_spool_each(&transaction->events, take_event, self, self->report));
    if (self->kept_rows)
        blc_extent_add(&self->extent, &transaction->info);
    self->kept_rows = false;
    return self->options->annotate || self->previews ? annotate_transaction(self, &transaction->info)
                                                     : BLC_OK;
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
    BLC_TRY(write_text(self));
    return blc_text_stack_write(&from->batches, self->writer, self->report);
}

static blc_status write_header(undo *self, uint64_t *changes)
{
    blc_undo_add_title(&self->text, &self->extent);
    for (const blc_undo_table *record = self->review.tables.records; record; record = record->hh.next) {
        *changes += blc_undo_add_table_line(&self->text, record);
        BLC_TRY(write_text(self));
    }
    blc_undo_add_usage(&self->text, self->options->conflicts);
    return BLC_OK;
}

static blc_status write_guards(undo *self)
{
    for (blc_undo_table *record = self->review.tables.records; record; record = record->hh.next) {
        BLC_TRY(blc_undo_table_load(&self->review.tables, record, self->report));
        blc_undo_guard(&self->text, self->style, record);
        BLC_TRY(write_text(self));
    }
    if (self->review.described)
        blc_add_description(&self->text, self->style, self->review.described);
    return BLC_OK;
}

static blc_status write_pass(undo *self)
{
    for (size_t i = IN_TRANSACTION; i <= ORPHAN_CHECKS; i++) {
        BLC_TRY(write_part(self, &self->parts[i]));
        if (self->parts[i].has_rows)
            blc_conflicts_list(&self->text, self->style);
    }
    return BLC_OK;
}

static blc_status write_transaction(undo *self)
{
    blc_buffer *text = &self->text;
    bool skips = self->options->conflicts == BLC_CONFLICTS_SKIP;
    blc_add_bits_cleared(text, self->style, BLC_SKIPPED_BITS, self->rows.count);
    blc_undo_begin(text, self->style);
    if (self->looks_ahead) {
        blc_add_bits_cleared(text, self->style, BLC_SEEN_BITS, self->keys.count);
        BLC_TRY(write_part(self, &self->parts[LOOK_AHEAD]));
        blc_conflicts_end_looking_ahead(text, self->style);
    }
    if (skips)
        blc_conflicts_tolerate(text, self->style, true);
    BLC_TRY(write_pass(self));
    if (skips && (self->rows.repeats || self->parts[ORPHAN_CHECKS].has_rows)) {
        blc_undo_end_trial(text, self->style);
        blc_conflicts_forget_changes(text, self->style, self->rows.count);
        blc_conflicts_tolerate(text, self->style, true);
        if (self->options->format == BLC_FORMAT_SQL)
            BLC_ADD(text, "-- That was a trial, to find the rows to skip. Now the same changes, for good.\n");
        BLC_TRY(write_pass(self));
        blc_conflicts_refuse_torn_rows(text, self->style, self->rows.count);
    }
    if (skips)
        blc_conflicts_tolerate(text, self->style, false);
    blc_undo_commit(text, self->style);
    return BLC_OK;
}

static blc_status write_script(undo *self)
{
    bool has_comments = self->options->format == BLC_FORMAT_SQL;
    uint64_t changes = 0;
    if (has_comments)
        BLC_TRY(write_header(self, &changes));
    blc_undo_open(&self->text, self->options);
    BLC_TRY(write_guards(self));
    BLC_TRY(write_transaction(self));
    if (self->parts[AFTER_COMMIT].has_rows)
        blc_undo_leave_transaction(&self->text, self->style);
    BLC_TRY(write_part(self, &self->parts[AFTER_COMMIT]));
    blc_undo_close(&self->text, self->options, self->rows.count);
    if (has_comments)
        blc_undo_add_last_line(&self->text, &self->extent, changes);
    return write_text(self);
}

static blc_status write_preview(undo *self)
{
    BLC_TRY(write_part(self, &self->parts[IN_TRANSACTION]));
    return write_part(self, &self->parts[AFTER_COMMIT]);
}

static blc_status finish(blc_stage *stage, bool complete)
{
    undo *self = (undo *)stage;
    bool has_rows = false;
    if (!complete)
        return BLC_OK;
    for (part *each = self->parts; each < self->parts + PART_COUNT; each++) {
        if (!each->has_rows)
            continue;
        if (each->row_settings != 0)
            BLC_TRY(change_settings(self, each, 0));
        BLC_TRY(blc_pipeline_drain(&each->pipeline));
        blc_pipeline_close(&each->pipeline);
        has_rows = true;
    }
    self->text.size = 0;
    if (has_rows)
        return self->previews ? write_preview(self) : write_script(self);
    blc_note(self->report, BLC_NOWHERE, "nothing to undo: the script is empty");
    return BLC_OK;
}

static void free_undo(blc_stage *stage)
{
    undo *self = (undo *)stage;
    for (part *each = self->parts; each < self->parts + PART_COUNT; each++) {
        blc_pipeline_close(&each->pipeline);
        blc_text_stack_free(&each->batches);
    }
    blc_undo_review_free(&self->review);
    blc_numbering_free(&self->rows);
    blc_numbering_free(&self->keys);
    blc_extent_free(&self->extent);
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
        .previews = options->format == BLC_FORMAT_DIFF,
        .review = {.options = options, .report = report},
    };
    *stage = &self->stage;
    return BLC_OK;
}

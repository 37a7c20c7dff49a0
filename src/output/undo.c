#include "output/undo.h"

#include <stdlib.h>

#include "output/annotate.h"
#include "output/row_statements.h"
#include "output/settings.h"
#include "output/undo_frame.h"
#include "output/undo_review.h"

/* The parts of the script that are read from a spool, in its order. */
typedef enum part { IN_TRANSACTION, ORPHAN_CHECKS, AFTER_COMMIT, PART_COUNT } part;

typedef struct undo {
    blc_stage stage;
    const blc_options *options;
    blc_report *report;
    blc_style style;
    blc_undo_review review;
    blc_spool parts[PART_COUNT];
    blc_log *described; /* a reference to the latest log whose rows go as BINLOG */

    /* A comment of --annotate is spooled after its rows, so that it comes out before them. */
    blc_buffer original;
    unsigned statement_parts, transaction_parts; /* a bit for each part that has got rows */

    blc_pipeline pipeline;
    blc_buffer text; /* output that is not in a batch yet */
    blc_settings settings;
    unsigned row_settings; /* the flags of the rows that they suit */
} undo;

static blc_event text_event(const blc_buffer *text)
{
    return (blc_event){.kind = BLC_EVENT_TEXT, .data = blc_buffer_bytes(text)};
}

/* Moves `comment` into each of the parts. */
static blc_status spool_comment(undo *self, blc_buffer *comment, unsigned *parts)
{
    blc_event event = text_event(comment);
    BLC_TRY(blc_buffer_status(comment, self->report));
    for (part which = 0; which < PART_COUNT; which++)
        if (*parts >> which & 1 && comment->size > 0)
            BLC_TRY(blc_spool_add(&self->parts[which], &event, self->report));
    comment->size = 0;
    *parts = 0;
    return BLC_OK;
}

static blc_status take_rows(undo *self, blc_event event)
{
    bool kept;
    BLC_TRY(blc_undo_review_rows(&self->review, &event, &kept));
    if (!kept)
        return BLC_OK;
    part which = event.table->non_transactional ? AFTER_COMMIT : IN_TRANSACTION;
    self->statement_parts |= 1U << which;
    self->transaction_parts |= 1U << which;
    BLC_TRY(blc_spool_add(&self->parts[which], &event, self->report));
    if (event.marks & BLC_UNDO_BINLOG && self->described != event.log) {
        if (self->described && self->described->mariadb != event.log->mariadb)
            return blc_fail(
                self->report, BLC_REFUSED,
                "one undo cannot hold BINLOG statements of both MySQL and MariaDB; undo their logs apart");
        blc_release(self->described);
        self->described = blc_retain(event.log);
    }
    if (!(event.marks & BLC_UNDO_LEAVES_CHILDREN))
        return BLC_OK;
    event.marks = BLC_UNDO_SEEK_ORPHANS;
    return blc_spool_add(&self->parts[ORPHAN_CHECKS], &event, self->report);
}

static blc_status take_event(void *context, blc_event *event)
{
    undo *self = context;
    if (BLC_LIKELY(event->kind == BLC_EVENT_ROWS))
        return blc_event_lasts(event) ? take_rows(self, *event) : BLC_OK;
    if (event->kind ==
        BLC_EVENT_STATEMENT) /* one that was rolled back is logged because something of it lasts */
        return blc_undo_review_statement(&self->review, event);
    if (event->kind == BLC_EVENT_ORIGINAL && self->options->annotate) {
        BLC_TRY(spool_comment(self, &self->original, &self->statement_parts));
        blc_annotate_original(&self->original, self->style, event->data);
    }
    return BLC_OK;
}

static blc_status take(blc_stage *stage, blc_transaction *transaction)
{
    undo *self = (undo *)stage;
    BLC_TRY(blc_spool_each(&transaction->events, take_event, self, self->report));
    if (!self->options->annotate)
        return BLC_OK;
    BLC_TRY(spool_comment(self, &self->original, &self->statement_parts));
    blc_annotate_transaction(&self->text, self->style, &transaction->info);
    return spool_comment(self, &self->text, &self->transaction_parts);
}

static blc_status send_event(undo *self, const blc_event *event)
{
    if (!blc_pipeline_add(&self->pipeline, event))
        return blc_fail_memory(self->report);
    return blc_pipeline_is_full(&self->pipeline) ? blc_pipeline_submit(&self->pipeline) : BLC_OK;
}

static blc_status send_text(undo *self)
{
    BLC_TRY(blc_buffer_status(&self->text, self->report));
    blc_event event = text_event(&self->text);
    self->text.size = 0;
    return send_event(self, &event);
}

static void use_settings(undo *self, unsigned flags)
{
    blc_settings_for_rows(&self->text, self->style, &self->settings, flags);
    self->row_settings = flags;
}

static blc_status send_spooled(undo *self, const blc_event *event)
{
    unsigned flags = event->flags & BLC_ROW_SETTING_FLAGS;
    if (BLC_UNLIKELY(flags != self->row_settings) && event->kind == BLC_EVENT_ROWS) {
        use_settings(self, flags);
        blc_undo_record_error(&self->text, self->style);
        BLC_TRY(send_text(self));
    }
    return send_event(self, event);
}

static blc_status send_part(undo *self, part which)
{
    blc_spool_reader reader = blc_spool_read_backwards(&self->parts[which]);
    blc_status status = send_text(self);
    for (blc_event *event;
         status == BLC_OK && (status = blc_spool_previous(&reader, &event, self->report)) == BLC_OK && event;)
        status = send_spooled(self, event);
    blc_spool_reader_free(&reader);
    return status;
}

static blc_status write_script(undo *self)
{
    blc_buffer *text = &self->text;
    use_settings(self, 0);
    blc_undo_open(text, self->style);
    for (const blc_undo_table *record = self->review.tables; record; record = record->hh.next) {
        blc_undo_guard(text, self->style, record);
        BLC_TRY(send_text(self));
    }
    if (self->described) /* the latest server reads the events of those before it */
        blc_add_description(text, self->style, self->described);
    blc_undo_begin(text, self->style);
    BLC_TRY(send_part(self, IN_TRANSACTION));
    BLC_TRY(send_part(self, ORPHAN_CHECKS));
    blc_undo_commit(text, self->style);
    BLC_TRY(send_part(self, AFTER_COMMIT));
    use_settings(self, 0);
    blc_undo_close(text, self->style);
    BLC_TRY(send_text(self));
    return blc_pipeline_drain(&self->pipeline);
}

static blc_status finish(blc_stage *stage, bool complete)
{
    undo *self = (undo *)stage;
    if (!complete)
        return BLC_OK;
    if (!blc_spool_is_empty(&self->parts[IN_TRANSACTION]) || !blc_spool_is_empty(&self->parts[AFTER_COMMIT]))
        return write_script(self);
    blc_note(self->report, BLC_NOWHERE, "nothing to undo: the script is empty");
    return BLC_OK;
}

static void free_undo(blc_stage *stage)
{
    undo *self = (undo *)stage;
    blc_pipeline_close(&self->pipeline);
    for (part which = 0; which < PART_COUNT; which++)
        blc_spool_free(&self->parts[which]);
    blc_undo_review_free(&self->review);
    blc_release(self->described);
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
        .style = blc_style_of(options),
        .review = {.options = options, .report = report},
    };
    blc_status status = blc_pipeline_open(&self->pipeline, blc_undo_renderer(), writer, options, report);
    if (status == BLC_OK)
        *stage = &self->stage;
    else
        free_undo(&self->stage);
    return status;
}

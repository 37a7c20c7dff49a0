#include "output/script/render.h"

#include "output/script/annotate.h"
#include "output/script/checks.h"
#include "output/script/row_sql.h"
#include "output/script/row_statements.h"
#include "output/script/statement.h"
#include "output/script/threads.h"
#include "output/script/tracking.h"
#include "sql/calls.h"

typedef struct row_writers {
    blc_sql_writer sql;
    blc_change_writer comments;
} row_writers;

typedef struct rendering {
    const blc_options *options;
    blc_style style;
    blc_sql_writer *sql;
    blc_row_writer *writer; /* its values */
    blc_change_writer *comments;
    blc_batch *batch;
    blc_report *report;
    unsigned marks;     /* of the current transaction */
    size_t start;       /* of its output */
    const blc_log *log; /* the one that `sql` names */
    blc_stamp stamp;
} rendering;

/* For a COMMIT of the merged transactions before the current one. */
static void add_place(const rendering *self, blc_buffer *out)
{
    if (self->options->checkpoint && (self->marks & (BLC_MARK_JOINS | BLC_MARK_SPILLED)) == BLC_MARK_JOINS)
        blc_tracking_add_place(self->options, out, self->style, self->log->name, self->sql->position);
}

/* Puts the format description before the current transaction, which has turned out to need it. */
static void describe_late(rendering *self, const blc_log *log)
{
    blc_buffer text = {0};
    add_place(self, &text);
    if (self->marks & BLC_MARK_JOINS)
        BLC_ADD_STATEMENT(&text, self->style, "COMMIT");
    blc_add_description(&text, self->style, log);
    if (self->marks & BLC_MARK_JOINS)
        blc_add_begin(&text, self->style, log->mariadb);
    blc_buffer_insert(&self->batch->out, self->start, blc_buffer_bytes(&text));
    self->batch->out.failed |= text.failed;
    self->start += text.size;
    self->marks |= BLC_MARK_DESCRIBED;
    blc_buffer_free(&text);
}

/* After a failure the events go again one by one, since only one of them is at fault. */
static blc_status render_as_sql(rendering *self, const blc_event *event)
{
    blc_buffer *out = &self->batch->out;
    size_t start = out->size, offset = self->sql->offset;
    blc_status status = blc_add_rows_as_sql(self->sql, event);
    if (BLC_LIKELY(status == BLC_OK) || self->sql->offset == offset)
        return status;
    self->sql->apart_until = self->sql->offset;
    self->sql->offset = offset;
    self->sql->written = NULL;
    out->size = start;
    BLC_TRY(blc_row_writer_open(self->writer, event, out, self->report));
    return blc_add_rows_as_sql(self->sql, event);
}

static blc_status render_rows(rendering *self, const blc_event *event)
{
    blc_buffer *out = &self->batch->out;
    bool check = self->options->check_rows;
    BLC_TRY(blc_row_writer_open(self->writer, event, out, self->report));
    if (BLC_LIKELY(!(event->marks & BLC_MARK_BINLOG))) {
        size_t start = out->size;
        blc_status status = render_as_sql(self, event);
        if (BLC_LIKELY(status == BLC_OK) || !self->writer->unspelt || self->options->rows == BLC_ROWS_SQL ||
            event->table->map.size == 0 ||
            (self->marks & (BLC_MARK_SPILLED | BLC_MARK_DESCRIBED)) == BLC_MARK_SPILLED)
            return status;
        out->size = start;
        if (!(self->marks & BLC_MARK_DESCRIBED))
            describe_late(self, event->log);
        blc_batch_report(self->batch, event);
        BLC_TRY(blc_row_writer_open(self->writer, event, out, self->report));
    }
    self->sql->written = NULL;
    if (event->marks & BLC_MARK_EXPLAINED)
        BLC_TRY(blc_annotate_rows(self->comments, out, self->style, event, self->report));
    unsigned checks = (check ? BLC_CHECK_BEFORE : 0) |
                      (blc_binlog_is_verified(self->writer->plan, event) ? BLC_CHECK_STORED : 0);
    return blc_add_rows_as_binlog(self->writer, self->style, event, checks);
}

BLC_OUTLINE void name_log(rendering *self, const blc_log *log, bool window)
{
    blc_buffer *text = &self->sql->log;
    text->size = 0;
    blc_buffer_add_text(text, window ? "at or after " : "");
    blc_check_add_words(text, log ? log->name : "position ");
    blc_buffer_add_text(text, log ? ":" : "");
    self->batch->out.failed |= text->failed;
    self->log = log;
}

static void start_transaction(rendering *self, const blc_event *text)
{
    const blc_options *options = self->options;
    if (BLC_UNLIKELY(text->log != self->log ||
                     (text->marks ^ self->marks) & (BLC_MARK_WINDOW | BLC_MARK_STARTS)))
        name_log(self, text->log, text->marks & BLC_MARK_WINDOW);
    self->marks = text->marks;
    self->start = self->batch->out.size + (size_t)text->position;
    self->style = self->sql->style = text->marks & BLC_MARK_PACKED ? BLC_STYLE_PACKED : blc_style_of(options);
    self->sql->written = NULL;
    self->sql->remembers = !(text->marks & BLC_MARK_SPILLED);
    self->sql->position = text->end_position;
    self->sql->checks = options->check_rows                         ? BLC_CHECK_COLUMNS
                        : options->allowed & BLC_ALLOW_MISSING_ROWS ? BLC_CHECK_NOTHING
                        : text->marks & BLC_MARK_HAS_GTID           ? BLC_CHECK_IF_RUN
                                                                    : BLC_CHECK_FOUND;
}

BLC_OUTLINE blc_status render_calls(rendering *self, const blc_event *event)
{
    blc_token call = blc_find_unlogged_call(event->data, event->statement, event->session->dialect);
    if (BLC_UNLIKELY(call.kind != BLC_TOKEN_END)) {
        if (!(self->options->allowed & BLC_ALLOW_LOSSY))
            return blc_tolerate(
                self->report, BLC_ALLOW_LOSSY, blc_event_place(event),
                "the log does not hold what %.*s() gave this statement, and a replay gets another value",
                BLC_SHOW(call.text));
        blc_batch_report(self->batch, event);
    }
    if ((event->flags & BLC_THREAD_SPECIFIC || event->log->from_text) && blc_may_use_its_thread(event))
        blc_add_thread_for_call(&self->batch->out, self->style, event);
    return BLC_OK;
}

static blc_status render_statement(rendering *self, const blc_event *event)
{
    if (BLC_UNLIKELY(blc_may_call_for_context(event->data)))
        BLC_TRY(render_calls(self, event));
    self->sql->written = NULL;
    return blc_add_statement(&self->batch->out, self->style, &self->stamp, event,
                             event->marks & BLC_MARK_SEND, self->report);
}

static blc_status render_event(rendering *self, const blc_event *event)
{
    blc_buffer *out = &self->batch->out;
    if (event->kind == BLC_EVENT_ROWS)
        return render_rows(self, event);
    if (event->kind == BLC_EVENT_STATEMENT)
        return render_statement(self, event);
    if (event->kind == BLC_EVENT_ORIGINAL) {
        blc_annotate_original(out, self->style, event->data);
        return BLC_OK;
    }
    if (event->marks & BLC_MARK_STARTS)
        start_transaction(self, event);
    blc_buffer_add(out, event->data);
    return BLC_OK;
}

/* Keeps the transactions before the one that failed, and nothing of that one. */
static void end_after_failure(rendering *self, size_t event_start)
{
    blc_buffer *out = &self->batch->out;
    out->size = self->marks & BLC_MARK_SPILLED ? event_start : self->start;
    add_place(self, out);
    if (self->marks & (BLC_MARK_SPILLED | BLC_MARK_JOINS)) {
        blc_buffer_add_text(out, self->marks & BLC_MARK_SPILLED ? "ROLLBACK" : "COMMIT");
        blc_add_send(out, self->style);
    }
}

static blc_status render(const blc_options *options, void *scratch, blc_batch *batch, blc_report *report)
{
    rendering self = {.options = options,
                      .style = blc_style_of(options),
                      .sql = &((row_writers *)scratch)->sql,
                      .writer = &((row_writers *)scratch)->sql.values,
                      .comments = &((row_writers *)scratch)->comments,
                      .batch = batch,
                      .report = report};
    self.sql->records = &batch->events.records;
    self.sql->offset = self.sql->apart_until = 0;
    for (const blc_event *event;
         (event = blc_records_next(&batch->events.records, &self.sql->offset)) != NULL;) {
        size_t event_start = batch->out.size;
        blc_status status = render_event(&self, event);
        if (BLC_UNLIKELY(status != BLC_OK)) {
            end_after_failure(&self, event_start);
            return blc_locate(report, status, blc_event_place(event));
        }
    }
    return BLC_OK;
}

static void free_scratch(void *scratch)
{
    row_writers *writers = scratch;
    blc_sql_writer_free(&writers->sql);
    blc_change_writer_free(&writers->comments);
}

blc_renderer blc_script_renderer(blc_status (*review)(void *context, const blc_event *finding), void *context)
{
    return (blc_renderer){render, sizeof(row_writers), free_scratch, review, context};
}

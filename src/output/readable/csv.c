#include "output/readable/csv.h"

#include "base/calendar.h"
#include "base/cursor.h"
#include "base/encoding.h"
#include "event/place.h"
#include "output/format_stage.h"
#include "output/readable/values.h"
#include "output/readable/words.h"

typedef struct csv_writer {
    blc_rows rows;
    blc_plain_value value;
    blc_buffer origin; /* the cells that follow the operation */
    bool on_terminal;
} csv_writer;

/* Spreadsheets skip spaces, and those for East Asia also take the full-width signs. Apostrophes are skipped
 * so that the one which is put before a formula can be told from the text's own. */
static bool looks_like_formula(blc_bytes text)
{
    static const char wide_signs[][4] = {"＝", "＋", "－", "＠"};
    blc_cursor cursor = blc_cursor_over(text);
    while (cursor.left > 0 && (*cursor.next == ' ' || *cursor.next == '\''))
        (void)blc_cursor_u8(&cursor);
    if (cursor.left == 0)
        return false;
    uint8_t first = *cursor.next;
    for (size_t i = 0; first >= 0x80 && i < BLC_COUNT(wide_signs); i++)
        if (blc_bytes_start_with((blc_bytes){cursor.next, cursor.left}, BLC_LITERAL(wide_signs[i])))
            return true;
    return first == '=' || first == '+' || first == '-' || first == '@' || (first >= '\t' && first <= '\r');
}

/* Text is always in quotes, which tells it from NULL, a number or bytes. */
static void add_text(blc_buffer *out, blc_bytes text, bool on_terminal)
{
    BLC_ADD(out, ",\"");
    if (looks_like_formula(text))
        BLC_ADD(out, "'");
    for (blc_cursor cursor = blc_cursor_over(text); cursor.left > 0;) {
        size_t left = cursor.left;
        blc_bytes part = blc_cursor_until(&cursor, '"');
        if (BLC_UNLIKELY(on_terminal))
            blc_add_escaped(out, part, false);
        else
            blc_buffer_add(out, part);
        if (part.size < left)
            BLC_ADD(out, "\"\"");
    }
    BLC_ADD(out, "\"");
}

static blc_status add_cell(csv_writer *self, blc_buffer *out, const blc_cell *image, size_t index,
                           blc_report *report)
{
    const blc_plain_value *value = &self->value;
    const blc_table *table = self->rows.table;
    BLC_TRY(blc_plain_value_read(&self->value, &self->rows, image, index, report));
    if (value->kind == BLC_PLAIN_STEPS)
        return blc_fail(report, BLC_REFUSED,
                        "the log has only the steps of an update of column %zu of %s.%s, and not its new "
                        "value; --format=diff and --format=json show the steps",
                        index + 1, table->database, table->name);
    if (value->kind == BLC_PLAIN_TEXT || value->kind == BLC_PLAIN_DOCUMENT) {
        add_text(out, value->bytes, self->on_terminal);
        return BLC_OK;
    }
    char *to = blc_buffer_reserve(out, 2 * value->bytes.size + BLC_SCALAR_SIZE);
    if (to)
        blc_buffer_commit(out, value->kind == BLC_PLAIN_BYTES ? blc_put_hex(BLC_PUT(to, ",0x"), value->bytes)
                                                              : blc_put_plain_word(BLC_PUT(to, ","), value));
    return BLC_OK;
}

static blc_status add_record(csv_writer *self, blc_buffer *out, blc_bytes operation, const blc_cell *image,
                             blc_report *report)
{
    const blc_table *table = self->rows.table;
    size_t start = out->size;
    blc_buffer_add(out, operation);
    blc_buffer_add(out, blc_buffer_bytes(&self->origin));
    for (size_t i = 0; i < table->column_count; i++) {
        blc_status status = table->columns[i].hidden ? BLC_OK : add_cell(self, out, image, i, report);
        if (BLC_UNLIKELY(status != BLC_OK)) {
            out->size = start;
            return status;
        }
    }
    BLC_ADD(out, "\r\n");
    return BLC_OK;
}

static blc_status add_records(csv_writer *self, blc_buffer *out, const blc_event *event, blc_report *report)
{
    blc_rows *rows = &self->rows;
    BLC_TRY(blc_buffer_status(&self->origin, report));
    BLC_TRY(blc_rows_open(rows, event, report));
    while (blc_rows_remain(rows)) {
        BLC_TRY(blc_rows_next(rows, report));
        if (rows->before)
            BLC_TRY(add_record(self, out, rows->after ? BLC_LITERAL("update-before") : BLC_LITERAL("delete"),
                               rows->before, report));
        if (rows->after)
            BLC_TRY(add_record(self, out, rows->before ? BLC_LITERAL("update-after") : BLC_LITERAL("insert"),
                               rows->after, report));
    }
    return BLC_OK;
}

static void describe_origin(csv_writer *self, const blc_transaction_info *info)
{
    char text[BLC_LOG_PLACE_SIZE];
    const uint8_t *start = (const uint8_t *)text;
    self->origin.size = 0;
    char *end =
        info->commit_time ? blc_put_iso_time(BLC_PUT(text, ","), info->commit_time) : BLC_PUT(text, ",");
    blc_buffer_add(&self->origin, (blc_bytes){start, (size_t)(end - text)});
    end = blc_put_log_place(text, info->log->name, info->position);
    add_text(&self->origin, (blc_bytes){start, (size_t)(end - text)}, false);
}

static blc_status render(const blc_options *options, void *scratch, blc_batch *batch, blc_report *report)
{
    csv_writer *self = scratch;
    self->on_terminal = options->colour;
    size_t offset = 0;
    for (blc_event *event; (event = blc_records_next(&batch->events.records, &offset));) {
        blc_status status = BLC_OK;
        if (event->kind == BLC_EVENT_TRANSACTION)
            describe_origin(self, (const void *)event->data.data);
        else if (event->kind == BLC_EVENT_TEXT)
            blc_buffer_add(&batch->out, event->data);
        else if (BLC_UNLIKELY((status = add_records(self, &batch->out, event, report)) != BLC_OK))
            return blc_locate(report, status, blc_event_place(event));
    }
    return BLC_OK;
}

static void free_writer(void *scratch)
{
    csv_writer *self = scratch;
    blc_rows_free(&self->rows);
    blc_plain_value_free(&self->value);
    blc_buffer_free(&self->origin);
}

typedef struct csv_stage {
    blc_format_stage format;
    bool on_terminal;
    blc_table *table; /* a reference to that of the latest rows */
    blc_buffer heading, other_heading;
    const blc_transaction_info *info;
    bool introduced; /* the current batch has that */
    bool warned_of_statements;
} csv_stage;

/* Excel reads UTF-8 only after a byte order mark. */
static void make_heading(blc_buffer *out, const blc_table *table, bool on_terminal)
{
    out->size = 0;
    blc_buffer_add_text(out, on_terminal ? "" : "\xef\xbb\xbf");
    BLC_ADD(out, "binlog_operation,binlog_time,binlog_place");
    for (size_t i = 0; i < table->column_count; i++) {
        const blc_column *column = &table->columns[i];
        if (column->name && !column->hidden)
            add_text(out, blc_bytes_of(column->name), on_terminal);
        else if (!column->hidden)
            blc_buffer_printf(out, ",\"column%zu\"", i + 1);
    }
    BLC_ADD(out, "\r\n");
}

static blc_status check_same_table(csv_stage *self, const blc_table *table, blc_report *report)
{
    const blc_table *first = self->table;
    if (strcmp(first->database, table->database) != 0 || strcmp(first->name, table->name) != 0)
        return blc_fail(report, BLC_REFUSED,
                        "--format=csv holds one table, and the input has rows of %s.%s and of %s.%s: choose "
                        "one with --table",
                        first->database, first->name, table->database, table->name);
    make_heading(&self->other_heading, table, self->on_terminal);
    BLC_TRY(blc_buffer_status(&self->other_heading, report));
    if (blc_bytes_equal(blc_buffer_bytes(&self->heading), blc_buffer_bytes(&self->other_heading)))
        return BLC_OK;
    blc_log_place_text place = blc_spell_log_place(self->info->log->name, self->info->position);
    return blc_fail(
        report, BLC_REFUSED,
        "%s.%s has other columns from here on, and --format=csv has one heading: convert once with "
        "--stop-position=%s and once with --start-position=%s",
        table->database, table->name, place.text, place.text);
}

BLC_OUTLINE blc_status meet_table(csv_stage *self, const blc_event *event)
{
    blc_report *report = self->format.pipeline.report;
    if (self->table) {
        BLC_TRY(check_same_table(self, event->table, report));
    } else {
        if (event->table->origin == BLC_NAMES_UNKNOWN)
            blc_note_unknown_names(report, event);
        make_heading(&self->heading, event->table, self->on_terminal);
        BLC_TRY(blc_buffer_status(&self->heading, report));
        blc_event text = {.kind = BLC_EVENT_TEXT, .data = blc_buffer_bytes(&self->heading)};
        BLC_TRY(blc_format_stage_add(&self->format, &text, 0));
    }
    blc_release(self->table);
    self->table = blc_retain(event->table);
    return BLC_OK;
}

static blc_status take_statement(csv_stage *self, const blc_event *event)
{
    blc_report *report = self->format.pipeline.report;
    if (event->statement == BLC_SQL_TRUNCATE)
        blc_note(report, blc_event_place(event), "the log does not hold the rows that '%.*s' removed",
                 BLC_SHOW(event->data));
    if (!blc_statement_changes_data(event->statement) || self->warned_of_statements)
        return BLC_OK;
    self->warned_of_statements = true;
    return blc_tolerate(report, BLC_ALLOW_LOSSY, blc_event_place(event),
                        "--format=csv would lack the rows of '%.*s', which is logged as a statement; "
                        "--format=diff shows those, and --table leaves out other tables",
                        BLC_SHOW(event->data));
}

static blc_status take_event(void *context, blc_event *event)
{
    csv_stage *self = context;
    if (event->kind == BLC_EVENT_STATEMENT)
        return take_statement(self, event);
    if (event->kind != BLC_EVENT_ROWS || !blc_event_lasts(event))
        return BLC_OK;
    if (BLC_UNLIKELY(event->table != self->table))
        BLC_TRY(meet_table(self, event));
    if (!self->introduced)
        BLC_TRY(blc_format_stage_add_info(&self->format, self->info));
    BLC_TRY(blc_format_stage_add(&self->format, event, 0));
    self->introduced = !blc_pipeline_is_full(&self->format.pipeline);
    return self->introduced ? BLC_OK : blc_pipeline_submit(&self->format.pipeline);
}

static blc_status take(blc_stage *stage, blc_transaction *transaction)
{
    csv_stage *self = (csv_stage *)stage;
    self->info = &transaction->info;
    self->introduced = false;
    return blc_spool_each(&transaction->events, take_event, self, self->format.pipeline.report);
}

static void free_stage(blc_stage *stage)
{
    csv_stage *self = (csv_stage *)stage;
    blc_release(self->table);
    blc_buffer_free(&self->heading);
    blc_buffer_free(&self->other_heading);
    blc_format_stage_free(stage);
}

blc_status blc_csv_new(blc_stage **stage, const blc_options *options, blc_writer writer, blc_report *report)
{
    blc_renderer renderer = {
        .render = render, .scratch_size = sizeof(csv_writer), .free_scratch = free_writer};
    BLC_TRY(blc_format_stage_new(stage, sizeof(csv_stage), renderer, writer, options, report));
    (*stage)->take = take;
    (*stage)->free = free_stage;
    ((csv_stage *)*stage)->on_terminal = options->colour;
    return BLC_OK;
}

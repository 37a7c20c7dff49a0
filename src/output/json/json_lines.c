/* The renderer of the format json. */
#include "output/json/lines.h"

#include "base/calendar.h"
#include "base/number.h"
#include "output/json/json_rows.h"
#include "value/json.h"

typedef struct renderer {
    blc_json_writer writer;
    blc_buffer head;     /* what the lines of one event start with */
    blc_buffer file;     /* ,"file":"bin.000002","pos": */
    blc_buffer repeated; /* the original statement as later rows have it; empty until one needs it */
    const blc_log *log;  /* of `file` */
    const blc_transaction_info *info;
    blc_bytes original;
    bool original_shown;
} renderer;

static void start_transaction(renderer *self, const blc_event *event)
{
    self->info = (const void *)event->data.data;
    if (self->log == event->log)
        return;
    self->log = event->log;
    self->file.size = 0;
    BLC_ADD(&self->file, ",\"file\":");
    if (event->log->name)
        blc_json_add_string(&self->file, blc_bytes_of(event->log->name));
    else
        BLC_ADD(&self->file, "null");
    BLC_ADD(&self->file, ",\"pos\":");
}

static char *put_id(char *to, uint32_t id)
{
    return id ? blc_put_unsigned(to, id) : BLC_PUT(to, "null");
}

/* The position is the transaction's: it suits --start-position, and tells which lines belong together. */
static void add_origin(const renderer *self, blc_buffer *out, const blc_event *event)
{
    enum { ROOM = 64 + BLC_GTID_TEXT_SIZE + 4 * BLC_NUMBER_SIZE };
    const blc_gtid *gtid = &self->info->id.gtid;
    char *to = blc_buffer_reserve(out, self->file.size + ROOM);
    out->failed |= self->file.failed;
    if (!to)
        return;
    to = blc_put_unsigned(blc_put_bytes(to, blc_buffer_bytes(&self->file)), self->info->position);
    to = event->time.seconds
             ? BLC_PUT(blc_put_iso_time(BLC_PUT(to, ",\"time\":\""), event->time.seconds), "\"")
             : BLC_PUT(to, ",\"time\":null");
    to = gtid->kind != BLC_GTID_NONE ? BLC_PUT(blc_put_gtid(BLC_PUT(to, ",\"gtid\":\""), gtid), "\"")
                                     : BLC_PUT(to, ",\"gtid\":null");
    to = blc_put_unsigned(BLC_PUT(to, ",\"server_id\":"), event->server_id);
    blc_buffer_commit(out, put_id(BLC_PUT(to, ",\"thread_id\":"), event->thread_id));
}

static void add_sql(renderer *self, blc_buffer *out, const blc_charset *charset, blc_bytes sql)
{
    BLC_ADD(out, ",\"sql\":");
    blc_json_add_text_or_bytes(&self->writer, out, charset, sql);
}

/* The log does not say which character set it is in. */
static void add_original(renderer *self, blc_buffer *out)
{
    enum { LONGEST_CHARACTER = 4 };
    blc_bytes sql = self->original;
    if (!self->original_shown) {
        self->original_shown = true;
        add_sql(self, out, NULL, sql);
        return;
    }
    if (self->repeated.size == 0 && sql.size <= BLC_REPEATED_SQL_SIZE) {
        add_sql(self, &self->repeated, NULL, sql);
    } else if (self->repeated.size == 0) {
        sql.size = BLC_REPEATED_SQL_SIZE;
        while (sql.size > BLC_REPEATED_SQL_SIZE - LONGEST_CHARACTER && (sql.data[sql.size] & 0xc0) == 0x80)
            sql.size--;
        add_sql(self, &self->repeated, NULL, sql);
        BLC_ADD(&self->repeated, ",\"sql_cut\":true");
    }
    out->failed |= self->repeated.failed;
    blc_buffer_add(out, blc_buffer_bytes(&self->repeated));
}

static blc_status add_rows(renderer *self, blc_buffer *out, const blc_event *event, blc_report *report)
{
    static const char starts[][sizeof "{\"op\":\"insert\","] = {"{\"op\":\"insert\",", "{\"op\":\"update\",",
                                                                "{\"op\":\"delete\","};
    blc_json_writer *writer = &self->writer;
    blc_rows *rows = &writer->rows;
    BLC_TRY(blc_json_writer_open(writer, event, out, report));
    self->head.size = 0;
    BLC_ADD(&self->head, starts[event->operation]);
    blc_buffer_add(&self->head, writer->plan->names);
    add_origin(self, &self->head, event);
    BLC_TRY(blc_buffer_status(&self->head, report));

    while (blc_rows_remain(rows)) {
        BLC_TRY(blc_rows_next(rows, report));
        blc_buffer_add(out, blc_buffer_bytes(&self->head));
        if (rows->before) {
            BLC_ADD(out, ",\"before\":");
            BLC_TRY(blc_json_add_image(writer, rows->before));
        }
        if (rows->after) {
            BLC_ADD(out, ",\"after\":");
            BLC_TRY(blc_json_add_image(writer, rows->after));
            BLC_TRY(blc_json_add_row_diffs(writer, BLC_LITERAL(",\"diffs\":")));
        }
        if (event->marks & BLC_MARK_HAS_ORIGINAL)
            add_original(self, out);
        BLC_ADD(out, "}\n");
    }
    self->original_shown = true;
    return BLC_OK;
}

static void add_statement(renderer *self, blc_buffer *out, const blc_event *event)
{
    const char *database = event->session->settings.database;
    BLC_ADD(out, "{\"op\":\"statement\",\"db\":");
    if (database[0])
        blc_json_add_string(out, blc_bytes_of(database));
    else
        BLC_ADD(out, "null");
    BLC_ADD(out, ",\"table\":null");
    add_origin(self, out, event);
    add_sql(self, out, event->session->dialect.charset, event->data);
    if (event->context.size > 0) {
        BLC_ADD(out, ",\"context\":[");
        for (blc_cursor cursor = blc_cursor_over(event->context); cursor.left > 0;) {
            blc_json_add_string(out, blc_cursor_until(&cursor, '\0'));
            blc_buffer_add_byte(out, cursor.left > 0 ? ',' : ']');
        }
    }
    if (event->flags & BLC_FAILED) {
        BLC_ADD(out, ",\"error_code\":");
        blc_buffer_add_unsigned(out, event->error_code);
    }
    /* Unlike rows it is shown, because what it did to a table without transactions lasts. */
    if (event->flags & BLC_ROLLED_BACK)
        BLC_ADD(out, ",\"rolled_back\":true");
    BLC_ADD(out, "}\n");
}

static void drop_unfinished_line(blc_buffer *out)
{
    const char *last = out->size ? memrchr(out->data, '\n', out->size) : NULL;
    out->size = last ? (size_t)(last + 1 - out->data) : 0;
}

static blc_status render(const blc_options *options, void *scratch, blc_batch *batch, blc_report *report)
{
    renderer *self = scratch;
    (void)options;
    self->log = NULL; /* another may have its address by now */
    size_t offset = 0;
    for (blc_event *event; (event = blc_records_next(&batch->events.records, &offset));) {
        blc_status status = BLC_OK;
        if (event->kind == BLC_EVENT_ROWS) {
            status = add_rows(self, &batch->out, event, report);
        } else if (event->kind == BLC_EVENT_TRANSACTION) {
            start_transaction(self, event);
        } else if (event->kind == BLC_EVENT_STATEMENT) {
            add_statement(self, &batch->out, event);
        } else {
            self->original = event->data;
            self->original_shown = event->marks & BLC_MARK_REPEATED;
            self->repeated.size = 0;
        }
        if (BLC_UNLIKELY(status != BLC_OK)) {
            drop_unfinished_line(&batch->out);
            return blc_locate(report, status, blc_event_place(event));
        }
    }
    return BLC_OK;
}

static void free_renderer(void *scratch)
{
    renderer *self = scratch;
    blc_json_writer_free(&self->writer);
    blc_buffer_free(&self->head);
    blc_buffer_free(&self->file);
    blc_buffer_free(&self->repeated);
}

blc_renderer blc_json_renderer(void)
{
    return (blc_renderer){.render = render, .scratch_size = sizeof(renderer), .free_scratch = free_renderer};
}

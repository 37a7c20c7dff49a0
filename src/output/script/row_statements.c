#include "output/script/row_statements.h"

#include <inttypes.h>

#include "base/encoding.h"
#include "binary/encode.h"
#include "output/script/checks.h"
#include "output/script/long_values.h"
#include "output/script/settings.h"

blc_status blc_add_row_check(blc_row_writer *writer, blc_style style, const blc_cell *image, blc_match match)
{
    enum { SHOWN_KEY = 160 };
    blc_buffer *out = writer->out;
    bool unique;
    blc_check_open(out);
    BLC_ADD(out, "EXISTS(SELECT 1 FROM ");
    blc_buffer_add(out, writer->plan->name);
    BLC_ADD(out, " WHERE ");
    BLC_TRY(blc_add_condition(writer, image, match, NULL, &unique));
    BLC_ADD(out, " FOR UPDATE)");

    /* The message is put together behind the statement, and moved out of its way. */
    size_t end = out->size;
    blc_buffer_add_text(
        out, match == BLC_MATCH_STORED
                 ? "a stored column was computed in another time zone (SET @writer_zone to the right one) in "
                 : "row changed or missing in ");
    blc_buffer_add_text(out, writer->table->database);
    BLC_ADD(out, ".");
    blc_buffer_add_text(out, writer->table->name);
    BLC_ADD(out, ": ");
    BLC_TRY(blc_add_condition(writer, image, BLC_MATCH_KEY, NULL, &unique));
    uint8_t why[SHOWN_KEY];
    size_t size = out->size - end < sizeof why ? out->size - end : sizeof why;
    memcpy(why, out->data + end, size);
    out->size = end;
    blc_check_close(out, style, (blc_bytes){why, size});
    return BLC_OK;
}

/* Moves one event from `event` into a BINLOG statement, in lines of the length that servers write. */
static void add_base64(blc_buffer *out, blc_buffer *event)
{
    enum { LINE_BYTES = 57 };
    char *to = blc_buffer_reserve(out, blc_base64_size(event->size) + event->size / LINE_BYTES + 1);
    for (blc_cursor cursor = blc_cursor_over(blc_buffer_bytes(event)); to && cursor.left > 0;) {
        to = BLC_PUT(
            blc_put_base64(to, blc_cursor_take(&cursor, cursor.left < LINE_BYTES ? cursor.left : LINE_BYTES)),
            "\n");
        blc_buffer_commit(out, to);
    }
    out->failed |= event->failed;
    event->size = 0;
}

static void open_binlog(blc_buffer *out, blc_style style, bool halved)
{
    blc_add_flush(out, style); /* applying an event resets the state of a query with several statements */
    blc_buffer_add_text(out, halved ? "SET @binlog_fragment_0=_binary'\n" : "BINLOG '\n");
}

static void close_binlog(blc_buffer *out, blc_style style)
{
    BLC_ADD(out, "'");
    blc_add_send(out, style);
}

/* MariaDB takes the text of a BINLOG statement in two halves, each in a packet of its own. */
static void halve_binlog(blc_buffer *out, blc_style style, size_t start)
{
    blc_buffer joint = {0};
    close_binlog(&joint, style);
    BLC_ADD(&joint, "SET @binlog_fragment_1=_binary'");
    blc_buffer_insert(out, start + (out->size - start) / 2, blc_buffer_bytes(&joint));
    out->failed |= joint.failed;
    blc_buffer_free(&joint);
    close_binlog(out, style);
    BLC_ADD(out, "BINLOG @binlog_fragment_0, @binlog_fragment_1");
    blc_add_send(out, style);
}

/* MySQL believes that a map has a generated key only if it knows the source's version, until the next commit.
 */
static void add_source_version(blc_buffer *out, blc_style style, const blc_event *rows)
{
    if (!rows->table->has_generated_key)
        return;
    blc_buffer_printf(out, "SET immediate_server_version=%" PRIu32, rows->log->version);
    blc_add_end(out, style);
}

static void add_binlog(blc_row_writer *writer, blc_style style, const blc_event *event)
{
    blc_buffer *encoded = &writer->converted;
    bool has_zone = blc_binlog_is_verified(writer->plan, event) ||
                    (event->context.size > 0 && event->operation != BLC_OP_DELETE);
    encoded->size = 0;
    if (has_zone) { /* for the servers that compute stored columns anew */
        BLC_ADD(writer->out, "SET @binlogconv_zone=@@time_zone, time_zone=IFNULL(@writer_zone,");
        if (event->context.size > 0)
            blc_add_plain_string(writer->out, event->context);
        else
            BLC_ADD(writer->out, "@@global.time_zone");
        BLC_ADD_STATEMENT(writer->out, style, ")");
    }
    add_source_version(writer->out, style, event);
    bool halved = event->log->mariadb && event->data.size > (size_t)2 * BLC_PACKET_PART;
    open_binlog(writer->out, style, halved);
    size_t start = writer->out->size;
    blc_encode_table_map(encoded, event);
    add_base64(writer->out, encoded);
    blc_encode_rows(encoded, event);
    add_base64(writer->out, encoded);
    if (halved)
        halve_binlog(writer->out, style, start);
    else
        close_binlog(writer->out, style);
    if (has_zone)
        BLC_ADD_STATEMENT(writer->out, style, "SET time_zone=@binlogconv_zone");
}

blc_status blc_add_rows_as_binlog(blc_row_writer *writer, blc_style style, const blc_event *event,
                                  unsigned checks)
{
    blc_rows *rows = &writer->rows;
    bool check = checks & BLC_CHECK_BEFORE && rows->before, verify = checks & BLC_CHECK_STORED;
    if (!check && !verify) {
        bool readable = !blc_table_hides_sizes(writer->table);
        while (readable && blc_rows_remain(rows)) /* only to find damage */
            BLC_TRY(blc_rows_next(rows, writer->report));
        add_binlog(writer, style, event);
        return BLC_OK;
    }
    /* One row at a time, since a row may depend on the one before. */
    while (blc_rows_remain(rows)) {
        BLC_TRY(blc_rows_next(rows, writer->report));
        if (check)
            BLC_TRY(blc_add_row_check(writer, style, rows->before, BLC_MATCH_ALL));
        writer->expanded.size = 0;
        blc_buffer_add(&writer->expanded, rows->bitmaps);
        blc_buffer_add(&writer->expanded, rows->raw_before);
        blc_buffer_add(&writer->expanded, rows->raw_after);
        BLC_TRY(blc_buffer_status(&writer->expanded, writer->report));
        blc_event one_row = *event;
        one_row.data = blc_buffer_bytes(&writer->expanded);
        add_binlog(writer, style, &one_row);
        if (verify)
            BLC_TRY(blc_add_row_check(writer, style, rows->after, BLC_MATCH_STORED));
    }
    return BLC_OK;
}

/* A server opens the tables of a statement at its first rows, so all maps come before those. */
typedef struct joined_rows {
    blc_buffer *out, encoded;
    blc_pins tables;
    size_t events_left;
} joined_rows;

static size_t index_of(const joined_rows *self, const blc_table *table)
{
    size_t index = 0;
    while (index < self->tables.count && self->tables.objects[index] != table)
        index++;
    return index;
}

static blc_status join_map(void *context, blc_event *event)
{
    joined_rows *self = context;
    if (event->kind != BLC_EVENT_ROWS)
        return BLC_OK;
    self->events_left++;
    if (index_of(self, event->table) < self->tables.count)
        return BLC_OK;
    blc_encode_table_map(&self->encoded, event);
    blc_encode_as_part(&self->encoded, self->tables.count, false);
    self->encoded.failed |= !blc_pins_add_other(&self->tables, 0, event->table);
    add_base64(self->out, &self->encoded);
    return BLC_OK;
}

static blc_status join_rows(void *context, blc_event *event)
{
    joined_rows *self = context;
    if (event->kind != BLC_EVENT_ROWS)
        return BLC_OK;
    blc_encode_rows(&self->encoded, event);
    blc_encode_as_part(&self->encoded, index_of(self, event->table), --self->events_left > 0);
    add_base64(self->out, &self->encoded);
    return BLC_OK;
}

blc_status blc_add_rows_as_one_binlog(blc_buffer *out, blc_style style, blc_spool *events, blc_report *report)
{
    joined_rows self = {.out = out};
    open_binlog(out, style, false);
    blc_status status = blc_spool_each(events, join_map, &self, report);
    if (status == BLC_OK)
        status = blc_spool_each(events, join_rows, &self, report);
    close_binlog(out, style);
    blc_buffer_free(&self.encoded);
    blc_pins_free(&self.tables);
    return status;
}

void blc_add_description(blc_buffer *out, blc_style style, const blc_log *log)
{
    blc_buffer encoded = {0};
    open_binlog(out, style, false);
    blc_encode_description(&encoded, log);
    add_base64(out, &encoded);
    close_binlog(out, style);
    blc_buffer_free(&encoded);
    if (!log->mariadb) { /* the statement leaves gtid_next undefined */
        BLC_ADD(out, "SET sql_mode=@@sql_mode/*!50700 , gtid_next='AUTOMATIC'*/");
        blc_add_send(out, style);
    }
}

/* The sink that publishes the lines of --format=th2 as th2 transport batches. */
#include <ctype.h>
#include <stdlib.h>
#include <time.h>

#include "base/cursor.h"
#include "mysql/server.h"
#include "relay/th2/batch.h"
#include "relay/th2/config_files.h"
#include "sql/statement.h"

enum { BATCH_SIZE = 1 << 20, MESSAGE_OVERHEAD = 512, MAX_PROPERTIES = 8 };

typedef struct th2_sink {
    sink sink;
    th2_config config;
    rabbit broker;
    blc_buffer line, batch;
    int64_t sequence;
    bool checked;
} th2_sink;

static blc_status publish(sink *base)
{
    th2_sink *self = (th2_sink *)base;
    const th2_config *config = &self->config;
    if (self->batch.size == 0)
        return BLC_OK;
    th2_batch_close(&self->batch, config->book, config->group);
    BLC_TRY(blc_buffer_status(&self->batch, &base->relay->report));
    for (size_t i = 0; i < config->pin_count; i++)
        BLC_TRY(rabbit_publish(&self->broker, config->pins[i].exchange, config->pins[i].routing_key,
                               blc_buffer_bytes(&self->batch)));
    blc_buffer_reset(&self->batch, (size_t)2 * BATCH_SIZE);
    return BLC_OK;
}

/* {"properties":{..},"body":{..}} */
static blc_status take_line(th2_sink *self, blc_bytes line)
{
    blc_cursor cursor = blc_cursor_over(line);
    json_error_t end;
    if (self->batch.size + line.size + MESSAGE_OVERHEAD > BATCH_SIZE)
        BLC_TRY(publish(&self->sink));
    json_t *object = BLC_ACCEPT(&cursor, "{\"properties\":")
                         ? json_loadb((const char *)cursor.next, cursor.left, JSON_DISABLE_EOF_CHECK, &end)
                         : NULL;
    if (!object)
        return blc_fail_memory(&self->sink.relay->report);
    blc_cursor_skip(&cursor, (uint64_t)end.position + strlen(",\"body\":"));

    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const char *properties[2 * MAX_PROPERTIES], *key;
    th2_message message = {self->config.alias,
                           self->sequence++,
                           now.tv_sec,
                           (int32_t)now.tv_nsec,
                           properties,
                           0,
                           blc_cursor_take(&cursor, cursor.left - 1)};
    json_t *value;
    json_object_foreach(object, key, value)
    {
        if (message.property_count < MAX_PROPERTIES) {
            properties[2 * message.property_count] = key;
            properties[2 * message.property_count++ + 1] =
                json_is_string(value) ? json_string_value(value) : "";
        }
    }
    th2_batch_add(&self->batch, &message);
    json_decref(object);
    return BLC_OK;
}

static blc_status take_output(void *context, const void *bytes, size_t size)
{
    th2_sink *self = context;
    for (blc_cursor cursor = blc_cursor_over((blc_bytes){bytes, size}); cursor.left > 0;) {
        blc_bytes part = blc_cursor_until(&cursor, '\n');
        blc_buffer_add(&self->line, part);
        if (cursor.next > part.data + part.size) {
            BLC_TRY(blc_buffer_status(&self->line, &self->sink.relay->report));
            BLC_TRY(take_line(self, blc_buffer_bytes(&self->line)));
            self->line.size = 0;
        }
    }
    return BLC_OK;
}

static blc_status check_table(blc_server *source, const char *database, const char *table)
{
    blc_buffer sql = {0};
    BLC_ADD(&sql, "SELECT 1 FROM information_schema.tables WHERE table_schema=");
    blc_add_hex_literal(&sql, blc_bytes_of(database));
    BLC_ADD(&sql, " AND table_name=");
    blc_add_hex_literal(&sql, blc_bytes_of(table));
    BLC_TRY(blc_server_run_buffer(source, &sql));
    return source->row ? BLC_OK
                       : blc_fail(source->report, BLC_USAGE,
                                  "Schemas: the source has no table %s.%s that this account may SELECT from",
                                  database, table);
}

static void add_literally(blc_buffer *pattern, const char *name)
{
    for (; *name; name++) {
        if (ispunct((unsigned char)*name))
            BLC_ADD(pattern, "\\");
        blc_buffer_add_byte(pattern, (uint8_t)*name);
    }
}

static blc_status select_table(relay *settings, blc_run *run, const char *database, const char *table)
{
    blc_buffer pattern = {0};
    add_literally(&pattern, database);
    BLC_ADD(&pattern, "\\.");
    add_literally(&pattern, table);
    const char *text = blc_buffer_text(&pattern);
    blc_status status =
        pattern.failed ? blc_fail_memory(&settings->report) : relay_set(settings, run, "table", text);
    blc_buffer_free(&pattern);
    return status;
}

/* The tables must exist when the relay starts; later they may come and go. */
static blc_status select_tables(th2_sink *self, blc_run *run)
{
    relay *settings = self->sink.relay;
    blc_server source = {.role = "source", .report = &settings->report};
    blc_status status = self->checked ? BLC_OK : blc_server_connect(&source, &settings->source, 0);
    const char *database;
    json_t *tables;
    json_object_foreach(self->config.schemas, database, tables)
    {
        for (size_t i = 0; status == BLC_OK && i < json_array_size(tables); i++) {
            const char *table = json_string_value(json_array_get(tables, i));
            if (self->checked || (status = check_table(&source, database, table)) == BLC_OK)
                status = select_table(settings, run, database, table);
        }
    }
    blc_server_close(&source);
    self->checked |= status == BLC_OK;
    return status;
}

/* The format has no message for such a change. Only those to selected tables come here. */
static blc_status take_statement(void *context, blc_change *change)
{
    relay *settings = context;
    blc_bytes sql;
    sql.data = (const uint8_t *)blc_change_sql(change, &sql.size);
    if (!blc_statement_changes_data(blc_statement_classify(sql, (blc_dialect){0})))
        return BLC_OK;
    const blc_provenance *from = blc_change_provenance(change);
    return blc_tolerate(
        &settings->report, BLC_ALLOW_LOSSY, (blc_place){.path = from->log_name, .position = from->position},
        "an observed table was changed by a statement whose rows are not logged, and th2 has no "
        "message for that: the source needs binlog_format=ROW");
}

static blc_status open_sink(sink *base, blc_run *run)
{
    th2_sink *self = (th2_sink *)base;
    BLC_TRY(select_tables(self, run));
    BLC_TRY(
        relay_set(base->relay, run, "quiet", NULL)); /* a table without changes is not worth a note here */
    BLC_TRY(relay_set(base->relay, run, "format", "th2"));
    BLC_TRY(relay_set(base->relay, run, "jobs", "1")); /* so that output comes on this thread */
    blc_run_write_to(run, take_output, self);
    blc_run_on_statement(run, take_statement, base->relay);
    return rabbit_connect(&self->broker, &self->config.broker, &base->relay->report);
}

static blc_status close_sink(sink *base, blc_status status)
{
    th2_sink *self = (th2_sink *)base;
    rabbit_close(&self->broker, status == BLC_OK);
    blc_buffer_free(&self->line);
    blc_buffer_free(&self->batch);
    return status;
}

static void free_sink(sink *base)
{
    th2_config_free(&((th2_sink *)base)->config);
    free(base);
}

blc_status th2_sink_new(sink **made, relay *settings)
{
    struct timespec now;
    th2_sink *self = calloc(1, sizeof *self);
    if (!self)
        return blc_fail_memory(&settings->report);
    self->sink = (sink){
        .open = open_sink, .confirm = publish, .close = close_sink, .free = free_sink, .relay = settings};
    *made = &self->sink;
    clock_gettime(CLOCK_REALTIME, &now);
    self->sequence = (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
    BLC_TRY(th2_config_read(&self->config, settings));
    if (!settings->from_end && !settings->start_log && !settings->start_gtids)
        settings->start_log = ""; /* the oldest, as for the listener */
    if (!settings->state_path)
        blc_note(&settings->report, BLC_NOWHERE,
                 "without --state the position is forgotten when the relay ends, and its next start %s",
                 settings->from_end ? "loses the changes between" : "sends the same changes again");
    return BLC_OK;
}

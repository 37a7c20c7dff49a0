/* Query events, and the events that prepare for one. */
#include <inttypes.h>

#include "base/number.h"
#include "binary/state.h"
#include "event/context.h"
#include "value/scalar.h"

/* A NUL follows `database`. */
BLC_INLINE bool use_database(blc_session_tracker *tracker, blc_bytes database)
{
    const blc_settings *settings = &tracker->settings;
    return database.size == 0 ||
           (memcmp(settings->database, database.data, database.size + 1) == 0 &&
            !(settings->assumed >> BLC_FIELD_DATABASE & 1)) ||
           BLC_TRACKER_SET_TEXT(tracker, database, database);
}

/* What Execute_load_query adds to the post-header of a Query. */
typedef struct load_header {
    uint32_t file_id;
    uint32_t start, end; /* of the statement's words from INFILE, or the LOCAL before it, to INTO */
    uint8_t duplicates;
} load_header;

static load_header read_load_header(blc_cursor *body)
{
    load_header load;
    load.file_id = blc_cursor_u32(body);
    load.start = blc_cursor_u32(body);
    load.end = blc_cursor_u32(body);
    load.duplicates = blc_cursor_u8(body);
    return load;
}

static blc_status fail_missing_blocks(blc_decoder *decoder, uint32_t file_id)
{
    return blc_fail(decoder->report, BLC_UNSUPPORTED,
                    "the contents of LOAD DATA file %" PRIu32 " do not come just before this event: they are "
                    "in an earlier log, or mixed with those of another LOAD DATA",
                    file_id);
}

/* Makes the rest of the body a statement that reads a local file without a name. */
static blc_status rewrite_load(blc_decoder *decoder, blc_reading *reading, load_header load)
{
    static const char *const duplicates[] = {"", " IGNORE", " REPLACE"};
    blc_bytes sql = blc_cursor_rest(&reading->body);
    if (load.start > load.end || load.end > sql.size || load.duplicates >= BLC_COUNT(duplicates))
        return blc_fail_event(decoder, "an Execute_load_query");
    if (!decoder->loading || decoder->load_id != load.file_id)
        return fail_missing_blocks(decoder, load.file_id);
    decoder->loading = false;

    blc_buffer *out = &decoder->scratch;
    blc_buffer_reset(out, BLC_SCRATCH_KEPT);
    blc_buffer_add(out, (blc_bytes){sql.data, load.start});
    BLC_ADD(out, " LOCAL INFILE ''");
    blc_buffer_add_text(out, duplicates[load.duplicates]);
    BLC_ADD(out, " INTO");
    blc_buffer_add(out, (blc_bytes){sql.data + load.end, sql.size - load.end});
    reading->body = blc_cursor_over(blc_buffer_bytes(out));
    return blc_buffer_status(out, decoder->report);
}

/* The rest of the body may be in the scratch buffer already. */
static blc_status spell_invoker(blc_decoder *decoder, blc_reading *reading, blc_account invoker)
{
    blc_buffer spelt = {0};
    decoder->tracker->consulted = true;
    if (!blc_spell_invoker(&spelt, blc_cursor_rest(&reading->body),
                           blc_settings_dialect(&decoder->tracker->settings), decoder->log->mariadb, invoker))
        return BLC_OK;
    blc_buffer_free(&decoder->scratch);
    decoder->scratch = spelt;
    reading->body = blc_cursor_over(blc_buffer_bytes(&spelt));
    return blc_buffer_status(&spelt, decoder->report);
}

/* The rare statements that bear on the decoder's own state, or on their flags. */
static blc_status follow_definition(blc_decoder *decoder, blc_event *event, blc_bytes database)
{
    blc_table_cache_notice_ddl(&decoder->tables);
    if (event->statement == BLC_SQL_CREATE_TABLE &&
        blc_statement_is_server_written(event->data, decoder->in_transaction))
        event->flags |= BLC_SERVER_WRITTEN;
    if (event->statement == BLC_SQL_ALTER_DATABASE &&
        blc_statement_lacks_database_name(event->data, event->session->dialect)) {
        if (!use_database(decoder->tracker, database))
            return blc_fail_event(decoder, "a Query");
        if (!(event->session = blc_tracker_session(decoder->tracker)))
            return blc_fail_memory(decoder->report);
    }
    return BLC_OK;
}

BLC_INLINE blc_status yield_statement(blc_decoder *decoder, blc_reading *reading, blc_bytes database)
{
    blc_event *event = reading->event;
    if (BLC_UNLIKELY(!(event->session = blc_tracker_session(decoder->tracker))))
        return blc_fail_memory(decoder->report);
    event->data = blc_cursor_rest(&reading->body);
    blc_statement_kind kind = blc_statement_classify(event->data, event->session->dialect);
    event->statement = (uint8_t)kind;
    event->flags = BLC_HAS_TIMESTAMP | (event->error_code ? BLC_FAILED : 0) |
                   (reading->flags & BLC_RAW_THREAD_SPECIFIC ? BLC_THREAD_SPECIFIC : 0);
    if (BLC_UNLIKELY(blc_statement_defines(kind)))
        BLC_TRY(follow_definition(decoder, event, database));
    else if (kind == BLC_SQL_BEGIN || kind == BLC_SQL_XA_START)
        decoder->in_transaction = true;
    else if (kind == BLC_SQL_COMMIT || kind == BLC_SQL_ROLLBACK)
        decoder->in_transaction = false;

    event->context = blc_buffer_bytes(&decoder->context);
    event->size += decoder->context_size;
    decoder->context.size = 0;
    decoder->context_size = 0;
    BLC_TRY(blc_yield(decoder, reading, BLC_EVENT_STATEMENT));
    if (BLC_UNLIKELY(kind == BLC_SQL_DROP_DATABASE))
        (void)BLC_TRACKER_SET_TEXT(decoder->tracker, database, BLC_LITERAL(""));
    return BLC_OK;
}

/* Thread (4), duration (4), size of the database's name (1), error (2), size of the status variables (2);
 * the variables, the name and a NUL, and the statement. */
blc_status blc_decode_query(blc_decoder *decoder, blc_reading *reading)
{
    blc_event *event = reading->event;
    blc_session_tracker *tracker = decoder->tracker;
    blc_cursor body = reading->body;
    event->thread_id = blc_cursor_u32(&body);
    blc_cursor_skip(&body, 4);
    uint8_t database_size = blc_cursor_u8(&body);
    event->error_code = blc_cursor_u16(&body);
    uint16_t variables_size = blc_cursor_u16(&body);
    load_header load = {0};
    if (BLC_UNLIKELY(reading->type == BLC_RAW_EXECUTE_LOAD_QUERY))
        load = read_load_header(&body);
    blc_bytes variables = blc_cursor_take(&body, variables_size);
    blc_bytes database = blc_cursor_take(&body, database_size);
    if (blc_cursor_u8(&body) != '\0' || body.overrun)
        return blc_fail_event(decoder, "a Query");
    reading->body = body;

    blc_forget_mappings(decoder);
    if ((reading->flags & BLC_RAW_THREAD_SPECIFIC) ||
        !blc_settings_have(&tracker->settings, BLC_SET_PSEUDO_THREAD_ID))
        blc_tracker_set(tracker, BLC_SET_PSEUDO_THREAD_ID, event->thread_id);
    blc_query_status status;
    if ((!(reading->flags & BLC_RAW_SUPPRESS_USE) && !use_database(tracker, database)) ||
        !blc_status_apply(&decoder->statuses, tracker, decoder->log, variables, &status))
        return blc_fail_event(decoder, "a Query");
    if (status.microseconds) {
        event->time.fraction = status.microseconds & 0xffffff;
        event->time.digits = 6;
    }

    if (BLC_UNLIKELY(status.changes_nothing)) {
        /* Its GTID still needs a statement to end it. */
        reading->body.left = 0;
        event->error_code = 0;
    } else if (BLC_UNLIKELY(reading->type == BLC_RAW_QUERY_COMPRESSED)) {
        BLC_TRY(blc_inflate_body(decoder, reading, BLC_LITERAL("")));
    } else if (BLC_UNLIKELY(reading->type == BLC_RAW_EXECUTE_LOAD_QUERY)) {
        BLC_TRY(rewrite_load(decoder, reading, load));
    }
    if (BLC_UNLIKELY(status.invoker.user.size + status.invoker.host.size > 0))
        BLC_TRY(spell_invoker(decoder, reading, status.invoker));
    return yield_statement(decoder, reading, database);
}

static blc_status count_in_context(blc_decoder *decoder, const blc_reading *reading)
{
    decoder->context_size += reading->event->size;
    return blc_buffer_status(&decoder->context, decoder->report);
}

blc_status blc_decode_intvar(blc_decoder *decoder, blc_reading *reading)
{
    enum { LAST_INSERT_ID = 1, INSERT_ID = 2 };
    uint8_t which = blc_cursor_u8(&reading->body);
    uint64_t value = blc_cursor_le(&reading->body, 8);
    if (reading->body.overrun || (which != INSERT_ID && which != LAST_INSERT_ID))
        return blc_fail_event(decoder, "an Intvar");
    if (which == INSERT_ID)
        blc_context_add_insert_id(&decoder->context, value);
    else
        blc_context_add_last_insert_id(&decoder->context, value);
    return count_in_context(decoder, reading);
}

blc_status blc_decode_rand(blc_decoder *decoder, blc_reading *reading)
{
    uint64_t seed1 = blc_cursor_le(&reading->body, 8);
    uint64_t seed2 = blc_cursor_le(&reading->body, 8);
    if (reading->body.overrun)
        return blc_fail_event(decoder, "a Rand");
    blc_context_add_rand(&decoder->context, seed1, seed2);
    return count_in_context(decoder, reading);
}

/* Precision (1), scale (1), and the digits as a column stores them. NULL if they are damaged. */
static char *put_decimal_variable(char *to, blc_bytes value)
{
    blc_cursor cursor = blc_cursor_over(value);
    blc_column column = {.type = BLC_COLUMN_DECIMAL};
    column.length = blc_cursor_u8(&cursor);
    column.scale = blc_cursor_u8(&cursor);
    if (!blc_column_lay_out(&column) || cursor.left < column.fixed_size)
        return NULL;
    return blc_put_decimal(to, cursor.next, column.length, column.scale);
}

/* The name with its size (4), and whether it is NULL (1). If not: type (1), collation (4), the value with
 * its size (4), and perhaps flags (1). */
blc_status blc_decode_user_variable(blc_decoder *decoder, blc_reading *reading)
{
    enum { STRING = 0, REAL = 1, INTEGER = 2, DECIMAL = 4, UNSIGNED_FLAG = 1 };
    blc_cursor *body = &reading->body;
    blc_buffer *context = &decoder->context;
    blc_bytes name = blc_cursor_take(body, blc_cursor_u32(body));
    bool is_null = blc_cursor_u8(body), spelt = false;
    uint8_t type = is_null ? 0 : blc_cursor_u8(body);
    uint32_t collation = is_null ? 0 : blc_cursor_u32(body);
    blc_bytes value = blc_cursor_take(body, is_null ? 0 : blc_cursor_u32(body));
    if (body->overrun)
        return blc_fail_event(decoder, "a User_var");

    char literal[BLC_SCALAR_SIZE], *end = NULL;
    if (is_null)
        end = BLC_PUT(literal, "NULL");
    else if (type == STRING)
        spelt = blc_context_add_string(context, name, collation, value);
    else if (type == REAL && value.size == 8)
        spelt = blc_context_add_double(context, name, blc_stored_double(value.data));
    else if (type == INTEGER && value.size == 8)
        end = blc_cursor_u8(body) & UNSIGNED_FLAG ? blc_put_unsigned(literal, blc_load_le(value.data, 8))
                                                  : blc_put_signed(literal, blc_stored_signed(value.data, 8));
    else if (type != DECIMAL || !(end = put_decimal_variable(literal, value)))
        return blc_fail_event(decoder, "a User_var");
    if (end)
        spelt =
            blc_context_add_variable(context, name, blc_bytes_between((uint8_t *)literal, (uint8_t *)end));
    if (!spelt)
        return blc_fail(decoder->report, BLC_UNSUPPORTED,
                        "SQL cannot spell the name, value or collation (%" PRIu32
                        ") of the user variable @%.*s",
                        collation, BLC_SHOW(name));
    return count_in_context(decoder, reading);
}

static blc_status discard_blocks(blc_decoder *decoder, blc_event event)
{
    decoder->loading = false;
    event.flags = BLC_CUT;
    return blc_yield(decoder, &(blc_reading){.event = &event}, BLC_EVENT_LOAD_BLOCK);
}

/* The file's id (4), and a part of its contents. */
blc_status blc_decode_load_block(blc_decoder *decoder, blc_reading *reading)
{
    blc_event event = *reading->event;
    uint32_t file_id = blc_cursor_u32(&reading->body);
    if (reading->body.overrun)
        return blc_fail_event(decoder, "a LOAD DATA");
    bool current = decoder->loading && decoder->load_id == file_id;
    if (reading->type == BLC_RAW_DELETE_FILE)
        return current ? discard_blocks(decoder, event) : BLC_OK;
    if (reading->type == BLC_RAW_APPEND_BLOCK && !current)
        return fail_missing_blocks(decoder, file_id);
    if (reading->type == BLC_RAW_BEGIN_LOAD_QUERY && decoder->loading)
        BLC_TRY(discard_blocks(decoder, event));
    decoder->loading = true;
    decoder->load_id = file_id;
    event.data = blc_cursor_rest(&reading->body);
    return blc_yield(decoder, &(blc_reading){.event = &event}, BLC_EVENT_LOAD_BLOCK);
}

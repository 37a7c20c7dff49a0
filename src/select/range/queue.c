/* A transaction is stored as its events and then a BLC_EVENT_TRANSACTION. A log can have a new session or
 * table for each event, so those are not pinned. A BLC_EVENT_TEXT holds the settings of the statements after
 * it, or in `position` the ticket of the table of the rows after it. */
#include "select/range/queue.h"

#include "base/cursor.h"

static void pack_settings(blc_buffer *out, const blc_settings *settings)
{
    const char *const texts[] = {settings->database, settings->time_zone, settings->character_set_collations};
    blc_buffer_add_packed(out, settings->known);
    blc_buffer_add_byte(out, settings->bare_database);
    for (size_t i = 0; i < BLC_SETTING_COUNT; i++)
        blc_buffer_add_packed(out, settings->values[i]);
    for (size_t i = 0; i < BLC_COUNT(texts); i++)
        blc_buffer_add(out, (blc_bytes){(const uint8_t *)texts[i], strlen(texts[i]) + 1});
}

static blc_session *unpack_session(blc_bytes packed)
{
    /* It is never empty, and gcc would warn of reading past the "" of blc_cursor_over. */
    blc_cursor cursor = {packed.data, packed.size, false};
    blc_settings settings = {.known = (uint32_t)blc_cursor_packed(&cursor)};
    char *const texts[] = {settings.database, settings.time_zone, settings.character_set_collations};
    settings.bare_database = blc_cursor_u8(&cursor);
    for (size_t i = 0; i < BLC_SETTING_COUNT; i++)
        settings.values[i] = blc_cursor_packed(&cursor);
    for (size_t i = 0; i < BLC_COUNT(texts); i++)
        blc_put_bytes(texts[i], blc_cursor_until(&cursor, '\0'));
    return blc_session_new(&settings);
}

typedef struct adding {
    blc_queue *queue;
    blc_report *report;
} adding;

static blc_status add_session(blc_queue *queue, blc_session *session, blc_report *report)
{
    blc_release(queue->session);
    queue->session = blc_retain(session);
    queue->scratch.size = 0;
    pack_settings(&queue->scratch, &session->settings);
    BLC_TRY(blc_buffer_status(&queue->scratch, report));
    blc_event packed = {.kind = BLC_EVENT_TEXT, .data = blc_buffer_bytes(&queue->scratch)};
    return blc_spool_add(&queue->records, &packed, report);
}

static blc_status add_table(blc_queue *queue, blc_table *table, blc_report *report)
{
    uint64_t before = queue->ticket;
    BLC_TRY(blc_shelf_put(&queue->tables, table, &queue->ticket, report));
    if (queue->ticket == before)
        return BLC_OK;
    return blc_spool_add(&queue->records, &(blc_event){.kind = BLC_EVENT_TEXT, .position = queue->ticket},
                         report);
}

static blc_status add_event(void *context, blc_event *event)
{
    blc_queue *queue = ((adding *)context)->queue;
    blc_report *report = ((adding *)context)->report;
    if (event->kind == BLC_EVENT_ROWS)
        BLC_TRY(add_table(queue, event->table, report));
    else if (event->kind != BLC_EVENT_STATEMENT)
        return blc_spool_add(&queue->records, event, report);
    else if (event->session != queue->session)
        BLC_TRY(add_session(queue, event->session, report));
    blc_event bare = *event;
    bare.object = NULL;
    return blc_spool_add(&queue->records, &bare, report);
}

blc_status blc_queue_add(blc_queue *queue, blc_transaction *transaction, blc_report *report)
{
    BLC_TRY(blc_spool_each(&transaction->events, add_event, &(adding){queue, report}, report));
    blc_event end = {.kind = BLC_EVENT_TRANSACTION,
                     .log = transaction->info.log,
                     .data = {(const uint8_t *)&transaction->info, sizeof transaction->info}};
    return blc_spool_add(&queue->records, &end, report);
}

blc_status blc_queue_add_mark(blc_queue *queue, const blc_event *mark, blc_report *report)
{
    return blc_spool_add(&queue->records, mark, report);
}

typedef struct handover {
    blc_stage *stage;
    blc_transaction transaction;
    blc_shelf *tables;
    blc_table *table;
    blc_session *session;
    blc_report *report;
} handover;

static blc_status deliver_record(handover *to, blc_event *record)
{
    if (record->kind == BLC_EVENT_TEXT && record->position != 0)
        return blc_shelf_get(to->tables, record->position, &to->table, to->report);
    if (record->kind == BLC_EVENT_TEXT) {
        blc_release(to->session);
        to->session = unpack_session(record->data);
        return to->session ? BLC_OK : blc_fail_memory(to->report);
    }
    if (record->kind == BLC_EVENT_TRANSACTION) {
        memcpy(&to->transaction.info, record->data.data, sizeof to->transaction.info);
        BLC_TRY(to->stage->take(to->stage, &to->transaction));
        blc_spool_clear(&to->transaction.events);
        return BLC_OK;
    }
    if (record->kind > BLC_EVENT_LOAD_BLOCK)
        return blc_stage_mark(to->stage, record);
    if (record->kind == BLC_EVENT_STATEMENT)
        record->session = to->session;
    else if (record->kind == BLC_EVENT_ROWS)
        record->table = to->table;
    return blc_spool_add(&to->transaction.events, record, to->report);
}

blc_status blc_queue_deliver(blc_queue *queue, blc_stage *stage, blc_report *report)
{
    handover to = {.stage = stage, .tables = &queue->tables, .report = report};
    blc_spool_reader reader = blc_spool_read(&queue->records);
    blc_event *record;
    blc_status status;
    do
        status = blc_spool_next(&reader, &record, report);
    while (status == BLC_OK && record && (status = deliver_record(&to, record)) == BLC_OK);
    blc_spool_reader_free(&reader);
    blc_spool_free(&to.transaction.events);
    blc_release(to.session);
    blc_queue_free(queue);
    return status;
}

void blc_queue_free(blc_queue *queue)
{
    blc_spool_free(&queue->records);
    blc_shelf_free(&queue->tables);
    blc_release(queue->session);
    blc_buffer_free(&queue->scratch);
    *queue = (blc_queue){0};
}

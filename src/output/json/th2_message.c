#include "output/json/th2_message.h"

#include "value/json.h"

static blc_status emit(blc_th2_builder *self, blc_th2_message *message, blc_report *report)
{
    BLC_TRY(blc_buffer_status(&self->body, report));
    message->body = blc_buffer_bytes(&self->body);
    return self->emit(self->context, message);
}

static blc_status add_row(blc_th2_builder *self)
{
    blc_json_writer *writer = &self->writer;
    const blc_rows *rows = &writer->rows;
    if (!rows->before || !rows->after)
        return blc_json_add_image(writer, rows->before ? rows->before : rows->after);
    BLC_ADD(&self->body, "{\"Before\":");
    BLC_TRY(blc_json_add_image(writer, rows->before));
    BLC_ADD(&self->body, ",\"After\":");
    BLC_TRY(blc_json_add_image(writer, rows->after));
    BLC_TRY(blc_json_add_row_diffs(writer, BLC_LITERAL(",\"Diffs\":")));
    BLC_ADD(&self->body, "}");
    return BLC_OK;
}

/* Emits the rows before the comma at `split`, and starts the next body with the row after it. */
static blc_status cut(blc_th2_builder *self, blc_th2_message *message, size_t head_size, size_t split,
                      blc_report *report)
{
    blc_buffer *body = &self->body;
    self->held.size = 0;
    blc_buffer_add(&self->held, (blc_bytes){(const uint8_t *)body->data + split + 1, body->size - split - 1});
    BLC_TRY(blc_buffer_status(&self->held, report));
    body->size = split;
    BLC_ADD(body, "]}");
    BLC_TRY(emit(self, message, report));
    body->size = head_size;
    blc_buffer_add(body, blc_buffer_bytes(&self->held));
    return BLC_OK;
}

static blc_status build_rows(blc_th2_builder *self, blc_th2_message *message, const blc_event *event,
                             blc_report *report)
{
    static const char *const operations[] = {",\"Operation\":\"INSERT\",\"Inserted\":[",
                                             ",\"Operation\":\"UPDATE\",\"Updated\":[",
                                             ",\"Operation\":\"DELETE\",\"Deleted\":["};
    blc_buffer *body = &self->body;
    blc_rows *rows = &self->writer.rows;
    BLC_TRY(blc_json_writer_open(&self->writer, event, body, report));
    body->size = 0;
    BLC_ADD(body, "{");
    blc_buffer_add(body, self->writer.plan->names);
    blc_buffer_add_text(body, operations[event->operation]);
    size_t head_size = body->size, around = self->envelope + strlen(message->name) + sizeof "]}" - 1;

    while (blc_rows_remain(rows)) {
        size_t split = body->size;
        BLC_TRY(blc_rows_next(rows, report));
        if (split > head_size)
            BLC_ADD(body, ",");
        BLC_TRY(add_row(self));
        if (body->size + around > BLC_TH2_MESSAGE_SIZE && split > head_size &&
            event->operation != BLC_OP_UPDATE)
            BLC_TRY(cut(self, message, head_size, split, report));
    }
    if (body->size == head_size)
        return BLC_OK;
    BLC_ADD(body, "]}");
    return emit(self, message, report);
}

static blc_status build_statement(blc_th2_builder *self, blc_th2_message *message, const blc_event *event,
                                  blc_report *report)
{
    static const char operations[][16] = {[BLC_TARGET_TRUNCATE] = "TRUNCATE",
                                          [BLC_TARGET_CREATE] = "CREATE_TABLE",
                                          [BLC_TARGET_ALTER] = "ALTER_TABLE",
                                          [BLC_TARGET_DROP] = "DROP_TABLE"};
    blc_target *target = &self->target;
    blc_buffer *body = &self->body;
    for (bool found = blc_target_first(target, event); found; found = blc_target_next(target)) {
        body->size = 0;
        BLC_ADD(body, "{\"Schema\":");
        blc_json_add_string(body, blc_buffer_bytes(&target->database));
        BLC_ADD(body, ",\"Table\":");
        blc_json_add_string(body, blc_buffer_bytes(&target->table));
        BLC_ADD(body, ",\"Operation\":\"");
        blc_buffer_add_text(body, operations[target->action]);
        BLC_ADD(body, "\",\"Query\":");
        blc_json_add_text_or_bytes(&self->writer, body, event->session->dialect.charset, event->data);
        BLC_ADD(body, "}");
        BLC_TRY(emit(self, message, report));
    }
    return blc_buffer_status(&target->table, report);
}

blc_status blc_th2_build(blc_th2_builder *builder, const blc_transaction_info *info, const blc_event *event,
                         blc_report *report)
{
    const blc_gtid_event *id = &info->id;
    blc_th2_message message = {
        .name = event->log->name ? event->log->name : "",
        .pos = event->end_position,
        .seq = id->gtid.kind == BLC_GTID_MARIADB ? id->gtid.number : id->sequence_number,
        .timestamp =
            (id->commit_microseconds ? id->commit_microseconds : info->last_time * UINT64_C(1000000)) * 1000,
    };
    if (event->kind == BLC_EVENT_ROWS && blc_event_lasts(event))
        return build_rows(builder, &message, event, report);
    if (event->kind == BLC_EVENT_STATEMENT && !blc_statement_changes_data(event->statement))
        return build_statement(builder, &message, event, report);
    return BLC_OK;
}

void blc_th2_builder_free(blc_th2_builder *builder)
{
    blc_json_writer_free(&builder->writer);
    blc_target_free(&builder->target);
    blc_buffer_free(&builder->body);
    blc_buffer_free(&builder->held);
}

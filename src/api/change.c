#include "api/change.h"

#include <stdlib.h>
#include <strings.h>

#include "value/json.h"
#include "value/scalar.h"

blc_status blc_client_keep_failure(blc_client *client, const blc_report *report)
{
    if (client->failure.status == BLC_OK)
        (void)blc_adopt_failure(&client->failure, report);
    return report->status;
}

blc_status blc_change_deliver(blc_change *change, blc_callback callback, void *context)
{
    change->report->status = BLC_OK;
    change->client->is_called = true;
    blc_status status = callback(context, change);
    change->client->is_called = false;
    if (BLC_UNLIKELY(change->client->failure.status != BLC_OK))
        return blc_adopt_failure(change->report, &change->client->failure);
    if (BLC_LIKELY(status == BLC_OK) || status == BLC_STOPPED || status == change->report->status)
        return status; /* also a failure of ours that the client passed on */
    return blc_fail(change->report, status, "a callback failed");
}

void blc_change_free(blc_change *change)
{
    for (size_t i = 0; i < change->text_count; i++)
        blc_buffer_free(&change->texts[i]);
    free(change->texts);
    blc_buffer_free(&change->scratch);
    blc_transcoder_free(&change->transcoder);
    blc_rows_free(&change->rows);
}

const blc_provenance *blc_change_provenance(blc_change *change)
{
    const blc_transaction_info *info = change->transaction;
    const blc_event *event = change->event;
    bool has_gtid = info->id.gtid.kind != BLC_GTID_NONE;
    if (has_gtid)
        *blc_put_gtid(change->gtid, &info->id.gtid) = '\0';
    change->provenance = (blc_provenance){
        .log_name = (event ? event->log : info->log)->name,
        .position = event ? event->position : info->position,
        .end_position = event ? event->end_position : info->end_position,
        .gtid = has_gtid ? change->gtid : NULL,
        .time = event ? event->time.seconds : info->last_time,
        .server_id = info->server_id,
        .thread_id = info->thread_id,
    };
    return &change->provenance;
}

static const blc_table *table_of(const blc_change *change)
{
    return change->event && change->event->kind == BLC_EVENT_ROWS ? change->event->table : NULL;
}

static const blc_column *column_of(const blc_change *change, size_t index)
{
    const blc_table *table = table_of(change);
    return table && index < table->column_count ? &table->columns[index] : NULL;
}

const char *blc_change_database(const blc_change *change)
{
    if (table_of(change))
        return table_of(change)->database;
    return change->event && change->event->session->settings.database[0]
               ? change->event->session->settings.database
               : NULL;
}

const char *blc_change_sql(const blc_change *change, size_t *size)
{
    blc_bytes sql = !change->event     ? (blc_bytes){0}
                    : table_of(change) ? change->original
                                       : change->event->data;
    *size = sql.size;
    return sql.size ? (const char *)sql.data : NULL;
}

blc_operation blc_change_operation(const blc_change *change)
{
    return table_of(change) ? (blc_operation)change->event->operation : BLC_OP_INSERT;
}

const char *blc_change_table(const blc_change *change)
{
    return table_of(change) ? table_of(change)->name : NULL;
}

size_t blc_change_column_count(const blc_change *change)
{
    return table_of(change) ? table_of(change)->column_count : 0;
}

const char *blc_change_column_name(const blc_change *change, size_t column)
{
    return column_of(change, column) ? column_of(change, column)->name : NULL;
}

const char *blc_change_column_type(const blc_change *change, size_t column)
{
    return column_of(change, column) ? column_of(change, column)->sql_type : NULL;
}

size_t blc_change_find_column(const blc_change *change, const char *name)
{
    for (size_t i = 0; column_of(change, i); i++)
        if (column_of(change, i)->name && strcasecmp(column_of(change, i)->name, name) == 0)
            return i;
    return BLC_NO_COLUMN;
}

size_t blc_change_key_column(const blc_change *change, size_t part)
{
    const blc_table *table = table_of(change);
    return table && part < table->key_count ? table->key[part] : BLC_NO_COLUMN;
}

/* One value being decoded. */
typedef struct decoding {
    blc_change *change;
    size_t index;
    const blc_column *column;
    const blc_cell *cell;
    blc_buffer *text; /* its own, and empty */
    blc_value *value;
} decoding;

BLC_INLINE blc_status give_text(const decoding *self, blc_value_kind kind, blc_bytes text)
{
    self->value->kind = kind;
    self->value->text = (const char *)text.data;
    self->value->size = text.size;
    return blc_buffer_status(self->text, self->change->report);
}

BLC_INLINE blc_status decode_scalar_text(const decoding *self, blc_value_kind kind)
{
    const blc_column *column = self->column;
    char *to = blc_buffer_reserve(self->text, BLC_SCALAR_SIZE);
    if (!to)
        return blc_fail_memory(self->change->report);
    to = kind == BLC_VALUE_DECIMAL ? blc_put_decimal(to, self->cell->data, column->length, column->scale)
         : kind == BLC_VALUE_TEXT  ? blc_put_address(to, column, blc_cell_bytes(*self->cell))
                                   : blc_put_temporal(to, column, self->cell->data);
    if (!to)
        return blc_fail_value(self->change->report, table_of(self->change), self->index);
    return give_text(self, kind,
                     (blc_bytes){(const uint8_t *)self->text->data, (size_t)(to - self->text->data)});
}

BLC_INLINE blc_status decode_string(const decoding *self)
{
    bool may_be_text = self->column->type != BLC_COLUMN_GEOMETRY && self->column->type != BLC_COLUMN_VECTOR;
    blc_change *change = self->change;
    const blc_charset *charset = self->column->charset;
    blc_bytes bytes, utf8;
    BLC_TRY(blc_stored_string(self->column, blc_cell_bytes(*self->cell), &change->scratch, &bytes,
                              change->report));
    bool is_text = may_be_text && (!charset || charset->family != BLC_CHARSET_BINARY) &&
                   blc_transcode(&change->transcoder, charset, bytes, self->text, &utf8);
    blc_bytes result = is_text ? utf8 : bytes;
    if (result.data == (const uint8_t *)change->scratch.data) { /* which the next value would overwrite */
        self->text->size = 0;
        blc_buffer_add(self->text, result);
        result = blc_buffer_bytes(self->text);
    }
    return give_text(self, is_text ? BLC_VALUE_TEXT : BLC_VALUE_BYTES, result);
}

BLC_INLINE blc_status decode_json(const decoding *self)
{
    blc_change *change = self->change;
    blc_bytes document = blc_cell_bytes(*self->cell);
    if (self->cell->state == BLC_CELL_JSON_DIFFS) {
        blc_cell old = change->rows.before[self->index];
        if (old.state != BLC_CELL_VALUE) {
            BLC_TRY(blc_json_add_diffs_text(self->text, document, change->report));
            return give_text(self, BLC_VALUE_JSON_DIFFS, blc_buffer_bytes(self->text));
        }
        change->scratch.size = 0;
        BLC_TRY(blc_json_apply_diffs(&change->scratch, blc_cell_bytes(old), document, change->report));
        BLC_TRY(blc_buffer_status(&change->scratch, change->report));
        document = blc_buffer_bytes(&change->scratch);
    }
    BLC_TRY(blc_json_add_text(self->text, document, change->report));
    return give_text(self, BLC_VALUE_JSON, blc_buffer_bytes(self->text));
}

BLC_INLINE blc_status decode_text(const decoding *self)
{
    blc_value *value = self->value;
    switch (self->column->type) {
    case BLC_COLUMN_INTEGER: /* decode_number has taken these */
    case BLC_COLUMN_BIT:
    case BLC_COLUMN_YEAR:
    case BLC_COLUMN_FLOAT:
    case BLC_COLUMN_DOUBLE:
        return BLC_OK;
    case BLC_COLUMN_DECIMAL:
        return decode_scalar_text(self, BLC_VALUE_DECIMAL);
    case BLC_COLUMN_DATE:
        return decode_scalar_text(self, BLC_VALUE_DATE);
    case BLC_COLUMN_TIME:
        return decode_scalar_text(self, BLC_VALUE_TIME);
    case BLC_COLUMN_DATETIME:
        return decode_scalar_text(self, BLC_VALUE_DATETIME);
    case BLC_COLUMN_TIMESTAMP:
        return decode_scalar_text(self, BLC_VALUE_TIMESTAMP);
    case BLC_COLUMN_UUID:
    case BLC_COLUMN_INET4:
    case BLC_COLUMN_INET6:
        return decode_scalar_text(self, BLC_VALUE_TEXT);
    case BLC_COLUMN_ENUM:
    case BLC_COLUMN_SET:
        value->natural = blc_stored_unsigned(self->cell->data, self->cell->size);
        return give_text(self, self->column->type == BLC_COLUMN_ENUM ? BLC_VALUE_ENUM : BLC_VALUE_SET,
                         blc_add_labels(self->text, self->column, value->natural)
                             ? blc_buffer_bytes(self->text)
                             : (blc_bytes){0});
    case BLC_COLUMN_JSON:
        return decode_json(self);
    case BLC_COLUMN_GEOMETRY:
    case BLC_COLUMN_VECTOR:
    case BLC_COLUMN_CHAR:
    case BLC_COLUMN_VARCHAR:
    case BLC_COLUMN_BLOB:
        break;
    }
    return decode_string(self);
}

BLC_OUTLINE blc_status make_texts(blc_change *change, size_t count)
{
    blc_buffer *texts = reallocarray(change->texts, count, sizeof *texts);
    if (!texts)
        return blc_fail_memory(change->report);
    memset(texts + change->text_count, 0, (count - change->text_count) * sizeof *texts);
    change->texts = texts;
    change->text_count = count;
    return BLC_OK;
}

BLC_OUTLINE blc_status get_text(blc_change *change, size_t index, bool after, blc_value *value)
{
    const blc_table *table = change->rows.table;
    if (BLC_UNLIKELY(change->text_count < 2 * index + 2))
        BLC_TRY(make_texts(change, 2 * table->column_count));
    blc_buffer *text = &change->texts[2 * index + after];
    text->size = 0;
    return decode_text(&(decoding){change, index, &table->columns[index],
                                   &(after ? change->rows.after : change->rows.before)[index], text, value});
}

/* False for a column of any other type. */
BLC_INLINE bool decode_number(const blc_column *column, const uint8_t *stored, size_t size, blc_value *value)
{
    if (column->type == BLC_COLUMN_INTEGER) {
        value->natural = blc_stored_unsigned(stored, size);
        value->integer = column->sign == BLC_UNSIGNED ? 0 : blc_stored_signed(stored, size);
        value->kind = column->sign == BLC_UNSIGNED                             ? BLC_VALUE_UNSIGNED
                      : column->sign == BLC_SIGN_UNKNOWN && value->integer < 0 ? BLC_VALUE_EITHER
                                                                               : BLC_VALUE_SIGNED;
    } else if (column->type == BLC_COLUMN_BIT || column->type == BLC_COLUMN_YEAR) {
        value->natural =
            column->type == BLC_COLUMN_BIT ? blc_stored_bits(stored, size) : blc_stored_year(stored);
        value->kind = BLC_VALUE_UNSIGNED;
    } else if (column->type == BLC_COLUMN_FLOAT || column->type == BLC_COLUMN_DOUBLE) {
        value->real = column->type == BLC_COLUMN_FLOAT ? blc_stored_float(stored) : blc_stored_double(stored);
        value->kind = column->type == BLC_COLUMN_FLOAT ? BLC_VALUE_FLOAT : BLC_VALUE_DOUBLE;
    } else {
        return false;
    }
    return true;
}

BLC_INLINE blc_status get_value(blc_change *change, size_t index, bool after, blc_value *value)
{
    const blc_column *column = column_of(change, index);
    const blc_cell *image = after ? change->rows.after : change->rows.before;
    _Static_assert(sizeof *value == BLC_FIRST_VALUE_SIZE,
                   "fill in a copy, and hand over client->value_size of it");
    *value = (blc_value){.kind = BLC_VALUE_ABSENT};
    if (BLC_UNLIKELY(!column)) {
        blc_fail(change->report, BLC_USAGE, "the change has no such column");
        return blc_client_keep_failure(change->client, change->report);
    }
    if (BLC_UNLIKELY(!image || image[index].state < BLC_CELL_VALUE)) {
        value->kind = image && image[index].state == BLC_CELL_NULL ? BLC_VALUE_NULL : BLC_VALUE_ABSENT;
        return BLC_OK;
    }
    return decode_number(column, image[index].data, image[index].size, value)
               ? BLC_OK
               : get_text(change, index, after, value);
}

blc_status blc_change_before(blc_change *change, size_t column, blc_value *value)
{
    return get_value(change, column, false, value);
}

blc_status blc_change_after(blc_change *change, size_t column, blc_value *value)
{
    return get_value(change, column, true, value);
}

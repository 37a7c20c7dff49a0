#include "output/readable/values.h"

#include <math.h>

#include "base/number.h"
#include "base/utf8.h"
#include "value/json.h"

static blc_status set(blc_plain_value *value, blc_plain_kind kind, blc_bytes bytes)
{
    value->kind = kind;
    value->bytes = bytes;
    return BLC_OK;
}

static blc_status set_word(blc_plain_value *value, const char *end)
{
    return set(value, BLC_PLAIN_WORD, (blc_bytes){(const uint8_t *)value->word, (size_t)(end - value->word)});
}

static blc_status set_converted(blc_plain_value *value, blc_plain_kind kind, blc_report *report)
{
    set(value, kind, blc_buffer_bytes(&value->converted));
    return blc_buffer_status(&value->converted, report);
}

static char *put_real(char *to, double real, bool single)
{
    if (BLC_LIKELY(isfinite(real)))
        return single ? blc_put_float(to, (float)real) : blc_put_double(to, real);
    return blc_put_bytes(to, blc_bytes_of(isnan(real) ? "NaN" : real < 0 ? "-Infinity" : "Infinity"));
}

/* Of unknown sign and with its top bit set, it is "255 or -1". */
static char *put_integer(char *to, const blc_column *column, blc_cell cell)
{
    int64_t number = blc_stored_signed(cell.data, cell.size);
    if (column->sign == BLC_SIGNED)
        return blc_put_signed(to, number);
    to = blc_put_unsigned(to, blc_stored_unsigned(cell.data, cell.size));
    return column->sign == BLC_UNSIGNED || number >= 0 ? to : blc_put_signed(BLC_PUT(to, " or "), number);
}

static blc_status read_vector(blc_plain_value *value, blc_bytes vector, blc_report *report)
{
    blc_buffer *text = &value->converted;
    if (vector.size == 0 || vector.size % sizeof(float) != 0)
        return set(value, BLC_PLAIN_BYTES, vector);
    text->size = 0;
    char *to;
    for (size_t at = 0; at < vector.size && (to = blc_buffer_reserve(text, BLC_NUMBER_SIZE + 1));
         at += sizeof(float)) {
        *to++ = at == 0 ? '[' : ',';
        blc_buffer_commit(text, put_real(to, blc_stored_float(vector.data + at), true));
    }
    BLC_ADD(text, "]");
    return set_converted(value, BLC_PLAIN_DOCUMENT, report);
}

static blc_status read_string(blc_plain_value *value, const blc_column *column, blc_cell cell,
                              blc_report *report)
{
    blc_bytes stored, text;
    BLC_TRY(blc_stored_string(column, blc_cell_bytes(cell), &value->expanded, &stored, report));
    if (column->type == BLC_COLUMN_VECTOR)
        return read_vector(value, stored, report);
    if (column->type == BLC_COLUMN_GEOMETRY ||
        (column->charset && column->charset->family == BLC_CHARSET_BINARY))
        return set(value, BLC_PLAIN_BYTES, stored);
    if (blc_transcode(&value->transcoder, column->charset, stored, &value->converted, &text))
        return set(value, BLC_PLAIN_TEXT, text);
    set(value, BLC_PLAIN_BYTES, stored);
    return blc_buffer_status(&value->converted, report);
}

static blc_status read_document(blc_plain_value *value, const blc_rows *rows, blc_cell cell, size_t index,
                                blc_report *report)
{
    blc_bytes document = blc_cell_bytes(cell);
    value->expanded.size = value->converted.size = 0;
    if (cell.state == BLC_CELL_JSON_DIFFS) {
        if (!rows->before || rows->before[index].state != BLC_CELL_VALUE) {
            BLC_TRY(blc_json_add_diffs_text(&value->converted, document, report));
            return set_converted(value, BLC_PLAIN_STEPS, report);
        }
        BLC_TRY(
            blc_json_apply_diffs(&value->expanded, blc_cell_bytes(rows->before[index]), document, report));
        BLC_TRY(blc_buffer_status(&value->expanded, report));
        document = blc_buffer_bytes(&value->expanded);
    }
    BLC_TRY(blc_json_add_text(&value->converted, document, report));
    return set_converted(value, BLC_PLAIN_DOCUMENT, report);
}

blc_status blc_plain_value_read(blc_plain_value *value, const blc_rows *rows, const blc_cell *image,
                                size_t index, blc_report *report)
{
    const blc_column *column = &rows->table->columns[index];
    blc_cell cell = image[index];
    if (cell.state == BLC_CELL_ABSENT)
        return set(value, BLC_PLAIN_ABSENT, BLC_LITERAL(""));
    if (cell.state == BLC_CELL_NULL)
        return set_word(value, BLC_PUT(value->word, "NULL"));

    char *to = value->word;
    switch (column->type) {
    case BLC_COLUMN_INTEGER:
        to = put_integer(to, column, cell);
        break;
    case BLC_COLUMN_FLOAT:
        to = put_real(to, blc_stored_float(cell.data), true);
        break;
    case BLC_COLUMN_DOUBLE:
        to = put_real(to, blc_stored_double(cell.data), false);
        break;
    case BLC_COLUMN_DECIMAL:
        to = blc_put_decimal(to, cell.data, column->length, column->scale);
        break;
    case BLC_COLUMN_BIT:
        to = blc_put_unsigned(to, blc_stored_bits(cell.data, cell.size));
        break;
    case BLC_COLUMN_YEAR:
        to = blc_put_unsigned(to, blc_stored_year(cell.data));
        break;
    case BLC_COLUMN_DATE:
    case BLC_COLUMN_TIME:
    case BLC_COLUMN_DATETIME:
    case BLC_COLUMN_TIMESTAMP:
        to = blc_put_temporal(to, column, cell.data);
        break;
    case BLC_COLUMN_UUID:
    case BLC_COLUMN_INET4:
    case BLC_COLUMN_INET6:
        to = blc_put_address(to, column, blc_cell_bytes(cell));
        break;
    case BLC_COLUMN_ENUM:
    case BLC_COLUMN_SET: {
        uint64_t number = blc_stored_unsigned(cell.data, cell.size);
        value->converted.size = 0;
        if (column->labels && blc_add_labels(&value->converted, column, number) &&
            blc_is_utf8(blc_buffer_bytes(&value->converted)))
            return set_converted(value, BLC_PLAIN_TEXT, report);
        to = blc_put_unsigned(to, number);
        break;
    }
    case BLC_COLUMN_JSON:
        return read_document(value, rows, cell, index, report);
    case BLC_COLUMN_CHAR:
    case BLC_COLUMN_VARCHAR:
    case BLC_COLUMN_BLOB:
    case BLC_COLUMN_GEOMETRY:
    case BLC_COLUMN_VECTOR:
        return read_string(value, column, cell, report);
    }
    return to ? set_word(value, to) : blc_fail_value(report, rows->table, index);
}

void blc_plain_value_read_sql(blc_plain_value *value, const blc_event *event)
{
    const blc_charset *charset = event->kind == BLC_EVENT_STATEMENT ? event->session->dialect.charset : NULL;
    blc_bytes text;
    bool converted = charset && charset->family > BLC_CHARSET_UTF8 &&
                     blc_transcode(&value->transcoder, charset, event->data, &value->converted, &text);
    set(value, BLC_PLAIN_TEXT, converted ? text : event->data);
}

void blc_plain_value_free(blc_plain_value *value)
{
    blc_buffer_free(&value->expanded);
    blc_buffer_free(&value->converted);
    blc_transcoder_free(&value->transcoder);
}

void blc_note_unknown_names(blc_report *report, const blc_event *rows)
{
    const blc_table *table = rows->table;
    blc_note(report, blc_event_place(rows),
             "the columns of %s.%s are numbered, since %s; for names and keys, give --schema a dump of the "
             "definitions (mysqldump --no-data)",
             table->database, table->name,
             table->why_unknown ? table->why_unknown : "their names are not in the input");
}

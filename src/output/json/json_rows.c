#include "output/json/json_rows.h"

#include <math.h>
#include <stdlib.h>

#include "base/encoding.h"
#include "base/number.h"
#include "value/json.h"
#include "value/json_string.h"
#include "value/scalar.h"

typedef enum value_shape {
    /* These take at most VALUE_ROOM. */
    SHAPE_SIGNED,
    SHAPE_UNSIGNED,
    SHAPE_EITHER_SIGN,
    SHAPE_BIT,
    SHAPE_YEAR,
    SHAPE_FLOAT,
    SHAPE_DOUBLE,
    SHAPE_DECIMAL,
    SHAPE_TEMPORAL,
    SHAPE_SHORT_TIME, /* without a fraction of zeros */
    SHAPE_ADDRESS,
    /* These have any length. */
    SHAPE_LABELS,
    SHAPE_TEXT,
    SHAPE_BYTES,
    SHAPE_BASE64,
    SHAPE_VECTOR,
    SHAPE_DOCUMENT,
    SHAPE_QUOTED_DOCUMENT,
} value_shape;

enum { VALUE_ROOM = BLC_SCALAR_SIZE + 2, SHORT_KEY = 32 };

typedef struct blc_json_field {
    blc_bytes key; /* ,"name": and at least SHORT_KEY bytes may be read */
    const blc_column *column;
    uint32_t index;
    value_shape shape;
} field;

static value_shape shape_of(const blc_column *column, bool th2)
{
    bool binary = column->charset && column->charset->family == BLC_CHARSET_BINARY;
    switch (column->type) {
    case BLC_COLUMN_INTEGER:
        return column->sign == BLC_SIGNED     ? SHAPE_SIGNED
               : column->sign == BLC_UNSIGNED ? SHAPE_UNSIGNED
                                              : SHAPE_EITHER_SIGN;
    case BLC_COLUMN_FLOAT:
        return SHAPE_FLOAT;
    case BLC_COLUMN_DOUBLE:
        return SHAPE_DOUBLE;
    case BLC_COLUMN_DECIMAL:
        return SHAPE_DECIMAL;
    case BLC_COLUMN_BIT:
        return SHAPE_BIT;
    case BLC_COLUMN_YEAR:
        return SHAPE_YEAR;
    case BLC_COLUMN_TIME:
        return th2 && column->scale > 0 ? SHAPE_SHORT_TIME : SHAPE_TEMPORAL;
    case BLC_COLUMN_DATE:
    case BLC_COLUMN_DATETIME:
    case BLC_COLUMN_TIMESTAMP:
        return SHAPE_TEMPORAL;
    case BLC_COLUMN_ENUM:
    case BLC_COLUMN_SET:
        return th2 || !column->labels ? SHAPE_UNSIGNED : SHAPE_LABELS;
    case BLC_COLUMN_CHAR:
    case BLC_COLUMN_VARCHAR:
        /* MariaDB logs a VECTOR as VARBINARY. */
        if (!th2 && column->sql_type &&
            blc_bytes_start_with(blc_bytes_of(column->sql_type), BLC_LITERAL("vector")))
            return SHAPE_VECTOR;
        return binary && !th2 ? SHAPE_BYTES : SHAPE_TEXT;
    case BLC_COLUMN_BLOB:
        return th2 ? SHAPE_BASE64 : binary ? SHAPE_BYTES : SHAPE_TEXT;
    case BLC_COLUMN_JSON:
        return th2 ? SHAPE_QUOTED_DOCUMENT : SHAPE_DOCUMENT;
    case BLC_COLUMN_GEOMETRY:
        return th2 ? SHAPE_BASE64 : SHAPE_BYTES;
    case BLC_COLUMN_VECTOR:
        return th2 ? SHAPE_BASE64 : SHAPE_VECTOR;
    case BLC_COLUMN_UUID:
    case BLC_COLUMN_INET4:
    case BLC_COLUMN_INET6:
        break;
    }
    return SHAPE_ADDRESS;
}

/* Moves the text into the plan. */
static bool keep(blc_json_plan *plan, blc_buffer *text, blc_bytes *kept)
{
    char *copy = text->failed ? NULL : blc_object_allocate(plan, text->size + SHORT_KEY, 1);
    if (copy)
        *kept = (blc_bytes){memcpy(copy, text->data, text->size), text->size};
    text->size = 0;
    return copy;
}

/* @1, @2 and so on stand for names that are not known. */
static const char *name_of(const field *item, char spare[BLC_NUMBER_SIZE + 2])
{
    if (item->column->name)
        return item->column->name;
    *blc_put_unsigned(BLC_PUT(spare, "@"), item->index + 1) = '\0';
    return spare;
}

static int compare_names(const void *a, const void *b)
{
    char spare[2][BLC_NUMBER_SIZE + 2];
    return strcmp(name_of(a, spare[0]), name_of(b, spare[1]));
}

static bool fill_plan(blc_json_plan *plan, const blc_table *table, blc_buffer *text)
{
    bool th2 = plan->flavor == BLC_FLAVOR_TH2;
    blc_buffer_add_text(text, th2 ? "\"Schema\":" : "\"db\":");
    blc_json_add_string(text, blc_bytes_of(table->database));
    blc_buffer_add_text(text, th2 ? ",\"Table\":" : ",\"table\":");
    blc_json_add_string(text, blc_bytes_of(table->name));
    if (!keep(plan, text, &plan->names) ||
        !(plan->fields = blc_object_allocate(plan, table->column_count, sizeof(field))))
        return false;

    plan->smallest_row = table->column_count / 8 + 1;
    for (uint32_t i = 0; i < table->column_count; i++) {
        const blc_column *column = &table->columns[i];
        plan->smallest_row += column->nullable ? 0U : column->fixed_size + column->prefix_size;
        if (column->hidden)
            continue;
        field *item = &plan->fields[plan->field_count++];
        *item = (field){.column = column, .index = i, .shape = shape_of(column, th2)};
        char spare[BLC_NUMBER_SIZE + 2];
        BLC_ADD(text, ",");
        blc_json_add_string(text, blc_bytes_of(name_of(item, spare)));
        BLC_ADD(text, ":");
        if (!keep(plan, text, &item->key))
            return false;
        plan->key_size += item->key.size;
    }
    if (th2)
        qsort(plan->fields, plan->field_count, sizeof(field), compare_names);
    return true;
}

blc_json_plan *blc_json_plan_make(blc_table *table, blc_json_flavor flavor)
{
    blc_json_plan *plan = blc_object_new(sizeof *plan, NULL);
    if (!plan)
        return NULL;
    plan->flavor = flavor;
    blc_buffer text = {0};
    if (fill_plan(plan, table, &text))
        table->memos[BLC_MEMO_OUTPUT] = plan;
    else
        blc_release(plan);
    blc_buffer_free(&text);
    return table->memos[BLC_MEMO_OUTPUT];
}

blc_status blc_json_writer_open(blc_json_writer *writer, const blc_event *event, blc_buffer *out,
                                blc_report *report)
{
    writer->plan = event->table->memos[BLC_MEMO_OUTPUT];
    writer->out = out;
    writer->report = report;
    return blc_rows_open(&writer->rows, event, report);
}

void blc_json_writer_free(blc_json_writer *writer)
{
    blc_rows_free(&writer->rows);
    blc_transcoder_free(&writer->transcoder);
    blc_buffer_free(&writer->expanded);
    blc_buffer_free(&writer->converted);
}

static void add_base64(blc_buffer *out, blc_bytes bytes, bool wrapped)
{
    char *to = blc_buffer_reserve(out, blc_base64_size(bytes.size) + sizeof "{\"base64\":\"\"}");
    if (!to)
        return;
    to = blc_put_base64(wrapped ? BLC_PUT(to, "{\"base64\":\"") : BLC_PUT(to, "\""), bytes);
    blc_buffer_commit(out, wrapped ? BLC_PUT(to, "\"}") : BLC_PUT(to, "\""));
}

void blc_json_add_text_or_bytes(blc_json_writer *writer, blc_buffer *out, const blc_charset *charset,
                                blc_bytes text)
{
    blc_bytes utf8 = text;
    bool converted = !charset || charset->family == BLC_CHARSET_UTF8 ||
                     blc_transcode(&writer->transcoder, charset, text, &writer->converted, &utf8);
    if (BLC_LIKELY(converted && blc_json_quote(out, utf8, BLC_QUOTE_PLAIN)))
        return;
    out->failed |= writer->converted.failed;
    add_base64(out, text, true);
}

/* An array of numbers, unless JSON has no number for one of them. */
static void add_vector(blc_buffer *out, blc_bytes vector)
{
    bool finite = vector.size % sizeof(float) == 0;
    for (size_t at = 0; finite && at < vector.size; at += sizeof(float))
        finite = isfinite(blc_stored_float(vector.data + at));
    if (!finite) {
        add_base64(out, vector, true);
        return;
    }
    BLC_ADD(out, "[");
    char *to;
    for (size_t at = 0; at < vector.size && (to = blc_buffer_reserve(out, VALUE_ROOM)); at += sizeof(float))
        blc_buffer_commit(out, blc_put_float(at ? BLC_PUT(to, ",") : to, blc_stored_float(vector.data + at)));
    BLC_ADD(out, "]");
}

static void add_labels(blc_json_writer *writer, const blc_column *column, uint64_t number)
{
    writer->converted.size = 0;
    if (!blc_add_labels(&writer->converted, column, number) ||
        !blc_json_quote(writer->out, blc_buffer_bytes(&writer->converted), BLC_QUOTE_PLAIN))
        blc_buffer_add_unsigned(writer->out, number);
    writer->out->failed |= writer->converted.failed;
}

static blc_status add_document(blc_json_writer *writer, const field *item, blc_cell cell)
{
    blc_bytes document = blc_cell_bytes(cell);
    if (cell.state == BLC_CELL_JSON_DIFFS) {
        writer->expanded.size = 0;
        BLC_TRY(blc_json_apply_diffs(&writer->expanded, blc_cell_bytes(writer->rows.before[item->index]),
                                     document, writer->report));
        document = blc_buffer_bytes(&writer->expanded);
    }
    if (item->shape == SHAPE_DOCUMENT)
        return blc_json_add_text(writer->out, document, writer->report);
    writer->converted.size = 0;
    BLC_TRY(blc_json_add_text(&writer->converted, document, writer->report));
    blc_json_add_string(writer->out, blc_buffer_bytes(&writer->converted));
    return BLC_OK;
}

static blc_status add_long_value(blc_json_writer *writer, const field *item, blc_cell cell)
{
    if (item->shape == SHAPE_LABELS) {
        add_labels(writer, item->column, blc_stored_unsigned(cell.data, cell.size));
        return BLC_OK;
    }
    if (item->shape >= SHAPE_DOCUMENT)
        return add_document(writer, item, cell);
    blc_bytes value;
    BLC_TRY(blc_stored_string(item->column, blc_cell_bytes(cell), &writer->expanded, &value, writer->report));
    if (item->shape == SHAPE_TEXT)
        blc_json_add_text_or_bytes(writer, writer->out, item->column->charset, value);
    else if (item->shape == SHAPE_VECTOR)
        add_vector(writer->out, value);
    else
        add_base64(writer->out, value, item->shape == SHAPE_BYTES);
    return BLC_OK;
}

/* The put functions return NULL for bytes that are no value of their column. */

BLC_INLINE char *close_quote(char *to)
{
    return to ? BLC_PUT(to, "\"") : NULL;
}

static char *put_either_sign(char *to, blc_cell cell)
{
    int64_t number = blc_stored_signed(cell.data, cell.size);
    if (number >= 0)
        return blc_put_unsigned(to, (uint64_t)number);
    to = blc_put_signed(BLC_PUT(to, "{\"signed\":"), number);
    to = blc_put_unsigned(BLC_PUT(to, ",\"unsigned\":"), blc_stored_unsigned(cell.data, cell.size));
    return BLC_PUT(to, "}");
}

static char *put_short_time(char *to, const blc_column *column, blc_cell cell)
{
    char *end = blc_put_temporal(to, column, cell.data);
    return end && memcmp(end - column->scale, "000000", column->scale) == 0 ? end - column->scale - 1 : end;
}

/* Old servers could store these. */
static char *put_non_finite(char *to, double value)
{
    return blc_put_bytes(to, blc_bytes_of(isnan(value) ? "\"NaN\""
                                          : value < 0  ? "\"-Infinity\""
                                                       : "\"Infinity\""));
}

BLC_INLINE char *put_short_value(char *to, const field *item, blc_cell cell)
{
    const blc_column *column = item->column;
    switch (item->shape) {
    case SHAPE_SIGNED:
        return blc_put_signed(to, blc_stored_signed(cell.data, cell.size));
    case SHAPE_UNSIGNED:
        return blc_put_unsigned(to, blc_stored_unsigned(cell.data, cell.size));
    case SHAPE_EITHER_SIGN:
        return put_either_sign(to, cell);
    case SHAPE_BIT:
        return blc_put_unsigned(to, blc_stored_bits(cell.data, cell.size));
    case SHAPE_YEAR:
        return blc_put_unsigned(to, blc_stored_year(cell.data));
    case SHAPE_FLOAT: {
        float value = blc_stored_float(cell.data);
        return isfinite(value) ? blc_put_float(to, value) : put_non_finite(to, value);
    }
    case SHAPE_DOUBLE: {
        double value = blc_stored_double(cell.data);
        return isfinite(value) ? blc_put_double(to, value) : put_non_finite(to, value);
    }
    case SHAPE_DECIMAL:
        return close_quote(blc_put_decimal(BLC_PUT(to, "\""), cell.data, column->length, column->scale));
    case SHAPE_TEMPORAL:
        return close_quote(blc_put_temporal(BLC_PUT(to, "\""), column, cell.data));
    case SHAPE_SHORT_TIME:
        return close_quote(put_short_time(BLC_PUT(to, "\""), column, cell));
    default:
        return close_quote(blc_put_address(BLC_PUT(to, "\""), column, blc_cell_bytes(cell)));
    }
}

static bool has_only_diffs(const blc_rows *rows, size_t index)
{
    return rows->after[index].state == BLC_CELL_JSON_DIFFS &&
           (!rows->before || rows->before[index].state != BLC_CELL_VALUE);
}

/* Every key starts with a comma; the first of them becomes the brace. */
static blc_status close_object(blc_json_writer *writer, size_t start)
{
    blc_buffer *out = writer->out;
    blc_buffer_add(out, out->size == start ? BLC_LITERAL("{}") : BLC_LITERAL("}"));
    BLC_TRY(blc_buffer_status(out, writer->report));
    out->data[start] = '{';
    return BLC_OK;
}

blc_status blc_json_add_image(blc_json_writer *writer, const blc_cell *image)
{
    const blc_json_plan *plan = writer->plan;
    blc_buffer *out = writer->out;
    size_t start = out->size, room = plan->key_size + plan->field_count * VALUE_ROOM;
    char *to = blc_buffer_reserve(out, room);
    for (const field *item = plan->fields, *end = item + plan->field_count; to && item < end; item++) {
        blc_cell cell = image[item->index];
        if (BLC_UNLIKELY(cell.state != BLC_CELL_VALUE)) {
            if (cell.state == BLC_CELL_NULL)
                to = BLC_PUT(blc_put_bytes(to, item->key), "null");
            if (cell.state != BLC_CELL_JSON_DIFFS || has_only_diffs(&writer->rows, item->index))
                continue;
        }
        memcpy(to, item->key.data, SHORT_KEY);
        to = item->key.size <= SHORT_KEY ? to + item->key.size : blc_put_bytes(to, item->key);
        if (item->shape < SHAPE_LABELS) {
            if (!(to = put_short_value(to, item, cell)))
                return blc_fail_value(writer->report, writer->rows.table, item->index);
        } else {
            blc_buffer_commit(out, to);
            BLC_TRY(add_long_value(writer, item, cell));
            to = blc_buffer_reserve(out, room);
        }
    }
    if (to)
        blc_buffer_commit(out, to);
    return close_object(writer, start);
}

blc_status blc_json_add_row_diffs(blc_json_writer *writer, blc_bytes key)
{
    const blc_rows *rows = &writer->rows;
    if (BLC_LIKELY(!rows->partial_json))
        return BLC_OK;
    size_t start = 0;
    for (const field *item = writer->plan->fields, *end = item + writer->plan->field_count; item < end;
         item++) {
        if (!has_only_diffs(rows, item->index))
            continue;
        if (start == 0) {
            blc_buffer_add(writer->out, key);
            start = writer->out->size;
        }
        blc_buffer_add(writer->out, item->key);
        BLC_TRY(
            blc_json_add_diffs_text(writer->out, blc_cell_bytes(rows->after[item->index]), writer->report));
    }
    return start == 0 ? BLC_OK : close_object(writer, start);
}

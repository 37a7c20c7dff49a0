#include "value/json.h"

#include <math.h>

#include "base/encoding.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/utf8.h"
#include "sql/literal.h"
#include "value/json_binary.h"
#include "value/json_string.h"
#include "value/scalar.h"

typedef enum notation {
    AS_TEXT,
    AS_LITERAL, /* JSON text inside an SQL literal */
    AS_CALLS,   /* JSON_OBJECT, JSON_ARRAY and typed SQL values */
} notation;

typedef enum outcome { WRITTEN, UNSPELT, DAMAGED, TOO_DEEP } outcome;

/* The numbers of the SQL types that an opaque value may have. */
enum {
    SQL_TIMESTAMP = 7,
    SQL_DATE = 10,
    SQL_TIME = 11,
    SQL_DATETIME = 12,
    SQL_VARCHAR = 15,
    SQL_DECIMAL = 246
};

enum { SCALAR_ROOM = 2 * BLC_SCALAR_SIZE };

blc_status blc_json_fail_damaged(blc_report *report)
{
    return blc_fail(report, BLC_CORRUPT, "a JSON value is damaged");
}

blc_status blc_json_fail_deep(blc_report *report)
{
    return blc_fail(report, BLC_LIMIT, "a JSON value is nested more than %d deep", BLC_MAX_JSON_DEPTH);
}

static outcome add_string(blc_buffer *out, blc_bytes text, notation style)
{
    if (style == AS_TEXT)
        return blc_json_quote(out, text, BLC_QUOTE_SURROGATES) ? WRITTEN : DAMAGED;
    if (style == AS_LITERAL)
        return blc_json_quote(out, text, BLC_QUOTE_IN_SQL) ? WRITTEN : UNSPELT;
    if (!blc_is_utf8(text))
        return UNSPELT;
    blc_add_string_literal(out, text);
    return WRITTEN;
}

/* The put functions below have SCALAR_ROOM at *to, which they move on. */

static outcome put_constant(char **to, uint8_t constant, notation style)
{
    if (constant > 2)
        return DAMAGED;
    *to = constant == 1       ? BLC_PUT(*to, "true")
          : constant == 2     ? BLC_PUT(*to, "false")
          : style == AS_CALLS ? BLC_PUT(*to, "NULL")
                              : BLC_PUT(*to, "null");
    return WRITTEN;
}

/* JSON_TYPE tells signed from unsigned. The JSON parser makes a number unsigned past 32 bits, and the SQL
 * parser past 63. */
static outcome put_integer(char **to, blc_json_value value, notation style)
{
    if (value.type == BLC_JSON_INT16 || value.type == BLC_JSON_INT32 || value.type == BLC_JSON_INT64) {
        int64_t number = blc_stored_signed(value.stored.data, value.stored.size);
        *to = blc_put_signed(*to, number);
        return style == AS_LITERAL && number > UINT32_MAX ? UNSPELT : WRITTEN;
    }
    uint64_t number = blc_stored_unsigned(value.stored.data, value.stored.size);
    if (style == AS_CALLS && number <= INT64_MAX)
        *to = BLC_PUT(blc_put_unsigned(BLC_PUT(*to, "CAST("), number), " AS UNSIGNED)");
    else
        *to = blc_put_unsigned(*to, number);
    return style == AS_LITERAL && number <= UINT32_MAX ? UNSPELT : WRITTEN;
}

static outcome put_double(char **to, double number, notation style)
{
    if (!isfinite(number))
        return DAMAGED;
    if (style == AS_LITERAL) /* the JSON parser of MySQL up to 8.4 may be a bit off */
        return UNSPELT;
    char *start = *to;
    *to = style == AS_CALLS ? blc_put_sql_double(start, number) : blc_put_double(start, number);
    if (!memchr(start, '.', (size_t)(*to - start)) && !memchr(start, 'e', (size_t)(*to - start)))
        *to = BLC_PUT(*to, ".0");
    return WRITTEN;
}

/* The precision, the scale, and the digits as in a DECIMAL column. Arithmetic may give more than one has. */
static outcome put_decimal(char **to, blc_bytes contents, notation style)
{
    enum { MAX_LITERAL_DIGITS = 65 };
    blc_cursor cursor = blc_cursor_over(contents);
    unsigned precision = blc_cursor_u8(&cursor), scale = blc_cursor_u8(&cursor);
    blc_column column = {.type = BLC_COLUMN_DECIMAL, .length = precision, .scale = (uint8_t)scale};
    if (!blc_column_lay_out(&column) || cursor.left != column.fixed_size)
        return DAMAGED;
    char *start = *to, *end = blc_put_decimal(start, cursor.next, precision, scale);
    if (!end)
        return DAMAGED;
    if (style == AS_TEXT) {
        *to = end;
        return WRITTEN;
    }
    *to = scale == 0 ? BLC_PUT(end, ".") : end;
    return *to - start - (*start == '-') - 1 <= MAX_LITERAL_DIGITS ? WRITTEN : UNSPELT;
}

/* A signed 64-bit number. From the lowest, its magnitude has 24 bits of microseconds, 6 of seconds and 6 of
 * minutes; then the hours of a TIME, or 5 bits of hours, 5 of days and year * 13 + month. */
static outcome put_temporal(char **to, uint8_t type, blc_bytes contents, notation style)
{
    enum { MAX_TIME_HOURS = 838, HOURS_THAT_5_7_KEEPS = 31 };
    if (contents.size != 8)
        return DAMAGED;
    uint64_t packed = blc_load_le(contents.data, 8);
    bool negative = packed >> 63;
    packed = negative ? -packed : packed;
    uint32_t micros = packed & 0xffffff, second = packed >> 24 & 63, minute = packed >> 30 & 63;
    uint32_t hour = (uint32_t)(type == SQL_TIME ? packed >> 36 : packed >> 36 & 31);
    uint32_t day = packed >> 41 & 31, months = (uint32_t)(packed >> 46);
    if (micros > 999999 || second > 59 || minute > 59 ||
        (type == SQL_TIME ? hour > MAX_TIME_HOURS : negative || hour > 23 || months / 13 > 9999))
        return DAMAGED;
    /* No expression has the type TIMESTAMP. */
    if (style == AS_CALLS && (type == SQL_TIMESTAMP || hour > HOURS_THAT_5_7_KEEPS))
        return UNSPELT;

    char *at = style == AS_TEXT ? BLC_PUT(*to, "\"") : BLC_PUT(*to, "CAST('");
    if (type != SQL_TIME) {
        at = BLC_PUT(blc_put_padded(at, months / 13, 4), "-");
        at = blc_put_padded(BLC_PUT(blc_put_padded(at, months % 13, 2), "-"), day, 2);
    }
    if (type != SQL_DATE) {
        at = type != SQL_TIME ? BLC_PUT(at, " ") : negative ? BLC_PUT(at, "-") : at;
        at = BLC_PUT(blc_put_padded(at, hour, hour > 99 ? 3 : 2), ":");
        at = BLC_PUT(blc_put_padded(at, minute, 2), ":");
        at = blc_put_padded(BLC_PUT(blc_put_padded(at, second, 2), "."), micros, 6);
    }
    *to = style == AS_TEXT   ? BLC_PUT(at, "\"")
          : type == SQL_DATE ? BLC_PUT(at, "' AS DATE)")
          : type == SQL_TIME ? BLC_PUT(at, "' AS TIME(6))")
                             : BLC_PUT(at, "' AS DATETIME(6))");
    return WRITTEN;
}

/* With the line breaks that the server puts into base64. */
static void add_opaque_text(blc_buffer *out, uint8_t type, blc_bytes contents)
{
    enum { LINE_BYTES = 57 };
    BLC_ADD(out, "\"base64:type");
    blc_buffer_add_unsigned(out, type);
    BLC_ADD(out, ":");
    for (blc_cursor cursor = blc_cursor_over(contents); cursor.left > 0;) {
        char *to = blc_buffer_reserve(out, SCALAR_ROOM);
        if (!to)
            return;
        to =
            blc_put_base64(to, blc_cursor_take(&cursor, cursor.left < LINE_BYTES ? cursor.left : LINE_BYTES));
        blc_buffer_commit(out, cursor.left > 0 ? BLC_PUT(to, "\\n") : to);
    }
    BLC_ADD(out, "\"");
}

static outcome add_opaque_bytes(blc_buffer *out, uint8_t type, blc_bytes contents, notation style)
{
    if (style == AS_TEXT) {
        add_opaque_text(out, type, contents);
        return WRITTEN;
    }
    /* The type stays visible in the document, and only this one has a spelling that all servers agree on.
     * Without the introducer, 5.7 would make it a BIT. */
    if (type != SQL_VARCHAR)
        return UNSPELT;
    BLC_ADD(out, "_binary ");
    blc_add_hex_literal(out, contents);
    return WRITTEN;
}

static outcome add_scalar(blc_buffer *out, blc_json_value value, notation style)
{
    if (value.type == BLC_JSON_STRING)
        return add_string(out, blc_json_contents(value), style);
    char *to = blc_buffer_reserve(out, SCALAR_ROOM);
    if (!to)
        return WRITTEN;
    uint8_t first = value.stored.data[0];
    outcome result;
    if (value.type == BLC_JSON_LITERAL)
        result = put_constant(&to, first, style);
    else if (value.type == BLC_JSON_DOUBLE)
        result = put_double(&to, blc_stored_double(value.stored.data), style);
    else if (value.type != BLC_JSON_OPAQUE)
        result = put_integer(&to, value, style);
    else if (style == AS_LITERAL)
        return UNSPELT;
    else if (first == SQL_DECIMAL)
        result = put_decimal(&to, blc_json_contents(value), style);
    else if (first == SQL_DATE || first == SQL_TIME || first == SQL_DATETIME || first == SQL_TIMESTAMP)
        result = put_temporal(&to, first, blc_json_contents(value), style);
    else
        return add_opaque_bytes(out, first, blc_json_contents(value), style);
    blc_buffer_commit(out, to);
    return result;
}

static outcome add_container(blc_buffer *out, blc_json_value container, notation style, unsigned depth)
{
    bool object = blc_json_is_object(container.type), calls = style == AS_CALLS;
    blc_json_items items;
    if (depth > BLC_MAX_JSON_DEPTH)
        return TOO_DEEP;
    if (!blc_json_open(&items, container))
        return DAMAGED;
    if (calls)
        blc_buffer_add(out, object ? BLC_LITERAL("JSON_OBJECT(") : BLC_LITERAL("JSON_ARRAY("));
    else
        blc_buffer_add_byte(out, object ? '{' : '[');
    for (size_t i = 0; i < items.count; i++) {
        outcome result;
        if (i > 0)
            BLC_ADD(out, ",");
        if (object) {
            blc_bytes key;
            if (!blc_json_next_key(&items, &key))
                return DAMAGED;
            if ((result = add_string(out, key, style)) != WRITTEN)
                return result;
            blc_buffer_add_byte(out, calls ? ',' : ':');
        }
        blc_json_value value;
        if (!blc_json_next_value(&items, &value))
            return DAMAGED;
        result = blc_json_is_container(value.type) ? add_container(out, value, style, depth + 1)
                                                   : add_scalar(out, value, style);
        if (result != WRITTEN)
            return result;
    }
    blc_buffer_add_byte(out, calls ? ')' : object ? '}' : ']');
    return WRITTEN;
}

static outcome add_value(blc_buffer *out, blc_json_value value, notation style)
{
    return blc_json_is_container(value.type) ? add_container(out, value, style, 1)
                                             : add_scalar(out, value, style);
}

static blc_status status_of(outcome result, const blc_buffer *out, blc_report *report)
{
    return result == DAMAGED    ? blc_json_fail_damaged(report)
           : result == TOO_DEEP ? blc_json_fail_deep(report)
                                : blc_buffer_status(out, report);
}

blc_status blc_json_add_text(blc_buffer *out, blc_bytes document, blc_report *report)
{
    blc_json_value value;
    return status_of(blc_json_read_document(&value, document) ? add_value(out, value, AS_TEXT) : DAMAGED, out,
                     report);
}

blc_status blc_json_add_sql(blc_buffer *out, blc_bytes document, bool typed, bool *spelt, blc_report *report)
{
    blc_json_value value;
    *spelt = false;
    if (!blc_json_read_document(&value, document))
        return blc_json_fail_damaged(report);

    size_t start = out->size;
    bool cast = typed;
    blc_buffer_add(out, cast ? BLC_LITERAL("CAST('") : BLC_LITERAL("'"));
    outcome result = add_value(out, value, AS_LITERAL);
    BLC_ADD(out, "'");
    if (result == UNSPELT) {
        out->size = start;
        if ((cast = !blc_json_is_container(value.type)))
            BLC_ADD(out, "CAST(");
        /* A string gets here only if it is not UTF-8, and then fails again; CAST would parse it. */
        result = add_value(out, value, AS_CALLS);
    }
    if (cast)
        BLC_ADD(out, " AS JSON)");
    *spelt = result == WRITTEN;
    return status_of(result, out, report);
}

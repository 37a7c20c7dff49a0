#include "select/filter/search_value.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "base/encoding.h"
#include "base/utf8.h"
#include "select/datetime.h"
#include "value/json.h"
#include "value/scalar.h"

/* Each read_* appends the sought value to `out`, and says how to compare with it. */

/* -012.50 is the sign, "12" and "5". */
typedef struct numeral {
    bool negative;
    blc_bytes whole, fraction;
} numeral;

static blc_bytes without_trailing(blc_bytes text, uint8_t byte)
{
    while (text.size > 0 && text.data[text.size - 1] == byte)
        text.size--;
    return text;
}

static bool parse_numeral(numeral *number, blc_bytes text)
{
    blc_cursor cursor = blc_cursor_over(text);
    *number = (numeral){.negative = !BLC_ACCEPT(&cursor, "+") && BLC_ACCEPT(&cursor, "-")};
    bool has_zeros = false;
    while (BLC_ACCEPT(&cursor, "0"))
        has_zeros = true;
    number->whole = blc_cursor_digits(&cursor);
    blc_bytes fraction = BLC_ACCEPT(&cursor, ".") ? blc_cursor_digits(&cursor) : BLC_LITERAL("");
    number->fraction = without_trailing(fraction, '0');
    number->negative &= number->whole.size + number->fraction.size > 0;
    return cursor.left == 0 && (has_zeros || number->whole.size + fraction.size > 0);
}

/* A number that is stored in `size` bytes, little-endian, within the range of `sign`. */
static blc_comparison read_integer(blc_buffer *out, blc_bytes text, size_t size, blc_sign sign)
{
    numeral number;
    uint64_t magnitude = 0, half = UINT64_C(1) << (8 * size - 1);
    if (!parse_numeral(&number, text))
        return BLC_COMPARE_NOT_OF_TYPE;
    blc_cursor digits = blc_cursor_over(number.whole);
    if (number.fraction.size > 0 || (digits.left > 0 && !blc_cursor_number(&digits, &magnitude)))
        return BLC_COMPARE_NEVER;
    uint64_t largest = number.negative      ? (sign == BLC_UNSIGNED ? 0 : half)
                       : sign == BLC_SIGNED ? half - 1
                                            : half - 1 + half;
    blc_buffer_add_le(out, number.negative ? -magnitude : magnitude, size);
    return magnitude <= largest ? BLC_COMPARE_STORED : BLC_COMPARE_NEVER;
}

static blc_comparison read_bits_or_year(blc_buffer *out, const blc_column *column, blc_bytes text)
{
    enum { YEAR_ZERO = 1900 };
    blc_comparison comparison = read_integer(out, text, sizeof(uint64_t), BLC_UNSIGNED);
    if (comparison != BLC_COMPARE_STORED || out->failed)
        return comparison;
    uint64_t number = blc_load_le((const uint8_t *)out->data, sizeof number);
    size_t size = column->fixed_size;
    if (column->type == BLC_COLUMN_YEAR && number != 0)
        number = number > YEAR_ZERO ? number - YEAR_ZERO : UINT64_MAX;
    out->size = 0;
    blc_buffer_add_le(out, __builtin_bswap64(number) >> (64 - 8 * size), size);
    return size == sizeof number || number >> 8 * size == 0 ? BLC_COMPARE_STORED : BLC_COMPARE_NEVER;
}

static blc_comparison read_decimal(blc_buffer *out, const blc_column *column, blc_bytes text)
{
    numeral number;
    if (!parse_numeral(&number, text))
        return BLC_COMPARE_NOT_OF_TYPE;
    if (number.negative)
        BLC_ADD(out, "-");
    blc_buffer_add(out, number.whole.size > 0 ? number.whole : BLC_LITERAL("0"));
    for (size_t i = 0; i < column->scale; i++) {
        if (i == 0)
            BLC_ADD(out, ".");
        blc_buffer_add_byte(out, i < number.fraction.size ? number.fraction.data[i] : '0');
    }
    return number.fraction.size <= column->scale ? BLC_COMPARE_SHOWN : BLC_COMPARE_NEVER;
}

static blc_comparison read_real(blc_buffer *out, const blc_column *column, blc_bytes text, double *real)
{
    blc_buffer_add(out, text);
    const char *start = blc_buffer_text(out);
    char *end;
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) {
        out->failed = true;
        return BLC_COMPARE_NEVER;
    }
    *real = column->type == BLC_COLUMN_FLOAT ? (double)strtof_l(start, &end, plain)
                                             : strtod_l(start, &end, plain);
    freelocale(plain);
    return end == start || *end != '\0' || isnan(*real) ? BLC_COMPARE_NOT_OF_TYPE : BLC_COMPARE_REAL;
}

static blc_comparison add_fraction(blc_buffer *out, const blc_column *column, uint32_t microseconds)
{
    for (unsigned i = 0, unit = 100000; i < column->scale; i++, microseconds %= unit, unit /= 10)
        blc_buffer_printf(out, "%s%u", i == 0 ? "." : "", microseconds / unit);
    return microseconds == 0 ? BLC_COMPARE_SHOWN : BLC_COMPARE_NEVER;
}

static blc_comparison read_time(blc_buffer *out, const blc_column *column, blc_bytes text)
{
    blc_cursor cursor = blc_cursor_over(text);
    bool negative = BLC_ACCEPT(&cursor, "-");
    uint64_t hours, minutes, seconds = 0;
    uint32_t microseconds;
    if (!blc_cursor_number(&cursor, &hours) || !BLC_ACCEPT(&cursor, ":") ||
        !blc_cursor_number(&cursor, &minutes) ||
        (BLC_ACCEPT(&cursor, ":") && !blc_cursor_number(&cursor, &seconds)) ||
        !blc_datetime_read_fraction(&cursor, &microseconds) || cursor.left > 0 || hours > UINT16_MAX ||
        minutes > 59 || seconds > 59)
        return BLC_COMPARE_NOT_OF_TYPE;
    blc_buffer_printf(out, "%s%02u:%02u:%02u",
                      negative && hours + minutes + seconds + microseconds > 0 ? "-" : "", (unsigned)hours,
                      (unsigned)minutes, (unsigned)seconds);
    return add_fraction(out, column, microseconds);
}

/* A TIMESTAMP is in UTC unless the text has an offset. */
static blc_comparison read_datetime(blc_buffer *out, const blc_column *column, blc_bytes text)
{
    blc_datetime parsed;
    if (!blc_datetime_parse(&parsed, text) || (parsed.has_offset && column->type != BLC_COLUMN_TIMESTAMP))
        return BLC_COMPARE_NOT_OF_TYPE;
    blc_civil civil = parsed.civil;
    if (parsed.offset != 0 && civil.month != 0) {
        int64_t epoch = blc_civil_to_epoch(civil) - parsed.offset;
        if (epoch < 0 || epoch > UINT32_MAX)
            return BLC_COMPARE_NEVER;
        civil = blc_civil_from_epoch((uint32_t)epoch);
    }
    blc_buffer_printf(out, "%04u-%02u-%02u", civil.year, civil.month, civil.day);
    if (column->type == BLC_COLUMN_DATE)
        return civil.hour + civil.minute + civil.second + parsed.microseconds == 0 ? BLC_COMPARE_SHOWN
                                                                                   : BLC_COMPARE_NEVER;
    blc_buffer_printf(out, " %02u:%02u:%02u", civil.hour, civil.minute, civil.second);
    return add_fraction(out, column, parsed.microseconds);
}

static bool find_label(const blc_column *column, blc_bytes label, uint32_t *index)
{
    for (*index = 0; *index < column->label_count; ++*index)
        if (blc_bytes_equal(column->labels[*index], label))
            return true;
    return false;
}

/* Labels, in any order for a SET; else the number behind them. */
static blc_comparison read_labels(blc_buffer *out, const blc_column *column, blc_bytes text)
{
    uint64_t number = 0;
    uint32_t index;
    bool known = true;
    if (column->type == BLC_COLUMN_ENUM) {
        known = find_label(column, text, &index);
        number = known ? index + 1 : 0;
    } else {
        for (blc_cursor cursor = blc_cursor_over(text); known && cursor.left > 0;)
            if ((known = find_label(column, blc_cursor_until(&cursor, ','), &index) && index < 64))
                number |= UINT64_C(1) << index;
    }
    if (!known && text.size > 0)
        return read_integer(out, text, column->fixed_size, BLC_UNSIGNED);
    blc_buffer_add_le(out, number, column->fixed_size);
    return BLC_COMPARE_STORED;
}

static blc_comparison read_string(blc_buffer *out, const blc_column *column, blc_bytes text, bool quoted)
{
    const blc_charset *charset = column->charset;
    bool is_bytes = !charset || charset->family == BLC_CHARSET_BINARY || column->type > BLC_COLUMN_BLOB;
    if (quoted || !is_bytes || !blc_bytes_start_with(text, BLC_LITERAL("0x")) ||
        !blc_hex_decode(out, (blc_bytes){text.data + 2, text.size - 2})) {
        out->size = 0;
        blc_buffer_add(out, text);
    }
    if (!is_bytes && charset->family != BLC_CHARSET_UTF8 &&
        (charset->family == BLC_CHARSET_WIDE || !blc_is_ascii(text))) {
        out->size =
            column->type == BLC_COLUMN_CHAR ? without_trailing(blc_buffer_bytes(out), ' ').size : out->size;
        return BLC_COMPARE_UTF8;
    }
    if (column->type == BLC_COLUMN_CHAR) /* as the log has it: without its padding */
        out->size = without_trailing(blc_buffer_bytes(out), charset && is_bytes ? '\0' : ' ').size;
    return column->compressed ? BLC_COMPARE_BYTES : BLC_COMPARE_STORED;
}

/* As --format=json prints it: without the white space between its tokens. */
static blc_comparison read_json(blc_buffer *out, blc_bytes text)
{
    bool in_string = false, escaped = false;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        if (in_string || byte > ' ')
            blc_buffer_add_byte(out, byte);
        in_string ^= byte == '"' && !escaped;
        escaped = byte == '\\' && !escaped;
    }
    return BLC_COMPARE_SHOWN;
}

static blc_comparison read_value(blc_buffer *out, const blc_column *column, blc_bytes text, bool quoted,
                                 double *real)
{
    switch (column->type) {
    case BLC_COLUMN_INTEGER:
        return read_integer(out, text, column->fixed_size, column->sign);
    case BLC_COLUMN_FLOAT:
    case BLC_COLUMN_DOUBLE:
        return read_real(out, column, text, real);
    case BLC_COLUMN_DECIMAL:
        return read_decimal(out, column, text);
    case BLC_COLUMN_BIT:
    case BLC_COLUMN_YEAR:
        return read_bits_or_year(out, column, text);
    case BLC_COLUMN_TIME:
        return read_time(out, column, text);
    case BLC_COLUMN_DATE:
    case BLC_COLUMN_DATETIME:
    case BLC_COLUMN_TIMESTAMP:
        return read_datetime(out, column, text);
    case BLC_COLUMN_ENUM:
    case BLC_COLUMN_SET:
        return read_labels(out, column, text);
    case BLC_COLUMN_JSON:
        return read_json(out, text);
    case BLC_COLUMN_UUID:
    case BLC_COLUMN_INET4:
    case BLC_COLUMN_INET6:
        for (size_t i = 0; i < text.size; i++)
            blc_buffer_add_byte(out, text.data[i] >= 'A' ? text.data[i] | 0x20 : text.data[i]);
        return BLC_COMPARE_SHOWN;
    case BLC_COLUMN_CHAR:
    case BLC_COLUMN_VARCHAR:
    case BLC_COLUMN_BLOB:
    case BLC_COLUMN_GEOMETRY:
    case BLC_COLUMN_VECTOR:
        break;
    }
    return read_string(out, column, text, quoted);
}

blc_status blc_search_value_make(blc_search_value *sought, const blc_column *column, const char *text,
                                 void *owner, blc_comparer *comparer, blc_report *report)
{
    blc_bytes given = blc_bytes_of(text);
    bool quoted = given.size >= 2 && text[0] == '\'' && text[given.size - 1] == '\'';
    blc_buffer *out = &comparer->value;
    if (quoted)
        given = (blc_bytes){given.data + 1, given.size - 2};
    out->size = 0;
    sought->comparison = strcasecmp(text, "NULL") == 0
                             ? BLC_COMPARE_NULL
                             : read_value(out, column, given, quoted, &sought->real);
    sought->value = (blc_bytes){(const uint8_t *)blc_object_copy(owner, blc_buffer_bytes(out)), out->size};
    return sought->value.data ? blc_buffer_status(out, report) : blc_fail_memory(report);
}

static blc_status show(const blc_column *column, blc_bytes stored, blc_buffer *out, blc_report *report)
{
    out->size = 0;
    if (column->type == BLC_COLUMN_JSON)
        return blc_json_add_text(out, stored, report);
    char *to = blc_buffer_reserve(out, BLC_SCALAR_SIZE);
    if (!to)
        return blc_fail_memory(report);
    to = column->type == BLC_COLUMN_DECIMAL ? blc_put_decimal(to, stored.data, column->length, column->scale)
         : column->type >= BLC_COLUMN_UUID  ? blc_put_address(to, column, stored)
                                            : blc_put_temporal(to, column, stored.data);
    if (!to)
        return blc_fail(report, BLC_CORRUPT,
                        "a row is damaged: the column of --where holds no possible value");
    blc_buffer_commit(out, to);
    return BLC_OK;
}

blc_status blc_search_value_match_decoded(const blc_search_value *sought, const blc_column *column,
                                          blc_bytes stored, blc_comparer *comparer, bool *equal,
                                          blc_report *report)
{
    blc_bytes value;
    bool is_text = true;
    if (sought->comparison == BLC_COMPARE_REAL) {
        double real = column->type == BLC_COLUMN_FLOAT ? (double)blc_stored_float(stored.data)
                                                       : blc_stored_double(stored.data);
        *equal = real == sought->real;
        return BLC_OK;
    }
    if (sought->comparison == BLC_COMPARE_SHOWN) {
        BLC_TRY(show(column, stored, &comparer->value, report));
        value = blc_buffer_bytes(&comparer->value);
    } else {
        BLC_TRY(blc_stored_string(column, stored, &comparer->value, &value, report));
        if (sought->comparison == BLC_COMPARE_UTF8)
            is_text =
                blc_transcode(&comparer->transcoder, column->charset, value, &comparer->converted, &value);
    }
    *equal = is_text && blc_bytes_equal(value, sought->value);
    return comparer->value.failed || comparer->converted.failed ? blc_fail_memory(report) : BLC_OK;
}

void blc_comparer_free(blc_comparer *comparer)
{
    blc_buffer_free(&comparer->value);
    blc_buffer_free(&comparer->converted);
    blc_transcoder_free(&comparer->transcoder);
}

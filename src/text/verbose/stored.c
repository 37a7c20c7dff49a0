#include "text/verbose/stored.h"

#include "base/scan.h"
#include "text/real.h"
#include "text/verbose/json_text.h"

/* Room for the widest value of a fixed size, a DECIMAL. */
enum { LARGEST_FIXED = 48, GROUP_DIGITS = 9 };

/* These write a whole word, however few bytes the value has. */
BLC_INLINE void store_le(uint8_t *to, uint64_t value)
{
    blc_store_le(to, value, sizeof value);
}

BLC_INLINE void store_be(uint8_t *to, uint64_t value, size_t size)
{
    store_le(to, __builtin_bswap64(value << ((64 - 8 * size) & 63)));
}

/* An integer is shown as signed, and if that is negative also as unsigned: "-1 (255)". */
static bool store_integer(uint8_t *to, const blc_column *column, blc_cursor *cursor)
{
    uint64_t all = UINT64_MAX >> (64 - 8 * column->fixed_size), magnitude, value;
    bool negative = BLC_ACCEPT(cursor, "-");
    if (!blc_cursor_number(cursor, &magnitude))
        return false;
    store_le(to, negative ? -magnitude : magnitude);
    if (!negative)
        return magnitude <= (column->sign == BLC_UNSIGNED ? all : all / 2);
    return magnitude - 1 <= all / 2 && BLC_ACCEPT(cursor, " (") && blc_cursor_number(cursor, &value) &&
           value == (-magnitude & all) && BLC_ACCEPT(cursor, ")");
}

/* Tools before MySQL 5.6 show every group of nine digits in full, with points between them. */
BLC_OUTLINE bool read_grouped_decimal(blc_cursor *cursor, unsigned scale, uint8_t *digits, size_t whole_size)
{
    size_t groups = (cursor->left + 1) / (GROUP_DIGITS + 1), fraction_groups = (scale + 8) / GROUP_DIGITS;
    if (groups == 0 || groups < fraction_groups)
        return false;
    ptrdiff_t place = (ptrdiff_t)whole_size - (ptrdiff_t)((groups - fraction_groups) * GROUP_DIGITS);
    for (size_t group = 0; group < groups; group++) {
        blc_bytes text = group == 0 || BLC_ACCEPT(cursor, ".") ? blc_cursor_digits(cursor) : (blc_bytes){0};
        if (text.size != GROUP_DIGITS)
            return false;
        for (size_t i = 0; i < GROUP_DIGITS; i++, place++)
            if (place >= 0 && (size_t)place < whole_size + scale)
                digits[place] = text.data[i];
            else if (text.data[i] != '0')
                return false;
    }
    return true;
}

/* Fills `digits` with exactly the column's digits. */
static bool read_decimal(blc_cursor *cursor, const blc_column *column, bool may_be_grouped, uint8_t *digits)
{
    size_t whole_size = column->length - column->scale;
    blc_cursor start = *cursor;
    blc_bytes whole = blc_cursor_digits(cursor),
              fraction = BLC_ACCEPT(cursor, ".") ? blc_cursor_digits(cursor) : (blc_bytes){0};
    memset(digits, '0', column->length);
    if (whole.size == 0 || fraction.size != column->scale || cursor->left > 0) {
        *cursor = start;
        return may_be_grouped && read_grouped_decimal(cursor, column->scale, digits, whole_size);
    }
    for (; whole.size > whole_size && whole.data[0] == '0'; whole.size--)
        whole.data++;
    if (whole.size > whole_size)
        return false;
    blc_put_bytes(blc_put_bytes((char *)digits + whole_size - whole.size, whole), fraction);
    return true;
}

/* Groups of nine digits count from the point. A negative value has every bit inverted, and then the first
 * bit of any value is inverted. */
static bool store_decimal(uint8_t *to, const blc_column *column, blc_cursor *cursor, bool may_be_grouped)
{
    uint8_t digits[2 * LARGEST_FIXED], *next = to;
    uint32_t inversion = BLC_ACCEPT(cursor, "-") ? UINT32_MAX : 0;
    if (cursor->left == 0 || !read_decimal(cursor, column, may_be_grouped, digits))
        return false;
    size_t count = (column->length - column->scale) % GROUP_DIGITS;
    for (size_t at = 0; at < column->length;
         count = column->length - at < GROUP_DIGITS ? column->length - at : GROUP_DIGITS) {
        uint32_t group = 0;
        size_t size = count == GROUP_DIGITS ? 4 : (count + 1) / 2;
        for (size_t end = at + count; at < end; at++)
            group = group * 10 + digits[at] - '0';
        store_be(next, group ^ inversion, size);
        next += size;
    }
    to[0] ^= 0x80;
    return true;
}

/* A BIT is shown as a number, and a SET byte by byte as it is stored: either way the first byte is first. */
static bool store_bits(uint8_t *to, const blc_column *column, blc_cursor *cursor)
{
    uint64_t value = 0;
    size_t count = column->type == BLC_COLUMN_BIT ? column->length : column->length * 8;
    if (!BLC_ACCEPT(cursor, "b'"))
        return false;
    for (size_t i = 0; i < count; i++) {
        uint8_t digit = blc_cursor_u8(cursor);
        if (digit != '0' && digit != '1')
            return false;
        value = value << 1 | (digit == '1');
    }
    store_be(to, value, column->fixed_size);
    return BLC_ACCEPT(cursor, "'");
}

BLC_INLINE bool read_up_to(blc_cursor *cursor, uint64_t largest, uint64_t *number)
{
    return blc_cursor_number(cursor, number) && *number <= largest;
}

/* The fraction in the unit in which it is stored: two digits for each of its bytes. */
static bool read_fraction(blc_cursor *cursor, const blc_column *column, uint64_t *fraction)
{
    *fraction = 0;
    if (column->scale == 0)
        return true;
    size_t left = cursor->left;
    if (column->old_temporal || !BLC_ACCEPT(cursor, ".") || !blc_cursor_number(cursor, fraction))
        return false;
    *fraction *= column->scale % 2 ? 10 : 1;
    return left - cursor->left == column->scale + 1U;
}

typedef struct triple {
    uint64_t high, middle, low;
} triple;

/* The value of two digits, or over 99. */
BLC_INLINE unsigned two_digits(const uint8_t *at)
{
    unsigned tens = at[0] - (unsigned)'0', units = at[1] - (unsigned)'0';
    return tens <= 9 && units <= 9 ? tens * 10 + units : UINT8_MAX;
}

/* The end of a date or a time: "-12-31" or ":59:59". */
BLC_INLINE bool read_lower_parts(blc_cursor *cursor, triple *parts)
{
    blc_bytes text = blc_cursor_take(cursor, BLC_LITERAL(":59:59").size);
    if (text.size == 0)
        return false;
    parts->middle = two_digits(text.data + 1);
    parts->low = two_digits(text.data + 4);
    return (text.data[0] == ':' || text.data[0] == '-') && text.data[3] == text.data[0];
}

BLC_INLINE bool read_date(blc_cursor *cursor, triple *date)
{
    return read_up_to(cursor, 9999, &date->high) && read_lower_parts(cursor, date) && date->middle <= 12 &&
           date->low <= 31;
}

BLC_INLINE bool read_time(blc_cursor *cursor, uint64_t most_hours, triple *time)
{
    return read_up_to(cursor, most_hours, &time->high) && read_lower_parts(cursor, time) &&
           time->middle <= 59 && time->low <= 59;
}

static uint64_t as_digits(triple parts)
{
    return parts.high * 10000 + parts.middle * 100 + parts.low;
}

static uint64_t pack_time(triple time)
{
    return time.high << 12 | time.middle << 6 | time.low;
}

static bool store_date(uint8_t *to, blc_cursor *cursor)
{
    triple date;
    if (!BLC_ACCEPT(cursor, "'") || !read_date(cursor, &date))
        return false;
    blc_store_le(to, date.high << 9 | date.middle << 5 | date.low, 3);
    return BLC_ACCEPT(cursor, "'");
}

static bool store_time(uint8_t *to, const blc_column *column, blc_cursor *cursor)
{
    triple time;
    uint64_t fraction;
    bool quoted = BLC_ACCEPT(cursor, "'"), negative = BLC_ACCEPT(cursor, "-");
    if (!quoted || !read_time(cursor, 838, &time) || !read_fraction(cursor, column, &fraction))
        return false;
    unsigned bits = 8U * column->fixed_size;
    uint64_t value = column->old_temporal ? as_digits(time) : pack_time(time) << (bits - 24) | fraction;
    value = negative ? -value : value;
    if (column->old_temporal)
        blc_store_le(to, value, column->fixed_size);
    else
        store_be(to, value + ((uint64_t)1 << (bits - 1)), column->fixed_size);
    return BLC_ACCEPT(cursor, "'");
}

static bool store_datetime(uint8_t *to, const blc_column *column, blc_cursor *cursor)
{
    enum { WHOLE_SIZE = 5 };
    triple date, time;
    uint64_t fraction;
    bool quoted = BLC_ACCEPT(cursor, "'"); /* old tools do not quote it */
    if (!read_date(cursor, &date) || !BLC_ACCEPT(cursor, " ") || !read_time(cursor, 23, &time) ||
        !read_fraction(cursor, column, &fraction))
        return false;
    if (column->old_temporal) {
        blc_store_le(to, as_digits(date) * 1000000 + as_digits(time), column->fixed_size);
    } else {
        store_be(to,
                 (uint64_t)1 << 39 | (date.high * 13 + date.middle) << 22 | date.low << 17 | pack_time(time),
                 WHOLE_SIZE);
        store_be(to + WHOLE_SIZE, fraction, column->fixed_size - (size_t)WHOLE_SIZE);
    }
    return !quoted || BLC_ACCEPT(cursor, "'");
}

static bool store_timestamp(uint8_t *to, const blc_column *column, blc_cursor *cursor)
{
    enum { WHOLE_SIZE = 4 };
    uint64_t seconds, fraction;
    bool negative = BLC_ACCEPT(cursor, "-"); /* after 2038, to a tool that prints it with a sign */
    if (!read_up_to(cursor, UINT32_MAX, &seconds) || !read_fraction(cursor, column, &fraction))
        return false;
    seconds = negative ? -seconds : seconds;
    if (column->old_temporal)
        store_le(to, seconds);
    else
        store_be(to, seconds, WHOLE_SIZE);
    store_be(to + WHOLE_SIZE, fraction, column->fixed_size - (size_t)WHOLE_SIZE);
    return true;
}

static bool store_year(uint8_t *to, blc_cursor *cursor)
{
    enum { BASE = 1900 };
    uint64_t year;
    if (!read_up_to(cursor, BASE + UINT8_MAX, &year))
        return false;
    *to = (uint8_t)(year == 0 ? 0 : year - BASE);
    return year == 0 || year >= BASE;
}

static bool store_enum(uint8_t *to, const blc_column *column, blc_cursor *cursor)
{
    uint64_t index;
    if (!read_up_to(cursor, column->labels ? column->label_count : (1U << 8 * column->fixed_size) - 1,
                    &index))
        return false;
    store_le(to, index);
    return true;
}

static bool store_real(uint8_t *to, size_t size, blc_bytes text)
{
    double value;
    if (!blc_read_double(text, &value))
        return false;
    float narrow = (float)value;
    uint32_t narrow_bits;
    uint64_t bits;
    memcpy(&narrow_bits, &narrow, sizeof narrow);
    memcpy(&bits, &value, sizeof value);
    blc_store_le(to, size == sizeof narrow ? narrow_bits : bits, size);
    return size != sizeof narrow || narrow - narrow == 0;
}

static bool store_fixed(blc_storer *storer, uint8_t *to, const blc_column *column, const blc_shown *shown)
{
    blc_cursor cursor = blc_cursor_over(shown->text);
    blc_column_type type = column->type;
    if (type == BLC_COLUMN_FLOAT) {
        bool fits = store_real(to, column->fixed_size, shown->text);
        storer->losses |= fits && blc_load_le(to, 4) << 33 != 0 ? BLC_LOSS_FLOAT : 0; /* zero is exact */
        return fits;
    }
    if (BLC_UNLIKELY(shown->padded))
        return false;
    if (type == BLC_COLUMN_DOUBLE)
        return store_real(to, column->fixed_size, shown->text);
    bool is_old = storer->quoting != BLC_QUOTING_ESCAPED && !storer->is_guessing;
    bool fits = type == BLC_COLUMN_INTEGER     ? store_integer(to, column, &cursor)
                : type == BLC_COLUMN_DATETIME  ? store_datetime(to, column, &cursor)
                : type == BLC_COLUMN_DECIMAL   ? store_decimal(to, column, &cursor, is_old)
                : type == BLC_COLUMN_ENUM      ? store_enum(to, column, &cursor)
                : type == BLC_COLUMN_TIMESTAMP ? store_timestamp(to, column, &cursor)
                : type == BLC_COLUMN_DATE      ? store_date(to, &cursor)
                : type == BLC_COLUMN_TIME      ? store_time(to, column, &cursor)
                : type == BLC_COLUMN_YEAR      ? store_year(to, &cursor)
                                               : store_bits(to, column, &cursor);
    return fits && cursor.left == 0;
}

#define IS_SPECIAL(c) ((c) == '\\' || (c) == '\'')

BLC_INLINE int hex_digit(uint8_t digit)
{
    return digit >= '0' && digit <= '9' ? digit - '0' : digit >= 'a' && digit <= 'f' ? digit - 'a' + 10 : -1;
}

/* The byte for the escape whose backslash has been read; or -1, with nothing read. */
BLC_INLINE int read_escape(blc_cursor *cursor, bool raw)
{
    static const uint8_t meanings[128] = {
        ['\''] = '\'', ['\\'] = '\\', ['b'] = '\b', ['t'] = '\t', ['n'] = '\n', ['f'] = '\f', ['r'] = '\r'};
    blc_cursor ahead = *cursor;
    uint8_t letter = blc_cursor_u8(&ahead);
    int byte = !raw && letter < sizeof meanings && meanings[letter] ? meanings[letter] : -1;
    if (letter == 'x') {
        int high = hex_digit(blc_cursor_u8(&ahead)), low = hex_digit(blc_cursor_u8(&ahead));
        byte = high < 0 || low < 0 || (raw && high > 1) ? -1 : high * 16 + low;
    }
    if (byte >= 0)
        *cursor = ahead;
    return byte;
}

/* Appends the bytes of a string. False if a tool that escapes cannot have written it so. */
static bool add_unquoted(blc_buffer *out, blc_bytes contents, bool raw)
{
    static const blc_byte_set special = BLC_BYTE_SET(IS_SPECIAL);
    char *to = blc_buffer_reserve(out, contents.size);
    if (!to)
        return true; /* the buffer tells of the failure */
    for (blc_cursor cursor = blc_cursor_over(contents);;) {
        size_t plain = blc_scan_copy(to, blc_cursor_rest(&cursor), &special);
        to += plain;
        blc_cursor_skip(&cursor, plain);
        if (cursor.left == 0)
            break;
        uint8_t byte = blc_cursor_u8(&cursor);
        int escaped = byte == '\\' ? read_escape(&cursor, raw) : -1;
        if (escaped < 0 && !raw)
            return false;
        *to++ = (char)(escaped < 0 ? byte : escaped);
    }
    blc_buffer_commit(out, to);
    return true;
}

static bool add_string(blc_storer *storer, blc_buffer *out, blc_bytes text)
{
    if (text.size < 2 || text.data[0] != '\'' || text.data[text.size - 1] != '\'')
        return false;
    blc_bytes contents = {text.data + 1, text.size - 2};
    size_t start = out->size;
    if (!add_unquoted(out, contents, storer->quoting == BLC_QUOTING_RAW)) {
        if (storer->quoting == BLC_QUOTING_ESCAPED)
            return false;
        out->size = start;
        storer->quoting = BLC_QUOTING_RAW;
        (void)add_unquoted(out, contents, true);
    }
    if (storer->quoting != BLC_QUOTING_ESCAPED && out->size - start < contents.size)
        storer->losses |= BLC_LOSS_ESCAPE;
    return true;
}

static bool add_json(blc_storer *storer, blc_buffer *out, blc_bytes text)
{
    if (storer->may_show_binary_json && blc_bytes_start_with(text, BLC_LITERAL("'\\x0")))
        return add_string(storer, out, text);
    storer->scratch.size = 0;
    if (!add_string(storer, &storer->scratch, text))
        return false;
    out->failed |= storer->scratch.failed;
    storer->losses |= BLC_LOSS_JSON;
    blc_store_json_text(out, blc_buffer_bytes(&storer->scratch));
    return true;
}

/* [1.00000e-01,-2.00000e+00] */
static bool add_vector(blc_storer *storer, blc_buffer *out, blc_bytes text)
{
    blc_cursor cursor = blc_cursor_over(text);
    if (!BLC_ACCEPT(&cursor, "[") || !blc_bytes_end_with(text, BLC_LITERAL("]")))
        return false;
    for (cursor.left--; cursor.left > 0;) {
        uint8_t stored[sizeof(float)];
        if (!store_real(stored, sizeof stored, blc_cursor_until(&cursor, ',')))
            return false;
        blc_buffer_add(out, (blc_bytes){stored, sizeof stored});
    }
    storer->losses |= BLC_LOSS_VECTOR;
    return true;
}

static bool add_contents(blc_storer *storer, blc_buffer *out, const blc_column *column, blc_bytes text)
{
    if (column->type == BLC_COLUMN_JSON)
        return add_json(storer, out, text);
    if (text.size > 0 && text.data[0] == '\'')
        return add_string(storer, out, text);
    if (column->type == BLC_COLUMN_VECTOR)
        return add_vector(storer, out, text);
    /* A column that was guessed keeps what has no other type as it is shown. */
    blc_buffer_add(out, text);
    return storer->is_guessing &&
           (blc_bytes_start_with(text, BLC_LITERAL("b'")) || blc_bytes_contain(text, BLC_LITERAL(":")));
}

bool blc_store_value(blc_storer *storer, blc_buffer *out, const blc_column *column, const blc_shown *shown)
{
    char *to = blc_buffer_reserve(out, LARGEST_FIXED);
    if (BLC_UNLIKELY(!to))
        return true; /* the buffer tells of the failure */
    if (column->prefix_size == 0) {
        out->size += column->fixed_size;
        return store_fixed(storer, (uint8_t *)to, column, shown);
    }
    size_t start = out->size += column->prefix_size;
    if (!add_contents(storer, out, column, shown->text))
        return false;
    uint64_t size = out->size - start;
    if (!out->failed)
        blc_store_le((uint8_t *)out->data + start - column->prefix_size, size, column->prefix_size);
    bool is_sized = column->type == BLC_COLUMN_CHAR || column->type == BLC_COLUMN_VARCHAR;
    return size >> 8 * column->prefix_size == 0 && (!is_sized || size <= column->length);
}

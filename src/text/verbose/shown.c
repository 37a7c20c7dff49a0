#include "text/verbose/shown.h"

blc_shown blc_shown_split(blc_bytes rest)
{
    enum { FLOAT_WIDTH = 20 };
    blc_shown shown = {.text = rest};
    while (blc_bytes_end_with(rest, BLC_LITERAL(" ")))
        rest.size--;
    if (blc_bytes_end_with(rest, BLC_LITERAL(" */"))) {
        const uint8_t *end = rest.data + rest.size - BLC_LITERAL(" */").size;
        const uint8_t *star = memrchr(rest.data, '*', (size_t)(end - rest.data));
        if (star && star - rest.data >= 2 && star[-1] == '/' && end - star >= 2) {
            shown.comment = blc_bytes_between(star + 2, end);
            shown.text = rest = blc_bytes_between(rest.data, star - 2);
        }
    }
    while (blc_bytes_end_with(rest, BLC_LITERAL(" ")))
        rest.size--;
    shown.padded = shown.text.size == FLOAT_WIDTH && rest.size < FLOAT_WIDTH - 2 && rest.size > 0 &&
                   rest.data[0] <= '9' && rest.data[0] != '\'';
    shown.text = rest;
    return shown;
}

typedef struct type_name {
    blc_bytes name;
    blc_column_type type;
    uint8_t length; /* 0: the comment's first operand, or else its meta */
} type_name;

#define NAME(text)                                                                                           \
    {                                                                                                        \
        (const uint8_t *)(text), sizeof(text) - 1                                                            \
    }

/* Where one name starts another, the longer comes first. */
static const type_name type_names[] = {
    {NAME("INT"), BLC_COLUMN_INTEGER, 4},
    {NAME("VARSTRING"), BLC_COLUMN_VARCHAR, 0},
    {NAME("LONGINT"), BLC_COLUMN_INTEGER, 8},
    {NAME("DATETIME"), BLC_COLUMN_DATETIME, 0},
    {NAME("TINYINT"), BLC_COLUMN_INTEGER, 1},
    {NAME("DECIMAL"), BLC_COLUMN_DECIMAL, 0},
    {NAME("TIMESTAMP"), BLC_COLUMN_TIMESTAMP, 0},
    {NAME("STRING"), BLC_COLUMN_CHAR, 0},
    {NAME("ENUM"), BLC_COLUMN_ENUM, 0},
    {NAME("BLOB/TEXT"), BLC_COLUMN_BLOB, 2},
    {NAME("SHORTINT"), BLC_COLUMN_INTEGER, 2},
    {NAME("MEDIUMINT"), BLC_COLUMN_INTEGER, 3},
    {NAME("DATE"), BLC_COLUMN_DATE, 0},
    {NAME("TIME"), BLC_COLUMN_TIME, 0},
    {NAME("DOUBLE"), BLC_COLUMN_DOUBLE, 0},
    {NAME("FLOAT"), BLC_COLUMN_FLOAT, 0},
    {NAME("TINYBLOB/TINYTEXT"), BLC_COLUMN_BLOB, 1},
    {NAME("MEDIUMBLOB/MEDIUMTEXT"), BLC_COLUMN_BLOB, 3},
    {NAME("LONGBLOB/LONGTEXT"), BLC_COLUMN_BLOB, 4},
    {NAME("JSON"), BLC_COLUMN_JSON, 4},
    {NAME("BIT"), BLC_COLUMN_BIT, 0},
    {NAME("SET"), BLC_COLUMN_SET, 0},
    {NAME("YEAR"), BLC_COLUMN_YEAR, 0},
    {NAME("GEOMETRY"), BLC_COLUMN_GEOMETRY, 4},
    {NAME("VECTOR"), BLC_COLUMN_VECTOR, 4},
};

static bool has_fraction(blc_column_type type)
{
    return type == BLC_COLUMN_TIME || type == BLC_COLUMN_DATETIME || type == BLC_COLUMN_TIMESTAMP;
}

bool blc_shown_declared_column(const blc_shown *shown, blc_column *column)
{
    blc_cursor cursor = blc_cursor_over(shown->comment);
    const type_name *found = type_names, *end = type_names + BLC_COUNT(type_names);
    while (found < end &&
           (blc_cursor_peek(&cursor) != found->name.data[0] || !blc_cursor_accept(&cursor, found->name)))
        found++;
    if (found == end)
        return false;

    uint64_t first = 0, second = 0, meta;
    bool has_operand = BLC_ACCEPT(&cursor, "(") && blc_cursor_number(&cursor, &first);
    if (has_operand) {
        (void)(BLC_ACCEPT(&cursor, ",") && blc_cursor_number(&cursor, &second));
        (void)blc_cursor_until(&cursor, ')');
    }
    bool compressed = BLC_ACCEPT(&cursor, " COMPRESSED"), temporal = has_fraction(found->type);
    if (!BLC_ACCEPT(&cursor, " meta=") || !blc_cursor_number(&cursor, &meta) || (first | second) > UINT16_MAX)
        return false;
    *column = (blc_column){
        .type = found->type,
        .length = temporal        ? 0
                  : found->length ? found->length
                                  : (uint32_t)first,
        .scale = (uint8_t)(temporal ? first : second),
        .old_temporal = temporal && !has_operand,
        .compressed = compressed,
        .nullable = !BLC_ACCEPT(&cursor, " nullable=0"),
        .self_updating = found->type == BLC_COLUMN_TIMESTAMP || found->type == BLC_COLUMN_DATETIME,
    };
    return blc_column_lay_out(column);
}

/* The size of the integer that is shown as "-1 (255)". */
static uint32_t size_of_negative(uint64_t magnitude, uint64_t as_unsigned)
{
    uint32_t size = 1;
    while (size < sizeof magnitude && magnitude + as_unsigned != (uint64_t)1 << 8 * size)
        size++;
    return size;
}

static blc_column guess_number(const blc_shown *shown, const blc_column *old)
{
    enum { MOST_DIGITS = 81 };
    blc_cursor cursor = blc_cursor_over(shown->text);
    uint64_t magnitude = 0, as_unsigned = 0;
    bool negative = BLC_ACCEPT(&cursor, "-"), small = blc_cursor_number(&cursor, &magnitude);
    if (shown->padded)
        return (blc_column){.type = BLC_COLUMN_FLOAT};
    if (small && negative && BLC_ACCEPT(&cursor, " (") && blc_cursor_number(&cursor, &as_unsigned))
        return (blc_column){.type = BLC_COLUMN_INTEGER, .length = size_of_negative(magnitude, as_unsigned)};
    /* Only a DOUBLE has an exponent, or fractions of several lengths. */
    if (old->type == BLC_COLUMN_DECIMAL || blc_bytes_contain(shown->text, BLC_LITERAL("e")))
        return (blc_column){.type = BLC_COLUMN_DOUBLE};
    if (small && !negative && cursor.left == 0 && magnitude <= INT64_MAX)
        return (blc_column){.type = BLC_COLUMN_INTEGER, .length = sizeof magnitude};
    (void)blc_cursor_until(&cursor, '.');
    return (blc_column){.type = BLC_COLUMN_DECIMAL, .length = MOST_DIGITS, .scale = (uint8_t)cursor.left};
}

void blc_shown_guess_column(const blc_shown *shown, blc_column *column)
{
    const blc_column bytes = {.type = BLC_COLUMN_BLOB, .length = 4};
    blc_cursor cursor = blc_cursor_over(shown->text);
    int first = blc_cursor_peek(&cursor);
    /* Whole bytes of bits may be a SET, which is shown in another order; they stay as they are shown. */
    if (BLC_ACCEPT(&cursor, "b'") && cursor.left > 1 && (cursor.left <= 9 || cursor.left % 8 != 1))
        *column = (blc_column){.type = BLC_COLUMN_BIT, .length = (uint32_t)cursor.left - 1};
    else if (first == '[')
        *column = (blc_column){.type = BLC_COLUMN_VECTOR, .length = 4};
    else if ((first == '-' || (first >= '0' && first <= '9')) &&
             !blc_bytes_contain(shown->text, BLC_LITERAL(":")))
        *column = guess_number(shown, column);
    else
        *column = bytes;
    if (!blc_column_lay_out(column)) {
        *column = bytes;
        (void)blc_column_lay_out(column);
    }
    column->nullable = true;
}

bool blc_columns_agree(const blc_column *defined, const blc_column *declared)
{
    blc_column_type type = defined->type;
    if (type == BLC_COLUMN_UUID || type == BLC_COLUMN_INET4 || type == BLC_COLUMN_INET6)
        type = BLC_COLUMN_CHAR;
    bool is_sized = type == BLC_COLUMN_CHAR || type == BLC_COLUMN_VARCHAR;
    if (type != declared->type || defined->compressed != declared->compressed)
        return false;
    if (is_sized)
        return !defined->charset || defined->length == declared->length;
    if (has_fraction(type))
        return defined->scale == declared->scale;
    return defined->fixed_size == declared->fixed_size && defined->prefix_size == declared->prefix_size &&
           (type != BLC_COLUMN_DECIMAL || defined->scale == declared->scale);
}

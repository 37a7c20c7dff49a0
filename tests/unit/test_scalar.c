/* Stored values. The bytes in these tables are from MariaDB 10.11's log, and the text is from its SELECT. */
#include "seeded.h"

#include "base/encoding.h"
#include "value/scalar.h"

typedef struct stored_case {
    blc_column_type type;
    uint32_t length;
    uint8_t scale;
    bool old_temporal;
    const char *hex, *text;
} stored_case;

static const stored_case real_values[] = {
    {BLC_COLUMN_DECIMAL, 1, 0, false, "80", "0"},
    {BLC_COLUMN_DECIMAL, 1, 0, false, "76", "-9"},
    {BLC_COLUMN_DECIMAL, 4, 2, false, "73cd", "-12.50"},
    {BLC_COLUMN_DECIMAL, 4, 2, false, "8001", "0.01"},
    {BLC_COLUMN_DECIMAL, 5, 5, false, "7ffffe", "-0.00001"},
    {BLC_COLUMN_DECIMAL, 10, 0, false, "8100000000", "1000000000"},
    {BLC_COLUMN_DECIMAL, 14, 4, false, "7ef204c72dfb2d", "-1234567890.1234"},
    {BLC_COLUMN_DECIMAL, 18, 9, false, "85f5e10000000001", "100000000.000000001"},
    {BLC_COLUMN_DECIMAL, 12, 6, false, "8f423f0f423f", "999999.999999"},
    {BLC_COLUMN_DECIMAL, 30, 7, false, "7ffffffffffffeffffffffffb3b4bf", "-1000000000.5000000"},
    {BLC_COLUMN_DECIMAL, 30, 7, false, "800000000000000000000000000000", "0.0000000"},
    {BLC_COLUMN_DECIMAL, 65, 30, false, "7a0a1f00c4653600c4653600c4653600c4653600c4653600c4653600fc18",
     "-99999999999999999999999999999999999.999999999999999999999999999999"},
    {BLC_COLUMN_DATE, 0, 0, false, "000000", "0000-00-00"},
    {BLC_COLUMN_DATE, 0, 0, false, "5fd00f", "2024-02-31"},
    {BLC_COLUMN_DATE, 0, 0, false, "9f1f4e", "9999-12-31"},
    {BLC_COLUMN_TIME, 0, 0, false, "4b9105", "-838:59:59"},
    {BLC_COLUMN_TIME, 0, 0, false, "7fffff", "-00:00:01"},
    {BLC_COLUMN_TIME, 0, 0, false, "87bb46", "123:45:06"},
    {BLC_COLUMN_DATETIME, 0, 0, false, "8000000000", "0000-00-00 00:00:00"},
    {BLC_COLUMN_DATETIME, 0, 0, false, "fef3ff7efb", "9999-12-31 23:59:59"},
    {BLC_COLUMN_TIMESTAMP, 0, 0, false, "00000000", "0000-00-00 00:00:00"},
    {BLC_COLUMN_TIMESTAMP, 0, 0, false, "7fffffff", "2038-01-19 03:14:07"},
    {BLC_COLUMN_TIME, 0, 1, false, "7ffffff6", "-00:00:00.1"},
    {BLC_COLUMN_DATETIME, 0, 1, false, "99b2bad10500", "2024-02-29 13:04:05.0"},
    {BLC_COLUMN_TIMESTAMP, 0, 1, false, "38bbc3c50a", "2000-02-29 13:04:05.1"},
    {BLC_COLUMN_TIME, 0, 2, false, "7ffffef4", "-00:00:01.12"},
    {BLC_COLUMN_DATETIME, 0, 2, false, "99b2bad10501", "2024-02-29 13:04:05.01"},
    {BLC_COLUMN_TIMESTAMP, 0, 2, false, "38bbc3c50c", "2000-02-29 13:04:05.12"},
    {BLC_COLUMN_TIME, 0, 3, false, "7ffffffb32", "-00:00:00.123"},
    {BLC_COLUMN_TIME, 0, 3, false, "87bb46268e", "123:45:06.987"},
    {BLC_COLUMN_DATETIME, 0, 3, false, "99b2bad1050078", "2024-02-29 13:04:05.012"},
    {BLC_COLUMN_TIMESTAMP, 0, 3, false, "38bbc3c504ce", "2000-02-29 13:04:05.123"},
    {BLC_COLUMN_TIME, 0, 4, false, "7ffffefb2e", "-00:00:01.1234"},
    {BLC_COLUMN_DATETIME, 0, 4, false, "99b2bad105007b", "2024-02-29 13:04:05.0123"},
    {BLC_COLUMN_TIMESTAMP, 0, 4, false, "38bbc3c504d2", "2000-02-29 13:04:05.1234"},
    {BLC_COLUMN_TIME, 0, 5, false, "7ffffffe1dc6", "-00:00:00.12345"},
    {BLC_COLUMN_DATETIME, 0, 5, false, "99b2bad105003034", "2024-02-29 13:04:05.01234"},
    {BLC_COLUMN_TIMESTAMP, 0, 5, false, "38bbc3c501e23a", "2000-02-29 13:04:05.12345"},
    {BLC_COLUMN_TIME, 0, 6, false, "4b9104f0bdc1", "-838:59:59.999999"},
    {BLC_COLUMN_TIME, 0, 6, false, "7ffffefe1dc0", "-00:00:01.123456"},
    {BLC_COLUMN_DATETIME, 0, 6, false, "8000000000000000", "0000-00-00 00:00:00.000000"},
    {BLC_COLUMN_DATETIME, 0, 6, false, "fef3ff7efb0f423f", "9999-12-31 23:59:59.999999"},
    {BLC_COLUMN_TIMESTAMP, 0, 6, false, "00000000000000", "0000-00-00 00:00:00.000000"},
    {BLC_COLUMN_TIMESTAMP, 0, 6, false, "7fffffff0f423f", "2038-01-19 03:14:07.999999"},
    {BLC_COLUMN_TIME, 0, 0, true, "590a80", "-838:59:59"},
    {BLC_COLUMN_TIME, 0, 0, true, "ffffff", "-00:00:01"},
    {BLC_COLUMN_TIME, 0, 0, true, "4ad612", "123:45:06"},
    {BLC_COLUMN_DATETIME, 0, 0, true, "0000000000000000", "0000-00-00 00:00:00"},
    {BLC_COLUMN_DATETIME, 0, 0, true, "7787d105f15a0000", "9999-12-31 23:59:59"},
    {BLC_COLUMN_TIMESTAMP, 0, 0, true, "00000000", "0000-00-00 00:00:00"},
    {BLC_COLUMN_TIMESTAMP, 0, 0, true, "ffffff7f", "2038-01-19 03:14:07"},
    {BLC_COLUMN_TIME, 0, 1, true, "01cce05f", "-00:00:00.1"},
    {BLC_COLUMN_DATETIME, 0, 1, true, "00a965a840b2", "2024-02-29 13:04:05.0"},
    {BLC_COLUMN_TIMESTAMP, 0, 1, true, "38bbc3c501", "2000-02-29 13:04:05.1"},
    {BLC_COLUMN_TIME, 0, 2, true, "1200c350", "-00:00:01.12"},
    {BLC_COLUMN_DATETIME, 0, 2, true, "069df89286f5", "2024-02-29 13:04:05.01"},
    {BLC_COLUMN_TIMESTAMP, 0, 2, true, "38bbc3c50c", "2000-02-29 13:04:05.12"},
    {BLC_COLUMN_TIME, 0, 3, true, "00b407a505", "-00:00:00.123"},
    {BLC_COLUMN_TIME, 0, 3, true, "00ce958b2b", "123:45:06.987"},
    {BLC_COLUMN_DATETIME, 0, 3, true, "00422bb5b94594", "2024-02-29 13:04:05.012"},
    {BLC_COLUMN_TIMESTAMP, 0, 3, true, "38bbc3c5007b", "2000-02-29 13:04:05.123"},
    {BLC_COLUMN_TIME, 0, 4, true, "07084c4b1e", "-00:00:01.1234"},
    {BLC_COLUMN_DATETIME, 0, 4, true, "0295b5193cb7cb", "2024-02-29 13:04:05.0123"},
    {BLC_COLUMN_TIMESTAMP, 0, 4, true, "38bbc3c504d2", "2000-02-29 13:04:05.1234"},
    {BLC_COLUMN_TIME, 0, 5, true, "4652fc75c7", "-00:00:00.12345"},
    {BLC_COLUMN_DATETIME, 0, 5, true, "19d912fc5f2df2", "2024-02-29 13:04:05.01234"},
    {BLC_COLUMN_TIMESTAMP, 0, 5, true, "38bbc3c5003039", "2000-02-29 13:04:05.12345"},
    {BLC_COLUMN_TIME, 0, 6, true, "000000000001", "-838:59:59.999999"},
    {BLC_COLUMN_TIME, 0, 6, true, "02bf3dcd5780", "-00:00:01.123456"},
    {BLC_COLUMN_DATETIME, 0, 6, true, "0000000000000000", "0000-00-00 00:00:00.000000"},
    {BLC_COLUMN_DATETIME, 0, 6, true, "04fcee3943bfffff", "9999-12-31 23:59:59.999999"},
    {BLC_COLUMN_TIMESTAMP, 0, 6, true, "00000000000000", "0000-00-00 00:00:00.000000"},
    {BLC_COLUMN_TIMESTAMP, 0, 6, true, "7fffffff0f423f", "2038-01-19 03:14:07.999999"},
    {BLC_COLUMN_TIMESTAMP, 0, 1, false, "0000000032", "1970-01-01 00:00:00.5"},
    {BLC_COLUMN_UUID, 16, 0, false, "123e4567e89b12d3a4564266141740", "123e4567-e89b-12d3-a456-426614174000"},
    {BLC_COLUMN_UUID, 16, 0, false, "123e4567e89b72d3a45642", "123e4567-e89b-72d3-a456-420000000000"},
    {BLC_COLUMN_UUID, 16, 0, false, "", "00000000-0000-0000-0000-000000000000"},
    {BLC_COLUMN_INET4, 4, 0, false, "0a", "10.0.0.0"},
    {BLC_COLUMN_INET4, 4, 0, false, "ff011403", "255.1.20.3"},
    {BLC_COLUMN_INET6, 16, 0, false, "", "::"},
    {BLC_COLUMN_INET6, 16, 0, false, "00000000000000000000000000000001", "::1"},
    {BLC_COLUMN_INET6, 16, 0, false, "0001", "1::"},
    {BLC_COLUMN_INET6, 16, 0, false, "00000000000000000000000001020304", "::1.2.3.4"},
    {BLC_COLUMN_INET6, 16, 0, false, "00000000000000000000ffff01020304", "::ffff:1.2.3.4"},
    {BLC_COLUMN_INET6, 16, 0, false, "00000000000000000000fffe01020304", "::fffe:102:304"},
    {BLC_COLUMN_INET6, 16, 0, false, "00010000000200030004000500060007", "1::2:3:4:5:6:7"},
    {BLC_COLUMN_INET6, 16, 0, false, "00010000000000020000000000030004", "1::2:0:0:3:4"},
    {BLC_COLUMN_INET6, 16, 0, false, "00010000000200000000000000030004", "1:0:2::3:4"},
    {BLC_COLUMN_INET6, 16, 0, false, "00000001000200030004000500060007", "::1:2:3:4:5:6:7"},
    {BLC_COLUMN_INET6, 16, 0, false, "0001000200030004000500060007", "1:2:3:4:5:6:7::"},
    {BLC_COLUMN_INET6, 16, 0, false, "20010db8000a00bc0def00010002ffff", "2001:db8:a:bc:def:1:2:ffff"},
    {BLC_COLUMN_INET6, 16, 0, false, "00000000000000000000ffff", "::ffff:0.0.0.0"},
};

/* The text, or NULL if the value is refused. */
static const char *show(char text[BLC_SCALAR_SIZE], stored_case value)
{
    blc_column column = {
        .type = value.type, .length = value.length, .scale = value.scale, .old_temporal = value.old_temporal};
    blc_buffer buffer = {0};
    assert_true(blc_column_lay_out(&column));
    assert_true(blc_hex_decode(&buffer, blc_bytes_of(value.hex)));
    blc_bytes stored = blc_buffer_bytes(&buffer);
    assert_true(column.prefix_size > 0 || stored.size == column.fixed_size);
    char *end = value.type == BLC_COLUMN_DECIMAL
                    ? blc_put_decimal(text, stored.data, value.length, value.scale)
                : column.prefix_size > 0 ? blc_put_address(text, &column, stored)
                                         : blc_put_temporal(text, &column, stored.data);
    blc_buffer_free(&buffer);
    if (end)
        *end = '\0';
    return end ? text : NULL;
}

static void values_look_as_the_server_shows_them(void **state)
{
    (void)state;
    char text[BLC_SCALAR_SIZE];
    for (size_t i = 0; i < BLC_COUNT(real_values); i++) {
        if (!show(text, real_values[i]))
            fail_msg("%s was refused", real_values[i].text);
        assert_string_equal(text, real_values[i].text);
    }
}

static void impossible_values_are_refused(void **state)
{
    (void)state;
    static const stored_case cases[] = {
        {BLC_COLUMN_DECIMAL, 1, 0, false, "8a", "a digit of 10"},
        {BLC_COLUMN_DECIMAL, 18, 9, false, "800000003b9aca00", "a group of 10^9"},
        {BLC_COLUMN_DATE, 0, 0, false, "a1d10f", "month 13"},
        {BLC_COLUMN_DATE, 0, 0, false, "21204e", "year 10000"},
        {BLC_COLUMN_TIME, 0, 0, false, "80003c", "second 60"},
        {BLC_COLUMN_TIME, 0, 0, false, "b47000", "hour 839"},
        {BLC_COLUMN_TIME, 0, 0, true, "701700", "minute 60"},
        {BLC_COLUMN_DATETIME, 0, 0, false, "0000000000", "a negative date"},
        {BLC_COLUMN_DATETIME, 0, 0, false, "8000018000", "hour 24"},
        {BLC_COLUMN_DATETIME, 0, 0, true, "ffffffffffffffff", "a huge year"},
        {BLC_COLUMN_TIMESTAMP, 0, 2, false, "0000000164", "100 hundredths"},
        {BLC_COLUMN_INET4, 4, 0, false, "0102030405", "five bytes"},
    };
    char text[BLC_SCALAR_SIZE];
    for (size_t i = 0; i < BLC_COUNT(cases); i++)
        if (show(text, cases[i]))
            fail_msg("%s was shown as %s", cases[i].text, text);
}

static void random_bytes_give_plain_text_or_nothing(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (size_t i = 0; i < 50000; i++) {
        stored_case value = real_values[i % BLC_COUNT(real_values)];
        char hex[BLC_SCALAR_SIZE], text[BLC_SCALAR_SIZE];
        size_t size = strlen(value.hex);
        value.hex = memcpy(hex, value.hex, size + 1);
        for (size_t changes = 0; changes < 3 && size > 0; changes++)
            hex[random_below(&seed, size)] = "0123456789abcdef"[random_below(&seed, 16)];
        if (show(text, value))
            assert_int_equal(
                strspn(text, value.type >= BLC_COLUMN_UUID ? "0123456789abcdef-:." : "0123456789-:. "),
                strlen(text));
    }
}

static void labels(void **state)
{
    (void)state;
    const blc_bytes names[] = {BLC_LITERAL("a"), BLC_LITERAL("b"), BLC_LITERAL("c")};
    blc_column column = {.type = BLC_COLUMN_ENUM, .labels = names, .label_count = 3};
    blc_buffer out = {0};
    assert_true(blc_add_labels(&out, &column, 0));
    assert_true(blc_add_labels(&out, &column, 2));
    assert_false(blc_add_labels(&out, &column, 4));
    column.type = BLC_COLUMN_SET;
    assert_true(blc_add_labels(&out, &column, 5));
    assert_false(blc_add_labels(&out, &column, 9));
    assert_string_equal(blc_buffer_text(&out), "ba,c");
    blc_buffer_free(&out);
}

/* `expected` is NULL for a value that is refused. */
static void check_string(blc_column column, const char *hex, const blc_bytes *expected)
{
    blc_buffer stored = {0}, scratch = {0};
    blc_report report = {0};
    blc_bytes value;
    assert_true(blc_column_lay_out(&column));
    assert_true(blc_hex_decode(&stored, blc_bytes_of(hex)));
    assert_int_equal(blc_stored_string(&column, blc_buffer_bytes(&stored), &scratch, &value, &report),
                     expected ? BLC_OK : BLC_CORRUPT);
    if (expected)
        assert_same_bytes(value, *expected);
    blc_buffer_free(&stored);
    blc_buffer_free(&scratch);
}

static void only_binary_is_padded(void **state)
{
    (void)state;
    blc_column column = {.type = BLC_COLUMN_CHAR, .length = 3};
    check_string(column, "61", &BLC_LITERAL("a"));
    check_string(column, "61626364", NULL);
    column.charset = blc_charset_by_collation(BLC_COLLATION_BINARY);
    check_string(column, "61", &BLC_LITERAL("a\0\0"));
}

static void compressed_columns(void **state)
{
    (void)state;
    blc_column column = {.type = BLC_COLUMN_VARCHAR, .length = 401, .compressed = true};
    uint8_t repeated[300];
    for (size_t i = 0; i < sizeof repeated; i++)
        repeated[i] = i % 2 ? 'b' : 'a';
    check_string(column, "89c84b4c4a1c161000", &(blc_bytes){repeated, 200});
    check_string(column, "82012c789c4b4c4a1c85444200309b7243", &(blc_bytes){repeated, 300});
    check_string(column, "006162", &BLC_LITERAL("ab"));
    check_string(column, "", &BLC_LITERAL(""));
    check_string(column, "89c74b4c4a1c161000", NULL);
    check_string(column, "19c84b4c4a1c161000", NULL);
    column.length = 100;
    check_string(column, "89c84b4c4a1c161000", NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_look_as_the_server_shows_them),
        cmocka_unit_test(impossible_values_are_refused),
        cmocka_unit_test(random_bytes_give_plain_text_or_nothing),
        cmocka_unit_test(labels),
        cmocka_unit_test(only_binary_is_padded),
        cmocka_unit_test(compressed_columns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

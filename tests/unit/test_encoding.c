/* Hex, base64, inflation and SQL literals. */
#include "seeded.h"

#include <ctype.h>
#include <isa-l/igzip_lib.h>

#include "base/encoding.h"
#include "base/inflate.h"
#include "base/utf8.h"
#include "sql/literal.h"
#include "sql/token.h"

static blc_bytes written(const char *start, const char *end)
{
    return (blc_bytes){(const uint8_t *)start, (size_t)(end - start)};
}

static void known_encodings(void **state)
{
    (void)state;
    char text[256];
    blc_buffer out = {0};
    assert_put(text, blc_put_base64(text, BLC_LITERAL("f")), "Zg==");
    assert_put(text, blc_put_base64(text, BLC_LITERAL("fooba")), "Zm9vYmE=");
    assert_put(text, blc_put_base64(text, BLC_LITERAL("\xfb\xff\xbf")), "+/+/");
    assert_put(text, blc_put_hex(text, BLC_LITERAL("\x00\x9a\xff")), "009AFF");
    assert_true(blc_hex_decode(&out, BLC_LITERAL("4a4B")));
    assert_false(blc_hex_decode(&out, BLC_LITERAL("414")));
    assert_false(blc_hex_decode(&out, BLC_LITERAL("414g")));
    assert_string_equal(blc_buffer_text(&out), "JK");
    blc_buffer_free(&out);
}

static void encoders_equal_their_twins(void **state)
{
    (void)state;
    uint64_t seed = 1;
    uint8_t data[300];
    char text[2 * sizeof data + BLC_BUFFER_SLACK], twin[sizeof text];
    for (size_t i = 0; i < 3000; i++) {
        size_t size = i % sizeof data;
        blc_bytes bytes = {data + sizeof data - size, size};
        fill_randomly(&seed, data, sizeof data);
        assert_same_bytes(written(text, blc_put_hex(text, bytes)),
                          written(twin, blc_put_hex_portable(twin, bytes)));
        assert_same_bytes(written(text, blc_put_base64(text, bytes)),
                          written(twin, blc_put_base64_portable(twin, bytes)));
    }
}

static void check_decoding(blc_bytes text, size_t read, uint64_t lines, blc_bytes bytes)
{
    size_t (*const twins[])(blc_buffer *, blc_bytes, uint64_t *) = {
        blc_base64_decode_lines, blc_base64_decode_lines_narrow, blc_base64_decode_lines_portable};
    for (size_t twin = 0; twin < BLC_COUNT(twins); twin++) {
        blc_buffer out = {0};
        uint64_t counted = 0;
        assert_int_equal(twins[twin](&out, text, &counted), read);
        assert_int_equal(counted, lines);
        assert_same_bytes(blc_buffer_bytes(&out), bytes);
        blc_buffer_free(&out);
    }
}

static void base64_lines_decode_up_to_a_cut_or_a_bad_byte(void **state)
{
    (void)state;
    enum { LINES = 8 };
    uint64_t seed = 2;
    static uint8_t data[LINES * 2000];
    static char text[2 * sizeof data];
    for (unsigned round = 0; round < 2000; round++) {
        size_t text_ends[LINES + 1] = {0}, data_ends[LINES + 1] = {0};
        for (size_t line = 0; line < LINES; line++) {
            size_t sizes[] = {57, 57, 57, 768, random_below(&seed, 58), random_below(&seed, 2000)};
            blc_bytes bytes = {data + data_ends[line], sizes[random_below(&seed, BLC_COUNT(sizes))]};
            fill_randomly(&seed, data + data_ends[line], bytes.size);
            char *end = blc_put_base64(text + text_ends[line], bytes);
            text_ends[line + 1] = written(text, round % 2 ? BLC_PUT(end, "\r\n") : BLC_PUT(end, "\n")).size;
            data_ends[line + 1] = data_ends[line] + bytes.size;
        }
        blc_bytes whole = written(text, text + text_ends[LINES]);
        check_decoding(whole, whole.size, LINES, (blc_bytes){data, data_ends[LINES]});

        size_t line = random_below(&seed, LINES);
        size_t at = text_ends[line] + random_below(&seed, text_ends[line + 1] - text_ends[line]);
        blc_bytes earlier = {data, data_ends[line]};
        check_decoding((blc_bytes){whole.data, at}, text_ends[line], line, earlier);
        do
            text[at] = (char)next_random(&seed);
        while (isalnum((uint8_t)text[at]) || (text[at] && strchr("+/=\r\n", text[at])));
        check_decoding(whole, text_ends[line], line, earlier);
    }
}

static void base64_groups_must_be_whole(void **state)
{
    (void)state;
    static const char *const bad[] = {"Zg\n",       "Zg=\n",   "Z===\n", "Zm9v=\n",
                                      "Zg==Zg==\n", "Zm8==\n", "Zm9v\r"};
    for (size_t i = 0; i < BLC_COUNT(bad); i++)
        check_decoding(blc_bytes_of(bad[i]), 0, 0, BLC_LITERAL(""));
}

static void inflation_gives_exactly_the_claimed_size(void **state)
{
    (void)state;
    static uint8_t data[3 << 20], packed[sizeof data];
    static struct isal_zstream stream;
    const uint32_t sizes[] = {0, 100, 1 << 20, sizeof data};
    for (size_t i = 0; i < sizeof data; i++)
        data[i] = (uint8_t)('a' + i * i % 7);
    for (size_t i = 0; i < 2 * BLC_COUNT(sizes); i++) {
        bool wrapped = i % 2;
        uint32_t size = sizes[i / 2];
        isal_deflate_stateless_init(&stream);
        stream.gzip_flag = wrapped ? IGZIP_ZLIB : IGZIP_DEFLATE;
        stream.next_in = data;
        stream.avail_in = size;
        stream.next_out = packed;
        stream.avail_out = sizeof packed;
        stream.end_of_stream = 1;
        assert_int_equal(isal_deflate_stateless(&stream), COMP_OK);

        blc_report report = {0};
        blc_buffer out = {0};
        blc_bytes whole = {packed, stream.total_out}, cut = {packed, whole.size - 1};
        assert_int_equal(blc_inflate(&out, whole, wrapped, size, &report), BLC_OK);
        assert_same_bytes(blc_buffer_bytes(&out), (blc_bytes){data, size});
        blc_buffer_free(&out);
        assert_int_equal(blc_inflate(&out, whole, wrapped, 1 << 30, &report), BLC_CORRUPT);
        assert_true(out.capacity < 4 * sizeof data);
        assert_int_equal(blc_inflate(&out, whole, wrapped, size ? size - 1 : 1, &report), BLC_CORRUPT);
        assert_int_equal(blc_inflate(&out, cut, wrapped, size, &report), BLC_CORRUPT);
        assert_int_equal(blc_inflate(&out, whole, wrapped, UINT64_MAX, &report), BLC_LIMIT);
        packed[whole.size - 1] ^= 1;
        if (wrapped)
            assert_int_equal(blc_inflate(&out, whole, true, size, &report), BLC_CORRUPT);
        blc_buffer_free(&out);
    }
}

static void known_literals(void **state)
{
    (void)state;
    char text[256];
    blc_buffer out = {0};
    assert_put(text, blc_put_text_literal(text, BLC_LITERAL("it's \"\\\0\r\n\x1a é")),
               "'it\\'s \"\\\\\\0\\r\\n\\Z é'");
    assert_null(blc_put_text_literal(text, BLC_LITERAL("\x1b")));
    assert_null(blc_put_text_literal(text, BLC_LITERAL("\xc2\x9b")));
    assert_put(text, blc_put_bytes_literal(text, BLC_LITERAL("")), "_binary''");
    assert_put(text, blc_put_bytes_literal(text, BLC_LITERAL("caf\xe9")), "X'636166E9'");
    blc_add_string_literal(&out, BLC_LITERAL("a\x7f"));
    assert_string_equal(blc_buffer_text(&out), "_utf8mb4 X'617F' COLLATE utf8mb4_bin");
    blc_buffer_free(&out);
}

/* Writes the literal of `bytes` to `out`, and reads it back. */
static void check_literal(blc_buffer *out, blc_bytes bytes)
{
    blc_buffer value = {0};
    out->size = 0;
    blc_buffer_commit(out,
                      blc_put_bytes_literal(blc_buffer_reserve(out, blc_literal_room(bytes.size)), bytes));
    assert_true(out->size <= blc_literal_room(bytes.size));
    blc_tokenizer tokenizer = blc_tokenizer_over(blc_buffer_bytes(out), (blc_dialect){0});
    bool hex = blc_token_is(blc_sql_next(&tokenizer), "X");
    blc_token string = blc_sql_next(&tokenizer);
    assert_int_equal(blc_sql_next(&tokenizer).kind, BLC_TOKEN_END);
    if (hex)
        assert_true(blc_hex_decode(&value, (blc_bytes){string.text.data + 1, string.text.size - 2}));
    else
        blc_token_value(string, (blc_dialect){0}, &value);
    assert_same_bytes(blc_buffer_bytes(&value), bytes);
    blc_buffer_free(&value);
}

static void literals_are_clean_lines_that_read_back(void **state)
{
    (void)state;
    static const char *const pieces[] = {"a",      " ",  "a long run of plain text, past one block",
                                         "'",      "\\", "\n",
                                         "\r\t\b", "%_", "é",
                                         "日本",   "😀",  "\xe6\x97",
                                         "\x01"};
    uint64_t seed = 3;
    blc_buffer text = {0}, out = {0};
    for (unsigned round = 0; round < 5000; round++) {
        text.size = 0;
        for (size_t count = random_below(&seed, 12); count > 0; count--)
            blc_buffer_add_text(&text, pieces[random_below(&seed, BLC_COUNT(pieces))]);
        check_literal(&out, blc_buffer_bytes(&text));
        assert_true(blc_is_utf8(blc_buffer_bytes(&out)));
        for (size_t i = 0; i < out.size; i++)
            assert_false(blc_utf8_is_control((const uint8_t *)out.data + i));
    }
    blc_buffer_free(&text);
    blc_buffer_free(&out);
}

static void a_huge_value_is_not_doubled(void **state)
{
    (void)state;
    static uint8_t data[(8 << 20) + 1];
    uint64_t seed = 4;
    blc_buffer out = {0};
    fill_randomly(&seed, data, sizeof data);
    check_literal(&out, (blc_bytes){data, sizeof data});
    assert_true(out.size < sizeof data + sizeof data / 16);
    assert_int_equal(strcspn(blc_buffer_text(&out), "\r\n\x1a"), out.size);
    blc_buffer_free(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_encodings),
        cmocka_unit_test(encoders_equal_their_twins),
        cmocka_unit_test(base64_lines_decode_up_to_a_cut_or_a_bad_byte),
        cmocka_unit_test(base64_groups_must_be_whole),
        cmocka_unit_test(inflation_gives_exactly_the_claimed_size),
        cmocka_unit_test(known_literals),
        cmocka_unit_test(literals_are_clean_lines_that_read_back),
        cmocka_unit_test(a_huge_value_is_not_doubled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

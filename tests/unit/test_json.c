/* Damage and limits. What sound documents mean is judged by servers, in tests/replay. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/limits.h"
#include "base/utf8.h"
#include "value/json.h"

/* {"a": [-1, 1.5], "bb": "it's"} */
#define DOCUMENT                                                                                             \
    BLC_LITERAL("\0\2\0\x2c\0"                                                                               \
                "\x12\0\1\0\x13\0\2\0"                                                                       \
                "\2\x15\0\x0c\x27\0"                                                                         \
                "abb"                                                                                        \
                "\2\0\x12\0\5\xff\xff\x0b\x0a\0\0\0\0\0\0\0\xf8\x3f"                                         \
                "\4it's")

/* Replace $.a[last] by true, insert 7 at $.a[0] and at $."c\"", remove $.bb. */
#define DIFFS                                                                                                \
    BLC_LITERAL("\0\x09$.a[last]\2\4\1"                                                                      \
                "\1\6$.a[0]\3\5\7\0"                                                                         \
                "\1\7$.\"c\\\"\"\3\5\7\0"                                                                    \
                "\2\4$.bb")

static void assert_holds(blc_buffer *out, const char *expected)
{
    assert_string_equal(blc_buffer_text(out), expected);
    blc_buffer_free(out);
}

static void writes_strings(void **state)
{
    (void)state;
    blc_buffer out = {0};
    blc_json_add_string(&out, BLC_LITERAL("\0\n\"\\'\x7f\xc2\x9b é😀"));
    assert_holds(&out, "\"\\u0000\\n\\\"\\\\'\\u007f\\u009b é😀\"");
    blc_json_add_string(&out, BLC_LITERAL("a\xff"));
    assert_holds(&out, "\"a\\\\xff\"");
}

static void writes_documents(void **state)
{
    (void)state;
    blc_buffer out = {0};
    blc_report report = {0};
    bool spelt;
    assert_int_equal(blc_json_add_text(&out, DOCUMENT, &report), BLC_OK);
    assert_holds(&out, "{\"a\":[-1,1.5],\"bb\":\"it's\"}");
    assert_int_equal(blc_json_add_sql(&out, DOCUMENT, false, &spelt, &report), BLC_OK);
    assert_true(spelt);
    assert_holds(&out, "JSON_OBJECT('a',JSON_ARRAY(-1,1.5e0),'bb','it\\'s')");
    assert_int_equal(blc_json_add_sql(&out, (blc_bytes){0}, true, &spelt, &report), BLC_OK);
    assert_holds(&out, "CAST('null' AS JSON)");

    const blc_bytes surrogate = BLC_LITERAL("\x0c\3\xed\xa0\xbd");
    assert_int_equal(blc_json_add_text(&out, surrogate, &report), BLC_OK);
    assert_holds(&out, "\"\\ud83d\"");
    assert_int_equal(blc_json_add_sql(&out, surrogate, false, &spelt, &report), BLC_OK);
    assert_false(spelt);
    blc_buffer_free(&out);
}

static void applies_diffs(void **state)
{
    (void)state;
    blc_buffer document = {0}, out = {0};
    blc_report report = {0};
    assert_int_equal(blc_json_apply_diffs(&document, DOCUMENT, DIFFS, &report), BLC_OK);
    assert_int_equal(blc_json_add_text(&out, blc_buffer_bytes(&document), &report), BLC_OK);
    assert_holds(&out, "{\"a\":[7,-1,true],\"c\\\"\":7}");
    assert_int_equal(blc_json_apply_diffs(&out, blc_buffer_bytes(&document), DIFFS, &report), BLC_CORRUPT);
    blc_buffer_free(&document);
    blc_buffer_free(&out);
}

/* Arrays within arrays, each of whose `width` elements is the same bytes. */
static blc_status write_nest(size_t depth, size_t width)
{
    blc_buffer document = {0}, out = {0};
    blc_report report = {0};
    size_t level_size = 4 + 3 * width;
    blc_buffer_add_byte(&document, 2);
    for (size_t left = depth - 1; left > 0; left--) {
        blc_buffer_add_le(&document, width | (left * level_size + 4) << 16, 4);
        for (size_t i = 0; i < width; i++)
            blc_buffer_add_le(&document, 2 | level_size << 8, 3);
    }
    BLC_ADD(&document, "\0\0\4\0");
    blc_status status = blc_json_add_text(&out, blc_buffer_bytes(&document), &report);
    assert_true(out.size <= document.size);
    blc_buffer_free(&document);
    blc_buffer_free(&out);
    return status;
}

static void refuses_depth_and_overlap(void **state)
{
    (void)state;
    assert_int_equal(write_nest(BLC_MAX_JSON_DEPTH, 1), BLC_OK);
    assert_int_equal(write_nest(BLC_MAX_JSON_DEPTH + 1, 1), BLC_LIMIT);
    assert_int_equal(write_nest(100, 2), BLC_CORRUPT);
}

/* On the heap and of the exact size, so that a sanitizer sees a read past the end. */
static blc_bytes changed(blc_bytes original, size_t size, size_t at, unsigned byte)
{
    uint8_t *copy = malloc(size);
    assert_non_null(copy);
    memcpy(copy, original.data, size);
    if (at < size)
        copy[at] = (uint8_t)byte;
    return (blc_bytes){copy, size};
}

/* Gives the status of reading the document as text, and frees both. */
static blc_status try_everything(blc_bytes document, blc_bytes diffs)
{
    blc_buffer out = {0};
    blc_report report = {0};
    bool spelt;
    blc_status statuses[5];
    statuses[0] = blc_json_add_text(&out, document, &report);
    statuses[1] = blc_json_add_sql(&out, document, true, &spelt, &report);
    statuses[2] = blc_json_add_diffs_text(&out, diffs, &report);
    statuses[3] = blc_json_add_diffs_sql(&out, BLC_LITERAL("j"), diffs, &spelt, &report);
    assert_true(blc_is_utf8(blc_buffer_bytes(&out)));
    statuses[4] = blc_json_apply_diffs(&out, document, diffs, &report);
    for (size_t i = 0; i < BLC_COUNT(statuses); i++)
        assert_true(statuses[i] == BLC_OK || statuses[i] == BLC_CORRUPT);
    blc_buffer_free(&out);
    free((void *)(uintptr_t)document.data);
    free((void *)(uintptr_t)diffs.data);
    return statuses[0];
}

static void survives_every_cut_and_changed_byte(void **state)
{
    (void)state;
    for (size_t size = 1; size < DOCUMENT.size; size++)
        assert_int_equal(
            try_everything(changed(DOCUMENT, size, SIZE_MAX, 0), changed(DIFFS, size, SIZE_MAX, 0)),
            BLC_CORRUPT);
    for (size_t at = 0; at < DOCUMENT.size + DIFFS.size; at++)
        for (unsigned byte = 0; byte <= UINT8_MAX; byte++)
            try_everything(changed(DOCUMENT, DOCUMENT.size, at, byte),
                           changed(DIFFS, DIFFS.size, at - DOCUMENT.size, byte));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writes_strings),
        cmocka_unit_test(writes_documents),
        cmocka_unit_test(applies_diffs),
        cmocka_unit_test(refuses_depth_and_overlap),
        cmocka_unit_test(survives_every_cut_and_changed_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

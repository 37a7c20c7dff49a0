/* Expected values are the servers'. tests/replay/test_charsets.py compares every character. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "sql/transcode.h"

static const blc_charset *named(const char *name)
{
    return blc_charset_by_name(blc_bytes_of(name));
}

static void finds_collations(void **state)
{
    static const struct {
        uint32_t id;
        const char *charset, *name;
    } known[] = {
        {8, "latin1", "latin1_swedish_ci"},
        {33, "UTF8MB3", "UTF8MB3_General_CI"},
        {63, "binary", "binary"},
        {255, "utf8mb4", "utf8mb4_0900_ai_ci"},
        {1270, "utf8mb4", "utf8mb4_unicode_520_nopad_ci"},
        {2061, "utf8", "utf8mb3_uca1400_icelandic_nopad_ai_cs"},
        {2240, "utf8mb3", "utf8mb3_uca1400_croatian_ai_ci"},
        {2304, "utf8mb4", "utf8mb4_uca1400_ai_ci"},
        {3072, "utf32", "utf32_uca1400_ai_ci"},
    };
    (void)state;
    for (size_t i = 0; i < BLC_COUNT(known); i++) {
        assert_non_null(named(known[i].charset));
        assert_ptr_equal(blc_charset_by_collation(known[i].id), named(known[i].charset));
        assert_int_equal(blc_collation_by_name(blc_bytes_of(known[i].name)), known[i].id);
    }
    assert_null(blc_charset_by_collation(0));
    assert_null(blc_charset_by_collation(UINT32_MAX));
    assert_null(named(""));
    assert_int_equal(blc_collation_by_name(BLC_LITERAL("utf8mb4")), 0);
    assert_int_equal(blc_collation_by_name(BLC_LITERAL("latin1_uca1400_ai_ci")), 0);
}

static void names_lead_back_to_their_character_set(void **state)
{
    (void)state;
    size_t count = 0;
    for (uint32_t id = 0; id < 4096; id++) {
        char name[BLC_COLLATION_NAME_SIZE];
        if (!blc_collation_name(id, name))
            continue;
        const blc_charset *charset = blc_charset_by_collation(id);
        assert_ptr_equal(blc_charset_by_collation(blc_collation_by_name(blc_bytes_of(name))), charset);
        assert_ptr_equal(blc_charset_by_collation(charset->primary_collation), charset);
        (void)blc_charset_round_trips(charset); /* each set has to have its table */
        count += id >= 2048;
    }
    assert_int_equal(count, 920);
}

static void converts_as_the_server_does(void **state)
{
    const struct {
        const char *charset;
        blc_bytes text;
        const char *utf8; /* NULL: refused */
    } cases[] = {
        {"latin1", BLC_LITERAL("K\xf6ln \x80\x81"), "Köln €\xc2\x81"},
        {"swe7", BLC_LITERAL("{|}"), "äöå"},
        {"ascii", BLC_LITERAL("a\x80"), NULL},
        {"sjis", BLC_LITERAL("\\~\x95\x5c\x81\x5f\xb1"), "\\~表\\ｱ"},
        {"sjis", BLC_LITERAL("a\x95"), NULL},
        {"gbk", BLC_LITERAL("\x80"), NULL},
        {"ujis", BLC_LITERAL("\xa4\xa2\x8f\xa2\xb7\xa4\xa2"), "あ~あ"},
        {"gb18030", BLC_LITERAL("a\x94\x39\xfc\x36"), "a😀"},
        {"utf16", BLC_LITERAL("\0a\xd8\x3d\xde\0"), "a😀"},
        {"ucs2", BLC_LITERAL("\0a\0"), NULL},
        {"utf8", BLC_LITERAL("😀"), NULL},
        {"utf8mb4", BLC_LITERAL("\xed\xa0\x80"), NULL},
    };
    (void)state;
    blc_transcoder transcoder = {0};
    blc_buffer scratch = {0};
    for (size_t i = 0; i < BLC_COUNT(cases); i++) {
        blc_bytes utf8;
        bool converted = blc_transcode(&transcoder, named(cases[i].charset), cases[i].text, &scratch, &utf8);
        if (cases[i].utf8 ? !converted || !blc_bytes_equal(utf8, blc_bytes_of(cases[i].utf8)) : converted)
            fail_msg("case %zu, in %s", i, cases[i].charset);
    }
    assert_true(blc_charset_round_trips(named("latin1")));
    assert_false(blc_charset_round_trips(named("cp932")));
    blc_buffer_free(&scratch);
    blc_transcoder_free(&transcoder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_collations),
        cmocka_unit_test(names_lead_back_to_their_character_set),
        cmocka_unit_test(converts_as_the_server_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

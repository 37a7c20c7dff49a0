#include "seeded.h"

#include "event/gtid.h"

#define A "3e11fa47-71ca-11e1-9e33-c80aa9429562"
#define B "ffffffff-0000-11e1-9e33-c80aa9429562"

static void single_ids(void **state)
{
    (void)state;
    static const char *const good[] = {A ":7", A ":tag_1:9223372036854775807",
                                       "0-4294967295-18446744073709551615"};
    static const char *const bad[] = {"",          A,     A ":0",           A ":1-2", A ":tag",
                                      A ":1tag:2", "0-1", "0-4294967296-1", "0-1-2 "};
    blc_gtid gtid;
    char text[BLC_GTID_TEXT_SIZE];
    for (size_t i = 0; i < BLC_COUNT(good); i++) {
        assert_true(blc_gtid_parse(&gtid, blc_bytes_of(good[i])));
        assert_put(text, blc_put_gtid(text, &gtid), good[i]);
    }
    for (size_t i = 0; i < BLC_COUNT(bad); i++)
        assert_false(blc_gtid_parse(&gtid, blc_bytes_of(bad[i])));
    assert_true(blc_gtid_tag_is_valid(BLC_LITERAL("_2345678901234567890123456789012")));
    assert_false(blc_gtid_tag_is_valid(BLC_LITERAL("_23456789012345678901234567890123")));
    assert_false(blc_gtid_tag_is_valid(BLC_LITERAL("a'b")));
}

static void sets_print_in_normal_form(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {" \n", ""},
        {B ":3,\n" A " : 7:1 - 5:6", A ":1-7," B ":3"},
        {A ":Zed:2:abc:1-2:4," A ":9", A ":9:abc:1-2:4:zed:2"},
        {"1-2-9, 0-1-7,0-3-5", "0-1-7,1-2-9"},
        {A, NULL},
        {A ":5-4", NULL},
        {A ":0", NULL},
        {A ":1:tag", NULL},
        {A ":1 " B ":1", NULL},
        {"0-1", NULL},
    };
    for (size_t i = 0; i < BLC_COUNT(cases); i++) {
        blc_gtid_set set = {0};
        blc_report report = {0};
        blc_buffer out = {0};
        assert_int_equal(blc_gtid_set_parse(&set, blc_bytes_of(cases[i][0]), &report),
                         cases[i][1] ? BLC_OK : BLC_USAGE);
        blc_gtid_set_print(&set, &out);
        if (cases[i][1])
            assert_string_equal(blc_buffer_text(&out), cases[i][1]);
        blc_buffer_free(&out);
        blc_gtid_set_free(&set);
    }
}

static void a_set_equals_a_bitmap(void **state)
{
    (void)state;
    enum { SOURCES = 4, NUMBERS = 80 };
    static const char *const sources[SOURCES] = {A ":1", A ":tag:1", B ":1", "5-1-1"};
    uint64_t seed = 1;
    for (unsigned round = 0; round < 300; round++) {
        bool added[SOURCES][NUMBERS] = {0};
        blc_gtid_set set = {0};
        blc_gtid gtid;
        for (unsigned step = 0; step < round / 3; step++) {
            size_t source = random_below(&seed, SOURCES), first = 1 + random_below(&seed, NUMBERS - 9);
            assert_true(blc_gtid_parse(&gtid, blc_bytes_of(sources[source])));
            gtid.number = first + random_below(&seed, 8);
            assert_true(blc_gtid_set_add_range(&set, &gtid, first));
            memset(&added[source][first], true, (size_t)gtid.number - first + 1);
        }
        for (size_t source = 0; source < SOURCES; source++) {
            assert_true(blc_gtid_parse(&gtid, blc_bytes_of(sources[source])));
            for (gtid.number = 0; gtid.number < NUMBERS; gtid.number++)
                assert_int_equal(blc_gtid_set_contains(&set, &gtid), added[source][gtid.number]);
        }
        blc_gtid_set_free(&set);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(single_ids),
        cmocka_unit_test(sets_print_in_normal_form),
        cmocka_unit_test(a_set_equals_a_bitmap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

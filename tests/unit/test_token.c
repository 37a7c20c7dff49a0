#include "seeded.h"

#include "sql/token.h"

/* `expected` has each token between bars, with an ellipsis after one that is unclosed. */
static void check(blc_token (*next)(blc_tokenizer *), blc_tokenizer tokenizer, const char *expected)
{
    blc_buffer out = {0};
    BLC_ADD(&out, "|");
    for (blc_token token; (token = next(&tokenizer)).kind != BLC_TOKEN_END;) {
        blc_buffer_add(&out, token.text);
        blc_buffer_add_text(&out, token.unclosed ? "...|" : "|");
    }
    assert_string_equal(blc_buffer_text(&out), expected);
    blc_buffer_free(&out);
}

static blc_tokenizer over(const char *text, uint64_t sql_mode, const char *charset)
{
    return blc_tokenizer_over(
        blc_bytes_of(text), (blc_dialect){(uint32_t)sql_mode, 0, blc_charset_by_name(blc_bytes_of(charset))});
}

static void quotes_follow_the_dialect(void **state)
{
    (void)state;
    check(blc_sql_next, over("a.`b``c` 'd''\\'' 1.5", 0, "utf8"), "|a|.|`b``c`|'d''\\''|1|.|5|");
    check(blc_sql_next, over("'a\\' b", 0, "utf8"), "|'a\\' b...|");
    check(blc_sql_next, over("'a\\' b", BLC_MODE_NO_BACKSLASH_ESCAPES, "utf8"), "|'a\\'|b|");
    check(blc_sql_next, over("\"a\\\" b", BLC_MODE_ANSI_QUOTES, "utf8"), "|\"a\\\"|b|");
    check(blc_sql_next, over("'\x95\\' \x95` x", 0, "sjis"), "|'\x95\\'|\x95`|x|");
    check(blc_sql_next, over("'\x95\\' x", 0, "latin1"), "|'\x95\\' x...|");
    check(blc_sql_next, over("LANGUAGE JS AS $a$ it's $a$ $b$", 0, "utf8"),
          "|LANGUAGE|JS|AS|$a$ it's $a$|$b$|");
}

static void comments(void **state)
{
    (void)state;
    check(blc_sql_next, over("1--2 -- it's\n# it's\n/* ' */3", 0, "utf8"), "|1|-|-|2|3|");
    check(blc_sql_skim_past_quotes, over("'a;' `#` \"\\\";\"; /* ' */ 'b", 0, "utf8"), "|;|/* ' */|'b...|");
    check(blc_sql_skim, over("a; -- b\n/*! 'c' */* /*/ d", 0, "utf8"), "|;|-- b|'c'|/*/ d...|");

    blc_tokenizer tokenizer = over("/*!50100 a*/ /*!80016 b */ /*M!100100 c */ /*!90000 d */", 0, "utf8");
    check(blc_sql_next, tokenizer, "|a|b|c|d|");
    tokenizer.server_version = 80402;
    check(blc_sql_next, tokenizer, "|a|b|");
    tokenizer.server_version = 101106;
    tokenizer.mariadb = true;
    check(blc_sql_next, tokenizer, "|a|c|");
}

static void words_and_values(void **state)
{
    (void)state;
    blc_buffer out = {0};
    blc_tokenizer tokenizer = over("Drop ( 'a\\n\\%''\\q' `b\\n```", 0, "utf8");
    assert_false(blc_sql_accept(&tokenizer, "DRO") || blc_sql_accept(&tokenizer, "DROPS"));
    assert_true(blc_sql_accept(&tokenizer, "DROP") && blc_sql_accept_symbol(&tokenizer, '('));
    blc_token_value(blc_sql_next(&tokenizer), tokenizer.dialect, &out);
    blc_token_value(blc_sql_next(&tokenizer), tokenizer.dialect, &out);
    blc_sql_add_name(&out, BLC_LITERAL("c`"));
    assert_string_equal(blc_buffer_text(&out), "a\n\\%'qb\\n``c```");
    blc_buffer_free(&out);
}

static blc_token next_quoted(blc_token (*next)(blc_tokenizer *), blc_tokenizer *tokenizer)
{
    blc_token token;
    do
        token = next(tokenizer);
    while (token.kind == BLC_TOKEN_WORD || token.kind == BLC_TOKEN_COMMENT ||
           (token.kind == BLC_TOKEN_SYMBOL && !blc_token_is_symbol(token, ';')));
    return token;
}

static void skimming_finds_the_same_quotes(void **state)
{
    (void)state;
    static const char *const pieces[] = {"'",
                                         "\"",
                                         "`",
                                         "\\",
                                         "/*",
                                         "/*!",
                                         "*/",
                                         "*",
                                         "/",
                                         "-",
                                         "#",
                                         " ",
                                         "\n",
                                         ";",
                                         "$",
                                         "\x95",
                                         "a_word_that_fills_most_of_a_block"};
    static const uint64_t modes[] = {0, BLC_MODE_ANSI_QUOTES, BLC_MODE_NO_BACKSLASH_ESCAPES};
    uint64_t seed = 1;
    blc_buffer text = {0};
    for (unsigned round = 0; round < 30000; round++) {
        text.size = 0;
        for (size_t count = random_below(&seed, 20); count > 0; count--)
            blc_buffer_add_text(&text, pieces[random_below(&seed, BLC_COUNT(pieces))]);
        blc_tokenizer reader = over(blc_buffer_text(&text), modes[round % 3], round % 2 ? "gbk" : "utf8");
        blc_tokenizer skimmer = reader;
        blc_token read;
        do {
            read = next_quoted(blc_sql_next, &reader);
            blc_token skimmed = next_quoted(blc_sql_skim, &skimmer);
            if (read.text.data != skimmed.text.data || read.text.size != skimmed.text.size)
                fail_msg("they differ on %s", text.data);
        } while (read.kind != BLC_TOKEN_END);
    }
    blc_buffer_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quotes_follow_the_dialect),
        cmocka_unit_test(comments),
        cmocka_unit_test(words_and_values),
        cmocka_unit_test(skimming_finds_the_same_quotes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

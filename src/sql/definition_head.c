#include "sql/definition_head.h"

static void skip_analyze_prefix(blc_tokenizer *tokenizer)
{
    blc_tokenizer ahead = *tokenizer;
    if (!blc_sql_accept(&ahead, "ANALYZE"))
        return;
    if (blc_sql_accept(&ahead, "FORMAT") && blc_sql_accept_symbol(&ahead, '='))
        (void)blc_sql_next(&ahead);
    blc_tokenizer verb = ahead;
    if (blc_sql_accept(&ahead, "UPDATE") || blc_sql_accept(&ahead, "DELETE") ||
        blc_sql_accept(&ahead, "INSERT") || blc_sql_accept(&ahead, "REPLACE"))
        *tokenizer = verb;
}

blc_tokenizer blc_statement_open(blc_bytes sql, blc_dialect dialect)
{
    blc_tokenizer tokenizer = blc_tokenizer_over(sql, dialect);
    int first = sql.size > 0 ? sql.data[0] | 0x20 : 0;
    if (first > 'a' && first <= 'z' && first != 's') /* neither prefix, nor a comment before one */
        return tokenizer;
    for (blc_tokenizer ahead = tokenizer;
         blc_sql_accept(&ahead, "SET") && blc_sql_accept(&ahead, "STATEMENT");) {
        blc_token token;
        do
            token = blc_sql_next(&ahead);
        while (token.kind != BLC_TOKEN_END && !blc_token_is(token, "FOR"));
        tokenizer = ahead;
    }
    skip_analyze_prefix(&tokenizer);
    return tokenizer;
}

static blc_head_verb verb_of(blc_token word)
{
    return blc_token_is(word, "CREATE")     ? BLC_HEAD_CREATE
           : blc_token_is(word, "ALTER")    ? BLC_HEAD_ALTER
           : blc_token_is(word, "DROP")     ? BLC_HEAD_DROP
           : blc_token_is(word, "RENAME")   ? BLC_HEAD_RENAME
           : blc_token_is(word, "TRUNCATE") ? BLC_HEAD_TRUNCATE
                                            : BLC_HEAD_OTHER;
}

static blc_head_object object_of(blc_token word)
{
    static const struct {
        const char *word;
        blc_head_object object;
    } objects[] = {
        {"TABLE", BLC_OF_TABLE},         {"TABLES", BLC_OF_TABLE},      {"INDEX", BLC_OF_INDEX},
        {"VIEW", BLC_OF_VIEW},           {"DATABASE", BLC_OF_DATABASE}, {"SCHEMA", BLC_OF_DATABASE},
        {"SEQUENCE", BLC_OF_SEQUENCE},   {"TRIGGER", BLC_OF_TRIGGER},   {"FUNCTION", BLC_OF_FUNCTION},
        {"PROCEDURE", BLC_OF_PROCEDURE}, {"EVENT", BLC_OF_EVENT},       {"PACKAGE", BLC_OF_PACKAGE},
        {"LIBRARY", BLC_OF_PACKAGE},     {"USER", BLC_OF_ACCOUNT},      {"ROLE", BLC_OF_ACCOUNT},
    };
#pragma GCC unroll 16
    for (size_t i = 0; i < BLC_COUNT(objects); i++)
        if (blc_token_is(word, objects[i].word))
            return objects[i].object;
    return BLC_OF_OTHER;
}

static blc_token read_value(blc_tokenizer *tokenizer)
{
    (void)blc_sql_accept_symbol(tokenizer, '=');
    return blc_sql_next(tokenizer);
}

static void read_definer(blc_tokenizer *tokenizer, blc_head *head)
{
    head->definer = read_value(tokenizer);
    if (blc_sql_accept_symbol(tokenizer, '('))
        (void)blc_sql_accept_symbol(tokenizer, ')');
    if (!blc_sql_accept_symbol(tokenizer, '@'))
        return;
    head->definer_host = blc_sql_next(tokenizer);
    while (blc_sql_accept_symbol(tokenizer, '.')) /* it needs no quotes */
        (void)blc_sql_next(tokenizer);
}

/* False if `word` is none of those that may stand between the verb and the object. */
static bool read_modifier(blc_token word, blc_tokenizer *tokenizer, blc_head *head)
{
    if (blc_token_is(word, "OR"))
        head->replaces = blc_sql_accept(tokenizer, "REPLACE");
    else if (blc_token_is(word, "TEMPORARY"))
        head->temporary = true;
    else if (blc_token_is(word, "ALGORITHM"))
        head->algorithm = read_value(tokenizer);
    else if (blc_token_is(word, "DEFINER"))
        read_definer(tokenizer, head);
    else if (blc_token_is(word, "SECURITY"))
        (void)blc_sql_next(tokenizer);
    else if (BLC_TOKEN_IS_ANY(word, "UNIQUE", "FULLTEXT", "SPATIAL"))
        head->index_kind = word;
    else
        return BLC_TOKEN_IS_ANY(word, "SQL", "VECTOR", "ONLINE", "OFFLINE", "IGNORE", "AGGREGATE",
                                "MATERIALIZED", "JSON", "RELATIONAL", "DUALITY");
    return true;
}

/* Three of these words are not reserved, and may also name a database. */
static bool starts_database_options(blc_token word, blc_token next)
{
    if (BLC_TOKEN_IS_ANY(word, "ENCRYPTION", "COMMENT"))
        return next.kind != BLC_TOKEN_WORD;
    if (blc_token_is(word, "CHARSET"))
        return !BLC_TOKEN_IS_ANY(next, "CHARACTER", "CHAR", "CHARSET", "COLLATE");
    return BLC_TOKEN_IS_ANY(word, "DEFAULT", "CHARACTER", "CHAR", "COLLATE", "READ");
}

blc_head blc_head_read(blc_token verb, blc_tokenizer *tokenizer)
{
    blc_head head = {.verb = verb_of(verb)};
    if (head.verb == BLC_HEAD_TRUNCATE) {
        (void)blc_sql_accept(tokenizer, "TABLE");
        head.object = BLC_OF_TABLE;
    }
    if (head.verb == BLC_HEAD_OTHER || head.verb == BLC_HEAD_TRUNCATE)
        return head;
    blc_tokenizer ahead = *tokenizer;
    blc_token word;
    while ((head.object = object_of(word = blc_sql_next(&ahead))) == BLC_OF_OTHER)
        if (!read_modifier(word, &ahead, &head))
            return head;
    head.object_word = word;
    if (head.object == BLC_OF_PACKAGE)
        (void)blc_sql_accept(&ahead, "BODY");
    *tokenizer = ahead;
    word = blc_sql_next(&ahead);
    if (blc_token_is(word, "IF")) {
        (void)blc_sql_accept(&ahead, "NOT");
        head.conditional = blc_sql_accept(&ahead, "EXISTS");
        *tokenizer = ahead;
    } else if (head.verb == BLC_HEAD_ALTER && head.object == BLC_OF_DATABASE) {
        head.unnamed = starts_database_options(word, blc_sql_next(&ahead));
    }
    return head;
}

blc_head blc_head_of(blc_bytes sql, blc_dialect dialect, blc_tokenizer *rest)
{
    blc_tokenizer tokenizer = blc_statement_open(sql, dialect);
    blc_token verb = blc_sql_next(&tokenizer);
    blc_head head = blc_head_read(verb, &tokenizer);
    if (rest)
        *rest = tokenizer;
    return head;
}

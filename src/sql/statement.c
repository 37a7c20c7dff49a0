#include "sql/statement.h"

#include "base/cursor.h"
#include "base/utf8.h"

typedef struct verb {
    const char *word;
    blc_statement_kind kind;
} verb;

static blc_statement_kind look_up(blc_token token, const verb *verbs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (blc_token_is(token, verbs[i].word))
            return verbs[i].kind;
    return BLC_SQL_OTHER;
}

static blc_statement_kind classify_definition(const blc_head *head)
{
    if (head->verb == BLC_HEAD_TRUNCATE)
        return BLC_SQL_TRUNCATE;
    if (head->object == BLC_OF_DATABASE && head->verb != BLC_HEAD_RENAME)
        return head->verb == BLC_HEAD_CREATE  ? BLC_SQL_CREATE_DATABASE
               : head->verb == BLC_HEAD_ALTER ? BLC_SQL_ALTER_DATABASE
                                              : BLC_SQL_DROP_DATABASE;
    return head->verb == BLC_HEAD_CREATE && head->object == BLC_OF_TABLE && !head->temporary
               ? BLC_SQL_CREATE_TABLE
               : BLC_SQL_DEFINE;
}

blc_statement_kind blc_statement_classify_by_tokens(blc_bytes sql, blc_dialect dialect)
{
    static const verb verbs[] = {
        {"INSERT", BLC_SQL_INSERT},   {"REPLACE", BLC_SQL_INSERT},    {"UPDATE", BLC_SQL_UPDATE},
        {"DELETE", BLC_SQL_DELETE},   {"COMMIT", BLC_SQL_COMMIT},     {"BEGIN", BLC_SQL_BEGIN},
        {"START", BLC_SQL_BEGIN},     {"ROLLBACK", BLC_SQL_ROLLBACK}, {"SAVEPOINT", BLC_SQL_SAVEPOINT},
        {"RELEASE", BLC_SQL_RELEASE}, {"LOAD", BLC_SQL_LOAD},         {"SELECT", BLC_SQL_CALL},
        {"DO", BLC_SQL_CALL},         {"CALL", BLC_SQL_CALL},         {"WITH", BLC_SQL_CALL},
        {"XA", BLC_SQL_XA_START},
    };
    static const verb xa_verbs[] = {
        {"START", BLC_SQL_XA_START},     {"BEGIN", BLC_SQL_XA_START},   {"END", BLC_SQL_XA_END},
        {"PREPARE", BLC_SQL_XA_PREPARE}, {"COMMIT", BLC_SQL_XA_COMMIT}, {"ROLLBACK", BLC_SQL_XA_ROLLBACK},
    };
    blc_tokenizer tokenizer = blc_statement_open(sql, dialect);
    blc_token first = blc_sql_next(&tokenizer);
    if (first.kind == BLC_TOKEN_END)
        return BLC_SQL_NOTHING;
    blc_head head = blc_head_read(first, &tokenizer);
    if (head.verb != BLC_HEAD_OTHER)
        return classify_definition(&head);
    blc_statement_kind kind = look_up(first, verbs, BLC_COUNT(verbs));
    if (kind == BLC_SQL_XA_START)
        return look_up(blc_sql_next(&tokenizer), xa_verbs, BLC_COUNT(xa_verbs));
    if (kind == BLC_SQL_ROLLBACK) {
        (void)blc_sql_accept(&tokenizer, "WORK");
        return blc_sql_accept(&tokenizer, "TO") ? BLC_SQL_ROLLBACK_TO : kind;
    }
    return kind;
}

bool blc_statement_is_server_written(blc_bytes sql, bool in_transaction)
{
    if (blc_bytes_end_with(sql, BLC_LITERAL(" START TRANSACTION")))
        return true;
    /* In statement format the user's own CREATE .. SELECT may be inside a transaction. */
    blc_tokenizer tokenizer = blc_tokenizer_over(sql, (blc_dialect){0});
    for (blc_token token; in_transaction && (token = blc_sql_next(&tokenizer)).kind != BLC_TOKEN_END;)
        if (blc_token_is(token, "SELECT"))
            return false;
    return in_transaction;
}

/* Only the default of a binary column is written as raw bytes. */
static bool is_utf8_but_for_defaults(blc_bytes sql)
{
    for (blc_cursor cursor = blc_cursor_over(sql); cursor.left > 0;) {
        blc_bytes line = blc_cursor_until(&cursor, '\n');
        if (!blc_is_utf8(line) && !blc_bytes_contain(line, BLC_LITERAL("binary(")))
            return false;
    }
    return true;
}

bool blc_statement_has_server_layout(blc_bytes sql)
{
    blc_cursor cursor = blc_cursor_over(sql);
    if (!BLC_ACCEPT(&cursor, "CREATE TABLE ") ||
        !blc_bytes_end_with(blc_cursor_until(&cursor, '\n'), BLC_LITERAL(" (")) || !BLC_ACCEPT(&cursor, "  "))
        return false;
    blc_tokenizer column =
        blc_tokenizer_over(blc_cursor_rest(&cursor), (blc_dialect){.sql_mode = BLC_MODE_ANSI_QUOTES});
    bool quoted = blc_sql_next(&column).kind == BLC_TOKEN_NAME;
    blc_token type = blc_sql_next(&column);
    if (!quoted || type.kind != BLC_TOKEN_WORD || type.text.data[0] < 'a')
        return false;
    const uint8_t *end = sql.data + sql.size;
    blc_bytes options = blc_bytes_between(memrchr(sql.data, '\n', sql.size), end);
    return blc_bytes_start_with(options, BLC_LITERAL("\n)")) &&
           !(blc_bytes_contain(options, BLC_LITERAL(" ENGINE=")) &&
             blc_bytes_contain(options, BLC_LITERAL(" CHARSET="))) &&
           !blc_bytes_contain(options, BLC_LITERAL("SELECT")) && is_utf8_but_for_defaults(sql);
}

blc_dialect blc_create_table_dialect(blc_bytes sql, bool server_written, blc_dialect dialect)
{
    if (!server_written && !blc_statement_has_server_layout(sql))
        return dialect;
    dialect.sql_mode &= ~(uint32_t)BLC_MODE_NO_BACKSLASH_ESCAPES;
    if (dialect.charset && dialect.charset->family != BLC_CHARSET_UTF8 && !blc_is_ascii(sql))
        dialect.charset = blc_charset_by_collation(BLC_COLLATION_UTF8MB4);
    return dialect;
}

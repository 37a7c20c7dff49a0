#include "sql/calls.h"

#include "base/scan.h"

typedef bool name_test(blc_token name);

static bool is_connection_id(blc_token name)
{
    return blc_token_is(name, "CONNECTION_ID");
}

static bool is_unlogged(blc_token name)
{
    return BLC_TOKEN_IS_ANY(name, "CURRENT_USER", "CURRENT_ROLE", "USER", "SESSION_USER", "SYSTEM_USER",
                            "UUID", "UUID_SHORT", "SYSDATE", "FOUND_ROWS", "ROW_COUNT");
}

/* The word that ends at `at` but for blanks, or that has it inside. The number of a version comment is cut.
 */
static blc_token word_at(blc_bytes sql, const uint8_t *at)
{
    enum { REACH = 32 }; /* no name that is sought is as long */
    while (at > sql.data && at[-1] <= ' ')
        at--;
    const uint8_t *start = at - sql.data > REACH ? at - REACH : sql.data, *end = sql.data + sql.size;
    end = end - at > REACH ? at + REACH : end;
    while (at > start && blc_ascii_word_bytes[at[-1]])
        at--;
    while (at < end && *at - (unsigned)'0' <= 9)
        at++;
    return (blc_token){.kind = BLC_TOKEN_WORD, .text = {at, blc_scan_ascii_word(blc_bytes_between(at, end))}};
}

/* These functions take a digit at most, and only those that start with CURRENT_ go without parentheses. It
 * works on bytes, and on vectors of them. */
#define MAY_FOLLOW_NAME(first, second, third)                                                                \
    ((((first) == '(') & (((second) == ')') | ((second) <= ' ') | ((third) == ')'))) |                       \
     (((first) == '_') & ((((second) | 0x20) == 'u') | (((second) | 0x20) == 'r'))))

BLC_OUTLINE bool names_one(blc_bytes sql, size_t from, size_t to)
{
    for (const uint8_t *at = sql.data + from, *end = sql.data + sql.size; at < sql.data + to && at + 1 < end;
         at++)
        if (MAY_FOLLOW_NAME(at[0], at[1], at + 2 < end ? at[2] : 0) &&
            (is_unlogged(word_at(sql, at)) || is_connection_id(word_at(sql, at))))
            return true;
    return false;
}

bool blc_may_call_for_context(blc_bytes sql)
{
    typedef uint8_t block __attribute__((vector_size(16), aligned(1), may_alias));
    typedef uint64_t halves __attribute__((vector_size(16)));
    enum { REACH = sizeof(block) + 2 };
    if (sql.size <= REACH)
        return names_one(sql, 0, sql.size);
    for (size_t next = 1, last = sql.size - REACH;; next += sizeof(block)) {
        size_t at = next < last ? next : last;
        const uint8_t *bytes = sql.data + at;
        halves found = (halves)(MAY_FOLLOW_NAME(*(const block *)bytes, *(const block *)(bytes + 1),
                                                *(const block *)(bytes + 2)) &
                                ((*(const block *)(bytes - 1) | 0x20) != 'w')); /* NOW() is common */
        if (BLC_UNLIKELY(found[0] | found[1]) && names_one(sql, at, at + sizeof(block)))
            return true;
        if (at == last)
            return sql.data[sql.size - 2] == '(' && names_one(sql, sql.size - 2, sql.size);
    }
}

static bool accept_arguments(blc_tokenizer tokenizer, blc_token name)
{
    if (!blc_sql_accept_symbol(&tokenizer, '('))
        return blc_token_is(name, "CURRENT_USER");
    return blc_token_is(name, "SYSDATE") || blc_sql_accept_symbol(&tokenizer, ')');
}

static blc_token find_call(blc_tokenizer tokenizer, name_test *is_sought)
{
    blc_token token, previous = {0};
    for (; (token = blc_sql_next(&tokenizer)).kind != BLC_TOKEN_END; previous = token)
        if (is_sought(token) && !blc_token_is_symbol(previous, '.') && !blc_token_is_symbol(previous, '@') &&
            !BLC_TOKEN_IS_ANY(previous, "INSERT", "REPLACE", "IGNORE", "INTO", "TABLE") &&
            accept_arguments(tokenizer, token))
            break;
    return token;
}

bool blc_calls_connection_id(blc_bytes sql, blc_dialect dialect)
{
    return blc_may_call_for_context(sql) &&
           find_call(blc_tokenizer_over(sql, dialect), is_connection_id).kind != BLC_TOKEN_END;
}

blc_token blc_find_unlogged_call(blc_bytes sql, blc_statement_kind kind, blc_dialect dialect)
{
    blc_token token = {.kind = BLC_TOKEN_END};
    blc_tokenizer tokenizer = blc_statement_open(sql, dialect);
    if (!blc_statement_changes_data(kind)) {
        blc_head head = blc_head_of(sql, dialect, NULL);
        if (head.verb != BLC_HEAD_CREATE || head.object != BLC_OF_TABLE)
            return token;
        while ((token = blc_sql_next(&tokenizer)).kind != BLC_TOKEN_END && !blc_token_is(token, "SELECT"))
            continue;
    }
    return find_call(tokenizer, is_unlogged);
}

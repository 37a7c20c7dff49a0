#include "sql/calls.h"

#include "base/scan.h"

#define IS_SIGN_OF_CALL(c) ((c) == '(' || (c) == '_')
static const blc_byte_set sign_of_call = BLC_BYTE_SET(IS_SIGN_OF_CALL);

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
    while (at > sql.data && at[-1] <= ' ')
        at--;
    while (at > sql.data && blc_ascii_word_bytes[at[-1]])
        at--;
    const uint8_t *end = sql.data + sql.size;
    while (at < end && *at - (unsigned)'0' <= 9)
        at++;
    return (blc_token){.kind = BLC_TOKEN_WORD, .text = {at, blc_scan_ascii_word(blc_bytes_between(at, end))}};
}

/* Passes over nearly every statement without tokens. These functions take a digit at most, and only those
 * that start with CURRENT_ go without parentheses. */
BLC_INLINE bool may_call(blc_bytes sql, name_test *is_sought)
{
    const uint8_t *end = sql.data + sql.size;
    for (const uint8_t *next = sql.data; next < end;) {
        blc_marks marks = blc_scan_marks(blc_bytes_between(next, end), &sign_of_call);
        if (marks.bits == 0)
            break;
        for (uint64_t bits = marks.bits; bits != 0; bits &= bits - 1) {
            const uint8_t *at = marks.start + __builtin_ctzll(bits);
            if (at + 1 == end)
                break;
            bool suits = *at == '(' ? at[1] == ')' || at[1] <= ' ' || (end - at > 2 && at[2] == ')')
                                    : (at[1] | 0x20) == 'u' || (at[1] | 0x20) == 'r';
            if (BLC_UNLIKELY(suits) && is_sought(word_at(sql, at)))
                return true;
        }
        next = end - marks.start > BLC_MARKS_REACH ? marks.start + BLC_MARKS_REACH : end;
    }
    return false;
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
    return may_call(sql, is_connection_id) &&
           find_call(blc_tokenizer_over(sql, dialect), is_connection_id).kind != BLC_TOKEN_END;
}

blc_token blc_find_unlogged_call(blc_bytes sql, blc_statement_kind kind, blc_dialect dialect)
{
    blc_token token = {.kind = BLC_TOKEN_END};
    if (BLC_LIKELY(!may_call(sql, is_unlogged)))
        return token;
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

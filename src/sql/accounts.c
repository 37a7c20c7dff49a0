#include "sql/accounts.h"

#include "base/utf8.h"

/* A tokenizer over the part of the statement that names accounts, which is empty for most. */
static blc_tokenizer open_accounts(blc_bytes sql, blc_dialect dialect)
{
    blc_tokenizer tokenizer = blc_statement_open(sql, dialect), rest;
    blc_token verb = blc_sql_next(&tokenizer);
    blc_head head = blc_head_of(sql, dialect, &rest);
    if (head.definer.kind != BLC_TOKEN_END)
        tokenizer.end = rest.next;
    else if (head.object != BLC_OF_ACCOUNT && !BLC_TOKEN_IS_ANY(verb, "GRANT", "REVOKE", "SET"))
        tokenizer.end = tokenizer.next;
    return tokenizer;
}

/* Leaves the tokenizer past the word and its parentheses. */
static blc_token next_current_account(blc_tokenizer *tokenizer, bool mariadb)
{
    for (blc_token token; (token = blc_sql_next(tokenizer)).kind != BLC_TOKEN_END;) {
        if (blc_token_is_symbol(token, '.') || blc_token_is_symbol(token, '@')) {
            (void)blc_sql_next(tokenizer);
        } else if (blc_token_is(token, "CURRENT_USER") || (mariadb && blc_token_is(token, "CURRENT_ROLE"))) {
            if (blc_sql_accept_symbol(tokenizer, '('))
                (void)blc_sql_next(tokenizer);
            return token;
        }
    }
    return (blc_token){.kind = BLC_TOKEN_END};
}

blc_token blc_find_current_account(blc_bytes sql, blc_dialect dialect, bool mariadb)
{
    blc_tokenizer tokenizer = open_accounts(sql, dialect);
    return next_current_account(&tokenizer, mariadb);
}

/* Where WITH ADMIN would go, if the statement lacks it; else NULL. */
static const uint8_t *place_of_admin(blc_bytes sql, blc_dialect dialect, bool mariadb)
{
    blc_tokenizer rest;
    blc_head head = blc_head_of(sql, dialect, &rest);
    if (!mariadb || head.verb != BLC_HEAD_CREATE || !blc_token_is(head.object_word, "ROLE"))
        return NULL;
    const uint8_t *end = rest.next;
    for (blc_token token;
         (token = blc_sql_next(&rest)).kind != BLC_TOKEN_END && !blc_token_is_symbol(token, ';');) {
        if (blc_token_is(token, "WITH"))
            return NULL;
        end = rest.next;
    }
    return end;
}

bool blc_role_lacks_admin(blc_bytes sql, blc_dialect dialect, bool mariadb)
{
    return place_of_admin(sql, dialect, mariadb) != NULL;
}

/* An ALTER EVENT that names no definer gives the event to whoever runs it. */
static const uint8_t *place_of_definer(blc_bytes sql, blc_dialect dialect)
{
    blc_head head = blc_head_of(sql, dialect, NULL);
    return head.verb == BLC_HEAD_ALTER && head.object == BLC_OF_EVENT && head.definer.kind == BLC_TOKEN_END
               ? head.object_word.text.data
               : NULL;
}

typedef struct speller {
    blc_buffer *out;
    blc_account invoker;
    const uint8_t *copied; /* the text before this is in `out` */
} speller;

/* In place of the text from `start` to `end`. */
static void spell(speller *self, const uint8_t *start, const uint8_t *end, const char *before)
{
    blc_buffer_add(self->out, blc_bytes_between(self->copied, start));
    blc_buffer_add_text(self->out, before);
    blc_sql_add_name(self->out, self->invoker.user);
    if (self->invoker.host.size > 0) {
        BLC_ADD(self->out, "@");
        blc_sql_add_name(self->out, self->invoker.host);
    }
    self->copied = end;
}

bool blc_spell_invoker(blc_buffer *out, blc_bytes sql, blc_dialect dialect, bool mariadb, blc_account invoker)
{
    bool is_role = invoker.host.size == 0;
    if ((!dialect.charset || dialect.charset->family != BLC_CHARSET_UTF8) &&
        !(blc_is_ascii(invoker.user) && blc_is_ascii(invoker.host)))
        return false;
    speller self = {out, invoker, sql.data};
    blc_tokenizer tokenizer = open_accounts(sql, dialect);
    for (blc_token token; (token = next_current_account(&tokenizer, mariadb)).kind != BLC_TOKEN_END;)
        if (blc_token_is(token, "CURRENT_ROLE") == is_role)
            spell(&self, token.text.data, tokenizer.next, "");

    const uint8_t *admin = place_of_admin(sql, dialect, mariadb), *definer = place_of_definer(sql, dialect);
    if (admin)
        spell(&self, admin, admin, " WITH ADMIN ");
    if (definer) {
        spell(&self, definer, definer, "DEFINER=");
        BLC_ADD(out, " ");
    }
    if (self.copied == sql.data)
        return false;
    blc_buffer_add(out, blc_bytes_between(self.copied, sql.data + sql.size));
    return true;
}

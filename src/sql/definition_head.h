/* The one reader of a definition's head: the words from its verb up to the name of what it defines. */
#ifndef BLC_SQL_DEFINITION_HEAD_H
#define BLC_SQL_DEFINITION_HEAD_H

#include "sql/token.h"

/* Whether the token is one of these words. Unrolled, it compares with constants. */
#define BLC_TOKEN_IS_ANY(token, ...)                                                                         \
    blc_token_is_any(token, (const char *const[]){__VA_ARGS__},                                              \
                     BLC_COUNT(((const char *const[]){__VA_ARGS__})))

BLC_INLINE bool blc_token_is_any(blc_token token, const char *const *words, size_t count)
{
    if (token.kind != BLC_TOKEN_WORD)
        return false;
#pragma GCC unroll 32
    for (size_t i = 0; i < count; i++)
        if (blc_token_is(token, words[i]))
            return true;
    return false;
}

typedef enum blc_head_verb {
    BLC_HEAD_OTHER, /* the statement is no definition */
    BLC_HEAD_CREATE,
    BLC_HEAD_ALTER,
    BLC_HEAD_DROP,
    BLC_HEAD_RENAME,
    BLC_HEAD_TRUNCATE,
} blc_head_verb;

typedef enum blc_head_object {
    BLC_OF_OTHER, /* a tablespace, a server and the like */
    BLC_OF_TABLE,
    BLC_OF_SEQUENCE,
    BLC_OF_VIEW,
    BLC_OF_INDEX,
    BLC_OF_DATABASE,
    BLC_OF_TRIGGER,
    BLC_OF_FUNCTION,
    BLC_OF_PROCEDURE,
    BLC_OF_EVENT,
    BLC_OF_PACKAGE, /* MariaDB's PACKAGE and PACKAGE BODY, and MySQL's LIBRARY */
    BLC_OF_ACCOUNT, /* a user or a role */
} blc_head_object;

/* A token that the head lacks is BLC_TOKEN_END. */
typedef struct blc_head {
    blc_head_verb verb;
    blc_head_object object;
    bool replaces; /* OR REPLACE */
    bool temporary;
    bool conditional; /* IF EXISTS or IF NOT EXISTS */
    bool unnamed;     /* an ALTER DATABASE that goes straight on to its options, and means the default one */
    blc_token object_word;
    blc_token algorithm;             /* of a view */
    blc_token definer, definer_host; /* CURRENT_USER and a role have no host */
    blc_token index_kind;            /* UNIQUE, FULLTEXT or SPATIAL */
} blc_head;

/* Whether it defines a stored program, whose body may have statements of its own. */
static inline bool blc_head_has_body(const blc_head *head)
{
    return head->verb != BLC_HEAD_DROP && head->object >= BLC_OF_TRIGGER && head->object <= BLC_OF_PACKAGE;
}

/* `verb` is the token that `tokenizer` has just given. Moves on to the first name, if the head is known. */
blc_head blc_head_read(blc_token verb, blc_tokenizer *tokenizer);

/* The head of a whole statement. `rest` may be NULL; else it is left where blc_head_read leaves it. */
blc_head blc_head_of(blc_bytes sql, blc_dialect dialect, blc_tokenizer *rest);

/* A tokenizer at the statement's verb: past MariaDB's `SET STATEMENT ... FOR` and `ANALYZE` prefixes. */
blc_tokenizer blc_statement_open(blc_bytes sql, blc_dialect dialect);

#endif

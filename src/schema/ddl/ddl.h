/* What every reader of DDL shares: a token of look-ahead, names in UTF-8, and memory for one statement.
 *
 * Trouble is recorded and reading goes on, so that a statement which cannot be followed still tells which
 * tables it changes. A caller looks at `problem` and `out_of_memory` once, before it acts. */
#ifndef BLC_SCHEMA_DDL_DDL_H
#define BLC_SCHEMA_DDL_DDL_H

#include <stdalign.h>

#include "base/object.h"
#include "schema/ddl/name.h"
#include "sql/token.h"
#include "sql/transcode.h"

/* Memory that the readers of one statement share. All zero is ready. */
typedef struct blc_workspace {
    alignas(8) uint8_t first_bytes[32 << 10]; /* all that most statements need */
    size_t first_used;
    blc_object *arena;
    blc_transcoder transcoder;
    blc_buffer value, transcoded, text;
    bool out_of_memory;
} blc_workspace;

/* Frees what has been allocated. False if memory ran out since the last call. */
bool blc_workspace_clear(blc_workspace *space);
void blc_workspace_free(blc_workspace *space);

/* Zeroed memory, or NULL. */
void *blc_workspace_allocate(blc_workspace *space, size_t count, size_t size);

/* These give "" if memory ran out. */
const char *blc_workspace_copy(blc_workspace *space, blc_bytes bytes);
const char *blc_workspace_printf(blc_workspace *space, const char *format, ...) BLC_PRINTF(2);

/* An array in a workspace. All zero is empty. */
#define BLC_ARRAY(type)                                                                                      \
    struct {                                                                                                 \
        type *items;                                                                                         \
        size_t count, capacity;                                                                              \
    }

bool blc_workspace_grow(blc_workspace *space, void *items, size_t *capacity, size_t item_size);

/* Does nothing if memory ran out. */
#define BLC_APPEND(space, array, item)                                                                       \
    do {                                                                                                     \
        if ((array).count < (array).capacity ||                                                              \
            blc_workspace_grow(space, &(array).items, &(array).capacity, sizeof *(array).items))             \
            (array).items[(array).count++] = (item);                                                         \
    } while (0)

#define BLC_REMOVE(array, item)                                                                              \
    memmove(item, (item) + 1, (size_t)((array).items + --(array).count - (item)) * sizeof *(array).items)

#define BLC_EACH(item, array)                                                                                \
    for (__typeof__(*(array).items) *item = (array).items; item && item < (array).items + (array).count;     \
         item++)

typedef BLC_ARRAY(const char *) blc_name_list;

typedef struct blc_ddl {
    blc_workspace *space;
    blc_tokenizer tokenizer; /* also tells which server ran the statement */
    blc_token token;         /* the next one */
    const char *database;    /* the default */

    bool verbatim;            /* written by blc_definition_print: nothing in it is implied */
    bool explicit_timestamps; /* explicit_defaults_for_timestamp is known to be on */
    bool garbled;             /* only its ASCII can be trusted */

    const char *problem; /* the first, as a clause; NULL if there is none */
    bool lost_table;     /* the name of a table could not be read */
} blc_ddl;

blc_ddl blc_ddl_over(blc_workspace *space, blc_tokenizer tokenizer, const char *database);

void blc_ddl_object(blc_ddl *ddl, const char *problem);

/* The problem is the next token. */
void blc_ddl_unexpected(blc_ddl *ddl);

void blc_ddl_advance(blc_ddl *ddl);

BLC_INLINE blc_token blc_ddl_take(blc_ddl *ddl)
{
    blc_token taken = ddl->token;
    blc_ddl_advance(ddl);
    return taken;
}

/* The token after the next. */
static inline blc_token blc_ddl_peek(const blc_ddl *ddl)
{
    blc_tokenizer ahead = ddl->tokenizer;
    return blc_sql_next(&ahead);
}

/* Words are given in capitals. */
BLC_INLINE bool blc_ddl_at(const blc_ddl *ddl, const char *word)
{
    return blc_token_is(ddl->token, word);
}

BLC_INLINE bool blc_ddl_accept(blc_ddl *ddl, const char *word)
{
    if (!blc_ddl_at(ddl, word))
        return false;
    blc_ddl_take(ddl);
    return true;
}

/* Both words, or neither. */
BLC_INLINE bool blc_ddl_accept_pair(blc_ddl *ddl, const char *first, const char *second)
{
    return blc_ddl_at(ddl, first) && blc_token_is(blc_ddl_peek(ddl), second) && blc_ddl_accept(ddl, first) &&
           blc_ddl_accept(ddl, second);
}

/* `words` ends with NULL. */
bool blc_ddl_at_any(const blc_ddl *ddl, const char *const *words);

static inline bool blc_ddl_at_symbol(const blc_ddl *ddl, char symbol)
{
    return blc_token_is_symbol(ddl->token, symbol);
}

BLC_INLINE bool blc_ddl_accept_symbol(blc_ddl *ddl, char symbol)
{
    if (!blc_ddl_at_symbol(ddl, symbol))
        return false;
    blc_ddl_advance(ddl);
    return true;
}

void blc_ddl_expect_symbol(blc_ddl *ddl, char symbol);

static inline bool blc_ddl_at_end(const blc_ddl *ddl)
{
    return ddl->token.kind == BLC_TOKEN_END || blc_ddl_at_symbol(ddl, ';');
}

/* At the end of a column, key or clause. */
static inline bool blc_ddl_at_separator(const blc_ddl *ddl)
{
    return blc_ddl_at_end(ddl) || blc_ddl_at_symbol(ddl, ',') || blc_ddl_at_symbol(ddl, ')');
}

/* Steps over a token, or over parentheses and all that is in them. Returns where that ends. */
const uint8_t *blc_ddl_skip(blc_ddl *ddl);
void blc_ddl_skip_to_separator(blc_ddl *ddl);

/* IF EXISTS or IF NOT EXISTS. */
bool blc_ddl_accept_condition(blc_ddl *ddl);

/* Takes a word, name or string, and gives its value in UTF-8 until the next call. False if that is not
 * certain. */
bool blc_ddl_value(blc_ddl *ddl, blc_bytes *value);

/* The next token's value, for good. */
const char *blc_ddl_string(blc_ddl *ddl);

/* These give "" after a problem. A column's name may be qualified. */
const char *blc_ddl_name(blc_ddl *ddl);
const char *blc_ddl_column_name(blc_ddl *ddl);
blc_qualified blc_ddl_table_name(blc_ddl *ddl, const char *default_database);

uint64_t blc_ddl_number(blc_ddl *ddl);

/* A part of the statement's text, respelt for UTF-8 and the default sql_mode, without its comments. */
const char *blc_ddl_respell(blc_ddl *ddl, const uint8_t *start, const uint8_t *end);

/* An expression in parentheses, which it keeps, respelt. */
const char *blc_ddl_expression(blc_ddl *ddl);

/* Appends a string in quotes, for the default sql_mode. */
void blc_ddl_add_string(blc_buffer *out, blc_bytes text);

/* What CHARACTER SET and COLLATE clauses have said. */
typedef struct blc_charset_choice {
    bool given;
    bool is_default;            /* CHARACTER SET DEFAULT */
    const blc_charset *charset; /* NULL if it is not known */
} blc_charset_choice;

bool blc_ddl_accept_charset(blc_ddl *ddl, blc_charset_choice *choice);

#endif

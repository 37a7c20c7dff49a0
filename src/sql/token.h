/* The one reader of SQL text. It knows quotes, comments, sql_mode and double-byte character sets.
 *
 * blc_sql_skim jumps between the pieces that are not plain code; blc_sql_next gives every token. */
#ifndef BLC_SQL_TOKEN_H
#define BLC_SQL_TOKEN_H

#include "base/scan.h"
#include "sql/charset.h"

/* The bits of sql_mode that change how text is read. */
enum {
    BLC_MODE_REAL_AS_FLOAT = 1 << 0,
    BLC_MODE_ANSI_QUOTES = 1 << 2,
    BLC_MODE_ORACLE = 1 << 9,
    BLC_MODE_MSSQL = 1 << 10, /* MariaDB then takes [name] for a quoted name */
    BLC_MODE_MAXDB = 1 << 12,
    BLC_MODE_NO_BACKSLASH_ESCAPES = 1 << 20,
};

/* All zero is the default mode, in a character set that is not known. */
typedef struct blc_dialect {
    uint32_t sql_mode;      /* its lower half */
    uint32_t mysql_version; /* such as 80402; 0 for MariaDB, or if the server is not known */
    const blc_charset *charset;
} blc_dialect;

typedef enum blc_token_kind {
    BLC_TOKEN_END,
    BLC_TOKEN_WORD,    /* a keyword, a bare name or digits; 1.5 is three tokens */
    BLC_TOKEN_NAME,    /* in backticks, or in double quotes under ANSI_QUOTES */
    BLC_TOKEN_STRING,  /* in quotes; an introducer, N or X before it is a word */
    BLC_TOKEN_PROGRAM, /* a routine's body between dollar quotes */
    BLC_TOKEN_SYMBOL,  /* one byte */
    BLC_TOKEN_COMMENT, /* only from blc_sql_skim; one that runs to the end of its line lacks the LF */
} blc_token_kind;

typedef struct blc_token {
    blc_token_kind kind;
    bool unclosed;  /* the text ended inside this quote or comment */
    blc_bytes text; /* as written, quotes included */
} blc_token;

/* A plain value: copy it to look ahead. */
typedef struct blc_tokenizer {
    const uint8_t *start, *next, *end;
    blc_dialect dialect;
    /* Version comments are code unless they ask for more than `server_version`, such as 80402. With 0 all
     * are code, which suits a log: a server takes the mark off a comment that it skipped. */
    uint32_t server_version;
    bool mariadb;
    bool in_version_comment;
    /* Skimming also gives as symbols what a client may misread in code: the marks of version comments, a
     * backslash, and the first dollar sign of a name that starts like a dollar quote. */
    bool shows_marks;
} blc_tokenizer;

static inline blc_tokenizer blc_tokenizer_over(blc_bytes text, blc_dialect dialect)
{
    return (blc_tokenizer){
        .start = text.data, .next = text.data, .end = text.data + text.size, .dialect = dialect};
}

/* The next token. Comments and the marks of version comments are passed over. */
blc_token blc_sql_next(blc_tokenizer *tokenizer);

/* For blc_sql_read: what each byte starts, and the reader of every kind of token. */
enum { BLC_STARTS_NOTHING, BLC_STARTS_SYMBOL, BLC_STARTS_WORD, BLC_STARTS_ANYTHING };
extern const uint8_t blc_token_starts[256];
void blc_sql_read_any(blc_tokenizer *tokenizer, blc_token *token);

/* blc_sql_next for a loop over every token, with plain words and symbols inline. */
BLC_INLINE void blc_sql_read(blc_tokenizer *tokenizer, blc_token *token)
{
    const uint8_t *at = tokenizer->next, *end = tokenizer->end;
    unsigned start = BLC_STARTS_NOTHING;
    while (BLC_LIKELY(at < end) && (start = blc_token_starts[*at]) == BLC_STARTS_NOTHING)
        at++;
    const uint8_t *stop = at + (start == BLC_STARTS_WORD ? blc_scan_ascii_word(blc_bytes_between(at, end))
                                                         : start == BLC_STARTS_SYMBOL);
    if (start == BLC_STARTS_SYMBOL ||
        (start == BLC_STARTS_WORD && BLC_LIKELY(stop == end || (*stop < 0x80 && *stop != '$')))) {
        *token = (blc_token){start == BLC_STARTS_WORD ? BLC_TOKEN_WORD : BLC_TOKEN_SYMBOL, false,
                             blc_bytes_between(at, stop)};
        tokenizer->next = stop;
    } else {
        tokenizer->next = at;
        blc_sql_read_any(tokenizer, token);
    }
}

/* The next quoted token, comment or semicolon. Version comments count as code. */
blc_token blc_sql_skim(blc_tokenizer *tokenizer);

/* The same, but it passes over strings and names that are closed. */
blc_token blc_sql_skim_past_quotes(blc_tokenizer *tokenizer);

/* Whether the token is this word, given in capitals, in any letter case. */
BLC_INLINE bool blc_token_is(blc_token token, const char *word)
{
    const uint64_t all_but_case =
        0xdfdfdfdfdfdfdfdf; /* no word has the controls that would pass for digits */
    if (!__builtin_constant_p(*word) && (token.kind != BLC_TOKEN_WORD || (token.text.data[0] ^ *word) & 0xdf))
        return false;
    size_t size = strlen(word);
    if (token.text.size != size || token.kind != BLC_TOKEN_WORD)
        return false;
    for (size_t at = 0; at < size; at += sizeof all_but_case) {
        size_t part = size - at < sizeof all_but_case ? size - at : sizeof all_but_case;
        if ((blc_load_le(token.text.data + at, part) ^ blc_load_le((const uint8_t *)word + at, part)) &
            all_but_case)
            return false;
    }
    return true;
}

static inline bool blc_token_is_symbol(blc_token token, char symbol)
{
    return token.kind == BLC_TOKEN_SYMBOL && token.text.data[0] == (uint8_t)symbol;
}

/* Whether the text has this word, given in capitals, outside quotes and comments. */
bool blc_sql_has_word(blc_bytes text, blc_dialect dialect, const char *word);

/* Each steps over the next token if it is that word or symbol. */
bool blc_sql_accept(blc_tokenizer *tokenizer, const char *word);
bool blc_sql_accept_symbol(blc_tokenizer *tokenizer, char symbol);

extern const blc_byte_set blc_token_needs_reading;

/* What a word, name or string stands for, if that is a part of its text and all ASCII. */
BLC_INLINE bool blc_token_plain_value(blc_token token, blc_bytes *value)
{
    blc_bytes text = token.text;
    if (token.kind == BLC_TOKEN_NAME || token.kind == BLC_TOKEN_STRING)
        text = (blc_bytes){text.data + 1, text.size - 1 - !token.unclosed};
    *value = text;
    return blc_scan(text, &blc_token_needs_reading) == text.size;
}

/* Appends what a word, name or string stands for, still in the dialect's character set. */
void blc_token_value(blc_token token, blc_dialect dialect, blc_buffer *out);

/* Appends a UTF-8 name in backticks. */
void blc_sql_add_name(blc_buffer *out, blc_bytes name);

/* The length of the character at `at`: 2 for a pair of a double-byte set, else 1. */
static inline size_t blc_dialect_step(blc_dialect dialect, const uint8_t *at, const uint8_t *end)
{
    return *at >= 0x80 && dialect.charset && dialect.charset->family == BLC_CHARSET_DOUBLE_BYTE &&
                   end - at >= 2 && blc_charset_is_pair(dialect.charset, at)
               ? 2
               : 1;
}

#endif

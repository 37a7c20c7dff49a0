#include "sql/token.h"

#include "base/cursor.h"
#include "base/scan.h"

#define IS_QUOTE(c) ((c) == '\'' || (c) == '"' || (c) == '`')
#define IS_OPENER(c) (IS_QUOTE(c) || (c) == '#' || (c) == '-' || (c) == '/' || (c) == ';' || (c) == '$')
#define IS_NOTABLE(c) (IS_OPENER(c) || (c) == '\\')
#define IS_RARELY_NOTABLE(c) (IS_NOTABLE(c) || (c) >= 0x80 || (c) == '[')
#define IS_WORD(c)                                                                                           \
    (((c) >= '0' && (c) <= '9') || (((c) | 0x20) >= 'a' && ((c) | 0x20) <= 'z') || (c) == '_' ||             \
     (c) == '$' || (c) >= 0x80)

#define START(c)                                                                                             \
    ((c) <= ' '                                                ? BLC_STARTS_NOTHING                          \
     : IS_OPENER(c) || (c) == '*' || (c) == '[' || (c) >= 0x80 ? BLC_STARTS_ANYTHING                         \
     : IS_WORD(c)                                              ? BLC_STARTS_WORD                             \
                                                               : BLC_STARTS_SYMBOL)
const uint8_t blc_token_starts[] = BLC_BYTE_TABLE(START);

static bool is_double_byte(blc_dialect dialect)
{
    return dialect.charset && dialect.charset->family == BLC_CHARSET_DOUBLE_BYTE;
}

/* Gives the bytes that may matter, inside quotes or outside, one after another. */
typedef struct finder {
    const blc_byte_set *notable;
    blc_marks marks; /* those of the latest block that are still to come */
    const uint8_t *unread, *end;
} finder;

BLC_INLINE finder finder_for(const blc_tokenizer *tokenizer, const uint8_t *from)
{
    static const blc_byte_set notable[2] = {BLC_BYTE_SET(IS_NOTABLE), BLC_BYTE_SET(IS_RARELY_NOTABLE)};
    bool rare = is_double_byte(tokenizer->dialect) || tokenizer->dialect.sql_mode & BLC_MODE_MSSQL;
    return (finder){&notable[rare], {from, 0}, from, tokenizer->end};
}

/* The next of them, or NULL. */
BLC_INLINE const uint8_t *find(finder *self)
{
    if (!self->marks.bits) {
        if (self->unread == self->end)
            return NULL;
        self->marks = blc_scan_marks(blc_bytes_between(self->unread, self->end), self->notable);
        if (!self->marks.bits)
            return NULL;
        self->unread =
            self->end - self->marks.start > BLC_MARKS_REACH ? self->marks.start + BLC_MARKS_REACH : self->end;
    }
    const uint8_t *found = self->marks.start + (unsigned)__builtin_ctzll(self->marks.bits);
    self->marks.bits &= self->marks.bits - 1;
    return found;
}

/* Passes over those before `at`. */
BLC_INLINE void find_from(finder *self, const uint8_t *at)
{
    self->marks.bits &= at < self->unread ? UINT64_MAX << (at - self->marks.start) : 0;
    self->unread = at < self->unread ? self->unread : at;
}

static bool is_name_quote(blc_dialect dialect, uint8_t quote)
{
    return quote == '`' || quote == ']' || (quote == '"' && dialect.sql_mode & BLC_MODE_ANSI_QUOTES);
}

static bool has_escapes(blc_dialect dialect, uint8_t quote)
{
    return !is_name_quote(dialect, quote) && !(dialect.sql_mode & BLC_MODE_NO_BACKSLASH_ESCAPES);
}

/* Takes the token from tokenizer->next to `stop`, or to the end of the text if that is NULL. */
BLC_INLINE blc_token take(blc_tokenizer *tokenizer, blc_token_kind kind, const uint8_t *stop)
{
    const uint8_t *start = tokenizer->next;
    tokenizer->next = stop ? stop : tokenizer->end;
    return (blc_token){kind, !stop, blc_bytes_between(start, tokenizer->next)};
}

/* The end of what `quote` has opened, or NULL. The finder is past that quote. */
BLC_INLINE const uint8_t *find_closing(finder *inside, const blc_dialect *dialect, uint8_t quote)
{
    for (const uint8_t *at; (at = find(inside));) {
        bool last = inside->end - at == 1;
        if (*at == quote && (last || at[1] != quote))
            return at + 1;
        if (!last && (*at == quote || (*at == '\\' && has_escapes(*dialect, quote)) ||
                      blc_dialect_step(*dialect, at, inside->end) == 2))
            find_from(inside, at + 2);
    }
    return NULL;
}

BLC_INLINE blc_token take_quoted(blc_tokenizer *tokenizer, const uint8_t *stop)
{
    return take(tokenizer,
                is_name_quote(tokenizer->dialect, *tokenizer->next) ? BLC_TOKEN_NAME : BLC_TOKEN_STRING,
                stop);
}

/* The byte after the first `mark` from `at` on, or NULL. */
static const uint8_t *after(const blc_tokenizer *tokenizer, const uint8_t *at, blc_bytes mark)
{
    const uint8_t *found = memmem(at, (size_t)(tokenizer->end - at), mark.data, mark.size);
    return found ? found + mark.size : NULL;
}

static blc_token take_block_comment(blc_tokenizer *tokenizer)
{
    return take(tokenizer, BLC_TOKEN_COMMENT, after(tokenizer, tokenizer->next + 2, BLC_LITERAL("*/")));
}

static blc_token take_line_comment(blc_tokenizer *tokenizer)
{
    const uint8_t *line_end = memchr(tokenizer->next, '\n', (size_t)(tokenizer->end - tokenizer->next));
    return take(tokenizer, BLC_TOKEN_COMMENT, line_end ? line_end : tokenizer->end);
}

/* Five digits, or six for the servers that read as many. Fewer are code. */
static uint32_t take_version(blc_cursor *cursor, uint32_t mysql_version)
{
    enum { SHORT = 5, LONG = 6, FIRST_MYSQL_WITH_LONG = 80034 };
    uint32_t version = 0;
    size_t count = 0;
    for (; count < LONG && count < cursor->left && (unsigned)(cursor->next[count] - '0') <= 9; count++)
        version = version * 10 + (uint32_t)(cursor->next[count] - '0');
    if (count < SHORT)
        return 0;
    if (count == LONG && mysql_version != 0 &&
        (mysql_version < FIRST_MYSQL_WITH_LONG || cursor->left == LONG || cursor->next[LONG] > ' ')) {
        version /= 10;
        count = SHORT;
    }
    blc_cursor_skip(cursor, count);
    return version;
}

/* Steps over the mark of a version comment that is code. */
static bool enter_version_comment(blc_tokenizer *tokenizer)
{
    enum { FIRST_MYSQL_ONLY = 50700, LAST_MYSQL_ONLY = 99999 };
    blc_cursor cursor = blc_cursor_over(blc_bytes_between(tokenizer->next + 2, tokenizer->end));
    bool for_mariadb = tokenizer->dialect.mysql_version == 0 && BLC_ACCEPT(&cursor, "M");
    if (!BLC_ACCEPT(&cursor, "!"))
        return false;
    uint32_t version = take_version(&cursor, tokenizer->dialect.mysql_version);
    if (tokenizer->server_version != 0) {
        bool for_mysql = !for_mariadb && version >= FIRST_MYSQL_ONLY && version <= LAST_MYSQL_ONLY;
        if (version > tokenizer->server_version || (tokenizer->mariadb ? for_mysql : for_mariadb))
            return false;
    }
    tokenizer->next = cursor.next;
    tokenizer->in_version_comment = true;
    return true;
}

/* Where the server is not known, only `LANGUAGE x AS` before a dollar sign tells that it is no name. */
static bool follows_language(const blc_tokenizer *tokenizer)
{
    enum { CLAUSE_REACH = 512 };
    const blc_bytes word = BLC_LITERAL("LANGUAGE");
    const uint8_t *before = tokenizer->next;
    while (before > tokenizer->start && before[-1] <= ' ')
        before--;
    size_t reach = (size_t)(before - tokenizer->start);
    if (reach < 3 || (before[-2] | 0x20) != 'a' || (before[-1] | 0x20) != 's' || IS_WORD(before[-3]))
        return false;
    for (size_t back = word.size; back <= reach && back <= CLAUSE_REACH; back++)
        if (strncasecmp((const char *)before - back, (const char *)word.data, word.size) == 0)
            return true;
    return false;
}

/* Whether the byte at `at` goes on with a word. */
static bool continues_word(const blc_tokenizer *tokenizer, const uint8_t *at)
{
    return (at > tokenizer->start && IS_WORD(at[-1])) ||
           (at - tokenizer->start >= 2 && blc_dialect_step(tokenizer->dialect, at - 2, at) == 2);
}

/* The end of the `$tag$` that starts at the dollar sign at `at`, or NULL. */
static const uint8_t *after_tag(const blc_tokenizer *tokenizer, const uint8_t *at)
{
    if (continues_word(tokenizer, at))
        return NULL;
    for (at++; at < tokenizer->end && *at != '$' && IS_WORD(*at);)
        at += blc_dialect_step(tokenizer->dialect, at, tokenizer->end);
    return at < tokenizer->end && *at == '$' ? at + 1 : NULL;
}

/* From MySQL 8.1 on, the body of a routine may stand between two of `$tag$`. */
static blc_token take_program(blc_tokenizer *tokenizer)
{
    enum { FIRST_WITH_DOLLAR_QUOTES = 80100 };
    const uint8_t *at = tokenizer->next, *body = after_tag(tokenizer, at);
    uint32_t version = tokenizer->dialect.mysql_version;
    if (!body || (at > tokenizer->start && (at[-1] == '@' || at[-1] == '.')) ||
        (version != 0 ? version < FIRST_WITH_DOLLAR_QUOTES
                      : tokenizer->mariadb || !follows_language(tokenizer)))
        return (blc_token){.kind = BLC_TOKEN_END};
    return take(tokenizer, BLC_TOKEN_PROGRAM, after(tokenizer, body, blc_bytes_between(at, body)));
}

/* Inside [name], a closing bracket is doubled. */
static blc_token take_bracketed(blc_tokenizer *tokenizer)
{
    const uint8_t *at = tokenizer->next + 1, *end = tokenizer->end;
    for (; at < end; at += *at == ']' ? 2 : blc_dialect_step(tokenizer->dialect, at, end))
        if (*at == ']' && (at + 1 == end || at[1] != ']'))
            return take(tokenizer, BLC_TOKEN_NAME, at + 1);
    return take(tokenizer, BLC_TOKEN_NAME, NULL);
}

/* Takes the comment, semicolon or routine body at tokenizer->next. If there is none it gives BLC_TOKEN_END,
 * after stepping over any mark of a version comment. */
static blc_token take_piece(blc_tokenizer *tokenizer)
{
    const uint8_t *at = tokenizer->next;
    size_t left = (size_t)(tokenizer->end - at);
    blc_token token = {.kind = BLC_TOKEN_END};
    switch (*at) {
    case ';':
        return take(tokenizer, BLC_TOKEN_SYMBOL, at + 1);
    case '#':
        return take_line_comment(tokenizer);
    case '-':
        return left >= 2 && at[1] == '-' &&
                       (left == 2 || blc_charset_is_blank(tokenizer->dialect.charset, at[2]))
                   ? take_line_comment(tokenizer)
                   : token;
    case '/':
        return left >= 2 && at[1] == '*' && !enter_version_comment(tokenizer) ? take_block_comment(tokenizer)
                                                                              : token;
    case '$':
        return take_program(tokenizer);
    case '[':
        return tokenizer->dialect.sql_mode & BLC_MODE_MSSQL ? take_bracketed(tokenizer) : token;
    default:
        return token;
    }
}

/* With `past_quotes`, a quoted token is given only if it is never closed. */
BLC_INLINE blc_token skim(blc_tokenizer *tokenizer, bool past_quotes)
{
    const uint8_t *code = tokenizer->next, *end = tokenizer->end;
    finder notable = finder_for(tokenizer, code);
    for (const uint8_t *at; (at = find(&notable));) {
        if (BLC_LIKELY(IS_QUOTE(*at))) {
            code = find_closing(&notable, &tokenizer->dialect, *at);
            if (past_quotes && code)
                continue;
            tokenizer->next = at;
            return take_quoted(tokenizer, code);
        }
        tokenizer->next = at;
        if (*at == '/' && tokenizer->in_version_comment && at > code && at[-1] == '*') {
            tokenizer->in_version_comment = false;
            if (tokenizer->shows_marks) {
                tokenizer->next = at - 1;
                return take(tokenizer, BLC_TOKEN_SYMBOL, at + 1);
            }
        } else {
            blc_token token = take_piece(tokenizer);
            if (token.kind != BLC_TOKEN_END)
                return token;
            if (tokenizer->shows_marks &&
                (tokenizer->next > at || *at == '\\' || (*at == '$' && after_tag(tokenizer, at)))) {
                tokenizer->next += tokenizer->next == at;
                return (blc_token){BLC_TOKEN_SYMBOL, false, blc_bytes_between(at, tokenizer->next)};
            }
        }
        code = tokenizer->next > at ? tokenizer->next : at + blc_dialect_step(tokenizer->dialect, at, end);
        find_from(&notable, code);
    }
    tokenizer->next = end;
    return take(tokenizer, BLC_TOKEN_END, end);
}

blc_token blc_sql_skim(blc_tokenizer *tokenizer)
{
    return skim(tokenizer, false);
}

blc_token blc_sql_skim_past_quotes(blc_tokenizer *tokenizer)
{
    return skim(tokenizer, true);
}

static blc_token take_word(blc_tokenizer *tokenizer)
{
    const uint8_t *at = tokenizer->next;
    while (at < tokenizer->end && IS_WORD(*at))
        at += blc_dialect_step(tokenizer->dialect, at, tokenizer->end);
    return take(tokenizer, BLC_TOKEN_WORD, at);
}

BLC_INLINE blc_token next_of_any_kind(blc_tokenizer *tokenizer)
{
    for (const uint8_t *at; (at = tokenizer->next) < tokenizer->end;) {
        if (IS_QUOTE(*at)) {
            finder inside = finder_for(tokenizer, at + 1);
            return take_quoted(tokenizer, find_closing(&inside, &tokenizer->dialect, *at));
        }
        if (*at <= ' ') {
            tokenizer->next++;
        } else if (*at == '*' && tokenizer->in_version_comment && tokenizer->end - at >= 2 && at[1] == '/') {
            tokenizer->in_version_comment = false;
            tokenizer->next += 2;
        } else {
            blc_token token = take_piece(tokenizer);
            if (tokenizer->next == at)
                return IS_WORD(*at) ? take_word(tokenizer) : take(tokenizer, BLC_TOKEN_SYMBOL, at + 1);
            if (token.kind != BLC_TOKEN_END && token.kind != BLC_TOKEN_COMMENT)
                return token;
        }
    }
    return take(tokenizer, BLC_TOKEN_END, tokenizer->end);
}

void blc_sql_read_any(blc_tokenizer *tokenizer, blc_token *token)
{
    *token = next_of_any_kind(tokenizer);
}

blc_token blc_sql_next(blc_tokenizer *tokenizer)
{
    blc_token token;
    blc_sql_read(tokenizer, &token);
    return token;
}

/* Whether the word's letters are anywhere in the text, starting with `first`. */
static bool has_letters(blc_bytes text, const char *word, int first)
{
    const uint8_t *end = text.data + text.size;
    size_t size = strlen(word);
    for (const uint8_t *at = text.data; at < end && (at = memchr(at, first, (size_t)(end - at))); at++)
        if ((size_t)(end - at) >= size && blc_token_is((blc_token){BLC_TOKEN_WORD, false, {at, size}}, word))
            return true;
    return false;
}

bool blc_sql_has_word(blc_bytes text, blc_dialect dialect, const char *word)
{
    if (!has_letters(text, word, word[0]) && !has_letters(text, word, word[0] | 0x20))
        return false; /* a tenth of the cost of its tokens */
    blc_tokenizer tokenizer = blc_tokenizer_over(text, dialect);
    blc_token token;
    do
        blc_sql_read(&tokenizer, &token);
    while (token.kind != BLC_TOKEN_END && !blc_token_is(token, word));
    return token.kind != BLC_TOKEN_END;
}

bool blc_sql_accept_symbol(blc_tokenizer *tokenizer, char symbol)
{
    blc_tokenizer ahead = *tokenizer;
    if (!blc_token_is_symbol(blc_sql_next(&ahead), symbol))
        return false;
    *tokenizer = ahead;
    return true;
}

bool blc_sql_accept(blc_tokenizer *tokenizer, const char *word)
{
    blc_tokenizer ahead = *tokenizer;
    if (!blc_token_is(blc_sql_next(&ahead), word))
        return false;
    *tokenizer = ahead;
    return true;
}

static void add_escaped(blc_buffer *out, uint8_t letter)
{
    static const char letters[] = "0bnrtZ", meanings[] = "\0\b\n\r\t\x1a";
    const char *found = memchr(letters, letter, sizeof letters - 1);
    if (letter == '%' || letter == '_') /* kept for LIKE */
        blc_buffer_add_byte(out, '\\');
    blc_buffer_add_byte(out, found ? (uint8_t)meanings[found - letters] : letter);
}

#define NEEDS_READING(c) (IS_QUOTE(c) || (c) == '\\' || (c) == '\0' || (c) == ']' || (c) >= 0x80)
const blc_byte_set blc_token_needs_reading = BLC_BYTE_SET(NEEDS_READING);

void blc_token_value(blc_token token, blc_dialect dialect, blc_buffer *out)
{
    if (token.kind != BLC_TOKEN_NAME && token.kind != BLC_TOKEN_STRING) {
        blc_buffer_add(out, token.text);
        return;
    }
    const uint8_t quote = token.text.data[0] == '[' ? ']' : token.text.data[0];
    const uint8_t *end = token.text.data + token.text.size - !token.unclosed;
    for (const uint8_t *at = token.text.data + 1; at < end;) {
        if (*at == '\\' && has_escapes(dialect, quote) && end - at >= 2) {
            add_escaped(out, at[1]);
            at += 2;
        } else {
            size_t size = blc_dialect_step(dialect, at, end);
            blc_buffer_add(out, (blc_bytes){at, size});
            at += *at == quote && end - at >= 2 ? 2 : size;
        }
    }
}

void blc_sql_add_name(blc_buffer *out, blc_bytes name)
{
    char *to = blc_buffer_reserve(out, name.size * 2 + 2);
    if (!to)
        return;
    *to++ = '`';
    for (size_t i = 0; i < name.size; i++) {
        if (name.data[i] == '`')
            *to++ = '`';
        *to++ = (char)name.data[i];
    }
    *to++ = '`';
    blc_buffer_commit(out, to);
}

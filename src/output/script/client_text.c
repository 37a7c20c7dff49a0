#include "output/script/client_text.h"

#include <strings.h>

#include "base/utf8.h"
#include "sql/literal.h"

#define CHANGED_BY_CLIENT(c) ((c) == '\r' || (c) == '\0')
#define IS_FRAGILE_CONTROL(c) ((c) == '\n' || CHANGED_BY_CLIENT(c))
static const blc_byte_set changed_by_client = BLC_BYTE_SET(CHANGED_BY_CLIENT);
static const blc_byte_set fragile_controls = BLC_BYTE_SET(IS_FRAGILE_CONTROL);

#define END_LINE BLC_LITERAL("\n;\n")

typedef struct rewriter {
    blc_buffer *out;
    blc_style style;
    const blc_event *statement;
    blc_tokenizer tokenizer;
    blc_tokenizer behind;  /* gives every token, and goes only as far as `previous_token` needs */
    const uint8_t *copied; /* the text before this is in `out` */
    const uint8_t *verb;   /* the first token, once that is needed */
    bool compound;         /* it has a semicolon of its own */
    bool ends_in_comment;
    bool drops_marks; /* of the current version comment */
    blc_report *report;
} rewriter;

static blc_status refuse(blc_style style, const char *what, blc_report *report)
{
    bool osp = style == BLC_STYLE_OSP;
    return blc_fail(report, BLC_REFUSED, "%s holds %s, and has no other spelling: use --format=%s", what,
                    osp ? "a line that is exactly ';'" : "a NUL, CR or backslash that a client would misread",
                    osp ? "sql" : "osp");
}

static bool misleads_client(blc_bytes names)
{
    if (!blc_bytes_contain(names, BLC_LITERAL("\r")) && !blc_bytes_contain(names, BLC_LITERAL("\\")))
        return false; /* a search for one byte is ten times as quick */
    return blc_bytes_contain(names, BLC_LITERAL("\r\n")) || blc_bytes_contain(names, BLC_LITERAL("\\`")) ||
           blc_bytes_contain(names, BLC_LITERAL("\\\n"));
}

bool blc_name_survives(const char *name)
{
    blc_bytes text = blc_bytes_of(name);
    return !misleads_client(text) && !strstr(name, (const char *)END_LINE.data) &&
           !blc_bytes_end_with(text, BLC_LITERAL("\\"));
}

blc_status blc_check_names(blc_style style, blc_bytes names, const char *what, blc_report *report)
{
    return (style == BLC_STYLE_OSP ? blc_bytes_contain(names, END_LINE) : misleads_client(names))
               ? refuse(style, what, report)
               : BLC_OK;
}

/* Copies the text up to `at`, and writes `instead` for the `size` bytes there. */
static void replace(rewriter *self, const uint8_t *at, size_t size, const char *instead)
{
    blc_buffer_add(self->out, blc_bytes_between(self->copied, at));
    blc_buffer_add_text(self->out, instead);
    self->copied = at + size;
}

/* For a place in code where we or a client may put a space: two minus signs before it would become a comment.
 */
static void part_dashes(rewriter *self, const uint8_t *at)
{
    if (at - self->copied >= 2 && at[-1] == '-' && at[-2] == '-')
        replace(self, at - 1, 0, " ");
}

static const uint8_t *end_of(blc_bytes text)
{
    return text.data + text.size;
}

/* The byte after the latest token; a space at the end of the text. */
static uint8_t next_byte(const rewriter *self)
{
    return self->tokenizer.next < self->tokenizer.end ? *self->tokenizer.next : ' ';
}

static size_t step(const rewriter *self, const uint8_t *at, const uint8_t *end)
{
    return blc_dialect_step(self->tokenizer.dialect, at, end);
}

/* Whether the byte at `at` would be changed by the client, or starts a line that ends an OSP statement. */
static bool is_fragile(const rewriter *self, const uint8_t *at)
{
    if (self->style != BLC_STYLE_OSP)
        return CHANGED_BY_CLIENT(*at);
    size_t left = (size_t)(self->tokenizer.end - at);
    return *at == '\n' && left >= 2 && at[1] == ';' && (left == 2 || at[2] == '\n');
}

static bool has_fragile(const rewriter *self, blc_bytes text)
{
    return self->style == BLC_STYLE_OSP ? blc_bytes_contain(text, END_LINE)
                                        : blc_scan(text, &changed_by_client) < text.size;
}

/* MariaDB's client, with --binary-mode, garbles a line that ends in an escape. */
static bool needs_escapes(const rewriter *self, blc_bytes string)
{
    return has_fragile(self, string) || blc_bytes_contain(string, BLC_LITERAL("\\\n"));
}

static const char *escape_of(uint8_t control)
{
    return control == '\n' ? "\\n" : control == '\r' ? "\\r" : "\\0";
}

static void escape_string(rewriter *self, blc_bytes text)
{
    const uint8_t *end = end_of(text) - 1;
    for (const uint8_t *at = text.data + 1; at < end;) {
        size_t escaped = *at == '\\';
        if (is_fragile(self, at + escaped) || (escaped && at[1] == '\n'))
            replace(self, at, escaped + 1, escape_of(at[escaped]));
        at += escaped ? 2 : step(self, at, end);
    }
}

/* The token before the one at `at`, which is further on at each call; BLC_TOKEN_END if there is none. */
static blc_token previous_token(rewriter *self, const uint8_t *at)
{
    blc_token previous = {.kind = BLC_TOKEN_END};
    for (blc_tokenizer ahead = self->behind;; self->behind = ahead) {
        blc_token token = blc_sql_next(&ahead);
        if (token.kind == BLC_TOKEN_END || token.text.data >= at)
            return previous;
        previous = token;
    }
}

/* MySQL's client passes over the comments that start a statement, version comments too, and obeys a word such
 * as `system` after them. In one that does not end on its line, it obeys the last letters of the line. */
static bool is_leading(rewriter *self, const uint8_t *at)
{
    if (!self->verb) {
        blc_tokenizer start = blc_tokenizer_over(self->statement->data, self->tokenizer.dialect);
        self->verb = blc_sql_next(&start).text.data;
    }
    return at < self->verb;
}

/* Under NO_BACKSLASH_ESCAPES the only other spelling of a string is hexadecimal. */
static blc_status write_string_as_hex(rewriter *self, blc_token token)
{
    blc_dialect dialect = self->tokenizer.dialect;
    blc_tokenizer ahead = self->tokenizer;
    blc_token word = previous_token(self, token.text.data);
    if (blc_token_is(word, "COMMENT") || word.kind == BLC_TOKEN_STRING ||
        blc_sql_next(&ahead).kind == BLC_TOKEN_STRING)
        return refuse(self->style, "a string under NO_BACKSLASH_ESCAPES", self->report);

    blc_buffer value = {0};
    blc_token_value(token, dialect, &value);
    const blc_charset *charset = dialect.charset;
    bool is_text = charset && (charset->family != BLC_CHARSET_UTF8 || blc_is_utf8(blc_buffer_bytes(&value)));
    bool national = blc_token_is(word, "N") && word.text.data + 1 == token.text.data;
    part_dashes(self, token.text.data - national);
    replace(self, token.text.data - national, token.text.size + national, " ");
    if (!blc_bytes_start_with(word.text, BLC_LITERAL("_")) && !blc_token_is(word, "BY"))
        blc_buffer_printf(self->out, "_%s ", is_text ? charset->name : "binary");
    blc_add_hex_literal(self->out, blc_buffer_bytes(&value));
    self->out->failed |= value.failed;
    blc_buffer_free(&value);
    return BLC_OK;
}

static blc_status mend_string(rewriter *self, blc_token token)
{
    if (self->tokenizer.dialect.sql_mode & BLC_MODE_NO_BACKSLASH_ESCAPES)
        return has_fragile(self, token.text) ? write_string_as_hex(self, token) : BLC_OK;
    if (needs_escapes(self, token.text))
        escape_string(self, token.text);
    return BLC_OK;
}

/* Only recent clients of MySQL know dollar quotes, and the server takes a plain string in their place. */
static blc_status mend_program(rewriter *self, blc_bytes text)
{
    if (self->style == BLC_STYLE_OSP)
        return has_fragile(self, text) ? refuse(self->style, "the body of a routine", self->report) : BLC_OK;
    bool has_escapes = !(self->tokenizer.dialect.sql_mode & BLC_MODE_NO_BACKSLASH_ESCAPES);
    if (!has_escapes && has_fragile(self, text))
        return refuse(self->style, "the body of a routine", self->report);
    size_t tag = (size_t)((const uint8_t *)memchr(text.data + 1, '$', text.size - 1) - text.data) + 1;
    const uint8_t *end = end_of(text) - tag;
    replace(self, text.data, tag, "'");
    for (const uint8_t *at = text.data + tag; at < end; at += step(self, at, end)) {
        if (CHANGED_BY_CLIENT(*at))
            replace(self, at, 1, escape_of(*at));
        else if (*at == '\'' || (*at == '\\' && has_escapes))
            replace(self, at, 0, *at == '\'' ? "'" : "\\");
    }
    replace(self, end, tag, "'");
    return BLC_OK;
}

/* No client knows brackets, and MySQL's reads a backslash in double quotes as an escape even under
 * ANSI_QUOTES. In backticks it skips the byte after a backslash, and before version 8 even if that is a
 * backtick. */
static blc_status mend_name(rewriter *self, blc_bytes text)
{
    bool for_client = self->style != BLC_STYLE_OSP;
    if (blc_bytes_contain(text, for_client ? BLC_LITERAL("\r\n") : END_LINE))
        return refuse(self->style, "a name", self->report);
    uint8_t closer = end_of(text)[-1];
    if (closer != ']' && !memchr(text.data, '\\', text.size))
        return BLC_OK;
    const uint8_t *end = end_of(text) - 1;
    bool skips = false; /* MySQL's client is going to skip the next byte */
    replace(self, text.data, 1, "`");
    for (const uint8_t *at = text.data + 1; at < end; at += *at == closer ? 2 : step(self, at, end)) {
        if (skips && for_client && (*at == '`' || *at == '\n' || step(self, at, end) == 2))
            return refuse(self->style, "a name", self->report);
        skips = !skips && *at == '\\';
        if (closer != '`' && (*at == closer || *at == '`'))
            replace(self, at, *at == closer, *at == closer ? "" : "`");
    }
    replace(self, end, 1, skips && for_client ? "`" BLC_SPARE_BACKTICK : "`");
    return BLC_OK;
}

static bool has_open_quote(const rewriter *self, blc_bytes text)
{
    uint8_t open = 0;
    for (const uint8_t *at = text.data; at < end_of(text); at += step(self, at, end_of(text)))
        if (open ? *at == open : *at == '\'' || *at == '"' || *at == '`')
            open = open ? 0 : *at;
    return open != 0;
}

/* MySQL's client reads an optimizer hint almost as code, and only to the end of its line. No hint needs these
 * bytes but in the names that it refers to, and the server passes over one that it cannot use. */
static void mend_hint(rewriter *self, blc_bytes inside)
{
    const char *unsafe = has_open_quote(self, inside) ? "\\;#$'\"`" : "\\;#$";
    for (const uint8_t *at = inside.data; at < end_of(inside); at += step(self, at, end_of(inside))) {
        if (IS_FRAGILE_CONTROL(*at))
            replace(self, at, 1, " ");
        else if (strchr(unsafe, *at) || (*at == '-' && at[1] == '-') || (*at == '/' && at[1] == '*'))
            replace(self, at, 1, "?");
    }
}

/* A client takes an opening mark inside a comment for a new start, and may then miss the end. */
static void mend_comment_text(rewriter *self, blc_bytes inside, bool is_block)
{
    bool for_client = self->style != BLC_STYLE_OSP;
    bool on_one_line = for_client && is_block && is_leading(self, inside.data);
    for (const uint8_t *at = inside.data; at < end_of(inside); at++) {
        if (on_one_line && *at == '\n')
            replace(self, at, 1, " ");
        else if (is_fragile(self, at) && *at != '\r')
            replace(self, at + (*at == '\n'), *at == '\0', " ");
        else if (for_client && is_block && *at == '/' && at[1] == '*')
            replace(self, at + 1, 0, " ");
    }
}

/* After the end mark of a comment that it keeps, a client takes an asterisk for the start of another. Of one
 * that it strips it leaves a space, but not before these other bytes. */
static void part_from_next(rewriter *self)
{
    uint8_t next = next_byte(self);
    if (self->style != BLC_STYLE_OSP && (next == '*' || next == '\\' || next >= 0x80))
        replace(self, self->tokenizer.next, 0, " ");
}

static void mend_comment(rewriter *self, blc_bytes text)
{
    bool is_block = *text.data == '/';
    size_t opener = *text.data == '#' ? 1 : 2;
    blc_bytes inside = {text.data + opener, text.size - opener - (is_block ? 2 : 0)};
    self->ends_in_comment = !is_block && self->tokenizer.next == self->tokenizer.end;
    if (self->style == BLC_STYLE_OSP) {
        mend_comment_text(self, inside, is_block);
        return;
    }
    part_dashes(self, text.data);
    if (is_block && inside.size > 0 && *inside.data == '+') {
        mend_hint(self, inside);
    } else {
        /* Clients want white space after two dashes. MariaDB's runs what MySQL ignores after an M. */
        if (is_block ? blc_bytes_start_with(inside, BLC_LITERAL("M!"))
                     : opener == 2 && inside.size > 0 && *inside.data != ' ' && *inside.data != '\t')
            replace(self, inside.data, 0, " ");
        mend_comment_text(self, inside, is_block);
    }
    if (is_block)
        part_from_next(self);
}

/* Whether the version comment that has just been opened ends at its first end mark, with no comment inside.
 * Only then do the clients, and servers that skip it, agree on where it ends. */
static bool is_simple_version_comment(rewriter *self, blc_bytes mark)
{
    blc_tokenizer ahead = self->tokenizer;
    for (blc_token token; (token = blc_sql_skim(&ahead)).kind != BLC_TOKEN_END;) {
        if (token.kind == BLC_TOKEN_SYMBOL && *token.text.data == '*')
            return !is_leading(self, mark.data) ||
                   (ahead.next == ahead.end && !memchr(mark.data, '\n', (size_t)(ahead.end - mark.data)));
        if (token.kind == BLC_TOKEN_COMMENT || blc_bytes_contain(token.text, BLC_LITERAL("*/")) ||
            blc_bytes_contain(token.text, BLC_LITERAL("/*")) ||
            (token.kind == BLC_TOKEN_NAME && memchr(token.text.data, '\\', token.text.size)))
            break;
    }
    return false;
}

/* The source ran what is between the marks, so where they are in doubt they go. MySQL's client would strip
 * all of MariaDB's own kind. */
static blc_status mend_mark(rewriter *self, blc_bytes mark, bool was_inside)
{
    bool opens = *mark.data == '/';
    if (opens && !was_inside)
        self->drops_marks = !is_simple_version_comment(self, mark) || mark.data[2] == 'M';
    if (opens && mark.data[2] == 'M' && !self->statement->log->mariadb)
        return blc_fail(self->report, BLC_REFUSED,
                        "only MariaDB runs a /*M! comment, and the text does not say which server logged it: "
                        "convert the whole log");
    if (self->drops_marks) {
        part_dashes(self, mark.data);
        replace(self, mark.data, mark.size, " ");
    } else if (!opens) {
        part_from_next(self);
    }
    return BLC_OK;
}

/* A server logs one statement, but text that was prepared under another sql_mode may read as several. */
static blc_status mend_semicolon(rewriter *self, const uint8_t *at)
{
    if (self->style == BLC_STYLE_OSP) {
        if (at > self->tokenizer.start && is_fragile(self, at - 1))
            replace(self, at, 0, " ");
        return BLC_OK;
    }
    if (!self->compound) {
        blc_head head = blc_head_of(self->statement->data, self->tokenizer.dialect, NULL);
        blc_tokenizer ahead = self->tokenizer;
        while (blc_sql_accept_symbol(&ahead, ';'))
            continue;
        if (!blc_head_has_body(&head) && blc_sql_next(&ahead).kind != BLC_TOKEN_END)
            return blc_fail(
                self->report, BLC_REFUSED,
                "under its logged sql_mode this reads as more than one statement, which is not what "
                "the source ran: leave it out with --exclude-transaction, and make the change by hand");
    }
    self->compound = true;
    if (next_byte(self) == ';') /* two are the client's delimiter */
        replace(self, at + 1, 0, " ");
    return BLC_OK;
}

static blc_status check_backslash(const rewriter *self)
{
    return next_byte(self) == 'N'
               ? BLC_OK
               : blc_fail(
                     self->report, BLC_REFUSED,
                     "under its logged sql_mode this has a backslash outside quotes, which a client would "
                     "take for a command: leave it out with --exclude-transaction, and make the change by "
                     "hand");
}

static bool is_in_bare_name(uint8_t byte, bool of_variable)
{
    return blc_token_starts[byte] == BLC_STARTS_WORD || byte == '$' || byte >= 0x80 ||
           (of_variable && byte == '.');
}

/* Recent clients of MySQL take `$a$` for a quote also where the server read a name, which backticks then
 * hide. */
static void quote_dollar_name(rewriter *self, const uint8_t *at)
{
    const uint8_t *start = at, *end = self->tokenizer.end;
    while (start > self->copied && is_in_bare_name(start[-1], true))
        start--;
    bool of_variable = start > self->tokenizer.start && start[-1] == '@';
    replace(self, of_variable ? start : at, 0, "`");
    while (at < end && is_in_bare_name(*at, of_variable))
        at += step(self, at, end);
    replace(self, at, 0, "`");
    self->tokenizer.next = at;
}

static blc_status mend_symbol(rewriter *self, blc_bytes symbol, bool was_in_version_comment)
{
    switch (*symbol.data) {
    case ';':
        return mend_semicolon(self, symbol.data);
    case '\\':
        return check_backslash(self);
    case '$':
        quote_dollar_name(self, symbol.data);
        return BLC_OK;
    default:
        return mend_mark(self, symbol, was_in_version_comment);
    }
}

/* A client joins a line that starts with this word to the next one. */
static void mend_code(rewriter *self, blc_bytes code)
{
    const blc_bytes word = BLC_LITERAL("delimiter");
    for (const uint8_t *at = code.data; at < end_of(code); at++) {
        if (*at == '\0')
            replace(self, at, 1, " ");
        else if (*at == '\n' && (size_t)(end_of(code) - at) > word.size &&
                 strncasecmp((const char *)at + 1, (const char *)word.data, word.size) == 0)
            replace(self, at + 1, 0, " ");
    }
}

static blc_status mend(rewriter *self, blc_token token, bool was_in_version_comment)
{
    if (token.unclosed)
        return blc_fail(self->report, BLC_CORRUPT, "the statement ends inside a quote or comment");
    switch (token.kind) {
    case BLC_TOKEN_SYMBOL:
        return mend_symbol(self, token.text, was_in_version_comment);
    case BLC_TOKEN_COMMENT:
        mend_comment(self, token.text);
        break;
    case BLC_TOKEN_STRING:
        return mend_string(self, token);
    case BLC_TOKEN_NAME:
        return mend_name(self, token.text);
    case BLC_TOKEN_PROGRAM:
        return mend_program(self, token.text);
    case BLC_TOKEN_WORD:
    case BLC_TOKEN_END:
        break;
    }
    return BLC_OK;
}

static blc_status mend_all(rewriter *self)
{
    blc_tokenizer *tokenizer = &self->tokenizer;
    blc_bytes sql = self->statement->data;
    bool has_controls = blc_scan(sql, &fragile_controls) < sql.size;
    /* Without controls, only a name can need another spelling. */
    bool quotes_matter =
        has_controls ||
        (memchr(sql.data, '\\', sql.size) &&
         (tokenizer->dialect.sql_mode & BLC_MODE_ANSI_QUOTES || memchr(sql.data, '`', sql.size)));
    for (;;) {
        const uint8_t *code = tokenizer->next;
        bool was_in_version_comment = tokenizer->in_version_comment;
        blc_token token = quotes_matter ? blc_sql_skim(tokenizer) : blc_sql_skim_past_quotes(tokenizer);
        if (has_controls && self->style != BLC_STYLE_OSP)
            mend_code(self, blc_bytes_between(code, token.text.data));
        if (token.kind == BLC_TOKEN_END)
            break;
        BLC_TRY(mend(self, token, was_in_version_comment));
    }
    replace(self, tokenizer->end, 0, "");
    return BLC_OK;
}

blc_status blc_add_logged_sql(blc_buffer *out, blc_style style, const blc_event *statement, bool send,
                              blc_report *report)
{
    rewriter self = {.out = out,
                     .style = style,
                     .statement = statement,
                     .tokenizer = blc_tokenizer_over(statement->data, statement->session->dialect),
                     .copied = statement->data.data,
                     .report = report};
    self.tokenizer.mariadb = statement->log->mariadb;
    self.tokenizer.shows_marks = style != BLC_STYLE_OSP;
    self.behind = self.tokenizer;
    size_t start = out->size;
    BLC_TRY(mend_all(&self));

    if (style != BLC_STYLE_OSP && (self.ends_in_comment || self.compound))
        BLC_ADD(out, "\n");
    if (style == BLC_STYLE_SQL && self.compound) {
        blc_buffer_insert(out, start, BLC_LITERAL("DELIMITER ;;\n"));
        BLC_ADD(out, ";;\nDELIMITER ;\n");
    } else if (send || self.compound) {
        blc_add_send(out, style);
    } else {
        blc_add_end(out, style);
    }
    return BLC_OK;
}

#include "output/script/statement.h"

#include "base/cursor.h"
#include "base/encoding.h"
#include "base/number.h"
#include "base/scan.h"
#include "base/utf8.h"
#include "sql/literal.h"

/* A statement without these bytes is copied as it is. */
#define MATTERS_TO_OSP(c) ((c) == '\n')
#define MATTERS_TO_CLIENT(c)                                                                                 \
    ((c) == ';' || (c) == '\r' || (c) == '\0' || (c) == '#' || (c) == '-' || (c) == '\\')
#define CHANGED_BY_CLIENT(c) ((c) == '\r' || (c) == '\0')
#define IS_FRAGILE_CONTROL(c) (MATTERS_TO_OSP(c) || CHANGED_BY_CLIENT(c))
static const blc_byte_set fragile_controls = BLC_BYTE_SET(IS_FRAGILE_CONTROL);
static const blc_byte_set matters_to_osp = BLC_BYTE_SET(MATTERS_TO_OSP);
static const blc_byte_set matters_to_client = BLC_BYTE_SET(MATTERS_TO_CLIENT);
static const blc_byte_set changed_by_client = BLC_BYTE_SET(CHANGED_BY_CLIENT);

#define END_LINE BLC_LITERAL("\n;\n")

void blc_stamp_set(blc_stamp *stamp, blc_style style, blc_timestamp time)
{
    char *to = style == BLC_STYLE_OSP ? BLC_PUT(stamp->text, "SET OSP_TIMESTAMP ")
                                      : BLC_PUT(stamp->text, "SET TIMESTAMP=");
    to = blc_put_unsigned(to, time.seconds);
    if (time.digits > 0)
        to = blc_put_padded(BLC_PUT(to, "."), time.fraction, time.digits);
    stamp->size = (size_t)(blc_put_end(to, style) - stamp->text);
    stamp->time = time;
}

void blc_add_context(blc_buffer *out, blc_style style, blc_bytes context)
{
    for (blc_cursor cursor = blc_cursor_over(context); cursor.left > 0;) {
        if (style == BLC_STYLE_OSP && BLC_ACCEPT(&cursor, "SET INSERT_ID="))
            BLC_ADD(out, "SET OSP_AUTO_INCREMENT_ID ");
        blc_buffer_add(out, blc_cursor_until(&cursor, '\0'));
        blc_add_end(out, style);
    }
}

bool blc_view_has_utf8_head(const blc_event *statement, blc_bytes *query)
{
    blc_dialect dialect = statement->session->dialect;
    if (statement->log->mariadb || !dialect.charset || dialect.charset->family == BLC_CHARSET_UTF8)
        return false;
    blc_tokenizer tokenizer;
    if (blc_head_of(statement->data, (blc_dialect){.sql_mode = dialect.sql_mode}, &tokenizer)
            .algorithm.kind == BLC_TOKEN_END)
        return false;
    for (blc_token token;
         (token = blc_sql_next(&tokenizer)).kind != BLC_TOKEN_END && !blc_token_is(token, "AS");)
        continue;
    blc_bytes head = blc_bytes_between(tokenizer.start, tokenizer.next);
    *query = blc_bytes_between(tokenizer.next, tokenizer.end);
    return !blc_is_ascii(head) && blc_is_utf8(head);
}

bool blc_name_survives(const char *name)
{
    /* Some clients take a backslash in backticks for an escape. */
    size_t size = strlen(name);
    return !strstr(name, "\r\n") && !strstr(name, "\n;\n") && !strstr(name, "\\`") &&
           (size == 0 || name[size - 1] != '\\');
}

typedef struct rewriter {
    blc_buffer *out;
    blc_style style;
    blc_tokenizer tokenizer;
    const uint8_t *copied; /* the text before this is in `out` */
    bool compound;         /* it has a semicolon of its own */
    bool ends_in_comment;
    blc_report *report;
} rewriter;

/* Copies the text up to `at`, and drops the `size` bytes there. */
static void cut(rewriter *self, const uint8_t *at, size_t size)
{
    blc_buffer_add(self->out, blc_bytes_between(self->copied, at));
    self->copied = at + size;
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

static blc_status refuse(blc_style style, const char *what, blc_report *report)
{
    bool osp = style == BLC_STYLE_OSP;
    return blc_fail(report, BLC_REFUSED, "%s holds %s, and has no other spelling: use --format=%s", what,
                    osp ? "a line that is exactly ';'" : "a NUL or CR that the client would change",
                    osp ? "sql" : "osp");
}

blc_status blc_check_names(blc_style style, blc_bytes names, const char *what, blc_report *report)
{
    return blc_bytes_contain(names, style == BLC_STYLE_OSP ? END_LINE : BLC_LITERAL("\r\n"))
               ? refuse(style, what, report)
               : BLC_OK;
}

/* MariaDB's client, with --binary-mode, garbles a line that ends in an escape. */
static bool needs_escapes(const rewriter *self, blc_bytes string)
{
    return has_fragile(self, string) || blc_bytes_contain(string, BLC_LITERAL("\\\n"));
}

static void escape_string(rewriter *self, blc_bytes text)
{
    const uint8_t *end = text.data + text.size - 1;
    for (const uint8_t *at = text.data + 1; at < end;) {
        size_t escaped = *at == '\\';
        if (is_fragile(self, at + escaped) || (escaped && at[1] == '\n')) {
            cut(self, at, escaped + 1);
            blc_buffer_add_text(self->out, at[escaped] == '\n' ? "\\n" : at[escaped] == '\r' ? "\\r" : "\\0");
        }
        at += escaped ? 2 : blc_dialect_step(self->tokenizer.dialect, at, end);
    }
}

/* The word that ends `text`, apart from white space. */
static blc_token last_word(blc_bytes text)
{
    size_t end = text.size, start;
    while (end > 0 && text.data[end - 1] <= ' ')
        end--;
    for (start = end;
         start > 0 && (text.data[start - 1] == '_' || (unsigned)(text.data[start - 1] - '0') <= 9 ||
                       (unsigned)((text.data[start - 1] | 0x20) - 'a') < 26);)
        start--;
    return (blc_token){.kind = BLC_TOKEN_WORD, .text = {text.data + start, end - start}};
}

/* Under NO_BACKSLASH_ESCAPES the only other spelling of a string is hexadecimal. */
static blc_status write_string_as_hex(rewriter *self, blc_token token)
{
    blc_dialect dialect = self->tokenizer.dialect;
    blc_tokenizer ahead = self->tokenizer;
    blc_token word = last_word(blc_bytes_between(self->tokenizer.start, token.text.data));
    bool after_string =
        word.text.size == 0 && word.text.data > self->tokenizer.start && word.text.data[-1] == '\'';
    if (blc_token_is(word, "COMMENT") || after_string || blc_sql_next(&ahead).kind == BLC_TOKEN_STRING)
        return refuse(self->style, "a string under NO_BACKSLASH_ESCAPES", self->report);

    blc_buffer value = {0};
    blc_token_value(token, dialect, &value);
    const blc_charset *charset = dialect.charset;
    bool is_text = charset && (charset->family != BLC_CHARSET_UTF8 || blc_is_utf8(blc_buffer_bytes(&value)));
    bool national = blc_token_is(word, "N") && word.text.data + 1 == token.text.data;
    cut(self, token.text.data - national, token.text.size + national);
    if (!blc_bytes_start_with(word.text, BLC_LITERAL("_")) && !blc_token_is(word, "BY"))
        blc_buffer_printf(self->out, " _%s", is_text ? charset->name : "binary");
    BLC_ADD(self->out, " ");
    blc_add_hex_literal(self->out, blc_buffer_bytes(&value));
    self->out->failed |= value.failed;
    blc_buffer_free(&value);
    return BLC_OK;
}

/* MySQL's client reads a backslash in double quotes as an escape, even under ANSI_QUOTES. */
static void write_name_in_backticks(rewriter *self, blc_token token)
{
    const uint8_t *end = token.text.data + token.text.size - 1;
    cut(self, token.text.data, token.text.size);
    BLC_ADD(self->out, "`");
    for (const uint8_t *at = token.text.data + 1; at < end;) {
        size_t size = blc_dialect_step(self->tokenizer.dialect, at, end);
        blc_buffer_add(self->out, *at == '`' ? BLC_LITERAL("``") : (blc_bytes){at, size});
        at += *at == '"' ? 2 : size;
    }
    BLC_ADD(self->out, "`");
}

static void mend_comment(rewriter *self, blc_bytes text)
{
    for (const uint8_t *at = text.data; at < text.data + text.size; at++) {
        if (is_fragile(self, at) && *at != '\r') {
            cut(self, at + (*at == '\n'), *at == '\0');
            BLC_ADD(self->out, " ");
        }
    }
}

static blc_status rewrite_piece(rewriter *self, blc_token token)
{
    const uint8_t *at = token.text.data;
    if (token.unclosed)
        return blc_fail(self->report, BLC_CORRUPT, "the statement ends inside a quote or comment");
    if (token.kind == BLC_TOKEN_SYMBOL) {
        self->compound = true;
        if (self->style == BLC_STYLE_OSP && at > self->tokenizer.start && is_fragile(self, at - 1)) {
            cut(self, at, 0);
            BLC_ADD(self->out, " ");
        }
    } else if (token.kind == BLC_TOKEN_COMMENT) {
        self->ends_in_comment = *at != '/' && self->tokenizer.next == self->tokenizer.end;
        mend_comment(self, token.text);
    } else if (token.kind == BLC_TOKEN_STRING) {
        if (self->tokenizer.dialect.sql_mode & BLC_MODE_NO_BACKSLASH_ESCAPES)
            return has_fragile(self, token.text) ? write_string_as_hex(self, token) : BLC_OK;
        if (needs_escapes(self, token.text))
            escape_string(self, token.text);
    } else {
        if (token.kind == BLC_TOKEN_NAME)
            BLC_TRY(blc_check_names(self->style, token.text, "a name", self->report));
        else if (self->style == BLC_STYLE_OSP && has_fragile(self, token.text))
            return refuse(self->style, "the body of a routine", self->report);
        if (*at == '"' && blc_bytes_contain(token.text, BLC_LITERAL("\\")))
            write_name_in_backticks(self, token);
        self->compound |= token.kind == BLC_TOKEN_PROGRAM;
    }
    return BLC_OK;
}

BLC_OUTLINE blc_status rewrite(blc_buffer *out, blc_style style, const blc_event *statement, bool send,
                               blc_report *report)
{
    rewriter self = {.out = out,
                     .style = style,
                     .tokenizer = blc_tokenizer_over(statement->data, statement->session->dialect),
                     .copied = statement->data.data,
                     .report = report};
    size_t start = out->size;
    /* Without controls, only a name in double quotes can need another spelling. */
    bool quotes_matter = statement->session->dialect.sql_mode & BLC_MODE_ANSI_QUOTES ||
                         blc_scan(statement->data, &fragile_controls) < statement->data.size;
    blc_token (*skim)(blc_tokenizer *) = quotes_matter ? blc_sql_skim : blc_sql_skim_past_quotes;
    for (blc_token token; (token = skim(&self.tokenizer)).kind != BLC_TOKEN_END;)
        BLC_TRY(rewrite_piece(&self, token));
    cut(&self, self.tokenizer.end, 0);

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

blc_status blc_add_statement(blc_buffer *out, blc_style style, blc_stamp *stamp, const blc_event *statement,
                             bool send, blc_report *report)
{
    if (statement->context.size > 0)
        blc_add_context(out, style, statement->context);
    if (statement->flags & BLC_HAS_TIMESTAMP)
        blc_add_timestamp(out, style, stamp, statement->time);

    blc_bytes sql = statement->data;
    char *to = blc_buffer_reserve(out, sql.size + sizeof "\n;\n");
    if (!to)
        return blc_fail_memory(report);
    if (send || statement->session->dialect.sql_mode & BLC_MODE_ANSI_QUOTES ||
        blc_scan_copy(to, sql, style == BLC_STYLE_OSP ? &matters_to_osp : &matters_to_client) < sql.size)
        return rewrite(out, style, statement, send, report);
    blc_buffer_commit(out, blc_put_end(to + sql.size, style));
    return BLC_OK;
}

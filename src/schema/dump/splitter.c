#include "schema/dump/splitter.h"

#include <strings.h>

#include "base/cursor.h"
#include "base/limits.h"
#include "input/content.h"

blc_tokenizer blc_splitter_open(const blc_splitter *splitter, blc_bytes text)
{
    blc_tokenizer tokenizer = blc_tokenizer_over(text, splitter->model.dialect);
    tokenizer.server_version = splitter->model.server_version;
    tokenizer.mariadb = splitter->model.mariadb;
    return tokenizer;
}

/* Moves `rest` on to `to`. */
static void pass(blc_splitter *self, blc_cursor *rest, const uint8_t *to)
{
    blc_cursor passed = blc_cursor_over(blc_cursor_take(rest, (size_t)(to - rest->next)));
    for (const uint8_t *end; (end = memchr(passed.next, '\n', passed.left)); self->lines_before++)
        blc_cursor_skip(&passed, (size_t)(end + 1 - passed.next));
}

/* Passes over the rows of an INSERT, which end with the first line that ends in a semicolon. */
static void pass_data(blc_splitter *self, blc_cursor *rest)
{
    while (self->in_data && rest->left > 0) {
        const uint8_t *end = memchr(rest->next, '\n', rest->left);
        blc_bytes line = blc_cursor_take(rest, end ? (size_t)(end - rest->next) : rest->left);
        while (line.size > 0 && line.data[line.size - 1] <= ' ')
            line.size--;
        if (line.size > 0)
            self->last_mark = line.data[line.size - 1];
        if (end) {
            self->in_data = self->last_mark != ';';
            self->last_mark = 0;
            self->lines_before++;
            blc_cursor_skip(rest, 1);
        }
    }
}

/* Steps to the rows of an INSERT, if they start in `rest`. */
static bool enter_data(blc_splitter *self, blc_cursor *rest)
{
    blc_bytes text = blc_cursor_rest(rest);
    if (!self->tidy_inserts || self->delimiter[0] ||
        !(blc_bytes_start_with(text, BLC_LITERAL("INSERT ")) ||
          blc_bytes_start_with(text, BLC_LITERAL("REPLACE "))))
        return false;
    blc_tokenizer tokenizer = blc_splitter_open(self, text);
    for (blc_token token;
         (token = blc_sql_next(&tokenizer)).kind != BLC_TOKEN_END && !blc_token_is_symbol(token, ';');) {
        if (blc_token_is(token, "VALUES")) {
            pass(self, rest, tokenizer.next);
            return self->in_data = true;
        }
    }
    return false;
}

static bool at_delimiter_command(blc_bytes text)
{
    const blc_bytes word = BLC_LITERAL("delimiter");
    return text.size > word.size && text.data[word.size] <= ' ' &&
           strncasecmp((const char *)text.data, (const char *)word.data, word.size) == 0;
}

static blc_status set_delimiter(blc_splitter *self, blc_bytes line)
{
    blc_cursor words = blc_cursor_over(line);
    blc_cursor_skip(&words, sizeof "delimiter" - 1);
    blc_cursor_skip_blanks(&words);
    blc_bytes delimiter = {words.next, 0};
    while (delimiter.size < words.left && delimiter.data[delimiter.size] > ' ')
        delimiter.size++;
    if (delimiter.size == 0 || delimiter.size >= BLC_DELIMITER_SIZE)
        return blc_fail_at(self->report, BLC_CORRUPT, blc_splitter_place(self),
                           "DELIMITER needs from 1 to %d characters", BLC_DELIMITER_SIZE - 1);
    delimiter.size = blc_bytes_equal(delimiter, BLC_LITERAL(";")) ? 0 : delimiter.size;
    *blc_put_bytes(self->delimiter, delimiter) = '\0';
    return BLC_OK;
}

/* The first delimiter outside quotes and comments, or NULL. */
static const uint8_t *find_delimiter(blc_tokenizer *tokenizer, blc_bytes delimiter, bool *unclosed)
{
    bool plain = delimiter.size == 1 && delimiter.data[0] == ';';
    for (;;) {
        const uint8_t *code = tokenizer->next;
        blc_token token = blc_sql_skim(tokenizer);
        *unclosed = token.unclosed;
        if (!plain) {
            /* One that starts in the code may have a semicolon in it. */
            size_t reach = (size_t)(token.text.data - code), left = (size_t)(tokenizer->end - code);
            reach += token.kind == BLC_TOKEN_SYMBOL ? delimiter.size : 0;
            const uint8_t *found = memmem(code, reach < left ? reach : left, delimiter.data, delimiter.size);
            if (found)
                return found;
        } else if (token.kind == BLC_TOKEN_SYMBOL) {
            return token.text.data;
        }
        if (token.kind == BLC_TOKEN_END || token.unclosed)
            return NULL;
    }
}

static blc_status take_statement(blc_splitter *self, blc_cursor *rest, bool last)
{
    blc_tokenizer tokenizer = blc_splitter_open(self, blc_cursor_rest(rest));
    blc_bytes delimiter = blc_bytes_of(self->delimiter[0] ? self->delimiter : ";");
    bool unclosed;
    const uint8_t *end = find_delimiter(&tokenizer, delimiter, &unclosed);
    if (!end && !last)
        return BLC_OK;
    if (!end && unclosed) {
        const char *residue = blc_paste_residue(blc_cursor_rest(rest));
        return blc_fail_at(
            self->report, BLC_TRUNCATED, blc_splitter_place(self),
            "the file ends inside a quote or comment of this statement: it is cut short, or %s%s",
            residue ? "was saved with " : "is not SQL", residue ? residue : "");
    }
    self->unterminated = !end;
    BLC_TRY(self->statement(self->context, blc_bytes_between(rest->next, end ? end : tokenizer.end)));
    pass(self, rest, end ? end + delimiter.size : tokenizer.end);
    return BLC_OK;
}

static blc_status take_aside(blc_splitter *self, blc_cursor *rest, blc_aside aside)
{
    self->after_table |= aside.kind == BLC_ASIDE_TABLE || aside.kind == BLC_ASIDE_ESCAPED_TABLE;
    BLC_TRY(self->aside(self->context, aside));
    pass(self, rest, aside.end);
    return BLC_OK;
}

/* Takes the command, comment or statement at the start of `rest`, if it is whole. */
static blc_status take_unit(blc_splitter *self, blc_cursor *rest, bool last)
{
    blc_bytes text = blc_cursor_rest(rest);
    if (enter_data(self, rest))
        return BLC_OK;
    blc_aside aside = blc_aside_find(text, last, self->after_table);
    if (aside.kind == BLC_ASIDE_POSITION &&
        self->lines_before > 1) /* it is alone in its file, or under a prompt */
        aside.kind = BLC_ASIDE_NONE;
    if (aside.kind != BLC_ASIDE_NONE)
        return aside.kind == BLC_ASIDE_UNFINISHED ? BLC_OK : take_aside(self, rest, aside);
    if (at_delimiter_command(text)) {
        const uint8_t *end = memchr(text.data, '\n', text.size);
        return end || last
                   ? set_delimiter(self, blc_cursor_take(rest, end ? (size_t)(end - text.data) : text.size))
                   : BLC_OK;
    }
    if (text.data[0] == '-' || text.data[0] == '#' || text.data[0] == '/') {
        blc_tokenizer tokenizer = blc_splitter_open(self, text);
        blc_token token = blc_sql_skim(&tokenizer);
        if (token.kind == BLC_TOKEN_COMMENT && token.text.data == text.data && !token.unclosed) {
            if (tokenizer.next == tokenizer.end && !last)
                return BLC_OK;
            BLC_TRY(self->comment(self->context, token.text));
            pass(self, rest, tokenizer.next);
            return BLC_OK;
        }
    }
    return take_statement(self, rest, last);
}

static blc_status take_units(blc_splitter *self, blc_cursor *rest, bool last)
{
    for (size_t left = SIZE_MAX; rest->left > 0 && rest->left < left;) {
        left = rest->left;
        if (self->in_data)
            pass_data(self, rest);
        else if (blc_cursor_peek(rest) <= ' ')
            self->lines_before += blc_cursor_u8(rest) == '\n';
        else if (!BLC_ACCEPT(rest, "\xef\xbb\xbf")) /* a byte order mark */
            BLC_TRY(take_unit(self, rest, last));
    }
    return BLC_OK;
}

blc_status blc_splitter_take(blc_splitter *self, blc_bytes block)
{
    blc_buffer *pending = &self->pending;
    bool joined = pending->size > 0;
    self->size += block.size;
    if (joined) {
        blc_buffer_add(pending, block);
        BLC_TRY(blc_buffer_status(pending, self->report));
        if (pending->size < self->retry_size)
            return BLC_OK;
    }
    blc_cursor rest = blc_cursor_over(joined ? blc_buffer_bytes(pending) : block);
    BLC_TRY(take_units(self, &rest, false));
    if (rest.left > BLC_MAX_EVENT_SIZE)
        return blc_fail_at(self->report, BLC_LIMIT, blc_splitter_place(self),
                           "this statement is over 2 GiB long");
    if (joined)
        memmove(pending->data, rest.next, pending->size = rest.left);
    else
        blc_buffer_add(pending, blc_cursor_rest(&rest));
    /* So that a long statement is not read again for each of its blocks. */
    self->retry_size = rest.left < BLC_MAX_EVENT_SIZE / 2 ? rest.left * 2 : BLC_MAX_EVENT_SIZE + 1;
    return blc_buffer_status(pending, self->report);
}

blc_status blc_splitter_finish(blc_splitter *self)
{
    blc_cursor rest = blc_cursor_over(blc_buffer_bytes(&self->pending));
    BLC_TRY(take_units(self, &rest, true));
    if (self->in_data && self->last_mark != ';')
        return blc_fail_at(self->report, BLC_TRUNCATED, blc_splitter_place(self),
                           "the dump is cut short inside an INSERT");
    return BLC_OK;
}

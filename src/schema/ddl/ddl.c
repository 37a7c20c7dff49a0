#include "schema/ddl/ddl.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/cursor.h"
#include "base/utf8.h"
#include "event/session.h"

bool blc_workspace_clear(blc_workspace *space)
{
    enum { KEPT_SIZE = 1 << 20 };
    bool sound =
        !space->out_of_memory && !space->value.failed && !space->transcoded.failed && !space->text.failed;
    blc_release(space->arena);
    space->arena = NULL;
    memset(space->first_bytes, 0, space->first_used);
    space->first_used = 0;
    space->out_of_memory = false;
    blc_buffer_reset(&space->value, KEPT_SIZE);
    blc_buffer_reset(&space->transcoded, KEPT_SIZE);
    blc_buffer_reset(&space->text, KEPT_SIZE);
    return sound;
}

void blc_workspace_free(blc_workspace *space)
{
    blc_release(space->arena);
    blc_transcoder_free(&space->transcoder);
    blc_buffer_free(&space->value);
    blc_buffer_free(&space->transcoded);
    blc_buffer_free(&space->text);
}

void *blc_workspace_allocate(blc_workspace *space, size_t count, size_t size)
{
    size_t bytes;
    if (!__builtin_mul_overflow(count, size, &bytes) &&
        bytes <= sizeof space->first_bytes - space->first_used) {
        void *memory = space->first_bytes + space->first_used;
        space->first_used += (bytes + 7) / 8 * 8;
        return memory;
    }
    if (!space->arena)
        space->arena = blc_object_new(sizeof *space->arena, NULL);
    void *memory = space->arena ? blc_object_allocate(space->arena, count, size) : NULL;
    space->out_of_memory |= !memory;
    return memory;
}

const char *blc_workspace_copy(blc_workspace *space, blc_bytes bytes)
{
    char *copy = blc_workspace_allocate(space, bytes.size + 1, 1);
    if (!copy)
        return "";
    blc_put_bytes(copy, bytes);
    return copy;
}

const char *blc_workspace_printf(blc_workspace *space, const char *format, ...)
{
    char text[BLC_MESSAGE_SIZE / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return blc_workspace_copy(space, blc_bytes_of(text));
}

bool blc_workspace_grow(blc_workspace *space, void *items, size_t *capacity, size_t item_size)
{
    size_t larger = *capacity ? *capacity * 2 : 2;
    void *old, *grown = blc_workspace_allocate(space, larger, item_size);
    if (!grown)
        return false;
    memcpy(&old, items, sizeof old);
    blc_put_bytes(grown, (blc_bytes){old, *capacity * item_size});
    memcpy(items, &grown, sizeof grown);
    *capacity = larger;
    return true;
}

blc_ddl blc_ddl_over(blc_workspace *space, blc_tokenizer tokenizer, const char *database)
{
    blc_ddl ddl = {.space = space, .tokenizer = tokenizer, .database = database};
    blc_ddl_take(&ddl);
    return ddl;
}

void blc_ddl_advance(blc_ddl *ddl)
{
    blc_sql_read(&ddl->tokenizer, &ddl->token);
}

void blc_ddl_object(blc_ddl *ddl, const char *problem)
{
    if (!ddl->problem)
        ddl->problem = problem;
}

void blc_ddl_unexpected(blc_ddl *ddl)
{
    char shown[48];
    if (ddl->problem)
        return;
    blc_utf8_mask(shown, sizeof shown, ddl->token.text);
    ddl->problem = blc_ddl_at_end(ddl) ? "it ends too soon"
                                       : blc_workspace_printf(ddl->space, "'%s' is not understood", shown);
}

bool blc_ddl_at_any(const blc_ddl *ddl, const char *const *words)
{
    for (; *words; words++)
        if (blc_token_is(ddl->token, *words))
            return true;
    return false;
}

void blc_ddl_expect_symbol(blc_ddl *ddl, char symbol)
{
    if (!blc_ddl_accept_symbol(ddl, symbol))
        blc_ddl_unexpected(ddl);
}

const uint8_t *blc_ddl_skip(blc_ddl *ddl)
{
    size_t depth = 0;
    blc_token token;
    do {
        if (ddl->token.kind == BLC_TOKEN_END || ddl->token.unclosed)
            blc_ddl_unexpected(ddl);
        token = blc_ddl_take(ddl);
        depth += blc_token_is_symbol(token, '(');
        depth -= depth > 0 && blc_token_is_symbol(token, ')');
    } while (depth > 0 && token.kind != BLC_TOKEN_END);
    return token.text.data + token.text.size;
}

void blc_ddl_skip_to_separator(blc_ddl *ddl)
{
    while (!blc_ddl_at_separator(ddl))
        blc_ddl_skip(ddl);
}

bool blc_ddl_accept_condition(blc_ddl *ddl)
{
    if (!blc_ddl_accept(ddl, "IF"))
        return false;
    blc_ddl_accept(ddl, "NOT");
    return blc_ddl_accept(ddl, "EXISTS");
}

bool blc_ddl_value(blc_ddl *ddl, blc_bytes *value)
{
    blc_workspace *space = ddl->space;
    blc_dialect dialect = ddl->tokenizer.dialect;
    blc_token token = blc_ddl_take(ddl);
    if (BLC_LIKELY(blc_token_plain_value(token, value)))
        return true;
    space->value.size = 0;
    blc_token_value(token, dialect, &space->value);
    blc_bytes written = *value = blc_buffer_bytes(&space->value);
    if (blc_is_ascii(written))
        return true;
    bool raw = dialect.charset && dialect.charset->family == BLC_CHARSET_BINARY;
    if (!ddl->garbled &&
        blc_transcode(&space->transcoder, raw ? NULL : dialect.charset, written, &space->transcoded, value))
        return true;
    *value = BLC_LITERAL("?");
    return false;
}

const char *blc_ddl_string(blc_ddl *ddl)
{
    blc_bytes value;
    blc_ddl_value(ddl, &value);
    return blc_workspace_copy(ddl->space, value);
}

const char *blc_ddl_name(blc_ddl *ddl)
{
    blc_bytes name;
    if (ddl->token.kind != BLC_TOKEN_WORD && ddl->token.kind != BLC_TOKEN_NAME)
        blc_ddl_unexpected(ddl);
    else if (!blc_ddl_value(ddl, &name))
        blc_ddl_object(ddl, ddl->garbled ? "PowerShell has garbled a name that is not ASCII"
                                         : "a name is not text in the client's character set");
    else if (name.size >= BLC_NAME_SIZE || memchr(name.data, '\0', name.size))
        blc_ddl_object(ddl, "a name is one that no server accepts");
    else
        return blc_workspace_copy(ddl->space, name);
    return "";
}

const char *blc_ddl_column_name(blc_ddl *ddl)
{
    const char *name = blc_ddl_at_symbol(ddl, '.') ? "" : blc_ddl_name(ddl);
    while (blc_ddl_accept_symbol(ddl, '.'))
        name = blc_ddl_name(ddl);
    return name;
}

blc_qualified blc_ddl_table_name(blc_ddl *ddl, const char *default_database)
{
    blc_ddl_accept_symbol(ddl, '.');
    blc_qualified table = {default_database, blc_ddl_name(ddl)};
    if (blc_ddl_accept_symbol(ddl, '.'))
        table = (blc_qualified){table.name, blc_ddl_name(ddl)};
    ddl->lost_table |= ddl->problem && (!*table.name || (!*table.database && *default_database));
    return table;
}

uint64_t blc_ddl_number(blc_ddl *ddl)
{
    blc_cursor digits = blc_cursor_over(ddl->token.text);
    uint64_t number = 0;
    if (blc_cursor_number(&digits, &number) && digits.left == 0)
        blc_ddl_take(ddl);
    else
        blc_ddl_unexpected(ddl);
    return number;
}

void blc_ddl_add_string(blc_buffer *out, blc_bytes text)
{
    static const char special[] = "\0\n\r\x1a\\", letters[] = "0nrZ\\";
    blc_buffer_add_byte(out, '\'');
    for (size_t i = 0; i < text.size; i++) {
        const char *found = memchr(special, text.data[i], sizeof special - 1);
        if (found || text.data[i] == '\'')
            blc_buffer_add_byte(out, found ? '\\' : '\'');
        blc_buffer_add_byte(out, found ? (uint8_t)letters[found - special] : text.data[i]);
    }
    blc_buffer_add_byte(out, '\'');
}

const char *blc_ddl_respell(blc_ddl *ddl, const uint8_t *start, const uint8_t *end)
{
    blc_buffer *out = &ddl->space->text;
    blc_ddl part = *ddl;
    part.tokenizer.next = start;
    part.tokenizer.end = end;
    /* Any "*" "/" outside quotes can only be the end of a version comment. */
    part.tokenizer.in_version_comment = true;
    out->size = 0;
    for (blc_ddl_take(&part); part.token.kind != BLC_TOKEN_END;) {
        blc_token token = part.token;
        blc_bytes value;
        if (token.text.data > start)
            blc_buffer_add_byte(out, ' ');
        start = token.text.data + token.text.size;
        blc_ddl_value(&part, &value);
        if (token.kind == BLC_TOKEN_NAME)
            blc_sql_add_name(out, value);
        else if (token.kind == BLC_TOKEN_STRING)
            blc_ddl_add_string(out, value);
        else if (token.kind == BLC_TOKEN_PROGRAM || blc_token_is_symbol(token, ';') ||
                 (token.kind == BLC_TOKEN_SYMBOL && value.data[0] == '\\'))
            blc_ddl_object(ddl, "an expression is not understood");
        else
            blc_buffer_add(out, value);
    }
    if (ddl->problem || blc_bytes_contain(blc_buffer_bytes(out), BLC_LITERAL("\0")))
        return "(0)";
    return blc_workspace_copy(ddl->space, blc_buffer_bytes(out));
}

const char *blc_ddl_expression(blc_ddl *ddl)
{
    const uint8_t *start = ddl->token.text.data;
    if (blc_ddl_at_symbol(ddl, '('))
        return blc_ddl_respell(ddl, start, blc_ddl_skip(ddl));
    blc_ddl_unexpected(ddl);
    return "(0)";
}

bool blc_ddl_accept_charset(blc_ddl *ddl, blc_charset_choice *choice)
{
    bool collation = blc_ddl_accept(ddl, "COLLATE");
    if (!collation && !blc_ddl_accept(ddl, "CHARSET") && !blc_ddl_accept_pair(ddl, "CHARACTER", "SET") &&
        !blc_ddl_accept_pair(ddl, "CHAR", "SET"))
        return false;
    blc_ddl_accept_symbol(ddl, '=');
    if (blc_ddl_accept(ddl, "DEFAULT")) {
        if (!collation && !choice->given)
            *choice = (blc_charset_choice){.given = true, .is_default = true};
        return true;
    }
    blc_bytes name;
    blc_ddl_value(ddl, &name);
    blc_cursor words = blc_cursor_over(name);
    /* A collation's name starts with that of its character set, but for MariaDB's that suit several. */
    blc_bytes first = blc_cursor_until(&words, '_');
    if (first.size < 3 || strncasecmp((const char *)first.data, "uca", 3) != 0)
        *choice = (blc_charset_choice){.given = true, .charset = blc_charset_by_name(first)};
    return true;
}

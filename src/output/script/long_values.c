#include "output/script/long_values.h"

#include "output/script/checks.h"
#include "sql/token.h"

/* A literal is at most twice as long as its value, so a quarter of it fits where the value does. So few
 * pieces also keep the server's copying linear. */
enum { LONG_LITERAL = 8 << 10, MOST_PIECES = 4 };

#define VARIABLE "@binlogconv_value%zu"

typedef struct literal {
    blc_bytes introducer; /* X, _binary or nothing */
    blc_bytes text;       /* between the quotes */
} literal;

/* The first `size` bytes or a few more, so that no escape, character or pair of digits is cut. */
static blc_bytes first_piece(literal value, size_t size)
{
    blc_bytes text = value.text;
    size += size % 2;
    if (size >= text.size)
        return text;
    size_t backslashes = 0;
    while (backslashes < size && text.data[size - 1 - backslashes] == '\\')
        backslashes++;
    size += backslashes % 2;
    for (size_t more = 3; more > 0 && size < text.size && (text.data[size] & 0xc0) == 0x80; more--)
        size++;
    return (blc_bytes){text.data, size};
}

static void set_variable(blc_buffer *out, blc_style style, size_t number, literal value)
{
    size_t size = value.text.size / MOST_PIECES + 1;
    for (bool first = true; value.text.size > 0; first = false) {
        blc_bytes piece = first_piece(value, size > BLC_PACKET_PART ? size : BLC_PACKET_PART);
        value.text = (blc_bytes){piece.data + piece.size, value.text.size - piece.size};
        blc_buffer_printf(out, "SET " VARIABLE "=CONCAT(", number);
        if (!first)
            blc_buffer_printf(out, VARIABLE ",", number);
        blc_buffer_add(out, value.introducer);
        BLC_ADD(out, "'");
        blc_buffer_add(out, piece);
        BLC_ADD(out, "')");
        blc_add_send(out, style);
    }
}

/* Past the server's limit CONCAT gives NULL, with no more than a warning. */
static void check_variables(blc_buffer *out, blc_style style, size_t count)
{
    blc_check_open(out);
    for (size_t number = 1; number <= count; number++)
        blc_buffer_printf(out, "%s" VARIABLE " IS NOT NULL", number > 1 ? " AND " : "", number);
    blc_check_close(out, style, BLC_LITERAL("a value is longer than max_allowed_packet: raise that"));
}

void blc_split_long_values(blc_buffer *out, blc_style style, size_t start, blc_bytes after_check)
{
    blc_buffer statements = {0}, rest = {0};
    blc_buffer_add(&statements, (blc_bytes){(const uint8_t *)out->data + start, out->size - start});
    out->size = start;
    blc_tokenizer tokenizer = blc_tokenizer_over(blc_buffer_bytes(&statements), (blc_dialect){0});
    const uint8_t *copied = tokenizer.start;
    size_t count = 0;
    for (blc_token token, last = {0}; (token = blc_sql_next(&tokenizer)).kind != BLC_TOKEN_END;
         last = token) {
        /* An introducer that stands apart gives a value inside JSON its type, which a variable would lose. */
        if (token.kind != BLC_TOKEN_STRING || token.text.size < LONG_LITERAL ||
            blc_bytes_end_with(blc_bytes_between(copied, token.text.data), BLC_LITERAL("_binary X")))
            continue;
        bool introduced = last.kind == BLC_TOKEN_WORD && last.text.data + last.text.size == token.text.data;
        literal value = {introduced ? last.text : (blc_bytes){token.text.data, 0},
                         {token.text.data + 1, token.text.size - 2}};
        set_variable(out, style, ++count, value);
        blc_buffer_add(&rest, blc_bytes_between(copied, value.introducer.data));
        blc_buffer_printf(&rest, VARIABLE, count);
        copied = token.text.data + token.text.size;
    }
    if (count > 0) {
        check_variables(out, style, count);
        blc_buffer_add(out, after_check);
    }
    blc_buffer_add(out, blc_buffer_bytes(&rest));
    blc_buffer_add(out, blc_bytes_between(copied, tokenizer.end));
    out->failed |= statements.failed || rest.failed;
    blc_buffer_free(&statements);
    blc_buffer_free(&rest);
}

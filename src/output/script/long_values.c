#include "output/script/long_values.h"

#include "output/script/checks.h"
#include "sql/token.h"

/* A literal is at most twice as long as its value, so a quarter of it fits where the value does. So few
 * pieces also keep the server's copying linear. */
enum { LONG_LITERAL = 8 << 10, MOST_PIECES = 4 };

#define VARIABLE "@binlogconv_value%zu"

typedef struct literal {
    const char *introducer; /* X, _binary or nothing */
    blc_bytes text;         /* between the quotes */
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

/* The value lies in `out`, past its end. */
static void set_variable(blc_buffer *out, blc_style style, size_t number, literal value)
{
    size_t size = value.text.size / MOST_PIECES + 1;
    for (bool first = true; value.text.size > 0; first = false) {
        blc_bytes piece = first_piece(value, size > BLC_PACKET_PART ? size : BLC_PACKET_PART);
        value.text = (blc_bytes){piece.data + piece.size, value.text.size - piece.size};
        blc_buffer_printf(out, "SET " VARIABLE "=CONCAT(", number);
        if (!first)
            blc_buffer_printf(out, VARIABLE ",", number);
        blc_buffer_add_text(out, value.introducer);
        BLC_ADD(out, "'");
        memmove(out->data + out->size, piece.data, piece.size);
        out->size += piece.size;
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
    /* A value may take a gigabyte, so there is no second copy. The statements move up by more than the words
     * around all pieces take, and what is written never catches up with what is still to be read. */
    enum { WORDS_OF_A_PIECE = 128, ROOM_TO_APPEND = 4 << 10 };
    size_t size = out->size - start, gap = (size / LONG_LITERAL + 2) * WORDS_OF_A_PIECE;
    if (out->failed || !blc_buffer_reserve(out, gap + ROOM_TO_APPEND)) /* so that it stays where it is */
        return;
    blc_bytes statements = {memmove(out->data + start + gap, out->data + start, size), size};
    blc_buffer rest = {0};
    out->size = start;
    blc_tokenizer tokenizer = blc_tokenizer_over(statements, (blc_dialect){0});
    const uint8_t *copied = tokenizer.start;
    size_t count = 0;
    for (blc_token token, last = {0}; (token = blc_sql_next(&tokenizer)).kind != BLC_TOKEN_END;
         last = token) {
        /* An introducer that stands apart gives a value inside JSON its type, which a variable would lose. */
        if (token.kind != BLC_TOKEN_STRING || token.text.size < LONG_LITERAL ||
            blc_bytes_end_with(blc_bytes_between(copied, token.text.data), BLC_LITERAL("_binary X")))
            continue;
        bool introduced = last.kind == BLC_TOKEN_WORD && last.text.data + last.text.size == token.text.data;
        blc_buffer_add(&rest, blc_bytes_between(copied, introduced ? last.text.data : token.text.data));
        blc_buffer_printf(&rest, VARIABLE, ++count);
        literal value = {!introduced               ? ""
                         : blc_token_is(last, "X") ? "X"
                                                   : "_binary",
                         {token.text.data + 1, token.text.size - 2}};
        set_variable(out, style, count, value);
        copied = token.text.data + token.text.size;
    }
    blc_buffer_add(&rest, blc_bytes_between(copied, tokenizer.end));
    if (count > 0) {
        check_variables(out, style, count);
        blc_buffer_add(out, after_check);
    }
    blc_buffer_add(out, blc_buffer_bytes(&rest));
    out->failed |= rest.failed;
    blc_buffer_free(&rest);
}

/* Splitting text into lines, and finding where a statement ends. Nothing is copied. */
#ifndef BLC_TEXT_LINES_LEXER_H
#define BLC_TEXT_LINES_LEXER_H

#include "base/cursor.h"
#include "base/scan.h"
#include "sql/token.h"
#include "text/lines/echo.h"

#define BLC_TERMINATOR BLC_LITERAL("/*!*/;")

typedef struct blc_line {
    blc_bytes text;       /* without the blanks and the line break at its end */
    const uint8_t *after; /* the start of the next line */
    uint64_t number;      /* of the last, if several are joined */
} blc_line;

/* How the tool that printed the text ends a statement. */
typedef enum blc_ending {
    BLC_ENDING_UNKNOWN,   /* the terminator, after the statement or on the next line */
    BLC_ENDING_OWN_LINE,  /* the terminator on a line of its own, as since MySQL 5.0.50 */
    BLC_ENDING_SEMICOLON, /* a bare semicolon, as in early MySQL 5.0 */
} blc_ending;

typedef struct blc_lexer {
    const uint8_t *next, *end;
    uint64_t line; /* the number of the line at `next` */
    bool last;     /* no more text follows `end` */
    bool starved;  /* the unit at `next` goes on past `end` */
    blc_ending ending;

    /* Where some lines end, counted from the start of the first. */
    const uint8_t *indexed;
    uint64_t indexed_line;
    size_t break_count;
    uint16_t breaks[BLC_BREAKS_ROOM];
} blc_lexer;

static inline void blc_lexer_start(blc_lexer *lexer, blc_bytes text, bool last)
{
    lexer->next = text.data;
    lexer->end = text.data + text.size;
    lexer->last = last;
    lexer->starved = false;
    lexer->break_count = 0;
}

/* Indexes the lines from the one with this start and number on. Returns its LF, or NULL. */
const uint8_t *blc_lexer_index(blc_lexer *lexer, const uint8_t *from, uint64_t number);

/* The line that starts at `from`. False if there is none, or if more of it may come. */
BLC_INLINE bool blc_lexer_line_at(blc_lexer *lexer, const uint8_t *from, uint64_t number, blc_line *line)
{
    uint64_t index = number - lexer->indexed_line;
    const uint8_t *stop;
    if (BLC_LIKELY(index < lexer->break_count))
        line->after = (stop = lexer->indexed + lexer->breaks[index]) + 1;
    else if ((stop = blc_lexer_index(lexer, from, number)))
        line->after = stop + 1;
    else if (lexer->last && from < lexer->end)
        line->after = stop = lexer->end;
    else
        return false;
    line->text = blc_bytes_between(from, stop);
    while (BLC_LIKELY(line->text.size > 0) && BLC_UNLIKELY(from[line->text.size - 1] - 1U < ' '))
        line->text.size--;
    line->number = number;
    return true;
}

BLC_INLINE bool blc_lexer_peek(blc_lexer *lexer, blc_line *line)
{
    return blc_lexer_line_at(lexer, lexer->next, lexer->line, line);
}

BLC_INLINE bool blc_lexer_line_after(blc_lexer *lexer, const blc_line *line, blc_line *sequel)
{
    return blc_lexer_line_at(lexer, line->after, line->number + 1, sequel);
}

/* Steps over `line`, which is the next. */
BLC_INLINE void blc_lexer_pass(blc_lexer *lexer, const blc_line *line)
{
    lexer->next = line->after;
    lexer->line = line->number + 1;
}

/* Steps over the next line if it is the one, with its line break, that `echo` has kept. */
BLC_INLINE bool blc_lexer_accept_echo(blc_lexer *lexer, const blc_echo *echo)
{
    if (!blc_echo_starts(echo, blc_bytes_between(lexer->next, lexer->end)))
        return false;
    lexer->next += echo->size;
    lexer->line++;
    return true;
}

/* Whether the line has its line break, which only the last of an input can lack. */
static inline bool blc_line_is_whole(const blc_line *line)
{
    return line->after[-1] == '\n';
}

/* The line without its line break, but with any blanks before that. */
blc_bytes blc_line_contents(const blc_line *line);

/* Takes the terminator off the end of a one-line command. False if it has none. */
BLC_INLINE bool blc_lexer_command(const blc_lexer *lexer, blc_bytes *text)
{
    size_t size = blc_bytes_end_with(*text, BLC_TERMINATOR) ? BLC_TERMINATOR.size
                  : lexer->ending == BLC_ENDING_SEMICOLON && blc_bytes_end_with(*text, BLC_LITERAL(";")) ? 1
                                                                                                         : 0;
    text->size -= size;
    return size > 0;
}

/* What is known about a statement before it is read. */
typedef struct blc_statement_rules {
    blc_dialect dialect;
    uint64_t longest; /* the size of its event; 0 if that is not known */
    bool is_command;  /* mysqlbinlog's own, so that its terminator is on its last line */
} blc_statement_rules;

typedef enum blc_span_outcome {
    BLC_SPAN_WHOLE,
    BLC_SPAN_UNFINISHED, /* the text ends first */
    BLC_SPAN_OVERLONG,   /* it passes a terminator, and then the end of its event */
} blc_span_outcome;

typedef struct blc_span {
    size_t size;          /* without its terminator */
    const uint8_t *after; /* the start of the next line */
    uint64_t lines;
    bool has_crlf;           /* it has several lines, and the text was saved with CR LF */
    blc_token_kind unclosed; /* if it is not whole: the kind of token that hid a terminator, if one did */
} blc_span;

/* Skims up to `stop`. Returns the token that is open there, or BLC_TOKEN_END; a comment that runs to the end
 * of its line counts as open. The tokenizer is left before that token. */
BLC_INLINE blc_token blc_skim_to(blc_tokenizer *tokenizer, const uint8_t *stop)
{
    tokenizer->end = stop;
    blc_token token;
    do
        token = blc_sql_skim_past_quotes(tokenizer);
    while (BLC_UNLIKELY(tokenizer->next < stop));
    if (BLC_LIKELY(!token.unclosed && (token.kind != BLC_TOKEN_COMMENT || token.text.data[0] == '/')))
        return (blc_token){.kind = BLC_TOKEN_END};
    tokenizer->next = token.text.data;
    return token;
}

/* Steps over `line`, which is the next, and a terminator below it, if that leaves nothing to be judged. */
BLC_INLINE bool blc_lexer_accept_statement(blc_lexer *lexer, const blc_line *line, blc_dialect dialect)
{
    const uint8_t *stop = line->text.data + line->text.size;
    blc_cursor rest = blc_cursor_over(blc_bytes_between(stop, lexer->end));
    if (line->text.size == 0 || stop[-1] == ';' || !BLC_ACCEPT(&rest, "\n/*!*/;\n"))
        return false;
    blc_tokenizer tokenizer = blc_tokenizer_over(line->text, dialect);
    if (!blc_bytes_equal(line->text, BLC_LITERAL("BEGIN")) &&
        blc_skim_to(&tokenizer, stop).kind != BLC_TOKEN_END)
        return false;
    lexer->next = rest.next;
    lexer->line += 2;
    lexer->ending = BLC_ENDING_OWN_LINE;
    return true;
}

/* Finds the end of the statement whose first line is `first`, the next line. */
blc_span_outcome blc_lexer_find_statement(blc_lexer *lexer, const blc_line *first,
                                          const blc_statement_rules *rules, blc_span *span);

/* Appends `text` with LF for each CR LF. */
void blc_add_without_crlf(blc_buffer *out, blc_bytes text);

#endif

/* Splitting text into lines, and finding where a statement ends. Nothing is copied. */
#ifndef BLC_TEXT_LEXER_H
#define BLC_TEXT_LEXER_H

#include "base/cursor.h"
#include "sql/token.h"

#define BLC_TERMINATOR BLC_LITERAL("/*!*/;")

typedef struct blc_line {
    blc_bytes text;       /* without the blanks and the line break at its end */
    const uint8_t *after; /* the start of the next line */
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
} blc_lexer;

/* The line that starts at `from`. False if there is none, or if more of it may come. */
BLC_INLINE bool blc_lexer_line_at(const blc_lexer *lexer, const uint8_t *from, blc_line *line)
{
    const uint8_t *stop = memchr(from, '\n', (size_t)(lexer->end - from));
    if (BLC_LIKELY(stop))
        line->after = stop + 1;
    else if (lexer->last && from < lexer->end)
        line->after = stop = lexer->end;
    else
        return false;
    while (stop > from && BLC_UNLIKELY(stop[-1] <= ' '))
        stop--;
    line->text = blc_bytes_between(from, stop);
    return true;
}

/* Steps over `line`, which is the next. */
BLC_INLINE void blc_lexer_pass(blc_lexer *lexer, const blc_line *line)
{
    lexer->next = line->after;
    lexer->line++;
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
    blc_bytes text;       /* without its terminator */
    const uint8_t *after; /* the start of the next line */
    uint64_t lines;
    bool has_crlf;           /* it has several lines, and the text was saved with CR LF */
    blc_token_kind unclosed; /* if it is not whole: the kind of token that hid a terminator, if one did */
} blc_span;

/* Finds the end of the statement whose first line is `first`, the next line. */
blc_span_outcome blc_lexer_find_statement(blc_lexer *lexer, const blc_line *first,
                                          const blc_statement_rules *rules, blc_span *span);

/* Appends `text` with LF for each CR LF. */
void blc_add_without_crlf(blc_buffer *out, blc_bytes text);

#endif

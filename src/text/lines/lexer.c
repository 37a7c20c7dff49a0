#include "text/lines/lexer.h"

const uint8_t *blc_lexer_index(blc_lexer *lexer, const uint8_t *from, uint64_t number)
{
    blc_bytes rest = blc_bytes_between(from, lexer->end);
    lexer->indexed = from;
    lexer->indexed_line = number;
    lexer->break_count = blc_scan_breaks(rest, lexer->breaks);
    return lexer->break_count > 0 ? from + lexer->breaks[0] : memchr(rest.data, '\n', rest.size);
}

blc_bytes blc_line_contents(const blc_line *line)
{
    const uint8_t *stop = line->after - blc_line_is_whole(line);
    return blc_bytes_between(line->text.data, stop - (stop > line->text.data && stop[-1] == '\r'));
}

typedef enum verdict { GOES_ON, ENDS, UNDECIDED } verdict;

/* A terminator that shares its line with other text ends a statement only where an event follows. */
static verdict judge_by_sequel(blc_lexer *lexer, const blc_line *line)
{
    blc_line sequel;
    if (!blc_lexer_line_after(lexer, line, &sequel))
        return lexer->last ? ENDS : UNDECIDED;
    return blc_bytes_start_with(sequel.text, BLC_LITERAL("# at ")) ||
                   blc_bytes_start_with(sequel.text, BLC_LITERAL("# file_id: ")) ||
                   blc_bytes_equal(sequel.text, BLC_LITERAL("DELIMITER ;")) ||
                   blc_bytes_equal(sequel.text, BLC_LITERAL("# End of log file"))
               ? ENDS
               : GOES_ON;
}

static bool ends_in_crlf(const blc_line *line, const uint8_t *start)
{
    const uint8_t *line_end = blc_line_is_whole(line) ? line->after : line->text.data;
    return line_end - start >= 2 && line_end[-2] == '\r';
}

blc_span_outcome blc_lexer_find_statement(blc_lexer *lexer, const blc_line *first,
                                          const blc_statement_rules *rules, blc_span *span)
{
    const uint8_t *start = first->text.data;
    blc_tokenizer tokenizer = blc_tokenizer_over((blc_bytes){start, 0}, rules->dialect);
    blc_line line = *first;
    bool doubtful = false;
    *span = (blc_span){.unclosed = BLC_TOKEN_END};
    do {
        span->lines++;
        blc_bytes before = line.text;
        if (!blc_lexer_command(lexer, &before))
            continue;
        const uint8_t *stop = before.data + before.size;
        bool own_line = before.size == 0 && line.text.size > 1;
        bool is_usual = own_line || rules->is_command || lexer->ending == BLC_ENDING_UNKNOWN;
        doubtful |= !is_usual;
        if (BLC_UNLIKELY(doubtful) && rules->longest > 0 &&
            (uint64_t)(stop - start) > rules->longest + span->lines)
            return BLC_SPAN_OVERLONG;
        if (stop < tokenizer.next) /* within a token that has been skimmed */
            continue;

        blc_token open = blc_skim_to(&tokenizer, stop);
        verdict found =
            open.kind == BLC_TOKEN_END && is_usual ? ENDS
            : open.unclosed || (open.kind == BLC_TOKEN_COMMENT && lexer->ending == BLC_ENDING_OWN_LINE)
                ? GOES_ON
                : judge_by_sequel(lexer, &line);
        if (BLC_LIKELY(found == ENDS)) {
            bool crlf = span->lines > 1 && ends_in_crlf(&line, start);
            if (own_line && stop > start) {
                stop -= 1 + (crlf && stop - start >= 2 && stop[-2] == '\r');
                lexer->ending = BLC_ENDING_OWN_LINE;
            }
            span->size = (size_t)(stop - start);
            span->after = line.after;
            span->has_crlf = crlf && span->lines > 1U + own_line;
            return BLC_SPAN_WHOLE;
        }
        if (found == UNDECIDED)
            break;
        doubtful = true;
        if (open.kind != BLC_TOKEN_END) {
            span->unclosed = open.unclosed ? open.kind : span->unclosed;
            tokenizer.end = lexer->end;
            (void)blc_sql_skim(&tokenizer);
        }
    } while (blc_lexer_line_after(lexer, &line, &line));

    if (lexer->last) {
        blc_token open = blc_skim_to(&tokenizer, lexer->end);
        span->unclosed = open.unclosed ? open.kind : span->unclosed;
    }
    return BLC_SPAN_UNFINISHED;
}

void blc_add_without_crlf(blc_buffer *out, blc_bytes text)
{
    for (blc_cursor cursor = blc_cursor_over(text); cursor.left > 0;) {
        blc_bytes line = blc_cursor_until(&cursor, '\n');
        bool whole = cursor.next[-1] == '\n';
        line.size -= whole && blc_bytes_end_with(line, BLC_LITERAL("\r"));
        blc_buffer_add(out, line);
        if (whole)
            blc_buffer_add_byte(out, '\n');
    }
}

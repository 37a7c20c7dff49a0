#include "text/lines/assembler.h"

bool blc_assembler_init(blc_assembler *self, blc_event_sink sink, blc_definitions definitions,
                        blc_report *report)
{
    self->report = self->logs.report = report;
    self->logs.sink = sink;
    self->row_events.logs = &self->logs;
    self->logs.decoder = blc_decoder_new(sink, &self->commands.tracker, report);
    self->verbose = blc_verbose_new(&self->row_events, &self->commands.tracker.settings, definitions);
    return self->logs.decoder && self->verbose;
}

void blc_assembler_free(blc_assembler *self)
{
    blc_verbose_free(self->verbose);
    blc_decoder_free(self->logs.decoder);
    blc_row_events_free(&self->row_events);
    blc_text_logs_free(&self->logs);
    blc_commands_free(&self->commands);
    blc_buffer_free(&self->scratch);
}

/* Whether the last line of an input, which lacks its line break, is a whole header all the same. */
static bool is_final_tail(blc_bytes tail)
{
    return blc_bytes_equal(tail, BLC_LITERAL("Stop")) || (blc_bytes_start_with(tail, BLC_LITERAL("Rotate")) &&
                                                          blc_bytes_end_with(tail, BLC_LITERAL(" pos: 4")));
}

/* The lines between the header of MySQL's GTID event and the GTID, of which every transaction has several. */
BLC_INLINE bool is_gtid_bookkeeping(blc_bytes line)
{
    blc_cursor cursor = blc_cursor_over(line);
    return BLC_ACCEPT(&cursor, "/*!") || BLC_ACCEPT(&cursor, "# original") ||
           BLC_ACCEPT(&cursor, "# immediate");
}

static void pass_gtid_bookkeeping(blc_lexer *lexer)
{
    for (blc_line line; blc_lexer_peek(lexer, &line) && is_gtid_bookkeeping(line.text);)
        blc_lexer_pass(lexer, &line);
}

BLC_INLINE blc_status take_header(blc_assembler *self, const blc_line *line, blc_bytes tail,
                                  uint64_t previous_line)
{
    if (BLC_UNLIKELY(self->expected >= BLC_EXPECT_EVENT))
        BLC_TRY(blc_assembler_interrupt(self, previous_line));
    self->has_preamble = self->short_form = false;
    if (BLC_UNLIKELY(!blc_line_is_whole(line)) && !is_final_tail(tail))
        return blc_assembler_cut(self, BLC_CUT_EVENT);
    if (BLC_UNLIKELY(!self->logs.headers.has_position))
        BLC_TRY(blc_assembler_check_direction(self, tail));
    BLC_TRY(blc_assembler_take_tail(self, tail));
    blc_lexer_pass(&self->lexer, line);
    if (self->expected == BLC_EXPECT_QUERY && blc_lexer_accept_echo(&self->lexer, &self->time_text))
        blc_assembler_use_timestamp(self);
    else if (self->expected == BLC_EXPECT_GTID_NEXT)
        pass_gtid_bookkeeping(&self->lexer);
    return BLC_OK;
}

/* Makes one line of a table map's header or a row's heading whose names hold line breaks. False if more text
 * is needed. */
static bool join_name_lines(blc_assembler *self, blc_line *line)
{
    enum { LONGEST = 1024 };
    blc_line joined = *line;
    bool open = false;

    for (const uint8_t *at = line->text.data;;) {
        for (; at < joined.after; at++)
            open ^= *at == '`';
        if (!open || at - line->text.data > LONGEST)
            break;
        if (!blc_lexer_line_after(&self->lexer, &joined, &joined))
            return self->lexer.last;
    }
    if (!open) {
        *line = (blc_line){blc_bytes_between(line->text.data, joined.text.data + joined.text.size),
                           joined.after, joined.number};
    }
    return true;
}

BLC_INLINE bool may_end_inside_name(blc_bytes heading)
{
    uint8_t before = heading.data[heading.size - 2];
    return heading.data[heading.size - 1] == '`' ? before == ' ' || before == '.' || before == '`'
                                                 : memchr(heading.data, '`', heading.size) != NULL;
}

BLC_INLINE blc_status take_verbose(blc_assembler *self, blc_line *line)
{
    blc_bytes text = line->text;
    if (text.size > 4 && text.data[4] != ' ' && may_end_inside_name(text) && !join_name_lines(self, line)) {
        self->lexer.starved = true;
        return BLC_OK;
    }
    if (self->expected == BLC_EXPECT_NO_ROWS || self->expected == BLC_EXPECT_BASE64)
        return blc_assembler_pass(self, line);
    self->expected = BLC_EXPECT_ROWS;
    if (BLC_LIKELY(blc_line_is_whole(line)))
        BLC_TRY(blc_verbose_take(self->verbose, &self->lexer, line, self->garbled));
    return self->lexer.last && (self->lexer.starved || !blc_line_is_whole(line))
               ? blc_assembler_cut(self, "the input ends inside a row")
               : BLC_OK;
}

/* A line of a Rows_query event may look like a position, but only by chance like the next one. */
static bool continues_rows_query(const blc_assembler *self, blc_bytes line)
{
    uint64_t position;
    if (!blc_read_position_line(line, self->lexer.end, &position))
        return line.size == 1 || line.data[1] == ' ';
    return position != self->logs.headers.current.end_position && !blc_text_is_relay(&self->logs);
}

static blc_status take_original(blc_assembler *self, const blc_line *line, size_t prefix_size)
{
    blc_cursor contents = blc_cursor_over(blc_line_contents(line));
    blc_cursor_skip(&contents, prefix_size);
    if (self->row_events.has_original)
        blc_row_events_add_original(&self->row_events, blc_cursor_rest(&contents));
    return blc_assembler_pass(self, line);
}

bool blc_assembler_find_end(blc_assembler *self, const blc_line *line)
{
    blc_line sequel;
    uint64_t position;
    if (!blc_lexer_line_after(&self->lexer, line, &sequel))
        return !(self->lexer.starved = !self->lexer.last);
    if (blc_read_position_line(sequel.text, self->lexer.end, &position))
        blc_row_events_end_at(&self->row_events, position);
    return true;
}

/* A comment that is neither a position, a header nor a row. */
static blc_status take_remark(blc_assembler *self, const blc_line *line)
{
    blc_cursor cursor = blc_cursor_over(line->text);
    blc_log *log = self->logs.announced ? NULL : self->logs.log;

    if (BLC_ACCEPT(&cursor, "#Q>"))
        return take_original(self, line, BLC_LITERAL("#Q> ").size);
    if (self->expected == BLC_EXPECT_EVENT || BLC_ACCEPT(&cursor, "# End of log file"))
        return blc_assembler_take_margin(self, line);

    if (self->expected == BLC_EXPECT_TAIL) {
        blc_bytes tail = blc_detached_tail(line->text);
        if (tail.size > 0)
            return take_header(self, line, tail, 0);
    } else if (self->expected == BLC_EXPECT_GTID_LIST) {
        blc_cursor_skip(&cursor, 1);
        BLC_TRY(blc_assembler_add_to_gtid_list(self, blc_cursor_rest(&cursor)));
    } else if (self->expected == BLC_EXPECT_ROWS && BLC_ACCEPT(&cursor, "# Number of rows: ")) {
        if (blc_headers_lack_end(&self->logs.headers) && !blc_assembler_find_end(self, line))
            return BLC_OK;
        self->expected = BLC_EXPECT_ANYTHING;
        BLC_TRY(blc_verbose_finish(self->verbose));
    } else if (log && BLC_ACCEPT(&cursor, "# Warning: this binlog is either in use")) {
        log->in_use = true;
    } else if (log && BLC_ACCEPT(&cursor, "# This Format_description_event appears in a relay log")) {
        log->relay = true;
    } else if (BLC_ACCEPT(&cursor, "# Encrypted event") || BLC_ACCEPT(&cursor, "# Unknown event")) {
        BLC_TRY(blc_assembler_take_unknown(self, blc_detached_tail(line->text)));
    }
    return blc_assembler_pass(self, line);
}

BLC_INLINE bool is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

/* Whether the header of a table map has its end, the number after the names. */
BLC_INLINE bool is_whole_map(blc_bytes tail)
{
    while (is_digit(tail.data[tail.size - 1]))
        tail.size--;
    return blc_bytes_end_with(tail, BLC_LITERAL(" number "));
}

BLC_INLINE blc_status take_dated_comment(blc_assembler *self, blc_line *line)
{
    blc_bytes tail;
    uint64_t previous_line = self->logs.headers.current.line;
    if (BLC_UNLIKELY(!blc_headers_read(&self->logs.headers, line->text, line->number, &tail)))
        return blc_assembler_take_margin(self, line);
    if (blc_bytes_start_with(tail, BLC_LITERAL("Table_map:")) && BLC_UNLIKELY(!is_whole_map(tail))) {
        if (!join_name_lines(self, line)) {
            blc_headers_unread(&self->logs.headers);
            self->lexer.starved = true;
            return BLC_OK;
        }
        tail = blc_bytes_between(tail.data, line->text.data + line->text.size);
    }
    return take_header(self, line, tail, previous_line);
}

BLC_INLINE blc_status take_comment(blc_assembler *self, blc_line *line)
{
    blc_bytes text = line->text;
    uint64_t position;
    if (BLC_UNLIKELY(self->expected == BLC_EXPECT_ROWS_QUERY)) {
        if (continues_rows_query(self, text))
            return take_original(self, line, BLC_LITERAL("# ").size);
        self->expected = BLC_EXPECT_ANYTHING;
    }
    if (text.size > 1 && is_digit(text.data[1]))
        return take_dated_comment(self, line);
    if (blc_read_position_line(text, self->lexer.end, &position)) {
        if (blc_headers_lack_end(&self->logs.headers))
            blc_row_events_end_at(&self->row_events, position);
        return blc_headers_queue(&self->logs.headers, position) ? blc_assembler_pass(self, line)
                                                                : blc_fail_memory(self->report);
    }
    if (blc_bytes_start_with(text, BLC_LITERAL("###")) && self->expected != BLC_EXPECT_EVENT)
        return take_verbose(self, line);
    return take_remark(self, line);
}

/* A copy from a terminal has blanks at the end of each line. */
static blc_status take_padded_base64(blc_assembler *self, const blc_line *line)
{
    uint64_t number = line->number;
    size_t used;
    self->scratch.size = 0;
    blc_buffer_add(&self->scratch, line->text);
    blc_buffer_add_byte(&self->scratch, '\n');
    BLC_TRY(blc_buffer_status(&self->scratch, self->report));
    BLC_TRY(blc_row_events_read_base64(&self->row_events, blc_buffer_bytes(&self->scratch), &number, &used));
    return used > 0 ? blc_assembler_pass(self, line)
                    : blc_fail_at(self->report, BLC_CORRUPT, blc_assembler_here(self),
                                  "the BINLOG block is damaged: this line is not base64");
}

static blc_status take_base64(blc_assembler *self)
{
    blc_lexer *lexer = &self->lexer;
    blc_line line;
    size_t used;
    BLC_TRY(blc_row_events_read_base64(&self->row_events, blc_bytes_between(lexer->next, lexer->end),
                                       &lexer->line, &used));
    lexer->next += used;
    if (!blc_lexer_peek(lexer, &line)) {
        lexer->starved = true;
        return BLC_OK;
    }
    if (BLC_LIKELY(blc_bytes_equal(line.text, BLC_LITERAL("'/*!*/;"))) ||
        blc_bytes_equal(line.text, BLC_LITERAL("' *//*!*/;"))) {
        self->expected = BLC_EXPECT_NO_ROWS;
        BLC_TRY(blc_row_events_end_block(&self->row_events, lexer->line));
        return blc_assembler_pass(self, &line);
    }
    /* Old tools print the rows of a long statement between its events. */
    if (blc_bytes_start_with(line.text, BLC_LITERAL("###")))
        return take_verbose(self, &line);
    if (line.text.size == 0)
        return blc_assembler_pass(self, &line);
    if (!blc_line_is_whole(&line))
        return blc_assembler_cut(self, "the input ends inside a BINLOG block");
    return take_padded_base64(self, &line);
}

BLC_INLINE blc_status take_line(blc_assembler *self, blc_line *line)
{
    bool taken = false;
    if (self->expected == BLC_EXPECT_STATEMENT)
        return blc_assembler_take_query(self, line);
    if (line->text.data[0] == '#')
        return take_comment(self, line);
    if (self->expected == BLC_EXPECT_QUERY)
        return blc_assembler_take_preface(self, line);
    if (BLC_UNLIKELY(self->expected == BLC_EXPECT_GTID_NEXT && is_gtid_bookkeeping(line->text)))
        return blc_assembler_pass(self, line);
    if (line->text.size == 0)
        return line->text.data[0] == '\0' ? blc_assembler_take_margin(self, line)
                                          : blc_assembler_pass(self, line);
    if (self->expected == BLC_EXPECT_EVENT)
        return blc_assembler_take_margin(self, line);
    if (blc_bytes_equal(line->text, BLC_LITERAL("BINLOG '")) && self->expected != BLC_EXPECT_ROWS) {
        self->expected = BLC_EXPECT_BASE64;
        return blc_assembler_pass(self, line);
    }
    BLC_TRY(blc_assembler_take_command(self, line, &taken));
    return taken ? BLC_OK : blc_assembler_take_margin(self, line);
}

blc_status blc_assembler_feed(blc_assembler *self, blc_bytes text, bool last, size_t *used)
{
    blc_lexer *lexer = &self->lexer;
    blc_lexer_start(lexer, text, last);
    while (!lexer->starved) {
        blc_line line;
        blc_status status;
        uint64_t number = lexer->line;
        if (self->expected == BLC_EXPECT_BASE64)
            status = take_base64(self);
        else if (blc_lexer_peek(lexer, &line))
            status = take_line(self, &line);
        else
            break;
        if (BLC_UNLIKELY(status != BLC_OK))
            return blc_locate(self->report, status, blc_text_place(&self->logs, number));
    }
    *used = (size_t)(lexer->next - text.data);
    return blc_assembler_check_wait(self, text.size - *used);
}

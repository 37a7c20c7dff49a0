#include "text/lines/assembler.h"

#include "base/utf8.h"
#include "text/lines/spacing.h"

enum { KEPT_SIZE = 1 << 20 };

static const char *describe_cut(blc_token_kind unclosed)
{
    return unclosed == BLC_TOKEN_END ? "the input ends inside a statement"
           : unclosed == BLC_TOKEN_COMMENT
               ? "the input ends inside a comment that this statement never closes"
               : "the input ends inside a quote that this statement never closes";
}

static blc_status fail_overlong(blc_assembler *self, blc_token_kind unclosed)
{
    return blc_fail(self->report, BLC_CORRUPT,
                    "%s: the text is damaged, or was cut from a log below the line that sets its sql_mode or "
                    "character set",
                    unclosed == BLC_TOKEN_END       ? "this statement has no terminator"
                    : unclosed == BLC_TOKEN_COMMENT ? "this statement never closes a comment"
                                                    : "this statement never closes a quote");
}

/* Reads a statement and steps over it. text->data is NULL if it is not all there. */
static blc_status read_statement(blc_assembler *self, const blc_line *first, blc_statement_rules rules,
                                 blc_bytes *text)
{
    blc_lexer *lexer = &self->lexer;
    blc_span span;
    blc_span_outcome outcome = blc_lexer_find_statement(lexer, first, &rules, &span);
    *text = (blc_bytes){0};
    if (BLC_UNLIKELY(outcome != BLC_SPAN_WHOLE)) {
        if (outcome == BLC_SPAN_UNFINISHED && !lexer->last) {
            lexer->starved = true;
            return BLC_OK;
        }
        /* What a server writes itself is in UTF-8 and has escapes, whatever the session. */
        blc_token_kind unclosed = span.unclosed;
        rules.dialect = (blc_dialect){0};
        blc_span_outcome retried =
            unclosed == BLC_TOKEN_END ? outcome : blc_lexer_find_statement(lexer, first, &rules, &span);
        if (retried != BLC_SPAN_WHOLE)
            return outcome == BLC_SPAN_OVERLONG ? fail_overlong(self, unclosed)
                                                : blc_assembler_cut(self, describe_cut(unclosed));
    }
    lexer->next = span.after;
    lexer->line += span.lines;
    *text = (blc_bytes){first->text.data, span.size};
    if (BLC_LIKELY(!span.has_crlf))
        return BLC_OK;
    blc_buffer_reset(&self->scratch, KEPT_SIZE);
    blc_add_without_crlf(&self->scratch, *text);
    *text = blc_buffer_bytes(&self->scratch);
    return blc_buffer_status(&self->scratch, self->report);
}

/* A name in a command may hold anything, even a line that ends in a terminator. */
BLC_INLINE blc_status read_command(blc_assembler *self, const blc_line *first, bool has_name, blc_bytes *text)
{
    *text = first->text;
    if (has_name || !blc_lexer_command(&self->lexer, text))
        return read_statement(self, first, (blc_statement_rules){.is_command = true}, text);
    return blc_assembler_pass(self, first);
}

/* The server escapes line breaks in its strings, so its CREATE TABLE ends at the first terminator. */
BLC_OUTLINE blc_dialect create_table_dialect(const blc_assembler *self, const blc_line *line,
                                             blc_dialect dialect)
{
    const uint8_t *start = line->text.data;
    const uint8_t *stop =
        memmem(start, (size_t)(self->lexer.end - start), BLC_TERMINATOR.data, BLC_TERMINATOR.size);
    while (stop && stop[-1] <= ' ')
        stop--;
    if (!stop)
        return dialect;
    blc_bytes sql = blc_bytes_between(start, stop);
    return blc_create_table_dialect(sql, blc_statement_is_server_written(sql, self->in_transaction), dialect);
}

BLC_OUTLINE blc_status inspect_definition(blc_assembler *self, blc_event *event)
{
    blc_assembler_notice_ddl(self);
    if (event->statement == BLC_SQL_CREATE_TABLE &&
        blc_statement_is_server_written(event->data, self->in_transaction))
        event->flags |= BLC_SERVER_WRITTEN;
    if (event->statement != BLC_SQL_ALTER_DATABASE || self->use_line > event->line ||
        !blc_statement_lacks_database_name(event->data, event->session->dialect))
        return BLC_OK;
    return blc_tolerate(self->report, BLC_ALLOW_LOSSY, blc_text_place(&self->logs, event->line),
                        "this ALTER DATABASE names no database, and mysqlbinlog does not show which was in "
                        "use; convert the binary log itself");
}

BLC_INLINE void follow_statement(blc_assembler *self, blc_statement_kind kind, size_t overhead)
{
    if (kind == BLC_SQL_BEGIN || kind == BLC_SQL_XA_START) {
        self->in_transaction = true;
        self->begin_overhead = overhead;
        self->begin_end = self->logs.headers.current.end_position;
    } else if (kind == BLC_SQL_COMMIT || kind == BLC_SQL_ROLLBACK || kind == BLC_SQL_XA_END) {
        self->in_transaction = false;
    } else if (kind == BLC_SQL_DROP_DATABASE) {
        (void)BLC_TRACKER_SET_TEXT(&self->commands.tracker, database, BLC_LITERAL(""));
    }
}

/* Completes and yields an event that has its place, time and text. */
BLC_INLINE blc_status yield_statement(blc_assembler *self, blc_event *event)
{
    if (BLC_UNLIKELY(!self->logs.announced)) /* that may change the session */
        BLC_TRY(blc_text_logs_announce(&self->logs, event->line));
    event->session = blc_tracker_session(&self->commands.tracker);
    if (BLC_UNLIKELY(!event->session))
        return blc_fail_memory(self->report);
    blc_statement_kind kind = blc_statement_classify(event->data, event->session->dialect);
    event->statement = (uint8_t)kind;
    if (self->commands.context.size > 0) {
        event->context = blc_buffer_bytes(&self->commands.context);
        event->flags |= self->commands.has_cut_variable ? BLC_CUT_VARIABLE : 0;
        event->size += self->context_start.size;
        blc_assembler_drop_context(self);
    }
    if (BLC_UNLIKELY(blc_statement_defines(kind)))
        BLC_TRY(inspect_definition(self, event));
    if (BLC_UNLIKELY(self->garbled) && !(blc_is_ascii(event->data) && blc_is_ascii(event->context) &&
                                         blc_is_ascii(blc_bytes_of(event->session->settings.database))))
        event->flags |= BLC_GARBLED;
    self->expected = BLC_EXPECT_ANYTHING;
    /* Blanks may have been added to a BEGIN too. */
    size_t text_size = kind == BLC_SQL_BEGIN ? strlen("BEGIN") : event->data.size;
    size_t overhead = event->size > text_size ? event->size - text_size : 0;
    BLC_TRY(blc_text_yield(&self->logs, event));
    follow_statement(self, kind, overhead);
    return BLC_OK;
}

/* MariaDB prints each phase of a two-phase ALTER as a BINLOG block, in a comment if it changes nothing. */
BLC_OUTLINE blc_status open_alter_phase(blc_assembler *self, const blc_line *line)
{
    if (!blc_bytes_end_with(line->text, BLC_LITERAL("BINLOG '")))
        return blc_fail(self->report, BLC_UNSUPPORTED,
                        "the text has a two-phase ALTER only as a comment; convert the binary log itself, or "
                        "print it without --base64-output");
    blc_verbose_notice_ddl(self->verbose);
    self->in_alter_phase = false;
    self->expected = BLC_EXPECT_BASE64;
    return blc_assembler_pass(self, line);
}

/* The size of a compressed event, or of one that was relayed or rewritten, says nothing of its text. */
static bool size_tells(const blc_assembler *self)
{
    return !self->is_compressed && !self->garbled && !blc_text_is_relay(&self->logs);
}

/* Sets event->data as read_statement does. */
BLC_INLINE blc_status read_query(blc_assembler *self, const blc_line *line, blc_dialect dialect,
                                 blc_event *event)
{
    if (BLC_UNLIKELY(blc_bytes_start_with(line->text, BLC_LITERAL("CREATE TABLE "))))
        dialect = create_table_dialect(self, line, dialect);
    event->data = line->text;
    if (BLC_LIKELY(blc_lexer_accept_statement(&self->lexer, line, dialect)))
        return BLC_OK;
    return read_statement(
        self, line, (blc_statement_rules){dialect, size_tells(self) ? event->size : 0, false}, &event->data);
}

/* For a statement that starts at `first`, has just been read, and lacks its end. */
BLC_OUTLINE bool measure_statement(blc_assembler *self, const blc_line *first, blc_event *event)
{
    blc_lexer *lexer = &self->lexer;
    if (!blc_assembler_find_end(self, &(blc_line){.after = lexer->next, .number = lexer->line - 1})) {
        lexer->next = first->text.data;
        lexer->line = first->number;
        return false;
    }
    const blc_header *header = &self->logs.headers.current;
    event->end_position = header->end_position;
    event->size = header->size;
    if (self->context_start.line != 0 && self->context_start.position < header->position)
        self->context_start.size = (uint32_t)(header->position - self->context_start.position);
    return true;
}

BLC_OUTLINE blc_status check_spacing(blc_assembler *self, blc_event event)
{
    if (event.size == 0 || !event.log || self->logs.headers.in_payload || !size_tells(self))
        return BLC_OK;
    event.session = self->commands.tracker.snapshot;
    event.statement = (uint8_t)blc_statement_classify(event.data, event.session->dialect);
    const blc_header *first =
        self->context_start.line != 0 ? &self->context_start : &self->logs.headers.current;
    /* The other server's program rewrites and filters in ways of its own. */
    bool is_own_tool = self->logs.tool != (event.log->mariadb ? BLC_TOOL_MYSQL : BLC_TOOL_MARIADB);
    blc_spacing_clues clues = {.has_checksum = self->logs.headers.has_checksum,
                               .tabs_expanded = self->tabs_expanded,
                               .shows_database = is_own_tool && !self->rewrites_databases,
                               .follows_begin = is_own_tool && first->position == self->begin_end,
                               .begin_overhead = self->in_transaction ? self->begin_overhead : 0};
    if (!blc_spacing_matters(&event, clues))
        return BLC_OK;
    self->commands.tracker.consulted = true;
    blc_spacing spacing = blc_spacing_judge(&event, clues);
    blc_place place = blc_text_place(&self->logs, event.line);
    if (spacing == BLC_SPACING_DOUBTFUL && !self->doubts_spacing)
        blc_note(
            self->report, place,
            "this statement has a string of several lines, and its event an unusual length; if an editor "
            "has trimmed this text's lines, convert the binary log itself");
    self->doubts_spacing |= spacing == BLC_SPACING_DOUBTFUL;
    if (spacing != BLC_SPACING_CHANGED)
        return BLC_OK;
    return blc_tolerate(
        self->report, BLC_ALLOW_LOSSY, place,
        "%s; convert the binary log itself, or the text as mysqlbinlog wrote it",
        self->tabs_expanded
            ? "the text's tabs were expanded, and this statement may have had some, going by "
              "its blanks and the length of its event"
            : "this statement does not have the length of its event, so blanks at the ends of "
              "its lines were changed");
}

static blc_status take_statement(blc_assembler *self, const blc_line *line)
{
    if (BLC_UNLIKELY(self->in_alter_phase))
        return open_alter_phase(self, line);
    const blc_session *session = blc_tracker_session(&self->commands.tracker);
    if (BLC_UNLIKELY(!session))
        return blc_fail_memory(self->report);
    blc_event spare, *event = blc_sink_room(&self->logs.sink, &spare);
    blc_text_event(event, &self->logs, &self->logs.headers.current, BLC_EVENT_STATEMENT);
    event->line = BLC_LIKELY(event->line) ? event->line : self->lexer.line;
    BLC_TRY(read_query(self, line, session->dialect, event));
    if (BLC_UNLIKELY(!event->data.data))
        return BLC_OK;
    if (blc_headers_lack_end(&self->logs.headers) && !measure_statement(self, line, event))
        return BLC_OK;
    if (self->expected == BLC_EXPECT_STATEMENT) {
        event->time = self->time;
        event->flags = BLC_HAS_TIMESTAMP;
        /* One line, with its terminator below it, has no end to trim. */
        if (BLC_UNLIKELY(self->tabs_expanded || self->lexer.line - line->number > 2))
            BLC_TRY(check_spacing(self, *event));
    }
    event->flags |= self->error_code != 0 ? BLC_FAILED : 0;
    event->error_code = self->error_code;
    event->thread_id = self->thread_id;
    event->size = event->size ? event->size : (uint32_t)event->data.size;
    return yield_statement(self, event);
}

/* Early MySQL 5.0 has no terminator, which its first command shows. */
BLC_INLINE void notice_ending(blc_lexer *lexer, blc_bytes command)
{
    if (BLC_UNLIKELY(!blc_bytes_end_with(command, BLC_TERMINATOR)) &&
        blc_bytes_end_with(command, BLC_LITERAL(";")) && !blc_bytes_contain(command, BLC_LITERAL("`")))
        lexer->ending = BLC_ENDING_SEMICOLON;
}

BLC_OUTLINE blc_status take_use(blc_assembler *self, const blc_line *line)
{
    const size_t verb_size = BLC_LITERAL("use ").size;
    blc_bytes command = line->text;
    self->use_line = line->number;
    self->rewrites_databases |= self->expected != BLC_EXPECT_QUERY;
    notice_ending(&self->lexer, command);
    BLC_TRY(read_command(self, line, blc_bytes_contain(command, BLC_LITERAL("`")), &command));
    if (command.size < verb_size)
        return BLC_OK;
    return blc_commands_use(&self->commands, (blc_bytes){command.data + verb_size, command.size - verb_size},
                            self->report);
}

BLC_INLINE blc_status take_timestamp(blc_assembler *self, const blc_line *line, blc_bytes operand)
{
    notice_ending(&self->lexer, operand);
    if (BLC_UNLIKELY(!blc_lexer_command(&self->lexer, &operand) || !blc_read_timestamp(operand, &self->time)))
        return blc_line_is_whole(line) ? blc_fail(self->report, BLC_CORRUPT, "this command is damaged: %.*s",
                                                  BLC_SHOW(line->text))
                                       : blc_assembler_cut(self, BLC_CUT_EVENT);
    blc_echo_keep(
        &self->time_text,
        blc_bytes_between(line->text.data, blc_line_is_whole(line) ? line->after : line->text.data));
    blc_assembler_use_timestamp(self);
    return blc_assembler_pass(self, line);
}

blc_status blc_assembler_take_preface(blc_assembler *self, const blc_line *line)
{
    blc_cursor cursor = blc_cursor_over(line->text);
    if (BLC_ACCEPT(&cursor, "SET TIMESTAMP="))
        return take_timestamp(self, line, blc_cursor_rest(&cursor));
    if (BLC_ACCEPT(&cursor, "use "))
        return take_use(self, line);
    if (cursor.left > 0)
        return blc_assembler_take_query(self, line);
    return blc_assembler_pass(self, line);
}

blc_status blc_assembler_take_query(blc_assembler *self, const blc_line *line)
{
    blc_bytes command = line->text;
    if (BLC_LIKELY(!blc_lexer_command(&self->lexer, &command) || !blc_is_setting(command)))
        return take_statement(self, line);
    blc_lexer_pass(&self->lexer, line);
    return blc_commands_set(&self->commands, command, self->report);
}

static blc_status take_context(blc_assembler *self, const blc_line *line)
{
    blc_bytes command;
    notice_ending(&self->lexer, line->text);
    BLC_TRY(read_command(self, line, blc_bytes_start_with(line->text, BLC_LITERAL("SET @`")), &command));
    if (!command.data)
        return BLC_OK;
    const blc_header *header = &self->logs.headers.current;
    if (self->context_start.line == 0)
        self->context_start = *header;
    else
        self->context_start.size += header->size;
    self->expected = BLC_EXPECT_ANYTHING;
    return blc_commands_add_context(&self->commands, command, self->report);
}

/* An event that has no contents. */
BLC_INLINE blc_status yield_bare(blc_assembler *self, blc_event *event)
{
    event->line = event->line ? event->line : self->lexer.line;
    self->expected = BLC_EXPECT_ANYTHING;
    self->in_transaction = false;
    blc_assembler_drop_context(self);
    return blc_text_yield(&self->logs, event);
}

blc_status blc_assembler_yield_gtid(blc_assembler *self)
{
    blc_event spare, *event = blc_sink_room(&self->logs.sink, &spare);
    blc_text_event(event, &self->logs, &self->logs.headers.current, BLC_EVENT_GTID);
    event->data = (blc_bytes){(const uint8_t *)&self->gtid, sizeof self->gtid};
    return yield_bare(self, event);
}

blc_status blc_assembler_end_filtered(blc_assembler *self)
{
    if (!self->logs.ends_in_gtid || blc_text_is_relay(&self->logs))
        return BLC_OK;
    blc_header nothing = self->logs.headers.current;
    nothing.position = nothing.end_position = self->logs.end_position;
    nothing.size = 0;
    blc_event event;
    blc_text_event(&event, &self->logs, &nothing, BLC_EVENT_STATEMENT);
    event.time.seconds = 0;
    event.data = BLC_LITERAL("");
    return yield_statement(self, &event);
}

/* Most GTIDs differ from the last only in their number. */
static bool read_gtid(blc_assembler *self, blc_bytes text)
{
    blc_gtid *gtid = &self->gtid.gtid;
    blc_cursor cursor = blc_cursor_over(text);
    if (gtid->kind == BLC_GTID_MYSQL && blc_echo_starts(&self->source_text, text)) {
        blc_cursor_skip(&cursor, self->source_text.size);
        if (blc_cursor_number(&cursor, &gtid->number) && cursor.left == 0 &&
            blc_gtid_number_is_valid(gtid->number))
            return true;
    }
    const uint8_t *colon = memrchr(text.data, ':', text.size);
    blc_echo_keep(&self->source_text, blc_bytes_between(text.data, colon ? colon + 1 : text.data));
    return blc_gtid_parse(gtid, text);
}

static blc_status take_gtid_next(blc_assembler *self, const blc_line *line, blc_cursor operand)
{
    blc_cursor_skip_blanks(&operand);
    (void)BLC_ACCEPT(&operand, "'");
    bool automatic = BLC_ACCEPT(&operand, "AUTOMATIC'");
    if (automatic || BLC_ACCEPT(&operand, "ANONYMOUS'")) {
        self->gtid.gtid = (blc_gtid){.kind = BLC_GTID_NONE};
    } else if (!read_gtid(self, blc_cursor_until(&operand, '\''))) {
        return blc_fail(self->report, BLC_CORRUPT, "this command is damaged: %.*s", BLC_SHOW(line->text));
    }
    if (!automatic)
        BLC_TRY(blc_assembler_yield_gtid(self));
    return blc_assembler_pass(self, line);
}

static blc_status take_commit(blc_assembler *self, const blc_line *line)
{
    blc_event spare, *event = blc_sink_room(&self->logs.sink, &spare);
    blc_text_event(event, &self->logs, &self->logs.headers.current, BLC_EVENT_COMMIT);
    BLC_TRY(yield_bare(self, event));
    return blc_assembler_pass(self, line);
}

BLC_OUTLINE blc_status take_xa_prepare(blc_assembler *self, const blc_line *line)
{
    blc_event event;
    blc_text_event(&event, &self->logs, &self->logs.headers.current, BLC_EVENT_XA_PREPARE);
    blc_bytes command;
    BLC_TRY(read_command(self, line, false, &command));
    event.flags = blc_bytes_start_with(command, BLC_LITERAL("XA COMMIT ")) ? BLC_ONE_PHASE : 0;
    return command.data ? yield_bare(self, &event) : BLC_OK;
}

/* The BEGIN or XA START that MariaDB's GTID event stands for. */
BLC_OUTLINE blc_status take_implied_begin(blc_assembler *self, const blc_line *line)
{
    blc_event event;
    blc_text_event(&event, &self->logs, &self->logs.headers.current, BLC_EVENT_STATEMENT);
    event.line = event.line ? event.line : self->lexer.line;
    event.size = 0;
    BLC_TRY(read_command(self, line, false, &event.data));
    if (!event.data.data)
        return BLC_OK;
    if (event.data.data[0] != 'X')
        event.data = BLC_LITERAL("BEGIN");
    return yield_statement(self, &event);
}

/* Without headers, only a command tells what its event is. */
BLC_OUTLINE blc_expectation guess_event(blc_bytes line)
{
    blc_cursor cursor = blc_cursor_over(line);
    return BLC_ACCEPT(&cursor, "use ") || BLC_ACCEPT(&cursor, "SET TIMESTAMP=")      ? BLC_EXPECT_QUERY
           : BLC_ACCEPT(&cursor, "COMMIT/*")                                         ? BLC_EXPECT_COMMIT
           : BLC_ACCEPT(&cursor, "XA PREPARE ") || BLC_ACCEPT(&cursor, "XA COMMIT ") ? BLC_EXPECT_XA_PREPARE
           : blc_is_context(line)                                                    ? BLC_EXPECT_CONTEXT
                                                                                     : BLC_EXPECT_BEGIN;
}

static bool is_begin(blc_bytes line)
{
    blc_cursor cursor = blc_cursor_over(line);
    return BLC_ACCEPT(&cursor, "XA START ") ||
           ((BLC_ACCEPT(&cursor, "START TRANSACTION") || BLC_ACCEPT(&cursor, "BEGIN")) &&
            (cursor.left == 0 || blc_cursor_accept(&cursor, BLC_TERMINATOR)));
}

static bool says_nothing(const blc_assembler *self, blc_bytes command)
{
    if (self->expected == BLC_EXPECT_BEGIN) /* MariaDB repeats its GTID for every transaction */
        return blc_bytes_start_with(command, BLC_LITERAL("/*M!100001 SET @@session.gtid_seq_no="));
    return (self->expected == BLC_EXPECT_START || self->short_form) &&
           blc_bytes_equal(command, BLC_LITERAL("ROLLBACK"));
}

blc_status blc_assembler_take_command(blc_assembler *self, const blc_line *line, bool *taken)
{
    blc_expectation expected = self->expected;
    blc_bytes command = line->text;
    blc_cursor cursor = blc_cursor_over(command);
    *taken = true;
    if (BLC_UNLIKELY(self->short_form) && (expected = guess_event(command)) == BLC_EXPECT_QUERY) {
        self->expected = expected;
        return BLC_OK;
    }
    if (expected == BLC_EXPECT_COMMIT)
        notice_ending(&self->lexer, command);
    bool ended = blc_lexer_command(&self->lexer, &command);
    if (ended && says_nothing(self, command))
        return blc_assembler_pass(self, line);
    if (ended && BLC_ACCEPT(&cursor, "SET @@SESSION.GTID_NEXT="))
        return take_gtid_next(self, line, cursor);
    if (expected == BLC_EXPECT_COMMIT && ended && blc_bytes_equal(command, BLC_LITERAL("COMMIT")))
        return take_commit(self, line);
    if (expected == BLC_EXPECT_CONTEXT && blc_is_context(line->text))
        return take_context(self, line);
    if (expected == BLC_EXPECT_BEGIN && is_begin(line->text))
        return take_implied_begin(self, line);
    if (expected == BLC_EXPECT_XA_PREPARE && BLC_ACCEPT(&cursor, "XA "))
        return take_xa_prepare(self, line);
    if (BLC_ACCEPT(&cursor, "use ")) /* mariadb-binlog --rewrite-db prints it above the header */
        return take_use(self, line);
    if (ended && blc_is_setting(command)) {
        blc_lexer_pass(&self->lexer, line);
        return blc_commands_set(&self->commands, command, self->report);
    }
    *taken = false;
    return BLC_OK;
}

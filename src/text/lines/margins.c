/* The text that is part of no event: mysqlbinlog's preamble, trailer and messages, what people paste around
 * them, and the places where an input starts or ends. */
#include "input/content.h"
#include "text/lines/assembler.h"

/* More text than this with no event in it is no log. */
enum { LONGEST_MARGIN = 64 << 20 };

enum { FIRST_MARIADB_WITH_GTIDS = 100002 };

typedef enum margin {
    MARGIN_OTHER,
    MARGIN_HARMLESS, /* a command or a warning of mysqlbinlog's own */
    MARGIN_PREAMBLE, /* the line after which it prints events */
    MARGIN_TRAILER,  /* a line that it prints after the last event */
    MARGIN_ERROR,    /* it failed, or left out an event */
} margin;

/* A message may follow the name or the path of the program. */
static margin margin_of_message(blc_cursor cursor)
{
    blc_cursor after_name = cursor;
    blc_bytes name = blc_cursor_until(&after_name, ' ');
    bool named = blc_bytes_end_with(name, BLC_LITERAL("binlog:")) ||
                 blc_bytes_end_with(name, BLC_LITERAL("binlog.exe:"));
    if (named)
        cursor = after_name;
    if (BLC_ACCEPT(&cursor, "WARNING: ") || BLC_ACCEPT(&cursor, "Warning: ") ||
        BLC_ACCEPT(&cursor, "[Warning] "))
        return BLC_ACCEPT(&cursor, "Ignoring Exec") ? MARGIN_ERROR : MARGIN_HARMLESS;
    if (BLC_ACCEPT(&cursor, "Deprecated program name"))
        return MARGIN_HARMLESS;
    return named || BLC_ACCEPT(&cursor, "ERROR: ") ? MARGIN_ERROR : MARGIN_OTHER;
}

static margin margin_of(blc_bytes line)
{
    blc_cursor cursor = blc_cursor_over(line);
    if (blc_bytes_equal(line, BLC_LITERAL("DELIMITER /*!*/;")))
        return MARGIN_PREAMBLE;
    if (blc_bytes_equal(line, BLC_LITERAL("DELIMITER ;")) ||
        blc_bytes_equal(line, BLC_LITERAL("# End of log file")))
        return MARGIN_TRAILER;
    if (blc_bytes_contain(line, BLC_LITERAL("added by mysqlbinlog */")))
        return MARGIN_HARMLESS;
    if (BLC_ACCEPT(&cursor, "/*!") && blc_bytes_contain(line, BLC_LITERAL(" SET ")) &&
        blc_bytes_end_with(line, BLC_LITERAL("*/;")) && !blc_bytes_end_with(line, BLC_TERMINATOR))
        return MARGIN_HARMLESS;
    return margin_of_message(blc_cursor_over(line));
}

/* The tool that alone has this line in its preamble. */
static blc_tool tool_of(blc_bytes line)
{
    return blc_bytes_start_with(line, BLC_LITERAL("# The proper term is pseudo_replica_mode"))
               ? BLC_TOOL_MYSQL
           : blc_bytes_start_with(line, BLC_LITERAL("/*!40019 SET @@session.max_delayed_threads"))
               ? BLC_TOOL_MARIADB
               : BLC_TOOL_UNKNOWN;
}

/* Whether a line outside any event can only be a part of one. */
static bool is_remnant(blc_bytes line)
{
    blc_cursor cursor = blc_cursor_over(line);
    if (!BLC_ACCEPT(&cursor, "### "))
        return blc_bytes_end_with(line, BLC_TERMINATOR);
    blc_cursor_skip_blanks(&cursor);
    return BLC_ACCEPT(&cursor, "@") || BLC_ACCEPT(&cursor, "INSERT INTO ") ||
           BLC_ACCEPT(&cursor, "UPDATE ") || BLC_ACCEPT(&cursor, "DELETE FROM ");
}

/* Forgets one run of mysqlbinlog. */
static void leave_run(blc_assembler *self)
{
    self->expected = BLC_EXPECT_EVENT;
    self->lexer.ending = BLC_ENDING_UNKNOWN;
    self->has_preamble = self->short_form = self->shows_gtids = self->rewrites_databases = false;
    self->in_transaction = self->in_alter_phase = false;
    self->logs.next_name[0] = '\0';
    self->logs.tool = BLC_TOOL_UNKNOWN;
    self->margin_size = self->time_text.size = 0;
    blc_headers_reset(&self->logs.headers);
    blc_row_events_clear(&self->row_events);
    blc_verbose_clear(self->verbose);
    blc_assembler_drop_context(self);
}

void blc_assembler_open(blc_assembler *self, const char *path)
{
    self->logs.path = path;
    self->lexer.line = 1;
    self->garbled = self->has_content = self->has_log = self->doubts_spacing = false;
    self->remnant_line = self->use_line = 0;
    self->cut = NULL;
    leave_run(self);
}

static bool is_unfinished(const blc_assembler *self)
{
    return self->expected >= BLC_EXPECT_GTID_NEXT;
}

static blc_status report_remnant(blc_assembler *self)
{
    uint64_t line = self->remnant_line;
    self->remnant_line = 0;
    return line == 0
               ? BLC_OK
               : blc_tolerate(self->report, BLC_ALLOW_TRUNCATED, blc_text_place(&self->logs, line),
                              "this is the rest of an event whose header was cut off, so it is left out");
}

static blc_status fail_no_log(blc_assembler *self)
{
    if (self->remnant_line != 0)
        return blc_fail_at(
            self->report, BLC_CORRUPT, blc_text_place(&self->logs, self->remnant_line),
            "not a log: this looks like a part of mysqlbinlog's output, but it has none of the "
            "header lines that start with # and a date");
    return blc_fail_at(self->report, BLC_CORRUPT, blc_text_place(&self->logs, 0),
                       "not a log: it is neither a binary log nor the output of mysqlbinlog");
}

blc_status blc_assembler_interrupt(blc_assembler *self, uint64_t header_line)
{
    if (self->expected == BLC_EXPECT_EVENT) {
        self->has_log = true;
        return report_remnant(self);
    }
    if (self->expected == BLC_EXPECT_ROWS)
        return blc_verbose_finish(self->verbose);
    if (!is_unfinished(self))
        return BLC_OK;
    blc_assembler_drop_context(self);
    return blc_tolerate(self->report, BLC_ALLOW_TRUNCATED, blc_text_place(&self->logs, header_line),
                        "the text has this event's header but not its contents");
}

static blc_status take_trailer(blc_assembler *self)
{
    BLC_TRY(blc_assembler_interrupt(self, self->logs.headers.current.line));
    BLC_TRY(blc_row_events_settle(&self->row_events));
    if (self->logs.headers.first < self->logs.headers.count)
        BLC_TRY(blc_assembler_end_filtered(self));
    if (self->context_start.line != 0)
        blc_note(self->report, blc_text_place(&self->logs, self->context_start.line),
                 "the text ends before the statement that this event belongs to");
    BLC_TRY(blc_text_logs_end(&self->logs, self->lexer.line, NULL));
    leave_run(self);
    return BLC_OK;
}

static blc_status fail_flashback(blc_assembler *self)
{
    return blc_fail(self->report, BLC_UNSUPPORTED,
                    "this is the output of mariadb-binlog --flashback, which has already turned the changes "
                    "round; to take them back, convert the binary log itself with --undo");
}

/* --flashback prints neither positions nor GTIDs, although every transaction of MariaDB 10 has one. */
blc_status blc_assembler_check_direction(blc_assembler *self, blc_bytes tail)
{
    const blc_log *log = self->logs.log;
    blc_cursor cursor = blc_cursor_over(tail);
    self->shows_gtids |= BLC_ACCEPT(&cursor, "GTID");
    bool changes = BLC_ACCEPT(&cursor, "Annotate_rows") || BLC_ACCEPT(&cursor, "Table_map") ||
                   BLC_ACCEPT(&cursor, "Query") || BLC_ACCEPT(&cursor, "Xid");
    return changes && !self->shows_gtids && self->logs.headers.count == 0 && log && log->mariadb &&
                   log->version >= FIRST_MARIADB_WITH_GTIDS
               ? fail_flashback(self)
               : BLC_OK;
}

static blc_status fail_stray(blc_assembler *self, const blc_line *line)
{
    if (self->expected == BLC_EXPECT_COMMIT &&
        (blc_bytes_equal(line->text, BLC_LITERAL("BEGIN/*!*/;")) ||
         blc_bytes_equal(line->text, BLC_LITERAL("START TRANSACTION/*!*/;"))))
        return fail_flashback(self);
    if (blc_bytes_start_with(line->text, BLC_LITERAL("SET @binlog_fragment_")))
        return blc_fail(self->report, BLC_UNSUPPORTED,
                        "the text splits a very large event into fragments; convert the binary log itself");
    return blc_fail(self->report, BLC_CORRUPT,
                    "this line is part of no event, so the text is damaged or was edited: %.*s",
                    BLC_SHOW(line->text));
}

static blc_status enter_short_form(blc_assembler *self)
{
    self->short_form = true;
    self->has_preamble = false;
    self->expected = BLC_EXPECT_ANYTHING;
    self->thread_id = self->error_code = 0;
    self->query_text.size = 0;
    return blc_tolerate(
        self->report, BLC_ALLOW_LOSSY, blc_assembler_here(self),
        "the text has no event headers, as with --short-form, which leaves out changed rows without "
        "a trace; convert the binary log itself");
}

blc_status blc_assembler_take_margin(blc_assembler *self, const blc_line *line)
{
    bool outside = self->expected == BLC_EXPECT_EVENT;
    self->has_content = true;
    if (outside && tool_of(line->text) != BLC_TOOL_UNKNOWN)
        self->logs.tool = tool_of(line->text);
    switch (margin_of(line->text)) {
    case MARGIN_HARMLESS:
        return blc_assembler_pass(self, line);
    case MARGIN_PREAMBLE:
        if (!outside)
            BLC_TRY(take_trailer(self));
        self->has_log = self->has_preamble = true;
        return blc_assembler_pass(self, line);
    case MARGIN_TRAILER:
        if (!outside)
            BLC_TRY(take_trailer(self));
        self->has_preamble = false;
        return blc_assembler_pass(self, line);
    case MARGIN_ERROR:
        return blc_fail(self->report, BLC_CORRUPT,
                        "mysqlbinlog failed here, so the text is not complete: %.*s", BLC_SHOW(line->text));
    case MARGIN_OTHER:
        break;
    }
    const char *residue = blc_paste_residue(line->text);
    if (residue && (!outside || blc_bytes_contain(line->text, BLC_LITERAL("end_log_pos"))))
        return blc_fail(
            self->report, BLC_CORRUPT,
            "this line has %s; convert the binary log itself, or the text as mysqlbinlog wrote it", residue);
    if (!outside)
        return blc_line_is_whole(line) ? fail_stray(self, line) : blc_assembler_cut(self, BLC_CUT_EVENT);
    if (is_remnant(line->text)) {
        if (self->has_preamble && self->logs.headers.count == 0)
            return enter_short_form(self);
        self->remnant_line = self->remnant_line ? self->remnant_line : self->lexer.line;
    }
    self->margin_size += (uint64_t)(line->after - line->text.data);
    return self->margin_size > LONGEST_MARGIN ? fail_no_log(self) : blc_assembler_pass(self, line);
}

blc_status blc_assembler_close(blc_assembler *self)
{
    uint64_t last_line = self->lexer.line > 1 ? self->lexer.line - 1 : 1;
    if (!self->has_log)
        return self->has_content ? fail_no_log(self) : BLC_OK;
    BLC_TRY(report_remnant(self));
    if (!self->cut &&
        (is_unfinished(self) || self->expected == BLC_EXPECT_TAIL || self->expected == BLC_EXPECT_ROWS ||
         self->context_start.line != 0 || blc_row_events_wait(&self->row_events))) {
        self->cut = BLC_CUT_EVENT;
        self->cut_line = last_line;
    }
    return blc_text_logs_end(&self->logs, self->cut ? self->cut_line : last_line, self->cut);
}

blc_status blc_assembler_check_wait(blc_assembler *self, size_t size)
{
    return self->expected == BLC_EXPECT_EVENT && size > LONGEST_MARGIN ? fail_no_log(self) : BLC_OK;
}

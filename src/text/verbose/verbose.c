#include "text/verbose/verbose.h"

#include <stdlib.h>

#include "base/utf8.h"
#include "input/content.h"
#include "text/verbose/images.h"

enum {
    LARGEST_EVENT = 64 << 10, /* of those made here, unless one row is larger */
    KEPT_SIZE = 4 << 20,
    FIRST_WITH_EXTRA_DATA = 50600,
    FIRST_WITH_JSON = 50700,
    FIRST_WITHOUT_BINARY_JSON = 80000,
    FIRST_WITH_FLAGS_SHOWN = 90600,
};

/* Losses of whole rows or columns, after those of blc_loss. */
enum {
    LOSS_ROWS = 1 << 4,
    LOSS_DIFFS = 1 << 5,
    LOSS_GARBLED = 1 << 6,
    LOSS_CASCADE = 1 << 7,
    LOSS_WIDTH = 1 << 8
};

/* What the tail of a rows event's header says. */
typedef struct rows_tail {
    blc_operation operation;
    uint64_t table_id;
    uint8_t flags;
    bool compressed;
} rows_tail;

struct blc_verbose {
    blc_row_events *events;
    blc_text_logs *logs;
    const blc_settings *settings;
    blc_layouts layouts;
    blc_storer storer;
    bool shows_partial_images;

    /* The row that is being read. */
    blc_shown_row row;
    blc_buffer stored;

    /* The rows event of the log that it belongs to. */
    blc_layout *layout; /* NULL before a statement's first row */
    blc_header header;
    rows_tail tail;
    uint64_t filled; /* the size of its bitmaps and its rows so far */

    /* Of the statement. */
    size_t mapped_tables, changed_tables;
    uint32_t unclaimed_size;
    bool sizes_agree;
    uint64_t escape_line; /* of the first row with BLC_LOSS_ESCAPE; or 0 */
    blc_layout *escape_layout;

    /* The event that waits to be yielded. */
    blc_table *table;
    blc_buffer data;
};

blc_verbose *blc_verbose_new(blc_row_events *events, const blc_settings *settings,
                             blc_definitions definitions)
{
    blc_verbose *self = malloc(sizeof *self);
    if (self)
        *self = (blc_verbose){.events = events,
                              .logs = events->logs,
                              .settings = settings,
                              .layouts = {definitions, events->logs->report}};
    return self;
}

void blc_verbose_free(blc_verbose *self)
{
    if (!self)
        return;
    blc_release(self->table);
    blc_layouts_free(&self->layouts);
    blc_shown_row_free(&self->row);
    blc_buffer_free(&self->storer.scratch);

    blc_buffer_free(&self->stored);
    blc_buffer_free(&self->data);
    free(self);
}

void blc_verbose_clear(blc_verbose *self)
{
    self->shows_partial_images = false;
    self->layout = NULL;
    self->data.size = 0;
    self->storer.quoting = BLC_QUOTING_UNKNOWN;
}

void blc_verbose_notice_ddl(blc_verbose *self)
{
    self->layouts.ddl_count++;
}

static const char *describe_loss(unsigned loss)
{
    switch (loss) {
    case BLC_LOSS_FLOAT:
        return "have only six digits of each FLOAT";
    case BLC_LOSS_VECTOR:
        return "have only six digits of each number in a VECTOR";
    case BLC_LOSS_JSON:
        return "show JSON without its types, so that a string, a date or a decimal may pass for another "
               "value";
    case BLC_LOSS_ESCAPE:
        return "have a string in which \\xNN may be one byte or those four characters";
    case LOSS_ROWS:
        return "break off at a value that mysqlbinlog cannot print, such as a GEOMETRY, and the rest is "
               "missing";
    case LOSS_DIFFS:
        return "show a partial update of JSON without its types, so the column is left out";
    case LOSS_GARBLED:
        return "are not ASCII, and PowerShell garbles such text before it writes UTF-16";
    case LOSS_CASCADE:
        return "do not say whether foreign keys were checked, and so whether this change went on to other "
               "rows";
    default:
        return "have fewer columns than its definition, which is right only if the server logged minimal "
               "images";
    }
}

static blc_status tolerate(blc_verbose *self, blc_layout *layout, unsigned losses, uint64_t line)
{
    for (losses &= ~layout->tolerated; losses != 0; losses &= losses - 1) {
        unsigned loss = losses & -losses;
        layout->tolerated |= loss;
        BLC_TRY(blc_tolerate(self->logs->report, BLC_ALLOW_LOSSY, blc_text_place(self->logs, line),
                             "the ### rows of %s.%s %s; convert the binary log itself, or print it without "
                             "--base64-output",
                             blc_buffer_text(&layout->database), blc_buffer_text(&layout->name),
                             describe_loss(loss)));
    }
    return BLC_OK;
}

/* Update_rows: table id 120 flags: STMT_END_F */
static rows_tail read_tail(blc_bytes text)
{
    blc_cursor cursor = blc_cursor_over(text);
    rows_tail tail = {.operation = BLC_ACCEPT(&cursor, "Write_") ? BLC_OP_INSERT
                                   : BLC_ACCEPT(&cursor, "Update_")
                                       ? BLC_OP_UPDATE
                                       : (BLC_ACCEPT(&cursor, "Delete_"), BLC_OP_DELETE)};
    tail.compressed = BLC_ACCEPT(&cursor, "compressed");
    if (!BLC_ACCEPT(&cursor, "rows:"))
        (void)blc_cursor_until(&cursor, ':');
    (void)(BLC_ACCEPT(&cursor, " table id ") && blc_cursor_number(&cursor, &tail.table_id) &&
           BLC_ACCEPT(&cursor, " flags: "));
    while (cursor.left > 0) {
        blc_bytes flag = blc_cursor_until(&cursor, ' ');
        tail.flags |= blc_bytes_equal(flag, BLC_LITERAL("STMT_END_F")) ? BLC_ENDS_STATEMENT
                      : blc_bytes_equal(flag, BLC_LITERAL("NO_FOREIGN_KEY_CHECKS_F"))
                          ? BLC_NO_FOREIGN_KEY_CHECKS
                      : blc_bytes_equal(flag, BLC_LITERAL("RELAXED_UNIQUE_CHECKS_F")) ? BLC_NO_UNIQUE_CHECKS
                      : blc_bytes_equal(flag, BLC_LITERAL("USE_SQL_FOREIGN_KEY_F"))   ? BLC_CASCADES_LOGGED
                                                                                      : 0;
    }
    return tail;
}

static bool shows_flags(const blc_verbose *self)
{
    return self->tail.flags & ~BLC_ENDS_STATEMENT ||
           (!self->layouts.mariadb && self->logs->log->version >= FIRST_WITH_FLAGS_SHOWN);
}

/* Where the header has no flags, those of the transaction's BEGIN are the best guess. MariaDB has none. */
static uint8_t flags_of_session(const blc_verbose *self)
{
    const blc_settings *settings = self->settings;
    if (shows_flags(self) || self->layouts.mariadb ||
        !blc_settings_have(settings, BLC_SET_FOREIGN_KEY_CHECKS))
        return 0;
    return (settings->values[BLC_SET_FOREIGN_KEY_CHECKS] ? 0 : BLC_NO_FOREIGN_KEY_CHECKS) |
           (settings->values[BLC_SET_UNIQUE_CHECKS] ? 0 : BLC_NO_UNIQUE_CHECKS);
}

static blc_status flush(blc_verbose *self, bool ends_statement)
{
    if (self->data.size == 0)
        return BLC_OK;
    blc_event event;
    blc_text_event(&event, self->logs, &self->header, BLC_EVENT_ROWS);
    event.operation = (uint8_t)self->tail.operation;
    event.flags = (uint8_t)((self->tail.flags & ~BLC_ENDS_STATEMENT) | flags_of_session(self));
    if (ends_statement)
        event.flags |=
            BLC_ENDS_STATEMENT |
            (self->layouts.mariadb && self->mapped_tables > self->changed_tables ? BLC_CASCADES_HINTED : 0);
    event.size = self->unclaimed_size ? self->unclaimed_size
                 : self->header.size  ? 0
                                      : (uint32_t)self->data.size;
    event.table = self->table;
    event.data = blc_buffer_bytes(&self->data);
    self->unclaimed_size = 0;
    blc_status status = blc_text_yield(self->logs, &event);
    blc_buffer_reset(&self->data, KEPT_SIZE);
    return status;
}

/* The size of the bitmaps and rows of the current event, by its header; 0 if that does not tell. */
static uint64_t room(const blc_verbose *self)
{
    enum { POST_HEADER_SIZE = 8, EXTRA_DATA_SIZE = 2, SHORT_COUNT = 250 };
    const blc_log *log = self->logs->log;
    if (self->tail.compressed || log->relay || !self->table)
        return 0;
    size_t overhead =
        BLC_HEADER_SIZE + POST_HEADER_SIZE + (self->table->column_count <= SHORT_COUNT ? 1U : 3U) +
        (!self->layouts.mariadb && log->version >= FIRST_WITH_EXTRA_DATA ? EXTRA_DATA_SIZE : 0U) +
        (self->logs->headers.has_checksum ? BLC_CHECKSUM_SIZE : 0U);
    return self->header.size > overhead ? self->header.size - overhead : 0;
}

/* Whether the next header is for more of the same rows. */
static bool has_sequel(const blc_verbose *self)
{
    const blc_row_events *events = self->events;
    if (events->first == events->count || events->announced[events->first].kind != BLC_ANNOUNCED_ROWS)
        return false;
    rows_tail next = read_tail(blc_announced_tail(events, &events->announced[events->first]));
    return next.table_id == self->tail.table_id && next.operation == self->tail.operation;
}

/* Ends the current event. With `all`, no more rows of its table and operation come, so it takes in the events
 * after it that were for them. */
static blc_status leave_event(blc_verbose *self, bool all)
{
    blc_row_events *events = self->events;
    self->sizes_agree &= self->layout->has_true_sizes && self->filled == room(self);
    for (; all && has_sequel(self); events->first++) {
        const blc_announced *sequel = &events->announced[events->first];
        self->sizes_agree = false;
        self->tail.flags |= read_tail(blc_announced_tail(events, sequel)).flags & BLC_ENDS_STATEMENT;
        self->unclaimed_size += sequel->header.size;
        self->header.end_position = sequel->header.end_position;
    }
    return flush(self, self->tail.flags & BLC_ENDS_STATEMENT);
}

/* Takes the next header that announces the current row's operation. */
static blc_status enter_event(blc_verbose *self)
{
    blc_row_events *events = self->events;
    for (size_t i = events->first; i < events->count; i++) {
        const blc_announced *announced = &events->announced[i];
        if (announced->kind == BLC_ANNOUNCED_MAP) {
            self->mapped_tables++;
            self->unclaimed_size += announced->header.size;
        }
        if (announced->kind != BLC_ANNOUNCED_ROWS)
            continue;
        self->tail = read_tail(blc_announced_tail(events, announced));
        if (self->tail.operation != self->row.operation)
            continue;
        self->header = announced->header;
        self->unclaimed_size += announced->header.size;
        self->filled = 0;
        BLC_TRY(blc_row_events_pass(events, i));
        events->first++;
        return BLC_OK;
    }
    return blc_fail_at(self->logs->report, BLC_CORRUPT, blc_text_place(self->logs, self->row.line),
                       "no header of a rows event announces this row, so the text is damaged or was edited");
}

/* Table_map: `d`.`t` mapped to number 31 (has triggers) */
static bool is_mapped_with_triggers(const blc_verbose *self)
{
    const blc_row_events *events = self->events;
    for (size_t i = 0; i < events->count && events->announced[i].kind != BLC_ANNOUNCED_ROWS; i++) {
        blc_bytes tail = blc_announced_tail(events, &events->announced[i]);
        const blc_bytes mark = BLC_LITERAL(" (has triggers)");
        if (!blc_bytes_end_with(tail, mark))
            continue;
        tail.size -= mark.size;
        const uint8_t *blank = memrchr(tail.data, ' ', tail.size);
        blc_cursor cursor =
            blc_cursor_over(blc_bytes_between(blank ? blank + 1 : tail.data, tail.data + tail.size));
        uint64_t id;
        if (blc_cursor_number(&cursor, &id) && id == self->tail.table_id)
            return true;
    }
    return false;
}

static blc_status start_statement(blc_verbose *self)
{
    BLC_TRY(blc_row_events_yield_original(self->events));
    BLC_TRY(blc_text_logs_announce(self->logs, self->row.line));
    const blc_log *log = self->logs->log;
    blc_tool tool = log->mariadb ? BLC_TOOL_MARIADB : self->logs->tool;
    self->layouts.mariadb = log->server_version[0] ? log->mariadb : tool == BLC_TOOL_MARIADB;
    if (tool != BLC_TOOL_UNKNOWN)
        self->storer.quoting = tool == BLC_TOOL_MYSQL ? BLC_QUOTING_ESCAPED : BLC_QUOTING_RAW;
    self->storer.may_show_binary_json = log->version < FIRST_WITHOUT_BINARY_JSON;
    self->mapped_tables = self->changed_tables = self->unclaimed_size = 0;
    self->escape_line = 0;
    self->sizes_agree = true;
    return BLC_OK;
}

/* Finds the event and the layout of the current row. */
static blc_status place_row(blc_verbose *self)
{
    blc_layout *layout = self->layout;
    blc_bytes names = self->row.names;
    bool same_table = layout && blc_layout_has_names(layout, names);
    bool same_rows = same_table && self->row.operation == self->tail.operation;
    if (same_rows && !(room(self) > 0 && self->filled >= room(self) && has_sequel(self)))
        return BLC_OK;
    BLC_TRY(layout ? leave_event(self, !same_rows) : start_statement(self));
    BLC_TRY(enter_event(self));
    if (same_table)
        return BLC_OK;
    self->changed_tables++;
    blc_event at;
    blc_text_event(&at, self->logs, &self->header, BLC_EVENT_ROWS);

    return blc_layouts_find(&self->layouts, names, is_mapped_with_triggers(self), &at, &self->layout);
}

static bool may_cascade(const blc_shown_row *row, const blc_table *table)
{
    for (size_t index = 0; index < table->reference_count; index++) {
        const blc_reference *key = &table->references[index];
        if (row->operation == BLC_OP_DELETE && key->on_delete != BLC_ON_RESTRICT)
            return true;
        for (size_t i = 0;
             row->operation == BLC_OP_UPDATE && key->on_update != BLC_ON_RESTRICT && i < key->column_count;
             i++)
            if (blc_shown_row_changes(row, key->columns[i]))
                return true;
    }
    return false;
}

/* Only a table map has the number of columns. Without one, the rows of a table that has since gained a column
 * look like minimal images, and would be given the wrong names. */
static bool may_lack_columns(blc_verbose *self, const blc_table *table)
{
    self->shows_partial_images |= blc_shown_row_is_partial(&self->row, table);
    if (self->shows_partial_images || table->origin != BLC_NAMES_FROM_DUMP)
        return false;
    for (size_t i = blc_shown_row_width(&self->row); i < table->column_count; i++)
        if (blc_column_is_assignable(&table->columns[i]))
            return true;
    return false;
}

static blc_status check_row(blc_verbose *self, bool garbled)
{
    const blc_table *table = self->layout->table;
    unsigned losses = (self->storer.losses & ~(unsigned)BLC_LOSS_ESCAPE) |
                      (self->row.has_diffs ? LOSS_DIFFS : 0U) |
                      (garbled && !blc_is_ascii(self->row.text) ? LOSS_GARBLED : 0U);
    if (self->storer.losses & BLC_LOSS_ESCAPE && self->escape_line == 0) {
        self->escape_line = self->row.line;
        self->escape_layout = self->layout;
    }
    if (table->reference_count > 0 && !shows_flags(self) && may_cascade(&self->row, table))
        losses |= LOSS_CASCADE;
    if (self->row.count < table->column_count * self->row.image_count && may_lack_columns(self, table))
        losses |= LOSS_WIDTH;
    return BLC_LIKELY(losses == 0) ? BLC_OK : tolerate(self, self->layout, losses, self->row.line);
}

/* Adds the stored row to the event that waits, or starts another if it has other columns. */
static blc_status append_row(blc_verbose *self)
{
    blc_table *table = self->layout->table;
    size_t images_size = self->stored.size;
    blc_shown_row_add_bitmaps(&self->row, table->column_count, &self->stored);
    BLC_TRY(blc_buffer_status(&self->stored, self->logs->report));
    blc_cursor cursor = blc_cursor_over(blc_buffer_bytes(&self->stored));
    blc_bytes images = blc_cursor_take(&cursor, images_size), bitmaps = blc_cursor_rest(&cursor);
    if (table != self->table || self->data.size >= LARGEST_EVENT || images.size == 0 ||
        !blc_bytes_start_with(blc_buffer_bytes(&self->data), bitmaps)) {
        BLC_TRY(flush(self, false));
        blc_release(self->table);
        self->table = blc_retain(table);
        blc_buffer_add(&self->data, bitmaps);
    }
    self->filled += images.size + (self->filled == 0 ? bitmaps.size : 0);
    blc_buffer_add(&self->data, images);
    return blc_buffer_status(&self->data, self->logs->report);
}

static blc_status store_row(blc_verbose *self, bool garbled)
{
    BLC_TRY(place_row(self));
    if (BLC_UNLIKELY(self->row.is_broken))
        return tolerate(self, self->layout, LOSS_ROWS, self->row.line);
    self->stored.size = 0;
    BLC_TRY(blc_shown_row_store(&self->row, &self->layouts, self->layout, &self->storer,
                                self->logs->log->version >= FIRST_WITH_JSON, &self->stored));
    BLC_TRY(check_row(self, garbled));
    return append_row(self);
}

blc_status blc_verbose_take(blc_verbose *self, blc_lexer *lexer, const blc_line *line, bool garbled)
{
    blc_report *report = self->logs->report;
    blc_place place = blc_text_place(self->logs, lexer->line);
    if (BLC_LIKELY(blc_shown_row_start(&self->row, line))) {
        BLC_TRY(blc_shown_row_read(&self->row, lexer, line, place, report));
        return lexer->starved ? BLC_OK : store_row(self, garbled);
    }
    blc_lexer_pass(lexer, line);
    if (blc_bytes_start_with(line->text, BLC_LITERAL("### Extra row ")))
        return BLC_OK;
    if (blc_bytes_start_with(line->text, BLC_LITERAL("### Row event for unknown table")))
        return blc_tolerate(
            report, BLC_ALLOW_TRUNCATED, place,
            "mysqlbinlog could not show these rows, because it started after their table map");
    const char *residue = blc_paste_residue(line->text);
    return blc_fail(report, BLC_CORRUPT, "this line starts no row, so the text %s%s: %.*s",
                    residue ? "was saved with " : "is damaged or was edited", residue ? residue : "",
                    BLC_SHOW(line->text));
}

blc_status blc_verbose_finish(blc_verbose *self)
{
    const blc_header *last = &self->logs->headers.current;
    if (self->layout) {
        if (self->header.line == last->line && self->header.size == 0) { /* its end came after its rows */
            self->header = *last;
            self->unclaimed_size += last->size;
        }
        BLC_TRY(leave_event(self, true));
        self->layout = NULL;
        if (BLC_UNLIKELY(self->stored.capacity > KEPT_SIZE))
            blc_buffer_free(&self->stored);
        /* Each escape that was really four characters makes the rows smaller than their events. */
        if (self->escape_line != 0 && !self->sizes_agree)
            BLC_TRY(tolerate(self, self->escape_layout, BLC_LOSS_ESCAPE, self->escape_line));
    }
    return blc_row_events_settle(self->events);
}

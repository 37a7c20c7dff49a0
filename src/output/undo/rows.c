#include "output/undo/rows.h"

#include <stdlib.h>

#include "output/script/row_statements.h"
#include "output/undo/frame.h"

/* Of one INSERT. The rows bound the OR list that looks for their keys; the size is as in other scripts. */
enum { INSERT_ROWS = 500, INSERT_SIZE = 1 << 20 };

typedef struct undo_writer {
    blc_row_writer values;
    blc_style style;
    const blc_event *event;
    blc_event **events;     /* of the batch */
    const uint8_t **starts; /* of the event's rows, and their end */
    size_t event_capacity, start_capacity;
    /* Cells: the old values of the assignable columns that the current update changed; the others are absent.
     */
    blc_buffer restored;
    blc_buffer inverse;   /* the data of a rows event */
    size_t comment_start; /* in the output, of the text in the open version comment */
} undo_writer;

bool blc_reference_is_moved(const blc_reference *reference, const blc_rows *rows)
{
    for (size_t i = 0; i < reference->column_count; i++)
        if (!blc_cells_equal(rows->before[reference->columns[i]], rows->after[reference->columns[i]]))
            return true;
    return false;
}

/* Makes a row the current one, unless it is. */
static blc_status load_row(undo_writer *self, size_t index)
{
    blc_rows *rows = &self->values.rows;
    if (rows->raw_before.data == self->starts[index])
        return BLC_OK;
    blc_bytes data = self->event->data;
    rows->cursor = blc_cursor_over(blc_bytes_between(self->starts[index], data.data + data.size));
    return blc_rows_next(rows, self->values.report);
}

static blc_cell *restored_cells(const undo_writer *self)
{
    return (blc_cell *)(void *)self->restored.data;
}

static blc_status add_condition(undo_writer *self, const blc_cell *image, blc_match match)
{
    bool unique;
    return blc_add_condition(&self->values, image, match, restored_cells(self), &unique);
}

/* Ends `SET @conflict=IF(<holds>`, with a message that names the table and the key of the after image. */
static blc_status close_check(undo_writer *self, blc_bytes problem)
{
    blc_buffer *out = self->values.out;
    blc_bytes name = self->values.plan->undo->shown_name;
    char *to = blc_buffer_reserve(out, sizeof ",@conflict,'binlogconv: : " + problem.size + name.size);
    if (!to)
        return blc_fail_memory(self->values.report);
    to = blc_put_bytes(BLC_PUT(to, ",@conflict,'binlogconv: "), problem);
    blc_buffer_commit(out, BLC_PUT(blc_put_bytes(to, name), ": "));
    size_t start = out->size;
    BLC_TRY(add_condition(self, self->values.rows.after, BLC_MATCH_KEY));
    blc_undo_tame(out, start);
    BLC_ADD_STATEMENT(out, self->style, "')");
    return BLC_OK;
}

#define ROW_CHANGED BLC_LITERAL("row changed or missing in ")

/* The same for a condition with a query, which can itself fail, as on a lock wait. */
static blc_status close_query_check(undo_writer *self, blc_bytes problem)
{
    BLC_TRY(close_check(self, problem));
    blc_undo_record_error(self->values.out, self->style);
    blc_undo_stop_on_conflict(self->values.out, self->style);
    return BLC_OK;
}

static blc_status lock_row(undo_writer *self, blc_match match)
{
    blc_buffer *out = self->values.out;
    BLC_ADD(out, "SET @conflict=IF(EXISTS(SELECT 1 FROM ");
    blc_buffer_add(out, self->values.plan->name);
    BLC_ADD(out, " WHERE ");
    BLC_TRY(add_condition(self, self->values.rows.after, match));
    BLC_ADD(out, " FOR UPDATE)");
    return close_query_check(self, ROW_CHANGED);
}

/* WHERE, for the rows of the child or of the parent that have the after image's values. */
static blc_status add_link(undo_writer *self, const blc_reference *reference, bool in_child)
{
    blc_buffer *out = self->values.out;
    for (size_t i = 0; i < reference->column_count; i++) {
        size_t index = reference->columns[i];
        blc_buffer_add_text(out, i == 0 ? " WHERE " : " AND ");
        if (in_child)
            blc_sql_add_name(out, blc_bytes_of(reference->child_columns[i]));
        else
            blc_buffer_add(out, self->values.plan->columns[index].name);
        BLC_ADD(out, "=");
        if (self->values.rows.after[index].state == BLC_CELL_ABSENT)
            return blc_fail_value(self->values.report, self->values.table, index);
        BLC_TRY(blc_add_value(&self->values, self->values.rows.after, index));
    }
    return BLC_OK;
}

/* That no row refers to this one; or with `orphans`, that none does unless a parent has those values again.
 */
static blc_status check_children(undo_writer *self, const blc_reference *reference, bool orphans)
{
    blc_buffer *out = self->values.out;
    const blc_table *table = self->values.table;
    BLC_ADD(out, "SET @conflict=IF(NOT EXISTS(SELECT 1 FROM ");
    blc_sql_add_name(out, blc_bytes_of(reference->database));
    BLC_ADD(out, ".");
    blc_sql_add_name(out, blc_bytes_of(reference->table));
    BLC_TRY(add_link(self, reference, true));
    if (!orphans && strcmp(reference->database, table->database) == 0 &&
        strcmp(reference->table, table->name) == 0) {
        BLC_ADD(out, " AND ("); /* it may be its own child */
        BLC_TRY(add_condition(self, self->values.rows.after, BLC_MATCH_KEY));
        BLC_ADD(out, ") IS NOT TRUE");
    }
    BLC_ADD(out, " FOR UPDATE)");
    if (orphans) {
        BLC_ADD(out, " OR EXISTS(SELECT 1 FROM ");
        blc_buffer_add(out, self->values.plan->name);
        BLC_TRY(add_link(self, reference, false));
        BLC_ADD(out, " FOR UPDATE)");
    }
    return close_query_check(self, BLC_LITERAL("child rows still refer to "));
}

/* Where a foreign key restricts, the server checks. A cascaded update is what takes one back. */
static blc_status check_references(undo_writer *self)
{
    const blc_rows *rows = &self->values.rows;
    bool orphans = self->event->marks & BLC_UNDO_SEEK_ORPHANS;
    if (!orphans && self->event->flags & BLC_NO_FOREIGN_KEY_CHECKS)
        return BLC_OK;
    for (size_t i = 0; i < rows->table->reference_count; i++) {
        const blc_reference *reference = &rows->table->references[i];
        if (rows->before ? (orphans || reference->on_update == BLC_ON_SET_NULL) &&
                               blc_reference_is_moved(reference, rows)
                         : reference->on_delete != BLC_ON_RESTRICT)
            BLC_TRY(check_children(self, reference, orphans));
    }
    return BLC_OK;
}

/* Outside a transaction, the start of a statement must not run where the script is cut. Inside a version
 * comment that is never closed, it is a syntax error. */
BLC_INLINE void open_change(undo_writer *self)
{
    if (BLC_UNLIKELY(self->values.table->non_transactional)) {
        blc_undo_bar_writes_on_conflict(self->values.out, self->style);
        BLC_ADD(self->values.out, "/*!50000 ");
        self->comment_start = self->values.out->size;
    }
}

/* MySQL 8.4 can take the end mark of a comment inside a string for the real one, so its slash is escaped. */
static void close_comment(blc_buffer *out, size_t start)
{
    blc_buffer plain = {0};
    blc_buffer_add(&plain, (blc_bytes){(const uint8_t *)out->data + start, out->size - start});
    out->failed |= plain.failed;
    out->size = start;
    blc_tokenizer tokenizer = blc_tokenizer_over(blc_buffer_bytes(&plain), (blc_dialect){0});
    const uint8_t *copied = tokenizer.start;
    for (blc_token token; (token = blc_sql_next(&tokenizer)).kind != BLC_TOKEN_END;) {
        for (size_t i = 1; token.kind == BLC_TOKEN_STRING && i < token.text.size; i++) {
            if (token.text.data[i] == '/' && token.text.data[i - 1] == '*') {
                blc_buffer_add(out, blc_bytes_between(copied, token.text.data + i));
                BLC_ADD(out, "\\");
                copied = token.text.data + i;
            }
        }
    }
    blc_buffer_add(out, blc_bytes_between(copied, tokenizer.end));
    BLC_ADD(out, " */");
    blc_buffer_free(&plain);
}

BLC_INLINE void close_change(undo_writer *self)
{
    if (BLC_UNLIKELY(self->values.table->non_transactional))
        close_comment(self->values.out, self->comment_start);
    blc_add_end(self->values.out, self->style);
}

static blc_status close_with_where(undo_writer *self, blc_match match)
{
    blc_row_writer *values = &self->values;
    bool unique;
    BLC_ADD(values->out, " WHERE ");
    BLC_TRY(blc_add_condition(values, values->rows.after, match, restored_cells(self), &unique));
    if (!unique)
        BLC_ADD(values->out, " LIMIT 1");
    close_change(self);
    return BLC_OK;
}

static blc_status check_one_row_changed(undo_writer *self)
{
    BLC_ADD(self->values.out, "SET @conflict=IF(ROW_COUNT()=1");
    return close_check(self, ROW_CHANGED);
}

static blc_status delete_row(undo_writer *self)
{
    open_change(self);
    BLC_ADD(self->values.out, "DELETE FROM ");
    blc_buffer_add(self->values.out, self->values.plan->name);
    BLC_TRY(close_with_where(self, BLC_MATCH_ALL));
    return check_one_row_changed(self);
}

typedef struct difference {
    bool changes;
    /* ROW_COUNT() counts a row that is found only if it also changes. That is not certain for a column which
     * is not compared, or which can store one value in several ways. */
    bool surely_changes;
} difference;

BLC_INLINE blc_status compare_images(undo_writer *self, difference *found)
{
    const blc_row_writer *values = &self->values;
    const blc_rows *rows = &values->rows;
    size_t count = values->table->column_count;
    bool keys_act =
        !(self->event->flags & BLC_NO_FOREIGN_KEY_CHECKS) || self->event->marks & BLC_UNDO_LEAVES_CHILDREN;
    if (!blc_buffer_reserve(&self->restored, count * sizeof(blc_cell)))
        return blc_fail_memory(values->report);
    blc_cell *restored = restored_cells(self);
    const blc_cell *before = rows->before, *after = rows->after;
    for (size_t i = 0; i < count; i++) {
        restored[i].state = BLC_CELL_ABSENT;
        if (blc_cells_equal(before[i], after[i]))
            continue;
        const blc_column *column = &values->table->columns[i];
        if (keys_act && !values->plan->undo->updated[i])
            values->plan->undo->updated[i] = true;
        if (values->plan->columns[i].assignable) {
            restored[i] = before[i];
            found->changes = true;
            found->surely_changes |=
                !column->self_updating && !column->compressed && column->type != BLC_COLUMN_JSON;
        }
    }
    return BLC_OK;
}

static blc_status restore_row(undo_writer *self, bool surely_changes)
{
    blc_row_writer *values = &self->values;
    const blc_rows *rows = &values->rows;
    if (!surely_changes)
        BLC_TRY(lock_row(self, BLC_MATCH_CHANGED));
    open_change(self);
    BLC_ADD(values->out, "UPDATE ");
    blc_buffer_add(values->out, values->plan->name);
    BLC_ADD(values->out, " SET ");
    BLC_TRY(blc_add_assignments(values, rows->after, restored_cells(self)));
    BLC_TRY(close_with_where(self, surely_changes ? BLC_MATCH_CHANGED : BLC_MATCH_KEY));
    if (surely_changes)
        return check_one_row_changed(self);
    blc_undo_record_error(values->out, self->style);
    return BLC_OK;
}

/* The inverse of the rows from `end` - 1 down to `first`, as a BINLOG statement. */
static blc_status add_binlog(undo_writer *self, size_t first, size_t end)
{
    blc_row_writer *values = &self->values;
    const blc_rows *rows = &values->rows;
    size_t bitmap_size = (values->table->column_count + 7) / 8;
    self->inverse.size = 0;
    blc_buffer_add(&self->inverse, (blc_bytes){rows->shapes[1].present, bitmap_size});
    if (rows->before && rows->after)
        blc_buffer_add(&self->inverse, (blc_bytes){rows->shapes[0].present, bitmap_size});
    for (size_t index = end; index-- > first;) {
        BLC_TRY(load_row(self, index));
        blc_buffer_add(&self->inverse, rows->raw_after);
        blc_buffer_add(&self->inverse, rows->raw_before);
    }
    BLC_TRY(blc_buffer_status(&self->inverse, values->report));

    blc_event inverse = *self->event;
    inverse.operation = (uint8_t)blc_inverse_of(inverse.operation);
    inverse.data = blc_buffer_bytes(&self->inverse);
    if (values->table->non_transactional)
        blc_undo_bar_writes_on_conflict(values->out, self->style);
    inverse.context.size = 0;
    BLC_TRY(blc_add_rows_as_binlog(values, self->style, &inverse, 0));
    blc_undo_record_error(values->out, self->style);
    BLC_ADD_STATEMENT(values->out, self->style,
                      "SET @@session.timestamp=DEFAULT"); /* BINLOG stopped the clock */
    return BLC_OK;
}

/* The server would refuse such a row too, but not every server names the table. */
static blc_status seek_blockers(undo_writer *self, size_t first, size_t end)
{
    blc_buffer *out = self->values.out;
    blc_buffer_add(out, self->values.plan->undo->seek_blocker);
    for (size_t index = end; index-- > first;) {
        BLC_TRY(load_row(self, index));
        BLC_TRY(add_condition(self, self->values.rows.before, BLC_MATCH_KEY));
        if (index > first)
            BLC_ADD(out, " OR ");
    }
    BLC_ADD_STATEMENT(out, self->style, " LIMIT 1),@conflict)");
    blc_undo_stop_on_conflict(out, self->style);
    return BLC_OK;
}

static blc_status insert_rows(undo_writer *self, size_t first, size_t end)
{
    blc_row_writer *values = &self->values;
    if (values->table->key_count > 0)
        BLC_TRY(seek_blockers(self, first, end));
    if (self->event->marks & BLC_UNDO_BINLOG)
        return add_binlog(self, first, end);
    open_change(self);
    blc_buffer_add(values->out, values->plan->insert_head);
    for (size_t index = end; index-- > first;) {
        BLC_TRY(load_row(self, index));
        BLC_TRY(blc_add_tuple(values, values->rows.before));
        if (index > first)
            BLC_ADD(values->out, ",\n");
    }
    close_change(self);
    blc_undo_record_error(values->out, self->style);
    return BLC_OK;
}

static blc_status undo_deletes(undo_writer *self, size_t count)
{
    for (size_t end = count, first; end > 0; end = first) {
        first = end - 1;
        while (first > 0 && end - first < INSERT_ROWS &&
               2 * (self->starts[end] - self->starts[first - 1]) < INSERT_SIZE)
            first--;
        BLC_TRY(insert_rows(self, first, end));
    }
    return BLC_OK;
}

static blc_status undo_insert_or_update(undo_writer *self, size_t index)
{
    difference found = {0};
    BLC_TRY(load_row(self, index));
    if (self->values.rows.before) {
        BLC_TRY(compare_images(self, &found));
        if (!found.changes)
            return BLC_OK;
    }
    if (BLC_UNLIKELY(self->values.table->reference_count > 0))
        BLC_TRY(check_references(self));
    if (BLC_LIKELY(!(self->event->marks & (BLC_UNDO_BINLOG | BLC_UNDO_SEEK_ORPHANS))))
        return found.changes ? restore_row(self, found.surely_changes) : delete_row(self);
    if (self->event->marks & BLC_UNDO_SEEK_ORPHANS)
        return BLC_OK;
    BLC_TRY(lock_row(self, BLC_MATCH_ALL)); /* BINLOG compares only the key, and writes every column */
    return add_binlog(self, index, index + 1);
}

static blc_status undo_rows(undo_writer *self, const blc_event *event, blc_buffer *out, blc_report *report)
{
    blc_rows *rows = &self->values.rows;
    self->event = event;
    BLC_TRY(blc_row_writer_open(&self->values, event, out, report));
    size_t count = 0;
    for (;; count++) {
        if (!BLC_ARRAY_GROW(self->starts, count, self->start_capacity))
            return blc_fail_memory(report);
        self->starts[count] = rows->cursor.next;
        if (!blc_rows_remain(rows))
            break;
        BLC_TRY(blc_rows_next(rows, report));
    }
    if (event->operation == BLC_OP_DELETE)
        return undo_deletes(self, count);
    while (count > 0)
        BLC_TRY(undo_insert_or_update(self, --count));
    blc_undo_stop_on_conflict(out, self->style);
    return BLC_OK;
}

/* As SQL; failing that as BINLOG, which spells only what it checks; failing that not at all. */
static blc_status render_rows(undo_writer *self, blc_event *event, blc_batch *batch, blc_report *report)
{
    size_t start = batch->out.size;
    blc_status status = undo_rows(self, event, &batch->out, report);
    if (BLC_LIKELY(status == BLC_OK) || !self->values.unspelt)
        return status;
    batch->out.size = start;
    event->marks |= BLC_UNDO_BINLOG;
    status = event->table->map.size > 0 ? undo_rows(self, event, &batch->out, report) : BLC_OK;
    if (self->values.unspelt) {
        batch->out.size = start;
        event->marks |= BLC_UNDO_UNSPELT;
    }
    blc_batch_report(batch, event);
    return self->values.unspelt ? BLC_OK : status;
}

BLC_INLINE void prefetch(const blc_event *event)
{
    enum { CACHE_LINE = 64, MOST = 4 * CACHE_LINE };
    for (size_t at = 0; at < MOST && at < event->data.size; at += CACHE_LINE)
        __builtin_prefetch(event->data.data + at);
}

static blc_status render(const blc_options *options, void *scratch, blc_batch *batch, blc_report *report)
{
    undo_writer *self = scratch;
    size_t count = 0, offset = 0;
    self->style = blc_style_of(options);
    for (blc_event *event; (event = blc_records_next(&batch->events.records, &offset)) != NULL;) {
        if (BLC_UNLIKELY(count == self->event_capacity) &&
            !blc_array_grow(&self->events, count, &self->event_capacity, sizeof(blc_event *)))
            return blc_fail_memory(report);
        self->events[count++] = event;
    }
    while (count > 0) {
        blc_event *event = self->events[--count];
        if (count > 1) /* the processor expects no walk backwards */
            prefetch(self->events[count - 2]);
        if (event->kind == BLC_EVENT_TEXT) {
            blc_buffer_add(&batch->out, event->data);
            continue;
        }
        blc_status status = render_rows(self, event, batch, report);
        if (BLC_UNLIKELY(status != BLC_OK))
            return blc_locate(report, status, blc_event_place(event));
    }
    return BLC_OK;
}

static void free_scratch(void *scratch)
{
    undo_writer *self = scratch;
    blc_row_writer_free(&self->values);
    free(self->events);
    free(self->starts);
    blc_buffer_free(&self->restored);
    blc_buffer_free(&self->inverse);
}

blc_renderer blc_undo_renderer(blc_status (*review)(void *context, const blc_event *finding), void *context)
{
    return (blc_renderer){render, sizeof(undo_writer), free_scratch, review, context};
}

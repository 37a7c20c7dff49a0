#include "output/undo/rows.h"

#include "output/script/annotate.h"
#include "output/script/long_values.h"
#include "output/script/row_statements.h"
#include "output/undo/row_checks.h"
#include "output/undo/table.h"

/* Of one INSERT. The rows bound the lists that look for their keys; the size is as in other scripts. For
 * fewer than FEW_ROWS, those lists cost more than they save. */
enum { INSERT_ROWS = 250, INSERT_SIZE = 2 * BLC_PACKET_PART, FEW_ROWS = 3 };

/* Tables that take turns would make the threads fight over their counts, so these wait here for a while. */
enum { HELD_COUNTS = 8 };

typedef struct held_count {
    blc_undo_table *record;
    uint64_t rows[3];
} held_count;

typedef struct undo_writer {
    blc_undo_writer row;
    blc_change_writer comments;
    size_t comment_start; /* in the output, of the text in the open version comment */
    uint64_t undone;      /* rows of the current event */
    held_count counts[HELD_COUNTS];
} undo_writer;

bool blc_reference_is_moved(const blc_reference *reference, const blc_rows *rows)
{
    for (size_t i = 0; i < reference->column_count; i++)
        if (!blc_cells_equal(rows->before[reference->columns[i]], rows->after[reference->columns[i]]))
            return true;
    return false;
}

/* Outside a transaction, the start of a statement must not run where the script is cut. Inside a version
 * comment that is never closed, it is a syntax error. */
BLC_INLINE void open_change(undo_writer *self)
{
    blc_buffer *out = self->row.values.out;
    if (BLC_UNLIKELY(self->row.values.table->non_transactional)) {
        blc_conflicts_bar_writes(out, self->row.style);
        BLC_ADD(out, "/*!50000 ");
        self->comment_start = out->size;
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
    if (BLC_UNLIKELY(self->row.values.table->non_transactional))
        close_comment(self->row.values.out, self->comment_start);
    blc_add_end(self->row.values.out, self->row.style);
}

static blc_status close_with_where(undo_writer *self, blc_match match)
{
    blc_row_writer *values = &self->row.values;
    bool unique;
    BLC_ADD(values->out, " WHERE ");
    BLC_TRY(
        blc_add_condition(values, values->rows.after, match, blc_undo_restored_cells(&self->row), &unique));
    blc_undo_add_not_skipped(&self->row, " AND ");
    if (!unique)
        BLC_ADD(values->out, " LIMIT 1");
    close_change(self);
    return BLC_OK;
}

/* Whatever refuses a change without IGNORE ends the script, which is safe, but lists no further conflicts. An
 * IGNORE costs a query, so by default it is only for what a key could refuse, as far as they are `known`. */
static bool wants_ignore(const blc_undo_writer *self, bool known)
{
    const blc_table *table = self->values.table;
    return (known || self->number != 0 || table->origin == BLC_NAMES_FROM_METADATA) &&
           !table->non_transactional;
}

static blc_status delete_row(undo_writer *self)
{
    self->row.ignores = wants_ignore(&self->row, self->row.values.table->reference_count > 0);
    open_change(self);
    blc_buffer_add(self->row.values.out,
                   self->row.ignores ? BLC_LITERAL("DELETE IGNORE FROM ") : BLC_LITERAL("DELETE FROM "));
    blc_buffer_add(self->row.values.out, self->row.values.plan->name);
    BLC_TRY(close_with_where(self, BLC_MATCH_ALL));
    return blc_undo_check_change(&self->row);
}

typedef struct difference {
    bool changes;
    /* ROW_COUNT() counts a row that is found only if it also changes. That is not certain for a column which
     * is not compared, or which can store one value in several ways. */
    bool surely_changes;
    bool changes_keys; /* unique or foreign ones */
} difference;

BLC_INLINE blc_status compare_images(blc_undo_writer *self, difference *found)
{
    const blc_row_writer *values = &self->values;
    const blc_rows *rows = &values->rows;
    size_t count = values->table->column_count;
    bool keys_act =
        !(self->event->flags & BLC_NO_FOREIGN_KEY_CHECKS) || self->event->marks & BLC_UNDO_LEAVES_CHILDREN;
    if (!blc_buffer_reserve(&self->restored, count * sizeof(blc_cell)))
        return blc_fail_memory(values->report);
    blc_cell *restored = blc_undo_restored_cells(self);
    const blc_cell *before = rows->before, *after = rows->after;
    for (size_t i = 0; i < count; i++) {
        restored[i].state = BLC_CELL_ABSENT;
        if (blc_cells_equal(before[i], after[i]))
            continue;
        const blc_column *column = &values->table->columns[i];
        found->changes_keys |= column->unique || column->refers || values->plan->columns[i].in_key;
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

static blc_status restore_row(undo_writer *self, difference found)
{
    blc_row_writer *values = &self->row.values;
    bool surely_changes = found.surely_changes;
    for (size_t i = 0; i < values->table->reference_count; i++)
        found.changes_keys |= blc_reference_is_moved(&values->table->references[i], &values->rows);
    self->row.ignores =
        surely_changes && values->table->key_count > 0 && wants_ignore(&self->row, found.changes_keys);
    if (!surely_changes)
        BLC_TRY(blc_undo_check_row(&self->row, BLC_MATCH_CHANGED));
    open_change(self);
    blc_buffer_add(values->out, self->row.ignores ? BLC_LITERAL("UPDATE IGNORE ") : BLC_LITERAL("UPDATE "));
    blc_buffer_add(values->out, values->plan->name);
    BLC_ADD(values->out, " SET ");
    BLC_TRY(blc_add_assignments(values, values->rows.after, blc_undo_restored_cells(&self->row)));
    BLC_TRY(close_with_where(self, surely_changes ? BLC_MATCH_CHANGED : BLC_MATCH_KEY));
    if (surely_changes)
        return blc_undo_check_change(&self->row);
    blc_undo_record_change(&self->row, false);
    return BLC_OK;
}

/* The inverse of the rows from `end` - 1 down to `first`, as a BINLOG statement. */
static blc_status add_binlog(undo_writer *self, size_t first, size_t end)
{
    blc_row_writer *values = &self->row.values;
    blc_style style = self->row.style;
    blc_event inverse;
    BLC_TRY(blc_backwards_invert(&self->row.backwards, &values->rows, first, end, &inverse, values->report));
    if (values->table->non_transactional)
        blc_conflicts_bar_writes(values->out, style);
    BLC_TRY(blc_annotate_rows(&self->comments, values->out, style, &inverse, values->report));
    BLC_TRY(blc_add_rows_as_binlog(values, style, &inverse, 0));
    blc_undo_record_change(&self->row, true);
    BLC_ADD_STATEMENT(values->out, style, "SET @@session.timestamp=DEFAULT"); /* BINLOG stopped the clock */
    return BLC_OK;
}

/* Only a SELECT can depend on a condition. Its list is the tuple without the parentheses. */
static blc_status add_selected_tuple(blc_undo_writer *self)
{
    blc_buffer *out = self->values.out;
    out->size -= out->failed ? 0 : strlen("VALUES ");
    BLC_ADD(out, "SELECT");
    size_t start = out->size;
    BLC_TRY(blc_add_tuple(&self->values, self->values.rows.before));
    out->data[start] = ' ';
    out->size--;
    blc_undo_add_not_skipped(self, " FROM DUAL WHERE ");
    return BLC_OK;
}

static blc_status insert_rows(undo_writer *self, size_t first, size_t end)
{
    blc_undo_writer *row = &self->row;
    blc_row_writer *values = &row->values;
    bool binlog = row->event->marks & BLC_UNDO_BINLOG, several = end - first > 1;
    row->number = blc_number_at(row->event, first);
    BLC_TRY(blc_undo_load_row(row, end - 1));
    if (binlog || several)
        BLC_TRY(blc_undo_check_keys_are_free(row, first, end));
    if (binlog)
        return add_binlog(self, first, end);
    row->ignores = true;
    open_change(self);
    blc_bytes head = values->plan->insert_head;
    BLC_ADD(values->out, "INSERT IGNORE");
    blc_buffer_add(values->out, (blc_bytes){head.data + strlen("INSERT"), head.size - strlen("INSERT")});
    for (size_t index = end; index-- > first;) {
        BLC_TRY(blc_undo_load_row(row, index));
        BLC_TRY(row->number ? add_selected_tuple(row) : blc_add_tuple(values, values->rows.before));
        if (index > first)
            BLC_ADD(values->out, ",\n");
    }
    close_change(self);
    return several ? blc_undo_check_inserted(row, first, end) : blc_undo_check_change(row);
}

/* Of the rows before `end`, the first that goes into one INSERT with the last. */
static size_t find_first_of_insert(const blc_undo_writer *self, size_t end)
{
    const uint8_t **starts = self->backwards.starts;
    size_t first = end - 1;
    if (self->event->context.size > 0 || (end < FEW_ROWS && !(self->event->marks & BLC_UNDO_BINLOG)))
        return first;
    while (first > 0 && end - first < INSERT_ROWS && 4 * (starts[end] - starts[first - 1]) < INSERT_SIZE)
        first--;
    return first;
}

static blc_status undo_row(undo_writer *self, size_t index)
{
    blc_undo_writer *row = &self->row;
    unsigned marks = row->event->marks;
    difference found = {0};
    BLC_TRY(blc_undo_load_row(row, index));
    if (row->event->operation == BLC_OP_UPDATE) {
        BLC_TRY(compare_images(row, &found));
        if (!found.changes)
            return BLC_OK;
    }
    if (BLC_UNLIKELY(marks & BLC_UNDO_LOOK_AHEAD))
        return blc_undo_look_ahead(
            row, index, found.changes && !(marks & BLC_UNDO_BINLOG) ? BLC_MATCH_CHANGED : BLC_MATCH_ALL);
    row->number = blc_number_at(row->event, index);
    if (BLC_UNLIKELY(row->values.table->reference_count > 0))
        BLC_TRY(blc_undo_check_references(row));
    if (BLC_UNLIKELY(marks & BLC_UNDO_SEEK_ORPHANS))
        return BLC_OK;
    self->undone++;
    if (BLC_LIKELY(!(marks & BLC_UNDO_BINLOG)))
        return found.changes ? restore_row(self, found) : delete_row(self);
    BLC_TRY(
        blc_undo_check_row(row, BLC_MATCH_ALL)); /* BINLOG compares only the key, and writes every column */
    return add_binlog(self, index, index + 1);
}

static blc_status undo_rows(undo_writer *self, const blc_event *event, blc_buffer *out, blc_report *report)
{
    blc_undo_writer *row = &self->row;
    bool inserts = event->operation == BLC_OP_DELETE && !(event->marks & BLC_UNDO_LOOK_AHEAD);
    row->event = event;
    BLC_TRY(blc_row_writer_open(&row->values, event, out, report));
    BLC_TRY(blc_backwards_index(&row->backwards, event, &row->values.rows, report));
    self->undone = inserts ? row->backwards.row_count : 0;
    for (size_t end = row->backwards.row_count, listed = end, first; end > 0; end = first) {
        if (BLC_UNLIKELY(listed - end >= BLC_LISTED_ROWS)) {
            blc_conflicts_list(out, row->style);
            listed = end;
        }
        first = inserts ? find_first_of_insert(row, end) : end - 1;
        BLC_TRY(inserts ? insert_rows(self, first, end) : undo_row(self, first));
    }
    return BLC_OK;
}

static void hand_in(held_count *held)
{
    for (size_t i = 0; held->record && i < BLC_COUNT(held->rows); i++)
        held->record->undone[i] += held->rows[i];
    *held = (held_count){0};
}

BLC_INLINE void count_rows(undo_writer *self, const blc_event *event)
{
    blc_undo_table *record = self->row.values.plan->undo;
    held_count *held = &self->counts[record->number % HELD_COUNTS];
    if (BLC_UNLIKELY(held->record != record))
        hand_in(held);
    held->record = record;
    held->rows[event->operation] += self->undone;
}

/* Failing SQL, as BINLOG, which spells only what it checks; failing that not at all. */
BLC_OUTLINE blc_status render_unspelt_rows(undo_writer *self, blc_event *event, blc_batch *batch,
                                           size_t start, blc_report *report)
{
    batch->out.size = start;
    event->marks |= BLC_UNDO_BINLOG;
    blc_status status = event->table->map.size > 0 ? undo_rows(self, event, &batch->out, report) : BLC_OK;
    if (self->row.values.unspelt) {
        batch->out.size = start;
        event->marks |= BLC_UNDO_UNSPELT;
        self->undone = 0;
    }
    blc_batch_report(batch, event);
    return self->row.values.unspelt ? BLC_OK : status;
}

BLC_OUTLINE void split_long_values(blc_buffer *out, blc_style style, size_t start)
{
    blc_buffer after_check = {0};
    blc_undo_record_error(&after_check, style);
    blc_split_long_values(out, style, start, blc_buffer_bytes(&after_check));
    out->failed |= after_check.failed;
    blc_buffer_free(&after_check);
}

static blc_status render(const blc_options *options, void *scratch, blc_batch *batch, blc_report *report)
{
    undo_writer *self = scratch;
    self->row.style = blc_style_of(options);
    BLC_TRY(blc_backwards_open(&self->row.backwards, batch, report));
    for (blc_event *event; (event = blc_backwards_event(&self->row.backwards)) != NULL;) {
        if (event->kind == BLC_EVENT_TEXT) {
            blc_buffer_add(&batch->out, event->data);
            continue;
        }
        size_t start = batch->out.size;
        blc_status status = undo_rows(self, event, &batch->out, report);
        if (BLC_UNLIKELY(status != BLC_OK) && self->row.values.unspelt)
            status = render_unspelt_rows(self, event, batch, start, report);
        if (BLC_UNLIKELY(status != BLC_OK))
            return blc_locate(report, status, blc_event_place(event));
        if (BLC_UNLIKELY(batch->out.size - start > BLC_PACKET_PART))
            split_long_values(&batch->out, self->row.style, start);
        count_rows(self, event);
    }
    for (size_t i = 0; i < HELD_COUNTS; i++)
        hand_in(&self->counts[i]);
    return BLC_OK;
}

static void free_scratch(void *scratch)
{
    undo_writer *self = scratch;
    blc_row_writer_free(&self->row.values);
    blc_backwards_free(&self->row.backwards);
    blc_buffer_free(&self->row.restored);
    blc_change_writer_free(&self->comments);
}

blc_renderer blc_undo_renderer(blc_status (*review)(void *context, const blc_event *finding), void *context)
{
    return (blc_renderer){render, sizeof(undo_writer), free_scratch, review, context};
}

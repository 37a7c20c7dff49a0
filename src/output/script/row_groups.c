/* A group is written as
 *
 *   UPDATE t SET same=1, other=CASE id WHEN 7 THEN 'a' WHEN 8 THEN 'b' ELSE other END WHERE id IN (7,8,9)
 *
 * A server gives a CASE one type, and converts every branch to it. So the literals of a column are all of one
 * form, and only a column that survives the conversion gets an ELSE. The others are strict: each row of the
 * group assigns them, or none does. */
#include "output/script/row_groups.h"

#include <stdlib.h>

#include "base/number.h"
#include "base/scan.h"
#include "base/utf8.h"
#include "output/script/long_values.h"
#include "value/scalar.h"

typedef enum literal_form {
    FORM_NULL, /* goes with any other */
    FORM_NUMBER,
    FORM_TEXT,
    FORM_BYTES,
    FORM_EXPRESSION,
    FORM_LONE, /* goes with none */
} literal_form;

typedef struct blc_group_value {
    blc_slice text;
    size_t row, column;
    size_t next; /* of its column */
    literal_form form;
} group_value;

typedef struct group_column {
    size_t count, first, last; /* of its values */
    literal_form form;
    bool varies;
} group_column;

static group_column *columns_of(const blc_row_group *group)
{
    return (group_column *)(void *)group->columns.data;
}

static blc_bytes text_of(const blc_row_group *group, blc_slice text)
{
    return (blc_bytes){(const uint8_t *)group->texts.data + text.start, text.size};
}

static bool has_integer_key(const blc_table *table)
{
    return table->key_count == 1 && table->columns[table->key[0]].type == BLC_COLUMN_INTEGER;
}

/* ELSE would cut a string that is not UTF-8, so its old value has to be in sight. */
static bool is_strict(const blc_row_writer *writer, size_t index)
{
    const blc_column_plan *plan = &writer->plan->columns[index];
    return !plan->survives_case ||
           (plan->spelling == BLC_SPELL_UTF8 && writer->rows.before[index].state == BLC_CELL_ABSENT);
}

static bool can_join_any(const blc_row_writer *writer)
{
    const blc_rows *rows = &writer->rows;
    const blc_table *table = writer->table;
    for (size_t i = 0; i < table->key_count; i++) {
        size_t index = table->key[i];
        if (rows->before[index].state != BLC_CELL_VALUE)
            return false;
        if (rows->after && (rows->after[index].state == BLC_CELL_ABSENT
                                ? !writer->plan->columns[index].assignable
                                : !blc_cells_equal(rows->before[index], rows->after[index])))
            return false;
    }
    return table->key_count > 0 && rows->raw_after.size < BLC_PACKET_PART / 8;
}

static literal_form form_of(const blc_column *column, blc_bytes literal)
{
    enum { DIGITS_THAT_MAY_BE_UNSIGNED = 19 };
    switch (literal.data[0]) {
    case 'N':
        return FORM_NULL;
    case '\'':
        return FORM_TEXT;
    case '_':
    case 'X':
        return FORM_BYTES;
    default:
        if (column->type == BLC_COLUMN_JSON)
            return FORM_EXPRESSION;
        /* Signed and unsigned numbers make a DECIMAL, which reaches these columns through a double. */
        return (column->type == BLC_COLUMN_SET || column->type == BLC_COLUMN_BIT) &&
                       literal.size >= DIGITS_THAT_MAY_BE_UNSIGNED
                   ? FORM_LONE
                   : FORM_NUMBER;
    }
}

/* Appends the values that the row assigns, unlinked. *fits turns false if the row needs its own statement. */
static blc_status spell_values(blc_row_group *group, blc_row_writer *writer, bool *fits)
{
    const blc_cell *before = writer->rows.before, *after = writer->rows.after;
    size_t first = group->value_count;
    for (size_t i = 0; i < writer->table->column_count; i++) {
        const blc_column *column = &writer->table->columns[i];
        const blc_column_plan *plan = &writer->plan->columns[i];
        if (!plan->assignable)
            continue;
        if (after[i].state == BLC_CELL_ABSENT ||
            (!column->self_updating && blc_cells_equal(before[i], after[i]))) {
            *fits &= plan->spelling != BLC_SPELL_UTF8 || column->compressed ||
                     blc_is_utf8(blc_cell_bytes(before[i]));
            continue;
        }
        if (!BLC_ARRAY_GROW(group->values, group->value_count, group->value_capacity))
            return blc_fail_memory(writer->report);
        size_t start = group->texts.size;
        BLC_TRY(blc_add_value(writer, after, i));
        blc_slice text = {start, group->texts.size - start};
        group->values[group->value_count++] =
            (group_value){text, group->count, i, 0, form_of(column, text_of(group, text))};
    }
    *fits &= group->value_count > first;
    return BLC_OK;
}

static blc_status spell_row(blc_row_group *group, blc_row_writer *writer, bool *fits)
{
    size_t start = group->texts.size;
    bool unique;
    BLC_TRY(has_integer_key(writer->table)
                ? blc_add_value(writer, writer->rows.before, writer->table->key[0])
                : blc_add_condition(writer, writer->rows.before, BLC_MATCH_KEY, NULL, &unique));
    group->keys[group->count] = (blc_slice){start, group->texts.size - start};
    return writer->rows.after ? spell_values(group, writer, fits) : BLC_OK;
}

static bool values_fit(blc_row_group *group, const blc_row_writer *writer, size_t first)
{
    size_t strict_count = 0;
    for (const group_value *value = group->values + first; value < group->values + group->value_count;
         value++) {
        const group_column *column = &columns_of(group)[value->column];
        bool strict = is_strict(writer, value->column);
        if (value->form == FORM_LONE || (strict && column->count != group->count) ||
            (value->form != column->form && value->form != FORM_NULL && column->form != FORM_NULL))
            return false;
        strict_count += strict;
    }
    if (group->count == 0)
        group->strict_count = strict_count;
    return strict_count == group->strict_count;
}

static void link_values(blc_row_group *group, const blc_row_writer *writer, size_t first)
{
    for (size_t i = first; i < group->value_count; i++) {
        const group_value *value = &group->values[i];
        group_column *column = &columns_of(group)[value->column];
        if (column->count++ == 0) {
            column->first = i;
        } else {
            group->values[column->last].next = i;
            column->varies =
                column->varies || !blc_bytes_equal(text_of(group, value->text),
                                                   text_of(group, group->values[column->first].text));
        }
        column->last = i;
        column->form = value->form == FORM_NULL ? column->form : value->form;
        group->order_matters |= writer->plan->columns[value->column].constrained;
    }
}

/* An integer key as a number of the same order; else 0. */
static uint64_t rank_of(const blc_row_writer *writer)
{
    const blc_table *table = writer->table;
    if (!has_integer_key(table))
        return 0;
    blc_cell key = writer->rows.before[table->key[0]];
    return table->columns[table->key[0]].sign == BLC_SIGNED
               ? (uint64_t)blc_stored_signed(key.data, key.size) ^ UINT64_C(1) << 63
               : blc_stored_unsigned(key.data, key.size);
}

static bool repeats_key(const blc_row_group *group)
{
    for (size_t i = 0; i < group->count; i++)
        if (blc_bytes_equal(text_of(group, group->keys[i]), text_of(group, group->keys[group->count])))
            return true;
    return false;
}

static blc_status start_group(blc_row_group *group, const blc_row_writer *writer, const blc_event *event)
{
    const blc_table *table = writer->table;
    size_t size = writer->rows.after ? table->column_count * sizeof(group_column) : 0;
    if (!blc_buffer_reserve(&group->columns, size))
        return blc_fail_memory(writer->report);
    memset(group->columns.data, 0, size);
    group->texts.size = group->value_count = 0;
    group->rises = group->falls = true;
    group->order_matters =
        table->origin == BLC_NAMES_FROM_METADATA ||
        (!writer->rows.after && table->reference_count > 0 && !(event->flags & BLC_NO_FOREIGN_KEY_CHECKS));
    return BLC_OK;
}

blc_status blc_row_group_add(blc_row_group *group, blc_row_writer *writer, const blc_event *event,
                             bool *joined)
{
    size_t most = has_integer_key(writer->table) ? BLC_GROUP_ROWS : BLC_GROUP_ROWS_BY_CONDITION;
    if (group->count == 0)
        BLC_TRY(start_group(group, writer, event));
    /* A key is written once for each value, and in the WHERE, the ORDER BY and the check. */
    size_t size = group->count == 0
                      ? 0
                      : group->texts.size + (group->value_count + 3 * group->count) *
                                                (group->keys[group->count - 1].size + sizeof "WHEN  THEN ");
    *joined = group->count < most && size < BLC_PACKET_PART / 2 && can_join_any(writer);
    if (!*joined)
        return BLC_OK;

    blc_buffer *out = writer->out;
    size_t first = group->value_count;
    writer->out = &group->texts;
    blc_status status = spell_row(group, writer, joined);
    writer->out = out;
    BLC_TRY(status);
    uint64_t rank = rank_of(writer);
    bool rises = group->rises && (group->count == 0 || rank > group->last_key);
    bool falls = group->falls && (group->count == 0 || rank < group->last_key);
    *joined = *joined && (!writer->rows.after || values_fit(group, writer, first)) &&
              (rises || falls || !repeats_key(group));
    if (!*joined)
        return BLC_OK;
    link_values(group, writer, first);
    group->rises = rises;
    group->falls = falls;
    group->last_key = rank;
    group->count++;
    return BLC_OK;
}

static blc_bytes key_name(const blc_row_writer *writer)
{
    return writer->plan->columns[writer->table->key[0]].name;
}

static void open_case(const blc_row_writer *writer)
{
    BLC_ADD(writer->out, "CASE");
    if (has_integer_key(writer->table)) {
        BLC_ADD(writer->out, " ");
        blc_buffer_add(writer->out, key_name(writer));
    }
}

static void add_branch(blc_buffer *out, blc_bytes key, blc_bytes value)
{
    char *to = blc_buffer_reserve(out, sizeof "\nWHEN  THEN " + key.size + value.size);
    if (to)
        blc_buffer_commit(
            out, blc_put_bytes(BLC_PUT(blc_put_bytes(BLC_PUT(to, "\nWHEN "), key), " THEN "), value));
}

static void add_new_value(const blc_row_group *group, const blc_row_writer *writer, size_t index)
{
    blc_buffer *out = writer->out;
    const group_column *column = &columns_of(group)[index];
    blc_bytes name = writer->plan->columns[index].name;
    const group_value *value = &group->values[column->first];
    if (column->count == 0 || (column->count == group->count && !column->varies)) {
        blc_buffer_add(out, column->count == 0 ? name : text_of(group, value->text));
        return;
    }
    open_case(writer);
    for (size_t left = column->count; left > 0; left--, value = &group->values[value->next])
        add_branch(out, text_of(group, group->keys[value->row]), text_of(group, value->text));
    if (column->count < group->count) {
        BLC_ADD(out, "\nELSE ");
        blc_buffer_add(out, name);
    }
    BLC_ADD(out, "\nEND");
}

static void add_assignments(const blc_row_group *group, const blc_row_writer *writer)
{
    const char *separator = " SET ";
    for (size_t i = 0; i < writer->table->column_count; i++) {
        const blc_column_plan *plan = &writer->plan->columns[i];
        if (columns_of(group)[i].count == 0 && !(plan->assignable && writer->table->columns[i].self_updating))
            continue;
        blc_buffer_add_text(writer->out, separator);
        blc_buffer_add(writer->out, plan->name);
        BLC_ADD(writer->out, "=");
        add_new_value(group, writer, i);
        separator = ", ";
    }
}

static void add_condition(const blc_row_group *group, const blc_row_writer *writer)
{
    blc_buffer *out = writer->out;
    bool listed = has_integer_key(writer->table);
    if (listed) {
        blc_buffer_add(out, key_name(writer));
        blc_buffer_add_text(out, group->count > 1 ? " IN (" : "=");
    }
    for (size_t i = 0; i < group->count; i++) {
        if (i > 0)
            blc_buffer_add(out, listed ? BLC_LITERAL(",") : BLC_LITERAL("\nOR "));
        blc_buffer_add(out, text_of(group, group->keys[i]));
    }
    if (listed && group->count > 1)
        BLC_ADD(out, ")");
}

/* The order of the log, in which no unique or foreign key stood in the way. */
static void add_order(const blc_row_group *group, const blc_row_writer *writer)
{
    blc_buffer *out = writer->out;
    BLC_ADD(out, " ORDER BY ");
    if (group->rises || group->falls) {
        blc_buffer_add(out, key_name(writer));
        blc_buffer_add_text(out, group->falls ? " DESC" : "");
        return;
    }
    open_case(writer);
    for (size_t i = 0; i < group->count; i++) {
        char number[BLC_NUMBER_SIZE];
        size_t size = (size_t)(blc_put_unsigned(number, i + 1) - number);
        add_branch(out, text_of(group, group->keys[i]), (blc_bytes){(const uint8_t *)number, size});
    }
    BLC_ADD(out, "\nEND");
}

/* Just after a dump is loaded, MySQL takes a table for nearly empty, and would read all of it for each group.
 * Clients differ on what a hint's comment may hold, so it is only for a plain name. */
static void add_hint(const blc_row_group *group, const blc_row_writer *writer)
{
    enum { FEWEST_ROWS = 6 };
    blc_bytes name = blc_bytes_of(writer->table->name);
    if (group->count < FEWEST_ROWS || writer->table->mariadb || blc_scan_ascii_word(name) < name.size)
        return;
    BLC_ADD(writer->out, "/*+ INDEX(`");
    blc_buffer_add(writer->out, name);
    BLC_ADD(writer->out, "`) */ ");
}

void blc_row_group_write(blc_row_group *group, blc_row_writer *writer, blc_slice *condition)
{
    blc_buffer *out = writer->out;
    blc_buffer_add_text(out, writer->rows.after ? "UPDATE " : "DELETE ");
    add_hint(group, writer);
    blc_buffer_add_text(out, writer->rows.after ? "" : "FROM ");
    blc_buffer_add(out, writer->plan->name);
    if (writer->rows.after)
        add_assignments(group, writer);
    BLC_ADD(out, " WHERE ");
    condition->start = out->size;
    add_condition(group, writer);
    condition->size = out->size - condition->start;
    if (group->order_matters && group->count > 1)
        add_order(group, writer);
    group->count = 0;
}

void blc_row_group_free(blc_row_group *group)
{
    blc_buffer_free(&group->texts);
    blc_buffer_free(&group->columns);
    free(group->values);
}

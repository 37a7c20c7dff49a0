#include "output/script/row_sql.h"

#include "base/number.h"
#include "output/script/long_values.h"
#include "output/script/render.h"
#include "output/script/row_statements.h"

/* A server goes through a statement's values several times. With more than these, they leave its cache. */
enum { INSERT_VALUES = 800, FEWEST_INSERT_ROWS = 8 };

static void send(blc_sql_writer *writer)
{
    blc_send_before(writer->values.out, writer->style, writer->values.out->size);
    writer->sent = writer->values.out->size;
}

/* Follows a statement that starts at `start`, and its checks. */
BLC_INLINE void bound_packet(blc_sql_writer *writer, size_t start)
{
    blc_buffer *out = writer->values.out;
    if (BLC_LIKELY(out->size - writer->sent <= BLC_PACKET_PART))
        return;
    if (out->size - start > BLC_PACKET_PART)
        blc_split_long_values(out, writer->style, start, (blc_bytes){0});
    send(writer);
}

BLC_OUTLINE blc_status open_sequel(blc_sql_writer *writer, bool *opened)
{
    blc_row_writer *values = &writer->values;
    size_t offset = writer->offset;
    const blc_event *next = blc_records_next(writer->records, &offset);
    *opened = next && next->marks & BLC_MARK_SEQUEL && offset > writer->apart_until &&
              blc_bytes_start_with(next->data, values->rows.bitmaps);
    if (!*opened)
        return BLC_OK;
    writer->offset = offset;
    writer->allowance += blc_unsent_allowance(next);
    return blc_row_writer_open(values, next, values->out, values->report);
}

/* Makes the next row the current one. Without one, the last stays. */
BLC_INLINE blc_status next_row(blc_sql_writer *writer, const blc_event *event, bool *found)
{
    blc_rows *rows = &writer->values.rows;
    for (*found = true; !blc_rows_remain(rows);) {
        *found = !(event->flags & BLC_ENDS_STATEMENT);
        if (*found)
            BLC_TRY(open_sequel(writer, found));
        if (!*found)
            return BLC_OK;
    }
    return blc_rows_next(rows, writer->values.report);
}

/* Of a key of one column; else absent. */
BLC_INLINE blc_cell key_in(const blc_table *table, const blc_cell *image)
{
    return image && table->key_count == 1 ? image[table->key[0]] : (blc_cell){.state = BLC_CELL_ABSENT};
}

BLC_INLINE void remember_row(blc_sql_writer *writer)
{
    writer->written_key = key_in(writer->values.table, writer->values.rows.after);
    writer->written =
        writer->remembers && writer->written_key.state == BLC_CELL_VALUE ? writer->values.plan : NULL;
}

BLC_INLINE bool was_just_written(const blc_sql_writer *writer)
{
    const blc_row_writer *values = &writer->values;
    return writer->written &&
           blc_cells_equal(writer->written_key, key_in(values->table, values->rows.before)) &&
           blc_bytes_equal(writer->written->name, values->plan->name);
}

static void add_insert_head(blc_row_writer *values)
{
    const blc_table_plan *plan = values->plan;
    if (BLC_LIKELY(values->rows.full)) {
        blc_buffer_add(values->out, plan->insert_head);
        return;
    }
    BLC_ADD(values->out, "INSERT INTO ");
    blc_buffer_add(values->out, plan->name);
    BLC_ADD(values->out, " (");
    for (size_t i = 0, count = 0; i < values->table->column_count; i++) {
        if (plan->columns[i].assignable && values->rows.after[i].state != BLC_CELL_ABSENT) {
            blc_buffer_add_text(values->out, count++ ? "," : "");
            blc_buffer_add(values->out, plan->columns[i].name);
        }
    }
    BLC_ADD(values->out, ") VALUES ");
}

/* From the current row on, like add_many_rows. */
static blc_status add_inserts(blc_sql_writer *writer, const blc_event *event)
{
    blc_row_writer *values = &writer->values;
    blc_buffer *out = values->out;
    size_t start = out->size, count = 0;
    for (bool more = true; more; count++) {
        if ((count >= FEWEST_INSERT_ROWS && count * values->table->column_count >= INSERT_VALUES) ||
            (count > 0 && out->size - start + 2 * values->rows.raw_after.size > BLC_PACKET_PART)) {
            count = 0;
            blc_add_end(out, writer->style);
            bound_packet(writer, start);
            start = out->size;
        }
        if (out->size == start)
            add_insert_head(values);
        else
            BLC_ADD(out, ",\n");
        BLC_TRY(blc_add_tuple(values, values->rows.after));
        remember_row(writer);
        BLC_TRY(next_row(writer, event, &more));
    }
    blc_add_end(out, writer->style);
    bound_packet(writer, start);
    return BLC_OK;
}

#define IF_PASSED_OVER " OR GTID_SUBSET(@@gtid_next,@@global.gtid_executed)"

/* Checks that the statement before found `count` rows. ROW_COUNT() leaves out a row that already had its new
 * values. So where that can be, `condition` is the statement's, and the server looks again if it must. */
BLC_INLINE void check_found(blc_sql_writer *writer, size_t count, blc_slice condition)
{
    enum {
        WORDS = sizeof "SET sql_mode=IF(ROW_COUNT()= OR (SELECT COUNT(*) FROM  WHERE "
                       ")=,@@sql_mode,'binlogconv: ')\n;\n"
    };
    blc_buffer *out = writer->values.out;
    const blc_table_plan *plan = writer->values.plan;
    char *to = blc_buffer_reserve(out, WORDS + sizeof IF_PASSED_OVER + (size_t)3 * BLC_NUMBER_SIZE +
                                           plan->name.size + condition.size + writer->log.size +
                                           plan->missing_row.size);
    if (!to)
        return;
    to = BLC_PUT(to, "SET sql_mode=IF(ROW_COUNT()");
    if (count > 1)
        to = blc_put_unsigned(BLC_PUT(to, "="), count);
    if (condition.size > 0) {
        to = count > 1 ? BLC_PUT(to, " OR (SELECT COUNT(*) FROM ") : BLC_PUT(to, " OR EXISTS(SELECT 1 FROM ");
        to = BLC_PUT(blc_put_bytes(to, plan->name), " WHERE ");
        to = blc_put_bytes(to, (blc_bytes){(const uint8_t *)out->data + condition.start, condition.size});
        to = count > 1 ? blc_put_unsigned(BLC_PUT(to, ")="), count) : BLC_PUT(to, ")");
    }
    if (BLC_UNLIKELY(writer->checks == BLC_CHECK_IF_RUN))
        to = BLC_PUT(to, IF_PASSED_OVER);
    to = blc_put_bytes(BLC_PUT(to, ",@@sql_mode,'binlogconv: "), blc_buffer_bytes(&writer->log));
    to = blc_put_bytes(blc_put_unsigned(to, writer->position), plan->missing_row);
    blc_buffer_commit(out, blc_put_end(BLC_PUT(to, "')"), writer->style));
}

bool blc_table_is_child(const blc_table *table)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].refers)
            return true;
    return false;
}

/* MySQL 9.6 logs a row's delete twice where a cascade comes back to it. And where a table is its own child,
 * it may log cascaded deletes in an event with foreign key checks, whose replay has by then made them. */
BLC_OUTLINE bool may_be_gone(const blc_event *event)
{
    const blc_table *table = event->table;
    bool cascades = false;
    for (const blc_reference *key = table->references; key < table->references + table->reference_count;
         key++) {
        cascades |= key->on_delete == BLC_ON_CASCADE;
        if (key->on_delete == BLC_ON_CASCADE && strcmp(key->table, table->name) == 0 &&
            strcmp(key->database, table->database) == 0)
            return true;
    }
    return event->flags & BLC_NO_FOREIGN_KEY_CHECKS &&
           ((cascades && blc_table_is_child(table)) || table->origin == BLC_NAMES_FROM_METADATA);
}

BLC_INLINE blc_row_checks checks_for(const blc_sql_writer *writer, const blc_event *event)
{
    return event->marks & BLC_MARK_CASCADED || (event->flags & BLC_CASCADES_LOGGED &&
                                                event->operation == BLC_OP_DELETE && may_be_gone(event))
               ? BLC_CHECK_NOTHING
               : writer->checks;
}

BLC_INLINE bool checks_found(const blc_sql_writer *writer, const blc_event *event)
{
    blc_row_checks checks = checks_for(writer, event);
    return checks == BLC_CHECK_FOUND || checks == BLC_CHECK_IF_RUN;
}

/* Of a row that was found by all its columns: whether one of them gets a value that it cannot have had. */
static bool surely_changes(const blc_row_writer *values)
{
    const blc_cell *before = values->rows.before, *after = values->rows.after;
    for (size_t i = 0; i < values->table->column_count; i++) {
        const blc_column *column = &values->table->columns[i];
        if (before[i].state != BLC_CELL_ABSENT && after[i].state != BLC_CELL_ABSENT &&
            values->plan->columns[i].assignable && !column->compressed && column->type != BLC_COLUMN_JSON &&
            !blc_cells_equal(before[i], after[i]))
            return true;
    }
    return false;
}

static blc_status add_one_row(blc_sql_writer *writer, const blc_event *event)
{
    blc_row_writer *values = &writer->values;
    blc_buffer *out = values->out;
    const blc_rows *rows = &values->rows;
    size_t start = out->size;
    if (BLC_UNLIKELY(checks_for(writer, event) == BLC_CHECK_COLUMNS))
        BLC_TRY(blc_add_row_check(values, writer->style, rows->before, BLC_MATCH_ALL));
    char *to = blc_buffer_reserve(out, values->plan->name.size + sizeof "DELETE FROM  SET ");
    if (!to)
        return blc_fail_memory(values->report);
    if (rows->after) {
        blc_buffer_commit(out, BLC_PUT(blc_put_bytes(BLC_PUT(to, "UPDATE "), values->plan->name), " SET "));
        BLC_TRY(blc_add_assignments(values, rows->before, rows->after));
    } else {
        blc_buffer_commit(out, blc_put_bytes(BLC_PUT(to, "DELETE FROM "), values->plan->name));
    }
    bool unique;
    BLC_ADD(out, " WHERE ");
    blc_slice condition = {.start = out->size};
    BLC_TRY(blc_add_condition(values, rows->before, BLC_MATCH_KEY, NULL, &unique));
    if (rows->after && (unique || !surely_changes(values)))
        condition.size = out->size - condition.start;
    if (!unique)
        BLC_ADD(out, " LIMIT 1");
    blc_add_end(out, writer->style);
    if (checks_found(writer, event) && !was_just_written(writer))
        check_found(writer, 1, condition);
    remember_row(writer);
    bound_packet(writer, start);
    return BLC_OK;
}

static void add_group(blc_sql_writer *writer, const blc_event *event)
{
    size_t start = writer->values.out->size, count = writer->group.count;
    blc_slice condition;
    writer->written = NULL;
    blc_row_group_write(&writer->group, &writer->values, &condition);
    blc_add_end(writer->values.out, writer->style);
    if (checks_found(writer, event))
        check_found(writer, count, writer->values.rows.after ? condition : (blc_slice){0});
    bound_packet(writer, start);
}

/* From the current row on. */
BLC_OUTLINE blc_status add_many_rows(blc_sql_writer *writer, const blc_event *event)
{
    blc_row_writer *values = &writer->values;
    writer->group.count = 0;
    for (bool more = true; more;) {
        bool joined = false;
        if (writer->checks != BLC_CHECK_COLUMNS)
            BLC_TRY(blc_row_group_add(&writer->group, values, event, &joined));
        if (!joined && writer->group.count > 0) {
            add_group(writer, event);
            continue;
        }
        if (!joined)
            BLC_TRY(add_one_row(writer, event));
        BLC_TRY(next_row(writer, event, &more));
    }
    if (writer->group.count > 0)
        add_group(writer, event);
    return BLC_OK;
}

blc_status blc_add_rows_as_sql(blc_sql_writer *writer, const blc_event *event)
{
    blc_rows *rows = &writer->values.rows;
    blc_buffer *out = writer->values.out;
    writer->sent = out->size;
    writer->allowance = blc_unsent_allowance(event);
    bool found;
    BLC_TRY(next_row(writer, event, &found));
    if (!found)
        return BLC_OK;
    BLC_TRY(!rows->before                                                   ? add_inserts(writer, event)
            : blc_rows_remain(rows) || !(event->flags & BLC_ENDS_STATEMENT) ? add_many_rows(writer, event)
                                                                            : add_one_row(writer, event));
    if (BLC_UNLIKELY(out->size - writer->sent > writer->allowance))
        send(writer);
    return BLC_OK;
}

void blc_sql_writer_free(blc_sql_writer *writer)
{
    blc_row_writer_free(&writer->values);
    blc_row_group_free(&writer->group);
    blc_buffer_free(&writer->log);
}

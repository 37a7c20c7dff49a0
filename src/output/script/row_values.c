#include "output/script/row_values.h"

#include <math.h>

#include "base/number.h"
#include "base/utf8.h"
#include "sql/literal.h"
#include "value/json.h"
#include "value/scalar.h"

/* The put functions here write into the room of their clause and return the new end, or NULL after they have
 * recorded a failure. One that may need more room commits, appends, and resumes. */

/* As UTF-8 a string may be three times as long, and so outgrow a packet that it fits as it is stored. */
enum { LONGEST_TRANSCODED = 64 << 10 };

blc_status blc_row_writer_open(blc_row_writer *writer, const blc_event *event, blc_buffer *out,
                               blc_report *report)
{
    writer->out = out;
    writer->report = report;
    writer->table = event->table;
    writer->plan = event->table->memos[BLC_MEMO_OUTPUT];
    writer->unspelt = false;
    return blc_rows_open(&writer->rows, event, report);
}

void blc_row_writer_free(blc_row_writer *writer)
{
    blc_rows_free(&writer->rows);
    blc_buffer_free(&writer->expanded);
    blc_buffer_free(&writer->converted);
    blc_transcoder_free(&writer->transcoder);
}

BLC_INLINE char *resume(blc_row_writer *writer, size_t more)
{
    char *to = blc_buffer_reserve(writer->out, writer->room + more);
    if (BLC_UNLIKELY(!to))
        blc_fail_memory(writer->report);
    return to;
}

BLC_INLINE char *start_clause(blc_row_writer *writer)
{
    writer->room = writer->plan->row_room + 2 * (writer->rows.raw_before.size + writer->rows.raw_after.size);
    return resume(writer, 0);
}

BLC_INLINE blc_status end_clause(blc_row_writer *writer, const char *to)
{
    if (BLC_UNLIKELY(!to))
        return writer->report->status;
    blc_buffer_commit(writer->out, to);
    return BLC_OK;
}

BLC_OUTLINE char *fail_unspelt(blc_row_writer *writer, size_t index)
{
    writer->unspelt = true;
    blc_fail(writer->report, BLC_REFUSED, "column %s of %s.%s holds a value that no SQL spells exactly",
             writer->table->columns[index].name, writer->table->database, writer->table->name);
    return NULL;
}

BLC_INLINE char *put_name(char *to, blc_bytes name)
{
    enum { SHORT_NAME = 32 };
    if (name.size > SHORT_NAME)
        return blc_put_bytes(to, name);
    memcpy(to, name.data, SHORT_NAME);
    return to + name.size;
}

/* Takes the result of a function that gives NULL for impossible bytes. */
BLC_INLINE char *checked(blc_row_writer *writer, size_t index, char *to)
{
    if (BLC_UNLIKELY(!to))
        blc_fail_value(writer->report, writer->table, index);
    return to;
}

BLC_INLINE char *close_quote(char *to)
{
    return to ? BLC_PUT(to, "'") : NULL;
}

static char *put_labels(blc_row_writer *writer, char *to, const blc_column *column, uint64_t number)
{
    if (column->type == BLC_COLUMN_ENUM) /* only a number reaches the invalid value, 0 */
        return number - 1 < column->label_count ? blc_put_text_literal(to, column->labels[number - 1])
                                                : blc_put_unsigned(to, number);
    writer->converted.size = 0;
    if (!blc_add_labels(&writer->converted, column, number))
        return blc_put_unsigned(to, number);
    if (blc_buffer_status(&writer->converted, writer->report) != BLC_OK)
        return NULL;
    blc_buffer_commit(writer->out, to);
    to = resume(writer, blc_literal_room(writer->converted.size));
    return to ? blc_put_text_literal(to, blc_buffer_bytes(&writer->converted)) : NULL;
}

/* MariaDB lets trailing spaces overfill a compressed VARCHAR, but would cut them from a literal. */
static bool overfills(const blc_column *column, blc_bytes utf8)
{
    size_t characters = 0;
    for (size_t i = 0; i < utf8.size; i++)
        characters += (utf8.data[i] & 0xc0) != 0x80;
    return column->type == BLC_COLUMN_VARCHAR && column->charset &&
           characters > column->length / column->charset->max_length;
}

static char *put_string(blc_row_writer *writer, char *to, size_t index, blc_cell cell, blc_spelling spelling)
{
    const blc_column *column = &writer->table->columns[index];
    blc_bytes value;
    if (blc_stored_string(column, blc_cell_bytes(cell), &writer->expanded, &value, writer->report) != BLC_OK)
        return NULL;
    blc_bytes text = value;
    if (BLC_UNLIKELY(value.size > LONGEST_TRANSCODED) && spelling == BLC_SPELL_TRANSCODED)
        spelling = BLC_SPELL_BYTES;
    if (spelling == BLC_SPELL_TRANSCODED &&
        !blc_transcode(&writer->transcoder, column->charset, value, &writer->converted, &text)) {
        if (blc_buffer_status(&writer->converted, writer->report) != BLC_OK)
            return NULL;
        spelling = BLC_SPELL_BYTES, text = value;
    }
    if (BLC_UNLIKELY(column->compressed) && spelling != BLC_SPELL_BYTES && overfills(column, text))
        return fail_unspelt(writer, index);
    if (BLC_UNLIKELY(value.size > cell.size || text.size > cell.size)) {
        blc_buffer_commit(writer->out, to);
        if (!(to = resume(writer, blc_literal_room(value.size + text.size))))
            return NULL;
    }
    char *end = spelling == BLC_SPELL_BYTES ? NULL : blc_put_text_literal(to, text);
    if (end)
        return end;
    /* The server would cut the string at the first byte that is not UTF-8. */
    return spelling == BLC_SPELL_UTF8 && !blc_is_utf8(value) ? fail_unspelt(writer, index)
                                                             : blc_put_bytes_literal(to, value);
}

static char *put_json(blc_row_writer *writer, char *to, size_t index, blc_cell cell, bool typed)
{
    bool spelt = true;
    blc_buffer_commit(writer->out, to);
    blc_status status =
        cell.state == BLC_CELL_JSON_DIFFS
            ? blc_json_add_diffs_sql(writer->out, writer->plan->columns[index].name, blc_cell_bytes(cell),
                                     &spelt, writer->report)
            : blc_json_add_sql(writer->out, blc_cell_bytes(cell), typed, &spelt, writer->report);
    return status != BLC_OK ? NULL : spelt ? resume(writer, 0) : fail_unspelt(writer, index);
}

static char *put_real(blc_row_writer *writer, char *to, size_t index, double value)
{
    return isfinite(value) ? blc_put_sql_double(to, value) : fail_unspelt(writer, index);
}

BLC_INLINE char *put_value(blc_row_writer *writer, char *to, size_t index, blc_spelling spelling,
                           blc_cell cell)
{
    const blc_column *column = &writer->table->columns[index];
    if (cell.state == BLC_CELL_NULL)
        return BLC_PUT(to, "NULL");
    switch (spelling) {
    case BLC_SPELL_SIGNED:
        return blc_put_signed(to, blc_stored_signed(cell.data, cell.size));
    case BLC_SPELL_EITHER_SIGN:
        return blc_stored_signed(cell.data, cell.size) < 0
                   ? fail_unspelt(writer, index)
                   : blc_put_unsigned(to, blc_stored_unsigned(cell.data, cell.size));
    case BLC_SPELL_UNSIGNED:
        return blc_put_unsigned(to, blc_stored_unsigned(cell.data, cell.size));
    case BLC_SPELL_BIT:
        return blc_put_unsigned(to, blc_stored_bits(cell.data, cell.size));
    case BLC_SPELL_YEAR:
        return blc_put_unsigned(to, blc_stored_year(cell.data));
    case BLC_SPELL_FLOAT: /* widened: the server reads a double and rounds it, and compares as doubles */
        return put_real(writer, to, index, blc_stored_float(cell.data));
    case BLC_SPELL_DOUBLE:
        return put_real(writer, to, index, blc_stored_double(cell.data));
    case BLC_SPELL_DECIMAL:
        return checked(writer, index, blc_put_decimal(to, cell.data, column->length, column->scale));
    case BLC_SPELL_TEMPORAL:
        return close_quote(checked(writer, index, blc_put_temporal(BLC_PUT(to, "'"), column, cell.data)));
    case BLC_SPELL_ADDRESS:
        return close_quote(
            checked(writer, index, blc_put_address(BLC_PUT(to, "'"), column, blc_cell_bytes(cell))));
    case BLC_SPELL_LABELS:
        return put_labels(writer, to, column, blc_stored_unsigned(cell.data, cell.size));
    case BLC_SPELL_JSON:
        return put_json(writer, to, index, cell, false);
    case BLC_SPELL_BYTES:
    case BLC_SPELL_TRANSCODED:
    case BLC_SPELL_UTF8:
        break;
    }
    return put_string(writer, to, index, cell, spelling);
}

/* One copy of put_value serves the clauses that are not a loop over every column. */
static char *put_one_value(blc_row_writer *writer, char *to, size_t index, blc_cell cell)
{
    return put_value(writer, to, index, writer->plan->columns[index].spelling, cell);
}

blc_status blc_add_value(blc_row_writer *writer, const blc_cell *image, size_t index)
{
    char *to = start_clause(writer);
    return end_clause(writer, to ? put_one_value(writer, to, index, image[index]) : NULL);
}

blc_status blc_add_tuple(blc_row_writer *writer, const blc_cell *image)
{
    const blc_column_plan *columns = writer->plan->columns;
    char *to = start_clause(writer), separator = '(';
    for (size_t i = 0, count = writer->table->column_count; to && i < count; i++) {
        if (columns[i].assignable && image[i].state != BLC_CELL_ABSENT) {
            *to++ = separator;
            separator = ',';
            to = put_value(writer, to, i, columns[i].spelling, image[i]);
        }
    }
    return end_clause(writer, !to ? NULL : separator == '(' ? BLC_PUT(to, "()") : BLC_PUT(to, ")"));
}

BLC_INLINE char *put_assignment(blc_row_writer *writer, char *to, size_t index, blc_cell cell)
{
    blc_bytes name = writer->plan->columns[index].name;
    to = BLC_PUT(put_name(to, name), "=");
    return cell.state == BLC_CELL_ABSENT ? put_name(to, name) : put_one_value(writer, to, index, cell);
}

blc_status blc_add_assignments(blc_row_writer *writer, const blc_cell *from, const blc_cell *to)
{
    const blc_column_plan *columns = writer->plan->columns;
    size_t count = writer->table->column_count, written = 0;
    char *end = start_clause(writer);
    for (size_t i = 0; end && i < count; i++) {
        bool changes = to[i].state != BLC_CELL_ABSENT && !blc_cells_equal(from[i], to[i]);
        if ((changes || writer->table->columns[i].self_updating) && columns[i].assignable)
            end = put_assignment(writer, written++ ? BLC_PUT(end, ", ") : end, i, to[i]);
    }
    for (size_t i = 0; end && written == 0 && i < count; i++)
        if (columns[i].assignable)
            end = put_assignment(writer, end, i, (blc_cell){.state = BLC_CELL_ABSENT}), written++;
    return end_clause(writer, end && written == 0 ? fail_unspelt(writer, 0) : end);
}

/* The largest value of a FLOAT(M,D) is all nines, and may be stored as a float just above that. MySQL 8 then
 * takes an equality with it for impossible, unless the column is inside an expression. */
static bool may_exceed_its_column(double value)
{
    double of_power = value == 0 ? 0 : fabs(value) / pow(10, round(log10(fabs(value))));
    return of_power > 0.98 && of_power < 1.001;
}

/* Zero equals negative zero, but they lie in different quadrants. */
static char *put_sign_of_zero(char *to, blc_bytes name, double zero)
{
    to = put_name(BLC_PUT(to, " AND ATAN2("), name);
    return signbit(zero) ? BLC_PUT(to, ",-1)<0") : BLC_PUT(to, ",-1)>0");
}

static char *put_real_comparison(blc_row_writer *writer, char *to, size_t index, blc_cell cell, bool exact)
{
    const blc_column_plan *plan = &writer->plan->columns[index];
    bool single = plan->spelling == BLC_SPELL_FLOAT;
    double value = single ? blc_stored_float(cell.data) : blc_stored_double(cell.data);
    to = put_name(to, plan->name);
    bool signed_zero = exact && value == 0; /* a bare equality would let the optimizer assume the sign */
    if (signed_zero || (single && may_exceed_its_column(value)))
        to = BLC_PUT(to, "+0e0");
    to = put_real(writer, BLC_PUT(to, "="), index, value);
    return signed_zero ? put_sign_of_zero(to, plan->name, value) : to;
}

BLC_OUTLINE char *put_special_comparison(blc_row_writer *writer, char *to, size_t index, blc_cell cell,
                                         bool exact)
{
    const blc_column_plan *plan = &writer->plan->columns[index];
    if (cell.state == BLC_CELL_NULL)
        return BLC_PUT(put_name(to, plan->name), " IS NULL");
    if (plan->comparison == BLC_FIND_REAL)
        return put_real_comparison(writer, to, index, cell, exact);
    to = put_name(BLC_PUT(to, "CAST("), plan->name);
    if (plan->comparison == BLC_FIND_SET)
        return blc_put_unsigned(BLC_PUT(to, " AS UNSIGNED)="), blc_stored_unsigned(cell.data, cell.size));
    to = BLC_PUT(to, " AS BINARY)=");
    if (plan->comparison == BLC_FIND_STRING)
        return put_string(writer, to, index, cell, BLC_SPELL_BYTES);
    to = put_json(writer, BLC_PUT(to, "CAST("), index, cell, true);
    return to ? BLC_PUT(to, " AS BINARY)") : NULL;
}

/* `exact` is for a column outside the key, where a twin by collation or by numeric value must not match. */
BLC_INLINE char *put_comparison(blc_row_writer *writer, char *to, size_t index, blc_cell cell, bool exact)
{
    const blc_column_plan *plan = &writer->plan->columns[index];
    if (cell.state == BLC_CELL_NULL || plan->comparison > (exact ? BLC_FIND_PLAINLY : BLC_FIND_STRING))
        return put_special_comparison(writer, to, index, cell, exact);
    return put_one_value(writer, BLC_PUT(put_name(to, plan->name), "="), index, cell);
}

static bool has_key(const blc_table *table, const blc_cell *image)
{
    for (size_t i = 0; i < table->key_count; i++)
        if (image[table->key[i]].state != BLC_CELL_VALUE)
            return false;
    return table->key_count > 0;
}

/* Of a column that SQL does not assign. A partial image may have nothing but a generated column to go by. */
BLC_OUTLINE bool is_comparable(const blc_row_writer *writer, size_t index, blc_match match, bool keyed)
{
    const blc_column *column = &writer->table->columns[index];
    return !column->hidden && ((!keyed && !writer->rows.full) ||
                               (column->generation == BLC_GENERATED_STORED && match == BLC_MATCH_STORED));
}

/* The comparisons outside the key. */
BLC_OUTLINE char *put_others(blc_row_writer *writer, char *to, const blc_cell *image, blc_match match,
                             const blc_cell *changed, bool keyed)
{
    const blc_column_plan *columns = writer->plan->columns;
    bool all = !keyed || match != BLC_MATCH_CHANGED, follows = keyed;
    for (size_t i = 0, count = writer->table->column_count; to && i < count; i++) {
        if ((!all && (changed[i].state == BLC_CELL_ABSENT || columns[i].drifts)) ||
            (keyed && columns[i].in_key) ||
            (image[i].state != BLC_CELL_VALUE && image[i].state != BLC_CELL_NULL) ||
            (!columns[i].assignable && !is_comparable(writer, i, match, keyed)))
            continue;
        to = put_comparison(writer, follows ? BLC_PUT(to, " AND ") : to, i, image[i], true);
        follows = true;
    }
    return follows ? to : fail_unspelt(writer, 0);
}

blc_status blc_add_condition(blc_row_writer *writer, const blc_cell *image, blc_match match,
                             const blc_cell *changed, bool *unique)
{
    const blc_table *table = writer->table;
    bool keyed = *unique = has_key(table, image);
    char *to = start_clause(writer);
    for (size_t i = 0; keyed && to && i < table->key_count; i++)
        to = put_comparison(writer, i > 0 ? BLC_PUT(to, " AND ") : to, table->key[i], image[table->key[i]],
                            false);
    if (to && (!keyed || match != BLC_MATCH_KEY))
        to = put_others(writer, to, image, match, changed, keyed);
    return end_clause(writer, to);
}

static blc_status try_image(blc_row_writer *writer, const blc_cell *image)
{
    for (size_t i = 0; image && i < writer->table->column_count; i++) {
        if (writer->plan->columns[i].spelling >= BLC_SPELL_EITHER_SIGN && image[i].state >= BLC_CELL_VALUE) {
            size_t size = writer->out->size;
            BLC_TRY(blc_add_value(writer, image, i));
            writer->out->size = size;
        }
    }
    return BLC_OK;
}

blc_status blc_try_values(blc_row_writer *writer)
{
    while (blc_rows_remain(&writer->rows)) {
        BLC_TRY(blc_rows_next(&writer->rows, writer->report));
        BLC_TRY(try_image(writer, writer->rows.before));
        BLC_TRY(try_image(writer, writer->rows.after));
    }
    return BLC_OK;
}

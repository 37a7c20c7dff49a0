#include "output/undo/row_checks.h"

#include "base/encoding.h"
#include "base/number.h"
#include "output/undo/table.h"
#include "sql/token.h"

/* A BINLOG statement cannot be made to depend on a check, so its checks stop the script themselves. */
static bool must_stop(const blc_undo_writer *self)
{
    return (self->event->marks & (BLC_UNDO_BINLOG | BLC_UNDO_SEEK_ORPHANS)) == BLC_UNDO_BINLOG;
}

static blc_status add_condition(blc_undo_writer *self, const blc_cell *image, blc_match match)
{
    bool unique;
    return blc_add_condition(&self->values, image, match, blc_undo_restored_cells(self), &unique);
}

/* The image that has the key under which the undo meets the row. */
static const blc_cell *met_image(const blc_undo_writer *self)
{
    return self->values.rows.after ? self->values.rows.after : self->values.rows.before;
}

/* id=42, as part of a string. */
static blc_status add_shown_key(blc_undo_writer *self)
{
    size_t start = self->values.out->size;
    BLC_TRY(add_condition(self, met_image(self), BLC_MATCH_KEY));
    blc_undo_tame(self->values.out, start);
    return BLC_OK;
}

/* shop.orders: id=42 */
BLC_INLINE blc_status add_shown_row(blc_undo_writer *self)
{
    blc_buffer_add(self->values.out, self->values.plan->undo->shown_name);
    BLC_ADD(self->values.out, ": ");
    return add_shown_key(self);
}

/* '0 shop.orders: id=42\n' */
BLC_INLINE blc_status add_line(blc_undo_writer *self, const char *code)
{
    BLC_ADD(self->values.out, "'");
    blc_buffer_add_text(self->values.out, code);
    BLC_ADD(self->values.out, " ");
    BLC_TRY(add_shown_row(self));
    BLC_ADD(self->values.out, "\\n'");
    return BLC_OK;
}

/* No ROLLBACK takes back what follows in a table without transactions, so its first conflict is its last. */
BLC_INLINE void end_check(blc_undo_writer *self)
{
    if (BLC_UNLIKELY(self->values.table->non_transactional)) {
        BLC_ADD_STATEMENT(self->values.out, self->style, "EXECUTE count_conflicts");
        blc_conflicts_stop(self->values.out, self->style);
    }
}

/* A check with a query has its condition between these two. The query can itself fail, as on a lock wait. */
static void open_query_check(blc_undo_writer *self)
{
    blc_buffer_add_text(self->values.out, must_stop(self)     ? "SET sql_mode=IF(("
                                          : self->number != 0 ? "SET @holds=("
                                                              : "SET @c=CONCAT(@c,IF((");
}

static blc_status close_query_check(blc_undo_writer *self, const char *code, const char *words)
{
    blc_buffer *out = self->values.out;
    BLC_ADD(out, ")");
    if (must_stop(self)) {
        blc_undo_add_not_skipped(self, " AND ");
        BLC_ADD(out, ",@@sql_mode,'binlogconv: ");
        blc_buffer_add_text(out, words);
        BLC_TRY(add_shown_row(self));
        BLC_ADD_STATEMENT(out, self->style, "')");
        blc_undo_record_error(out, self->style);
        return BLC_OK;
    }
    if (self->number != 0) {
        blc_add_end(out, self->style);
        blc_undo_record_error(out, self->style);
        BLC_ADD(out, "SET @c=CONCAT(@c,IF(@holds OR ");
        blc_add_bit_test(out, BLC_SKIPPED_BITS, self->number);
    }
    BLC_ADD(out, ",'',");
    BLC_TRY(add_line(self, code));
    BLC_ADD(out, "))");
    if (self->number != 0) {
        BLC_ADD(out, ",");
        blc_add_bit_setting(out, BLC_SKIPPED_BITS, self->number);
        BLC_ADD(out, "*(1-@holds)");
    }
    blc_add_end(out, self->style);
    if (self->number == 0)
        blc_undo_record_error(out, self->style);
    end_check(self);
    return BLC_OK;
}

static void add_source(blc_undo_writer *self)
{
    BLC_ADD(self->values.out, " FROM ");
    blc_buffer_add(self->values.out, self->values.plan->name);
    BLC_ADD(self->values.out, " WHERE ");
}

static blc_status add_row_exists(blc_undo_writer *self, blc_match match)
{
    BLC_ADD(self->values.out, "EXISTS(SELECT 1");
    add_source(self);
    BLC_TRY(add_condition(self, self->values.rows.after, match));
    BLC_ADD(self->values.out, " FOR UPDATE)");
    return BLC_OK;
}

blc_status blc_undo_check_row(blc_undo_writer *self, blc_match match)
{
    open_query_check(self);
    BLC_TRY(add_row_exists(self, match));
    return close_query_check(self, BLC_CODE_CHANGED, BLC_WORDS_CHANGED);
}

/* WHERE, for the rows of the child or of the parent that have the after image's values. */
static blc_status add_link(blc_undo_writer *self, const blc_reference *reference, bool in_child)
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
static blc_status check_children(blc_undo_writer *self, const blc_reference *reference, bool orphans)
{
    blc_buffer *out = self->values.out;
    const blc_table *table = self->values.table;
    open_query_check(self);
    BLC_ADD(out, "NOT EXISTS(SELECT 1 FROM ");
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
    return close_query_check(self, BLC_CODE_CHILDREN, BLC_WORDS_CHILDREN);
}

/* Where a foreign key restricts, the server checks. A cascaded update is what takes one back. */
blc_status blc_undo_check_references(blc_undo_writer *self)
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

/* Narrows a condition on the key to the bytes of `image`, which a collation does not. */
static void add_key_bytes(blc_undo_writer *self, const blc_cell *image)
{
    blc_buffer *out = self->values.out;
    const blc_table *table = self->values.table;
    const blc_rows *rows = &self->values.rows;
    for (const uint16_t *index = table->key; index < table->key + table->key_count; index++) {
        const blc_column_plan *column = &self->values.plan->columns[*index];
        blc_bytes stored = blc_cell_bytes(image[*index]);
        if (column->comparison != BLC_FIND_STRING ||
            (rows->after && blc_cells_equal(rows->before[*index], rows->after[*index])))
            continue;
        char *to = blc_buffer_reserve(out, sizeof " AND HEX()=''" + column->name.size + 2 * stored.size);
        if (to) {
            to = BLC_PUT(blc_put_bytes(BLC_PUT(to, " AND HEX("), column->name), ")='");
            blc_buffer_commit(out, BLC_PUT(blc_put_hex(to, stored), "'"));
        }
    }
}

/* MariaDB gives no warning when a key refuses an UPDATE IGNORE, and for some clients ROW_COUNT() counts that
 * row all the same. So it was refused, and @found is 2, if the row is still as it was. Between
 * checks @found is NULL, in case this query fails. */
static blc_status find_whether_refused(blc_undo_writer *self)
{
    blc_buffer *out = self->values.out;
    BLC_ADD(out, "SET @found=IF(ROW_COUNT()>=0 AND EXISTS(SELECT 1");
    add_source(self);
    BLC_TRY(add_condition(self, self->values.rows.after, BLC_MATCH_CHANGED));
    add_key_bytes(self, self->values.rows.after);
    BLC_ADD_STATEMENT(out, self->style, " FOR UPDATE),2,ROW_COUNT())");
    return BLC_OK;
}

static blc_status add_conflict(blc_undo_writer *self)
{
    const blc_rows *rows = &self->values.rows;
    if (!rows->after)
        return add_line(self, rows->table->key_count ? BLC_CODE_EXISTS_OR_REFUSED : BLC_CODE_REFUSED);
    if (!self->ignores)
        return add_line(self, BLC_CODE_CHANGED);
    blc_buffer_add_text(self->values.out, rows->before ? "CONCAT(@found," : "CONCAT(@@warning_count,");
    BLC_TRY(add_line(self, ""));
    BLC_ADD(self->values.out, ")");
    return BLC_OK;
}

blc_status blc_undo_check_change(blc_undo_writer *self)
{
    blc_buffer *out = self->values.out;
    bool asks = self->ignores && self->event->operation == BLC_OP_UPDATE;
    if (BLC_UNLIKELY(asks)) {
        BLC_TRY(find_whether_refused(self));
        BLC_ADD(out, "SET @c=CONCAT(@c,ELT(@found%2+1,");
    } else { /* after a failure the count is -1, for which ELT gives NULL */
        BLC_ADD(out, "SET @c=CONCAT(@c,ELT(ROW_COUNT()+1,");
    }
    if (BLC_LIKELY(self->number == 0)) {
        BLC_TRY(add_conflict(self));
        blc_buffer_add(out, asks ? BLC_LITERAL(",'')),@found=NULL") : BLC_LITERAL(",''))"));
        blc_add_end(out, self->style);
        end_check(self);
        return BLC_OK;
    }
    BLC_ADD(out, "IF(");
    blc_add_bit_test(out, BLC_SKIPPED_BITS, self->number);
    BLC_ADD(out, ",'',");
    BLC_TRY(add_conflict(self));
    BLC_ADD(out, "),'')),");
    blc_add_bit_setting(out, BLC_SKIPPED_BITS, self->number);
    blc_buffer_add_text(out, asks ? "*(1+(@found=1)),@found=NULL" : "*(1+(ROW_COUNT()=1))");
    blc_add_end(out, self->style);
    return BLC_OK;
}

void blc_undo_record_change(blc_undo_writer *self, bool for_certain)
{
    blc_buffer *out = self->values.out;
    BLC_ADD(out, BLC_UNDO_RECORD_ERROR);
    if (self->number != 0) {
        BLC_ADD(out, ",");
        blc_add_bit_setting(out, BLC_SKIPPED_BITS, self->number);
        blc_buffer_add_text(out, for_certain ? "*2" : "*2*(ROW_COUNT()>0)");
    }
    blc_add_end(out, self->style);
}

static blc_status add_keys_source(blc_undo_writer *self, size_t first, size_t end)
{
    add_source(self);
    for (size_t index = end; index-- > first;) {
        BLC_TRY(blc_undo_load_row(self, index));
        BLC_TRY(add_condition(self, self->values.rows.before, BLC_MATCH_KEY));
        if (index > first)
            BLC_ADD(self->values.out, " OR ");
    }
    return BLC_OK;
}

/* The server would refuse such a row too, but not every server names the table. */
blc_status blc_undo_check_keys_are_free(blc_undo_writer *self, size_t first, size_t end)
{
    blc_buffer *out = self->values.out;
    bool stops = must_stop(self);
    if (stops && self->number != 0) { /* a newer change of this row may have been skipped */
        open_query_check(self);
        BLC_ADD(out, "TRUE");
        BLC_TRY(close_query_check(self, BLC_CODE_CHANGED, BLC_WORDS_CHANGED));
    }
    if (self->values.table->key_count == 0)
        return BLC_OK;
    blc_buffer_add_text(out, stops ? "SET sql_mode=IFNULL((SELECT CONCAT('binlogconv: " BLC_WORDS_EXISTS "',"
                                   : "SET @c=CONCAT(@c,IFNULL((SELECT GROUP_CONCAT('" BLC_CODE_EXISTS " ',");
    blc_buffer_add(out, self->values.plan->undo->shown_key);
    blc_buffer_add_text(out, stops ? ")" : ",'\\n' SEPARATOR '')");
    BLC_TRY(add_keys_source(self, first, end));
    blc_buffer_add_text(out, stops ? " LIMIT 1 FOR UPDATE),@@sql_mode)" : " FOR UPDATE),''))");
    blc_add_end(out, self->style);
    blc_undo_record_error(out, self->style);
    end_check(self);
    return BLC_OK;
}

/* The lines for the keys that are not there. A tab stands for what each starts with. */
static blc_status add_missing_keys(blc_undo_writer *self, size_t first, size_t end)
{
    blc_buffer *out = self->values.out;
    BLC_ADD(out, "(SELECT REPLACE(CONCAT(''");
    for (size_t index = end; index-- > first;) {
        BLC_TRY(blc_undo_load_row(self, index));
        BLC_ADD(out, ",IF(MAX(");
        BLC_TRY(add_condition(self, self->values.rows.before, BLC_MATCH_KEY));
        BLC_ADD(out, "),'','\\t");
        BLC_TRY(add_shown_key(self));
        BLC_ADD(out, "\\n')");
    }
    BLC_ADD(out, "),'\\t','" BLC_CODE_REFUSED " ");
    blc_buffer_add(out, self->values.plan->undo->shown_name);
    BLC_ADD(out, ": ')");
    BLC_TRY(add_keys_source(self, first, end));
    BLC_ADD(out, " FOR UPDATE)");
    return BLC_OK;
}

blc_status blc_undo_check_inserted(blc_undo_writer *self, size_t first, size_t end)
{
    blc_buffer *out = self->values.out;
    BLC_ADD(out, "SET @c=IF(ROW_COUNT()<0,NULL,@c), @missed=");
    blc_buffer_add_unsigned(out, end - first);
    BLC_ADD_STATEMENT(out, self->style, "-ROW_COUNT()");
    BLC_ADD(out, "SET @c=CONCAT(@c,IF(@missed=0,'',");
    if (self->values.table->key_count > 0) {
        BLC_TRY(add_missing_keys(self, first, end));
    } else {
        BLC_ADD(out, "CONCAT('" BLC_CODE_REFUSED " ");
        blc_buffer_add(out, self->values.plan->undo->shown_name);
        BLC_ADD(out, ": ',@missed,' of ");
        blc_buffer_add_unsigned(out, end - first);
        BLC_ADD(out, " rows\\n')");
    }
    BLC_ADD_STATEMENT(out, self->style, "))");
    BLC_ADD_STATEMENT(out, self->style, "SET @c=IF(ROW_COUNT()<0 OR @missed>0 AND @c='',NULL,@c)");
    end_check(self);
    return BLC_OK;
}

/* A key that is equal only by its collation may be that of a row which the undo removes first. */
static blc_status add_key_is_free(blc_undo_writer *self)
{
    blc_buffer *out = self->values.out;
    BLC_ADD(out, "NOT EXISTS(SELECT 1");
    add_source(self);
    BLC_TRY(add_condition(self, self->values.rows.before, BLC_MATCH_KEY));
    add_key_bytes(self, self->values.rows.before);
    BLC_ADD(out, " FOR UPDATE)");
    return BLC_OK;
}

static blc_status add_first_look(blc_undo_writer *self, uint32_t key, blc_match match)
{
    blc_buffer *out = self->values.out;
    bool exists = self->values.rows.after;
    BLC_ADD(out, "@c=CONCAT(@c,IF(");
    blc_add_bit_test(out, BLC_SEEN_BITS, key);
    BLC_ADD(out, " OR ");
    BLC_TRY(exists ? add_row_exists(self, match) : add_key_is_free(self));
    BLC_ADD(out, ",'',");
    BLC_TRY(add_line(self, exists ? BLC_CODE_CHANGED : BLC_CODE_EXISTS));
    BLC_ADD(out, ")),");
    return BLC_OK;
}

/* Only the newest change of a key tells what should be there now. Whatever is missed here, the check before
 * the change itself finds. */
blc_status blc_undo_look_ahead(blc_undo_writer *self, size_t index, blc_match match)
{
    blc_buffer *out = self->values.out;
    bool looks = self->event->marks & BLC_UNDO_BINLOG || self->values.table->non_transactional;
    for (size_t side = 0; side < 2; side++) {
        uint32_t key = blc_number_at(self->event, 2 * index + side);
        if (key == 0)
            continue;
        BLC_ADD(out, "SET ");
        size_t start = out->size;
        blc_status status =
            looks && (side == 0 || !self->values.rows.after) ? add_first_look(self, key, match) : BLC_OK;
        if (status != BLC_OK && !self->values.unspelt)
            return status;
        out->size = status == BLC_OK ? out->size : start;
        self->values.unspelt = false;
        blc_add_bit_setting(out, BLC_SEEN_BITS, key);
        blc_add_end(out, self->style);
        blc_undo_record_error(out, self->style);
    }
    return BLC_OK;
}

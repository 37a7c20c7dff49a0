#include "output/readable/changes.h"

#include "base/encoding.h"
#include "base/number.h"

/* In bytes of a value. A long one that changes further on is shown from CONTEXT bytes before that. */
enum { SHOWN_TEXT = 80, SHOWN_BYTES = 32, CONTEXT = 12 };

typedef struct change {
    blc_change_writer *writer;
    const blc_rows *rows;
    blc_buffer *out;
    blc_report *report;
    const blc_palette *palette;
    bool one_line;
} change;

static size_t shown_size(const blc_plain_value *value)
{
    return value->kind == BLC_PLAIN_BYTES ? SHOWN_BYTES : SHOWN_TEXT;
}

static void add_long_value(blc_buffer *out, const blc_plain_value *value, size_t start)
{
    blc_bytes rest = {value->bytes.data + start, value->bytes.size - start}, shown = rest;
    if (start > 0)
        BLC_ADD(out, "...");
    if (value->kind == BLC_PLAIN_BYTES) {
        shown.size = rest.size < SHOWN_BYTES ? rest.size : SHOWN_BYTES;
        char *to = blc_buffer_reserve(out, 2 * shown.size + 2);
        if (to)
            blc_buffer_commit(out, blc_put_hex(BLC_PUT(to, "0x"), shown));
    } else {
        if (value->kind == BLC_PLAIN_STEPS)
            BLC_ADD(out, "patched by ");
        shown = blc_text_start(rest, SHOWN_TEXT);
        blc_add_escaped(out, shown, value->kind == BLC_PLAIN_TEXT);
    }
    if (BLC_LIKELY(shown.size == value->bytes.size))
        return;
    blc_buffer_add_text(out, shown.size < rest.size ? "... (" : " (");
    blc_add_count(out, value->bytes.size);
    BLC_ADD(out, " bytes)");
}

/* From the byte `start` on. */
BLC_INLINE void add_value(blc_buffer *out, const blc_plain_value *value, size_t start)
{
    char *to;
    if (value->kind > BLC_PLAIN_WORD)
        add_long_value(out, value, start);
    else if ((to = blc_buffer_reserve(out, BLC_SCALAR_SIZE)))
        blc_buffer_commit(out, value->kind == BLC_PLAIN_WORD ? blc_put_plain_word(to, value)
                                                             : BLC_PUT(to, "(not logged)"));
}

BLC_INLINE void add_painted_value(const change *self, blc_bytes attribute, const blc_plain_value *value,
                                  size_t start)
{
    if (BLC_UNLIKELY(attribute.size > 0))
        blc_buffer_add(self->out, attribute);
    add_value(self->out, value, start);
    if (BLC_UNLIKELY(attribute.size > 0))
        blc_buffer_add(self->out, self->palette->plain);
}

/* Where to start two values, so that what is shown of them differs. */
static size_t find_telling_start(const blc_plain_value *old, const blc_plain_value *new)
{
    size_t common = 0, most = old->bytes.size < new->bytes.size ? old->bytes.size : new->bytes.size;
    if (old->kind != new->kind || (old->bytes.size <= shown_size(old) && new->bytes.size <= shown_size(new)))
        return 0;
    while (common < most && old->bytes.data[common] == new->bytes.data[common])
        common++;
    if (common + CONTEXT <= shown_size(old))
        return 0;
    return old->kind == BLC_PLAIN_BYTES ? common - CONTEXT
                                        : blc_text_start(old->bytes, common - CONTEXT).size;
}

static void add_name(const change *self, size_t index)
{
    const char *name = self->rows->table->columns[index].name;
    if (name) {
        blc_add_plain_name(self->out, name);
    } else {
        BLC_ADD(self->out, "@");
        blc_buffer_add_unsigned(self->out, index + 1);
    }
}

static blc_status add_key_column(const change *self, const blc_cell *image, size_t index)
{
    if (image[index].state == BLC_CELL_ABSENT || self->rows->table->columns[index].hidden)
        return BLC_OK;
    BLC_TRY(blc_plain_value_read(&self->writer->old, self->rows, image, index, self->report));
    BLC_ADD(self->out, " ");
    add_name(self, index);
    BLC_ADD(self->out, "=");
    add_value(self->out, &self->writer->old, 0);
    return BLC_OK;
}

/* Without a key, only all its old values tell which row an update is of. */
static blc_status add_key(const change *self)
{
    const blc_rows *rows = self->rows;
    const blc_table *table = rows->table;
    const blc_cell *image = rows->before ? rows->before : rows->after;
    for (size_t i = 0; i < table->key_count; i++)
        BLC_TRY(add_key_column(self, image, table->key[i]));
    for (size_t i = 0; table->key_count == 0 && rows->before && rows->after && i < table->column_count; i++)
        BLC_TRY(add_key_column(self, image, i));
    return BLC_OK;
}

static bool is_in_key(const blc_table *table, size_t index)
{
    for (size_t i = 0; i < table->key_count; i++)
        if (table->key[i] == index)
            return true;
    return false;
}

static bool is_shown(const blc_rows *rows, size_t index)
{
    const blc_cell *image = rows->after ? rows->after : rows->before;
    if (image[index].state == BLC_CELL_ABSENT || rows->table->columns[index].hidden)
        return false;
    return rows->before && rows->after ? !blc_cells_equal(rows->before[index], rows->after[index])
                                       : !is_in_key(rows->table, index);
}

static blc_status add_column(const change *self, size_t index)
{
    const blc_rows *rows = self->rows;
    blc_plain_value *old = &self->writer->old, *new = &self->writer->new;
    if (rows->before)
        BLC_TRY(blc_plain_value_read(old, rows, rows->before, index, self->report));
    if (rows->after)
        BLC_TRY(blc_plain_value_read(new, rows, rows->after, index, self->report));
    size_t start = rows->before && rows->after ? find_telling_start(old, new) : 0;
    add_name(self, index);
    BLC_ADD(self->out, ": ");
    if (rows->before)
        add_painted_value(self, self->palette->old, old, start);
    if (rows->before && rows->after)
        BLC_ADD(self->out, " -> ");
    if (rows->after)
        add_painted_value(self, self->palette->new, new, start);
    return BLC_OK;
}

static blc_status add_row(const change *self)
{
    blc_buffer_add(self->out, blc_buffer_bytes(&self->writer->head));
    BLC_TRY(add_key(self));
    for (size_t i = 0, shown = 0; i < self->rows->table->column_count; i++) {
        if (!is_shown(self->rows, i))
            continue;
        if (!self->one_line)
            BLC_ADD(self->out, "\n    ");
        else if (shown++ == 0)
            BLC_ADD(self->out, "  ");
        else
            BLC_ADD(self->out, ", ");
        BLC_TRY(add_column(self, i));
    }
    BLC_ADD(self->out, "\n");
    return BLC_OK;
}

blc_status blc_add_changes(blc_change_writer *writer, blc_buffer *out, const blc_event *event,
                           blc_change_layout layout, blc_report *report)
{
    bool comment = layout == BLC_LAYOUT_COMMENT;
    const change self = {
        .writer = writer,
        .rows = &writer->rows,
        .out = out,
        .report = report,
        .palette = blc_palette_for(layout == BLC_LAYOUT_COLOURED),
        .one_line = comment,
    };
    blc_buffer *head = &writer->head;
    head->size = 0;
    blc_buffer_add(head, comment ? BLC_LITERAL("-- ") : BLC_LITERAL("  "));
    blc_add_painted(head, self.palette, self.palette->accent, blc_operation_word(event->operation));
    BLC_ADD(head, " ");
    blc_add_table_name(head, event->table);
    BLC_TRY(blc_buffer_status(head, report));

    BLC_TRY(blc_rows_open(&writer->rows, event, report));
    while (blc_rows_remain(&writer->rows)) {
        size_t start = out->size;
        blc_status status = blc_rows_next(&writer->rows, report);
        if (BLC_UNLIKELY(status != BLC_OK || (status = add_row(&self)) != BLC_OK)) {
            out->size = start;
            return status;
        }
    }
    return BLC_OK;
}

void blc_change_writer_free(blc_change_writer *writer)
{
    blc_rows_free(&writer->rows);
    blc_plain_value_free(&writer->old);
    blc_plain_value_free(&writer->new);
    blc_buffer_free(&writer->head);
}

#include "text/images.h"

#include <stdlib.h>

#include "base/limits.h"

enum { KEPT_SIZE = 4 << 20 };

void blc_shown_row_free(blc_shown_row *row)
{
    free(row->cells);
    blc_buffer_free(&row->text);
}

void blc_shown_row_start(blc_shown_row *row, blc_operation operation)
{
    row->operation = operation;
    row->count = row->image_count = 0;
    blc_buffer_reset(&row->text, KEPT_SIZE);
}

static size_t images_of(blc_operation operation)
{
    return operation == BLC_OP_UPDATE ? 2 : 1;
}

static size_t end_of_image(const blc_shown_row *row, size_t image)
{
    return image == 0 && row->image_count > 1 ? row->starts[1] : row->count;
}

bool blc_shown_row_open_image(blc_shown_row *row, bool is_before)
{
    if (row->image_count == images_of(row->operation) ||
        is_before != (row->image_count == 0 && row->operation != BLC_OP_INSERT))
        return false;
    row->starts[row->image_count++] = row->count;
    return true;
}

bool blc_shown_row_add(blc_shown_row *row, uint64_t number, blc_bytes value)
{
    if (row->image_count == 0 || number == 0 || number > BLC_MAX_COLUMNS ||
        (row->count > row->starts[row->image_count - 1] && number <= row->cells[row->count - 1].column + 1))
        return false;
    if (BLC_UNLIKELY(row->count == row->capacity) && !BLC_ARRAY_GROW(row->cells, row->count, row->capacity))
        return row->text.failed = true;
    row->cells[row->count++] =
        (blc_shown_cell){(uint32_t)number - 1, row->text.size, {.text.size = value.size}};
    blc_buffer_add(&row->text, value);
    return true;
}

bool blc_shown_row_close(blc_shown_row *row)
{
    const uint8_t *text = blc_buffer_bytes(&row->text).data;
    for (blc_shown_cell *cell = row->cells; cell < row->cells + row->count; cell++)
        cell->shown = blc_shown_split((blc_bytes){text + cell->start, cell->shown.text.size});
    return row->image_count == images_of(row->operation);
}

/* The number of the last column in an image. */
static size_t width_of_image(const blc_shown_row *row, size_t image)
{
    size_t end = end_of_image(row, image);
    return end > row->starts[image] ? row->cells[end - 1].column + 1 : 0;
}

size_t blc_shown_row_width(const blc_shown_row *row)
{
    size_t first = width_of_image(row, 0), last = width_of_image(row, row->image_count - 1);
    return first > last ? first : last;
}

bool blc_shown_row_is_partial(const blc_shown_row *row, const blc_table *table)
{
    size_t width = blc_shown_row_width(row);
    return row->count != width * row->image_count || width == 0 ||
           (row->operation == BLC_OP_DELETE && width == table->key_count);
}

static const blc_shown *find(const blc_shown_row *row, size_t image, size_t column)
{
    for (size_t i = row->starts[image]; i < end_of_image(row, image); i++)
        if (row->cells[i].column == column)
            return &row->cells[i].shown;
    return NULL;
}

bool blc_shown_row_changes(const blc_shown_row *row, size_t column)
{
    const blc_shown *before = find(row, 0, column), *after = find(row, 1, column);
    return after && (!before || !blc_bytes_equal(before->text, after->text));
}

/* Appends a bitmap of zeros, and returns where it starts. */
static size_t add_bitmap(blc_buffer *out, size_t bits)
{
    size_t start = out->size, size = (bits + 7) / 8;
    char *to = blc_buffer_reserve(out, size);
    if (to)
        blc_buffer_commit(out, (char *)memset(to, 0, size) + size);
    return start;
}

static void set_bit(blc_buffer *out, size_t bitmap, size_t index)
{
    if (!out->failed)
        ((uint8_t *)out->data)[bitmap + index / 8] |= (uint8_t)(1 << index % 8);
}

void blc_shown_row_add_bitmaps(const blc_shown_row *row, size_t column_count, blc_buffer *out)
{
    for (size_t image = 0; image < row->image_count; image++) {
        size_t bitmap = add_bitmap(out, column_count);
        for (size_t i = row->starts[image], end = end_of_image(row, image); i < end; i++)
            set_bit(out, bitmap, row->cells[i].column);
    }
}

typedef struct storing {
    const blc_shown_row *row;
    blc_layout *layout;
    blc_storer *storer;
    bool trusts_nulls;
} storing;

static bool declares_column(const storing *job, const blc_shown *shown, blc_column *column)
{
    return shown->comment.size > 0 && (job->trusts_nulls || !blc_shown_is_null(shown)) &&
           blc_shown_declared_column(shown, column);
}

static bool store_cell(const storing *job, const blc_table *table, const blc_shown_cell *cell,
                       blc_buffer *out)
{
    const blc_layout *layout = job->layout;
    if (BLC_UNLIKELY(cell->column >= table->column_count))
        return false;
    const blc_column *column = &table->columns[cell->column];
    blc_evidence evidence =
        layout->is_defined ? BLC_DECLARED : (blc_evidence)layout->evidence.data[cell->column];
    blc_column declared;
    if (declares_column(job, &cell->shown, &declared) &&
        (evidence != BLC_DECLARED || !blc_columns_agree(column, &declared) ||
         (!layout->is_defined && column->length != declared.length)))
        return false;
    if (blc_shown_is_null(&cell->shown))
        return column->nullable;
    job->storer->is_guessing = evidence == BLC_GUESSED;
    return evidence != BLC_NOT_SEEN && blc_store_value(job->storer, out, column, &cell->shown);
}

/* Returns the first cell that does not fit the table, or NULL. */
static const blc_shown_cell *store_images(const storing *job, const blc_table *table, blc_buffer *out)
{
    const blc_shown_row *row = job->row;
    for (size_t image = 0; image < row->image_count; image++) {
        size_t first = row->starts[image], end = end_of_image(row, image),
               nulls = add_bitmap(out, end - first);
        for (size_t i = first; i < end; i++) {
            if (BLC_UNLIKELY(!store_cell(job, table, &row->cells[i], out)))
                return &row->cells[i];
            if (blc_shown_is_null(&row->cells[i].shown))
                set_bit(out, nulls, i - first);
        }
    }
    return NULL;
}

/* Makes each column of `draft` fit its cells, as far as one can. `scratch` is left as it was. */
static void reshape(const storing *job, blc_table *draft, blc_buffer *scratch)
{
    size_t size = scratch->size;
    for (const blc_shown_cell *cell = job->row->cells; cell < job->row->cells + job->row->count; cell++) {
        blc_column *column = &draft->columns[cell->column];
        char *evidence = &job->layout->evidence.data[cell->column];
        bool fits = store_cell(job, draft, cell, scratch);
        scratch->size = size;
        if (fits)
            continue;
        blc_column declared;
        if (declares_column(job, &cell->shown, &declared)) {
            *column = declared;
            *evidence = BLC_DECLARED;
        } else if (blc_shown_is_null(&cell->shown)) {
            column->nullable = true;
        } else {
            blc_shown_guess_column(&cell->shown, column);
            *evidence = BLC_GUESSED;
        }
    }
}

static void explain_misfit(blc_layout *layout, const blc_shown_cell *cell)
{
    const blc_table *table = layout->table;
    if (cell->column >= table->column_count)
        blc_buffer_printf(&layout->why_unknown, "its definition has %zu columns and its rows have more",
                          table->column_count);
    else
        blc_buffer_printf(
            &layout->why_unknown, "the values of @%u do not fit its definition, which has %s %s there",
            cell->column + 1, table->columns[cell->column].name, table->columns[cell->column].sql_type);
}

blc_status blc_shown_row_store(const blc_shown_row *row, blc_layouts *layouts, blc_layout *layout,
                               blc_storer *storer, bool trusts_nulls, blc_buffer *out)
{
    /* A guess for the after image can upset that for the before image, until both are DOUBLE. */
    enum { MOST_DRAFTS = 3 };
    const storing job = {row, layout, storer, trusts_nulls};
    size_t start = out->size;
    for (int drafts = 0;; drafts++) {
        storer->losses = 0;
        const blc_shown_cell *misfit = layout->table ? store_images(&job, layout->table, out) : NULL;
        if (BLC_LIKELY(layout->table && !misfit))
            return blc_buffer_status(out, layouts->report);
        out->size = start;
        if (misfit && drafts == MOST_DRAFTS)
            return blc_fail(layouts->report, BLC_CORRUPT, "the value of @%u in this row is damaged",
                            misfit->column + 1);
        if (misfit && layout->is_defined) {
            explain_misfit(layout, misfit);
            blc_layout_disown(layout);
        }
        blc_table *draft;
        size_t width = blc_shown_row_width(row);
        BLC_TRY(blc_layout_draft(layouts, layout, width > 0 ? width : 1, &draft));
        reshape(&job, draft, out);
        BLC_TRY(blc_layout_adopt(layouts, layout, draft));
    }
}

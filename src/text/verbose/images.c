#include "text/verbose/images.h"

/* Appends a bitmap whose bits are all alike, and returns where it starts. */
BLC_INLINE size_t add_bitmap(blc_buffer *out, size_t bits, bool set)
{
    size_t start = out->size, size = (bits + 7) / 8;
    char *to = blc_buffer_reserve(out, size);
    if (!to)
        return start;
    for (size_t at = 0; at < size; at += sizeof(uint64_t))
        memset(to + at, set ? UINT8_MAX : 0, sizeof(uint64_t));
    out->size += size;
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
        size_t first = row->starts[image], end = blc_shown_row_image_end(row, image);
        bool full = end - first == column_count;
        size_t bitmap = add_bitmap(out, column_count, full);
        for (size_t i = first; i < end && !full; i++)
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

BLC_INLINE bool store_cell(const storing *job, const blc_table *table, const blc_shown_cell *cell,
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

/* Appends the bytes of an earlier cell that shows the same, as most of an update's after image does. */
BLC_INLINE bool repeat_cell(const blc_shown_cell *earlier, const blc_shown_cell *cell, blc_buffer *out)
{
    if (earlier->column != cell->column || !blc_bytes_equal(earlier->shown.text, cell->shown.text))
        return false;
    char *to = blc_buffer_reserve(out, earlier->stored_size);
    if (to)
        blc_buffer_commit(out, blc_put_bytes(to, (blc_bytes){(uint8_t *)out->data + earlier->stored_at,
                                                             earlier->stored_size}));
    return true;
}

/* Returns the first cell that does not fit the table, or NULL. */
static const blc_shown_cell *store_images(const storing *job, const blc_table *table, blc_buffer *out)
{
    const blc_shown_row *row = job->row;
    for (size_t image = 0; image < row->image_count; image++) {
        size_t first = row->starts[image], count = blc_shown_row_image_end(row, image) - first;
        size_t nulls = add_bitmap(out, count, false);
        for (size_t i = 0; i < count; i++) {
            blc_shown_cell *cell = &row->cells[first + i];
            cell->stored_at = out->size;
            if (!(i < first && repeat_cell(&row->cells[i], cell, out)) && !store_cell(job, table, cell, out))
                return cell;
            cell->stored_size = out->size - cell->stored_at;
            if (cell->stored_size == 0)
                set_bit(out, nulls, i);
        }
    }
    return NULL;
}

/* Makes each column of `draft` fit its cells, as far as one can. `scratch` is left as it was. */
static void reshape(const storing *job, blc_table *draft, blc_buffer *scratch)
{
    size_t size = scratch->size;
    for (size_t i = 0; i < job->row->count; i++) {
        const blc_shown_cell *cell = &job->row->cells[i];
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

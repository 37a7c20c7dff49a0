#include "output/undo/rerun.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/checksum.h"
#include "output/script/checks.h"

enum {
    MOST_ROWS = 1024,
    MOST_SIZE = 256 << 10,
    LONGEST_COMPARED = 16 << 10, /* a longer value is taken to match */
    MOST_SOUGHT = 32,            /* the server compares each with every row of the table */
};

typedef struct sampled_row {
    uint64_t hash;
    int64_t gain;    /* how many more such rows the table has after the undo */
    char *condition; /* that finds them */
} sampled_row;

struct blc_row_sample {
    sampled_row *rows; /* by hash; only those of which the undo changes the number */
    size_t count, capacity;
    size_t size;          /* of their conditions */
    uint64_t left_out;    /* no row is sampled whose hash is at least this; 0 while all are */
    uint64_t fingerprint; /* of all changes, sampled or not; 0 if they cancel out */
};

static uint64_t hash_image(const blc_row_writer *writer, const blc_cell *image)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < writer->table->column_count; i++) {
        if (!writer->plan->columns[i].assignable)
            continue;
        bool has_value = image[i].state == BLC_CELL_VALUE;
        hash = has_value ? blc_sum_bytes(hash, blc_cell_bytes(image[i])) : hash;
        hash = (hash + (has_value ? image[i].size + 2 : 1)) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 32;
    }
    return hash | 1; /* never 0, which stands for no bound */
}

/* A value that cannot be compared is left out of `image`. The condition then finds more rows, never fewer. */
static blc_status describe(blc_row_sample *self, sampled_row *row, blc_row_writer *writer, blc_cell *image)
{
    blc_buffer *text = writer->out;
    for (int attempt = 0; attempt < 2; attempt++) {
        for (size_t i = 0; i < writer->table->column_count; i++)
            if (image[i].state == BLC_CELL_VALUE &&
                (image[i].size > LONGEST_COMPARED ||
                 (attempt > 0 && writer->plan->columns[i].spelling >= BLC_SPELL_EITHER_SIGN)))
                image[i].state = BLC_CELL_ABSENT;
        bool unique;
        text->size = 0;
        writer->unspelt = false;
        blc_status status = blc_add_condition(writer, image, BLC_MATCH_KEY, NULL, &unique);
        if (!writer->unspelt) {
            BLC_TRY(status);
            break;
        }
    }
    row->condition = strdup(writer->unspelt ? "TRUE" : blc_buffer_text(text));
    if (!row->condition || text->failed)
        return blc_fail_memory(writer->report);
    self->size += strlen(row->condition);
    return BLC_OK;
}

static void drop(blc_row_sample *self, sampled_row *row)
{
    self->size -= row->condition ? strlen(row->condition) : 0;
    free(row->condition);
    memmove(row, row + 1, (size_t)(self->rows + --self->count - row) * sizeof *row);
}

/* The row with this hash, which is added if it is new; NULL if memory ran out. */
static sampled_row *find(blc_row_sample *self, uint64_t hash)
{
    size_t low = 0;
    for (size_t high = self->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (self->rows[middle].hash < hash)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == self->count || self->rows[low].hash != hash) {
        if (!BLC_ARRAY_GROW(self->rows, self->count, self->capacity))
            return NULL;
        memmove(self->rows + low + 1, self->rows + low, (self->count++ - low) * sizeof *self->rows);
        self->rows[low] = (sampled_row){.hash = hash};
    }
    return &self->rows[low];
}

static blc_status count_image(blc_row_sample *self, blc_row_writer *writer, blc_cell *image, int gain)
{
    uint64_t hash = hash_image(writer, image);
    self->fingerprint += gain > 0 ? hash : -hash;
    if (BLC_LIKELY(self->left_out != 0 && hash >= self->left_out))
        return BLC_OK;
    sampled_row *row = find(self, hash);
    if (!row)
        return blc_fail_memory(writer->report);
    row->gain += gain;
    if (row->gain == 0)
        drop(self, row);
    else if (!row->condition)
        BLC_TRY(describe(self, row, writer, image));
    while (self->count > MOST_ROWS || (self->size > MOST_SIZE && self->count > 1)) {
        self->left_out = self->rows[self->count - 1].hash;
        drop(self, &self->rows[self->count - 1]);
    }
    return BLC_OK;
}

blc_status blc_row_sample_add(blc_row_sample **sample, const blc_event *rows, blc_row_writer *writer,
                              blc_report *report)
{
    blc_row_sample *self = *sample ? *sample : (*sample = calloc(1, sizeof *self));
    if (!self)
        return blc_fail_memory(report);
    blc_buffer text = {0};
    blc_status status = blc_row_writer_open(writer, rows, &text, report);
    while (status == BLC_OK && blc_rows_remain(&writer->rows)) {
        status = blc_rows_next(&writer->rows, report);
        if (status == BLC_OK && writer->rows.after)
            status = count_image(self, writer, writer->rows.after, -1);
        if (status == BLC_OK && writer->rows.before)
            status = count_image(self, writer, writer->rows.before, 1);
    }
    writer->out = NULL;
    blc_buffer_free(&text);
    return blc_locate(report, status, blc_event_place(rows));
}

/* A row that is there already may also be a twin that the log never touched. If the undo removes rows too, a
 * second run is likely to miss those, so it takes all rows being there to stop it. Otherwise one is enough.
 *
 * An undo that only removes rows leaves no sign of its run, so it stops if there are enough for two. */
bool blc_guard_rerun(blc_buffer *out, blc_style style, const blc_table *table, const blc_row_sample *sample)
{
    if (sample->count == 0 && sample->fingerprint == 0)
        return false;
    size_t gains = 0;
    for (size_t i = 0; i < sample->count; i++)
        gains += sample->rows[i].gain > 0;

    blc_check_open(out);
    if (sample->count == 0) { /* every sampled row cancelled out, and others did not */
        BLC_ADD(out, "FALSE");
    } else {
        const char *joint = gains < sample->count ? " AND " : " OR ";
        BLC_ADD(out, "(SELECT ");
        for (size_t i = 0, sought = 0; i < sample->count && sought < MOST_SOUGHT; i++) {
            int64_t copies = sample->rows[i].gain * (gains > 0 ? 1 : -2);
            if (copies > 0)
                blc_buffer_printf(out, "%sSUM(%s)>=%" PRId64, sought++ ? joint : "",
                                  sample->rows[i].condition, copies);
        }
        BLC_ADD(out, " FROM ");
        blc_sql_add_name(out, blc_bytes_of(table->database));
        BLC_ADD(out, ".");
        blc_sql_add_name(out, blc_bytes_of(table->name));
        BLC_ADD(out, ") IS NOT TRUE");
    }
    blc_guard_close(
        out, style, table,
        gains == 0 && sample->count > 0
            ? "has no key and twins that a second run would delete: to run once convert with "
              "--allow=duplicate-rows"
            : "has no key and may have had this undo already: if not convert with --allow=duplicate-rows");
    return true;
}

void blc_row_sample_free(blc_row_sample *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->count; i++)
        free(self->rows[i].condition);
    free(self->rows);
    free(self);
}

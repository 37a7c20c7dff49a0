#include "output/undo/numbers.h"

#include <stdlib.h>

#include "base/checksum.h"

static size_t find_slot(const blc_numbering *self, uint64_t hash)
{
    size_t slot = (size_t)(hash * 0x9e3779b97f4a7c15U >> 32) & (self->capacity - 1);
    while (self->hashes[slot] != 0 && self->hashes[slot] != hash)
        slot = (slot + 1) & (self->capacity - 1);
    return slot;
}

/* For the two keys of one row. */
static blc_status make_room(blc_numbering *self, blc_report *report)
{
    enum { FIRST_CAPACITY = 1024, MOST_KEYS = 1 << 30 };
    if (BLC_LIKELY(self->used + 2 <= self->capacity / 4 * 3 && self->count < MOST_KEYS))
        return BLC_OK;
    if (self->used >= MOST_KEYS || self->count >= MOST_KEYS)
        return blc_fail(report, BLC_LIMIT, "--conflicts=skip follows at most %d rows", MOST_KEYS);
    blc_numbering larger = {.capacity = self->capacity ? 2 * self->capacity : FIRST_CAPACITY};
    larger.hashes = calloc(larger.capacity, sizeof *larger.hashes);
    larger.numbers = calloc(larger.capacity, sizeof *larger.numbers);
    if (!larger.hashes || !larger.numbers) {
        blc_numbering_free(&larger);
        return blc_fail_memory(report);
    }
    for (size_t i = 0; i < self->capacity; i++) {
        if (self->hashes[i] != 0) {
            size_t slot = find_slot(&larger, self->hashes[i]);
            larger.hashes[slot] = self->hashes[i];
            larger.numbers[slot] = self->numbers[i];
        }
    }
    free(self->hashes);
    free(self->numbers);
    self->hashes = larger.hashes;
    self->numbers = larger.numbers;
    self->capacity = larger.capacity;
    return BLC_OK;
}

/* Where the number of a key is kept, which is 0 for a new one. */
static uint32_t *entry_for(blc_numbering *self, uint64_t hash)
{
    size_t slot = find_slot(self, hash);
    self->used += self->hashes[slot] == 0;
    self->hashes[slot] = hash;
    return &self->numbers[slot];
}

/* Without a key, all columns stand for one. */
static uint64_t hash_key(uint64_t hash, const blc_table *table, const blc_cell *image)
{
    for (size_t i = 0, count = table->key_count ? table->key_count : table->column_count; i < count; i++) {
        blc_cell cell = image[table->key_count ? table->key[i] : i];
        hash =
            blc_sum_number(blc_sum_bytes(hash, blc_cell_bytes(cell)), (uint64_t)cell.size << 2 | cell.state);
    }
    return hash ? hash : 1;
}

/* A row that is deleted and inserted again counts as one, unless it has no key: then it may be a twin. */
static void number_row(blc_numbering *self, uint64_t before, uint64_t after)
{
    bool keyed = self->rows.table->key_count > 0;
    uint32_t *old = entry_for(self, before ? before : after);
    uint32_t number = *old != 0 && (keyed || before) ? *old : ++self->count;
    self->repeats |= number == *old;
    *old = keyed && !after ? number : 0;
    if (after)
        *entry_for(self, after) = number;
    blc_buffer_add_le(&self->given, number, sizeof number);
}

static uint32_t number_key(blc_numbering *self, uint64_t hash, uint32_t most)
{
    if (hash == 0 || (self->count >= most && self->hashes[find_slot(self, hash)] == 0))
        return 0;
    uint32_t *number = entry_for(self, hash);
    return *number ? *number : (*number = ++self->count);
}

static void number_both_keys(blc_numbering *self, uint64_t before, uint64_t after, uint32_t most)
{
    blc_buffer_add_le(&self->given, number_key(self, after, most), sizeof(uint32_t));
    blc_buffer_add_le(&self->given, before == after ? 0 : number_key(self, before, most), sizeof(uint32_t));
}

/* `most` is 0 for rows, and their limit for keys. */
static blc_status give_numbers(blc_numbering *self, blc_event *event, uint32_t most, blc_report *report)
{
    blc_rows *rows = &self->rows;
    const blc_table *table = event->table;
    uint64_t name = blc_sum_text(blc_sum_text(0, table->database), table->name);
    self->given.size = 0;
    BLC_TRY(blc_rows_open(rows, event, report));
    while (blc_rows_remain(rows)) {
        BLC_TRY(blc_rows_next(rows, report));
        BLC_TRY(make_room(self, report));
        uint64_t before = rows->before ? hash_key(name, table, rows->before) : 0;
        uint64_t after = rows->after ? hash_key(name, table, rows->after) : 0;
        if (before && after && blc_bytes_equal(rows->raw_before, rows->raw_after))
            blc_buffer_add_le(&self->given, 0, (most ? 2 : 1) * sizeof(uint32_t));
        else if (most)
            number_both_keys(self, before, after, most);
        else
            number_row(self, before, after);
    }
    event->context = blc_buffer_bytes(&self->given);
    return blc_buffer_status(&self->given, report);
}

blc_status blc_number_rows(blc_numbering *self, blc_event *event, blc_report *report)
{
    return give_numbers(self, event, 0, report);
}

blc_status blc_number_keys(blc_numbering *self, blc_event *event, uint32_t most, blc_report *report)
{
    return give_numbers(self, event, most, report);
}

void blc_numbering_free(blc_numbering *self)
{
    free(self->hashes);
    free(self->numbers);
    blc_rows_free(&self->rows);
    blc_buffer_free(&self->given);
}

#include "output/undo/table.h"

#include <stdlib.h>

#include "base/checksum.h"
#include "base/utf8.h"

/* What stands for an ASCII character; 0 for nothing. A comma would start the next mode. */
#define TAMED(c)                                                                                             \
    ((c) < ' ' || (c) == 0x7f    ? '?'                                                                       \
     : (c) == '`' || (c) == '\\' ? 0                                                                         \
     : (c) == '\''               ? '"'                                                                       \
     : (c) == ','                ? ' '                                                                       \
                                 : (c))
static const uint8_t tamed[] = BLC_BYTE_TABLE(TAMED);

void blc_undo_tame(blc_buffer *out, size_t start)
{
    enum { SHOWN_SIZE = 150 };
    if (out->size == start)
        return;
    const uint8_t *from = (const uint8_t *)out->data + start;
    size_t size = out->size - start < SHOWN_SIZE ? out->size - start : SHOWN_SIZE;
    char *to = out->data + start;
    for (size_t at = 0; at < size;) {
        uint8_t c = from[at];
        if (BLC_LIKELY(c < 0x80)) {
            *to = (char)tamed[c];
            to += tamed[c] != 0;
            at++;
            continue;
        }
        size_t length = blc_utf8_length(from + at, size - at);
        if (length == 0 || blc_utf8_is_control(from + at))
            *to++ = '?';
        else
            to = (char *)memmove(to, from + at, length) + length;
        at += length + (length == 0);
    }
    blc_buffer_commit(out, to);
}

/* Text with a C0 or C1 control, or DEL, is shown in hex like bytes: the message goes to a terminal. */
static void add_shown_column(blc_buffer *out, const blc_column_plan *column)
{
    int size = (int)column->name.size;
    const uint8_t *name = column->name.data;
    if (column->spelling == BLC_SPELL_BYTES || column->spelling == BLC_SPELL_BIT)
        blc_buffer_printf(out, "'0x',HEX(%.*s)", size, name);
    else if (column->spelling <= BLC_SPELL_DECIMAL)
        blc_buffer_add(out, column->name);
    else
        blc_buffer_printf(
            out,
            "IF(HEX(CONVERT(%.*s USING utf8mb4)) REGEXP '^(..)*([01]|7F|C2[89])',"
            "CONCAT('0x',HEX(%.*s)),REPLACE(CONVERT(%.*s USING utf8mb4),',',' ') COLLATE utf8mb4_bin)",
            size, name, size, name, size, name);
}

static void add_tamed(blc_buffer *out, blc_bytes name)
{
    size_t start = out->size;
    blc_buffer_add(out, name);
    blc_undo_tame(out, start);
}

static void describe_key(blc_buffer *out, const blc_table *table, const blc_table_plan *plan)
{
    BLC_ADD(out, "'");
    add_tamed(out, plan->name);
    for (size_t i = 0; i < table->key_count; i++) {
        const blc_column_plan *column = &plan->columns[table->key[i]];
        blc_buffer_add_text(out, i == 0 ? ": " : ",' AND ");
        add_tamed(out, column->name);
        BLC_ADD(out, "=',");
        add_shown_column(out, column);
    }
}

/* `text` holds the key. One block has the record, then that, its two texts, and its flags. */
static blc_undo_table *add_record(blc_undo_table **records, blc_buffer *text, const blc_table *table,
                                  const blc_table_plan *plan)
{
    size_t key_end = text->size;
    add_tamed(text, plan->name);
    size_t name_end = text->size;
    if (plan->has_names && table->key_count > 0)
        describe_key(text, table, plan);
    blc_undo_table *record =
        text->failed ? NULL
                     : calloc(1, sizeof *record + text->size + table->column_count * sizeof(atomic_bool));
    if (!record)
        return NULL;
    uint8_t *kept = memcpy(record + 1, text->data, text->size);
    record->shown_name = blc_bytes_between(kept + key_end, kept + name_end);
    record->number = HASH_COUNT(*records);
    record->shown_key = blc_bytes_between(kept + name_end, kept + text->size);
    record->updated = (atomic_bool *)(kept + text->size);
    HASH_ADD_KEYPTR(hh, *records, kept, key_end, record);
    if (BLC_HASH_ADDED(record))
        return record;
    free(record);
    return NULL;
}

static uint64_t sum_columns(const blc_table *table, const blc_table_plan *plan)
{
    uint64_t sum = blc_sum_number(blc_sum_number(0, table->column_count), table->non_transactional);
    for (size_t i = 0; plan->has_names && i < table->column_count; i++)
        sum = blc_sum_number(blc_sum_bytes(sum, plan->columns[i].name), plan->columns[i].in_key);
    return sum;
}

blc_status blc_undo_table_meet(blc_undo_tables *tables, blc_table *table, blc_report *report)
{
    blc_table_plan *plan = blc_table_plan_of(table);
    if (!plan)
        return blc_fail_memory(report);
    blc_buffer *key = &tables->scratch;
    key->size = 0;
    blc_buffer_add(key, plan->name);
    blc_buffer_add_le(key, sum_columns(table, plan), sizeof(uint64_t));
    BLC_TRY(blc_buffer_status(key, report));
    HASH_FIND(hh, tables->records, key->data, key->size, plan->undo);
    if (!plan->undo && !(plan->undo = add_record(&tables->records, key, table, plan)))
        return blc_fail_memory(report);
    return blc_shelf_put(&tables->shelf, table, &plan->undo->ticket, report);
}

static void free_record(blc_undo_table *record)
{
    blc_row_sample_free(record->sample);
    free(record);
}

void blc_undo_tables_free(blc_undo_tables *tables)
{
    BLC_HASH_FREE(tables->records, free_record);
    blc_shelf_free(&tables->shelf);
    blc_buffer_free(&tables->scratch);
}

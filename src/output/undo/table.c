#include "output/undo/table.h"

#include <stdlib.h>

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

static void add_shown_column(blc_buffer *out, const blc_column_plan *column)
{
    if (column->spelling == BLC_SPELL_BYTES || column->spelling == BLC_SPELL_BIT)
        blc_buffer_printf(out, "'0x',HEX(%.*s)", (int)column->name.size, column->name.data);
    else if (column->spelling <= BLC_SPELL_DECIMAL)
        blc_buffer_add(out, column->name);
    else
        blc_buffer_printf(out, "REPLACE(CONVERT(%.*s USING utf8mb4),',',' ')", (int)column->name.size,
                          column->name.data);
}

static void describe_blocker(blc_undo_table *record, const blc_table *table, const blc_table_plan *plan)
{
    blc_buffer *out = &record->seek_blocker;
    BLC_ADD(out, "SET @conflict=IFNULL((SELECT CONCAT('binlogconv: row exists again in ");
    blc_buffer_add(out, blc_buffer_bytes(&record->shown_name));
    for (size_t i = 0; i < table->key_count; i++) {
        const blc_column_plan *column = &plan->columns[table->key[i]];
        blc_buffer_add_text(out, i == 0 ? ": " : ",' AND ");
        size_t start = out->size;
        blc_buffer_add(out, column->name);
        blc_undo_tame(out, start);
        BLC_ADD(out, "=',");
        add_shown_column(out, column);
    }
    BLC_ADD(out, ") FROM ");
    blc_buffer_add(out, plan->name);
    BLC_ADD(out, " WHERE ");
}

static void free_record(blc_undo_table *record)
{
    blc_release(record->table);
    blc_buffer_free(&record->key);
    blc_buffer_free(&record->shown_name);
    blc_buffer_free(&record->seek_blocker);
    free(record->updated);
    free(record);
}

/* Takes over `key`. */
static blc_undo_table *add_record(blc_undo_table **tables, blc_buffer key, const blc_table *table,
                                  const blc_table_plan *plan)
{
    blc_undo_table *record = calloc(1, sizeof *record);
    if (!record) {
        blc_buffer_free(&key);
        return NULL;
    }
    record->key = key;
    record->updated = calloc(table->column_count + 1, sizeof *record->updated);
    blc_buffer_add(&record->shown_name, plan->name);
    blc_undo_tame(&record->shown_name, 0);
    if (plan->has_names && table->key_count > 0)
        describe_blocker(record, table, plan);
    if (record->updated && !record->shown_name.failed && !record->seek_blocker.failed) {
        HASH_ADD_KEYPTR(hh, *tables, key.data, key.size, record);
        if (BLC_HASH_ADDED(record))
            return record;
    }
    free_record(record);
    return NULL;
}

blc_undo_table *blc_undo_table_meet(blc_undo_table **tables, blc_table *table)
{
    blc_table_plan *plan = blc_table_plan_of(table);
    if (!plan)
        return NULL;
    blc_buffer key = {0};
    blc_buffer_add(&key, plan->name);
    blc_buffer_add_le(&key, table->column_count, 2);
    blc_buffer_add_le(&key, table->non_transactional, 1);
    for (size_t i = 0; plan->has_names && i < table->column_count; i++) {
        blc_buffer_add(&key, plan->columns[i].name);
        blc_buffer_add_byte(&key, plan->columns[i].in_key);
    }
    blc_undo_table *record = NULL;
    if (!key.failed)
        HASH_FIND(hh, *tables, key.data, key.size, record);
    if (record || key.failed)
        blc_buffer_free(&key);
    else
        record = add_record(tables, key, table, plan);
    if (record) {
        blc_release(record->table);
        record->table = blc_retain(table);
    }
    return plan->undo = record;
}

void blc_undo_tables_free(blc_undo_table **tables)
{
    BLC_HASH_FREE(*tables, free_record);
}

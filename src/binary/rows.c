/* Rows events, and the table maps of their statement. */
#include <inttypes.h>

#include "base/limits.h"
#include "binary/state.h"

blc_status blc_decode_table_map(blc_decoder *decoder, blc_reading *reading)
{
    uint64_t id = blc_cursor_le(&reading->body, BLC_TABLE_ID_SIZE);
    blc_table *table;
    BLC_TRY(blc_table_cache_get(&decoder->tables, id, blc_cursor_rest(&reading->body), decoder->log, &table,
                                decoder->report));
    if (!BLC_ARRAY_GROW(decoder->mappings, decoder->mapping_count, decoder->mapping_capacity))
        return blc_fail_memory(decoder->report);
    if (BLC_UNLIKELY(decoder->mapping_count == BLC_MAX_STATEMENT_TABLES))
        return blc_fail(decoder->report, BLC_LIMIT, "one statement maps more than the limit of %d tables",
                        BLC_MAX_STATEMENT_TABLES);
    decoder->mappings[decoder->mapping_count++] = (blc_mapping){id, blc_retain(table), false};
    decoder->mappings_size += reading->event->size;
    return BLC_OK;
}

/* The latest map with an id is the one that counts. */
static blc_mapping *find_mapping(blc_decoder *decoder, uint64_t id)
{
    for (size_t i = decoder->mapping_count; i > 0; i--)
        if (decoder->mappings[i - 1].id == id)
            return &decoder->mappings[i - 1];
    return NULL;
}

/* MariaDB maps the tables that foreign keys may change, and logs no rows for them. It also maps a table
 * once for each time that the statement names it. */
static bool hints_at_cascades(const blc_decoder *decoder)
{
    const blc_mapping *first = decoder->mappings, *end = first + decoder->mapping_count;
    for (const blc_mapping *idle = first; idle < end; idle++) {
        bool has_rows = idle->has_rows;
        for (const blc_mapping *other = first; other < end && !has_rows; other++)
            has_rows = other->has_rows && other->table == idle->table;
        if (!has_rows)
            return true;
    }
    return false;
}

BLC_INLINE uint8_t translate_flags(uint16_t flags, bool mariadb)
{
    return (uint8_t)((flags & BLC_ROWS_END_STATEMENT ? BLC_ENDS_STATEMENT : 0) |
                     (flags & BLC_ROWS_NO_FOREIGN_KEY_CHECKS ? BLC_NO_FOREIGN_KEY_CHECKS : 0) |
                     (flags & BLC_ROWS_NO_UNIQUE_CHECKS ? BLC_NO_UNIQUE_CHECKS : 0) |
                     (flags & BLC_ROWS_NO_CHECK_CONSTRAINTS ? BLC_NO_CHECK_CONSTRAINTS : 0) |
                     (flags & BLC_ROWS_SQL_FOREIGN_KEYS && !mariadb ? BLC_CASCADES_LOGGED : 0));
}

BLC_INLINE bool has_extra_data(uint8_t type)
{
    return type >= BLC_RAW_WRITE_ROWS &&
           (type <= BLC_RAW_PARTIAL_UPDATE_ROWS || type >= BLC_RAW_WRITE_ROWS_COMPRESSED);
}

/* A minimal insert of nothing but defaults is a row, although it has no bytes. */
static bool names_no_column(blc_bytes bitmap, uint64_t width)
{
    for (size_t i = 0; i < width; i++)
        if (blc_bit(bitmap.data, i))
            return false;
    return width > 0;
}

/* Table id (6), flags (2), in version 2 extra data with a size (2) that counts itself, the number of columns
 * (packed), and then what event/rows.h describes. */
blc_status blc_decode_rows(blc_decoder *decoder, blc_reading *reading, blc_operation operation)
{
    blc_event *event = reading->event;
    blc_cursor body = reading->body;
    uint64_t id = blc_cursor_le(&body, BLC_TABLE_ID_SIZE);
    uint16_t flags = blc_cursor_u16(&body);
    if (has_extra_data(reading->type))
        blc_cursor_skip(&body, (uint64_t)blc_cursor_u16(&body) - 2);
    uint64_t width = blc_cursor_packed(&body);
    event->data = blc_cursor_rest(&body);
    blc_bytes bitmaps = blc_cursor_take(&body, (width + 7) / 8 * (operation == BLC_OP_UPDATE ? 2 : 1));
    if (BLC_UNLIKELY(body.overrun))
        return blc_fail_event(decoder, "a rows");
    if (BLC_UNLIKELY(body.left == 0) && !(operation == BLC_OP_INSERT && names_no_column(bitmaps, width))) {
        if (flags & BLC_ROWS_END_STATEMENT)
            blc_forget_mappings(decoder);
        return BLC_OK;
    }

    blc_mapping *mapping = find_mapping(decoder, id);
    if (BLC_UNLIKELY(!mapping))
        return blc_fail(decoder->report, BLC_CORRUPT,
                        "a rows event has no table map for its table id %" PRIu64
                        ": the log is damaged, or starts in the middle of a statement",
                        id);
    if (BLC_UNLIKELY(width != mapping->table->column_count))
        return blc_fail(decoder->report, BLC_CORRUPT,
                        "a rows event of %s.%s is damaged: it has %" PRIu64
                        " columns and its table map has %zu",
                        mapping->table->database, mapping->table->name, width, mapping->table->column_count);
    if (BLC_UNLIKELY(reading->type >= BLC_RAW_WRITE_ROWS_COMPRESSED_V1)) {
        reading->body = body;
        BLC_TRY(blc_inflate_body(decoder, reading, bitmaps));
        event->data = blc_cursor_rest(&reading->body);
    }

    mapping->has_rows = true;
    event->table = mapping->table;
    event->operation = (uint8_t)operation;
    event->flags = translate_flags(flags, decoder->log->mariadb) |
                   (reading->type == BLC_RAW_PARTIAL_UPDATE_ROWS ? BLC_PARTIAL_JSON : 0);
    event->size += decoder->mappings_size;
    decoder->mappings_size = 0;
    if (!(flags & BLC_ROWS_END_STATEMENT))
        return blc_yield(decoder, reading, BLC_EVENT_ROWS);
    if (decoder->mapping_count > 1 && decoder->log->mariadb && hints_at_cascades(decoder))
        event->flags |= BLC_CASCADES_HINTED;
    BLC_TRY(blc_yield(decoder, reading, BLC_EVENT_ROWS));
    blc_forget_mappings(decoder);
    return BLC_OK;
}

#include "binary/encode.h"

#include <isa-l/crc.h>

#include "binary/format.h"

/* A BINLOG statement is a whole statement, and nearly always on one table, so one id serves most. */
enum { TABLE_ID = 1 };

/* Returns the offset of the event, for finish_event. */
static size_t start_event(blc_buffer *out, blc_raw_type type, uint32_t time, uint32_t server_id)
{
    size_t start = out->size;
    blc_buffer_add_le(out, time, 4);
    blc_buffer_add_le(out, type, 1);
    blc_buffer_add_le(out, server_id, 4);
    blc_buffer_add_le(out, 0, 8); /* size and end position */
    blc_buffer_add_le(out, 0, 2); /* flags */
    return start;
}

static void finish_event(blc_buffer *out, size_t start)
{
    if (!out->failed)
        blc_store_le((uint8_t *)out->data + start + BLC_HEADER_EVENT_SIZE, out->size - start, 4);
}

void blc_encode_description(blc_buffer *out, const blc_log *log)
{
    /* By type, as MySQL 8.0 has them. MariaDB agrees on those that it knows. */
    enum { TYPE_COUNT = BLC_RAW_PAYLOAD, OWN_SIZE = BLC_DESCRIPTION_FIXED_SIZE + TYPE_COUNT };
    static const uint8_t post_header_sizes[TYPE_COUNT] = {
        0, 13, 0, 8, 0, 0, 0, 0, 4, 0,  4,  0,  0,  0,  OWN_SIZE, 0,  4,  26, 8,  0,
        0, 0,  8, 8, 8, 2, 0, 0, 0, 10, 10, 10, 42, 42, 0,        18, 52, 0,  10, 40,
    };
    char server[BLC_SERVER_VERSION_SIZE] = {0};
    const char *made_up = log->mariadb ? "10.2.0-MariaDB" : "5.7.0";
    blc_put_bytes(server, blc_bytes_of(log->version ? log->server_version : made_up));

    size_t start = start_event(out, BLC_RAW_DESCRIPTION, 0, 0);
    blc_buffer_add_le(out, BLC_FORMAT_VERSION, 2);
    blc_buffer_add(out, (blc_bytes){(const uint8_t *)server, sizeof server});
    blc_buffer_add_le(out, 0, 4); /* not the server's start, at which temporary tables go */
    blc_buffer_add_le(out, BLC_HEADER_SIZE, 1);
    blc_buffer_add(out, (blc_bytes){post_header_sizes, sizeof post_header_sizes});
    bool has_trailer = !log->version || blc_server_knows_checksums(log->version, log->mariadb);
    blc_buffer_add_le(out, 0, has_trailer ? 1 + BLC_CHECKSUM_SIZE : 0);
    finish_event(out, start);
    /* It has a checksum itself, though it says that other events have none. */
    if (has_trailer && !out->failed) {
        uint8_t *event = (uint8_t *)out->data + start;
        size_t size = out->size - start - BLC_CHECKSUM_SIZE;
        blc_store_le(event + size, crc32_gzip_refl(0, event, size), BLC_CHECKSUM_SIZE);
    }
}

static void add_name(blc_buffer *out, const char *name)
{
    size_t size = strlen(name);
    blc_buffer_add_le(out, size, 1);
    blc_buffer_add(out, (blc_bytes){(const uint8_t *)name, size + 1});
}

void blc_encode_table_map(blc_buffer *out, const blc_event *rows)
{
    const blc_table *table = rows->table;
    size_t start = start_event(out, BLC_RAW_TABLE_MAP, rows->time.seconds, rows->server_id);
    blc_buffer_add_le(out, TABLE_ID, BLC_TABLE_ID_SIZE);
    blc_buffer_add_le(out,
                      BLC_MAP_EXACT_BIT_LENGTH | (table->has_triggers ? BLC_MAP_HAS_TRIGGERS : 0) |
                          (table->has_generated_key ? BLC_MAP_GENERATED_KEY : 0),
                      2);
    add_name(out, table->database);
    add_name(out, table->name);
    blc_buffer_add(out, table->map);
    finish_event(out, start);
}

/* Always version 2, which every server since MySQL 5.6 and MariaDB 10.0 reads; MySQL 8.4 reads no other. */
void blc_encode_rows(blc_buffer *out, const blc_event *rows)
{
    static const blc_raw_type types[] = {[BLC_OP_INSERT] = BLC_RAW_WRITE_ROWS,
                                         [BLC_OP_UPDATE] = BLC_RAW_UPDATE_ROWS,
                                         [BLC_OP_DELETE] = BLC_RAW_DELETE_ROWS};
    blc_raw_type type = rows->flags & BLC_PARTIAL_JSON ? BLC_RAW_PARTIAL_UPDATE_ROWS : types[rows->operation];
    unsigned flags = BLC_ROWS_END_STATEMENT |
                     (rows->flags & BLC_NO_FOREIGN_KEY_CHECKS ? BLC_ROWS_NO_FOREIGN_KEY_CHECKS : 0) |
                     (rows->flags & BLC_NO_UNIQUE_CHECKS ? BLC_ROWS_NO_UNIQUE_CHECKS : 0) |
                     (rows->flags & BLC_NO_CHECK_CONSTRAINTS ? BLC_ROWS_NO_CHECK_CONSTRAINTS : 0) |
                     (rows->flags & BLC_CASCADES_LOGGED ? BLC_ROWS_SQL_FOREIGN_KEYS : 0);
    size_t start = start_event(out, type, rows->time.seconds, rows->server_id);
    blc_buffer_add_le(out, TABLE_ID, BLC_TABLE_ID_SIZE);
    blc_buffer_add_le(out, flags, 2);
    blc_buffer_add_le(out, 2, 2); /* the size of no extra data */
    blc_buffer_add_packed(out, rows->table->column_count);
    blc_buffer_add(out, rows->data);
    finish_event(out, start);
}

void blc_encode_as_part(blc_buffer *encoded, size_t table_index, bool statement_goes_on)
{
    if (encoded->failed)
        return;
    uint8_t *id = (uint8_t *)encoded->data + BLC_HEADER_SIZE;
    blc_store_le(id, TABLE_ID + table_index, BLC_TABLE_ID_SIZE);
    if (statement_goes_on)
        id[BLC_TABLE_ID_SIZE] &= (uint8_t)~BLC_ROWS_END_STATEMENT;
}

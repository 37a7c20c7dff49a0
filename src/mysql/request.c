#include "mysql/request.h"

#include <inttypes.h>

#include "base/cursor.h"
#include "base/encoding.h"

enum { COMMAND_DUMP = 0x12, COMMAND_DUMP_GTID = 0x1e, FLAG_UNTIL_END = 1, FLAG_MARIADB_ANNOTATIONS = 2 };

/* Writes a count of eight bytes that stands before what it counts. */
static void count_one_more(blc_buffer *out, size_t offset)
{
    if (!out->failed) {
        uint8_t *count = (uint8_t *)out->data + offset;
        blc_store_le(count, blc_load_le(count, 8) + 1, 8);
    }
}

/* One "UUID:1-5:tag:7". Each source is its UUID, in the tagged form twice the tag's length and the tag, a
 * count, and for each range its first number and the one after its last. */
static void add_sources(blc_buffer *out, blc_cursor text, bool tagged, uint64_t *source_count)
{
    blc_cursor uuid = blc_cursor_over(blc_cursor_until(&text, ':'));
    blc_bytes tag = {0};
    size_t ranges_at = 0;
    while (text.left > 0) {
        blc_cursor part = blc_cursor_over(blc_cursor_until(&text, ':'));
        uint64_t first, last;
        if (!blc_cursor_number(&part, &first)) {
            tag = blc_cursor_rest(&part);
            ranges_at = 0;
            continue;
        }
        if (!BLC_ACCEPT(&part, "-") || !blc_cursor_number(&part, &last))
            last = first;
        if (ranges_at == 0) {
            for (blc_cursor groups = uuid; groups.left > 0;)
                (void)blc_hex_decode(out, blc_cursor_until(&groups, '-'));
            blc_buffer_add_le(out, tag.size * 2, tagged);
            blc_buffer_add(out, tag);
            ranges_at = out->size;
            blc_buffer_add_le(out, 0, 8);
            ++*source_count;
        }
        count_one_more(out, ranges_at);
        blc_buffer_add_le(out, first, 8);
        blc_buffer_add_le(out, last + 1, 8);
    }
}

static bool has_tag(const char *set)
{
    for (const char *at = set; (at = strchr(at, ':')) != NULL;)
        if (*++at > '9')
            return true;
    return false;
}

/* The set with its size before it. Its count of sources is eight bytes; in the tagged form, six between two
 * 1s. */
static void add_gtid_set(blc_buffer *out, const char *set)
{
    size_t start = out->size;
    uint64_t count = 0;
    bool tagged = has_tag(set);
    blc_buffer_add_le(out, 0, 4);
    blc_buffer_add_le(out, 0, 8);
    for (blc_cursor text = blc_cursor_over(blc_bytes_of(set)); text.left > 0;) {
        while (BLC_ACCEPT(&text, "\n") || BLC_ACCEPT(&text, " "))
            continue;
        add_sources(out, blc_cursor_over(blc_cursor_until(&text, ',')), tagged, &count);
    }
    if (out->failed)
        return;
    blc_store_le((uint8_t *)out->data + start, out->size - start - 4, 4);
    blc_store_le((uint8_t *)out->data + start + 4, tagged ? 1 | count << 8 | (uint64_t)1 << 56 : count, 8);
}

static blc_status prepare_session(blc_server *server, const char *mariadb_gtids)
{
    blc_buffer sql = {0};
    /* A slow sink may leave the server waiting to write for a long time. */
    blc_buffer_printf(&sql,
                      "SET net_write_timeout=86400, @master_binlog_checksum='NONE', "
                      "@source_binlog_checksum='NONE', @mariadb_slave_capability=4, "
                      "@master_heartbeat_period=%d000000, @source_heartbeat_period=%d000000",
                      BLC_HEARTBEAT_MS, BLC_HEARTBEAT_MS);
    if (mariadb_gtids) {
        BLC_ADD(&sql, ", @slave_connect_state=");
        blc_add_hex_literal(&sql, blc_bytes_of(mariadb_gtids));
    }
    return blc_server_run_buffer(server, &sql);
}

blc_status blc_request_log(blc_server *server, blc_point start, bool by_gtid, uint32_t server_id,
                           bool until_end)
{
    unsigned flags = (until_end ? FLAG_UNTIL_END : 0) | (server->mariadb ? FLAG_MARIADB_ANNOTATIONS : 0);
    bool mysql_gtid = by_gtid && !server->mariadb;
    if (!by_gtid && start.position > UINT32_MAX)
        return blc_fail(server->report, BLC_LIMIT,
                        "position %" PRIu64
                        " is past the 4 GiB that a server can be asked for: start by GTID",
                        start.position);
    BLC_TRY(prepare_session(server, by_gtid && server->mariadb ? start.gtids : NULL));

    blc_buffer request = {0};
    if (!mysql_gtid)
        blc_buffer_add_le(
            &request, by_gtid || start.position < BLC_FIRST_POSITION ? BLC_FIRST_POSITION : start.position,
            4);
    blc_buffer_add_le(&request, flags, 2);
    blc_buffer_add_le(&request, server_id, 4);
    if (mysql_gtid) {
        blc_buffer_add_le(&request, 0, 4); /* the size of a log's name */
        blc_buffer_add_le(&request, BLC_FIRST_POSITION, 8);
        add_gtid_set(&request, start.gtids);
    } else if (!by_gtid) {
        blc_buffer_add_text(&request, start.log_name);
    }
    blc_status status = blc_buffer_status(&request, server->report);
    MYSQL *mysql = server->mysql;
    if (status == BLC_OK &&
        mysql->methods->db_command(mysql,
                                   (enum enum_server_command)(mysql_gtid ? COMMAND_DUMP_GTID : COMMAND_DUMP),
                                   request.data, request.size, 1, NULL))
        status = blc_server_fail(server, "ask for the binary log");
    blc_buffer_free(&request);
    return status;
}

#include "mysql/request.h"

#include "event/gtid.h"

enum { COMMAND_DUMP = 0x12, COMMAND_DUMP_GTID = 0x1e, FLAG_UNTIL_END = 1, FLAG_MARIADB_ANNOTATIONS = 2 };

/* The set, with its size before it. */
static blc_status add_gtid_set(blc_buffer *out, const char *text, blc_report *report)
{
    blc_gtid_set set = {0};
    blc_buffer encoded = {0};
    blc_status status = blc_gtid_set_parse(&set, blc_bytes_of(text), report);
    blc_gtid_set_encode(&set, &encoded);
    blc_buffer_add_le(out, encoded.size, 4);
    blc_buffer_add(out, blc_buffer_bytes(&encoded));
    out->failed |= encoded.failed;
    blc_buffer_free(&encoded);
    blc_gtid_set_free(&set);
    return status;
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
    if (by_gtid && (strchr(start.gtids, ':') != NULL) != mysql_gtid)
        return blc_fail(server->report, BLC_GAP,
                        "source: the server is %s, and the GTIDs to start after are not",
                        server->mariadb ? "MariaDB" : "MySQL");
    BLC_TRY(prepare_session(server, by_gtid && server->mariadb ? start.gtids : NULL));

    blc_buffer request = {0};
    blc_status status = BLC_OK;
    if (!mysql_gtid)
        blc_buffer_add_le(&request, start.position, 4);
    blc_buffer_add_le(&request, flags, 2);
    blc_buffer_add_le(&request, server_id, 4);
    if (mysql_gtid) {
        blc_buffer_add_le(&request, 0, 4); /* the size of a log's name */
        blc_buffer_add_le(&request, BLC_FIRST_POSITION, 8);
        status = add_gtid_set(&request, start.gtids, server->report);
    } else if (!by_gtid) {
        blc_buffer_add_text(&request, start.log_name);
    }
    if (status == BLC_OK)
        status = blc_buffer_status(&request, server->report);
    MYSQL *mysql = server->mysql;
    if (status == BLC_OK &&
        mysql->methods->db_command(mysql,
                                   (enum enum_server_command)(mysql_gtid ? COMMAND_DUMP_GTID : COMMAND_DUMP),
                                   request.data, request.size, 1, NULL))
        status = blc_server_fail(server, "ask for the binary log");
    blc_buffer_free(&request);
    return status;
}

#include "mysql/server.h"

#include <errmsg.h>
#include <mysqld_error.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "base/encoding.h"
#include "mysql/tls.h"
#include "sql/token.h"

enum { CONNECT_TIMEOUT = 10 };

/* From 3000 on, the two servers give one number to different errors. */
enum {
    MYSQL_OFFLINE = 3032,
    MYSQL_UNAVAILABLE = 3168,
    MYSQL_SESSION_KILLED = 3169,
    MYSQL_CLIENT_IDLE = 4031
};

static bool may_pass(const blc_server *server, unsigned code)
{
    switch (code) {
    case CR_SOCKET_CREATE_ERROR:
    case CR_CONNECTION_ERROR:
    case CR_CONN_HOST_ERROR:
    case CR_IPSOCK_ERROR:
    case CR_UNKNOWN_HOST:
    case CR_SERVER_GONE_ERROR:
    case CR_SERVER_HANDSHAKE_ERR:
    case CR_SERVER_LOST:
    case CR_ERR_NET_READ:
    case CR_ERR_NET_WRITE:
    case ER_CON_COUNT_ERROR:
    case ER_UNKNOWN_COM_ERROR: /* a Galera node that is not ready */
    case ER_SERVER_SHUTDOWN:
    case ER_CANT_CREATE_THREAD:
    case ER_ABORTING_CONNECTION:
    case ER_NET_READ_ERROR:
    case ER_NET_READ_INTERRUPTED:
    case ER_NET_ERROR_ON_WRITE:
    case ER_NET_WRITE_INTERRUPTED:
    case ER_NEW_ABORTING_CONNECTION:
    case ER_TOO_MANY_USER_CONNECTIONS:
    case ER_LOCK_WAIT_TIMEOUT:
    case ER_LOCK_DEADLOCK:
    case ER_USER_LIMIT_REACHED:
    case ER_QUERY_INTERRUPTED:
    case ER_CONNECTION_KILLED:
        return true;
    case MYSQL_OFFLINE:
    case MYSQL_UNAVAILABLE:
    case MYSQL_SESSION_KILLED:
    case MYSQL_CLIENT_IDLE:
        return !server->mariadb;
    case CR_SSL_CONNECTION_ERROR: /* after the login it can only mean that the connection broke */
        return server->version != 0 || blc_tls_was_cut(server->mysql);
    default:
        return false;
    }
}

static blc_status status_of(const blc_server *server, unsigned code)
{
    if (code == CR_OUT_OF_MEMORY)
        return BLC_NO_MEMORY;
    if (code == CR_NET_PACKET_TOO_LARGE || code == ER_NET_PACKET_TOO_LARGE)
        return BLC_LIMIT;
    /* MySQL also sends it to a reader whose server id another has taken. */
    if (code == ER_MASTER_FATAL_ERROR_READING_BINLOG && !strstr(mysql_error(server->mysql), "same server_"))
        return BLC_GAP;
    return may_pass(server, code) ? BLC_IO : BLC_REFUSED;
}

blc_status blc_server_fail(blc_server *server, const char *action)
{
    unsigned code = mysql_errno(server->mysql);
    return blc_fail_at(server->report, status_of(server, code), (blc_place){.path = server->role},
                       "cannot %s: error %u: %s", action, code, mysql_error(server->mysql));
}

static blc_status log_in(blc_server *server, const blc_login *login, blc_tls_mode mode, unsigned timeout)
{
    char *const *values = login->values;
    const blc_place place = {.path = server->role};
    const unsigned connect_timeout = CONNECT_TIMEOUT, off = 0;
    const unsigned protocol = blc_login_uses_tcp(login) ? MYSQL_PROTOCOL_TCP : MYSQL_PROTOCOL_SOCKET;
    blc_server_close(server);
    server->version = 0;
    MYSQL *mysql = server->mysql = mysql_init(NULL);
    if (!mysql || mysql_options(mysql, MYSQL_OPT_CONNECT_TIMEOUT, &connect_timeout) != 0 ||
        mysql_options(mysql, MYSQL_OPT_READ_TIMEOUT, &timeout) != 0 ||
        mysql_options(mysql, MYSQL_OPT_PROTOCOL, &protocol) != 0 ||
        (!server->sends_files && mysql_options(mysql, MYSQL_OPT_LOCAL_INFILE, &off) != 0) ||
        mysql_options(mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4") != 0 ||
        mysql_options(mysql, MYSQL_PLUGIN_DIR, values[BLC_LOGIN_PLUGIN_DIR]) != 0)
        return blc_fail_memory(server->report);
    blc_tls_check check;
    BLC_TRY(blc_locate(server->report, blc_tls_prepare(&check, mysql, login, mode, server->report), place));

    unsigned port = values[BLC_LOGIN_PORT] ? (unsigned)strtoul(values[BLC_LOGIN_PORT], NULL, 10) : 0;
    bool connected = mysql_real_connect(mysql, values[BLC_LOGIN_HOST], values[BLC_LOGIN_USER],
                                        check.pending ? "" : values[BLC_LOGIN_PASSWORD], NULL, port,
                                        values[BLC_LOGIN_SOCKET], 0);
    if (check.refusal || (connected && check.pending))
        return blc_fail_at(server->report, BLC_REFUSED, place, "cannot connect: error %d: %s%s",
                           CR_SSL_CONNECTION_ERROR,
                           check.refusal ? check.refusal : "the server is too old for its TLS to be checked",
                           check.refusal ? check.detail : "");
    return connected ? BLC_OK : blc_server_fail(server, "connect");
}

/* Has the kernel find out within a minute that the server's machine is gone, however long a statement takes.
 * The library has turned the probes on, at the system's pace of hours. */
static void quicken_probes(int socket)
{
    static const int settings[][2] = {{TCP_KEEPIDLE, 30}, {TCP_KEEPINTVL, 10}, {TCP_KEEPCNT, 3}};
    for (size_t i = 0; i < BLC_COUNT(settings); i++)
        (void)setsockopt(socket, IPPROTO_TCP, settings[i][0], &settings[i][1], sizeof settings[i][1]);
}

static bool has_tls_keys(const blc_login *login)
{
    for (blc_login_key key = BLC_LOGIN_SSL_CA; key < BLC_LOGIN_KEY_COUNT; key++)
        if (login->values[key])
            return true;
    return false;
}

blc_status blc_server_connect(blc_server *server, const blc_login *login, unsigned timeout)
{
    blc_tls_mode mode = blc_login_tls_mode(login);
    if (mode == BLC_TLS_PREFERRED && !blc_login_uses_tcp(login))
        mode = BLC_TLS_DISABLED;
    blc_status status = log_in(server, login, mode, timeout);
    /* An old server may offer only versions of TLS that OpenSSL no longer speaks. */
    if (status == BLC_REFUSED && mysql_errno(server->mysql) == CR_SSL_CONNECTION_ERROR &&
        !has_tls_keys(login)) {
        server->report->status = BLC_OK;
        status = log_in(server, login, BLC_TLS_DISABLED, timeout);
    }
    BLC_TRY(status);
    quicken_probes(mysql_get_socket(server->mysql));
    blc_tls_outlast_signals(server->mysql);
    server->mariadb = mariadb_connection(server->mysql);
    server->version = mysql_get_server_version(server->mysql);
    return BLC_OK;
}

static void drop_result(blc_server *server)
{
    mysql_free_result(server->result);
    server->result = NULL;
    server->row = NULL;
}

void blc_server_close(blc_server *server)
{
    drop_result(server);
    mysql_close(server->mysql);
    server->mysql = NULL;
}

blc_status blc_server_run(blc_server *server, blc_bytes sql)
{
    drop_result(server);
    if (mysql_real_query(server->mysql, (const char *)sql.data, sql.size) == 0) {
        if ((server->result = mysql_store_result(server->mysql)) != NULL)
            blc_server_next_row(server);
        if (server->result || mysql_field_count(server->mysql) == 0)
            return BLC_OK;
    }
    /* Only the first words are shown: the rest may be a password or a row. */
    char action[sizeof "run " + 32] = "run ";
    for (size_t i = 0, size = 4; i < sql.size && size + 1 < sizeof action && !strchr("'\"(=\n", sql.data[i]);
         i++)
        action[size++] = (char)sql.data[i];
    return blc_server_fail(server, action);
}

blc_status blc_server_query(blc_server *server, const char *sql)
{
    return blc_server_run(server, blc_bytes_of(sql));
}

blc_status blc_server_run_buffer(blc_server *server, blc_buffer *sql)
{
    blc_status status =
        sql->failed ? blc_fail_memory(server->report) : blc_server_run(server, blc_buffer_bytes(sql));
    blc_buffer_free(sql);
    return status;
}

const char *blc_server_field(const blc_server *server, unsigned index)
{
    return server->row && index < mysql_num_fields(server->result) && server->row[index] ? server->row[index]
                                                                                         : "";
}

const char *blc_server_named(const blc_server *server, const char *name, const char *other_name)
{
    for (unsigned i = 0; server->row && i < mysql_num_fields(server->result); i++) {
        const char *field = mysql_fetch_field_direct(server->result, i)->name;
        if (strcmp(field, name) == 0 || (other_name && strcmp(field, other_name) == 0))
            return blc_server_field(server, i);
    }
    return "";
}

/* The counter in a table's options changes with every insert. */
static void add_without_counter(blc_buffer *out, const char *definition)
{
    const char *options = strstr(definition, "\n) ENGINE=");
    const char *counter = options ? strstr(options, " AUTO_INCREMENT=") : NULL;
    blc_buffer_add(out, (blc_bytes){(const uint8_t *)definition,
                                    counter ? (size_t)(counter - definition) : strlen(definition)});
    if (counter)
        blc_buffer_add_text(out, counter + 1 + strcspn(counter + 1, " "));
    BLC_ADD(out, ";\n");
}

/* A trigger that has no body still tells that its table has one. */
static void add_bare_trigger(blc_buffer *out, MYSQL_ROW trigger)
{
    BLC_ADD(out, "CREATE TRIGGER ");
    blc_sql_add_name(out, blc_bytes_of(trigger[2]));
    blc_buffer_printf(out, " %s ON ", trigger[3]);
    blc_sql_add_name(out, blc_bytes_of(trigger[4]));
    BLC_ADD(out, " FOR EACH ROW DO 0;\n");
}

/* From SHOW CREATE of a trigger or a routine: its name, sql_mode and text. The last is NULL if it is hidden.
 */
static void add_program(blc_buffer *out, const blc_server *server)
{
    if (!server->row || !server->row[2])
        return;
    blc_buffer_printf(out, "SET sql_mode='%s';\nDELIMITER ;;\n", blc_server_field(server, 1));
    blc_buffer_add(out, (blc_bytes){(const uint8_t *)server->row[2], mysql_fetch_lengths(server->result)[2]});
    BLC_ADD(out, "\n;;\nDELIMITER ;\nSET sql_mode='';\n");
}

/* `object` is the kind, the database and the name; and for a trigger its timing, operation and table. */
static blc_status dump_object(blc_server *server, MYSQL_ROW object, bool with_bodies, blc_buffer *out)
{
    blc_buffer sql = {0};
    bool is_database = strcmp(object[0], "DATABASE") == 0, is_trigger = strcmp(object[0], "TRIGGER") == 0;
    bool is_program = is_trigger || strcmp(object[0], "FUNCTION") == 0 || strcmp(object[0], "PROCEDURE") == 0;
    if (!is_database) {
        BLC_ADD(out, "USE ");
        blc_sql_add_name(out, blc_bytes_of(object[1]));
        BLC_ADD(out, ";\n");
    }
    blc_status status = BLC_REFUSED;
    if (with_bodies || !is_trigger) {
        blc_buffer_printf(&sql, "SHOW CREATE %s ", object[0]);
        blc_sql_add_name(&sql, blc_bytes_of(object[1]));
        if (!is_database) {
            BLC_ADD(&sql, ".");
            blc_sql_add_name(&sql, blc_bytes_of(object[2]));
        }
        status = blc_server_run_buffer(server, &sql);
    }
    if (status == BLC_OK && is_program)
        add_program(out, server);
    else if (status == BLC_OK)
        add_without_counter(out, blc_server_field(server, 1));
    else if (is_trigger)
        add_bare_trigger(out, object);
    /* Dropped meanwhile, or not the account's to see: the rows of such a table will have no names. */
    unsigned code = mysql_errno(server->mysql);
    bool is_lacking = is_program || strcmp(object[0], "VIEW") == 0 || code == ER_NO_SUCH_TABLE ||
                      code == ER_BAD_DB_ERROR || code == ER_TABLEACCESS_DENIED_ERROR ||
                      code == ER_DBACCESS_DENIED_ERROR;
    return status == BLC_REFUSED && is_lacking ? BLC_OK : status;
}

#define NOT_SYSTEM " NOT IN ('mysql','sys','information_schema','performance_schema','binlogconv')"

blc_status blc_server_dump_schema(blc_server *server, bool with_bodies, blc_buffer *out)
{
    enum { LISTS_WITHOUT_BODIES = 3 };
    static const char *const lists[] = {
        "SELECT 'DATABASE', schema_name FROM information_schema.schemata WHERE schema_name" NOT_SYSTEM
        " ORDER BY 2",
        "SELECT IF(table_type='SEQUENCE','SEQUENCE','TABLE'), table_schema, table_name FROM "
        "information_schema.tables "
        "WHERE table_type<>'VIEW' AND table_schema" NOT_SYSTEM " ORDER BY 2, 3",
        "SELECT 'TRIGGER', trigger_schema, trigger_name, CONCAT(action_timing,' ',event_manipulation), "
        "event_object_table "
        "FROM information_schema.triggers WHERE trigger_schema" NOT_SYSTEM " ORDER BY 2, 3",
        "SELECT 'VIEW', table_schema, table_name FROM information_schema.tables "
        "WHERE table_type='VIEW' AND table_schema" NOT_SYSTEM " ORDER BY 2, 3",
        "SELECT routine_type, routine_schema, routine_name FROM information_schema.routines "
        "WHERE routine_type IN ('FUNCTION','PROCEDURE') AND routine_schema" NOT_SYSTEM " ORDER BY 2, 3, 1",
    };
    blc_status status = blc_server_query(server, "SET NAMES utf8mb4, sql_mode='', sql_quote_show_create=1");
    for (size_t i = 0; status == BLC_OK && i < (with_bodies ? BLC_COUNT(lists) : LISTS_WITHOUT_BODIES); i++) {
        BLC_TRY(blc_server_query(server, lists[i]));
        MYSQL_RES *objects = server->result;
        server->result = NULL;
        for (MYSQL_ROW object = server->row; status == BLC_OK && object; object = mysql_fetch_row(objects))
            status = dump_object(server, object, with_bodies, out);
        mysql_free_result(objects);
    }
    return status == BLC_OK ? blc_buffer_status(out, server->report) : status;
}

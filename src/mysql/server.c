#include "mysql/server.h"

#include <errmsg.h>
#include <mysqld_error.h>
#include <stdlib.h>

#include "sql/token.h"

enum { CONNECT_TIMEOUT = 10, MARIADB_CONNECTION_KILLED = 1927, MYSQL_CLIENT_IDLE = 4031 };

static bool may_pass(unsigned code)
{
    static const unsigned codes[] = {
        CR_CONNECTION_ERROR, CR_CONN_HOST_ERROR,   CR_UNKNOWN_HOST,           CR_SERVER_GONE_ERROR,
        CR_SERVER_LOST,      ER_CON_COUNT_ERROR,   ER_SERVER_SHUTDOWN,        ER_QUERY_INTERRUPTED,
        ER_LOCK_DEADLOCK,    ER_LOCK_WAIT_TIMEOUT, MARIADB_CONNECTION_KILLED, MYSQL_CLIENT_IDLE};
    for (size_t i = 0; i < BLC_COUNT(codes); i++)
        if (code == codes[i])
            return true;
    return false;
}

blc_status blc_server_fail(blc_server *server, const char *action)
{
    unsigned code = mysql_errno(server->mysql);
    blc_status status = may_pass(code)                                 ? BLC_IO
                        : code == ER_MASTER_FATAL_ERROR_READING_BINLOG ? BLC_GAP
                                                                       : BLC_REFUSED;
    return blc_fail_at(server->report, status, (blc_place){.path = server->role}, "cannot %s: error %u: %s",
                       action, code, mysql_error(server->mysql));
}

blc_status blc_server_connect(blc_server *server, const blc_login *login, unsigned timeout)
{
    char *const *values = login->values;
    const unsigned connect_timeout = CONNECT_TIMEOUT;
    const my_bool yes = 1;
    blc_server_close(server);
    MYSQL *mysql = server->mysql = mysql_init(NULL);
    if (!mysql)
        return blc_fail_memory(server->report);
    mysql_options(mysql, MYSQL_OPT_CONNECT_TIMEOUT, &connect_timeout);
    mysql_options(mysql, MYSQL_OPT_READ_TIMEOUT, &timeout);
    mysql_options(mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    if (blc_login_wants_tls(login)) {
        mysql_ssl_set(mysql, values[BLC_LOGIN_SSL_KEY], values[BLC_LOGIN_SSL_CERT], values[BLC_LOGIN_SSL_CA],
                      NULL, NULL);
        /* Only this keeps the library from logging in to a server without TLS. */
        mysql_options(mysql, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &yes);
    }
    unsigned port = values[BLC_LOGIN_PORT] ? (unsigned)strtoul(values[BLC_LOGIN_PORT], NULL, 10) : 0;
    if (port != 0 && !values[BLC_LOGIN_SOCKET]) { /* else "localhost" would mean the default socket */
        const unsigned tcp = MYSQL_PROTOCOL_TCP;
        mysql_options(mysql, MYSQL_OPT_PROTOCOL, &tcp);
    }
    if (!mysql_real_connect(mysql, values[BLC_LOGIN_HOST], values[BLC_LOGIN_USER], values[BLC_LOGIN_PASSWORD],
                            NULL, port, values[BLC_LOGIN_SOCKET], 0))
        return blc_server_fail(server, "connect");
    if (blc_login_wants_tls(login) && !mysql_get_ssl_cipher(mysql))
        return blc_fail_at(server->report, BLC_REFUSED, (blc_place){.path = server->role},
                           "TLS is asked for, and the connection has none");
    server->mariadb = mariadb_connection(mysql);
    server->version = mysql_get_server_version(mysql);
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

/* `object` is the kind, the database and the name; and for a trigger its timing, operation and table. */
static blc_status dump_object(blc_server *server, MYSQL_ROW object, blc_buffer *out)
{
    blc_buffer sql = {0};
    bool is_database = strcmp(object[0], "DATABASE") == 0;
    if (!is_database) {
        BLC_ADD(out, "USE ");
        blc_sql_add_name(out, blc_bytes_of(object[1]));
        BLC_ADD(out, ";\n");
    }
    if (strcmp(object[0], "TRIGGER") == 0) { /* its body does not matter */
        BLC_ADD(out, "CREATE TRIGGER ");
        blc_sql_add_name(out, blc_bytes_of(object[2]));
        blc_buffer_printf(out, " %s ON ", object[3]);
        blc_sql_add_name(out, blc_bytes_of(object[4]));
        BLC_ADD(out, " FOR EACH ROW DO 0;\n");
        return BLC_OK;
    }
    blc_buffer_printf(&sql, "SHOW CREATE %s ", object[0]);
    blc_sql_add_name(&sql, blc_bytes_of(object[1]));
    if (!is_database) {
        BLC_ADD(&sql, ".");
        blc_sql_add_name(&sql, blc_bytes_of(object[2]));
    }
    blc_status status = blc_server_run_buffer(server, &sql);
    if (status == BLC_OK)
        add_without_counter(out, blc_server_field(server, 1));
    /* Dropped meanwhile, or not the account's to see: its rows will have no names. */
    unsigned code = mysql_errno(server->mysql);
    return code == ER_NO_SUCH_TABLE || code == ER_BAD_DB_ERROR || code == ER_TABLEACCESS_DENIED_ERROR ||
                   code == ER_DBACCESS_DENIED_ERROR
               ? BLC_OK
               : status;
}

#define NOT_SYSTEM " NOT IN ('mysql','sys','information_schema','performance_schema','binlogconv')"

blc_status blc_server_dump_schema(blc_server *server, blc_buffer *out)
{
    static const char *const lists[] = {
        "SELECT 'DATABASE', schema_name FROM information_schema.schemata WHERE schema_name" NOT_SYSTEM
        " ORDER BY 2",
        "SELECT IF(table_type='SEQUENCE','SEQUENCE','TABLE'), table_schema, table_name FROM "
        "information_schema.tables "
        "WHERE table_type<>'VIEW' AND table_schema" NOT_SYSTEM " ORDER BY 2, 3",
        "SELECT 'TRIGGER', trigger_schema, trigger_name, CONCAT(action_timing,' ',event_manipulation), "
        "event_object_table "
        "FROM information_schema.triggers WHERE trigger_schema" NOT_SYSTEM " ORDER BY 2, 3",
    };
    blc_status status = blc_server_query(server, "SET NAMES utf8mb4, sql_mode='', sql_quote_show_create=1");
    for (size_t i = 0; status == BLC_OK && i < BLC_COUNT(lists); i++) {
        BLC_TRY(blc_server_query(server, lists[i]));
        MYSQL_RES *objects = server->result;
        server->result = NULL;
        for (MYSQL_ROW object = server->row; status == BLC_OK && object; object = mysql_fetch_row(objects))
            status = dump_object(server, object, out);
        mysql_free_result(objects);
    }
    return status == BLC_OK ? blc_buffer_status(out, server->report) : status;
}

/* A connection to a MySQL or MariaDB server. A failure that a later try may not meet is BLC_IO. */
#ifndef BLC_MYSQL_SERVER_H
#define BLC_MYSQL_SERVER_H

#include <mysql.h>

#include "base/buffer.h"
#include "mysql/login.h"
#include "sql/literal.h"

typedef struct blc_server {
    MYSQL *mysql;     /* NULL: not connected */
    const char *role; /* for messages: "source" or "target" */
    blc_report *report;
    bool sends_files; /* for a query that starts with LOAD; set it before connecting */
    bool mariadb;
    unsigned long version;
    MYSQL_RES *result; /* of the latest query */
    MYSQL_ROW row;     /* the current one; NULL past the last */
} blc_server;

/* Set `role` and `report` first. A read that takes over `timeout` seconds fails; 0 waits for ever. */
blc_status blc_server_connect(blc_server *server, const blc_login *login, unsigned timeout);
void blc_server_close(blc_server *server);

/* Records the connection's latest error. */
blc_status blc_server_fail(blc_server *server, const char *action);

/* Runs one statement. `row` is the first of its result. */
blc_status blc_server_run(blc_server *server, blc_bytes sql);
blc_status blc_server_query(blc_server *server, const char *sql);

/* Runs the contents of `sql`, and empties it. */
blc_status blc_server_run_buffer(blc_server *server, blc_buffer *sql);

static inline void blc_server_next_row(blc_server *server)
{
    server->row = mysql_fetch_row(server->result);
}

/* A field of the current row, by number or by either of two names; "" for NULL, or if there is none. */
const char *blc_server_field(const blc_server *server, unsigned index);
const char *blc_server_named(const blc_server *server, const char *name, const char *other_name);

/* Appends the definitions of all databases and tables that the account can see, as a dump has them. Equal
 * definitions give equal text. `with_bodies` adds views, routines and what triggers do, which filters need.
 */
blc_status blc_server_dump_schema(blc_server *server, bool with_bodies, blc_buffer *out);

#endif

/* TLS as a login asks for it, alike with Connector/C 3.3 and 3.4.
 *
 * The library alone cannot do that. It either checks the server's certificate and name, or is content with
 * no TLS at all, and what it checks differs between its versions. So the login starts without the password,
 * in an authentication plugin of our own. That plugin lets the handshake happen, judges it, and only then
 * gives the library the password. The server answers by asking for the account's real plugin. */
#ifndef BLC_MYSQL_TLS_H
#define BLC_MYSQL_TLS_H

#include <mysql.h>

#include "mysql/login.h"

typedef struct blc_tls_check {
    const blc_login *login;
    blc_tls_mode mode;
    bool pending;        /* the connection has yet to be judged: log in with an empty password */
    const char *refusal; /* why it was not good enough, or NULL */
    const char *detail;  /* to follow that */
} blc_tls_check;

/* Sets the options of a handle that is about to connect. `check` must last until it has. */
blc_status blc_tls_prepare(blc_tls_check *check, MYSQL *mysql, const blc_login *login, blc_tls_mode mode,
                           blc_report *report);

/* Keeps a signal from breaking a connected handle that uses TLS. */
void blc_tls_outlast_signals(MYSQL *mysql);

/* Whether the handle's error, from connecting, says that a handshake was cut off rather than refused. */
bool blc_tls_was_cut(MYSQL *mysql);

#endif

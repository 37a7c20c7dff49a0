/* How to reach a MySQL or MariaDB server. */
#ifndef BLC_MYSQL_LOGIN_H
#define BLC_MYSQL_LOGIN_H

#include "base/report.h"

typedef enum blc_login_key {
    BLC_LOGIN_HOST,
    BLC_LOGIN_PORT,
    BLC_LOGIN_SOCKET,
    BLC_LOGIN_USER,
    BLC_LOGIN_PASSWORD,
    BLC_LOGIN_SSL,
    BLC_LOGIN_SSL_MODE,
    BLC_LOGIN_SSL_CA,
    BLC_LOGIN_SSL_CERT,
    BLC_LOGIN_SSL_KEY,
    BLC_LOGIN_KEY_COUNT
} blc_login_key;

/* As an option file spells them. */
extern const char *const blc_login_keys[BLC_LOGIN_KEY_COUNT];

/* All zero is the client library's default. */
typedef struct blc_login {
    char *values[BLC_LOGIN_KEY_COUNT];
} blc_login;

/* `key` is one of blc_login_keys, or "option-file". No message shows a password. */
blc_status blc_login_set(blc_login *login, const char *key, const char *value, blc_report *report);

bool blc_login_wants_tls(const blc_login *login);
void blc_login_free(blc_login *login);

#endif

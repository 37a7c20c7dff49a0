/* How to reach a MySQL or MariaDB server. Each key means what it means to the client that knows it. */
#ifndef BLC_MYSQL_LOGIN_H
#define BLC_MYSQL_LOGIN_H

#include "base/buffer.h"

/* Setting a login's values in this order gives the same login. */
typedef enum blc_login_key {
    BLC_LOGIN_HOST,
    BLC_LOGIN_PORT,
    BLC_LOGIN_SOCKET,
    BLC_LOGIN_PROTOCOL,
    BLC_LOGIN_USER,
    BLC_LOGIN_PASSWORD,
    BLC_LOGIN_PLUGIN_DIR,
    /* Paths. */
    BLC_LOGIN_PUBLIC_KEY,
    BLC_LOGIN_SSL_CA,
    BLC_LOGIN_SSL_CAPATH,
    BLC_LOGIN_SSL_CERT,
    BLC_LOGIN_SSL_KEY,
    BLC_LOGIN_SSL_CRL,
    BLC_LOGIN_SSL_CRLPATH,
    BLC_LOGIN_SSL_FPLIST,
    /* What else a connection with TLS must be like. */
    BLC_LOGIN_SSL_FP,
    BLC_LOGIN_SSL_PASSPHRASE,
    BLC_LOGIN_SSL_CIPHER,
    BLC_LOGIN_TLS_CIPHERSUITES,
    BLC_LOGIN_TLS_VERSION,
    BLC_LOGIN_SSL_FIPS_MODE,
    /* Whether there is one. */
    BLC_LOGIN_SSL_VERIFY,
    BLC_LOGIN_SSL,
    BLC_LOGIN_SSL_MODE,
    BLC_LOGIN_KEY_COUNT
} blc_login_key;

/* As an option file spells them. */
extern const char *const blc_login_keys[BLC_LOGIN_KEY_COUNT];

/* All zero is the clients' default. */
typedef struct blc_login {
    char *values[BLC_LOGIN_KEY_COUNT];
} blc_login;

/* `key` is one of blc_login_keys, or "option-file". No message shows a password. */
blc_status blc_login_set(blc_login *login, const char *key, const char *value, blc_report *report);
void blc_login_free(blc_login *login);

/* BLC_LOGIN_KEY_COUNT if there is no such key. */
blc_login_key blc_login_find_key(const char *key);

/* Those of MySQL's ssl-mode, each stricter than the one before. */
typedef enum blc_tls_mode {
    BLC_TLS_DISABLED,
    BLC_TLS_PREFERRED,
    BLC_TLS_REQUIRED,
    BLC_TLS_VERIFY_CA,
    BLC_TLS_VERIFY_IDENTITY,
    BLC_TLS_MODE_COUNT
} blc_tls_mode;

extern const char *const blc_tls_modes[BLC_TLS_MODE_COUNT];

/* What all the keys together ask for. */
blc_tls_mode blc_login_tls_mode(const blc_login *login);

static inline bool blc_login_has_authority(const blc_login *login)
{
    return login->values[BLC_LOGIN_SSL_CA] || login->values[BLC_LOGIN_SSL_CAPATH];
}

/* Else it is the Unix socket. */
bool blc_login_uses_tcp(const blc_login *login);

/* Sets the keys of the groups that are meant for us. */
blc_status blc_option_file_read(blc_login *login, const char *path, blc_report *report);

/* Appends an option file that makes the clients of both servers log in so. */
void blc_option_file_write(const blc_login *login, blc_buffer *out);

#endif

#include "mysql/login.h"

#include <stdlib.h>
#include <strings.h>

#include "base/cursor.h"

const char *const blc_login_keys[BLC_LOGIN_KEY_COUNT] = {
    [BLC_LOGIN_HOST] = "host",
    [BLC_LOGIN_PORT] = "port",
    [BLC_LOGIN_SOCKET] = "socket",
    [BLC_LOGIN_PROTOCOL] = "protocol",
    [BLC_LOGIN_USER] = "user",
    [BLC_LOGIN_PASSWORD] = "password",
    [BLC_LOGIN_PLUGIN_DIR] = "plugin-dir",
    [BLC_LOGIN_PUBLIC_KEY] = "server-public-key-path",
    [BLC_LOGIN_SSL_CA] = "ssl-ca",
    [BLC_LOGIN_SSL_CAPATH] = "ssl-capath",
    [BLC_LOGIN_SSL_CERT] = "ssl-cert",
    [BLC_LOGIN_SSL_KEY] = "ssl-key",
    [BLC_LOGIN_SSL_CRL] = "ssl-crl",
    [BLC_LOGIN_SSL_CRLPATH] = "ssl-crlpath",
    [BLC_LOGIN_SSL_FPLIST] = "ssl-fplist",
    [BLC_LOGIN_SSL_FP] = "ssl-fp",
    [BLC_LOGIN_SSL_PASSPHRASE] = "ssl-passphrase",
    [BLC_LOGIN_SSL_CIPHER] = "ssl-cipher",
    [BLC_LOGIN_TLS_CIPHERSUITES] = "tls-ciphersuites",
    [BLC_LOGIN_TLS_VERSION] = "tls-version",
    [BLC_LOGIN_SSL_FIPS_MODE] = "ssl-fips-mode",
    [BLC_LOGIN_SSL_VERIFY] = "ssl-verify-server-cert",
    [BLC_LOGIN_SSL] = "ssl",
    [BLC_LOGIN_SSL_MODE] = "ssl-mode",
};

const char *const blc_tls_modes[BLC_TLS_MODE_COUNT] = {"DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA",
                                                       "VERIFY_IDENTITY"};

/* Off, and from FIRST_ON on; a key without a value is on. */
static const char *const switches[] = {"0", "OFF", "FALSE", "1", "ON", "TRUE", ""};
enum { FIRST_ON = 3 };

static const char *const protocols[] = {"TCP", "SOCKET"};

static size_t find_word(const char *word, const char *const *words, size_t count)
{
    size_t index = 0;
    while (index < count && strcasecmp(words[index], word) != 0)
        index++;
    return index;
}

#define FIND_WORD(word, words) find_word(word, words, BLC_COUNT(words))
#define IS_AMONG(word, words) (FIND_WORD(word, words) < BLC_COUNT(words))

blc_login_key blc_login_find_key(const char *key)
{
    return (blc_login_key)FIND_WORD(key, blc_login_keys);
}

static bool is_on(const char *value)
{
    return value && FIND_WORD(value, switches) >= FIRST_ON;
}

/* The client library passes over a version that it does not know, and then allows all. */
static bool lists_versions(const char *value)
{
    blc_cursor list = blc_cursor_over(blc_bytes_of(value));
    do {
        while (BLC_ACCEPT(&list, " "))
            continue;
        if (!BLC_ACCEPT(&list, "TLSv1"))
            return false;
        if (BLC_ACCEPT(&list, ".") && (unsigned)(blc_cursor_u8(&list) - '0') > 3)
            return false;
    } while (BLC_ACCEPT(&list, ","));
    return list.left == 0;
}

/* What the value should have been, or NULL if it is good. */
static const char *find_fault(blc_login_key key, const char *value)
{
    uint64_t port;
    blc_cursor digits = blc_cursor_over(blc_bytes_of(value));
    if (key == BLC_LOGIN_PORT && (!blc_cursor_number(&digits, &port) || digits.left > 0 || port > UINT16_MAX))
        return "a port number";
    if (key == BLC_LOGIN_PROTOCOL && !IS_AMONG(value, protocols))
        return "TCP or SOCKET";
    if (key == BLC_LOGIN_SSL_MODE && !IS_AMONG(value, blc_tls_modes))
        return "DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY";
    if ((key == BLC_LOGIN_SSL || key == BLC_LOGIN_SSL_VERIFY) && !IS_AMONG(value, switches))
        return "ON or OFF";
    if (key == BLC_LOGIN_SSL_FIPS_MODE && is_on(value))
        return "OFF; turn FIPS mode on in OpenSSL's own configuration";
    if (key == BLC_LOGIN_TLS_VERSION && !lists_versions(value))
        return "a list such as TLSv1.2,TLSv1.3";
    return NULL;
}

static void unset(blc_login *login, blc_login_key key)
{
    free(login->values[key]);
    login->values[key] = NULL;
}

blc_status blc_login_set(blc_login *login, const char *key, const char *value, blc_report *report)
{
    if (strcmp(key, "option-file") == 0)
        return blc_option_file_read(login, value, report);
    blc_login_key index = blc_login_find_key(key);
    if (index == BLC_LOGIN_KEY_COUNT)
        return blc_fail(report, BLC_USAGE, "there is no setting '%s'", key);
    const char *wanted = find_fault(index, value);
    if (wanted)
        return blc_fail(report, BLC_USAGE, "%s: '%s' is not %s", key, value, wanted);
    unset(login, index);
    if (!value[0] && index >= BLC_LOGIN_PLUGIN_DIR && index <= BLC_LOGIN_SSL_CIPHER)
        return BLC_OK;
    /* In MariaDB's client, a certificate after skip-ssl turns TLS on again. */
    if (index >= BLC_LOGIN_SSL_CA && index <= BLC_LOGIN_SSL_CIPHER && !is_on(login->values[BLC_LOGIN_SSL]))
        unset(login, BLC_LOGIN_SSL);
    return (login->values[index] = strdup(value)) != NULL ? BLC_OK : blc_fail_memory(report);
}

/* The mode without MySQL's ssl-mode and MariaDB's ssl-verify-server-cert. */
static blc_tls_mode implied_mode(const blc_login *login)
{
    char *const *values = login->values;
    if (values[BLC_LOGIN_SSL] && !is_on(values[BLC_LOGIN_SSL]))
        return BLC_TLS_DISABLED;
    if (blc_login_has_authority(login))
        return BLC_TLS_VERIFY_CA;
    return values[BLC_LOGIN_SSL] || values[BLC_LOGIN_SSL_CERT] || values[BLC_LOGIN_SSL_KEY]
               ? BLC_TLS_REQUIRED
               : BLC_TLS_PREFERRED;
}

/* Where keys of the two clients disagree, the stricter one holds. */
blc_tls_mode blc_login_tls_mode(const blc_login *login)
{
    char *const *values = login->values;
    if (is_on(values[BLC_LOGIN_SSL_VERIFY]))
        return BLC_TLS_VERIFY_IDENTITY;
    blc_tls_mode mode = values[BLC_LOGIN_SSL_MODE]
                            ? (blc_tls_mode)FIND_WORD(values[BLC_LOGIN_SSL_MODE], blc_tls_modes)
                            : implied_mode(login);
    bool insists = is_on(values[BLC_LOGIN_SSL]) || values[BLC_LOGIN_SSL_FP] || values[BLC_LOGIN_SSL_FPLIST];
    return insists && mode < BLC_TLS_REQUIRED ? BLC_TLS_REQUIRED : mode;
}

bool blc_login_uses_tcp(const blc_login *login)
{
    char *const *values = login->values;
    if (values[BLC_LOGIN_PROTOCOL])
        return strcasecmp(values[BLC_LOGIN_PROTOCOL], "TCP") == 0;
    if (values[BLC_LOGIN_HOST] && strcmp(values[BLC_LOGIN_HOST], "localhost") != 0)
        return true;
    return !values[BLC_LOGIN_SOCKET] && values[BLC_LOGIN_PORT] &&
           strtoul(values[BLC_LOGIN_PORT], NULL, 10) != 0;
}

void blc_login_free(blc_login *login)
{
    for (blc_login_key key = 0; key < BLC_LOGIN_KEY_COUNT; key++)
        unset(login, key);
}

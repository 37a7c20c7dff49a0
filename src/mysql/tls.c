#include "mysql/tls.h"

#include <errno.h>
#include <ma_pvio.h>
#include <mysql/plugin_auth.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* It needs the types of those above. */
#undef MARIADB_TLS
#include <ma_tls.h>

#include "base/cursor.h"

#define PLUGIN_NAME "binlogconv_tls"

static bool is_listed(const char *list, uint8_t separator, const char *word)
{
    for (blc_cursor items = blc_cursor_over(blc_bytes_of(list)); items.left > 0;) {
        while (BLC_ACCEPT(&items, " "))
            continue;
        if (blc_bytes_equal(blc_cursor_until(&items, separator), blc_bytes_of(word)))
            return true;
    }
    return false;
}

static bool refuse(blc_tls_check *check, const char *refusal, const char *detail)
{
    check->refusal = refusal;
    check->detail = detail;
    return false;
}

static bool names_host(X509 *certificate, const char *host)
{
    return X509_check_ip_asc(certificate, host, 0) == 1 ||
           X509_check_host(certificate, host, 0, 0, NULL) == 1;
}

/* `tls` is NULL for a connection in plain text. */
static bool judge(blc_tls_check *check, const SSL *tls)
{
    char *const *values = check->login->values;
    const char *versions = values[BLC_LOGIN_TLS_VERSION], *suites = values[BLC_LOGIN_TLS_CIPHERSUITES];
    const char *host = values[BLC_LOGIN_HOST] ? values[BLC_LOGIN_HOST] : "localhost";
    if (!tls)
        return check->mode < BLC_TLS_REQUIRED ||
               refuse(check, "TLS is required, and the server has none", "");
    if (versions && !is_listed(versions, ',', SSL_get_version(tls)))
        return refuse(check, "tls-version does not allow the server's ", SSL_get_version(tls));
    if (suites && SSL_version(tls) >= TLS1_3_VERSION && !is_listed(suites, ':', SSL_get_cipher_name(tls)))
        return refuse(check, "tls-ciphersuites does not allow the server's ", SSL_get_cipher_name(tls));
    if (check->mode < BLC_TLS_VERIFY_CA)
        return true;
    X509 *certificate = SSL_get0_peer_certificate(tls);
    long result = certificate ? SSL_get_verify_result(tls) : X509_V_ERR_UNSPECIFIED;
    if (result != X509_V_OK)
        return refuse(check,
                      "the server's certificate is not trusted: ", X509_verify_cert_error_string(result));
    return check->mode < BLC_TLS_VERIFY_IDENTITY || names_host(certificate, host) ||
           refuse(check, "the server's certificate is not for the host ", host);
}

/* Whether `judge` calls OpenSSL. */
static bool looks_into_tls(const blc_tls_check *check)
{
    char *const *values = check->login->values;
    return check->mode >= BLC_TLS_VERIFY_CA || values[BLC_LOGIN_TLS_VERSION] ||
           values[BLC_LOGIN_TLS_CIPHERSUITES];
}

static int authenticate(MYSQL_PLUGIN_VIO *exchange, MYSQL *mysql)
{
    blc_tls_check *check = NULL;
    (void)mysql_get_optionv(mysql, MARIADB_OPT_USERDATA, (void *)PLUGIN_NAME, &check);
    if (!check || !check->pending) /* a server asks for it by name */
        return CR_ERROR;
    if (!(mysql->server_capabilities & CLIENT_SSL) && !judge(check, NULL))
        return CR_ERROR;
    /* The first packet, which has the account's name, makes the library shake hands. */
    if (exchange->write_packet(exchange, NULL, 0) != 0)
        return CR_ERROR;
    const MARIADB_TLS *tls = mysql->net.pvio->ctls;
    if (!judge(check, tls ? tls->ssl : NULL))
        return CR_ERROR;
    /* caching_sha2_password goes by this option, and would send the password in the clear. */
    mysql->options.use_ssl = tls != NULL;

    const char *password = check->login->values[BLC_LOGIN_PASSWORD];
    password = password ? password : getenv("MYSQL_PWD"); /* as the library would */
    char *copy = strdup(password ? password : "");
    if (!copy)
        return CR_ERROR;
    free(mysql->passwd);
    mysql->passwd = copy;
    check->pending = false;
    return CR_OK;
}

static void register_plugin(void)
{
    /* As in mysql/client_plugin.h, which needs a header that Connector/C 3.3 does not install. */
    enum { AUTHENTICATION = 2, INTERFACE_VERSION = 0x0100 };
    static struct {
        struct st_mysql_client_plugin head;
        int (*authenticate)(MYSQL_PLUGIN_VIO *exchange, MYSQL *mysql);
    } plugin = {{.type = AUTHENTICATION, .interface_version = INTERFACE_VERSION, .name = PLUGIN_NAME},
                authenticate};
    MYSQL for_errors = {0};
    (void)mysql_client_register_plugin(&for_errors, &plugin.head);
}

static bool uses_openssl(MYSQL *mysql)
{
    const char *library = "";
    (void)mariadb_get_infov(mysql, MARIADB_TLS_LIBRARY, &library);
    return blc_bytes_start_with(blc_bytes_of(library), BLC_LITERAL("OpenSSL"));
}

static blc_status install_check(blc_tls_check *check, MYSQL *mysql, blc_report *report)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (looks_into_tls(check) && !uses_openssl(mysql))
        return blc_fail(report, BLC_UNSUPPORTED,
                        "these TLS keys need a Connector/C that is built with OpenSSL");
    (void)pthread_once(&once, register_plugin);
    check->pending = true;
    return mysql_optionsv(mysql, MARIADB_OPT_USERDATA, (void *)PLUGIN_NAME, check) != 0 ||
                   mysql_options(mysql, MYSQL_DEFAULT_AUTH, PLUGIN_NAME) != 0
               ? blc_fail_memory(report)
               : BLC_OK;
}

static blc_status pass_keys(MYSQL *mysql, const blc_login *login, blc_tls_mode mode, blc_report *report)
{
    static const struct {
        blc_login_key key;
        enum mysql_option option;
        blc_tls_mode least_mode; /* in which it has an effect */
    } keys[] = {
        {BLC_LOGIN_PUBLIC_KEY, MYSQL_SERVER_PUBLIC_KEY, BLC_TLS_DISABLED},
        {BLC_LOGIN_SSL_CA, MYSQL_OPT_SSL_CA, BLC_TLS_VERIFY_CA},
        {BLC_LOGIN_SSL_CAPATH, MYSQL_OPT_SSL_CAPATH, BLC_TLS_VERIFY_CA},
        {BLC_LOGIN_SSL_CRL, MYSQL_OPT_SSL_CRL, BLC_TLS_VERIFY_CA},
        {BLC_LOGIN_SSL_CRLPATH, MYSQL_OPT_SSL_CRLPATH, BLC_TLS_VERIFY_CA},
        {BLC_LOGIN_SSL_CERT, MYSQL_OPT_SSL_CERT, BLC_TLS_PREFERRED},
        {BLC_LOGIN_SSL_KEY, MYSQL_OPT_SSL_KEY, BLC_TLS_PREFERRED},
        {BLC_LOGIN_SSL_PASSPHRASE, MARIADB_OPT_TLS_PASSPHRASE, BLC_TLS_PREFERRED},
        {BLC_LOGIN_SSL_FP, MARIADB_OPT_TLS_PEER_FP, BLC_TLS_PREFERRED},
        {BLC_LOGIN_SSL_FPLIST, MARIADB_OPT_TLS_PEER_FP_LIST, BLC_TLS_PREFERRED},
        {BLC_LOGIN_TLS_VERSION, MARIADB_OPT_TLS_VERSION, BLC_TLS_PREFERRED},
        /* The library takes one list, for TLS 1.3 or for earlier versions. */
        {BLC_LOGIN_SSL_CIPHER, MYSQL_OPT_SSL_CIPHER, BLC_TLS_PREFERRED},
        {BLC_LOGIN_TLS_CIPHERSUITES, MYSQL_OPT_SSL_CIPHER, BLC_TLS_PREFERRED},
    };
    for (size_t i = 0; i < BLC_COUNT(keys); i++) {
        blc_login_key key = keys[i].key;
        const char *value = login->values[key];
        if (!value || mode < keys[i].least_mode ||
            (key == BLC_LOGIN_TLS_CIPHERSUITES && login->values[BLC_LOGIN_SSL_CIPHER]))
            continue;
        if (key <= BLC_LOGIN_SSL_FPLIST && access(value, R_OK) != 0) {
            blc_fail_errno(report, value, "read");
            return report->status = BLC_USAGE;
        }
        if (mysql_options(mysql, keys[i].option, value) != 0)
            return blc_fail_memory(report);
    }
    return BLC_OK;
}

blc_status blc_tls_prepare(blc_tls_check *check, MYSQL *mysql, const blc_login *login, blc_tls_mode mode,
                           blc_report *report)
{
    char *const *values = login->values;
    bool has_authority = blc_login_has_authority(login);
    *check = (blc_tls_check){.login = login, .mode = mode};
    if (mode == BLC_TLS_VERIFY_CA && !has_authority)
        return blc_fail(report, BLC_USAGE, "ssl-mode=VERIFY_CA needs ssl-ca or ssl-capath");
    /* MariaDB's own check also knows the certificate that a server makes itself, by the password. */
    const my_bool library_verifies = mode == BLC_TLS_VERIFY_IDENTITY && !has_authority &&
                                     !values[BLC_LOGIN_SSL_MODE] && !values[BLC_LOGIN_TLS_CIPHERSUITES];
    const my_bool wants_tls = mode != BLC_TLS_DISABLED;
    ERR_clear_error(); /* OpenSSL would take an old error for one of this connection */
    BLC_TRY(pass_keys(mysql, login, mode, report));
    if (mysql_options(mysql, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &library_verifies) != 0 ||
        mysql_options(mysql, MYSQL_OPT_SSL_ENFORCE, &wants_tls) != 0)
        return blc_fail_memory(report);
    return wants_tls && !library_verifies ? install_check(check, mysql, report) : BLC_OK;
}

/* Called around each operation on the socket. After an interrupted read the library waits for only a few
 * milliseconds before it gives the connection up, so the waiting is done here. */
static long wait_after_signal(BIO *socket, int operation, const char *data, size_t size, int number,
                              long argument, int result,
                              size_t *done) /* NOLINT(readability-non-const-parameter) */
{
    (void)data, (void)size, (void)number, (void)argument, (void)done;
    if (operation != (BIO_CB_READ | BIO_CB_RETURN) || result > 0 || errno != EINTR ||
        !BIO_should_retry(socket))
        return result;
    MYSQL *mysql = (MYSQL *)BIO_get_callback_arg(socket);
    struct pollfd wanted = {.fd = mysql_get_socket(mysql), .events = POLLIN};
    int timeout_ms = mysql->options.read_timeout ? (int)mysql->options.read_timeout * 1000 : -1;
    while (poll(&wanted, 1, timeout_ms) < 0 && errno == EINTR)
        continue;
    return result;
}

void blc_tls_outlast_signals(MYSQL *mysql)
{
    const MARIADB_TLS *tls = mysql->net.pvio->ctls;
    if (tls && uses_openssl(mysql)) {
        BIO_set_callback_arg(SSL_get_rbio(tls->ssl), (char *)mysql);
        BIO_set_callback_ex(SSL_get_rbio(tls->ssl), wait_after_signal);
    }
}

/* One error number stands for all of TLS. The text is OpenSSL's, or ends with the number of an errno. */
bool blc_tls_was_cut(MYSQL *mysql)
{
    blc_bytes text = blc_bytes_of(mysql_error(mysql));
    return blc_bytes_contain(text, BLC_LITERAL("unexpected eof")) ||
           (blc_bytes_end_with(text, BLC_LITERAL(")")) && (unsigned)(text.data[text.size - 2] - '0') <= 9);
}

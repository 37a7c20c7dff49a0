/* Option files are read here, not by the client library, which would log in without TLS if the server had
 * none. */
#include "mysql/login.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/cursor.h"

const char *const blc_login_keys[BLC_LOGIN_KEY_COUNT] = {"host", "port",     "socket", "user",     "password",
                                                         "ssl",  "ssl-mode", "ssl-ca", "ssl-cert", "ssl-key"};

static blc_login_key find_key(const char *key)
{
    blc_login_key index = 0;
    while (index < BLC_LOGIN_KEY_COUNT && strcmp(blc_login_keys[index], key) != 0)
        index++;
    return index;
}

static blc_status set_value(blc_login *login, blc_login_key key, const char *value, blc_report *report)
{
    uint64_t port;
    blc_cursor digits = blc_cursor_over(blc_bytes_of(value));
    if (key == BLC_LOGIN_PORT && (!blc_cursor_number(&digits, &port) || digits.left > 0 || port > UINT16_MAX))
        return blc_fail(report, BLC_USAGE, "port: '%s' is not a port number", value);
    char *copy = strdup(value);
    if (!copy)
        return blc_fail_memory(report);
    free(login->values[key]);
    login->values[key] = copy;
    return BLC_OK;
}

static char *trim(char *text)
{
    size_t size = strlen(text);
    while (size > 0 && isspace((unsigned char)text[size - 1]))
        text[--size] = '\0';
    return text + strspn(text, " \t");
}

/* Removes a comment, quotes and escapes, in place, as the servers' clients do. */
static char *unquote(char *value)
{
    char quote = 0;
    for (char *at = value; *at; at++) {
        if (*at == '\\' && quote && at[1])
            at++;
        else if (*at == quote || (!quote && (*at == '"' || *at == '\'')))
            quote = (char)(quote ? 0 : *at);
        else if (*at == '#' && !quote)
            *at-- = '\0';
    }
    value = trim(value);
    size_t size = strlen(value);
    if (size >= 2 && (value[0] == '"' || value[0] == '\'') && value[size - 1] == value[0])
        value++ [size - 1] = '\0';

    static const char letters[] = "btnrs\\\"'", meanings[] = "\b\t\n\r \\\"'";
    char *to = value;
    for (const char *at = value; *at; at++) {
        const char *escape = *at == '\\' && at[1] ? strchr(letters, at[1]) : NULL;
        *to++ = (char)(escape ? meanings[escape - letters] : *at);
        at += escape != NULL;
    }
    *to = '\0';
    return value;
}

static blc_status read_line(blc_login *login, char *line, bool *in_group, blc_report *report)
{
    line = trim(line + (blc_bytes_start_with(blc_bytes_of(line), BLC_LITERAL("\xef\xbb\xbf")) ? 3 : 0));
    if (line[0] == '[')
        *in_group = strncasecmp(line, "[client]", 8) == 0 || strncasecmp(line, "[binlogconv-relay]", 18) == 0;
    if (!*in_group || !isalpha((unsigned char)line[0]))
        return BLC_OK;
    char *equals = strchr(line, '=');
    if (equals)
        *equals = '\0';
    for (char *at = line; (at = strchr(at, '_')) != NULL;)
        *at = '-';
    line = unquote(line);
    blc_login_key key = find_key(line);
    if (strcmp(line, "ssl-verify-server-cert") == 0 || strcmp(line, "ssl-capath") == 0)
        key = BLC_LOGIN_SSL;
    /* The file may also be for other clients. */
    return key == BLC_LOGIN_KEY_COUNT ? BLC_OK
                                      : set_value(login, key, equals ? unquote(equals + 1) : "", report);
}

static blc_status read_option_file(blc_login *login, const char *path, blc_report *report)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        blc_fail_errno(report, path, "open");
        return report->status = BLC_USAGE;
    }
    blc_status status = BLC_OK;
    blc_place place = {.path = path};
    bool in_group = false, had_group = false;
    char *line = NULL;
    for (size_t capacity = 0; status == BLC_OK && getline(&line, &capacity, file) >= 0;) {
        place.line++;
        status = blc_locate(report, read_line(login, line, &in_group, report), place);
        had_group |= in_group;
    }
    free(line);
    (void)fclose(file);
    return status == BLC_OK && !had_group ? blc_fail_at(report, BLC_USAGE, (blc_place){.path = path},
                                                        "the option file has no [client] group")
                                          : status;
}

blc_status blc_login_set(blc_login *login, const char *key, const char *value, blc_report *report)
{
    if (strcmp(key, "option-file") == 0)
        return read_option_file(login, value, report);
    blc_login_key index = find_key(key);
    return index == BLC_LOGIN_KEY_COUNT ? blc_fail(report, BLC_USAGE, "there is no setting '%s'", key)
                                        : set_value(login, index, value, report);
}

static bool is_on(const char *value)
{
    static const char *const off[] = {"0", "off", "false", "disabled", "preferred"};
    for (size_t i = 0; value && i < BLC_COUNT(off); i++)
        if (strcasecmp(value, off[i]) == 0)
            return false;
    return value != NULL;
}

bool blc_login_wants_tls(const blc_login *login)
{
    return is_on(login->values[BLC_LOGIN_SSL]) || is_on(login->values[BLC_LOGIN_SSL_MODE]) ||
           login->values[BLC_LOGIN_SSL_CA] || login->values[BLC_LOGIN_SSL_CERT];
}

void blc_login_free(blc_login *login)
{
    for (size_t i = 0; i < BLC_LOGIN_KEY_COUNT; i++)
        free(login->values[i]);
    *login = (blc_login){0};
}

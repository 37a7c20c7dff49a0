/* Option files, such as my.cnf. The client library's own reader knows neither MySQL's keys nor which keys it
 * has passed over. */
#include <ctype.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "mysql/login.h"

enum { DEEPEST_INCLUDE = 10 }; /* as in the clients */

typedef struct option_reader {
    blc_login *login;
    blc_report *report;
    unsigned depth;
    bool had_group;
} option_reader;

static blc_status read_file(option_reader *reader, const char *path);

/* Steps over `prefix` if the text starts with it. */
static bool strip(char **text, const char *prefix)
{
    bool has_it = strncasecmp(*text, prefix, strlen(prefix)) == 0;
    *text += has_it ? strlen(prefix) : 0;
    return has_it;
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

static blc_status read_setting(option_reader *reader, char *line)
{
    char *equals = strchr(line, '=');
    if (equals)
        *equals = '\0';
    for (char *at = line; (at = strchr(at, '_')) != NULL;)
        *at = '-';
    char *key = unquote(line);
    const char *value = equals ? unquote(equals + 1) : "";
    (void)strip(&key, "loose-");
    if (strip(&key, "skip-") || strip(&key, "disable-"))
        value = strcmp(value, "0") == 0 ? "1" : "0";
    else
        (void)strip(&key, "enable-");

    if (blc_login_find_key(key) != BLC_LOGIN_KEY_COUNT)
        return blc_login_set(reader->login, key, value, reader->report);
    if (strncasecmp(key, "ssl", strlen("ssl")) != 0 && strncasecmp(key, "tls", strlen("tls")) != 0)
        return BLC_OK; /* the file may also be for other clients */
    return blc_fail(
        reader->report, BLC_USAGE,
        "%.*s: this TLS key cannot be honoured; move it to the group of the client that it is for",
        (int)strcspn(key, " \t"), key);
}

static blc_status read_directory(option_reader *reader, const char *path)
{
    char *pattern;
    glob_t found = {0};
    if (asprintf(&pattern, "%s/*.cnf", path) < 0)
        return blc_fail_memory(reader->report);
    int code = glob(pattern, GLOB_ERR, NULL, &found);
    blc_status status = code == 0 || code == GLOB_NOMATCH
                            ? BLC_OK
                            : blc_fail(reader->report, BLC_USAGE, "cannot list the directory %s", path);
    for (size_t i = 0; status == BLC_OK && i < found.gl_pathc; i++)
        status = read_file(reader, found.gl_pathv[i]);
    globfree(&found);
    free(pattern);
    return status;
}

static bool opens_our_group(char *line)
{
    static const char *const groups[] = {"client]", "client-server]", "client-mariadb]", "binlogconv-relay]"};
    for (size_t i = 0; i < BLC_COUNT(groups); i++)
        if (strip(&line, groups[i]))
            return true;
    return false;
}

static blc_status read_line(option_reader *reader, char *line, bool *in_group)
{
    (void)strip(&line, "\xef\xbb\xbf");
    line = trim(line);
    if (strip(&line, "!includedir"))
        return read_directory(reader, trim(line));
    if (strip(&line, "!include"))
        return read_file(reader, trim(line));
    if (strip(&line, "[")) {
        reader->had_group |= *in_group = opens_our_group(line);
        return BLC_OK;
    }
    return *in_group && isalpha((unsigned char)line[0]) ? read_setting(reader, line) : BLC_OK;
}

/* Failing to read is BLC_USAGE, since to try again would not help. */
static blc_status read_file(option_reader *reader, const char *path)
{
    if (reader->depth == DEEPEST_INCLUDE)
        return blc_fail(reader->report, BLC_USAGE, "option files include one another without end");
    FILE *file = fopen(path, "re");
    if (!file) {
        blc_fail_errno(reader->report, path, "open");
        return reader->report->status = BLC_USAGE;
    }
    blc_status status = BLC_OK;
    blc_place place = {.path = path};
    bool in_group = false;
    char *line = NULL;
    reader->depth++;
    for (size_t capacity = 0; status == BLC_OK && getline(&line, &capacity, file) >= 0;) {
        place.line++;
        status = blc_locate(reader->report, read_line(reader, line, &in_group), place);
    }
    reader->depth--;
    if (status == BLC_OK && ferror(file)) {
        blc_fail_errno(reader->report, path, "read");
        status = reader->report->status = BLC_USAGE;
    }
    free(line);
    (void)fclose(file);
    return status;
}

blc_status blc_option_file_read(blc_login *login, const char *path, blc_report *report)
{
    option_reader reader = {.login = login, .report = report};
    BLC_TRY(read_file(&reader, path));
    return reader.had_group ? BLC_OK
                            : blc_fail_at(report, BLC_USAGE, (blc_place){.path = path},
                                          "the option file has no [client] group");
}

static void write_setting(blc_buffer *out, const char *key, const char *value)
{
    blc_buffer_printf(out, "loose-%s=\"", key);
    for (const char *at = value; *at; at++) {
        if (strchr("\\\"\n", *at))
            BLC_ADD(out, "\\");
        blc_buffer_add_byte(out, *at == '\n' ? 'n' : (uint8_t)*at);
    }
    BLC_ADD(out, "\"\n");
}

void blc_option_file_write(const blc_login *login, blc_buffer *out)
{
    blc_tls_mode mode = blc_login_tls_mode(login);
    blc_login_key end = mode == BLC_TLS_DISABLED ? BLC_LOGIN_SSL_CA : BLC_LOGIN_SSL_FIPS_MODE;
    BLC_ADD(out, "[client]\n");
    for (blc_login_key key = 0; key < end; key++) {
        bool is_authority = key == BLC_LOGIN_SSL_CA || key == BLC_LOGIN_SSL_CAPATH;
        if (login->values[key] && (!is_authority || mode >= BLC_TLS_VERIFY_CA))
            write_setting(out, blc_login_keys[key], login->values[key]);
    }
    write_setting(out, "protocol", blc_login_uses_tcp(login) ? "TCP" : "SOCKET");
    write_setting(out, "ssl", mode == BLC_TLS_DISABLED ? "0" : "1");
    /* MariaDB's clients have no way to ask for VERIFY_CA. Old ones do that by default, and new ones more. */
    if (mode != BLC_TLS_VERIFY_CA)
        write_setting(out, "ssl-verify-server-cert", mode == BLC_TLS_VERIFY_IDENTITY ? "1" : "0");
    write_setting(out, "ssl-mode", blc_tls_modes[mode]);
}

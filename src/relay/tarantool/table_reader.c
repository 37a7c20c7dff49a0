#include "relay/tarantool/table_reader.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/encoding.h"
#include "base/file.h"
#include "sql/token.h"

/* The descriptor on which mysqldump finds its login. */
#define LOGIN_FD 9
#define LOGIN_OPTION "--defaults-file=/proc/self/fd/9"

typedef struct table_reader {
    route *table;
    size_t field_count; /* those that are read */
    row_taker take;
    void *context;
    blc_report *report;
    blc_buffer *texts; /* for each field, its value as the server shows it */
    blc_buffer statement, name;
} table_reader;

static bool is_one_of(const char *type, const char *types)
{
    char word[32];
    (void)snprintf(word, sizeof word, " %s ", type);
    return strstr(types, word) != NULL;
}

#define NUMBERED_TYPES " enum set bit "

static void compact_json(blc_buffer *text)
{
    size_t size = 0;
    bool in_string = false, escaped = false;
    for (size_t i = 0; i < text->size; i++) {
        char byte = text->data[i];
        in_string ^= byte == '"' && !escaped;
        escaped = byte == '\\' && !escaped;
        if (in_string || byte != ' ')
            text->data[size++] = byte;
    }
    text->size = size;
}

/* The value that the log would give. */
static blc_value value_of(const tuple_field *field, blc_buffer *shown)
{
    const char *type = field->data_type;
    if (strcmp(type, "json") == 0)
        compact_json(shown);
    const char *text = blc_buffer_text(shown);
    if (is_one_of(type, " tinyint smallint mediumint int bigint year" NUMBERED_TYPES))
        return text[0] == '-' ? (blc_value){.kind = BLC_VALUE_SIGNED, .integer = strtoll(text, NULL, 10)}
                              : (blc_value){.kind = BLC_VALUE_UNSIGNED, .natural = strtoull(text, NULL, 10)};
    if (is_one_of(type, " float double decimal "))
        return (blc_value){.kind = BLC_VALUE_DOUBLE, .real = strtod(text, NULL)};
    bool is_text = strstr(type, "char") || strstr(type, "text") ||
                   is_one_of(type, " json date time datetime timestamp uuid inet4 inet6 ");
    return (blc_value){.kind = is_text ? BLC_VALUE_TEXT : BLC_VALUE_BYTES, .text = text, .size = shown->size};
}

static blc_status put_row(table_reader *self)
{
    for (size_t i = 0; i < self->field_count; i++)
        BLC_TRY(blc_buffer_status(&self->texts[i], self->report));
    return relay_is_stopping() ? BLC_STOPPED : self->take(self->context, self->table);
}

/* A dump rounds floats, has labels where the log has numbers, and leaves out some columns. */
bool table_dump_is_exact(const route *table)
{
    for (size_t i = 0; i < table->field_count; i++) {
        const tuple_field *field = &table->fields[i];
        if (field->generated || is_one_of(field->data_type, " float vector" NUMBERED_TYPES) ||
            strncmp(field->column_type, "double(", strlen("double(")) == 0)
            return false;
    }
    return true;
}

static blc_status select_rows(table_reader *self, blc_server *source)
{
    route *table = self->table;
    blc_buffer *sql = &self->statement;
    BLC_TRY(blc_server_query(source, "SET time_zone='+00:00', sql_mode='', net_write_timeout=86400"));
    BLC_TRY(
        blc_server_query(source, source->mariadb ? "SET max_statement_time=0" : "SET max_execution_time=0"));
    for (size_t i = 0; i < self->field_count; i++) {
        bool numbered = is_one_of(table->fields[i].data_type, NUMBERED_TYPES);
        blc_buffer_printf(sql, "%s %s", i ? "," : "SELECT", numbered ? "CAST(" : "");
        blc_sql_add_name(sql, blc_bytes_of(table->fields[i].name));
        blc_buffer_add_text(sql, numbered                                                  ? " AS UNSIGNED)"
                                 : is_one_of(table->fields[i].data_type, " float double ") ? "+0e0"
                                                                                           : "");
    }
    BLC_ADD(sql, " FROM ");
    add_table_name(sql, table->mapping->database, table->mapping->table);
    BLC_TRY(blc_buffer_status(sql, self->report));
    if (mysql_real_query(source->mysql, sql->data, sql->size) != 0 ||
        !(source->result = mysql_use_result(source->mysql)))
        return blc_server_fail(source, "read a table");

    for (blc_server_next_row(source); source->row; blc_server_next_row(source)) {
        const unsigned long *sizes = mysql_fetch_lengths(source->result);
        for (size_t i = 0; i < self->field_count; i++) {
            self->texts[i].size = 0;
            blc_buffer_add(&self->texts[i], (blc_bytes){(const uint8_t *)source->row[i], sizes[i]});
            table->values[i] = source->row[i] ? value_of(&table->fields[i], &self->texts[i])
                                              : (blc_value){.kind = BLC_VALUE_NULL};
        }
        blc_status status = put_row(self);
        if (status != BLC_OK) {
            (void)mariadb_cancel(source->mysql); /* or closing would read the rest */
            return status;
        }
    }
    return mysql_errno(source->mysql) ? blc_server_fail(source, "read a table") : BLC_OK;
}

/* Reads a value up to its comma or bracket, into field `index` if there is such a field. */
static bool read_dumped_value(table_reader *self, blc_tokenizer *values, size_t index)
{
    blc_buffer *text = index < self->table->field_count ? &self->texts[index] : &self->name;
    bool is_null = false;
    blc_token token;
    text->size = 0;
    while ((token = blc_sql_next(values)).kind != BLC_TOKEN_END && !blc_token_is_symbol(token, ',') &&
           !blc_token_is_symbol(token, ')')) {
        is_null |= blc_token_is(token, "NULL");
        if (token.kind == BLC_TOKEN_WORD && blc_bytes_start_with(token.text, BLC_LITERAL("0x")))
            (void)blc_hex_decode(text, (blc_bytes){token.text.data + 2, token.text.size - 2});
        else if (!blc_token_is(token, "_BINARY"))
            blc_token_value(token, values->dialect, text);
    }
    if (index < self->table->field_count)
        self->table->values[index] =
            is_null ? (blc_value){.kind = BLC_VALUE_NULL} : value_of(&self->table->fields[index], text);
    return token.kind != BLC_TOKEN_END;
}

/* INSERT INTO `t` (`a`, `b`) VALUES (1,'x'); */
static blc_status read_insert(table_reader *self)
{
    route *table = self->table;
    blc_tokenizer names = blc_tokenizer_over(blc_buffer_bytes(&self->statement), (blc_dialect){0});
    blc_token token;
    while ((token = blc_sql_next(&names)).kind != BLC_TOKEN_END && !blc_token_is_symbol(token, '('))
        continue;
    blc_tokenizer values = names;
    while ((token = blc_sql_next(&values)).kind != BLC_TOKEN_END && !blc_token_is_symbol(token, '('))
        continue;
    memset(table->values, 0, table->field_count * sizeof *table->values);
    do {
        size_t index = 0;
        self->name.size = 0;
        blc_token_value(blc_sql_next(&names), names.dialect, &self->name);
        while (index < table->field_count &&
               strcasecmp(table->fields[index].name, blc_buffer_text(&self->name)) != 0)
            index++;
        if (!read_dumped_value(self, &values, index))
            return blc_fail(self->report, BLC_REFUSED, "mysqldump wrote a row of %s.%s that cannot be read",
                            table->mapping->database, table->mapping->table);
    } while (blc_sql_accept_symbol(&names, ','));
    return put_row(self);
}

static blc_status read_dump(table_reader *self, FILE *dump)
{
    blc_status status = BLC_OK;
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t size; status == BLC_OK && (size = getline(&line, &capacity, dump)) >= 0;) {
        if (self->statement.size > 0 || strncmp(line, "INSERT ", strlen("INSERT ")) == 0)
            blc_buffer_add(&self->statement, (blc_bytes){(const uint8_t *)line, (size_t)size});
        if ((status = blc_buffer_status(&self->statement, self->report)) == BLC_OK &&
            blc_bytes_end_with(blc_buffer_bytes(&self->statement), BLC_LITERAL(");\n"))) {
            status = read_insert(self);
            self->statement.size = 0;
        }
    }
    free(line);
    return status;
}

/* An option file in memory, so that the password is in no argument and on no disk. */
static blc_status write_login(int fd, const blc_login *login, blc_report *report)
{
    blc_buffer text = {0};
    blc_option_file_write(login, &text);
    blc_status status = text.failed || fchmod(fd, S_IRUSR) != 0
                            ? blc_fail_memory(report)
                            : blc_write_all(fd, blc_buffer_bytes(&text), NULL, report);
    blc_buffer_free(&text);
    return status;
}

static blc_status spawn_dump(const table_reader *self, const tarantool_config *config, int login_fd,
                             int output_fd, pid_t *child)
{
    static const char *const options[] = {LOGIN_OPTION,
                                          "--single-transaction",
                                          "--compact",
                                          "--no-create-info",
                                          "--skip-triggers",
                                          "--complete-insert",
                                          "--skip-extended-insert",
                                          "--hex-blob",
                                          "--no-tablespaces",
                                          "--default-character-set=utf8mb4"};
    static const char *const mysql_options[] = {"--loose-set-gtid-purged=OFF", "--loose-column-statistics=0"};
    const char **words = calloc(BLC_COUNT(options) + BLC_COUNT(mysql_options) + config->dump_option_count + 5,
                                sizeof *words),
               **end = words;
    posix_spawn_file_actions_t actions;
    if (!words)
        return blc_fail_memory(self->report);
    *end++ = config->dump_program;
    end = mempcpy(end, options, sizeof options);
    end = mempcpy(end, mysql_options, self->table->from_mariadb ? 0 : sizeof mysql_options);
    end = mempcpy(end, config->dump_options, config->dump_option_count * sizeof *words);
    memcpy(end, (const char *[]){"--", self->table->mapping->database, self->table->mapping->table},
           3 * sizeof *words);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, login_fd, LOGIN_FD);
    int code = posix_spawn(child, config->dump_program, &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    free(words);
    return code == 0 ? BLC_OK
                     : blc_fail(self->report, BLC_REFUSED, "cannot run %s: %s", config->dump_program,
                                strerror(code));
}

static blc_status dump_rows(table_reader *self, const tarantool_config *config, const blc_login *login)
{
    int ends[2] = {-1, -1}, login_fd = memfd_create("login", MFD_CLOEXEC), result = 0;
    pid_t child = 0;
    FILE *dump = login_fd >= 0 && pipe2(ends, O_CLOEXEC) == 0 ? fdopen(ends[0], "r") : NULL;
    blc_status status = dump ? write_login(login_fd, login, self->report)
                             : blc_fail_errno(self->report, NULL, "start mysqldump");
    if (status == BLC_OK)
        status = spawn_dump(self, config, login_fd, ends[1], &child);
    (void)close(login_fd);
    (void)close(ends[1]);
    if (status == BLC_OK && (status = read_dump(self, dump)) != BLC_OK)
        (void)kill(child, SIGTERM);
    if (dump)
        (void)fclose(dump);
    if (child > 0 && (waitpid(child, &result, 0) != child || result != 0) && status == BLC_OK)
        status = relay_is_stopping()
                     ? BLC_STOPPED
                     : blc_fail(self->report, BLC_IO, "%s failed on %s.%s", config->dump_program,
                                self->table->mapping->database, self->table->mapping->table);
    return status;
}

static blc_status open_reader(table_reader *self)
{
    self->report = self->table->tarantool->report;
    self->texts = calloc(self->table->field_count, sizeof *self->texts);
    return self->texts ? BLC_OK : blc_fail_memory(self->report);
}

static blc_status close_reader(table_reader *self, blc_status status)
{
    for (size_t i = 0; i < self->table->field_count; i++)
        blc_buffer_free(&self->texts[i]);
    free(self->texts);
    blc_buffer_free(&self->statement);
    blc_buffer_free(&self->name);
    return status;
}

blc_status table_select(route *table, size_t field_count, blc_server *source, row_taker take, void *context)
{
    table_reader self = {.table = table, .field_count = field_count, .take = take, .context = context};
    BLC_TRY(open_reader(&self));
    return close_reader(&self, select_rows(&self, source));
}

blc_status table_dump(route *table, const tarantool_config *config, const blc_login *login, row_taker take,
                      void *context)
{
    table_reader self = {.table = table, .field_count = table->field_count, .take = take, .context = context};
    BLC_TRY(open_reader(&self));
    return close_reader(&self, dump_rows(&self, config, login));
}

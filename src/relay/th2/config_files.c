#include "relay/th2/config_files.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/file.h"

enum { DEFAULT_TIMEOUT_MS = 10000, LONGEST_VARIABLE = 256 };

typedef struct reader {
    th2_config *config;
    relay *settings;
    char path[PATH_MAX]; /* of the current file */
    json_t *root;
} reader;

static blc_status fail_key(reader *self, const char *key, const char *reason)
{
    return blc_fail_at(&self->settings->report, BLC_USAGE, (blc_place){.path = self->path}, "%s: %s", key,
                       reason);
}

/* $NAME and ${NAME} stand for the environment's values. */
static void expand(blc_buffer *out, blc_bytes text)
{
    blc_cursor cursor = blc_cursor_over(text);
    (void)BLC_ACCEPT(&cursor, "\xef\xbb\xbf");
    while (cursor.left > 0) {
        if (!BLC_ACCEPT(&cursor, "$")) {
            blc_buffer_add_byte(out, blc_cursor_u8(&cursor));
            continue;
        }
        char name[LONGEST_VARIABLE] = "";
        bool braced = BLC_ACCEPT(&cursor, "{");
        for (size_t size = 0; size + 1 < sizeof name &&
                              (isalnum(blc_cursor_peek(&cursor)) || blc_cursor_peek(&cursor) == '_');)
            name[size++] = (char)blc_cursor_u8(&cursor);
        if (braced)
            (void)BLC_ACCEPT(&cursor, "}");
        const char *value = name[0] ? getenv(name) : "$";
        blc_buffer_add_text(out, value ? value : "");
    }
}

static void choose_file(reader *self, const char *name)
{
    const relay *settings = self->settings;
    (void)snprintf(self->path, sizeof self->path, "%s/%s%s",
                   settings->config_directory ? settings->config_directory : TH2_CONFIG_DIRECTORY, name,
                   settings->config_extension ? settings->config_extension : ".json");
}

static blc_status open_file(reader *self, const char *name)
{
    blc_report *report = &self->settings->report;
    blc_buffer raw = {0}, text = {0};
    json_error_t error;
    choose_file(self, name);
    blc_status status = blc_read_file(self->path, &raw, report);
    expand(&text, blc_buffer_bytes(&raw));
    self->root = status == BLC_OK ? json_loadb(blc_buffer_text(&text), text.size, 0, &error) : NULL;
    blc_buffer_free(&raw);
    blc_buffer_free(&text);
    if (status != BLC_OK)
        return report->status = BLC_USAGE;
    if (!self->root) { /* the library's message goes on to quote the text, which may be a password */
        const char *quote = strstr(error.text, " near ");
        return blc_fail_at(report, BLC_USAGE, (blc_place){.path = self->path, .line = (uint64_t)error.line},
                           "bad JSON: %.*s", quote ? (int)(quote - error.text) : INT_MAX, error.text);
    }
    return json_array_append_new(self->config->documents, self->root) == 0 ? BLC_OK : blc_fail_memory(report);
}

/* Field names ignore case. */
static json_t *field(json_t *object, const char *name)
{
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) if (strcasecmp(key, name) == 0) return value;
    return NULL;
}

/* Without a `fallback` the field is required. */
static blc_status get_text(reader *self, json_t *object, const char *name, const char *fallback,
                           const char **text)
{
    json_t *value = field(object, name);
    if (value && !json_is_string(value) && !json_is_null(value))
        return fail_key(self, name, "must be a string");
    *text = json_string_length(value) > 0 ? json_string_value(value) : fallback;
    return *text ? BLC_OK : fail_key(self, name, "is missing");
}

/* The listener's own files have it as a number in one place and as a string in another. */
static blc_status get_port(reader *self, json_t *object, const char *name, int *port)
{
    json_t *value = field(object, name);
    char *end = NULL;
    json_int_t number =
        json_is_string(value) ? strtoll(json_string_value(value), &end, 10) : json_integer_value(value);
    *port = (int)number;
    return number >= 1 && number <= UINT16_MAX && (!end || !*end)
               ? BLC_OK
               : fail_key(self, name, value ? "must be a port number" : "is missing");
}

static blc_status read_connection(reader *self, json_t *connection)
{
    static const char *const keys[][3] = {
        {"Host", "host", NULL}, {"Username", "user", NULL}, {"Password", "password", ""}};
    relay *settings = self->settings;
    char digits[sizeof "-2147483648"];
    int port;
    if (!json_is_object(connection))
        return fail_key(self, "Connection", "must be an object");
    for (size_t i = 0; i < BLC_COUNT(keys); i++) {
        const char *text;
        BLC_TRY(get_text(self, connection, keys[i][0], keys[i][2], &text));
        BLC_TRY(blc_login_set(&settings->source, keys[i][1], text, &settings->report));
    }
    BLC_TRY(get_port(self, connection, "Port", &port));
    (void)snprintf(digits, sizeof digits, "%d", port);
    return blc_login_set(&settings->source, "port", digits, &settings->report);
}

static blc_status read_custom(reader *self)
{
    th2_config *config = self->config;
    const char *database;
    json_t *tables;
    BLC_TRY(open_file(self, "custom"));
    BLC_TRY(read_connection(self, field(self->root, "Connection")));
    config->schemas = field(self->root, "Schemas");
    if (json_object_size(config->schemas) == 0)
        return fail_key(self, "Schemas", "must name a database with its tables");
    json_object_foreach(config->schemas, database, tables)
    {
        bool are_names = json_array_size(tables) > 0;
        for (size_t i = 0; i < json_array_size(tables); i++)
            are_names &= json_is_string(json_array_get(tables, i));
        if (!are_names)
            return fail_key(self, "Schemas", "each database must have a list of table names");
    }
    BLC_TRY(get_text(self, self->root, "Alias", NULL, &config->alias));
    return get_text(self, self->root, "Group", config->alias, &config->group);
}

static blc_status read_box(reader *self)
{
    choose_file(self, "box");
    self->config->book = "";
    if (access(self->path, F_OK) != 0) {
        blc_note(&self->settings->report, (blc_place){.path = self->path},
                 "the file is missing, so the book's name is empty");
        return BLC_OK;
    }
    BLC_TRY(open_file(self, "box"));
    return get_text(self, self->root, "bookName", "", &self->config->book);
}

static blc_status read_broker(reader *self)
{
    rabbit_login *broker = &self->config->broker;
    BLC_TRY(open_file(self, "rabbitMQ"));
    json_int_t timeout = json_integer_value(field(self->root, "connectionTimeout"));
    broker->timeout_ms = timeout > 0 && timeout <= INT_MAX ? (int)timeout : DEFAULT_TIMEOUT_MS;
    BLC_TRY(get_text(self, self->root, "host", NULL, &broker->host));
    BLC_TRY(get_port(self, self->root, "port", &broker->port));
    BLC_TRY(get_text(self, self->root, "vHost", "/", &broker->virtual_host));
    BLC_TRY(get_text(self, self->root, "username", NULL, &broker->user));
    return get_text(self, self->root, "password", "", &broker->password);
}

static bool has_attribute(json_t *pin, const char *attribute)
{
    json_t *attributes = field(pin, "attributes");
    for (size_t i = 0; i < json_array_size(attributes); i++) {
        const char *text = json_string_value(json_array_get(attributes, i));
        if (text && strcmp(text, attribute) == 0)
            return true;
    }
    return false;
}

static blc_status read_pins(reader *self)
{
    th2_config *config = self->config;
    const char *name;
    json_t *pin;
    BLC_TRY(open_file(self, "mq"));
    json_t *queues = field(self->root, "queues");
    json_object_foreach(queues, name, pin)
    {
        if (!has_attribute(pin, "publish") || !has_attribute(pin, "transport-group"))
            continue;
        if (!BLC_ARRAY_GROW(config->pins, config->pin_count, config->pin_capacity))
            return blc_fail_memory(&self->settings->report);
        th2_pin *added = &config->pins[config->pin_count++];
        BLC_TRY(get_text(self, pin, "name", NULL, &added->routing_key));
        BLC_TRY(get_text(self, pin, "exchange", "", &added->exchange));
        if (strlen(added->routing_key) > RABBIT_LONGEST_NAME || strlen(added->exchange) > RABBIT_LONGEST_NAME)
            return fail_key(self, name, "its name and exchange may have 255 bytes each at most");
    }
    return config->pin_count > 0
               ? BLC_OK
               : fail_key(self, "queues", "no pin has both the attributes publish and transport-group");
}

blc_status th2_config_read(th2_config *config, relay *settings)
{
    reader self = {.config = config, .settings = settings};
    if (!(config->documents = json_array()))
        return blc_fail_memory(&settings->report);
    BLC_TRY(read_custom(&self));
    BLC_TRY(read_box(&self));
    BLC_TRY(read_broker(&self));
    return read_pins(&self);
}

void th2_config_free(th2_config *config)
{
    json_decref(config->documents);
    free(config->pins);
}

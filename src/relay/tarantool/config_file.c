#include "relay/tarantool/config_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <yaml.h>

#include "base/cursor.h"
#include "base/file.h"

typedef struct reader {
    tarantool_config *config;
    relay *settings;
    yaml_document_t document;
} reader;

static blc_status fail_key(reader *self, const yaml_node_t *near, const char *key, const char *reason)
{
    return blc_fail_at(
        &self->settings->report, BLC_USAGE,
        (blc_place){.path = self->settings->config, .line = near ? near->start_mark.line + 1 : 0}, "%s: %s",
        key, reason);
}

static blc_bytes scalar_of(const yaml_node_t *node)
{
    return node && node->type == YAML_SCALAR_NODE
               ? (blc_bytes){node->data.scalar.value, node->data.scalar.length}
               : (blc_bytes){0};
}

static bool is_plain(const yaml_node_t *node, const char *word)
{
    return node->type == YAML_SCALAR_NODE && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           strcasecmp((const char *)node->data.scalar.value, word) == 0;
}

/* The node at a path such as "source.table"; NULL if there is none, or it is null. */
static yaml_node_t *find(reader *self, yaml_node_t *node, const char *path)
{
    for (blc_cursor keys = blc_cursor_over(blc_bytes_of(path)); node && keys.left > 0;) {
        blc_bytes key = blc_cursor_until(&keys, '.');
        yaml_node_t *parent = node;
        node = NULL;
        if (parent->type == YAML_MAPPING_NODE)
            for (yaml_node_pair_t *pair = parent->data.mapping.pairs.start;
                 pair < parent->data.mapping.pairs.top; pair++)
                if (blc_bytes_equal(scalar_of(yaml_document_get_node(&self->document, pair->key)), key))
                    node = yaml_document_get_node(&self->document, pair->value);
    }
    return node && (is_plain(node, "") || is_plain(node, "~") || is_plain(node, "null")) ? NULL : node;
}

static blc_status keep_scalar(reader *self, const yaml_node_t *node, const char *path, const char **text)
{
    if (node->type != YAML_SCALAR_NODE)
        return fail_key(self, node, path, "must be a single value");
    return (*text = blc_object_copy(self->config, scalar_of(node)))
               ? BLC_OK
               : blc_fail_memory(&self->settings->report);
}

/* Leaves *text alone if the key is missing, which is an error if that is NULL. */
static blc_status get_text(reader *self, yaml_node_t *parent, const char *path, const char **text)
{
    const yaml_node_t *node = find(self, parent, path);
    return node    ? keep_scalar(self, node, path, text)
           : *text ? BLC_OK
                   : fail_key(self, parent, path, "is missing");
}

/* Allocates `size` zeroed bytes for each item of a list, or of a mapping if `type` says so. */
static blc_status get_items(reader *self, yaml_node_t *node, yaml_node_type_t type, const char *path,
                            size_t size, void *items, size_t *count)
{
    if (node && node->type != type)
        return fail_key(self, node, path,
                        type == YAML_SEQUENCE_NODE ? "must be a list" : "must have keys and values");
    *count = !node ? 0
             : type == YAML_SEQUENCE_NODE
                 ? (size_t)(node->data.sequence.items.top - node->data.sequence.items.start)
                 : (size_t)(node->data.mapping.pairs.top - node->data.mapping.pairs.start);
    void *array = blc_object_allocate(self->config, *count, size);
    memcpy(items, &array, sizeof array);
    return array ? BLC_OK : blc_fail_memory(&self->settings->report);
}

static yaml_node_t *item_of(reader *self, const yaml_node_t *list, size_t index)
{
    return yaml_document_get_node(&self->document, list->data.sequence.items.start[index]);
}

static blc_status get_texts(reader *self, yaml_node_t *parent, const char *path, const char ***texts,
                            size_t *count)
{
    yaml_node_t *list = find(self, parent, path);
    BLC_TRY(get_items(self, list, YAML_SEQUENCE_NODE, path, sizeof **texts, texts, count));
    for (size_t i = 0; i < *count; i++)
        BLC_TRY(keep_scalar(self, item_of(self, list, i), path, &(*texts)[i]));
    return BLC_OK;
}

static blc_status get_number(reader *self, yaml_node_t *root, const char *path, uint64_t *number)
{
    const yaml_node_t *node = find(self, root, path);
    blc_cursor digits = blc_cursor_over(scalar_of(node));
    return !node || (blc_cursor_number(&digits, number) && digits.left == 0)
               ? BLC_OK
               : fail_key(self, node, path, "must be a whole number");
}

static blc_status get_duration(reader *self, yaml_node_t *root, const char *path, const char *text,
                               int *milliseconds)
{
    enum { LONGEST_MS = 86400000 };
    char *unit;
    BLC_TRY(get_text(self, root, path, &text));
    double value = strtod(text, &unit);
    value *= strcmp(unit, "ms") == 0  ? 1
             : strcmp(unit, "s") == 0 ? 1e3
             : strcmp(unit, "m") == 0 ? 6e4
             : strcmp(unit, "h") == 0 ? 36e5
                                      : 0;
    if (!(value >= 1 && value <= LONGEST_MS))
        return fail_key(self, find(self, root, path), path, "must be a time such as 500ms or 2s");
    *milliseconds = (int)value;
    return BLC_OK;
}

static blc_status get_address(reader *self, yaml_node_t *root, const char *path, const char **host,
                              const char **port)
{
    const char *address = NULL;
    BLC_TRY(get_text(self, root, path, &address));
    const char *colon = strrchr(address, ':');
    size_t bracket = address[0] == '[';
    if (!colon || (size_t)(colon - address) <= 2 * bracket || colon[1] == '\0' ||
        colon[1 + strspn(colon + 1, "0123456789")] != '\0')
        return fail_key(self, find(self, root, path), path, "must be HOST:PORT");
    *port = colon + 1;
    *host = blc_object_copy(self->config, (blc_bytes){(const uint8_t *)address + bracket,
                                                      (size_t)(colon - address) - 2 * bracket});
    return *host ? BLC_OK : blc_fail_memory(&self->settings->report);
}

/* A scalar with the type that YAML gives it. */
static blc_status read_scalar(reader *self, const yaml_node_t *node, blc_value *value)
{
    const char *text = "";
    char *end;
    BLC_TRY(keep_scalar(self, node, "on_null", &text));
    *value = (blc_value){.kind = BLC_VALUE_TEXT, .text = text, .size = strlen(text)};
    if (is_plain(node, "true") || is_plain(node, "false"))
        *value = (blc_value){.kind = BLC_VALUE_ENUM, .natural = is_plain(node, "true")};
    if (!is_plain(node, text) || text[strspn(text, "+-0123456789.eE")] != '\0')
        return BLC_OK;
    errno = 0;
    blc_value number = text[0] == '-'
                           ? (blc_value){.kind = BLC_VALUE_SIGNED, .integer = strtoll(text, &end, 10)}
                           : (blc_value){.kind = BLC_VALUE_UNSIGNED, .natural = strtoull(text, &end, 10)};
    if (*end || errno)
        number = (blc_value){.kind = BLC_VALUE_DOUBLE, .real = strtod(text, &end)};
    if (!*end)
        *value = number;
    return BLC_OK;
}

static blc_status read_rule(reader *self, const yaml_node_pair_t *pair, column_rule *rule)
{
    yaml_node_t *node = yaml_document_get_node(&self->document, pair->value);
    const char *cast = "";
    BLC_TRY(
        keep_scalar(self, yaml_document_get_node(&self->document, pair->key), "dest.column", &rule->name));
    BLC_TRY(get_text(self, node, "cast", &cast));
    rule->cast_unsigned = strcmp(cast, "unsigned") == 0;
    if (cast[0] && !rule->cast_unsigned)
        return fail_key(self, node, "cast", "can only be 'unsigned'");
    return find(self, node, "on_null") ? read_scalar(self, find(self, node, "on_null"), &rule->on_null)
                                       : BLC_OK;
}

static blc_status read_mapping(reader *self, yaml_node_t *node, mapping *map)
{
    BLC_TRY(get_text(self, node, "source.schema", &map->database));
    BLC_TRY(get_text(self, node, "source.table", &map->table));
    BLC_TRY(get_texts(self, node, "source.columns", &map->columns, &map->column_count));
    BLC_TRY(get_text(self, node, "dest.space", &map->space_name));
    yaml_node_t *rules = find(self, node, "dest.column");
    BLC_TRY(get_items(self, rules, YAML_MAPPING_NODE, "dest.column", sizeof *map->rules, &map->rules,
                      &map->rule_count));
    for (size_t i = 0; i < map->rule_count; i++)
        BLC_TRY(read_rule(self, &rules->data.mapping.pairs.start[i], &map->rules[i]));
    return BLC_OK;
}

static blc_status read_source(reader *self, yaml_node_t *root)
{
    relay *settings = self->settings;
    tarantool_config *config = self->config;
    const char *values[] = {[BLC_LOGIN_USER] = "", [BLC_LOGIN_PASSWORD] = ""};
    BLC_TRY(
        get_address(self, root, "replication.mysql.addr", &values[BLC_LOGIN_HOST], &values[BLC_LOGIN_PORT]));
    BLC_TRY(get_text(self, root, "replication.mysql.user", &values[BLC_LOGIN_USER]));
    BLC_TRY(get_text(self, root, "replication.mysql.password", &values[BLC_LOGIN_PASSWORD]));
    for (size_t i = 0; i < BLC_COUNT(values); i++)
        if (values[i] && values[i][0])
            BLC_TRY(blc_login_set(&settings->source, blc_login_keys[i], values[i], &settings->report));

    const yaml_node_t *by_gtid = find(self, root, "replication.gtid_mode");
    if (by_gtid && !is_plain(by_gtid, "true") && !is_plain(by_gtid, "false"))
        return fail_key(self, by_gtid, "replication.gtid_mode", "must be true or false");
    settings->by_gtid |= !by_gtid || is_plain(by_gtid, "true");
    uint64_t server_id = 0;
    BLC_TRY(get_number(self, root, "replication.server_id", &server_id));
    if (server_id != 0 && !settings->server_id)
        BLC_TRY(get_text(self, root, "replication.server_id", &settings->server_id));

    config->dump_program = "/usr/bin/mysqldump";
    BLC_TRY(get_text(self, root, "replication.mysql.dump.exec_path", &config->dump_program));
    BLC_TRY(get_text(self, root, "replication.mysql.dump.dump_exec_path", &config->dump_program));
    return get_texts(self, root, "replication.mysql.dump.extra_options", &config->dump_options,
                     &config->dump_option_count);
}

static blc_status read_document(reader *self, yaml_node_t *root)
{
    relay *settings = self->settings;
    tarantool_config *config = self->config;
    iproto_login *login = &config->tarantool;
    if (!settings->listen && find(self, root, "app.listen_addr"))
        BLC_TRY(get_text(self, root, "app.listen_addr", &settings->listen));
    if (!settings->state_path) {
        settings->state_path = "/etc/mysql-tarantool-replicator/state.info";
        BLC_TRY(get_text(self, root, "app.data_file", &settings->state_path));
    }
    BLC_TRY(get_number(self, root, "app.health.seconds_behind_master", &settings->max_lag));
    BLC_TRY(read_source(self, root));

    login->user = login->password = "";
    BLC_TRY(get_address(self, root, "replication.tarantool.addr", &login->host, &login->port));
    BLC_TRY(get_text(self, root, "replication.tarantool.user", &login->user));
    BLC_TRY(get_text(self, root, "replication.tarantool.password", &login->password));
    BLC_TRY(get_duration(self, root, "replication.tarantool.connect_timeout", "500ms",
                         &login->connect_timeout_ms));
    BLC_TRY(
        get_duration(self, root, "replication.tarantool.request_timeout", "1s", &login->request_timeout_ms));

    yaml_node_t *list = find(self, root, "replication.mappings");
    BLC_TRY(get_items(self, list, YAML_SEQUENCE_NODE, "replication.mappings", sizeof *config->mappings,
                      &config->mappings, &config->mapping_count));
    for (size_t i = 0; i < config->mapping_count; i++)
        BLC_TRY(read_mapping(self, item_of(self, list, i), &config->mappings[i]));
    return config->mapping_count > 0 ? BLC_OK : fail_key(self, NULL, "replication.mappings", "is missing");
}

blc_status tarantool_config_read(tarantool_config *config, relay *settings)
{
    reader self = {.config = config, .settings = settings};
    blc_buffer text = {0};
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return blc_fail_memory(&settings->report);
    blc_status status =
        blc_read_file(settings->config, &text, &settings->report) == BLC_OK ? BLC_OK : BLC_USAGE;
    yaml_parser_set_input_string(&parser, blc_buffer_bytes(&text).data, text.size);
    if (status == BLC_OK && !yaml_parser_load(&parser, &self.document)) {
        status = blc_fail_at(&settings->report, BLC_USAGE,
                             (blc_place){.path = settings->config, .line = parser.problem_mark.line + 1},
                             "bad YAML: %s", parser.problem ? parser.problem : "out of memory");
    } else if (status == BLC_OK) {
        status = read_document(&self, yaml_document_get_root_node(&self.document));
        yaml_document_delete(&self.document);
    }
    yaml_parser_delete(&parser);
    blc_buffer_free(&text);
    return status;
}

/* The sink that keeps Tarantool spaces equal to mapped tables. It applies their rows. Where the log lacks
 * those, it ends the run, and the next one starts by loading the space again. */
#include <jansson.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/helpers.h"
#include "relay/monitor.h"
#include "relay/tarantool/load.h"
#include "relay/tarantool/stale.h"
#include "relay/tarantool/unlogged.h"
#include "sql/statement.h"

enum {
    REST_AFTER_LOAD = 9, /* times as long as it took, so that loads get a tenth of the time at most */
    PATIENCE_MS = 60000, /* a load waits so long for the relay to catch up, and so for more causes */
};

typedef struct tarantool_sink {
    sink sink;
    tarantool_config *config;
    iproto tarantool;
    route **routes;
    uint32_t *space_ids; /* of each mapping, in the run before */
    stale_spaces stale;
    json_t *old_state; /* the replicator's own */
    blc_run *run;
    blc_bytes statement; /* the one at hand */
    int64_t opened_ms, next_load_ms;
    bool has_opened;
    bool only_loads; /* the logs have been read to their end */
} tarantool_sink;

static blc_status make_stale(const route *table, const char *cause)
{
    const mapping *map = table->mapping;
    return stale_spaces_add(table->stale, map->space_name, cause, map->database, map->table);
}

/* *fits is false for a row from before or after an ALTER TABLE, and for a partial image. */
static blc_status read_image(route *table, blc_change *change, bool after, size_t count, bool *fits)
{
    for (size_t i = 0; i < count && *fits; i++) {
        size_t column = blc_change_find_column(change, table->fields[i].name);
        *fits =
            column != BLC_NO_COLUMN && (i >= table->key_count || blc_change_key_column(change, i) == column);
        if (*fits)
            BLC_TRY((after ? blc_change_after : blc_change_before)(change, column, &table->values[i]));
        *fits = *fits && table->values[i].kind != BLC_VALUE_ABSENT &&
                table->values[i].kind != BLC_VALUE_JSON_DIFFS;
    }
    return BLC_OK;
}

static blc_status take_row(void *context, blc_change *change)
{
    route *table = context;
    blc_operation operation = blc_change_operation(change);
    bool fits = !table->is_absent && blc_change_key_column(change, table->key_count) == BLC_NO_COLUMN;
    if (!table->is_absent && !blc_change_column_name(change, 0))
        return blc_fail(table->tarantool->report, BLC_REFUSED,
                        "the columns of %s.%s are not known at this point of the log",
                        table->mapping->database, table->mapping->table);
    if (operation != BLC_OP_INSERT)
        BLC_TRY(read_image(table, change, false, table->key_count, &fits));
    if (operation != BLC_OP_INSERT && fits)
        BLC_TRY(route_pack_key(table, &table->old_key));
    if (operation != BLC_OP_DELETE)
        BLC_TRY(read_image(table, change, true, table->field_count, &fits));
    if (!fits)
        return make_stale(table, "the log lacks the key or a mapped column for a row of");
    if (operation == BLC_OP_UPDATE)
        BLC_TRY(route_pack_key(table, &table->key));
    if (operation == BLC_OP_DELETE ||
        (operation == BLC_OP_UPDATE &&
         !blc_bytes_equal(blc_buffer_bytes(&table->old_key), blc_buffer_bytes(&table->key))))
        BLC_TRY(iproto_delete(table->tarantool, &table->space, blc_buffer_bytes(&table->old_key)));
    return operation == BLC_OP_DELETE ? BLC_OK : route_put(table);
}

static blc_status take_parent_row(void *context, blc_change *change)
{
    const parent_column *parent = context;
    bool cascades;
    BLC_TRY(unlogged_by_cascade(parent, change, &cascades));
    return cascades ? make_stale(parent->child, "a foreign key may have changed") : BLC_OK;
}

/* The server may ignore letter case. NULL stands for any. */
static bool may_be(const char *database, const char *table, const char *known_database,
                   const char *known_table)
{
    return (!database || strcasecmp(database, known_database) == 0) &&
           (!table || strcasecmp(table, known_table) == 0);
}

static bool concerns(const route *table, const char *database, const char *name)
{
    for (size_t i = 0; i < table->parent_count; i++)
        if (may_be(database, name, table->parents[i].database, table->parents[i].table))
            return true;
    return may_be(database, name, table->mapping->database, table->mapping->table);
}

static bool truncation_empties_space(const tarantool_sink *self, const route *table, const char *database,
                                     const char *name)
{
    for (size_t i = 0; i < self->config->mapping_count; i++)
        if (self->routes[i] != table && self->routes[i]->space.id == table->space.id)
            return false;
    return name && strcmp(database, table->mapping->database) == 0 &&
           strcmp(name, table->mapping->table) == 0;
}

static blc_status take_target(void *context, const char *database, const char *name)
{
    tarantool_sink *self = context;
    blc_statement_kind kind = blc_statement_classify(self->statement, (blc_dialect){0});
    /* The account sees neither triggers nor what a view reads. The server's own tables have no triggers. */
    bool may_reach_any = blc_statement_changes_data(kind) && !(database && strcmp(database, "mysql") == 0);
    for (size_t i = 0; i < self->config->mapping_count; i++) {
        const route *table = self->routes[i];
        if (kind == BLC_SQL_TRUNCATE && truncation_empties_space(self, table, database, name))
            BLC_TRY(space_sweep(&self->tarantool, &table->space, NULL, NULL));
        else if (may_reach_any ||
                 (concerns(table, database, name) && unlogged_by_statement(table, self->statement)))
            BLC_TRY(make_stale(table, "a statement whose rows are not logged may have changed"));
    }
    return BLC_OK;
}

static blc_status take_statement(void *context, blc_change *change)
{
    tarantool_sink *self = context;
    self->statement.data = (const uint8_t *)blc_change_sql(change, &self->statement.size);
    return blc_change_each_target(change, take_target, self);
}

static blc_status subscribe(tarantool_sink *self, const char *database, const char *table,
                            blc_callback callback, void *context)
{
    return blc_run_on_table(self->run, database, table, callback, context) == BLC_OK
               ? BLC_OK
               : blc_fail_memory(&self->sink.relay->report);
}

static blc_status notice_new_space(const route *table, uint32_t *known_id)
{
    if (*known_id != 0 && *known_id != table->space.id) {
        BLC_TRY(stale_spaces_read(table->stale));
        BLC_TRY(make_stale(table, "another space has taken its name, and has missed changes to"));
    }
    *known_id = table->space.id;
    return BLC_OK;
}

static blc_status open_routes(tarantool_sink *self, blc_server *source)
{
    relay *settings = self->sink.relay;
    BLC_TRY(blc_server_connect(source, &settings->source, 0));
    BLC_TRY(blc_server_query(source, "SELECT @@global.binlog_format, @@global.binlog_row_image"));
    if (strcmp(blc_server_field(source, 0), "ROW") != 0 || strcmp(blc_server_field(source, 1), "FULL") != 0)
        return blc_fail(&settings->report, BLC_REFUSED,
                        "source: it needs binlog_format=ROW and binlog_row_image=FULL");
    /* No DDL can change a table between the questions about it. */
    for (size_t i = 0; i < self->config->mapping_count; i++) {
        const mapping *map = &self->config->mappings[i];
        BLC_TRY(blc_server_query(source, "START TRANSACTION READ ONLY"));
        BLC_TRY(route_new(&self->routes[i], map, source, &self->tarantool));
        route *table = self->routes[i];
        table->stale = &self->stale;
        BLC_TRY(notice_new_space(table, &self->space_ids[i]));
        if (table->is_absent && !self->has_opened)
            blc_note(&settings->report, BLC_NOWHERE, "source.table: %s.%s is missing", map->database,
                     map->table);
        BLC_TRY(subscribe(self, map->database, map->table, take_row, table));
        BLC_TRY(unlogged_find_parents(table, source));
        for (parent_column *parent = table->parents; parent < table->parents + table->parent_count; parent++)
            BLC_TRY(subscribe(self, parent->database, parent->table, take_parent_row, parent));
    }
    self->has_opened = true;
    return BLC_OK;
}

static blc_status open_sink(sink *base, blc_run *run)
{
    tarantool_sink *self = (tarantool_sink *)base;
    blc_server source = {.role = "source", .report = &base->relay->report};
    self->run = run;
    self->opened_ms = relay_now_ms();
    BLC_TRY(iproto_connect(&self->tarantool, &self->config->tarantool, source.report));
    /* Nothing is written, so what a script could not do, or a table that is not mapped, does not matter. */
    BLC_TRY(relay_set(base->relay, run, "format", "json"));
    BLC_TRY(relay_set(base->relay, run, "quiet", NULL));
    blc_run_on_statement(run, take_statement, self);
    blc_status status = open_routes(self, &source);
    blc_server_close(&source);
    return status;
}

static bool has_first_load(const tarantool_sink *self)
{
    const relay *settings = self->sink.relay;
    return !settings->start_log && !settings->start_gtids && self->config->dump_program[0];
}

/* Takes over the replicator's state: {"gtid":"UUID:1-9"} or {"name":"bin.000002","pos":1234}. The first save
 * replaces it with ours. */
static blc_status load_old_state(void *context, blc_state *state)
{
    tarantool_sink *self = context;
    relay *settings = self->sink.relay;
    struct stat file;
    json_decref(self->old_state);
    self->old_state = json_load_file(settings->state_path, 0, NULL);
    const char *gtids = json_string_value(json_object_get(self->old_state, "gtid"));
    const char *name = json_string_value(json_object_get(self->old_state, "name"));
    if ((gtids && gtids[0]) || (name && name[0])) {
        state->delivered =
            (blc_point){name, (uint64_t)json_integer_value(json_object_get(self->old_state, "pos")), gtids};
        return BLC_OK;
    }
    if (!self->old_state && stat(settings->state_path, &file) == 0 && file.st_size > 0)
        return BLC_OK;
    (void)unlink(settings->state_path); /* it says nothing */
    return has_first_load(self) ? stale_spaces_ask_for_first_load(&self->stale) : BLC_OK;
}

static const route *route_to(const tarantool_sink *self, uint32_t space)
{
    for (size_t i = 0; i < self->config->mapping_count; i++)
        if (self->routes[i] && self->routes[i]->space.id == space)
            return self->routes[i];
    return NULL;
}

/* After a crash or a load the log is replayed over newer tuples, which may hold a unique value that was free
 * then. Only a load can tell that from rows that really do not fit the index. */
static blc_status confirm(sink *base)
{
    tarantool_sink *self = (tarantool_sink *)base;
    iproto_upsert_parts refused;
    BLC_TRY(iproto_confirm(&self->tarantool));
    for (size_t offset = 0; iproto_next_upsert(&self->tarantool.duplicates, &offset, &refused);)
        BLC_TRY(make_stale(route_to(self, refused.space), "a unique index has refused a row of"));
    self->tarantool.duplicates.size = 0;
    return BLC_OK;
}

static blc_status load_stale_spaces(tarantool_sink *self)
{
    relay *settings = self->sink.relay;
    const tarantool_config *config = self->config;
    bool is_first = self->stale.is_first_load;
    for (size_t i = 0; is_first && i < config->mapping_count; i++)
        if (self->routes[i]->is_absent)
            return blc_fail(&settings->report, BLC_USAGE,
                            "source.table: %s.%s is missing, and cannot be loaded",
                            config->mappings[i].database, config->mappings[i].table);
    bool dumps = is_first && access(config->dump_program, X_OK) == 0;
    if (is_first && !dumps)
        blc_note(&settings->report, BLC_NOWHERE,
                 "there is no mysqldump at '%s', so the tables are read with SELECT", config->dump_program);
    monitor_set_phase(RELAY_DUMPING);
    for (size_t i = 0; i < config->mapping_count; i++) {
        const route *table = self->routes[i];
        if (route_to(self, table->space.id) == table &&
            stale_spaces_have(&self->stale, table->mapping->space_name))
            BLC_TRY(load_space(&table->space, self->routes, config->mapping_count, dumps ? config : NULL,
                               &settings->source));
    }
    int64_t now = relay_now_ms();
    self->next_load_ms = is_first ? now : now + (now - self->opened_ms) * REST_AFTER_LOAD;
    return stale_spaces_clear(&self->stale);
}

static blc_status take_pulse(sink *base, blc_live_phase phase)
{
    tarantool_sink *self = (tarantool_sink *)base;
    stale_spaces *stale = &self->stale;
    if (phase == BLC_LIVE_STARTING) {
        BLC_TRY(stale_spaces_read(stale));
        if (stale->is_first_load || stale->names.size > 0)
            BLC_TRY(load_stale_spaces(self));
        self->tarantool.holds_to_schema = true; /* not before, or a long load might never end */
        return self->only_loads ? BLC_STOPPED : BLC_OK;
    }
    int64_t now = relay_now_ms();
    bool is_behind = phase != BLC_LIVE_IDLE && blc_run_counters(self->run)->lag >= RELAY_LAG_WHEN_BEHIND;
    base->again = stale->names.size > 0 && phase >= BLC_LIVE_READING && !base->relay->until_end &&
                  now >= self->next_load_ms && (!is_behind || now - stale->since_ms >= PATIENCE_MS);
    return base->again ? BLC_STOPPED : BLC_OK;
}

static blc_status close_sink(sink *base, blc_status status)
{
    tarantool_sink *self = (tarantool_sink *)base;
    relay *settings = base->relay;
    const route *failed = self->tarantool.failed_space ? route_to(self, self->tarantool.failed_space) : NULL;
    if (status == BLC_OK && settings->until_end && self->stale.names.size > 0)
        base->again = self->only_loads = true;
    base->again &= status == BLC_OK;
    if (status != BLC_OK && failed)
        relay_add_to_failure(settings, "that is the space %s of %s.%s", failed->mapping->space_name,
                             failed->mapping->database, failed->mapping->table);
    if (status != BLC_OK && status != BLC_IO && self->has_opened)
        relay_add_to_failure(settings,
                             "to load the spaces again from the tables as they are now, remove %s%s%s",
                             settings->state_path, has_first_load(self) ? "" : " and make the empty file ",
                             has_first_load(self) ? "" : self->stale.path);
    iproto_close(&self->tarantool);
    for (size_t i = 0; i < self->config->mapping_count; i++) {
        blc_release(self->routes[i]);
        self->routes[i] = NULL;
    }
    return status;
}

static void free_sink(sink *base)
{
    tarantool_sink *self = (tarantool_sink *)base;
    blc_release(self->config);
    json_decref(self->old_state);
    stale_spaces_free(&self->stale);
    free(self->routes);
    free(self->space_ids);
    free(self);
}

/* As the replicator does. A failure shows when the state is saved. */
static blc_status make_directories_of(const char *file, blc_report *report)
{
    char *path = strdup(file);
    if (!path)
        return blc_fail_memory(report);
    for (char *slash = path; (slash = strchr(slash, '/')) != NULL; *slash++ = '/') {
        *slash = '\0';
        (void)mkdir(path, ACCESSPERMS);
    }
    free(path);
    return BLC_OK;
}

blc_status tarantool_sink_new(sink **made, relay *settings)
{
    if (!settings->config)
        return blc_fail(&settings->report, BLC_USAGE, "--config: the tarantool sink needs its YAML file");
    tarantool_sink *self = calloc(1, sizeof *self);
    if (!self)
        return blc_fail_memory(&settings->report);
    self->sink = (sink){.open = open_sink,
                        .pulse = take_pulse,
                        .confirm = confirm,
                        .close = close_sink,
                        .free = free_sink,
                        .relay = settings,
                        .store = {.load = load_old_state, .context = self}};
    self->tarantool.fd = -1;
    *made = &self->sink;
    if (!(self->config = blc_object_new(sizeof *self->config, NULL)))
        return blc_fail_memory(&settings->report);
    BLC_TRY(tarantool_config_read(self->config, settings));
    if (!(self->routes = calloc(self->config->mapping_count, sizeof(route *))) ||
        !(self->space_ids = calloc(self->config->mapping_count, sizeof *self->space_ids)))
        return blc_fail_memory(&settings->report);
    BLC_TRY(make_directories_of(settings->state_path, &settings->report));
    return stale_spaces_open(&self->stale, settings->state_path, &settings->report);
}

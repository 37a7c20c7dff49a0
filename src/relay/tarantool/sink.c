/* The sink that keeps Tarantool spaces equal to mapped tables. */
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "relay/monitor.h"
#include "relay/tarantool/first_load.h"
#include "sql/statement.h"

typedef struct tarantool_sink {
    sink sink;
    tarantool_config *config;
    iproto tarantool;
    route **routes;
    char *loading_path; /* a file that exists while the first load is unfinished */
    json_t *old_state;  /* the replicator's own */
    blc_buffer names[2];
} tarantool_sink;

static blc_status read_image(route *table, blc_change *change, bool after, size_t count)
{
    blc_report *report = table->tarantool->report;
    for (size_t i = 0; i < count; i++) {
        const char *name = table->fields[i].name;
        size_t column = blc_change_find_column(change, name);
        if (column == BLC_NO_COLUMN || (i < table->key_count && blc_change_key_column(change, i) != column))
            return blc_fail(
                report, BLC_REFUSED, "at this point of the log %s.%s is not known to have the %scolumn %s",
                table->mapping->database, table->mapping->table, i < table->key_count ? "key " : "", name);
        BLC_TRY((after ? blc_change_after : blc_change_before)(change, column, &table->values[i]));
    }
    return BLC_OK;
}

static blc_status take_row(void *context, blc_change *change)
{
    route *table = context;
    blc_operation operation = blc_change_operation(change);
    if (operation != BLC_OP_INSERT) {
        BLC_TRY(read_image(table, change, false, table->key_count));
        BLC_TRY(route_pack_key(table, &table->old_key));
    }
    if (operation == BLC_OP_DELETE)
        return iproto_delete(table->tarantool, table->space, blc_buffer_bytes(&table->old_key));
    BLC_TRY(read_image(table, change, true, table->field_count));
    if (operation == BLC_OP_UPDATE) {
        BLC_TRY(route_pack_key(table, &table->key));
        if (!blc_bytes_equal(blc_buffer_bytes(&table->old_key), blc_buffer_bytes(&table->key)))
            BLC_TRY(iproto_delete(table->tarantool, table->space, blc_buffer_bytes(&table->old_key)));
    }
    return route_put(table);
}

static blc_status truncate_table(tarantool_sink *self, const char *database, const char *table)
{
    for (size_t i = 0; i < self->config->mapping_count; i++) {
        const route *emptied = self->routes[i];
        if (strcmp(emptied->mapping->database, database) != 0 || strcmp(emptied->mapping->table, table) != 0)
            continue;
        for (size_t j = 0; j < self->config->mapping_count; j++)
            if (j != i && self->routes[j]->space == emptied->space)
                return blc_fail(&self->sink.relay->report, BLC_REFUSED,
                                "%s.%s was truncated, and its space %s also holds another mapping", database,
                                table, emptied->mapping->space_name);
        BLC_TRY(iproto_empty_space(&self->tarantool, emptied->space, emptied->key_count));
    }
    return BLC_OK;
}

/* Only statements that name a mapped table come here. */
static blc_status take_statement(void *context, blc_change *change)
{
    tarantool_sink *self = context;
    blc_bytes sql;
    sql.data = (const uint8_t *)blc_change_sql(change, &sql.size);
    blc_dialect dialect = {.sql_mode = BLC_MODE_ANSI_QUOTES}; /* TRUNCATE has no strings */
    blc_statement_kind kind = blc_statement_classify(sql, dialect);
    if (blc_statement_changes_data(kind))
        return blc_fail(&self->sink.relay->report, BLC_REFUSED,
                        "a mapped table was changed by a statement whose rows are not logged: the source "
                        "needs binlog_format=ROW");
    if (kind != BLC_SQL_TRUNCATE)
        return BLC_OK;
    blc_tokenizer tokenizer;
    (void)blc_head_of(sql, dialect, &tokenizer);
    self->names[0].size = self->names[1].size = 0;
    blc_token_value(blc_sql_next(&tokenizer), dialect, &self->names[0]);
    if (!blc_sql_accept_symbol(&tokenizer, '.'))
        return truncate_table(self, blc_change_database(change) ? blc_change_database(change) : "",
                              blc_buffer_text(&self->names[0]));
    blc_token_value(blc_sql_next(&tokenizer), dialect, &self->names[1]);
    return truncate_table(self, blc_buffer_text(&self->names[0]), blc_buffer_text(&self->names[1]));
}

static blc_status open_routes(tarantool_sink *self, blc_server *source, blc_run *run)
{
    relay *settings = self->sink.relay;
    BLC_TRY(blc_server_connect(source, &settings->source, 0));
    BLC_TRY(blc_server_query(source, "SELECT @@global.binlog_format, @@global.binlog_row_image"));
    if (strcmp(blc_server_field(source, 0), "ROW") != 0 || strcmp(blc_server_field(source, 1), "FULL") != 0)
        return blc_fail(&settings->report, BLC_REFUSED,
                        "source: it needs binlog_format=ROW and binlog_row_image=FULL");
    for (size_t i = 0; i < self->config->mapping_count; i++) {
        const mapping *map = &self->config->mappings[i];
        BLC_TRY(route_new(&self->routes[i], map, source, &self->tarantool));
        BLC_TRY(relay_select_table(settings, run, map->database, map->table));
        if (blc_run_on_table(run, map->database, map->table, take_row, self->routes[i]) != BLC_OK)
            return blc_fail_memory(&settings->report);
    }
    return BLC_OK;
}

static blc_status open_sink(sink *base, blc_run *run)
{
    tarantool_sink *self = (tarantool_sink *)base;
    blc_server source = {.role = "source", .report = &base->relay->report};
    BLC_TRY(iproto_connect(&self->tarantool, &self->config->tarantool, source.report));
    blc_run_on_statement(run, take_statement, self);
    blc_status status = open_routes(self, &source, run);
    blc_server_close(&source);
    return status;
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
    return settings->start_log || settings->start_gtids
               ? BLC_OK
               : blc_write_file(self->loading_path, BLC_LITERAL(""), S_IRUSR | S_IWUSR, &settings->report);
}

static blc_status confirm(sink *base)
{
    return iproto_confirm(&((tarantool_sink *)base)->tarantool);
}

static blc_status start(sink *base)
{
    tarantool_sink *self = (tarantool_sink *)base;
    relay *settings = base->relay;
    if (access(self->loading_path, F_OK) != 0)
        return BLC_OK;
    if (access(self->config->dump_program, X_OK) != 0) {
        blc_note(&settings->report, BLC_NOWHERE,
                 "there is no mysqldump at '%s', so the rows that the tables already have are not loaded: "
                 "following the log only",
                 self->config->dump_program);
    } else {
        monitor_set_phase(RELAY_DUMPING);
        for (size_t i = 0; i < self->config->mapping_count; i++)
            BLC_TRY(first_load(self->routes[i], self->config, settings));
        BLC_TRY(confirm(base));
    }
    return unlink(self->loading_path) == 0 ? BLC_OK
                                           : blc_fail_errno(&settings->report, self->loading_path, "remove");
}

static void close_sink(sink *base, bool clean)
{
    tarantool_sink *self = (tarantool_sink *)base;
    (void)clean;
    iproto_close(&self->tarantool);
    for (size_t i = 0; i < self->config->mapping_count; i++) {
        blc_release(self->routes[i]);
        self->routes[i] = NULL;
    }
}

static void free_sink(sink *base)
{
    tarantool_sink *self = (tarantool_sink *)base;
    blc_release(self->config);
    json_decref(self->old_state);
    blc_buffer_free(&self->names[0]);
    blc_buffer_free(&self->names[1]);
    free(self->routes);
    free(self->loading_path);
    free(self);
}

blc_status tarantool_sink_new(sink **made, relay *settings)
{
    if (!settings->config)
        return blc_fail(&settings->report, BLC_USAGE, "--config: the tarantool sink needs its YAML file");
    tarantool_sink *self = calloc(1, sizeof *self);
    if (!self)
        return blc_fail_memory(&settings->report);
    self->sink = (sink){open_sink,
                        start,
                        confirm,
                        close_sink,
                        free_sink,
                        settings,
                        {.load = load_old_state, .context = self}};
    self->tarantool.fd = -1;
    *made = &self->sink;
    if (!(self->config = blc_object_new(sizeof *self->config, NULL)))
        return blc_fail_memory(&settings->report);
    BLC_TRY(tarantool_config_read(self->config, settings));
    self->routes = calloc(self->config->mapping_count, sizeof(route *));
    if (asprintf(&self->loading_path, "%s.loading", settings->state_path) < 0)
        self->loading_path = NULL;
    return self->routes && self->loading_path ? BLC_OK : blc_fail_memory(&settings->report);
}

#include "relay/tarantool/tuples.h"

#include <mysqld_error.h>
#include <stdlib.h>
#include <strings.h>

#include "sql/token.h"

enum { MAX_KEY_PARTS = 32, LONGEST_DECIMAL = 127 };

static void free_buffers(void *object)
{
    route *self = object;
    free(self->parents);
    blc_buffer_free(&self->old_key);
    blc_buffer_free(&self->key);
    blc_buffer_free(&self->tuple);
    blc_buffer_free(&self->operations);
}

static blc_status query_table(const route *self, blc_server *source, const char *start, const char *end)
{
    blc_buffer sql = {0};
    blc_buffer_printf(&sql, "%s WHERE table_schema=", start);
    blc_add_hex_literal(&sql, blc_bytes_of(self->mapping->database));
    BLC_ADD(&sql, " AND table_name=");
    blc_add_hex_literal(&sql, blc_bytes_of(self->mapping->table));
    blc_buffer_add_text(&sql, end);
    return blc_server_run_buffer(source, &sql);
}

tuple_field *route_find_field(const route *self, const char *name)
{
    for (size_t i = 0; i < self->field_count; i++)
        if (strcasecmp(self->fields[i].name, name) == 0)
            return &self->fields[i];
    return NULL;
}

static blc_status list_fields(route *self, blc_server *source)
{
    const mapping *map = self->mapping;
    self->fields = blc_object_allocate(self, MAX_KEY_PARTS + map->column_count, sizeof *self->fields);
    self->values = blc_object_allocate(self, MAX_KEY_PARTS + map->column_count, sizeof *self->values);
    if (!self->fields || !self->values)
        return blc_fail_memory(source->report);
    BLC_TRY(query_table(self, source, "SELECT column_name FROM information_schema.statistics",
                        " AND index_name='PRIMARY' ORDER BY seq_in_index"));
    for (; source->row && self->field_count < MAX_KEY_PARTS; blc_server_next_row(source))
        if (!(self->fields[self->field_count++].name =
                  blc_object_copy(self, blc_bytes_of(blc_server_field(source, 0)))))
            return blc_fail_memory(source->report);
    self->key_count = self->field_count;
    if (self->key_count == 0)
        return blc_fail(source->report, BLC_USAGE, "source.table: %s.%s has no primary key", map->database,
                        map->table);
    for (size_t i = 0; i < map->column_count; i++)
        if (!route_find_field(self, map->columns[i]))
            self->fields[self->field_count++].name = map->columns[i];
    for (size_t i = 0; i < map->rule_count; i++) {
        tuple_field *field = route_find_field(self, map->rules[i].name);
        if (field) /* the replicator's own sample has a rule for a column that it does not replicate */
            field->rule = &map->rules[i];
    }
    return BLC_OK;
}

static blc_status describe_fields(route *self, blc_server *source)
{
    BLC_TRY(query_table(self, source,
                        "SELECT column_name, data_type, column_type, extra<>'' AND extra NOT LIKE "
                        "'%auto_inc%' AND extra NOT LIKE '%on update%' FROM information_schema.columns",
                        ""));
    for (; source->row; blc_server_next_row(source)) {
        tuple_field *field = route_find_field(self, blc_server_field(source, 0));
        if (!field)
            continue;
        field->data_type = blc_object_copy(self, blc_bytes_of(blc_server_field(source, 1)));
        field->column_type = blc_object_copy(self, blc_bytes_of(blc_server_field(source, 2)));
        field->generated = strcmp(blc_server_field(source, 3), "1") == 0;
        if (!field->data_type || !field->column_type)
            return blc_fail_memory(source->report);
    }
    for (size_t i = 0; i < self->field_count; i++)
        if (!self->fields[i].data_type)
            return blc_fail(source->report, BLC_USAGE, "source.columns: %s.%s has no column %s",
                            self->mapping->database, self->mapping->table, self->fields[i].name);
    return BLC_OK;
}

void add_table_name(blc_buffer *sql, const char *database, const char *table)
{
    blc_sql_add_name(sql, blc_bytes_of(database));
    BLC_ADD(sql, ".");
    blc_sql_add_name(sql, blc_bytes_of(table));
}

static blc_status ask_for_grant(blc_server *source, const char *database, const char *table)
{
    blc_buffer grant = {0};
    BLC_TRY(blc_server_query(source, "SELECT CURRENT_USER()"));
    const char *account = blc_server_field(source, 0), *host = strrchr(account, '@');
    host = host ? host : account + strlen(account);
    BLC_ADD(&grant, "GRANT SELECT ON ");
    blc_sql_add_name(&grant, blc_bytes_of(database));
    BLC_ADD(&grant, ".* TO ");
    blc_sql_add_name(&grant, (blc_bytes){(const uint8_t *)account, (size_t)(host - account)});
    BLC_ADD(&grant, "@");
    blc_sql_add_name(&grant, blc_bytes_of(host[0] ? host + 1 : host));
    blc_status status =
        blc_fail(source->report, BLC_USAGE, "source: the account may not read %s.%s; it needs: %s", database,
                 table, blc_buffer_text(&grant));
    blc_buffer_free(&grant);
    return status;
}

blc_status check_readable(blc_server *source, const char *database, const char *table, bool *exists)
{
    blc_buffer sql = {0};
    BLC_ADD(&sql, "SELECT 1 FROM ");
    add_table_name(&sql, database, table);
    BLC_ADD(&sql, " LIMIT 0");
    blc_status status = blc_server_run_buffer(source, &sql);
    unsigned code = mysql_errno(source->mysql);
    *exists = status == BLC_OK;
    if (code == ER_TABLEACCESS_DENIED_ERROR || code == ER_DBACCESS_DENIED_ERROR)
        return ask_for_grant(source, database, table);
    return code == ER_NO_SUCH_TABLE || code == ER_BAD_DB_ERROR ? (source->report->status = BLC_OK) : status;
}

blc_status route_new(route **made, const mapping *map, blc_server *source, iproto *tarantool)
{
    route *self = *made = blc_object_new(sizeof *self, free_buffers);
    if (!self)
        return blc_fail_memory(source->report);
    self->mapping = map;
    self->tarantool = tarantool;
    self->from_mariadb = source->mariadb;
    bool exists;
    BLC_TRY(check_readable(source, map->database, map->table, &exists));
    BLC_TRY(space_find(tarantool, map->space_name, &self->space));
    if ((self->is_absent = !exists))
        return BLC_OK;
    BLC_TRY(list_fields(self, source));
    BLC_TRY(describe_fields(self, source));
    return self->space.key_count == self->key_count
               ? BLC_OK
               : blc_fail(
                     source->report, BLC_USAGE,
                     "dest.space: the primary key of %s.%s has %zu columns, so that of the space %s must be "
                     "as many first fields",
                     map->database, map->table, self->key_count, map->space_name);
}

static blc_status refuse(const route *self, size_t index, const char *why)
{
    return blc_fail(self->tarantool->report, BLC_REFUSED, "column %s of %s.%s %s", self->fields[index].name,
                    self->mapping->database, self->mapping->table, why);
}

static double decimal_of(blc_value value)
{
    char text[LONGEST_DECIMAL + 1];
    *blc_put_bytes(text, (blc_bytes){(const uint8_t *)value.text,
                                     value.size < LONGEST_DECIMAL ? value.size : LONGEST_DECIMAL}) = '\0';
    return strtod(text, NULL);
}

static blc_status pack_field(const route *self, size_t index, blc_buffer *out)
{
    const column_rule *rule = self->fields[index].rule;
    blc_value value = self->values[index];
    bool replaced = value.kind == BLC_VALUE_NULL && rule && rule->on_null.kind != BLC_VALUE_ABSENT;
    if (replaced)
        value = rule->on_null;
    bool is_boolean = replaced && value.kind == BLC_VALUE_ENUM;
    bool is_natural = value.kind == BLC_VALUE_UNSIGNED || value.kind == BLC_VALUE_SET ||
                      (value.kind == BLC_VALUE_ENUM && !is_boolean);
    if (value.kind == BLC_VALUE_ABSENT || value.kind == BLC_VALUE_JSON_DIFFS)
        return refuse(self, index, "is not in the row image: the source needs binlog_row_image=FULL");
    if (value.kind == BLC_VALUE_EITHER)
        return refuse(self, index, "has a sign that is not known");
    if (rule && rule->cast_unsigned && !is_natural && value.kind != BLC_VALUE_SIGNED)
        return refuse(self, index, "holds NULL or what is no integer, and cannot be cast to unsigned");

    blc_bytes bytes = {(const uint8_t *)value.text, value.size};
    if (value.kind == BLC_VALUE_NULL)
        pack_nil(out);
    else if (is_boolean)
        pack_boolean(out, value.natural);
    else if (is_natural || (rule && rule->cast_unsigned))
        pack_unsigned(out, is_natural ? value.natural : (uint64_t)value.integer);
    else if (value.kind == BLC_VALUE_SIGNED)
        pack_signed(out, value.integer);
    else if (value.kind == BLC_VALUE_FLOAT || value.kind == BLC_VALUE_DOUBLE ||
             value.kind == BLC_VALUE_DECIMAL)
        pack_double(out, value.kind == BLC_VALUE_DECIMAL ? decimal_of(value) : value.real);
    else if (value.kind == BLC_VALUE_BYTES)
        pack_binary(out, bytes);
    else
        pack_string(out, bytes);
    return blc_buffer_status(out, self->tarantool->report);
}

blc_status route_pack_key(const route *self, blc_buffer *key)
{
    key->size = 0;
    pack_array(key, self->key_count);
    for (size_t i = 0; i < self->key_count; i++)
        BLC_TRY(pack_field(self, i, key));
    return BLC_OK;
}

blc_status route_put(route *self)
{
    self->tuple.size = self->operations.size = 0;
    pack_array(&self->tuple, self->field_count);
    pack_array(&self->operations, self->field_count - self->key_count);
    for (size_t i = 0; i < self->field_count; i++) {
        size_t start = self->tuple.size;
        BLC_TRY(pack_field(self, i, &self->tuple));
        if (i < self->key_count)
            continue;
        pack_array(&self->operations, 3);
        pack_string(&self->operations, BLC_LITERAL("="));
        pack_unsigned(&self->operations, i);
        blc_buffer_add(&self->operations,
                       (blc_bytes){(const uint8_t *)self->tuple.data + start, self->tuple.size - start});
    }
    BLC_TRY(blc_buffer_status(&self->operations, self->tarantool->report));
    return iproto_upsert(self->tarantool, &self->space, blc_buffer_bytes(&self->tuple),
                         blc_buffer_bytes(&self->operations));
}

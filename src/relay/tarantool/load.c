#include "relay/tarantool/load.h"

#include <isa-l/crc64.h>
#include <stdlib.h>

#include "relay/tarantool/table_reader.h"

typedef struct space_load {
    const iproto_space *space;
    route *const *routes;
    size_t route_count;
    iproto *tarantool;
    blc_server source;
    uint64_t *hashes; /* of the keys that the tables have */
    size_t hash_count, hash_capacity;
} space_load;

static uint64_t hash_of(blc_bytes key)
{
    return crc64_ecma_refl(0, key.data, key.size);
}

static int compare_hashes(const void *one, const void *other)
{
    uint64_t a = *(const uint64_t *)one, b = *(const uint64_t *)other;
    return (a > b) - (a < b);
}

static blc_status note_key(void *context, route *table)
{
    space_load *self = context;
    BLC_TRY(route_pack_key(table, &table->key));
    if (!BLC_ARRAY_GROW(self->hashes, self->hash_count, self->hash_capacity))
        return blc_fail_memory(self->source.report);
    self->hashes[self->hash_count++] = hash_of(blc_buffer_bytes(&table->key));
    return BLC_OK;
}

static bool has_key(void *context, blc_bytes key)
{
    const space_load *self = context;
    return bsearch(&(uint64_t){hash_of(key)}, self->hashes, self->hash_count, sizeof *self->hashes,
                   compare_hashes) != NULL;
}

static blc_status put_row(void *context, route *table)
{
    (void)context;
    return route_put(table);
}

static bool feeds(const space_load *self, const route *table)
{
    return table->space.id == self->space->id && !table->is_absent;
}

/* This comes first, so that a tuple whose key was only written in another way comes back with the rest. */
static blc_status delete_strays(space_load *self)
{
    bool is_empty;
    BLC_TRY(space_is_empty(self->tarantool, self->space, &is_empty));
    if (is_empty)
        return BLC_OK;
    for (size_t i = 0; i < self->route_count; i++)
        if (feeds(self, self->routes[i]))
            BLC_TRY(table_select(self->routes[i], self->routes[i]->key_count, &self->source, note_key, self));
    if (self->hash_count > 0)
        qsort(self->hashes, self->hash_count, sizeof *self->hashes, compare_hashes);
    return space_sweep(self->tarantool, self->space, self->hash_count > 0 ? has_key : NULL, self);
}

static blc_status load(space_load *self, const tarantool_config *dump, const blc_login *login)
{
    BLC_TRY(blc_server_connect(&self->source, login, 0));
    BLC_TRY(blc_server_query(&self->source, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ"));
    /* A transaction of ours would keep out DDL, and that in turn mysqldump. */
    if (!dump)
        BLC_TRY(blc_server_query(&self->source, "START TRANSACTION READ ONLY"));
    BLC_TRY(delete_strays(self));
    for (size_t i = 0; i < self->route_count; i++) {
        route *table = self->routes[i];
        if (feeds(self, table))
            BLC_TRY(dump && table_dump_is_exact(table)
                        ? table_dump(table, dump, login, put_row, NULL)
                        : table_select(table, table->field_count, &self->source, put_row, NULL));
    }
    return space_settle_duplicates(self->tarantool, self->space);
}

/* A table can change between the look at its columns and the SELECT. The next try looks again. */
static bool met_ddl(const blc_server *source)
{
    enum { UNKNOWN_COLUMN = 1054, NO_SUCH_TABLE = 1146, DEFINITION_CHANGED = 1412 };
    unsigned code = source->mysql ? mysql_errno(source->mysql) : 0;
    return code == UNKNOWN_COLUMN || code == NO_SUCH_TABLE || code == DEFINITION_CHANGED;
}

blc_status load_space(const iproto_space *space, route *const *routes, size_t route_count,
                      const tarantool_config *dump, const blc_login *login)
{
    iproto *tarantool = routes[0]->tarantool;
    space_load self = {.space = space,
                       .routes = routes,
                       .route_count = route_count,
                       .tarantool = tarantool,
                       .source = {.role = "source", .report = tarantool->report}};
    blc_status status = load(&self, dump, login);
    if (status == BLC_REFUSED && met_ddl(&self.source))
        status = tarantool->report->status = BLC_IO;
    blc_server_close(&self.source);
    free(self.hashes);
    return status;
}

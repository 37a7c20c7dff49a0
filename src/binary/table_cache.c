#include "binary/table_cache.h"

#include <stdlib.h>

#include "base/hash.h"
#include "binary/table_map.h"

/* Later stages hang about twice as much again on each table. This holds some 5,000 tables of ten columns. */
enum { MEMORY_LIMIT = 8 << 20, TABLE_OVERHEAD = 512 };

typedef struct blc_cached_table {
    UT_hash_handle hh;
    blc_table *table;
    blc_bytes map; /* a part of the table */
} cached_table;

static void free_entry(cached_table *entry)
{
    blc_release(entry->table);
    free(entry);
}

void blc_table_cache_clear(blc_table_cache *cache)
{
    BLC_HASH_FREE(cache->by_bytes, free_entry);
    memset(cache->guesses, 0, sizeof cache->guesses);
    cache->memory = cache->definitions = 0;
}

void blc_table_cache_notice_ddl(blc_table_cache *cache)
{
    enum { LEAST_DEFINITIONS = 256 };
    if (++cache->definitions >= LEAST_DEFINITIONS + HASH_COUNT(cache->by_bytes))
        blc_table_cache_clear(cache);
}

void blc_table_cache_free(blc_table_cache *cache)
{
    blc_table_cache_clear(cache);
    blc_transcoder_free(&cache->transcoder);
}

BLC_OUTLINE blc_status find_or_add(blc_table_cache *cache, blc_bytes map, const blc_log *log,
                                   cached_table **found, blc_report *report)
{
    cached_table *entry;
    HASH_FIND(hh, cache->by_bytes, map.data, (unsigned)map.size, entry);
    if (entry) {
        *found = entry;
        return BLC_OK;
    }

    blc_table *table;
    BLC_TRY(blc_table_map_read(map, log, &cache->transcoder, &table, report));
    if (cache->memory > MEMORY_LIMIT)
        blc_table_cache_clear(cache);
    if (!(entry = malloc(sizeof *entry))) {
        blc_release(table);
        return blc_fail_memory(report);
    }
    entry->table = table;
    entry->map = blc_table_map_of(table);
    HASH_ADD_KEYPTR(hh, cache->by_bytes, entry->map.data, (unsigned)map.size, entry);
    if (!BLC_HASH_ADDED(entry)) {
        free_entry(entry);
        return blc_fail_memory(report);
    }
    cache->memory += TABLE_OVERHEAD + 4 * map.size + table->column_count * sizeof(blc_column);
    *found = entry;
    return BLC_OK;
}

blc_status blc_table_cache_get(blc_table_cache *cache, uint64_t id, blc_bytes map, const blc_log *log,
                               blc_table **table, blc_report *report)
{
    cached_table **guess = &cache->guesses[id % BLC_TABLE_CACHE_GUESSES];
    if (BLC_UNLIKELY(!*guess || !blc_bytes_equal((*guess)->map, map)))
        BLC_TRY(find_or_add(cache, map, log, guess, report));
    *table = (*guess)->table;
    return BLC_OK;
}

/* One table object for all table maps with the same bytes, so that later stages work on each table once. */
#ifndef BLC_BINARY_TABLE_CACHE_H
#define BLC_BINARY_TABLE_CACHE_H

#include "event/log.h"
#include "event/table.h"
#include "sql/transcode.h"

enum { BLC_TABLE_CACHE_GUESSES = 1024 };

/* All zero is empty. It starts afresh when it has grown too large. */
typedef struct blc_table_cache {
    struct blc_cached_table *by_bytes;
    struct blc_cached_table *guesses[BLC_TABLE_CACHE_GUESSES]; /* by table id, which servers reuse */
    size_t memory;
    size_t definitions; /* statements that may have outdated a map, since it was cleared */

    blc_transcoder transcoder;
} blc_table_cache;

/* `map` is the event from its flags on. The table is lent until the next call. */
blc_status blc_table_cache_get(blc_table_cache *cache, uint64_t id, blc_bytes map, const blc_log *log,
                               blc_table **table, blc_report *report);

void blc_table_cache_clear(blc_table_cache *cache);

/* A statement defines something. After so many of those that most maps may be outdated, it starts afresh. */
void blc_table_cache_notice_ddl(blc_table_cache *cache);

void blc_table_cache_free(blc_table_cache *cache);

#endif

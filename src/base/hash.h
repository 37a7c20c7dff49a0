/* uthash, set to report a failed allocation instead of exiting. Include this, never uthash.h. */
#ifndef BLC_BASE_HASH_H
#define BLC_BASE_HASH_H

#include "base/bytes.h"

/* A word at a time. uthash's own takes ten times as long over a table map or a definition. */
static inline unsigned blc_hash(const uint8_t *key, size_t size)
{
    enum { WORD = sizeof(uint64_t) };
    uint64_t hash = size;
    for (size_t at = 0; at < size; at += WORD) {
        hash ^= size < WORD ? blc_load_le(key, size)
                            : blc_load_le(key + (size - at < WORD ? size - WORD : at), WORD);
        hash *= 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
    }
    return (unsigned)(hash * 0xd6e8feb86659fd93 >> 32);
}

#define HASH_NONFATAL_OOM 1
#define HASH_FUNCTION(key, size, hash) ((hash) = blc_hash((const uint8_t *)(key), size))
#include <uthash.h>

/* Whether the HASH_ADD of `item` found its memory. */
#define BLC_HASH_ADDED(item) ((item)->hh.tbl != NULL)

/* Empties a table, passing each item to `free_item`. */
#define BLC_HASH_FREE(head, free_item)                                                                       \
    do {                                                                                                     \
        __typeof__(head) item_ = (head);                                                                     \
        HASH_CLEAR(hh, head);                                                                                \
        while (item_) {                                                                                      \
            __typeof__(head) next_ = item_->hh.next;                                                         \
            free_item(item_);                                                                                \
            item_ = next_;                                                                                   \
        }                                                                                                    \
    } while (0)

#endif

/* uthash, set to report a failed allocation instead of exiting. Include this, never uthash.h. */
#ifndef BLC_BASE_HASH_H
#define BLC_BASE_HASH_H

#define HASH_NONFATAL_OOM 1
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

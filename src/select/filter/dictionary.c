#include "select/filter/dictionary.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "base/hash.h"

typedef struct blc_dictionary_entry {
    UT_hash_handle hh;
    unsigned value;
    char key[];
} entry;

static entry *find(const blc_dictionary *dictionary, blc_bytes key)
{
    entry *found;
    HASH_FIND(hh, dictionary->entries, key.data, key.size, found);
    return found;
}

unsigned blc_dictionary_get(const blc_dictionary *dictionary, blc_bytes key)
{
    const entry *found = find(dictionary, key);
    return found ? found->value : 0;
}

bool blc_dictionary_put(blc_dictionary *dictionary, blc_bytes key, unsigned value)
{
    entry *item = find(dictionary, key);
    if (value == 0) {
        if (item)
            HASH_DEL(dictionary->entries, item);
        free(item);
        return true;
    }
    if (!item) {
        if (!(item = malloc(sizeof *item + key.size)))
            return false;
        blc_put_bytes(item->key, key);
        HASH_ADD_KEYPTR(hh, dictionary->entries, item->key, key.size, item);
        if (!BLC_HASH_ADDED(item)) {
            free(item);
            return false;
        }
    }
    item->value = value;
    return true;
}

void blc_dictionary_free(blc_dictionary *dictionary)
{
    BLC_HASH_FREE(dictionary->entries, free);
}

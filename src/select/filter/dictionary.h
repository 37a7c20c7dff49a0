/* A small number for each of some byte strings. */
#ifndef BLC_SELECT_FILTER_DICTIONARY_H
#define BLC_SELECT_FILTER_DICTIONARY_H

#include "base/bytes.h"

/* All zero is empty. */
typedef struct blc_dictionary {
    struct blc_dictionary_entry *entries;
} blc_dictionary;

/* 0 for a key that it lacks. */
unsigned blc_dictionary_get(const blc_dictionary *dictionary, blc_bytes key);

/* A value of 0 removes the key. False if memory ran out. */
bool blc_dictionary_put(blc_dictionary *dictionary, blc_bytes key, unsigned value);

void blc_dictionary_free(blc_dictionary *dictionary);

#endif

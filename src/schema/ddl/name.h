/* Names of databases, tables, columns and keys: UTF-8, without a NUL, shorter than BLC_NAME_SIZE. */
#ifndef BLC_SCHEMA_DDL_NAME_H
#define BLC_SCHEMA_DDL_NAME_H

#include "base/bytes.h"

typedef struct blc_qualified {
    const char *database; /* "" in a dump that names none */
    const char *name;     /* "" for the database itself */
} blc_qualified;

static inline bool blc_qualified_equal(blc_qualified a, blc_qualified b)
{
    return strcmp(a.name, b.name) == 0 && strcmp(a.database, b.database) == 0;
}

/* Writes the name in lower case, which has the same size. It knows the Latin, Greek and Cyrillic letters. */
char *blc_put_folded(char *to, const char *name);

/* Whether two names differ at most in letter case. */
bool blc_names_match(const char *a, const char *b);

#endif

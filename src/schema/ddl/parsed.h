/* A definition that outlives its statement, so that the next one need not read it again. */
#ifndef BLC_SCHEMA_DDL_PARSED_H
#define BLC_SCHEMA_DDL_PARSED_H

#include "schema/ddl/definition.h"

/* Tables that are defined alike may share one. */
typedef struct blc_parsed {
    blc_object object;
    blc_definition definition; /* immutable, and just what printing and parsing the original would give */
    blc_table *informed;       /* a reference to the latest table map that it has completed; or NULL */
} blc_parsed;

/* NULL if memory ran out. */
blc_parsed *blc_parsed_new(const blc_definition *definition);

/* The definition, for a table of `database`. Only its foreign keys and its options may be changed in place.
 */
blc_definition blc_parsed_open(blc_workspace *space, const blc_parsed *parsed, const char *database);

/* Whether `definition` came from blc_parsed_open, and is still the same under any name. */
bool blc_parsed_is(const blc_parsed *parsed, const blc_definition *definition);

#endif

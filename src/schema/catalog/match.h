/* Between a definition and the table that row events are read with. */
#ifndef BLC_SCHEMA_CATALOG_MATCH_H
#define BLC_SCHEMA_CATALOG_MATCH_H

#include "schema/ddl/definition.h"

/* NULL if the table map fits the definition; else a clause that says how it does not. */
const char *blc_definition_misfit(blc_workspace *space, const blc_definition *definition,
                                  const blc_table *map);

/* Adds the definition's facts to a copy of a map that fits it. False if memory ran out. */
bool blc_definition_inform(blc_workspace *space, const blc_definition *definition, blc_table *table);

/* The table as a map of that server would show it, as far as the definition tells; NULL if memory ran out. */
blc_table *blc_definition_outline(const blc_definition *definition, blc_bytes database, blc_bytes name,
                                  bool mariadb);

/* The index of the column of that name, or the number of columns. */
size_t blc_table_column_index(const blc_table *table, const char *name);

#endif

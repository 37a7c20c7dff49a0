/* The tables that a change reaches without naming them: through views, triggers, routines and foreign keys.
 */
#ifndef BLC_SCHEMA_CATALOG_REACH_H
#define BLC_SCHEMA_CATALOG_REACH_H

#include "schema/catalog/catalog.h"
#include "schema/ddl/uses.h"

/* What a statement or a rows event does with one name. */
typedef struct blc_access {
    blc_use use;
    unsigned operations; /* a bit for each blc_operation of a write */
    bool fires_triggers, cascades;
    /* May be NULL, for all. Whether an update changes this column. */
    bool (*changes)(const void *context, const char *column);
    const void *context;
} blc_access;

typedef struct blc_reached {
    blc_qualified table; /* its name is NULL if the body of `through` is not known */
    unsigned operations; /* 0: it is only read */
    const char *way;     /* such as "the view" or "a foreign key to" */
    blc_qualified through;
} blc_reached;

/* Visits each, the nearest first, and some more than once. `visit` must not call on the catalog. */
blc_status blc_catalog_reach(blc_catalog *catalog, const blc_access *access,
                             blc_status (*visit)(void *context, const blc_reached *reached), void *context);

/* Whether the name stands for a table or a view that the catalog has, in the session of the statement. */
blc_status blc_catalog_has(blc_catalog *catalog, const blc_event *statement, blc_qualified name, bool *has);

/* Whether any connection has a temporary table, and whether that of the statement has this one. */
bool blc_catalog_has_temporaries(const blc_catalog *catalog);
blc_status blc_catalog_has_temporary(blc_catalog *catalog, const blc_event *statement, blc_qualified name,
                                     bool *has);

/* Whether there is no view, trigger, routine or foreign key, and never was. */
bool blc_catalog_is_flat(const blc_catalog *catalog);

/* Appends "d.a, d.b and d.c": the tables that a delete or an update of `table` may reach through foreign
 * keys, if `wanted`, which may be NULL, holds for them. Nothing if there is none. */
blc_status blc_catalog_list_cascades(blc_catalog *catalog, const blc_table *table, blc_operation operation,
                                     blc_status (*wanted)(void *context, blc_qualified table, bool *holds),
                                     void *context, blc_buffer *out);

#endif

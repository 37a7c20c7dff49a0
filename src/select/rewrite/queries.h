/* Follows an omitted column through INSERT .. SELECT and the like, where the log has the statement behind the
 * rows. */
#ifndef BLC_SELECT_REWRITE_QUERIES_H
#define BLC_SELECT_REWRITE_QUERIES_H

#include "select/rewrite/lineage.h"
#include "sql/names.h"

/* Set the first two, and leave the rest zero. */
typedef struct blc_queries {
    blc_lineage *lineage;
    blc_catalog *catalog;

    blc_names names;
    /* Of the statement whose rows come next. Each name ends with a NUL. */
    blc_buffer sources; /* database and table in turn */
    blc_buffer columns; /* every word that may be one; "" for all of them */
    blc_buffer target;
} blc_queries;

/* Takes the events of each transaction, and tells the lineage what they copy. */
blc_status blc_queries_follow(blc_queries *queries, const blc_event *event);
void blc_queries_free(blc_queries *queries);

#endif

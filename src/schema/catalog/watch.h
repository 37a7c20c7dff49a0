/* Telling a watcher which columns there are, and where their values go, whatever range is selected. */
#ifndef BLC_SCHEMA_CATALOG_WATCH_H
#define BLC_SCHEMA_CATALOG_WATCH_H

#include "schema/catalog/catalog.h"
#include "schema/ddl/name.h"

typedef enum blc_news_kind {
    BLC_NEWS_COLUMN,         /* `table` has `column` */
    BLC_NEWS_RENAMED_COLUMN, /* and that is now `new_column` */
    BLC_NEWS_RENAMED_TABLE,  /* `table` is now `other`, or trades rows with it */
    BLC_NEWS_COPIED_TABLE,   /* `other` is made like `table` */
    BLC_NEWS_QUERY_TABLE,    /* `table` is filled by a query that the log does not show */
    BLC_NEWS_TRIGGER,        /* a trigger of `table` reads its `column`, and writes `other` */
} blc_news_kind;

typedef struct blc_news {
    blc_news_kind kind;
    blc_qualified table, other;
    const char *column, *new_column;
} blc_news;

/* It may hear the same news more than once, and must not call on the catalog. */
typedef struct blc_watcher {
    blc_status (*hear)(void *context, const blc_news *news);
    void *context;
} blc_watcher;

/* Tells the watcher what is known now, and from then on what the input adds. It makes the catalog want a
 * preview of the whole input. */
blc_status blc_catalog_watch(blc_catalog *catalog, blc_watcher watcher);

bool blc_catalog_was_previewed(const blc_catalog *catalog);

#endif

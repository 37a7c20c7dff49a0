/* The catalog: table definitions as they are at the current point of the log. */
#ifndef BLC_SCHEMA_CATALOG_CATALOG_H
#define BLC_SCHEMA_CATALOG_CATALOG_H

#include "event/transaction.h"

typedef struct blc_catalog blc_catalog;

/* NULL if memory ran out. It keeps `report` for its notes and failures. */
blc_catalog *blc_catalog_new(blc_report *report);
void blc_catalog_free(blc_catalog *catalog);

/* What a dump says about the moment that it shows. */
typedef struct blc_dump_point {
    const char *path;
    char log_name[BLC_NAME_SIZE]; /* "" if it records no position */
    uint64_t position;
    blc_gtid_set gtids; /* applied before it */
    bool has_gtids;
    bool has_late_gtids; /* it has a set that was read after its data, and so marks nothing */
    bool has_rival;      /* the file has another dump, which ends elsewhere */
    bool has_time;
    int64_t earliest, latest; /* "Dump completed on" as an epoch; apart where its zone is not known */
} blc_dump_point;

/* Reads a dump, the directory of one, or a saved schema. The catalog owns *point. If `point` is not NULL, a
 * physical backup will do too, although it defines nothing. Call it before any event. */
blc_status blc_catalog_load(blc_catalog *catalog, const char *path, unsigned jobs,
                            const blc_dump_point **point);

/* Says which databases the definitions are for that name none. The names are lent for good. */
void blc_catalog_set_homes(blc_catalog *catalog, const char *const *databases, size_t count);

/* The same for text that blc_catalog_save wrote. `path` is for messages. */
blc_status blc_catalog_restore(blc_catalog *catalog, blc_bytes saved, const char *path);

/* Appends the definitions in force, as plain SQL with a format version. */
blc_status blc_catalog_save(blc_catalog *catalog, blc_buffer *out);

/* A dump may be later than DDL in the input. If this holds and the input can be read twice, show the catalog
 * every event through blc_catalog_preview first, until that gives BLC_STOPPED or the input ends or fails,
 * and then call blc_catalog_end_preview. */
bool blc_catalog_wants_preview(const blc_catalog *catalog);
blc_status blc_catalog_preview(blc_catalog *catalog, const blc_event *event);
void blc_catalog_end_preview(blc_catalog *catalog);

/* Follows one event of a front end, in log order, whether or not it is selected. It needs every event but
 * rows, commits and statements that change data or control transactions. DDL that it cannot follow makes
 * tables unknown and is no failure. */
blc_status blc_catalog_follow(blc_catalog *catalog, const blc_event *event);

/* Call it when the input of an undo has ended. Refuses names taken from a dump that may be later than the
 * input, since a log in between could have moved columns. */
blc_status blc_catalog_check_undo(blc_catalog *catalog);

/* Whether rows were described by a dump that the input has not come to yet. */
bool blc_catalog_awaits_dump(const blc_catalog *catalog);

/* Replaces event->table, made from a table map alone, with the table as it is defined at this point: lent
 * until the next call on the catalog. Quick for a table that it has bound since the last change to it. */
blc_status blc_catalog_bind(blc_catalog *catalog, blc_event *event);

/* Whether the log has dropped the database, and has not made it again. */
bool blc_catalog_lacks_database(blc_catalog *catalog, const char *name);

/* A number that changes whenever a definition may have. It lives as long as the catalog. */
const uint64_t *blc_catalog_generation(const blc_catalog *catalog);

/* The table as its definition alone gives it, for text that has no table maps: a new reference, with an
 * empty `map`; NULL in *table if there is no definition. */
blc_status blc_catalog_describe(blc_catalog *catalog, const blc_event *at, blc_bytes database, blc_bytes name,
                                blc_table **table);

#endif

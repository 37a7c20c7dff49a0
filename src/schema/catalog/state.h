/* The inside of the catalog.
 *
 * A dump may be later than DDL in the log. Such a statement puts the tables that it changes in doubt: the
 * preview numbers it in their `last_doubt`, and the dump describes no rows until the log has passed it. */
#ifndef BLC_SCHEMA_CATALOG_STATE_H
#define BLC_SCHEMA_CATALOG_STATE_H

#include "event/place.h"
#include "schema/catalog/dump_point.h"
#include "schema/catalog/store.h"
#include "schema/catalog/watch.h"
#include "schema/ddl/command.h"

struct blc_catalog {
    blc_store store;
    blc_workspace space;
    blc_report *report;

    blc_dump *dumps;
    bool dump_ahead; /* the log is not past all of them */
    bool previewing, previewed;
    blc_watcher watcher;
    blc_clock clock;
    blc_log_place_text log_end; /* of the latest log that ended before some dump */
    uint64_t statement_number;  /* counts DDL in the log */

    const char *const *homes; /* the databases of the definitions that name none, if the user has said */
    size_t home_count;

    bool has_floating;   /* there are such definitions: see floating.c */
    bool restored;       /* some definitions are from a saved schema */
    bool has_dependents; /* there has been a view, a trigger, a routine or a foreign key */
    bool case_matters;   /* the server has been seen to tell names apart by letter case */
    bool case_ignored;   /* two spellings have been taken for one name */
    uint64_t all_stamp;  /* the generation at the last change that may concern any table */
};

/* What is known about a table, taken apart. */
typedef struct blc_facts {
    blc_knowledge knowledge;
    blc_definition definition;
    blc_parsed *parsed; /* that the definition came from, before any change; or NULL */
    const char *why;    /* it is unknown; may be NULL */
    blc_origin origin;
    bool other_case, contradicted;
} blc_facts;

static inline void blc_facts_forget(blc_facts *facts, const char *why)
{
    facts->knowledge = BLC_UNKNOWN;
    facts->why = why;
    facts->contradicted = false;
}

typedef BLC_ARRAY(blc_entry *) blc_entries;

static inline blc_address blc_table_address(blc_qualified name)
{
    return (blc_address){BLC_ENTRY_TABLE, name, 0};
}

static inline blc_address blc_database_address(const char *name)
{
    return (blc_address){BLC_ENTRY_DATABASE, {name, ""}, 0};
}

/* As in a blc_address. */
static inline uint64_t blc_session_number(const blc_event *statement)
{
    return (uint64_t)statement->server_id << 32 | statement->thread_id;
}

static inline blc_phase blc_entry_phase(const blc_entry *entry)
{
    return entry->dump ? entry->dump->phase : BLC_AFTER_DUMP;
}

/* Whether DDL that is still to come may already show in the entry. */
static inline bool blc_entry_in_doubt(const blc_catalog *catalog, const blc_entry *entry)
{
    return entry->origin != BLC_NAMES_FROM_LOG && entry->last_doubt > catalog->statement_number;
}

/* entries.c */

/* The entry of a table or trigger: the one that is spelt so, else the only other spelling, unless case is
 * known to matter. NULL if there is none. */
blc_entry *blc_catalog_find_filed(blc_catalog *catalog, blc_address address);

/* The same, but a table may first be given a definition that names no database. */
blc_entry *blc_catalog_find(blc_catalog *catalog, blc_address address);

/* Whether a statement or a foreign key that says `spelt` means `name`. */
bool blc_catalog_means(const blc_catalog *catalog, blc_qualified spelt, blc_qualified name);

void blc_catalog_heed_case(blc_catalog *catalog);

/* Whether a table of the database that has no entry does not exist. */
bool blc_catalog_knows_all_of(const blc_catalog *catalog, const char *database);

/* The entries of one kind that refer to an address in any spelling. */
blc_entries blc_catalog_referrers(blc_catalog *catalog, blc_address address, blc_entry_kind kind);

/* `entry` may be NULL. `spelt` is the name by which it was found. */
blc_facts blc_catalog_facts(blc_catalog *catalog, const blc_entry *entry, blc_qualified spelt);

/* Makes facts->parsed hold just the definition. False if memory ran out. */
bool blc_catalog_keep_parsed(blc_catalog *catalog, blc_facts *facts);

/* The facts of a known table, with this definition. */
void blc_catalog_open_parsed(blc_catalog *catalog, blc_parsed *parsed, const char *database,
                             blc_facts *facts);

/* A table's definition as SQL, until the next call on the catalog. */
blc_bytes blc_catalog_text(blc_catalog *catalog, const blc_entry *entry);

/* May free an entry that becomes absent. */
void blc_catalog_put(blc_catalog *catalog, blc_entry *entry, const blc_facts *facts);

/* Ends a piece of work: frees the workspace, and fails if memory ran out during it. */
blc_status blc_catalog_settle(blc_catalog *catalog);

/* floating.c */

/* Whether what is defined without a database may be in this one. */
bool blc_catalog_floats_into(const blc_catalog *catalog, const char *database);

/* A new entry for a table that has none, from a definition without a database; or NULL. */
blc_entry *blc_catalog_anchor(blc_catalog *catalog, blc_qualified name);

/* As blc_catalog_find, but a table does not take such a definition if its map does not fit. *misfit says how.
 */
blc_entry *blc_catalog_find_for_map(blc_catalog *catalog, const blc_table *map, const char **misfit);

/* Refuses the rows of a table whose definition another database has taken. */
blc_status blc_catalog_check_claim(blc_catalog *catalog, blc_qualified name, const blc_event *at);

/* change.c */

/* A command, and the circumstances in which it ran. */
typedef struct blc_ddl_change {
    blc_catalog *catalog;
    blc_ddl *ddl;
    blc_command command;
    blc_origin origin;
    blc_dump *dump;   /* that is being loaded; NULL in a log */
    uint64_t session; /* as in blc_address */
    const blc_charset *server_charset;
    bool server_written; /* as by SHOW CREATE TABLE */
    bool failed;         /* it may have done any part of its work */
    blc_entry *too_late; /* set if it changed this, after a dump that may be later had described its rows */
} blc_ddl_change;

void blc_change_apply(blc_ddl_change *change);

/* Changes nothing but `last_doubt`. */
void blc_change_foresee(blc_ddl_change *change);

/* derive.c */

blc_facts blc_derive_created(blc_ddl_change *change, blc_qualified name);
void blc_derive_altered(blc_ddl_change *change, blc_qualified name, blc_facts *facts, bool around_dump);

/* What the same statement gave before, or NULL. `from` is NULL for a CREATE TABLE. */
const blc_recollection *blc_recall(const blc_ddl_change *change, const blc_parsed *from);

/* dependents.c: triggers and foreign keys, which follow their tables; and views and routines. */

blc_entries blc_catalog_triggers(blc_catalog *catalog, blc_qualified table);

/* A foreign key that points at a table. */
typedef struct blc_child {
    const blc_entry *entry;
    blc_qualified name;
    const blc_foreign_key *key;
    size_t key_index;
} blc_child;

typedef BLC_ARRAY(blc_child) blc_children;

blc_children blc_catalog_children(blc_catalog *catalog, blc_qualified parent);

void blc_catalog_put_program(blc_catalog *catalog, blc_address address, blc_bytes uses);
void blc_change_programs(blc_ddl_change *change);
void blc_change_drop_programs_of(blc_ddl_change *change, const char *database);

/* False if `from` is no view. */
bool blc_change_rename_view(blc_ddl_change *change, blc_qualified from, blc_qualified to);

void blc_change_create_trigger(blc_ddl_change *change);
void blc_change_drop_trigger(blc_ddl_change *change);
void blc_change_drop_triggers(blc_ddl_change *change, blc_qualified table);

/* `alteration` may be NULL, and the two names may be the same. */
void blc_change_move_dependents(blc_ddl_change *change, blc_qualified from, blc_qualified to,
                                const blc_alteration *alteration);

/* watch.c: both do nothing without a watcher. */

blc_status blc_catalog_tell_table(blc_catalog *catalog, const blc_table *table);
blc_status blc_catalog_tell_command(blc_catalog *catalog, blc_command *command, const blc_event *event);

/* saved.c */

/* Where the reading of a saved schema stands. */
typedef struct blc_restoring {
    bool active, ended; /* the text has declared its format, and its end */
    blc_origin origin;
    uint64_t session;
    blc_dump *dump;
} blc_restoring;

/* Follows a DO statement, from its first value on. Its failure has no place. */
blc_status blc_catalog_restore_fact(blc_catalog *catalog, blc_ddl *ddl, blc_restoring *restoring);

/* catalog.c: a new dump that the catalog owns, or NULL. */
blc_dump *blc_catalog_add_dump(blc_catalog *catalog, const char *path);

/* Puts every dump ahead of the log. */
void blc_catalog_rewind(blc_catalog *catalog);

#endif

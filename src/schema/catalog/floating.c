/* Definitions whose file names no database. They are kept in the database "", and stand in for the tables of
 * the databases that the user has named. Without such names, each goes to the first database that has a table
 * of its name. It then stays behind as unknown, so that a second one is noticed, also in a saved schema. */
#include "base/cursor.h"
#include "schema/catalog/match.h"
#include "schema/catalog/state.h"

/* The start of its `why`, which is part of the saved format. */
#define CLAIMED "its definition names no database, and also fits a table of the database "

static bool is_claimed(const blc_facts *facts)
{
    return facts->knowledge == BLC_UNKNOWN && facts->why &&
           blc_bytes_start_with(blc_bytes_of(facts->why), BLC_LITERAL(CLAIMED));
}

void blc_catalog_set_homes(blc_catalog *catalog, const char *const *databases, size_t count)
{
    catalog->homes = databases;
    catalog->home_count = count;
}

bool blc_catalog_floats_into(const blc_catalog *catalog, const char *database)
{
    bool is_home = catalog->home_count == 0;
    for (size_t i = 0; !is_home && i < catalog->home_count; i++)
        is_home = strcmp(catalog->homes[i], database) == 0;
    return catalog->has_floating && *database && is_home;
}

static blc_entry *find_floating(blc_catalog *catalog, blc_qualified name)
{
    if (!blc_catalog_floats_into(catalog, name.database) || blc_catalog_knows_all_of(catalog, name.database))
        return NULL;
    blc_entry *floating = blc_catalog_find_filed(catalog, blc_table_address((blc_qualified){"", name.name}));
    return floating && floating->knowledge != BLC_ABSENT ? floating : NULL;
}

static void claim(blc_catalog *catalog, blc_entry *floating, const char *database)
{
    blc_facts facts = blc_catalog_facts(catalog, floating, blc_entry_name(floating));
    facts.knowledge = BLC_UNKNOWN;
    facts.why = blc_workspace_printf(&catalog->space, CLAIMED "%s", database);
    blc_store_set_text(&catalog->store, &floating->dumped, (blc_bytes){0});
    blc_catalog_put(catalog, floating, &facts);
}

blc_entry *blc_catalog_anchor(blc_catalog *catalog, blc_qualified name)
{
    blc_entry *floating = find_floating(catalog, name);
    blc_entry *entry = floating ? blc_store_claim(&catalog->store, blc_table_address(name)) : NULL;
    if (!entry)
        return NULL;
    blc_facts facts = blc_catalog_facts(catalog, floating, (blc_qualified){"", name.name});
    if (catalog->home_count > 0 && is_claimed(&facts)) {
        facts.knowledge = BLC_KNOWN;
        facts.origin = BLC_NAMES_FROM_DUMP;
    }
    BLC_EACH (foreign, facts.definition.foreign_keys)
        if (!*foreign->parent.database)
            foreign->parent.database = name.database;
    entry->dump = floating->dump;
    entry->last_doubt = floating->last_doubt;
    blc_store_set_text(&catalog->store, &entry->dumped, blc_text_bytes(floating->dumped));
    blc_catalog_put(catalog, entry, &facts);
    if (catalog->home_count == 0 && facts.knowledge == BLC_KNOWN)
        claim(catalog, floating, name.database);
    return entry;
}

blc_entry *blc_catalog_find_for_map(blc_catalog *catalog, const blc_table *map, const char **misfit)
{
    blc_qualified name = {map->database, map->name};
    blc_entry *entry = blc_catalog_find_filed(catalog, blc_table_address(name));
    const blc_entry *floating = entry || catalog->home_count > 0 ? NULL : find_floating(catalog, name);
    if (floating) {
        blc_facts facts = blc_catalog_facts(catalog, floating, blc_entry_name(floating));
        if ((facts.knowledge == BLC_KNOWN || is_claimed(&facts)) &&
            (*misfit = blc_definition_misfit(&catalog->space, &facts.definition, map)))
            return NULL;
    }
    return entry ? entry : blc_catalog_anchor(catalog, name);
}

blc_status blc_catalog_check_claim(blc_catalog *catalog, blc_qualified name, const blc_event *at)
{
    const blc_entry *entry =
        catalog->has_floating ? blc_catalog_find_filed(catalog, blc_table_address(name)) : NULL;
    blc_cursor why = blc_cursor_over(blc_text_bytes(entry ? entry->why : NULL));
    if (catalog->previewing || !BLC_ACCEPT(&why, CLAIMED))
        return BLC_OK;
    return blc_fail_at(
        catalog->report, BLC_REFUSED, blc_event_place(at),
        "the definition of %s names no database, and could be that of a table in %s or in %.*s; say "
        "which with --schema-database, which may be repeated",
        name.name, name.database, BLC_SHOW(blc_cursor_rest(&why)));
}

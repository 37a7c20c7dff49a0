/* Finding the catalog's entries, and moving definitions in and out of them. */
#include "schema/catalog/state.h"

blc_entry *blc_catalog_find_filed(blc_catalog *catalog, blc_address address)
{
    const blc_slot *slot = blc_store_slot(&catalog->store, address);
    if (!slot || !slot->entries)
        return NULL;
    for (blc_entry *entry = slot->entries; entry; entry = entry->twin)
        if (blc_qualified_equal(blc_entry_name(entry), address.name))
            return entry;
    if (catalog->case_matters || slot->entries->twin)
        return NULL;
    catalog->case_ignored = true;
    return slot->entries;
}

blc_entry *blc_catalog_find(blc_catalog *catalog, blc_address address)
{
    blc_entry *entry = blc_catalog_find_filed(catalog, address);
    return entry || address.kind != BLC_ENTRY_TABLE ? entry : blc_catalog_anchor(catalog, address.name);
}

bool blc_catalog_means(const blc_catalog *catalog, blc_qualified spelt, blc_qualified name)
{
    return catalog->case_matters
               ? blc_qualified_equal(spelt, name)
               : blc_names_match(spelt.name, name.name) && blc_names_match(spelt.database, name.database);
}

void blc_catalog_heed_case(blc_catalog *catalog)
{
    if (!catalog->case_matters && catalog->case_ignored)
        catalog->all_stamp = ++catalog->store.generation;
    catalog->case_matters = true;
}

bool blc_catalog_knows_all_of(const blc_catalog *catalog, const char *database)
{
    const blc_entry *entry = blc_store_find(&catalog->store, blc_database_address(database));
    return entry && entry->complete && blc_entry_phase(entry) == BLC_AFTER_DUMP;
}

blc_entries blc_catalog_referrers(blc_catalog *catalog, blc_address address, blc_entry_kind kind)
{
    blc_entries entries = {0};
    const blc_slot *slot = blc_store_slot(&catalog->store, address);
    for (const blc_backlink *link = slot ? slot->links : NULL; link; link = link->next)
        if (link->entry->kind == kind)
            BLC_APPEND(&catalog->space, entries, link->entry);
    return entries;
}

static bool borrow(blc_catalog *catalog, blc_parsed *parsed)
{
    bool borrowed = parsed && blc_pins_add(&catalog->store.borrowed, 0, parsed);
    catalog->space.out_of_memory |= !borrowed;
    return borrowed;
}

void blc_catalog_open_parsed(blc_catalog *catalog, blc_parsed *parsed, const char *database, blc_facts *facts)
{
    if (borrow(catalog, parsed))
        facts->definition = blc_parsed_open(&catalog->space, facts->parsed = parsed, database);
}

bool blc_catalog_keep_parsed(blc_catalog *catalog, blc_facts *facts)
{
    if (blc_parsed_is(facts->parsed, &facts->definition))
        return true;
    blc_parsed *parsed = blc_parsed_new(&facts->definition);
    facts->parsed = NULL;
    blc_catalog_open_parsed(catalog, parsed, "", facts);
    blc_release(parsed);
    return facts->parsed != NULL;
}

static blc_bytes print(blc_catalog *catalog, const blc_definition *definition, const char *database)
{
    catalog->space.text.size = 0;
    blc_definition_print(definition, database, &catalog->space.text);
    return blc_buffer_bytes(&catalog->space.text);
}

blc_bytes blc_catalog_text(blc_catalog *catalog, const blc_entry *entry)
{
    return entry->parsed ? print(catalog, &entry->parsed->definition, entry->names)
                         : blc_text_bytes(entry->text);
}

blc_facts blc_catalog_facts(blc_catalog *catalog, const blc_entry *entry, blc_qualified spelt)
{
    blc_workspace *space = &catalog->space;
    if (!entry)
        return (blc_facts){.knowledge = BLC_ABSENT};
    blc_qualified name = blc_entry_name(entry);
    blc_facts facts = {.knowledge = entry->knowledge,
                       .why = entry->why ? blc_workspace_copy(space, blc_text_bytes(entry->why)) : NULL,
                       .origin = entry->origin,
                       .other_case = entry->other_case || !blc_qualified_equal(spelt, name),
                       .contradicted = entry->contradicted};
    /* The entry may be gone before the definition is. */
    if (entry->parsed)
        blc_catalog_open_parsed(catalog, entry->parsed, name.database, &facts);
    else if (entry->text)
        facts.definition = blc_definition_parse(space, blc_text_bytes(entry->text),
                                                blc_workspace_copy(space, blc_bytes_of(name.database)));
    if (facts.knowledge == BLC_KNOWN && entry->other_case && catalog->case_matters) {
        facts.knowledge = BLC_UNKNOWN;
        facts.why = "DDL may have meant another table whose name differs only in letter case";
    }
    return facts;
}

static void link_table(blc_catalog *catalog, blc_entry *entry, const blc_definition *definition)
{
    BLC_ARRAY(blc_address) targets = {0};
    if (entry->kind == BLC_ENTRY_TABLE) {
        BLC_APPEND(&catalog->space, targets, blc_database_address(entry->names));
        BLC_EACH (foreign, definition->foreign_keys)
            BLC_APPEND(&catalog->space, targets, blc_table_address(foreign->parent));
        catalog->has_dependents |= definition->foreign_keys.count > 0;
    }
    blc_store_link(&catalog->store, entry, targets.items, targets.count);
}

void blc_catalog_put(blc_catalog *catalog, blc_entry *entry, const blc_facts *facts)
{
    blc_store *store = &catalog->store;
    /* An absent entry stays to keep what a later dump says, or to hide a table of the database "". */
    if (facts->knowledge == BLC_ABSENT && blc_entry_phase(entry) == BLC_AFTER_DUMP &&
        !catalog->has_floating) {
        blc_store_remove(store, entry);
        return;
    }
    /* A dump's tables are many, and few of them change. As text, they take a fifth of the memory. */
    blc_facts kept = *facts;
    bool stays_parsed = facts->knowledge == BLC_KNOWN && catalog->statement_number > 0 &&
                        blc_catalog_keep_parsed(catalog, &kept);
    blc_bytes why = blc_bytes_of(facts->why && facts->knowledge == BLC_UNKNOWN ? facts->why : "");
    entry->contradicted = facts->contradicted;
    blc_store_set_parsed(store, entry, stays_parsed ? kept.parsed : NULL);
    blc_store_set_text(store, &entry->text,
                       stays_parsed || facts->knowledge == BLC_ABSENT
                           ? (blc_bytes){0}
                           : print(catalog, &facts->definition, entry->names));
    blc_store_set_text(store, &entry->why, why);
    entry->knowledge = (uint8_t)facts->knowledge;
    entry->origin = (uint8_t)facts->origin;
    entry->other_case = facts->other_case;
    link_table(catalog, entry, &facts->definition);
}

blc_status blc_catalog_settle(blc_catalog *catalog)
{
    enum { MOST_PARSED_FIELDS = 8192 };
    for (blc_store *store = &catalog->store; store->parsed_fields > MOST_PARSED_FIELDS;) {
        blc_store_set_text(store, &store->parsed->text, blc_catalog_text(catalog, store->parsed));
        blc_store_set_parsed(store, store->parsed, NULL);
    }
    blc_pins_clear(&catalog->store.borrowed);
    /* The store stays marked, since a change may be half made. */
    catalog->store.out_of_memory |= !blc_workspace_clear(&catalog->space);
    return catalog->store.out_of_memory ? blc_fail_memory(catalog->report) : BLC_OK;
}

/* Triggers and foreign keys, which follow the tables that they depend on; and views and routines, of which
 * the catalog only knows what they use. */
#include "schema/catalog/state.h"

static blc_address trigger_address(blc_qualified name)
{
    return (blc_address){BLC_ENTRY_TRIGGER, name, 0};
}

/* Where what depends on a table may be filed: in its database, and in the one without a name. */
static size_t find_homes(const blc_catalog *catalog, blc_qualified table, blc_qualified homes[2])
{
    homes[0] = table;
    homes[1] = (blc_qualified){"", table.name};
    return blc_catalog_floats_into(catalog, table.database) ? 2 : 1;
}

blc_entries blc_catalog_triggers(blc_catalog *catalog, blc_qualified table)
{
    blc_entries found = {0};
    blc_qualified homes[2];
    for (size_t i = 0, count = find_homes(catalog, table, homes); i < count; i++) {
        blc_entries triggers = blc_catalog_referrers(catalog, blc_table_address(homes[i]), BLC_ENTRY_TRIGGER);
        BLC_EACH (trigger, triggers)
            if (blc_catalog_means(catalog, blc_trigger_table(*trigger), homes[i]))
                BLC_APPEND(&catalog->space, found, *trigger);
    }
    return found;
}

static void add_keys(blc_catalog *catalog, blc_entry *entry, const char *database, blc_qualified home,
                     blc_children *found)
{
    blc_qualified name = blc_entry_name(entry),
                  anchored = {*name.database ? name.database : database, name.name};
    if (!*name.database && *database && blc_store_find(&catalog->store, blc_table_address(anchored)))
        return; /* it has an entry of its own there */
    blc_facts facts = blc_catalog_facts(catalog, entry, name);
    for (size_t i = 0; i < facts.definition.foreign_keys.count; i++) {
        const blc_foreign_key *key = &facts.definition.foreign_keys.items[i];
        if (blc_catalog_means(catalog, key->parent, home))
            BLC_APPEND(&catalog->space, *found, ((blc_child){entry, anchored, key, i}));
    }
}

blc_children blc_catalog_children(blc_catalog *catalog, blc_qualified parent)
{
    blc_children found = {0};
    blc_qualified homes[2];
    for (size_t i = 0, count = find_homes(catalog, parent, homes); i < count; i++) {
        blc_entries tables = blc_catalog_referrers(catalog, blc_table_address(homes[i]), BLC_ENTRY_TABLE);
        BLC_EACH (table, tables)
            add_keys(catalog, *table, parent.database, homes[i], &found);
    }
    return found;
}

void blc_catalog_put_program(blc_catalog *catalog, blc_address address, blc_bytes uses)
{
    blc_entry *entry = blc_store_claim(&catalog->store, address);
    blc_address database = blc_database_address(address.name.database);
    if (!entry)
        return;
    entry->knowledge = BLC_KNOWN;
    blc_store_set_text(&catalog->store, &entry->uses, uses);
    blc_store_link(&catalog->store, entry, &database, 1);
    catalog->has_dependents = true;
}

void blc_change_programs(blc_ddl_change *change)
{
    const blc_command *command = &change->command;
    blc_entry_kind kind = command->head.object == BLC_OF_VIEW       ? BLC_ENTRY_VIEW
                          : command->head.object == BLC_OF_FUNCTION ? BLC_ENTRY_FUNCTION
                                                                    : BLC_ENTRY_PROCEDURE;
    BLC_EACH (name, command->names) {
        blc_address address = {kind, *name, 0};
        blc_entry *old = blc_catalog_find(change->catalog, address);
        if (command->verb == BLC_CREATE_PROGRAM && !(old && command->head.conditional))
            blc_catalog_put_program(change->catalog, address, blc_bytes_of(command->uses));
        else if (command->verb == BLC_DROP_PROGRAMS && old &&
                 (!change->dump || blc_qualified_equal(blc_entry_name(old), *name)))
            blc_store_remove(&change->catalog->store, old);
    }
}

void blc_change_drop_programs_of(blc_ddl_change *change, const char *database)
{
    for (blc_entry_kind kind = BLC_ENTRY_VIEW; kind <= BLC_ENTRY_PROCEDURE; kind++) {
        blc_entries programs = blc_catalog_referrers(change->catalog, blc_database_address(database), kind);
        BLC_EACH (program, programs)
            if (strcmp((*program)->names, database) == 0)
                blc_store_remove(&change->catalog->store, *program);
    }
}

bool blc_change_rename_view(blc_ddl_change *change, blc_qualified from, blc_qualified to)
{
    blc_catalog *catalog = change->catalog;
    blc_entry *view = catalog->has_dependents
                          ? blc_store_find(&catalog->store, (blc_address){BLC_ENTRY_VIEW, from, 0})
                          : NULL;
    if (!view)
        return false;
    const char *uses = blc_workspace_copy(&catalog->space, blc_text_bytes(view->uses));
    blc_store_remove(&catalog->store, view);
    blc_catalog_put_program(catalog, (blc_address){BLC_ENTRY_VIEW, to, 0}, blc_bytes_of(uses));
    return true;
}

static void attach(blc_store *store, blc_entry *trigger, blc_qualified table)
{
    blc_address target = blc_table_address(table);
    blc_store_link(store, trigger, &target, 1);
    blc_store_set_text(store, &trigger->text, blc_bytes_of(table.name));
}

void blc_change_create_trigger(blc_ddl_change *change)
{
    blc_store *store = &change->catalog->store;
    const blc_command *command = &change->command;
    blc_entry *trigger = blc_store_claim(store, trigger_address(command->names.items[0]));
    if (!trigger || (trigger->knowledge == BLC_KNOWN && command->head.conditional))
        return;
    trigger->knowledge = BLC_KNOWN;
    trigger->operations = (uint8_t)command->operations;
    trigger->dump = change->dump;
    attach(store, trigger, command->names.items[1]);
    blc_store_set_text(store, &trigger->uses, blc_bytes_of(command->uses ? command->uses : ""));
    change->catalog->has_dependents = true;
}

void blc_change_drop_trigger(blc_ddl_change *change)
{
    blc_address address = trigger_address(change->command.names.items[0]);
    blc_entry *trigger = blc_store_find(&change->catalog->store, address);
    if (trigger || (!change->dump && (trigger = blc_catalog_find(change->catalog, address))))
        blc_store_remove(&change->catalog->store, trigger);
}

static bool is_on(const blc_ddl_change *change, const blc_entry *trigger, blc_qualified table)
{
    blc_qualified own = blc_trigger_table(trigger);
    return change->dump ? blc_qualified_equal(own, table) : blc_catalog_means(change->catalog, own, table);
}

void blc_change_drop_triggers(blc_ddl_change *change, blc_qualified table)
{
    blc_entries triggers =
        blc_catalog_referrers(change->catalog, blc_table_address(table), BLC_ENTRY_TRIGGER);
    BLC_EACH (trigger, triggers)
        if (is_on(change, *trigger, table) && blc_entry_phase(*trigger) == BLC_AFTER_DUMP)
            blc_store_remove(&change->catalog->store, *trigger);
}

/* A server does not move a table that has triggers to another database. */
static void move_triggers(blc_ddl_change *change, blc_qualified from, blc_qualified to)
{
    blc_catalog *catalog = change->catalog;
    const blc_entry *target = blc_catalog_find(catalog, blc_table_address(to));
    blc_entries triggers = blc_catalog_referrers(catalog, blc_table_address(from), BLC_ENTRY_TRIGGER);
    BLC_EACH (trigger, triggers) {
        /* A dump that has both tables already has the trigger where it ends up. */
        bool dumped_later = blc_entry_phase(*trigger) == BLC_BEFORE_DUMP ||
                            (blc_entry_phase(*trigger) == BLC_AROUND_DUMP && target && target->dumped);
        if (is_on(change, *trigger, from) && !dumped_later)
            attach(&catalog->store, *trigger, to);
    }
}

static void move_references(blc_ddl_change *change, blc_entry *child, blc_qualified from, blc_qualified to,
                            const blc_alteration *alteration)
{
    blc_facts facts = blc_catalog_facts(change->catalog, child, blc_entry_name(child));
    BLC_EACH (foreign, facts.definition.foreign_keys) {
        if (!blc_catalog_means(change->catalog, foreign->parent, from))
            continue;
        foreign->parent = to;
        BLC_EACH (column, foreign->parent_columns)
            *column = alteration ? blc_alteration_column_name(alteration, *column) : *column;
    }
    blc_catalog_put(change->catalog, child, &facts);
}

static bool renames_columns(const blc_alteration *alteration)
{
    BLC_EACH (column, alteration->columns)
        if (column->old_name && !blc_names_match(column->old_name, column->field.name))
            return true;
    return false;
}

void blc_change_move_dependents(blc_ddl_change *change, blc_qualified from, blc_qualified to,
                                const blc_alteration *alteration)
{
    if (!blc_qualified_equal(from, to))
        move_triggers(change, from, to);
    else if (!alteration || !renames_columns(alteration))
        return;
    blc_entries children = blc_catalog_referrers(change->catalog, blc_table_address(from), BLC_ENTRY_TABLE);
    BLC_EACH (child, children)
        if ((*child)->origin == BLC_NAMES_FROM_LOG || blc_entry_phase(*child) != BLC_BEFORE_DUMP)
            move_references(change, *child, from, to, alteration);
}

/* Triggers and foreign keys, which follow the tables that they depend on. */
#include "schema/catalog/state.h"

static blc_address trigger_address(blc_qualified name)
{
    return (blc_address){BLC_ENTRY_TRIGGER, name, 0};
}

static void attach(blc_store *store, blc_entry *trigger, blc_qualified table)
{
    blc_address target = blc_table_address(table);
    blc_store_link(store, trigger, &target, 1);
    blc_store_set_text(store, &trigger->text, blc_bytes_of(table.name));
}

void blc_change_create_trigger(blc_change *change)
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
}

void blc_change_drop_trigger(blc_change *change)
{
    blc_address address = trigger_address(change->command.names.items[0]);
    blc_entry *trigger = blc_store_find(&change->catalog->store, address);
    if (trigger || (!change->dump && (trigger = blc_catalog_find(change->catalog, address))))
        blc_store_remove(&change->catalog->store, trigger);
}

static bool is_on(const blc_change *change, const blc_entry *trigger, blc_qualified table)
{
    blc_qualified own = {trigger->names, (const char *)blc_text_bytes(trigger->text).data};
    return change->dump ? blc_qualified_equal(own, table) : blc_catalog_means(change->catalog, own, table);
}

void blc_change_drop_triggers(blc_change *change, blc_qualified table)
{
    blc_entries triggers =
        blc_catalog_referrers(change->catalog, blc_table_address(table), BLC_ENTRY_TRIGGER);
    BLC_EACH (trigger, triggers)
        if (is_on(change, *trigger, table) && blc_entry_phase(*trigger) == BLC_AFTER_DUMP)
            blc_store_remove(&change->catalog->store, *trigger);
}

/* A server does not move a table that has triggers to another database. */
static void move_triggers(blc_change *change, blc_qualified from, blc_qualified to)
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

static void move_references(blc_change *change, blc_entry *child, blc_qualified from, blc_qualified to,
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

void blc_change_move_dependents(blc_change *change, blc_qualified from, blc_qualified to,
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

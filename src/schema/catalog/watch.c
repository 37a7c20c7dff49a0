#include "schema/catalog/state.h"

static blc_status tell(const blc_catalog *catalog, blc_news news)
{
    return catalog->watcher.hear(catalog->watcher.context, &news);
}

static blc_status tell_fields(const blc_catalog *catalog, blc_qualified table,
                              const blc_definition *definition)
{
    BLC_EACH (field, definition->fields)
        BLC_TRY(tell(catalog, (blc_news){BLC_NEWS_COLUMN, table, .column = field->name}));
    return BLC_OK;
}

/* Adds what the routines that a body calls use, since it may hand them its values. */
static void add_routines(blc_catalog *catalog, blc_uses *uses)
{
    blc_entries added = {0};
    for (size_t i = 0; i < uses->list.count; i++) {
        blc_use use = uses->list.items[i];
        blc_address address = {use.kind == BLC_RUNS ? BLC_ENTRY_PROCEDURE : BLC_ENTRY_FUNCTION, use.name, 0};
        blc_entry *routine =
            use.kind == BLC_RUNS || use.kind == BLC_CALLS ? blc_catalog_find(catalog, address) : NULL;
        BLC_EACH (earlier, added)
            routine = *earlier == routine ? NULL : routine;
        if (!routine || catalog->space.out_of_memory)
            continue;
        BLC_APPEND(&catalog->space, added, routine);
        blc_uses inner = blc_uses_parse(&catalog->space, blc_text_bytes(routine->uses), routine->names);
        BLC_EACH (more, inner.list)
            BLC_APPEND(&catalog->space, uses->list, *more);
    }
}

static blc_status tell_trigger(blc_catalog *catalog, blc_qualified table, blc_bytes list)
{
    blc_uses uses = blc_uses_parse(&catalog->space, list, table.database);
    add_routines(catalog, &uses);
    BLC_EACH (target, uses.list)
        BLC_EACH (column, uses.list)
            if (target->kind == BLC_WRITES && column->kind == BLC_TAKES)
                BLC_TRY(tell(catalog,
                             (blc_news){BLC_NEWS_TRIGGER, table, target->name, .column = column->name.name}));
    return BLC_OK;
}

static blc_status tell_entry(blc_catalog *catalog, blc_entry *entry)
{
    if (entry->kind == BLC_ENTRY_TRIGGER)
        return tell_trigger(catalog, blc_trigger_table(entry), blc_text_bytes(entry->uses));
    if (entry->kind != BLC_ENTRY_TABLE)
        return BLC_OK;
    blc_facts facts = blc_catalog_facts(catalog, entry, blc_entry_name(entry));
    return tell_fields(catalog, blc_entry_name(entry), &facts.definition);
}

blc_status blc_catalog_watch(blc_catalog *catalog, blc_watcher watcher)
{
    catalog->watcher = watcher;
    for (const blc_slot *slot = catalog->store.slots; slot; slot = slot->hh.next) {
        for (blc_entry *entry = slot->entries; entry; entry = entry->twin) {
            BLC_TRY(tell_entry(catalog, entry));
            BLC_TRY(blc_catalog_settle(catalog));
        }
    }
    return BLC_OK;
}

bool blc_catalog_was_previewed(const blc_catalog *catalog)
{
    return catalog->previewed;
}

blc_status blc_catalog_tell_table(blc_catalog *catalog, const blc_table *table)
{
    for (size_t i = 0; catalog->watcher.hear && i < table->column_count; i++)
        if (table->columns[i].name)
            BLC_TRY(tell(catalog, (blc_news){BLC_NEWS_COLUMN,
                                             {table->database, table->name},
                                             .column = table->columns[i].name}));
    return BLC_OK;
}

static blc_status tell_heir(blc_catalog *catalog, blc_news_kind kind, blc_qualified table, blc_qualified heir)
{
    blc_facts facts = blc_catalog_facts(catalog, blc_catalog_find(catalog, blc_table_address(table)), table);
    BLC_TRY(tell(catalog, (blc_news){kind, table, .other = heir}));
    return tell_fields(catalog, heir, &facts.definition);
}

static blc_status tell_alteration(blc_catalog *catalog, blc_qualified table, const blc_alteration *alteration)
{
    blc_qualified other = alteration->new_name.name ? alteration->new_name
                          : alteration->other.name  ? alteration->other
                                                    : alteration->exchanged;
    if (other.name)
        BLC_TRY(tell_heir(catalog, BLC_NEWS_RENAMED_TABLE, table, other));
    BLC_EACH (change, alteration->columns) {
        const char *name = change->field.name;
        if (change->old_name && !blc_names_match(change->old_name, name))
            BLC_TRY(
                tell(catalog, (blc_news){BLC_NEWS_RENAMED_COLUMN, table, .column = change->old_name, name}));
        BLC_TRY(tell(catalog,
                     (blc_news){BLC_NEWS_COLUMN, alteration->new_name.name ? other : table, .column = name}));
    }
    return BLC_OK;
}

blc_status blc_catalog_tell_command(blc_catalog *catalog, blc_command *command, const blc_event *event)
{
    const blc_qualified *names = command->names.items;
    switch (catalog->watcher.hear ? command->verb : BLC_DO_NOTHING) {
    case BLC_CREATE_TABLE:
        if (event->flags & BLC_SERVER_WRITTEN || blc_statement_has_server_layout(event->data))
            BLC_TRY(tell(catalog, (blc_news){BLC_NEWS_QUERY_TABLE, .table = names[0]}));
        blc_command_read_body(command);
        return tell_fields(catalog, names[0], &command->definition);
    case BLC_CREATE_LIKE:
        return tell_heir(catalog, BLC_NEWS_COPIED_TABLE, names[1], names[0]);
    case BLC_ALTER_TABLE:
        return tell_alteration(catalog, names[0], &command->alteration);
    case BLC_RENAME_TABLES:
        for (size_t i = 0; i + 1 < command->names.count; i += 2)
            BLC_TRY(tell_heir(catalog, BLC_NEWS_RENAMED_TABLE, names[i], names[i + 1]));
        return BLC_OK;
    case BLC_CREATE_TRIGGER:
        return tell_trigger(catalog, names[1], blc_bytes_of(command->uses ? command->uses : ""));
    default:
        return BLC_OK;
    }
}

/* Giving row events the table that the catalog knows. */
#include "schema/catalog/match.h"
#include "schema/catalog/state.h"

/* A bound table, and how long it holds. */
typedef struct binding {
    blc_object object;
    blc_table *table;
    uint64_t generation; /* of the store, when it was last found to hold */
    uint64_t stamp;      /* of its slot */
} binding;

static void release_table(void *object)
{
    blc_release(((binding *)object)->table);
}

static uint64_t stamp_of(const blc_catalog *catalog, const blc_table *table)
{
    const blc_slot *slot =
        blc_store_slot(&catalog->store, blc_table_address((blc_qualified){table->database, table->name}));
    return slot ? slot->stamp : 0;
}

static bool holds(const blc_catalog *catalog, const binding *kept)
{
    return kept && kept->generation >= catalog->all_stamp && kept->stamp == stamp_of(catalog, kept->table);
}

/* Keeps `table`, of which it takes over the reference, in *memo. */
static bool remember(const blc_catalog *catalog, void **memo, blc_table *table)
{
    binding *made = table ? blc_object_new(sizeof *made, release_table) : NULL;
    if (!made) {
        blc_release(table);
        return false;
    }
    made->table = table;
    made->generation = catalog->store.generation;
    made->stamp = stamp_of(catalog, table);
    blc_release(*memo);
    *memo = made;
    return true;
}

typedef BLC_ARRAY(blc_reference) references;

static const char *copy_text(blc_catalog *catalog, blc_table *table, const char *text)
{
    const char *copy = blc_object_copy(table, blc_bytes_of(text));
    catalog->space.out_of_memory |= !copy;
    return copy;
}

/* A foreign key whose columns the table lacks, as after DDL with the checks off, has no effect. */
static void add_reference(blc_catalog *catalog, blc_table *table, blc_qualified child,
                          const blc_foreign_key *foreign, references *found)
{
    size_t count = foreign->columns.count;
    bool by_key = foreign->parent_columns.count == 0;
    if (count != (by_key ? table->key_count : foreign->parent_columns.count))
        return;
    uint16_t *columns = blc_object_allocate(table, count, sizeof *columns);
    const char **child_columns = blc_object_allocate(table, count, sizeof *child_columns);
    catalog->space.out_of_memory |= !columns || !child_columns;
    for (size_t i = 0; columns && child_columns && i < count; i++) {
        size_t index =
            by_key ? table->key[i] : blc_table_column_index(table, foreign->parent_columns.items[i]);
        if (index == table->column_count)
            return;
        columns[i] = (uint16_t)index;
        child_columns[i] = copy_text(catalog, table, foreign->columns.items[i]);
    }
    blc_reference reference = {copy_text(catalog, table, child.database),
                               copy_text(catalog, table, child.name),
                               child_columns,
                               columns,
                               count,
                               foreign->on_delete,
                               foreign->on_update};
    BLC_APPEND(&catalog->space, *found, reference);
}

static bool add_dependents(blc_catalog *catalog, blc_table *table)
{
    blc_qualified name = {table->database, table->name};
    blc_entries triggers = blc_catalog_triggers(catalog, name);
    BLC_EACH (trigger, triggers)
        table->triggers |= (*trigger)->operations;
    references found = {0};
    blc_children children = blc_catalog_children(catalog, name);
    BLC_EACH (child, children)
        add_reference(catalog, table, child->name, child->key, &found);
    if (found.count == 0)
        return true;
    blc_reference *kept = blc_object_allocate(table, found.count, sizeof *kept);
    if (!kept)
        return false;
    table->references = memcpy(kept, found.items, found.count * sizeof *kept);
    table->reference_count = found.count;
    return true;
}

static blc_facts current_facts(blc_catalog *catalog, const blc_entry *entry, blc_qualified name)
{
    blc_facts facts = blc_catalog_facts(catalog, entry, name);
    if (entry && facts.knowledge != BLC_ABSENT && blc_entry_in_doubt(catalog, entry)) {
        facts.knowledge = BLC_UNKNOWN;
        facts.why = "the dump may have been made after DDL on it that comes later in the log";
    }
    return facts;
}

/* Schemas that 1.0 saved do not have the attribute. It is all but always on a number in the key. */
static void suspect_auto_increment(blc_table *table)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].auto_increment)
            return;
    for (size_t i = 0; i < table->key_count; i++) {
        blc_column *column = &table->columns[table->key[i]];
        if (column->type == BLC_COLUMN_INTEGER) {
            column->auto_increment = true;
            return;
        }
    }
}

/* Completes `table`, a copy of a map or an outline, which fits the facts if they are known. With a `model`,
 * its columns are complete already. */
static bool complete(blc_catalog *catalog, blc_table *table, blc_entry *entry, const blc_facts *facts,
                     const blc_table *model)
{
    table->versioned |= facts->definition.versioned;
    table->sequence |= facts->definition.sequence;
    table->non_transactional = !blc_definition_is_transactional(&facts->definition);
    BLC_EACH (foreign, facts->definition.foreign_keys)
        table->refers_elsewhere |=
            foreign->parent.database[0] && strcmp(foreign->parent.database, table->database) != 0;
    if (facts->knowledge == BLC_KNOWN) {
        /* A script checks the columns of a table from a dump, and that also settles a doubt about case. */
        table->origin = facts->other_case ? BLC_NAMES_FROM_DUMP : facts->origin;
        table->why_unknown = NULL;
        if (entry->dump && facts->origin == BLC_NAMES_FROM_DUMP && !catalog->previewing)
            entry->dump->lent = entry->lent = true;
        if (model)
            table->zone_dependent = model->zone_dependent;
        else if (!blc_definition_inform(&catalog->space, &facts->definition, table))
            return false;
        else if (catalog->restored)
            suspect_auto_increment(table);
        return add_dependents(catalog, table);
    }
    for (blc_column *column = table->columns; column < table->columns + table->column_count; column++)
        column->self_updating = column->type == BLC_COLUMN_TIMESTAMP || column->type == BLC_COLUMN_DATETIME;
    if (table->origin == BLC_NAMES_UNKNOWN && facts->why)
        table->why_unknown = copy_text(catalog, table, facts->why);
    return add_dependents(catalog, table);
}

/* A server that ignores the case of names logs them in lower case. */
static void learn_from_map(blc_catalog *catalog, blc_qualified name)
{
    static const char capitals[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    if (strpbrk(name.database, capitals) || strpbrk(name.name, capitals))
        blc_catalog_heed_case(catalog);
}

/* A table that has the same definition and the same map, or NULL. */
static blc_table *find_model(const blc_facts *facts, const blc_table *map)
{
    blc_table *model =
        facts->knowledge == BLC_KNOWN && facts->parsed && !map->why_unknown ? facts->parsed->informed : NULL;
    return model && map->map.size > 0 && model->mariadb == map->mariadb &&
                   blc_bytes_equal(model->map, map->map)
               ? model
               : NULL;
}

static blc_table *bind_map(blc_catalog *catalog, const blc_table *map)
{
    blc_qualified name = {map->database, map->name};
    const char *misfit = NULL;
    blc_entry *entry = blc_catalog_find_for_map(catalog, map, &misfit);
    blc_facts facts = current_facts(catalog, entry, name);
    facts.why = misfit ? misfit : facts.why;
    blc_table *model = find_model(&facts, map);
    if (facts.knowledge == BLC_KNOWN &&
        !model && /* rows from ### lines may already have been found not to fit */
        (facts.why = map->why_unknown ? map->why_unknown
                                      : blc_definition_misfit(&catalog->space, &facts.definition, map)))
        facts.knowledge = BLC_UNKNOWN;
    blc_table *table = model ? blc_table_like(map, model) : blc_table_copy(map);
    if (!table || !complete(catalog, table, entry, &facts, model)) {
        blc_release(table);
        return NULL;
    }
    if (facts.knowledge == BLC_KNOWN && facts.parsed && !model) {
        blc_release(facts.parsed->informed);
        facts.parsed->informed = blc_retain(table);
    }
    return table;
}

BLC_OUTLINE blc_status bind_afresh(blc_catalog *catalog, blc_event *event)
{
    blc_table *map = event->table;
    blc_qualified name = {map->database, map->name};
    if (map->origin >= BLC_NAMES_FROM_DUMP)
        return BLC_OK; /* blc_catalog_describe made it */
    void **memo = &map->memos[BLC_MEMO_CATALOG];
    binding *bound = *memo;
    if (!bound)
        learn_from_map(catalog, name);
    if (!holds(catalog, bound)) {
        catalog->space.out_of_memory |= !remember(catalog, memo, bind_map(catalog, map));
        BLC_TRY(blc_catalog_settle(catalog));
        if (map->origin == BLC_NAMES_UNKNOWN)
            BLC_TRY(blc_catalog_check_claim(catalog, name, event));
        BLC_TRY(blc_catalog_tell_table(catalog, ((binding *)*memo)->table));
    }
    bound = *memo;
    bound->generation = catalog->store.generation;
    event->table = bound->table;
    return BLC_OK;
}

blc_status blc_catalog_bind(blc_catalog *catalog, blc_event *event)
{
    const binding *bound = event->table->memos[BLC_MEMO_CATALOG];
    if (BLC_UNLIKELY(!bound || bound->generation != catalog->store.generation))
        return bind_afresh(catalog, event);
    event->table = bound->table;
    return BLC_OK;
}

static bool describes(const blc_catalog *catalog, const binding *kept, blc_qualified name, bool mariadb)
{
    return holds(catalog, kept) && kept->table->mariadb == mariadb &&
           blc_qualified_equal(name, (blc_qualified){kept->table->database, kept->table->name});
}

/* Leaves the description with the entry, or none if the table is not known. */
static void describe_entry(blc_catalog *catalog, blc_entry *entry, blc_qualified name, bool mariadb)
{
    blc_release(entry->description);
    entry->description = NULL;
    blc_facts facts = current_facts(catalog, entry, name);
    if (facts.knowledge != BLC_KNOWN)
        return;
    blc_table *table = blc_definition_outline(&facts.definition, blc_bytes_of(name.database),
                                              blc_bytes_of(name.name), mariadb);
    if (table && table->why_unknown) {
        blc_release(table);
        return;
    }
    bool completed = table && complete(catalog, table, entry, &facts, NULL);
    bool kept = remember(catalog, &entry->description, table);
    catalog->space.out_of_memory |= !completed || !kept;
}

const uint64_t *blc_catalog_generation(const blc_catalog *catalog)
{
    return &catalog->store.generation;
}

blc_status blc_catalog_describe(blc_catalog *catalog, const blc_event *at, blc_bytes database, blc_bytes name,
                                blc_table **table)
{
    char database_text[BLC_NAME_SIZE], name_text[BLC_NAME_SIZE];
    *table = NULL;
    if (database.size >= BLC_NAME_SIZE || name.size >= BLC_NAME_SIZE)
        return BLC_OK;
    *blc_put_bytes(database_text, database) = '\0';
    *blc_put_bytes(name_text, name) = '\0';
    blc_qualified spelt = {database_text, name_text};
    learn_from_map(catalog, spelt);
    blc_entry *entry = blc_catalog_find(catalog, blc_table_address(spelt));
    if (entry && !describes(catalog, entry->description, spelt, at->log->mariadb))
        describe_entry(catalog, entry, spelt, at->log->mariadb);
    BLC_TRY(blc_catalog_settle(catalog));
    if (entry && entry->description)
        *table = blc_retain(((binding *)entry->description)->table);
    return BLC_OK;
}

#include "schema/catalog/reach.h"

#include "schema/catalog/state.h"

enum { INSERTS = 1 << BLC_OP_INSERT, UPDATES = 1 << BLC_OP_UPDATE, DELETES = 1 << BLC_OP_DELETE };

typedef struct step {
    blc_use use;
    unsigned operations;
    const char *way; /* NULL at the start */
    blc_qualified through;
    const blc_name_list *columns; /* that a foreign key changes; NULL if no foreign key leads here */
} step;

/* An entry is followed once for each thing that is done with it, which ends every cycle. */
typedef struct followed {
    UT_hash_handle hh;
    struct followed_key {
        const blc_entry *entry;
        uint64_t how;
    } key;
} followed;

typedef struct search {
    blc_catalog *catalog;
    const blc_access *access;
    blc_status (*visit)(void *context, const blc_reached *reached);
    void *context;
    BLC_ARRAY(step) steps;
    followed *followed;
} search;

static bool is_new(search *self, const blc_entry *entry, uint64_t how)
{
    struct followed_key key = {entry, how};
    followed *item;
    HASH_FIND(hh, self->followed, &key, sizeof key, item);
    if (item || !(item = blc_workspace_allocate(&self->catalog->space, 1, sizeof *item)))
        return false;
    item->key = key;
    HASH_ADD(hh, self->followed, key, sizeof key, item);
    self->catalog->space.out_of_memory |= !BLC_HASH_ADDED(item);
    return BLC_HASH_ADDED(item);
}

static const blc_entry *find_program(blc_catalog *catalog, blc_entry_kind kind, blc_qualified name)
{
    const blc_entry *entry = blc_catalog_find(catalog, (blc_address){kind, name, 0});
    return entry || !blc_catalog_floats_into(catalog, name.database)
               ? entry
               : blc_catalog_find(catalog, (blc_address){kind, {"", name.name}, 0});
}

/* What is done to a view is done to the tables that it reads. Other bodies pass on only their own changes. */
static blc_status follow_body(search *self, const blc_entry *entry, const step *from)
{
    static const char *const ways[] = {[BLC_ENTRY_TRIGGER] = "the trigger",
                                       [BLC_ENTRY_VIEW] = "the view",
                                       [BLC_ENTRY_FUNCTION] = "the function",
                                       [BLC_ENTRY_PROCEDURE] = "the procedure"};
    if (!entry || !is_new(self, entry, from->operations))
        return BLC_OK;
    step next = {.way = ways[entry->kind], .through = {from->use.name.database, blc_entry_name(entry).name}};
    if (!entry->uses)
        return self->visit(self->context,
                           &(blc_reached){{"", NULL}, INSERTS | UPDATES | DELETES, next.way, next.through});
    blc_uses uses = blc_uses_parse(&self->catalog->space, blc_text_bytes(entry->uses), next.through.database);
    BLC_EACH (use, uses.list) {
        bool is_base = use->kind == BLC_READS && entry->kind == BLC_ENTRY_VIEW;
        next.use = *use;
        next.operations = is_base ? from->operations : use->kind == BLC_WRITES ? uses.operations : 0;
        if (is_base || (use->kind != BLC_READS && use->kind != BLC_TAKES))
            BLC_APPEND(&self->catalog->space, self->steps, next);
    }
    return BLC_OK;
}

static bool changes_column(const search *self, const step *at, const char *column)
{
    if (!at->columns)
        return at->way || !self->access->changes || self->access->changes(self->access->context, column);
    BLC_EACH (changed, *at->columns)
        if (blc_names_match(*changed, column))
            return true;
    return false;
}

/* What a foreign key does to its own table. */
static unsigned effect_of(const search *self, const step *at, const blc_foreign_key *foreign)
{
    unsigned effect = 0;
    if (at->operations & DELETES && foreign->on_delete != BLC_ON_RESTRICT)
        effect = foreign->on_delete == BLC_ON_CASCADE ? DELETES : UPDATES;
    if (!(at->operations & UPDATES) || foreign->on_update == BLC_ON_RESTRICT)
        return effect;
    bool moved = foreign->parent_columns.count == 0;
    BLC_EACH (column, foreign->parent_columns)
        moved = moved || changes_column(self, at, *column);
    return moved ? effect | UPDATES : effect;
}

static void follow_keys(search *self, const step *at)
{
    blc_catalog *catalog = self->catalog;
    blc_children children = blc_catalog_children(catalog, at->use.name);
    BLC_EACH (child, children) {
        unsigned effect = effect_of(self, at, child->key);
        if (effect != 0 && is_new(self, child->entry, effect | (uint64_t)child->key_index << 8))
            BLC_APPEND(&catalog->space, self->steps,
                       ((step){{BLC_WRITES, child->name},
                               effect,
                               "a foreign key to",
                               at->use.name,
                               &child->key->columns}));
    }
}

static blc_status take_step(search *self, step at)
{
    blc_catalog *catalog = self->catalog;
    blc_qualified name = at.use.name;
    if (at.use.kind == BLC_CALLS || at.use.kind == BLC_RUNS)
        return follow_body(
            self,
            find_program(catalog, at.use.kind == BLC_CALLS ? BLC_ENTRY_FUNCTION : BLC_ENTRY_PROCEDURE, name),
            &at);
    const blc_entry *view = find_program(catalog, BLC_ENTRY_VIEW, name);
    if (view)
        return follow_body(self, view, &at);
    if (at.way)
        BLC_TRY(self->visit(self->context, &(blc_reached){name, at.operations, at.way, at.through}));
    if (self->access->fires_triggers && !at.columns) { /* a cascade fires none */
        blc_entries triggers = blc_catalog_triggers(catalog, name);
        BLC_EACH (trigger, triggers)
            if ((*trigger)->operations & at.operations)
                BLC_TRY(follow_body(self, *trigger, &at));
    }
    if (self->access->cascades && at.operations & (UPDATES | DELETES))
        follow_keys(self, &at);
    return BLC_OK;
}

static blc_status take_steps(search *self)
{
    blc_status status = BLC_OK;
    for (size_t i = 0; status == BLC_OK && i < self->steps.count; i++)
        status = take_step(self, self->steps.items[i]);
    HASH_CLEAR(hh, self->followed);
    return status;
}

static blc_status conclude(blc_catalog *catalog, blc_status status)
{
    BLC_TRY(blc_catalog_settle(catalog));
    return status;
}

blc_status blc_catalog_reach(blc_catalog *catalog, const blc_access *access,
                             blc_status (*visit)(void *context, const blc_reached *reached), void *context)
{
    search self = {.catalog = catalog, .access = access, .visit = visit, .context = context};
    BLC_APPEND(&catalog->space, self.steps, ((step){.use = access->use, .operations = access->operations}));
    return conclude(catalog, take_steps(&self));
}

bool blc_catalog_has_temporaries(const blc_catalog *catalog)
{
    return catalog->store.temporary_count > 0;
}

blc_status blc_catalog_has_temporary(blc_catalog *catalog, const blc_event *statement, blc_qualified name,
                                     bool *has)
{
    *has = blc_catalog_find(catalog,
                            (blc_address){BLC_ENTRY_TEMPORARY, name, blc_session_number(statement)}) != NULL;
    return blc_catalog_settle(catalog);
}

blc_status blc_catalog_has(blc_catalog *catalog, const blc_event *statement, blc_qualified name, bool *has)
{
    const blc_entry *table = blc_catalog_find(catalog, blc_table_address(name));
    *has = (table && table->knowledge != BLC_ABSENT) || find_program(catalog, BLC_ENTRY_VIEW, name);
    return *has ? blc_catalog_settle(catalog) : blc_catalog_has_temporary(catalog, statement, name, has);
}

bool blc_catalog_is_flat(const blc_catalog *catalog)
{
    return !catalog->has_dependents;
}

typedef struct listing {
    blc_workspace *space;
    blc_status (*wanted)(void *context, blc_qualified table, bool *holds);
    void *context;
    BLC_ARRAY(blc_qualified) tables;
    size_t more;
} listing;

/* A message has room for no more. */
enum { MOST_LISTED = 40 };

static blc_status list_table(void *context, const blc_reached *reached)
{
    listing *self = context;
    bool holds = true;
    BLC_EACH (listed, self->tables)
        holds = holds && !blc_qualified_equal(*listed, reached->table);
    if (holds && self->wanted)
        BLC_TRY(self->wanted(self->context, reached->table, &holds));
    if (holds && self->tables.count < MOST_LISTED)
        BLC_APPEND(self->space, self->tables, reached->table);
    else
        self->more += holds;
    return BLC_OK;
}

/* The first steps are those of the table as it was bound, since the catalog may be further on by now. */
blc_status blc_catalog_list_cascades(blc_catalog *catalog, const blc_table *table, blc_operation operation,
                                     blc_status (*wanted)(void *context, blc_qualified table, bool *holds),
                                     void *context, blc_buffer *out)
{
    listing found = {.space = &catalog->space, .wanted = wanted, .context = context};
    search self = {.catalog = catalog,
                   .access = &(blc_access){.cascades = true},
                   .visit = list_table,
                   .context = &found};
    for (size_t i = 0; i < table->reference_count; i++) {
        const blc_reference *key = &table->references[i];
        blc_reference_action action = operation == BLC_OP_DELETE ? key->on_delete : key->on_update;
        blc_name_list *columns = blc_workspace_allocate(found.space, 1, sizeof *columns);
        if (action == BLC_ON_RESTRICT || !columns)
            continue;
        *columns = (blc_name_list){key->child_columns, key->column_count, key->column_count};
        unsigned effect = operation == BLC_OP_DELETE && action == BLC_ON_CASCADE ? DELETES : UPDATES;
        BLC_APPEND(found.space, self.steps,
                   ((step){{BLC_WRITES, {key->database, key->table}}, effect, "", {"", ""}, columns}));
    }
    blc_status status = take_steps(&self);
    for (size_t i = 0; i < found.tables.count; i++)
        blc_buffer_printf(out, "%s%s.%s",
                          i == 0                                    ? ""
                          : i + 1 < found.tables.count + found.more ? ", "
                                                                    : " and ",
                          found.tables.items[i].database, found.tables.items[i].name);
    if (found.more > 0)
        blc_buffer_printf(out, " and up to %zu more", found.more);
    return conclude(catalog, status == BLC_OK ? blc_buffer_status(out, catalog->report) : status);
}

/* Carrying out DDL on the catalog.
 *
 * A table is absent, unknown or known. Each verb works out the facts that follow from the old ones:
 *
 *   statement                     absent      unknown     known
 *   CREATE                        known       known       known
 *   CREATE IF NOT EXISTS          known (1)   known (1)   stays
 *   LIKE or RENAME: new name      unknown     unknown     known       by the state of the old name
 *   ALTER                         absent (2)  unknown     known
 *   DROP, or RENAME: old name     absent      absent      absent
 *   failed, or not understood     unknown     unknown     unknown
 *
 *   (1) It may have changed nothing, so it is trusted like a dump. A table that is unknown for a reason
 * stays. (2) Unknown, if it tells of an engine or a foreign key, which are kept for such tables too.
 *
 * `record` then weighs those facts against a dump that may be later than the statement. */
#include "base/cursor.h"
#include "base/utf8.h"
#include "schema/catalog/state.h"

#define EITHER_SIDE "the dump may have been made either before or after DDL on it"

static blc_workspace *space_of(const blc_ddl_change *change)
{
    return &change->catalog->space;
}

static blc_phase phase_of(const blc_ddl_change *change, const blc_entry *entry)
{
    return entry && !change->dump ? blc_entry_phase(entry) : BLC_AFTER_DUMP;
}

static blc_address address_of(const blc_ddl_change *change, blc_qualified name)
{
    return change->command.head.temporary ? (blc_address){BLC_ENTRY_TEMPORARY, name, change->session}
                                          : blc_table_address(name);
}

/* A temporary table hides a real one of its name from its own session. */
static blc_address resolve(const blc_ddl_change *change, blc_qualified name)
{
    blc_address temporary = {BLC_ENTRY_TEMPORARY, name, change->session};
    return change->catalog->store.temporary_count > 0 && blc_catalog_find(change->catalog, temporary)
               ? temporary
               : blc_table_address(name);
}

/* Notes that the statement changes what a dump, which may be later, says about the entry. */
static void overtake(blc_ddl_change *change, blc_entry *entry)
{
    if (phase_of(change, entry) == BLC_AFTER_DUMP)
        return;
    if (entry->lent && entry->last_doubt < change->catalog->statement_number)
        change->too_late = entry;
    blc_store_touch(&change->catalog->store, entry);
}

typedef enum account { BY_LOG, BY_DUMP, BY_NEITHER } account;

/* Around a dump there are two accounts of a table after a statement: the dump is older, and `facts` follow
 * from it, or the dump shows the result. The table is known if only one of them holds up, or both agree. */
static account weigh(blc_phase phase, const blc_facts *facts, const blc_definition *dumped,
                     const blc_alteration *alteration)
{
    if (phase == BLC_BEFORE_DUMP)
        return BY_DUMP;
    if (alteration && !blc_alteration_could_give(alteration, dumped))
        return BY_LOG;
    if (facts->contradicted ||
        (facts->knowledge == BLC_KNOWN && blc_definitions_agree(&facts->definition, dumped)))
        return BY_DUMP;
    return BY_NEITHER;
}

static void reconcile(const blc_ddl_change *change, const blc_entry *entry, blc_facts *facts,
                      const blc_alteration *alteration)
{
    blc_phase phase = phase_of(change, entry);
    bool needs_no_dump = facts->knowledge == BLC_ABSENT ||
                         (facts->knowledge == BLC_KNOWN && facts->origin == BLC_NAMES_FROM_LOG);
    if (phase == BLC_AFTER_DUMP || !entry->dumped || needs_no_dump)
        return;
    blc_definition dumped =
        blc_definition_parse(space_of(change), blc_text_bytes(entry->dumped), entry->names);
    account trusted = weigh(phase, facts, &dumped, alteration);
    if (trusted == BY_DUMP)
        *facts = (blc_facts){BLC_KNOWN, dumped, .origin = BLC_NAMES_FROM_DUMP};
    else if (trusted == BY_NEITHER)
        blc_facts_forget(facts, EITHER_SIDE);
}

/* `alteration` is what led to the facts, or NULL. */
static void record(blc_ddl_change *change, blc_address address, blc_facts facts,
                   const blc_alteration *alteration)
{
    blc_catalog *catalog = change->catalog;
    blc_entry *entry = change->dump ? NULL : blc_catalog_find(catalog, address);
    if (!entry && !(entry = blc_store_claim(&catalog->store, address)))
        return;
    overtake(change, entry);
    reconcile(change, entry, &facts, alteration);
    facts.other_case |= !blc_qualified_equal(blc_entry_name(entry), address.name);
    if (change->dump) {
        entry->dump = NULL;
        catalog->has_floating |= !*address.name.database;
        if (entry->twin)
            blc_catalog_heed_case(catalog);
    }
    blc_catalog_put(catalog, entry, &facts);
    if (change->dump && facts.knowledge != BLC_ABSENT && change->origin == BLC_NAMES_FROM_DUMP) {
        entry->dump = change->dump;
        blc_store_set_text(&catalog->store, &entry->dumped,
                           blc_text_bytes(facts.knowledge == BLC_KNOWN ? entry->text : NULL));
    }
}

static void remove_table(blc_ddl_change *change, blc_address address)
{
    blc_catalog *catalog = change->catalog;
    if (change->dump ? blc_store_find(&catalog->store, address) : blc_catalog_find(catalog, address))
        record(change, address, (blc_facts){.knowledge = BLC_ABSENT}, NULL);
}

static void drop_table(blc_ddl_change *change, blc_address address)
{
    if (address.kind == BLC_ENTRY_TABLE)
        blc_change_drop_triggers(change, address.name);
    remove_table(change, address);
}

/* What a table of another name may take over from this one. */
static blc_facts facts_to_pass_on(blc_ddl_change *change, blc_address address)
{
    blc_entry *entry = blc_catalog_find(change->catalog, address);
    blc_facts facts = blc_catalog_facts(change->catalog, entry, address.name);
    if (facts.knowledge == BLC_ABSENT) {
        /* A dump without the table is no older than the statement that took it away. */
        return (blc_facts){.knowledge = BLC_UNKNOWN, .contradicted = true};
    }
    if (facts.origin != BLC_NAMES_FROM_LOG &&
        (phase_of(change, entry) == BLC_BEFORE_DUMP || blc_entry_in_doubt(change->catalog, entry)))
        blc_facts_forget(&facts, "it comes from a table that was changed again before the dump was made");
    return facts;
}

static blc_facts facts_of_copy(blc_ddl_change *change, blc_qualified model)
{
    blc_address address = resolve(change, model);
    blc_facts facts = facts_to_pass_on(change, address);
    blc_entry *entry = blc_catalog_find(change->catalog, address);
    if (entry && !change->dump && facts.knowledge == BLC_KNOWN && facts.origin != BLC_NAMES_FROM_LOG)
        entry->lent = true;
    facts.definition.foreign_keys.count = 0;
    return facts;
}

/* A name that is free, although another spelling of it is taken, shows that case matters. */
static void learn_from_new_name(blc_ddl_change *change, blc_address address)
{
    const blc_entry *entry = change->dump ? NULL : blc_catalog_find(change->catalog, address);
    if (entry && entry->knowledge == BLC_KNOWN && !entry->other_case &&
        (entry->origin == BLC_NAMES_FROM_LOG || blc_entry_phase(entry) == BLC_AFTER_DUMP) &&
        !blc_qualified_equal(blc_entry_name(entry), address.name))
        blc_catalog_heed_case(change->catalog);
}

static void create_table(blc_ddl_change *change)
{
    const blc_command *command = &change->command;
    blc_catalog *catalog = change->catalog;
    blc_qualified name = command->names.items[0];
    blc_address address = address_of(change, name);
    bool may_exist = command->head.conditional && !change->dump;
    if (may_exist) {
        const blc_entry *entry = blc_catalog_find(catalog, address);
        if (entry && (entry->knowledge == BLC_KNOWN || entry->why))
            return;
        may_exist =
            (entry && entry->knowledge == BLC_UNKNOWN) || !blc_catalog_knows_all_of(catalog, name.database);
    } else if (!command->head.replaces) {
        learn_from_new_name(change, address);
    }
    blc_facts facts = command->verb == BLC_CREATE_LIKE ? facts_of_copy(change, command->names.items[1])
                                                       : blc_derive_created(change, name);
    if (may_exist)
        facts.origin = BLC_NAMES_FROM_DUMP;
    else if (!command->head.temporary)
        blc_change_drop_triggers(change, name);
    record(change, address, facts, NULL);
}

/* The foreign keys that the server named after the table are renamed with it. */
static void rename_foreign_keys(blc_workspace *space, blc_definition *table, const char *from, const char *to)
{
    BLC_EACH (foreign, table->foreign_keys) {
        blc_cursor name = blc_cursor_over(blc_bytes_of(foreign->name ? foreign->name : ""));
        if (blc_cursor_accept(&name, blc_bytes_of(from)) && BLC_ACCEPT(&name, "_ibfk_"))
            foreign->name = blc_workspace_printf(space, "%.200s_ibfk_%.40s", to, (const char *)name.next);
    }
}

static void move_table(blc_ddl_change *change, blc_address from, blc_qualified to, blc_facts facts,
                       const blc_alteration *alteration)
{
    blc_address target = {from.kind, to, from.session};
    if (!blc_qualified_equal(from.name, to)) {
        remove_table(change, from);
        learn_from_new_name(change, target);
        rename_foreign_keys(space_of(change), &facts.definition, from.name.name, to.name);
    }
    record(change, target, facts, alteration);
    if (from.kind == BLC_ENTRY_TABLE)
        blc_change_move_dependents(change, from.name, to, alteration);
}

static void rename_tables(blc_ddl_change *change)
{
    const blc_command *command = &change->command;
    blc_catalog *catalog = change->catalog;
    for (size_t i = 0; i + 1 < command->names.count; i += 2) {
        blc_qualified from = command->names.items[i];
        if (blc_change_rename_view(change, from, command->names.items[i + 1]))
            continue;
        /* MySQL's RENAME TABLE does not see temporary tables. */
        blc_address source = change->ddl->tokenizer.mariadb ? resolve(change, from) : blc_table_address(from);
        const blc_entry *entry = blc_catalog_find(catalog, source);
        if (command->head.conditional && !entry && blc_catalog_knows_all_of(catalog, from.database))
            continue;
        blc_facts facts = facts_to_pass_on(change, source);
        /* Where tables trade names, a later dump has other tables under the same names. */
        if (command->names.count > 2 && facts.knowledge == BLC_KNOWN && facts.origin != BLC_NAMES_FROM_LOG &&
            phase_of(change, entry) == BLC_AROUND_DUMP) {
            for (size_t later = i + 3; later < command->names.count; later += 2)
                if (blc_catalog_means(catalog, command->names.items[later], from))
                    blc_facts_forget(&facts, EITHER_SIDE);
        }
        move_table(change, source, command->names.items[i + 1], facts, NULL);
    }
}

static bool changes_rows(const blc_ddl_change *change)
{
    return change->ddl->problem || blc_alteration_reshapes(&change->command.alteration);
}

/* A table and a partition that trade places have the same columns and keys. */
static void convert_partition(blc_ddl_change *change, blc_address partitioned)
{
    const blc_alteration *alteration = &change->command.alteration;
    blc_address other = blc_table_address(alteration->other);
    if (alteration->takes_other) {
        drop_table(change, other);
        return;
    }
    learn_from_new_name(change, other);
    record(change, other, facts_of_copy(change, partitioned.name), NULL);
}

static void alter_table(blc_ddl_change *change)
{
    const blc_alteration *alteration = &change->command.alteration;
    blc_catalog *catalog = change->catalog;
    blc_address address = resolve(change, change->command.names.items[0]);
    if (alteration->other.name) {
        convert_partition(change, address);
        return;
    }
    blc_qualified new_name = alteration->new_name.name ? alteration->new_name : address.name;
    blc_entry *entry = blc_catalog_find(catalog, address);
    blc_facts facts = alteration->new_name.name || !entry ? facts_to_pass_on(change, address)
                                                          : blc_catalog_facts(catalog, entry, address.name);
    blc_phase phase = facts.origin == BLC_NAMES_FROM_LOG ? BLC_AFTER_DUMP : phase_of(change, entry);
    bool reshapes = changes_rows(change);
    if (facts.knowledge == BLC_ABSENT)
        facts = (blc_facts){.knowledge = BLC_UNKNOWN, .contradicted = true};
    blc_derive_altered(change, address.name, &facts, phase == BLC_AROUND_DUMP);

    if (!entry && !alteration->new_name.name && facts.definition.foreign_keys.count == 0 &&
        !facts.definition.engine && !facts.definition.versioned)
        blc_change_move_dependents(change, address.name, new_name, alteration);
    else if (reshapes || phase == BLC_AFTER_DUMP)
        move_table(change, address, new_name, facts,
                   change->ddl->problem && !facts.contradicted ? NULL : alteration);
    else if (phase == BLC_AROUND_DUMP && !change->ddl->problem)
        blc_catalog_put(catalog, entry, &facts); /* else the dump has it already */
}

static blc_entries tables_of(const blc_ddl_change *change, const char *database)
{
    blc_entries tables =
        blc_catalog_referrers(change->catalog, blc_database_address(database), BLC_ENTRY_TABLE);
    size_t kept = 0;
    BLC_EACH (table, tables)
        if (!(change->catalog->case_matters || change->dump) || strcmp((*table)->names, database) == 0)
            tables.items[kept++] = *table;
    tables.count = kept;
    return tables;
}

static blc_qualified copy_name(const blc_ddl_change *change, const blc_entry *entry)
{
    blc_qualified name = blc_entry_name(entry);
    return (blc_qualified){blc_workspace_copy(space_of(change), blc_bytes_of(name.database)),
                           blc_workspace_copy(space_of(change), blc_bytes_of(name.name))};
}

/* Another spelling may be the same database, and is no longer known. */
static void forget_other_spellings(const blc_ddl_change *change, const blc_entry *database)
{
    for (blc_entry *twin = database->slot->entries; twin && !change->catalog->case_matters;
         twin = twin->twin) {
        if (twin != database && !change->dump) {
            twin->knowledge = BLC_UNKNOWN;
            twin->charset = NULL;
        }
    }
}

static bool empties_database(const blc_command *command)
{
    return command->verb == BLC_DROP_DATABASE || command->head.replaces;
}

static void change_database(blc_ddl_change *change)
{
    const blc_command *command = &change->command;
    const char *name = command->names.items[0].database;
    blc_charset_choice choice = command->definition.charset;
    blc_entry *entry = blc_store_claim(&change->catalog->store, blc_database_address(name));
    if (!entry || (command->verb == BLC_ALTER_DATABASE && !choice.given))
        return;
    bool was_dropped = entry->knowledge == BLC_ABSENT && entry->complete;
    if (command->verb == BLC_CREATE_DATABASE && command->head.conditional && !change->dump && !was_dropped)
        return;
    if (empties_database(command)) {
        blc_entries tables = tables_of(change, name);
        BLC_EACH (table, tables)
            drop_table(change, blc_table_address(copy_name(change, *table)));
        blc_change_drop_programs_of(change, name);
    }
    overtake(change, entry);
    entry->charset = choice.given && !choice.is_default ? choice.charset : change->server_charset;
    entry->knowledge = command->verb == BLC_DROP_DATABASE ? BLC_ABSENT : BLC_KNOWN;
    entry->origin = (uint8_t)change->origin;
    if (command->verb != BLC_ALTER_DATABASE) {
        entry->complete = true;
        if (change->dump)
            entry->dump = change->origin == BLC_NAMES_FROM_DUMP ? change->dump : NULL;
    }
    forget_other_spellings(change, entry);
}

static void forget_table(blc_ddl_change *change, blc_qualified name, const char *why)
{
    blc_address address = blc_table_address(name);
    blc_facts facts = blc_catalog_facts(change->catalog, blc_catalog_find(change->catalog, address), name);
    blc_facts_forget(&facts, why);
    record(change, address, facts, NULL);
}

/* The statement changed some table whose name is not ASCII. */
static void forget_foreign_names(blc_ddl_change *change)
{
    blc_entries tables = {0};
    for (const blc_slot *slot = change->catalog->store.slots; slot; slot = slot->hh.next) {
        for (blc_entry *entry = slot->entries; entry; entry = entry->twin) {
            entry->complete = false;
            if (entry->kind == BLC_ENTRY_TABLE && entry->knowledge == BLC_KNOWN &&
                !blc_is_ascii((blc_bytes){(const uint8_t *)slot->key, slot->hh.keylen}))
                BLC_APPEND(space_of(change), tables, entry);
        }
    }
    BLC_EACH (table, tables)
        forget_table(change, copy_name(change, *table), "DDL named a table in a way that could not be read");
}

static void drop_tables(blc_ddl_change *change)
{
    /* A server logs the temporary tables of a DROP in a statement of their own. */
    BLC_EACH (name, change->command.names)
        drop_table(change, address_of(change, *name));
}

/* The real tables whose definitions the statement changes. */
static blc_qualified_list changed_tables(const blc_ddl_change *change)
{
    const blc_command *command = &change->command;
    const blc_qualified others[] = {command->alteration.new_name, command->alteration.other};
    blc_qualified_list tables = {0};
    if (command->verb < BLC_CREATE_TABLE || command->verb > BLC_DROP_TABLES || command->head.temporary)
        return tables;
    for (size_t i = 0; i < (command->verb == BLC_CREATE_LIKE ? 1 : command->names.count); i++)
        BLC_APPEND(space_of(change), tables, command->names.items[i]);
    for (size_t i = 0; i < BLC_COUNT(others); i++)
        if (others[i].name)
            BLC_APPEND(space_of(change), tables, others[i]);
    return tables;
}

static void apply_in_part(blc_ddl_change *change)
{
    const char *why = change->failed ? "DDL on it failed part of the way" : "DDL on it could not be read";
    blc_qualified_list tables = changed_tables(change);
    BLC_EACH (name, tables)
        if (*name->name)
            forget_table(change, *name, why);
    if (change->ddl->lost_table && !change->dump &&
        !blc_is_ascii(blc_bytes_between(change->ddl->tokenizer.start, change->ddl->tokenizer.end)))
        forget_foreign_names(change);
}

void blc_change_apply(blc_ddl_change *change)
{
    static void (*const transitions[])(blc_ddl_change *) = {
        [BLC_CREATE_TABLE] = create_table,
        [BLC_CREATE_LIKE] = create_table,
        [BLC_ALTER_TABLE] = alter_table,
        [BLC_RENAME_TABLES] = rename_tables,
        [BLC_DROP_TABLES] = drop_tables,
        [BLC_CREATE_DATABASE] = change_database,
        [BLC_ALTER_DATABASE] = change_database,
        [BLC_DROP_DATABASE] = change_database,
        [BLC_CREATE_TRIGGER] = blc_change_create_trigger,
        [BLC_DROP_TRIGGER] = blc_change_drop_trigger,
        [BLC_CREATE_PROGRAM] = blc_change_programs,
        [BLC_DROP_PROGRAMS] = blc_change_programs,
    };
    /* Only a name that is not ASCII can be unreadable, as that of a foreign key's parent may be. */
    if (change->command.unread &&
        !blc_is_ascii(blc_bytes_between(change->ddl->tokenizer.start, change->ddl->tokenizer.end)) &&
        !blc_recall(change, NULL))
        blc_command_read_body(&change->command);
    if (change->failed || change->ddl->lost_table)
        apply_in_part(change);
    else if (change->command.verb != BLC_DO_NOTHING)
        transitions[change->command.verb](change);
}

static void doubt(const blc_ddl_change *change, blc_entry *entry)
{
    if (entry && blc_entry_phase(entry) != BLC_AFTER_DUMP) {
        entry->last_doubt = change->catalog->statement_number;
        blc_store_touch(&change->catalog->store, entry);
    }
}

static void doubt_database(const blc_ddl_change *change, const char *database)
{
    doubt(change, blc_store_find(&change->catalog->store, blc_database_address(database)));
    for (int floating = 0; floating < 2 && empties_database(&change->command); floating++) {
        blc_entries tables = tables_of(change, floating ? "" : database);
        BLC_EACH (table, tables)
            doubt(change, *table);
    }
}

void blc_change_foresee(blc_ddl_change *change)
{
    const blc_command *command = &change->command;
    if ((command->head.conditional && command->head.verb == BLC_HEAD_CREATE &&
         command->verb != BLC_ALTER_TABLE) ||
        (command->verb == BLC_ALTER_TABLE && !changes_rows(change)) ||
        (command->verb == BLC_ALTER_DATABASE && !command->definition.charset.given))
        return;
    if (command->verb >= BLC_CREATE_DATABASE && command->verb <= BLC_DROP_DATABASE)
        doubt_database(change, command->names.items[0].database);
    blc_qualified_list tables = changed_tables(change);
    /* A partitioned table keeps its columns when a partition comes or goes. */
    for (size_t i = command->alteration.other.name != NULL; i < tables.count; i++)
        doubt(change, blc_catalog_find(change->catalog, blc_table_address(tables.items[i])));
}

/* The definition that a CREATE TABLE or an ALTER TABLE gives.
 *
 * A log that is mostly DDL repeats itself: the same statement comes for each tenant, shard or day. So what
 * the latest ones gave is remembered, whatever their tables were called. */
#include "base/checksum.h"
#include "base/utf8.h"
#include "schema/catalog/state.h"

/* All that the result depends on, but for the text and the database's character set. */
typedef struct circumstances {
    const void *from, *charset;
    uint64_t sql_mode, version, flags;
} circumstances;

static blc_recollection *slot_for(const blc_ddl_change *change, const blc_parsed *from, circumstances *key)
{
    const blc_ddl *ddl = change->ddl;
    const blc_command *command = &change->command;
    if (change->dump || ddl->problem || command->body.size == 0 || command->body.size > BLC_LONGEST_RECALLED)
        return NULL;
    *key = (circumstances){from, ddl->tokenizer.dialect.charset, ddl->tokenizer.dialect.sql_mode,
                           ddl->tokenizer.server_version,
                           (uint64_t)(ddl->tokenizer.mariadb | ddl->explicit_timestamps << 1 |
                                      ddl->garbled << 2 | change->server_written << 3)};
    return &change->catalog->store.recollections[blc_sum_bytes(0, command->body) % BLC_RECOLLECTIONS];
}

const blc_recollection *blc_recall(const blc_ddl_change *change, const blc_parsed *from)
{
    circumstances key;
    const blc_recollection *slot = slot_for(change, from, &key);
    blc_bytes body = change->command.body;
    return slot && slot->result && slot->key.size == sizeof key + body.size &&
                   memcmp(slot->key.data, &key, sizeof key) == 0 &&
                   memcmp(slot->key.data + sizeof key, body.data, body.size) == 0
               ? slot
               : NULL;
}

/* Foreign keys are named after their table, and look for their parents in its database. */
static void remember(blc_ddl_change *change, blc_parsed *from, blc_facts *facts, blc_charset_choice inherited)
{
    circumstances key;
    blc_recollection *slot = slot_for(change, from, &key);
    if (!slot || facts->definition.foreign_keys.count > 0 || !blc_catalog_keep_parsed(change->catalog, facts))
        return;
    slot->key.size = 0;
    blc_buffer_add(&slot->key, (blc_bytes){(const uint8_t *)&key, sizeof key});
    blc_buffer_add(&slot->key, change->command.body);
    change->catalog->space.out_of_memory |= slot->key.failed;
    blc_retain(from);
    blc_release(slot->from);
    blc_release(slot->result);
    slot->from = from;
    slot->result = blc_retain(facts->parsed);
    slot->inherited = inherited;
}

static void give_up(const blc_ddl_change *change, blc_facts *facts, const char *verb)
{
    blc_facts_forget(facts,
                     blc_workspace_printf(&change->catalog->space, "its %s TABLE could not be followed (%s)",
                                          verb, change->ddl->problem));
}

static blc_charset_choice database_charset(const blc_ddl_change *change, const char *database)
{
    blc_entry *entry = blc_store_find(&change->catalog->store, blc_database_address(database));
    if (!entry || blc_entry_in_doubt(change->catalog, entry))
        return (blc_charset_choice){.given = true};
    entry->lent |= !change->dump && entry->origin != BLC_NAMES_FROM_LOG;
    return (blc_charset_choice){.given = true, .charset = entry->charset};
}

/* Gives `facts` the definition that the same statement gave before, if that is remembered. */
static bool recall(const blc_ddl_change *change, const char *database, blc_facts *facts)
{
    const blc_recollection *found = blc_recall(change, facts->parsed);
    if (!found ||
        (found->inherited.given && found->inherited.charset != database_charset(change, database).charset))
        return false;
    blc_catalog_open_parsed(change->catalog, found->result, database, facts);
    return true;
}

/* SHOW CREATE TABLE writes a question mark for a character of four bytes, and garbles binary labels. */
static void distrust_labels(const blc_ddl_change *change, blc_field *field)
{
    const blc_charset *charset = field->charset.charset;
    BLC_EACH (label, field->labels) {
        if (charset && charset->family == BLC_CHARSET_BINARY)
            field->labels_unsure |= !blc_is_ascii(*label);
        if (change->server_written &&
            (!charset || charset->max_length == 4 || charset->family == BLC_CHARSET_BINARY))
            field->labels_unsure |= blc_bytes_contain(*label, BLC_LITERAL("?"));
    }
}

/* A dump states each table's character set, unless --compatible or --skip-create-options left out such
 * things. The table's may then differ from its database's, and ON UPDATE may be missing too. */
static void doubt_omissions(blc_definition *table)
{
    table->charset.given = true;
    BLC_EACH (field, table->fields)
        field->self_updating |=
            field->type->type == BLC_COLUMN_TIMESTAMP || field->type->type == BLC_COLUMN_DATETIME;
}

blc_facts blc_derive_created(blc_ddl_change *change, blc_qualified name)
{
    blc_facts facts = {BLC_KNOWN, .origin = change->origin};
    blc_charset_choice inherited = {0};
    if (recall(change, name.database, &facts))
        return facts;
    blc_command_read_body(&change->command);
    facts.definition = change->command.definition;
    blc_definition *table = &facts.definition;
    if (change->dump && change->server_written && !table->charset.given)
        doubt_omissions(table);
    if (!change->ddl->verbatim) {
        if (!table->charset.given || table->charset.is_default)
            table->charset = inherited = database_charset(change, name.database);
        BLC_EACH (field, table->fields) {
            blc_field_inherit(field, table->charset.charset);
            distrust_labels(change, field);
        }
    }
    blc_definition_settle(change->ddl, table, name.name);
    if (change->ddl->problem)
        give_up(change, &facts, "CREATE");
    remember(change, NULL, &facts, inherited);
    return facts;
}

void blc_derive_altered(blc_ddl_change *change, blc_qualified name, blc_facts *facts, bool around_dump)
{
    const blc_alteration *alteration = &change->command.alteration;
    blc_ddl *ddl = change->ddl;
    bool understood = !ddl->problem;
    if (facts->knowledge == BLC_KNOWN && understood) {
        blc_parsed *from = around_dump || facts->definition.foreign_keys.count > 0 ? NULL : facts->parsed;
        blc_charset_choice inherited = {0};
        if (from && recall(change, name.database, facts))
            return;
        if (alteration->conversion.is_default || alteration->added.charset.is_default)
            inherited = database_charset(change, name.database);
        blc_alter_target target = {name.name, inherited.charset, around_dump};
        blc_alteration_apply(ddl, alteration, target, &facts->definition);
        BLC_EACH (field, facts->definition.fields)
            distrust_labels(change, field);
        if (from)
            remember(change, from, facts, inherited);
    } else {
        blc_alteration_apply_blind(&change->catalog->space, alteration, &facts->definition);
    }
    if (ddl->problem && (facts->knowledge == BLC_KNOWN || !understood)) {
        give_up(change, facts, "ALTER");
        facts->contradicted = understood && around_dump;
    }
}

/* A log that is mostly DDL repeats itself: the same CREATE or ALTER comes for each tenant, shard or day. This
 * remembers what the latest ones gave, whatever their tables were called. */
#include "base/checksum.h"
#include "schema/catalog/state.h"

/* All that the result depends on, but for the text and the database's character set. */
typedef struct circumstances {
    const void *from, *charset;
    uint64_t sql_mode, version, flags;
} circumstances;

static blc_recollection *slot_for(const blc_change *change, const blc_parsed *from, circumstances *key)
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

const blc_recollection *blc_recall(const blc_change *change, const blc_parsed *from)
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
void blc_remember(blc_change *change, blc_parsed *from, blc_facts *facts, blc_charset_choice inherited)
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

#include "schema/catalog/store.h"

#include <stdlib.h>
#include <utlist.h>

#include "event/session.h"

/* A slot's key is its kind, a temporary table's session, and the two names in lower case. */
enum { SESSION_SIZE = 8, KEY_SIZE = 1 + SESSION_SIZE + 2 * BLC_NAME_SIZE };

/* Gives 0 for a name that is too long to have a slot. */
static unsigned make_key(char key[KEY_SIZE], blc_address address)
{
    if (strlen(address.name.database) >= BLC_NAME_SIZE || strlen(address.name.name) >= BLC_NAME_SIZE)
        return 0;
    char *to = key;
    *to++ = (char)address.kind;
    if (address.kind == BLC_ENTRY_TEMPORARY) {
        blc_store_le((uint8_t *)to, address.session, SESSION_SIZE);
        to += SESSION_SIZE;
    }
    to = blc_put_folded(to, address.name.database);
    *to++ = '\0';
    return (unsigned)(blc_put_folded(to, address.name.name) - key);
}

blc_address blc_entry_address(const blc_entry *entry)
{
    size_t session_size = entry->kind == BLC_ENTRY_TEMPORARY ? SESSION_SIZE : 0;
    return (blc_address){entry->kind, blc_entry_name(entry),
                         blc_load_le((const uint8_t *)entry->slot->key + 1, session_size)};
}

blc_slot *blc_store_slot(const blc_store *store, blc_address address)
{
    char key[KEY_SIZE];
    unsigned size = make_key(key, address);
    blc_slot *slot;
    HASH_FIND(hh, store->slots, key, size, slot);
    return slot;
}

static blc_slot *claim_slot(blc_store *store, blc_address address)
{
    char key[KEY_SIZE];
    blc_slot *slot = blc_store_slot(store, address);
    unsigned size = slot ? 0 : make_key(key, address);
    if (size > 0 && (slot = calloc(1, sizeof *slot + size))) {
        memcpy(slot->key, key, size);
        HASH_ADD_KEYPTR(hh, store->slots, slot->key, size, slot);
        if (!BLC_HASH_ADDED(slot)) {
            free(slot);
            slot = NULL;
        }
    }
    store->out_of_memory |= !slot;
    return slot;
}

static void leave_slot(blc_store *store, blc_slot *slot)
{
    slot->stamp = ++store->generation;
    if (!slot->entries && !slot->links) {
        HASH_DEL(store->slots, slot);
        free(slot);
    }
}

blc_entry *blc_store_find(const blc_store *store, blc_address address)
{
    const blc_slot *slot = blc_store_slot(store, address);
    blc_entry *entry = slot ? slot->entries : NULL;
    while (entry && !blc_qualified_equal(blc_entry_name(entry), address.name))
        entry = entry->twin;
    return entry;
}

blc_entry *blc_store_claim(blc_store *store, blc_address address)
{
    blc_entry *entry = blc_store_find(store, address);
    blc_slot *slot = entry ? NULL : claim_slot(store, address);
    if (!slot)
        return entry;
    size_t database_size = strlen(address.name.database) + 1, name_size = strlen(address.name.name) + 1;
    if (!(entry = calloc(1, sizeof *entry + database_size + name_size))) {
        store->out_of_memory = true;
        leave_slot(store, slot);
        return NULL;
    }
    memcpy(entry->names, address.name.database, database_size);
    memcpy(entry->names + database_size, address.name.name, name_size);
    entry->kind = (uint8_t)address.kind;
    entry->slot = slot;
    entry->twin = slot->entries;
    slot->entries = entry;
    store->temporary_count += address.kind == BLC_ENTRY_TEMPORARY;
    blc_store_touch(store, entry);
    return entry;
}

void blc_store_touch(blc_store *store, blc_entry *entry)
{
    entry->slot->stamp = ++store->generation;
    for (size_t i = 0; i < entry->link_count; i++)
        entry->links[i].slot->stamp = store->generation;
}

void blc_store_link(blc_store *store, blc_entry *entry, const blc_address *targets, size_t count)
{
    for (size_t i = 0; i < entry->link_count; i++) {
        blc_backlink *link = &entry->links[i];
        DL_DELETE(link->slot->links, link);
        leave_slot(store, link->slot);
    }
    free(entry->links);
    entry->links = count > 0 ? calloc(count, sizeof *entry->links) : NULL;
    entry->link_count = 0;
    store->out_of_memory |= count > 0 && !entry->links;
    for (size_t i = 0; entry->links && i < count; i++) {
        blc_slot *slot = claim_slot(store, targets[i]);
        if (!slot || (slot->links && slot->links->prev->entry == entry))
            continue; /* two foreign keys to one table make one link */
        blc_backlink *link = &entry->links[entry->link_count++];
        *link = (blc_backlink){.slot = slot, .entry = entry};
        DL_APPEND(slot->links, link);
    }
    blc_store_touch(store, entry);
}

void blc_store_set_text(blc_store *store, blc_text **text, blc_bytes bytes)
{
    blc_text *old = *text, *found = NULL;
    if (bytes.size > 0)
        HASH_FIND(hh, store->texts, bytes.data, (unsigned)bytes.size, found);
    if (bytes.size > 0 && !found && (found = calloc(1, sizeof *found + bytes.size + 1))) {
        memcpy(found->data, bytes.data, bytes.size);
        HASH_ADD_KEYPTR(hh, store->texts, found->data, (unsigned)bytes.size, found);
        if (!BLC_HASH_ADDED(found)) {
            free(found);
            found = NULL;
        }
    }
    store->out_of_memory |= bytes.size > 0 && !found;
    if ((*text = found))
        found->references++;
    if (old && --old->references == 0) {
        HASH_DEL(store->texts, old);
        free(old);
    }
}

void blc_store_set_parsed(blc_store *store, blc_entry *entry, blc_parsed *parsed)
{
    blc_parsed *old = entry->parsed;
    if (old) {
        DL_DELETE(store->parsed, entry);
        store->parsed_fields -= old->definition.fields.count;
    }
    if ((entry->parsed = blc_retain(parsed))) {
        DL_APPEND(store->parsed, entry);
        store->parsed_fields += parsed->definition.fields.count;
    }
    blc_release(old);
}

void blc_store_remove(blc_store *store, blc_entry *entry)
{
    blc_store_link(store, entry, NULL, 0);
    blc_store_set_text(store, &entry->text, (blc_bytes){0});
    blc_store_set_text(store, &entry->why, (blc_bytes){0});
    blc_store_set_text(store, &entry->dumped, (blc_bytes){0});
    blc_store_set_text(store, &entry->uses, (blc_bytes){0});
    blc_store_set_parsed(store, entry, NULL);
    LL_DELETE2(entry->slot->entries, entry, twin);
    leave_slot(store, entry->slot);
    store->temporary_count -= entry->kind == BLC_ENTRY_TEMPORARY;
    blc_release(entry->description);
    free(entry);
}

static void free_slot(blc_slot *slot)
{
    for (blc_entry *entry = slot->entries, *twin; entry; entry = twin) {
        twin = entry->twin;
        blc_release(entry->description);
        blc_release(entry->parsed);
        free(entry->links);
        free(entry);
    }
    free(slot);
}

void blc_store_free(blc_store *store)
{
    BLC_HASH_FREE(store->slots, free_slot);
    BLC_HASH_FREE(store->texts, free);
    blc_pins_free(&store->borrowed);
    for (size_t i = 0; i < BLC_RECOLLECTIONS; i++) {
        blc_buffer_free(&store->recollections[i].key);
        blc_release(store->recollections[i].from);
        blc_release(store->recollections[i].result);
    }
}

/* Where the catalog keeps what it knows. Names that differ only in letter case share a slot, since a log does
 * not say whether its server tells them apart. */
#ifndef BLC_SCHEMA_CATALOG_STORE_H
#define BLC_SCHEMA_CATALOG_STORE_H

#include "base/hash.h"
#include "event/table.h"
#include "schema/ddl/parsed.h"

/* A string that is stored once however many entries have it, as the tables of many tenants do. */
typedef struct blc_text {
    UT_hash_handle hh;
    size_t references;
    char data[];
} blc_text;

static inline blc_bytes blc_text_bytes(const blc_text *text)
{
    return text ? (blc_bytes){(const uint8_t *)text->data, text->hh.keylen} : BLC_LITERAL("");
}

typedef enum blc_entry_kind {
    BLC_ENTRY_DATABASE,
    BLC_ENTRY_TABLE,
    BLC_ENTRY_TEMPORARY,
    BLC_ENTRY_TRIGGER,
    BLC_ENTRY_VIEW,
    BLC_ENTRY_FUNCTION,
    BLC_ENTRY_PROCEDURE,
} blc_entry_kind;

typedef struct blc_address {
    blc_entry_kind kind;
    blc_qualified name;
    uint64_t session; /* the server and thread that own a temporary table; else 0 */
} blc_address;

typedef enum blc_knowledge {
    BLC_ABSENT,
    BLC_UNKNOWN, /* it exists; its text, if any, is good only for foreign keys and options */
    BLC_KNOWN,
} blc_knowledge;

typedef struct blc_entry blc_entry;

/* Says that an entry refers to a slot's name. */
typedef struct blc_backlink {
    struct blc_backlink *prev, *next;
    struct blc_slot *slot;
    blc_entry *entry;
} blc_backlink;

typedef struct blc_slot {
    UT_hash_handle hh;
    blc_entry *entries;
    blc_backlink *links; /* a database's tables and programs; a table's triggers, and the tables with foreign
                            keys to it */
    uint64_t stamp;      /* the store's generation at the last change to an entry or a link */
    char key[];
} blc_slot;

struct blc_entry {
    blc_entry *twin; /* the next in its slot */
    blc_slot *slot;
    blc_backlink *links;
    blc_text *text;         /* a table's definition, unless it is parsed; or the name of a trigger's table */
    blc_parsed *parsed;     /* a reference, while the table is among the latest that DDL has changed */
    blc_entry *prev, *next; /* among those */
    blc_text *why;          /* it is unknown */
    blc_text *uses;         /* of a trigger, view or routine, as uses.h has it */
    const blc_charset *charset; /* a database's default */
    void *description;          /* an object that blc_catalog_describe keeps */

    struct blc_dump *dump; /* that has it */
    blc_text *dumped;      /* the definition there */
    uint64_t last_doubt;   /* the number of the last statement to change it that may be before that dump */

    uint32_t link_count;
    uint8_t kind, knowledge, origin;
    uint8_t operations;    /* of a trigger */
    bool complete : 1;     /* each table of this database has an entry */
    bool other_case : 1;   /* it rests on taking two spellings for one name */
    bool lent : 1;         /* rows have been read by what the dump says */
    bool contradicted : 1; /* unknown only because the dump cannot be older than the DDL so far */
    char names[];          /* the database and the name, each with a NUL */
};

static inline blc_qualified blc_entry_name(const blc_entry *entry)
{
    return (blc_qualified){entry->names, entry->names + strlen(entry->names) + 1};
}

static inline blc_qualified blc_trigger_table(const blc_entry *trigger)
{
    return (blc_qualified){trigger->names, (const char *)blc_text_bytes(trigger->text).data};
}

blc_address blc_entry_address(const blc_entry *entry);

/* What the body of a CREATE TABLE gave, or that of an ALTER TABLE gave from a definition. */
typedef struct blc_recollection {
    blc_buffer key;
    blc_parsed *from, *result;    /* references */
    blc_charset_choice inherited; /* given if the result rests on the database's default */
} blc_recollection;

enum { BLC_RECOLLECTIONS = 128, BLC_LONGEST_RECALLED = 8 << 10 };

/* All zero is empty. What fails for lack of memory gives NULL or does nothing, and sets `out_of_memory`. */
typedef struct blc_store {
    blc_slot *slots; /* in the order in which they were made */
    blc_text *texts;
    blc_entry *parsed; /* the entries that are, the oldest first */
    size_t parsed_fields;
    blc_pins borrowed; /* the parsed definitions that the work in hand has opened */
    blc_recollection recollections[BLC_RECOLLECTIONS];
    uint64_t generation;
    size_t temporary_count;
    bool out_of_memory;
} blc_store;

void blc_store_free(blc_store *store);

blc_slot *blc_store_slot(const blc_store *store, blc_address address);

/* The entry that is spelt exactly so. */
blc_entry *blc_store_find(const blc_store *store, blc_address address);

/* That entry, or a new one that is absent. */
blc_entry *blc_store_claim(blc_store *store, blc_address address);

void blc_store_remove(blc_store *store, blc_entry *entry);

/* Marks the entry, and the tables that it refers to, as changed. */
void blc_store_touch(blc_store *store, blc_entry *entry);

/* Replaces the entry's links. */
void blc_store_link(blc_store *store, blc_entry *entry, const blc_address *targets, size_t count);

/* Replaces *text. Empty `bytes` make it NULL. */
void blc_store_set_text(blc_store *store, blc_text **text, blc_bytes bytes);

/* Replaces entry->parsed, with a reference to `parsed` or with NULL. */
void blc_store_set_parsed(blc_store *store, blc_entry *entry, blc_parsed *parsed);

#endif

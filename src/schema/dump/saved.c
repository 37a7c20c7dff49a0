/* The saved schema: plain SQL, with what SQL has no words for in DO statements, which a server ignores.
 *
 *   DO 'binlogconv schema', 2          first: the version of this format
 *   DO 'case matters'                  the server tells names apart by letter case
 *   DO 'from the log'                  where the definitions that follow come from; or 'from a dump'
 *   DO 'dump ahead', PATH, LOG, POSITION, GTIDS, TIMES..
 *                                      they come from a dump that the log has not come to yet
 *   DO 'session', N                    the owner of the temporary tables that follow
 *   DO 'other tables', DB              the database may have tables that are not listed
 *   DO 'dropped database', DB
 *   DO 'dropped table', DB, NAME       although a dump without database names has it
 *   DO 'unknown table', DB, NAME, WHY, LAST DEFINITION     or 'unknown temporary table'
 *   DO 'other case', DB, NAME          the definition takes two spellings for one name
 *   DO 'view', DB, NAME, USES          or 'function', 'procedure', 'trigger': see uses.h; not in version 1
 *   DO 'end'                           last, so that a file that is cut short is noticed
 *
 * A definition has the columns, keys and options that bear on row images, and a trigger has no body. */
#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"
#include "schema/catalog/state.h"

enum { FORMAT_VERSION = 2 };

typedef struct saver {
    blc_catalog *catalog;
    blc_buffer *out;
    blc_origin origin;
    uint64_t session;
} saver;

static void start_fact(blc_buffer *out, const char *fact)
{
    BLC_ADD(out, "DO ");
    blc_ddl_add_string(out, blc_bytes_of(fact));
}

static void add_value(blc_buffer *out, blc_bytes value)
{
    BLC_ADD(out, ", ");
    blc_ddl_add_string(out, value);
}

static void start_fact_about(blc_buffer *out, const char *fact, const blc_entry *entry)
{
    start_fact(out, fact);
    add_value(out, blc_bytes_of(entry->names));
    if (entry->kind != BLC_ENTRY_DATABASE)
        add_value(out, blc_bytes_of(blc_entry_name(entry).name));
}

static void add_fact_about(blc_buffer *out, const char *fact, const blc_entry *entry)
{
    start_fact_about(out, fact, entry);
    BLC_ADD(out, ";\n");
}

static void declare_origin(saver *self, const blc_entry *entry)
{
    blc_origin origin = entry->origin == BLC_NAMES_FROM_LOG ? BLC_NAMES_FROM_LOG : BLC_NAMES_FROM_DUMP;
    if (origin != self->origin)
        blc_buffer_add_text(self->out,
                            origin == BLC_NAMES_FROM_LOG ? "DO 'from the log';\n" : "DO 'from a dump';\n");
    self->origin = origin;
}

static void save_database(saver *self, const blc_entry *entry)
{
    blc_buffer *out = self->out;
    if (entry->knowledge == BLC_ABSENT) {
        if (entry->complete)
            add_fact_about(out, "dropped database", entry);
        return;
    }
    declare_origin(self, entry);
    BLC_ADD(out, "CREATE DATABASE IF NOT EXISTS ");
    blc_sql_add_name(out, blc_bytes_of(entry->names));
    if (entry->charset)
        blc_buffer_printf(out, " CHARSET=%s", entry->charset->name);
    BLC_ADD(out, ";\n");
    if (!entry->complete || (blc_entry_phase(entry) != BLC_AFTER_DUMP && entry->origin == BLC_NAMES_FROM_LOG))
        add_fact_about(out, "other tables", entry);
}

static void save_table(saver *self, const blc_entry *entry)
{
    blc_buffer *out = self->out;
    bool temporary = entry->kind == BLC_ENTRY_TEMPORARY;
    uint64_t session = blc_entry_address(entry).session;
    if (temporary && session != self->session)
        blc_buffer_printf(out, "DO 'session', %" PRIu64 ";\n", self->session = session);
    if (entry->knowledge == BLC_ABSENT) {
        if (self->catalog->has_floating && !temporary)
            add_fact_about(out, "dropped table", entry);
        return;
    }
    if (entry->knowledge == BLC_UNKNOWN) {
        start_fact_about(out, temporary ? "unknown temporary table" : "unknown table", entry);
        add_value(out, blc_text_bytes(entry->why));
        add_value(out, blc_text_bytes(entry->text));
    } else {
        declare_origin(self, entry);
        blc_buffer_add_text(out, temporary ? "CREATE TEMPORARY TABLE " : "CREATE TABLE ");
        blc_add_qualified(out, blc_entry_name(entry));
        BLC_ADD(out, " ");
        blc_buffer_add(out, blc_catalog_text(self->catalog, entry));
    }
    BLC_ADD(out, ";\n");
    if (entry->other_case && !temporary)
        add_fact_about(out, "other case", entry);
}

static const char *const program_facts[] = {[BLC_ENTRY_TRIGGER] = "trigger",
                                            [BLC_ENTRY_VIEW] = "view",
                                            [BLC_ENTRY_FUNCTION] = "function",
                                            [BLC_ENTRY_PROCEDURE] = "procedure"};

static void save_uses(saver *self, const blc_entry *entry)
{
    if (!entry->uses)
        return;
    start_fact_about(self->out, program_facts[entry->kind], entry);
    add_value(self->out, blc_text_bytes(entry->uses));
    BLC_ADD(self->out, ";\n");
}

static void save_trigger(saver *self, const blc_entry *entry)
{
    static const char *const words[] = {
        [BLC_OP_INSERT] = "INSERT", [BLC_OP_UPDATE] = "UPDATE", [BLC_OP_DELETE] = "DELETE"};
    blc_buffer *out = self->out;
    const char *joint = " BEFORE ";
    BLC_ADD(out, "CREATE TRIGGER ");
    blc_add_qualified(out, blc_entry_name(entry));
    for (unsigned operation = 0; operation < BLC_COUNT(words); operation++) {
        if (entry->operations >> operation & 1) {
            blc_buffer_printf(out, "%s%s", joint, words[operation]);
            joint = " OR ";
        }
    }
    BLC_ADD(out, " ON ");
    blc_add_qualified(out, blc_trigger_table(entry));
    BLC_ADD(out, " FOR EACH ROW DO 0;\n");
    save_uses(self, entry);
}

/* Saves what rests on `dump`, or with NULL what rests on no dump that is still ahead. */
static void save_entries(saver *self, const blc_dump *dump)
{
    static void (*const savers[])(saver *, const blc_entry *) = {
        [BLC_ENTRY_DATABASE] = save_database, [BLC_ENTRY_TABLE] = save_table,
        [BLC_ENTRY_TEMPORARY] = save_table,   [BLC_ENTRY_TRIGGER] = save_trigger,
        [BLC_ENTRY_VIEW] = save_uses,         [BLC_ENTRY_FUNCTION] = save_uses,
        [BLC_ENTRY_PROCEDURE] = save_uses};
    for (size_t kind = 0; kind < BLC_COUNT(savers); kind++) {
        for (const blc_slot *slot = self->catalog->store.slots; slot; slot = slot->hh.next) {
            for (const blc_entry *entry = slot->entries; entry && entry->kind == kind; entry = entry->twin) {
                bool ahead = blc_entry_phase(entry) != BLC_AFTER_DUMP && entry->origin != BLC_NAMES_FROM_LOG;
                if ((ahead ? entry->dump : NULL) == dump)
                    savers[kind](self, entry);
            }
        }
    }
}

static void save_dump(saver *self, const blc_dump *dump)
{
    const blc_dump_point *point = &dump->point;
    blc_buffer *out = self->out, *gtids = &self->catalog->space.text;
    gtids->size = 0;
    blc_gtid_set_print(&point->gtids, gtids);
    start_fact(out, "dump ahead");
    add_value(out, blc_bytes_of(point->path));
    add_value(out, blc_bytes_of(point->log_name));
    blc_buffer_printf(out, ", %" PRIu64, point->position);
    add_value(out, blc_buffer_bytes(gtids));
    if (point->has_time)
        blc_buffer_printf(out, ", %" PRId64 ", %" PRId64 ", %" PRId64 ", %" PRId64, point->earliest,
                          point->latest, dump->not_begun, dump->complete);
    BLC_ADD(out, ";\n");
    save_entries(self, dump);
}

blc_status blc_catalog_save(blc_catalog *catalog, blc_buffer *out)
{
    saver self = {catalog, out, BLC_NAMES_FROM_DUMP, 0};
    blc_buffer_printf(
        out,
        "-- Table definitions for binlogconv --schema, without defaults or the bodies of triggers.\n"
        "DO 'binlogconv schema', %d;\nSET NAMES utf8mb4;\n",
        FORMAT_VERSION);
    if (catalog->case_matters)
        BLC_ADD(out, "DO 'case matters';\n");
    save_entries(&self, NULL);
    for (const blc_dump *dump = catalog->dumps; dump; dump = dump->next)
        if (dump->phase != BLC_AFTER_DUMP)
            save_dump(&self, dump);
    BLC_ADD(out, "DO 'end';\n");
    BLC_TRY(blc_catalog_settle(catalog));
    return blc_buffer_status(out, catalog->report);
}

static blc_bytes read_value(blc_ddl *ddl)
{
    blc_buffer *value = &ddl->space->value;
    blc_ddl_expect_symbol(ddl, ',');
    if (ddl->token.kind != BLC_TOKEN_STRING)
        blc_ddl_unexpected(ddl);
    value->size = 0;
    blc_token_value(blc_ddl_take(ddl), (blc_dialect){0}, value);
    const char *copy = blc_workspace_copy(ddl->space, blc_buffer_bytes(value));
    return (blc_bytes){(const uint8_t *)copy, ddl->space->out_of_memory ? 0 : value->size};
}

static const char *read_name(blc_ddl *ddl)
{
    blc_bytes name = read_value(ddl);
    if (name.size >= BLC_NAME_SIZE)
        blc_ddl_object(ddl, "a name is one that no server accepts");
    return ddl->problem ? "" : (const char *)name.data;
}

static uint64_t read_number(blc_ddl *ddl)
{
    blc_ddl_expect_symbol(ddl, ',');
    return blc_ddl_accept_symbol(ddl, '-') ? -blc_ddl_number(ddl) : blc_ddl_number(ddl);
}

static blc_status restore_dump(blc_catalog *catalog, blc_ddl *ddl, blc_restoring *restoring)
{
    blc_dump *dump = blc_catalog_add_dump(catalog, (const char *)read_value(ddl).data);
    if (!dump)
        return blc_fail_memory(catalog->report);
    blc_dump_point *point = &dump->point;
    restoring->dump = dump;
    (void)snprintf(point->log_name, sizeof point->log_name, "%s", read_name(ddl));
    point->position = read_number(ddl);
    blc_bytes gtids = read_value(ddl);
    if (gtids.size > 0 && blc_gtid_set_parse(&point->gtids, gtids, catalog->report) != BLC_OK)
        blc_ddl_object(ddl, "a GTID set is not understood");
    point->has_gtids = gtids.size > 0;
    point->has_time = blc_ddl_at_symbol(ddl, ',');
    int64_t *times[] = {&point->earliest, &point->latest, &dump->not_begun, &dump->complete};
    for (size_t i = 0; point->has_time && i < BLC_COUNT(times); i++)
        *times[i] = (int64_t)read_number(ddl);
    return BLC_OK;
}

static blc_entry *read_entry(blc_catalog *catalog, blc_ddl *ddl, blc_entry_kind kind, uint64_t session)
{
    blc_address address = {kind, {read_name(ddl), ""}, session};
    if (kind != BLC_ENTRY_DATABASE)
        address.name.name = read_name(ddl);
    return ddl->problem ? NULL : blc_store_claim(&catalog->store, address);
}

static void restore_unknown(blc_catalog *catalog, blc_ddl *ddl, blc_entry *entry)
{
    blc_facts facts = {.knowledge = BLC_UNKNOWN, .why = (const char *)read_value(ddl).data};
    blc_bytes text = read_value(ddl);
    if (!entry)
        return;
    facts.definition = blc_definition_parse(&catalog->space, text, entry->names);
    catalog->has_floating |= !entry->names[0];
    blc_catalog_put(catalog, entry, &facts);
}

static void restore_uses(blc_catalog *catalog, blc_ddl *ddl, blc_entry_kind kind)
{
    blc_address address = {kind, {read_name(ddl), ""}, 0};
    address.name.name = read_name(ddl);
    blc_bytes uses = read_value(ddl);
    blc_entry *trigger = kind == BLC_ENTRY_TRIGGER ? blc_store_find(&catalog->store, address) : NULL;
    if (trigger)
        blc_store_set_text(&catalog->store, &trigger->uses, uses);
    else if (kind != BLC_ENTRY_TRIGGER && !ddl->problem)
        blc_catalog_put_program(catalog, address, uses);
}

static void restore_about_entry(blc_catalog *catalog, blc_ddl *ddl, const char *fact, uint64_t session)
{
    blc_entry *entry;
    blc_entry_kind kind = BLC_ENTRY_TRIGGER;
    while (kind <= BLC_ENTRY_PROCEDURE && strcmp(fact, program_facts[kind]) != 0)
        kind++;
    if (kind <= BLC_ENTRY_PROCEDURE) {
        restore_uses(catalog, ddl, kind);
    } else if (strcmp(fact, "unknown table") == 0) {
        restore_unknown(catalog, ddl, read_entry(catalog, ddl, BLC_ENTRY_TABLE, 0));
    } else if (strcmp(fact, "unknown temporary table") == 0) {
        restore_unknown(catalog, ddl, read_entry(catalog, ddl, BLC_ENTRY_TEMPORARY, session));
    } else if (strcmp(fact, "dropped table") == 0) {
        read_entry(catalog, ddl, BLC_ENTRY_TABLE, 0);
    } else if (strcmp(fact, "other case") == 0) {
        if ((entry = read_entry(catalog, ddl, BLC_ENTRY_TABLE, 0)))
            catalog->case_ignored = entry->other_case = true;
    } else if (strcmp(fact, "other tables") == 0 || strcmp(fact, "dropped database") == 0) {
        if ((entry = read_entry(catalog, ddl, BLC_ENTRY_DATABASE, 0)))
            entry->complete = strcmp(fact, "dropped database") == 0;
    } else {
        blc_ddl_object(ddl, "it has a DO statement that is not part of the format");
    }
}

static blc_status restore_version(blc_catalog *catalog, blc_ddl *ddl, blc_restoring *restoring)
{
    uint64_t version = read_number(ddl);
    restoring->active = catalog->restored = true;
    restoring->ended = false;
    if (version > FORMAT_VERSION)
        return blc_fail(catalog->report, BLC_UNSUPPORTED,
                        "this schema was saved in format %" PRIu64
                        " by a later binlogconv, and this one reads "
                        "format %d; use that version, or save the schema again",
                        version, FORMAT_VERSION);
    return BLC_OK;
}

blc_status blc_catalog_restore_fact(blc_catalog *catalog, blc_ddl *ddl, blc_restoring *restoring)
{
    const char *fact = ddl->token.kind == BLC_TOKEN_STRING ? blc_ddl_string(ddl) : "";
    if (strcmp(fact, "binlogconv schema") == 0)
        BLC_TRY(restore_version(catalog, ddl, restoring));
    else if (!restoring->active)
        return BLC_OK;
    else if (strcmp(fact, "end") == 0)
        restoring->ended = true;
    else if (strcmp(fact, "case matters") == 0)
        blc_catalog_heed_case(catalog);
    else if (strcmp(fact, "from the log") == 0)
        restoring->origin = BLC_NAMES_FROM_LOG;
    else if (strcmp(fact, "from a dump") == 0)
        restoring->origin = BLC_NAMES_FROM_DUMP;
    else if (strcmp(fact, "session") == 0)
        restoring->session = read_number(ddl);
    else if (strcmp(fact, "dump ahead") == 0)
        BLC_TRY(restore_dump(catalog, ddl, restoring));
    else
        restore_about_entry(catalog, ddl, fact, restoring->session);
    if (ddl->problem && !ddl->space->out_of_memory)
        return blc_fail(catalog->report, BLC_CORRUPT, "the saved schema is damaged: %s", ddl->problem);
    return BLC_OK;
}

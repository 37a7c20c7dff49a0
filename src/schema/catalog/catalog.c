/* The catalog's life, and following a log. */
#include <stdlib.h>

#include "base/utf8.h"
#include "schema/catalog/state.h"

blc_catalog *blc_catalog_new(blc_report *report)
{
    blc_catalog *catalog = calloc(1, sizeof *catalog);
    if (catalog)
        catalog->report = report;
    return catalog;
}

void blc_catalog_free(blc_catalog *catalog)
{
    if (!catalog)
        return;
    for (blc_dump *dump = catalog->dumps, *next; dump; dump = next) {
        next = dump->next;
        blc_release(dump);
    }
    blc_store_free(&catalog->store);
    blc_workspace_free(&catalog->space);
    free(catalog);
}

blc_dump *blc_catalog_add_dump(blc_catalog *catalog, const char *path)
{
    blc_dump *dump = blc_dump_new(path);
    if (dump) {
        dump->next = catalog->dumps;
        catalog->dumps = dump;
    }
    return dump;
}

void blc_catalog_rewind(blc_catalog *catalog)
{
    catalog->clock = (blc_clock){0};
    catalog->statement_number = 0;
    catalog->dump_ahead = false;
    for (blc_dump *dump = catalog->dumps; dump; dump = dump->next) {
        blc_dump_rewind(dump);
        catalog->dump_ahead |= dump->phase != BLC_AFTER_DUMP;
    }
}

static blc_status advance(blc_catalog *catalog, const blc_event *event)
{
    blc_clock_advance(&catalog->clock, event);
    if (event->kind == BLC_EVENT_LOG_END)
        catalog->log_end =
            blc_spell_log_place(event->log->name ? event->log->name : "LOG", event->end_position);
    catalog->dump_ahead = false;
    for (blc_dump *dump = catalog->dumps; dump; dump = dump->next) {
        BLC_TRY(blc_dump_advance(dump, &catalog->clock, event, catalog->report));
        catalog->dump_ahead |= dump->phase != BLC_AFTER_DUMP;
    }
    return BLC_OK;
}

/* What the server itself writes is in UTF-8 and has backslash escapes, whatever the session says. */
static blc_dialect dialect_of(const blc_event *event)
{
    blc_dialect dialect = event->session->dialect;
    if (event->flags & BLC_SERVER_WRITTEN || blc_bytes_end_with(event->data, BLC_LITERAL("by server */"))) {
        dialect.sql_mode &= ~(uint32_t)BLC_MODE_NO_BACKSLASH_ESCAPES;
        if (blc_is_utf8(event->data))
            dialect.charset = NULL;
    }
    return dialect;
}

static blc_status refuse_late_dump(blc_catalog *catalog, const blc_entry *entry, const blc_event *event)
{
    blc_qualified name = blc_entry_name(entry);
    return blc_fail_at(
        catalog->report, BLC_REFUSED, blc_event_place(event),
        "this statement changes %s%s%s, and %s may have been made after it, so that it does not "
        "describe the rows already read; name the logs as files, not through a pipe, or use a "
        "dump from before them",
        name.database, *name.name ? "." : "", name.name, entry->dump->point.path);
}

static blc_status take_ddl(blc_catalog *catalog, const blc_event *event, void (*act)(blc_ddl_change *change))
{
    const blc_settings *settings = &event->session->settings;
    blc_tokenizer tokenizer = blc_statement_open(event->data, dialect_of(event));
    tokenizer.server_version = event->log->version;
    tokenizer.mariadb = event->log->mariadb;
    blc_ddl ddl = blc_ddl_over(&catalog->space, tokenizer, settings->database);
    ddl.garbled = event->flags & BLC_GARBLED;
    ddl.explicit_timestamps = settings->values[BLC_SET_EXPLICIT_DEFAULTS_FOR_TIMESTAMP] != 0;
    blc_ddl_change change = {
        .catalog = catalog,
        .ddl = &ddl,
        .command = blc_command_read(&ddl),
        .origin = BLC_NAMES_FROM_LOG,
        .session = blc_session_number(event),
        .server_charset = blc_charset_by_collation((uint32_t)settings->values[BLC_SET_COLLATION_SERVER]),
        .server_written = event->flags & BLC_SERVER_WRITTEN,
        .failed = event->flags & BLC_FAILED,
    };
    catalog->statement_number++;
    blc_status told = blc_catalog_tell_command(catalog, &change.command, event);
    act(&change);
    BLC_TRY(blc_catalog_settle(catalog));
    BLC_TRY(told);
    return change.too_late ? refuse_late_dump(catalog, change.too_late, event) : BLC_OK;
}

static bool is_ddl(const blc_event *event)
{
    return event->kind == BLC_EVENT_STATEMENT && blc_statement_defines(event->statement);
}

static blc_status drop_temporary_tables(blc_catalog *catalog)
{
    blc_entries tables = {0};
    for (const blc_slot *slot = catalog->store.slots; slot; slot = slot->hh.next)
        for (blc_entry *entry = slot->entries; entry; entry = entry->twin)
            if (entry->kind == BLC_ENTRY_TEMPORARY)
                BLC_APPEND(&catalog->space, tables, entry);
    BLC_EACH (table, tables)
        blc_store_remove(&catalog->store, *table);
    return blc_catalog_settle(catalog);
}

blc_status blc_catalog_follow(blc_catalog *catalog, const blc_event *event)
{
    if (BLC_UNLIKELY(catalog->dump_ahead))
        BLC_TRY(advance(catalog, event));
    if (event->kind == BLC_EVENT_LOG_START && event->log->at_startup && catalog->store.temporary_count > 0)
        return drop_temporary_tables(catalog);
    return is_ddl(event) ? take_ddl(catalog, event, blc_change_apply) : BLC_OK;
}

bool blc_catalog_lacks_database(blc_catalog *catalog, const char *name)
{
    const blc_entry *entry = blc_store_find(&catalog->store, blc_database_address(name));
    return entry && entry->knowledge == BLC_ABSENT && entry->complete;
}

bool blc_catalog_wants_preview(const blc_catalog *catalog)
{
    return catalog->dump_ahead || catalog->watcher.hear;
}

/* The tables of a preview are never bound, so the memo only marks those that the watcher has heard of. */
static blc_status preview_table(blc_catalog *catalog, blc_table *table)
{
    void **memo = &table->memos[BLC_MEMO_CATALOG];
    if (*memo || table->origin != BLC_NAMES_FROM_METADATA)
        return BLC_OK;
    *memo = blc_object_new(sizeof(blc_object), NULL);
    return blc_catalog_tell_table(catalog, table);
}

blc_status blc_catalog_preview(blc_catalog *catalog, const blc_event *event)
{
    catalog->previewing = true;
    if (event->kind == BLC_EVENT_ROWS)
        return catalog->watcher.hear ? preview_table(catalog, event->table) : BLC_OK;
    if (catalog->dump_ahead)
        BLC_TRY(advance(catalog, event));
    if (!blc_catalog_wants_preview(catalog))
        return BLC_STOPPED;
    return is_ddl(event) ? take_ddl(catalog, event, blc_change_foresee) : BLC_OK;
}

void blc_catalog_end_preview(blc_catalog *catalog)
{
    for (blc_dump *dump = catalog->dumps; dump; dump = dump->next)
        dump->reached |= catalog->clock.in_use;
    catalog->previewing = false;
    catalog->previewed = true;
    catalog->all_stamp = ++catalog->store.generation; /* what was described in the preview was not lent */
    blc_catalog_rewind(catalog);
}

bool blc_catalog_awaits_dump(const blc_catalog *catalog)
{
    for (const blc_dump *dump = catalog->dumps; dump; dump = dump->next)
        if (dump->lent && dump->phase != BLC_AFTER_DUMP)
            return true;
    return false;
}

blc_status blc_catalog_check_undo(blc_catalog *catalog)
{
    for (const blc_dump *dump = catalog->dumps; dump; dump = dump->next) {
        if (dump->lent && !dump->reached && !catalog->clock.in_use)
            BLC_TRY(blc_tolerate(catalog->report, BLC_ALLOW_GAPS, (blc_place){.path = dump->point.path},
                                 "this dump may have been made after the input ends, and columns could have "
                                 "changed places in between; also name the later logs, up to the dump or to "
                                 "the log that is in use. "
                                 "Without a stop bound or --transaction those would be undone too: then add "
                                 "--stop-position=%s",
                                 catalog->log_end.text));
    }
    return BLC_OK;
}

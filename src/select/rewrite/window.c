/* Changes to different tables can pass each other, unless a foreign key joins the tables. So a change that
 * must stay in order waits only for its own table's net changes, or for those of all that have foreign keys.
 *
 * Net changes run without foreign key checks, which is exact for every change that cannot cascade. An undo
 * relies on those checks, and so does a script that lacks some of the log's changes. There a foreign key
 * keeps in order whatever it could notice. */
#include "select/rewrite/window.h"

#include <stdlib.h>

/* A larger event has a row that is not worth a copy. */
enum { LARGEST_HELD_EVENT = 1 << 20 };

typedef struct blc_window_table {
    UT_hash_handle hh;
    blc_net_table net; /* it has a reference to the table */
    blc_event model;   /* of its net events; it has a reference to the log */
    blc_hindrance hindrance;
    bool linked;          /* by a foreign key, as parent or child */
    bool deletes_cascade; /* as far as the definitions tell */
    bool watches;         /* some column is watched */
    bool listed;
    struct blc_window_table *next_held;
    blc_buffer watched; /* a byte for each column: whether a foreign key keeps its updates in order */
    char name[];
} window_table;

/* A parent's insert or a child's delete may be among them. */
static bool leaves_changes_out(const blc_options *options)
{
    return options->operations || options->tables.count || options->exclude_tables.count ||
           options->wheres.count || options->skips.count || options->transactions.count ||
           options->exclude_transactions.count || options->include_gtids.count ||
           options->exclude_gtids.count || options->server_ids.count || options->thread_ids.count;
}

void blc_window_open(blc_window *window, const blc_options *options, blc_spool *out, blc_report *report)
{
    *window = (blc_window){
        .options = options,
        .checks_keys = options->undo || leaves_changes_out(options),
        .out = out,
        .space = {.report = report,
                  .compares = options->undo || options->check_rows,
                  .rows_may_be_missing = options->undo || options->allowed & BLC_ALLOW_MISSING_ROWS},
    };
}

void blc_window_count(blc_window *window, blc_hindrance hindrance, blc_table *table)
{
    struct blc_hindered *hindered = &window->hindered[hindrance];
    if (hindered->count++ == 0)
        hindered->first = blc_retain(table);
}

static blc_status write_table(blc_window *window, window_table *record)
{
    return record->net.changes ? blc_net_write(&record->net, &window->space, &record->model, window->out)
                               : BLC_OK;
}

static blc_status write_list(blc_window *window, bool linked)
{
    for (window_table *record = window->held[linked].first; record; record = record->next_held) {
        BLC_TRY(write_table(window, record));
        record->listed = false;
    }
    window->held[linked] = (blc_held_list){0};
    return BLC_OK;
}

static blc_status write_lists(blc_window *window)
{
    BLC_TRY(write_list(window, false));
    return write_list(window, true);
}

static void list(blc_window *window, window_table *record)
{
    blc_held_list *held = &window->held[record->linked];
    *(held->first ? &held->last->next_held : &held->first) = record;
    held->last = record;
    record->next_held = NULL;
    record->listed = true;
}

static blc_hindrance hindrance_of(const blc_window *window, const blc_table *table)
{
    if (table->origin < BLC_NAMES_FROM_DUMP)
        return BLC_HINDERED_BY_NO_DEFINITION;
    if (table->triggers || table->has_triggers || table->versioned || table->sequence ||
        table->zone_dependent || window->options->rows == BLC_ROWS_BINLOG)
        return BLC_HINDERED_BY_BINLOG;
    for (size_t i = 0; i < table->key_count; i++)
        if (!blc_column_is_assignable(&table->columns[table->key[i]]))
            return BLC_HINDERED_BY_NO_KEY;
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].auto_increment && table->columns[i].type != BLC_COLUMN_INTEGER)
            return BLC_HINDERED_BY_NO_KEY;
    return table->key_count > 0 ? BLC_NOT_HINDERED : BLC_HINDERED_BY_NO_KEY;
}

static bool study(const blc_window *window, window_table *record, blc_table *table)
{
    char *watched = blc_buffer_reserve(&record->watched, table->column_count);
    if (!watched)
        return false;
    blc_release(record->net.table);
    record->net = (blc_net_table){.table = blc_retain(table)};
    record->hindrance = hindrance_of(window, table);
    record->linked = table->reference_count > 0;
    record->deletes_cascade = false;
    for (size_t i = 0; i < table->column_count; i++) {
        const blc_column *column = &table->columns[i];
        record->linked |= column->refers;
        watched[i] = (char)(window->checks_keys && column->refers);
        if (column->auto_increment && !window->options->undo)
            record->net.counter = column;
    }
    for (const blc_reference *key = table->references; key < table->references + table->reference_count;
         key++) {
        record->deletes_cascade |= key->on_delete != BLC_ON_RESTRICT;
        for (size_t i = 0;
             (window->checks_keys || key->on_update != BLC_ON_RESTRICT) && i < key->column_count; i++)
            watched[key->columns[i]] = true;
    }
    record->watches = memchr(watched, true, table->column_count) != NULL;
    return true;
}

static bool columns_are_same(const blc_column *a, const blc_column *b)
{
    return a->type == b->type && a->length == b->length && a->scale == b->scale && a->sign == b->sign &&
           a->fixed_size == b->fixed_size && a->prefix_size == b->prefix_size && a->charset == b->charset &&
           a->label_count == b->label_count && a->generation == b->generation && a->unique == b->unique &&
           a->refers == b->refers &&
           (a->name && b->name ? strcmp(a->name, b->name) == 0 : a->name == b->name);
}

/* One table has many objects, and a filter may have left out the DDL between two that differ. */
static bool tables_are_same(const blc_table *a, const blc_table *b)
{
    bool same = a->column_count == b->column_count && a->origin == b->origin && a->triggers == b->triggers &&
                a->has_triggers == b->has_triggers && a->reference_count == b->reference_count &&
                a->key_count == b->key_count &&
                (a->key_count == 0 || memcmp(a->key, b->key, a->key_count * sizeof *a->key) == 0);
    for (size_t i = 0; same && i < a->column_count; i++)
        same = columns_are_same(&a->columns[i], &b->columns[i]);
    return same;
}

static window_table *add_table(blc_window *window, blc_table *table, blc_bytes name)
{
    enum { SIZE_OF_A_TABLE = 4 << 10, SIZE_OF_A_COLUMN = 256 }; /* at most, with all that hangs on it */
    window_table *record = calloc(1, sizeof *record + name.size);
    if (!record)
        return NULL;
    memcpy(record->name, name.data, name.size);
    HASH_ADD_KEYPTR(hh, window->tables, record->name, name.size, record);
    if (!BLC_HASH_ADDED(record)) {
        free(record);
        return NULL;
    }
    window->tables_size += SIZE_OF_A_TABLE + table->column_count * SIZE_OF_A_COLUMN;
    return study(window, record, table) ? record : NULL;
}

static blc_status find_table(blc_window *window, blc_table *table, window_table **found)
{
    window_table *record = window->latest;
    if (!record || record->net.table != table) {
        blc_buffer *name = &window->name;
        name->size = 0;
        blc_buffer_add(name, (blc_bytes){(const uint8_t *)table->database, strlen(table->database) + 1});
        blc_buffer_add_text(name, table->name);
        BLC_TRY(blc_buffer_status(name, window->space.report));
        HASH_FIND(hh, window->tables, name->data, name->size, record);
        if (!record) {
            record = add_table(window, table, blc_buffer_bytes(name));
        } else if (record->net.table != table && !tables_are_same(record->net.table, table)) {
            BLC_TRY(write_lists(window));
            record = study(window, record, table) ? record : NULL;
        }
    }
    *found = window->latest = record;
    return record ? BLC_OK : blc_fail_memory(window->space.report);
}

/* What the rows of an event mean for their order. */
typedef struct findings {
    bool foreign_key; /* it may act on other tables' rows */
    bool counter;     /* it changes the AUTO_INCREMENT column, which on some servers raises the counter */
    bool lacks_key;
} findings;

static blc_status examine(blc_window *window, const window_table *record, const blc_event *event,
                          findings *found)
{
    const blc_table *table = record->net.table;
    const blc_column *counter = record->net.counter;
    blc_rows *rows = &window->rows;
    bool keys_act = !(event->flags & BLC_NO_FOREIGN_KEY_CHECKS), watches = keys_act && record->watches;
    BLC_TRY(blc_rows_open(rows, event, window->space.report));
    for (size_t i = 0; !rows->full && i < table->column_count; i++)
        if (!blc_bit(rows->shapes[0].present, i))
            found->lacks_key |= blc_key_has(table, i) || (&table->columns[i] == counter && !rows->before);
    /* The deletes of a logged cascade may name a row twice. */
    found->foreign_key = (keys_act || event->flags & BLC_CASCADES_LOGGED) &&
                         event->operation == BLC_OP_DELETE && record->deletes_cascade;
    while (event->operation == BLC_OP_UPDATE && (watches || counter) && blc_rows_remain(rows)) {
        BLC_TRY(blc_rows_next(rows, window->space.report));
        found->counter |= counter && blc_row_changes(rows, (size_t)(counter - table->columns));
        for (size_t i = 0; watches && i < table->column_count; i++)
            found->foreign_key |= record->watched.data[i] && blc_row_changes(rows, i);
    }
    return BLC_OK;
}

static blc_hindrance judge(const blc_window *window, const window_table *record, const blc_event *event,
                           findings found)
{
    bool unchecked = event->flags & BLC_NO_FOREIGN_KEY_CHECKS;
    if (record->hindrance != BLC_NOT_HINDERED)
        return record->hindrance;
    if (found.foreign_key || (window->options->undo && unchecked) ||
        (window->checks_keys && record->linked && (unchecked || event->operation != BLC_OP_UPDATE)))
        return BLC_HINDERED_BY_FOREIGN_KEY;
    if (found.counter)
        return BLC_HINDERED_BY_UNIQUE_KEY;
    return found.lacks_key || event->flags & (BLC_PARTIAL_JSON | BLC_NO_CHECK_CONSTRAINTS) ||
                   event->data.size > LARGEST_HELD_EVENT
               ? BLC_HINDERED_BY_IMAGES
               : BLC_NOT_HINDERED;
}

static blc_status add_in_order(blc_window *window, window_table *record, blc_event event, findings found)
{
    bool undo = window->options->undo, inserts = event.operation == BLC_OP_INSERT;
    bool sees_held = record->linked && !window->checks_keys && !(event.flags & BLC_NO_FOREIGN_KEY_CHECKS);
    if (record->hindrance == BLC_HINDERED_BY_NO_DEFINITION)
        BLC_TRY(write_lists(window));
    else if (found.foreign_key || (sees_held && !inserts))
        BLC_TRY(write_list(window, true));
    else if (sees_held) /* its parent may be held */
        event.flags |= BLC_NO_FOREIGN_KEY_CHECKS;
    /* An undo holds only updates of such a table, and without moves those mean nothing to an insert. */
    if (!(undo && record->linked && inserts && record->net.moves == 0))
        BLC_TRY(write_table(window, record));
    return blc_spool_add(window->out, &event, window->space.report);
}

static void take_as_model(const blc_window *window, window_table *record, const blc_event *event)
{
    blc_event *model = &record->model;
    unsigned flags = (model->flags | event->flags) & (BLC_NO_FOREIGN_KEY_CHECKS | BLC_CASCADES_LOGGED);
    blc_log *log = blc_retain(event->log);
    blc_release(model->log);
    *model = *event;
    model->log = log;
    model->table = record->net.table;
    model->context = (blc_bytes){0};
    model->flags = (uint8_t)(flags | BLC_ENDS_STATEMENT |
                             (record->linked && !window->checks_keys ? BLC_NO_FOREIGN_KEY_CHECKS : 0));
}

static blc_status hold(blc_window *window, window_table *record, const blc_event *event)
{
    blc_rows *rows = &window->rows;
    take_as_model(window, record, event);
    if (!record->listed)
        list(window, record);
    BLC_TRY(blc_rows_open(rows, event, window->space.report));
    while (blc_rows_remain(rows)) {
        blc_net_verdict verdict;
        BLC_TRY(blc_rows_next(rows, window->space.report));
        BLC_TRY(blc_net_add(&record->net, &window->space, rows, &verdict));
        if (BLC_LIKELY(verdict == BLC_NET_TAKEN))
            continue;
        blc_window_count(window,
                         verdict == BLC_NET_MOVED ? BLC_HINDERED_BY_UNIQUE_KEY : BLC_HINDERED_BY_IMAGES,
                         event->table);
        if (verdict == BLC_NET_REFUSED) {
            BLC_TRY(write_table(window, record));
            BLC_TRY(blc_net_add(&record->net, &window->space, rows, &verdict));
        }
    }
    return BLC_OK;
}

static bool is_linked_to_another_database(const blc_table *table)
{
    bool linked = table->refers_elsewhere;
    for (size_t i = 0; i < table->reference_count; i++)
        linked |= strcmp(table->references[i].database, table->database) != 0;
    return linked;
}

blc_status blc_window_add(blc_window *window, const blc_event *event)
{
    window_table *record;
    findings found = {0};
    if (window->options->databases.count && !window->checks_keys &&
        is_linked_to_another_database(event->table)) {
        BLC_TRY(blc_window_write(window));
        window->checks_keys = true;
    }
    BLC_TRY(find_table(window, event->table, &record));
    if (record->hindrance == BLC_NOT_HINDERED ||
        (record->linked && record->hindrance != BLC_HINDERED_BY_NO_DEFINITION))
        BLC_TRY(examine(window, record, event, &found));
    blc_hindrance hindrance = judge(window, record, event, found);
    if (BLC_LIKELY(hindrance == BLC_NOT_HINDERED))
        return hold(window, record, event);
    blc_window_count(window, hindrance, event->table);
    return add_in_order(window, record, *event, found);
}

size_t blc_window_size(const blc_window *window)
{
    return window->space.arena.size + window->tables_size;
}

static void free_table(window_table *record)
{
    blc_net_clear(&record->net);
    blc_release(record->net.table);
    blc_release(record->model.log);
    blc_buffer_free(&record->watched);
    free(record);
}

static void forget(blc_window *window)
{
    BLC_HASH_FREE(window->tables, free_table);
    blc_arena_clear(&window->space.arena);
    window->latest = NULL;
    window->tables_size = 0;
}

blc_status blc_window_write(blc_window *window)
{
    BLC_TRY(write_lists(window));
    forget(window);
    return BLC_OK;
}

void blc_window_free(blc_window *window)
{
    forget(window);
    blc_net_workspace_free(&window->space);
    blc_rows_free(&window->rows);
    blc_buffer_free(&window->name);
    for (size_t i = 0; i < BLC_HINDRANCE_COUNT; i++)
        blc_release(window->hindered[i].first);
}

/* Giving the net changes of a table out, as rows events. */
#include <stdlib.h>

#include "select/rewrite/net_changes.h"

/* Enough for the longest statements that a script makes of narrow rows. */
enum { EVENT_SIZE = 96 << 10 };

typedef enum phase { PHASE_DELETE, PHASE_MOVE, PHASE_INSERT, PHASE_UPDATE } phase;

/* What decides most comparisons is at hand, without a look at the change. */
typedef struct blc_sorted_change {
    uint64_t kind;  /* the phase, and outside that of moves a hash of the bitmaps: an event has one pair */
    uint64_t order; /* the turn, or the start of the key */
    const blc_net_change *change;
} sorted_change;

/* An insert and the delete before it are one update, if the row keeps its place in every unique key. */
static blc_status join_delete(blc_net_table *net, blc_net_workspace *space, blc_net_change *insert)
{
    const blc_table *table = net->table;
    BLC_TRY(blc_image_read(&space->first, net->table, insert->earlier->before, space->report));
    BLC_TRY(blc_image_read(&space->second, net->table, insert->after, space->report));
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].unique && !blc_cells_equal(space->first.after[i], space->second.after[i]))
            return BLC_OK;
    for (size_t i = 0; i < table->column_count; i++)
        insert->assigned[i / 8] |= (uint8_t)(!table->columns[i].unique << i % 8);
    insert->operation = BLC_OP_UPDATE;
    insert->before = insert->earlier->before;
    insert->joined = insert->earlier->dropped = true;
    return BLC_OK;
}

/* A script assigns the columns in which the images differ. Those are to be the ones that the updates
 * assigned, also where the last put the first value back: the target may have had another. */
static blc_status keep_assignments(blc_net_table *net, blc_net_workspace *space, blc_net_change *update)
{
    const blc_table *table = net->table;
    BLC_TRY(blc_image_read(&space->first, net->table, update->before, space->report));
    BLC_TRY(blc_image_read(&space->second, net->table, update->after, space->report));
    blc_cell *before = space->first.after, *after = space->second.after;
    bool put_back = false;
    for (size_t i = 0; !space->compares && i < table->column_count; i++)
        put_back |= blc_bit(update->assigned, i) && blc_column_is_assignable(&table->columns[i]) &&
                    !table->columns[i].self_updating && blc_cells_equal(before[i], after[i]) &&
                    !blc_key_has(table, i);
    if (!put_back && space->first.full)
        return BLC_OK;
    for (size_t i = 0; i < table->column_count; i++) {
        if (put_back && !blc_key_has(table, i))
            before[i] = (blc_cell){.state = BLC_CELL_ABSENT};
        if (before[i].state == BLC_CELL_ABSENT && !blc_bit(update->assigned, i) &&
            !table->columns[i].self_updating)
            after[i] = before[i];
    }
    return blc_image_make(&update->before, table, before, &space->bytes, &space->arena) &&
                   blc_image_make(&update->after, table, after, &space->bytes, &space->arena)
               ? BLC_OK
               : blc_fail_memory(space->report);
}

static blc_status settle(blc_net_table *net, blc_net_workspace *space)
{
    const blc_net_change *highest = net->highest.change;
    /* While a row was gone, another may have had its keys. */
    bool joins = !space->rows_may_be_missing && net->moves == 0 && !(highest && highest->dropped);
    for (blc_net_change *change = net->changes; change; change = change->next) {
        if (change->dropped)
            continue;
        if (joins && change->operation == BLC_OP_INSERT && change->earlier && change->whole &&
            change != highest)
            BLC_TRY(join_delete(net, space, change));
        if (change->operation == BLC_OP_UPDATE && change->joined)
            BLC_TRY(keep_assignments(net, space, change));
    }
    return BLC_OK;
}

static uint64_t hash_of(blc_bytes bytes)
{
    return blc_hash(bytes.data, bytes.size);
}

static bool enter(const blc_net_table *net, blc_net_workspace *space, const blc_net_change *change,
                  size_t *count)
{
    enum { PHASE_SHIFT = 62, HASH_SHIFT = 30 };
    if (!BLC_ARRAY_GROW(space->sorted, *count, space->sorted_capacity))
        return false;
    sorted_change *entry = &space->sorted[(*count)++];
    *entry = (sorted_change){(uint64_t)PHASE_MOVE << PHASE_SHIFT, change->turn, change};
    if (change->turn != 0)
        return true;
    phase when = change->operation == BLC_OP_DELETE   ? PHASE_DELETE
                 : change->operation == BLC_OP_INSERT ? PHASE_INSERT
                                                      : PHASE_UPDATE;
    entry->kind =
        (uint64_t)when << PHASE_SHIFT | (hash_of(blc_image_bitmap(net->table, change->before)) << HASH_SHIFT ^
                                         hash_of(blc_image_bitmap(net->table, change->after)));
    uint8_t start[sizeof entry->order] = {0};
    memcpy(start, change->key.data, change->key.size < sizeof start ? change->key.size : sizeof start);
    entry->order = blc_load_be(start, sizeof start);
    return true;
}

static int compare_changes(const void *first, const void *second)
{
    const sorted_change *a = first, *b = second;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->order != b->order)
        return a->order < b->order ? -1 : 1;
    if (a->change->turn != 0) /* the insert for the counter, and its delete */
        return a->change->operation - b->change->operation;
    blc_bytes x = a->change->key, y = b->change->key;
    int order = memcmp(x.data, y.data, x.size < y.size ? x.size : y.size);
    return order != 0 ? order : (x.size > y.size) - (x.size < y.size);
}

static bool are_alike(const blc_table *table, const blc_net_change *a, const blc_net_change *b)
{
    return a->operation == b->operation &&
           blc_bytes_equal(blc_image_bitmap(table, a->before), blc_image_bitmap(table, b->before)) &&
           blc_bytes_equal(blc_image_bitmap(table, a->after), blc_image_bitmap(table, b->after));
}

static blc_status add_events(const blc_net_table *net, blc_net_workspace *space, size_t count,
                             blc_event event, blc_spool *out)
{
    const blc_table *table = net->table;
    blc_buffer *data = &space->bytes;
    for (size_t i = 0; i < count;) {
        const blc_net_change *first = space->sorted[i].change;
        data->size = 0;
        blc_buffer_add(data, blc_image_bitmap(table, first->before));
        blc_buffer_add(data, blc_image_bitmap(table, first->after));
        do {
            blc_buffer_add(data, blc_image_row(table, space->sorted[i].change->before));
            blc_buffer_add(data, blc_image_row(table, space->sorted[i].change->after));
        } while (++i < count && data->size < EVENT_SIZE && are_alike(table, first, space->sorted[i].change));
        BLC_TRY(blc_buffer_status(data, space->report));
        event.operation = first->operation;
        event.data = blc_buffer_bytes(data);
        BLC_TRY(blc_spool_add(out, &event, space->report));
    }
    return BLC_OK;
}

blc_status blc_net_write(blc_net_table *net, blc_net_workspace *space, const blc_event *model, blc_spool *out)
{
    BLC_TRY(settle(net, space));
    size_t count = 0;
    bool entered = true;
    for (const blc_net_change *change = net->changes; change; change = change->next)
        entered = entered && (change->dropped || enter(net, space, change, &count));
    const struct blc_net_highest *highest = &net->highest;
    const blc_net_change insert = {
        .operation = BLC_OP_INSERT, .after = highest->image, .turn = highest->turn};
    const blc_net_change removal = {
        .operation = BLC_OP_DELETE, .before = highest->image, .turn = highest->turn};
    if (highest->change && highest->change->dropped)
        entered = entered && enter(net, space, &insert, &count) && enter(net, space, &removal, &count);
    if (!entered)
        return blc_fail_memory(space->report);
    if (count > 1)
        qsort(space->sorted, count, sizeof *space->sorted, compare_changes);
    BLC_TRY(add_events(net, space, count, *model, out));
    blc_net_clear(net);
    return BLC_OK;
}

/* Taking changes in. net_events.c gives them out. */
#include "select/rewrite/net_changes.h"

#include <stdlib.h>

/* A key that some change has named. */
typedef struct blc_net_slot {
    UT_hash_handle hh;
    blc_net_change *last; /* of the row that has the key; without one, a delete or NULL */
    uint8_t key[];
} slot;

static bool is_occupied(const slot *place)
{
    return place->last && place->last->operation != BLC_OP_DELETE;
}

/* *is_new tells whether no change has named the key before. NULL if memory ran out. */
static slot *find_slot(blc_net_table *net, blc_net_workspace *space, const blc_cell *cells, bool *is_new)
{
    slot *place = NULL;
    space->key.size = 0;
    blc_add_sort_key(&space->key, net->table, cells);
    blc_bytes key = blc_buffer_bytes(&space->key);
    unsigned hash = blc_hash(key.data, key.size);
    HASH_FIND_BYHASHVALUE(hh, net->by_key, key.data, key.size, hash, place);
    *is_new = !place;
    if (place || !(place = blc_arena_take(&space->arena, sizeof *place + key.size)))
        return space->key.failed ? NULL : place;
    memcpy(place->key, key.data, key.size);
    HASH_ADD_KEYPTR_BYHASHVALUE(hh, net->by_key, place->key, key.size, hash, place);
    return BLC_HASH_ADDED(place) && !space->key.failed ? place : NULL;
}

static void occupy(slot *place, blc_net_change *change)
{
    place->last = change;
    change->key = (blc_bytes){place->key, place->hh.keylen};
}

/* A change with the images of the current row; NULL if memory ran out. */
static blc_net_change *add_change(blc_net_table *net, blc_net_workspace *space, const blc_rows *rows,
                                  slot *place)
{
    blc_net_change *change = blc_arena_take(&space->arena, sizeof *change + blc_bitmap_size(net->table));
    if (!change || (rows->before && !blc_image_copy(&change->before, rows, false, &space->arena)) ||
        (rows->after && !blc_image_copy(&change->after, rows, true, &space->arena)))
        return NULL;
    change->operation = !rows->before ? BLC_OP_INSERT : rows->after ? BLC_OP_UPDATE : BLC_OP_DELETE;
    change->earlier = place->last;
    change->next = net->changes;
    occupy(place, change);
    return net->changes = change;
}

static bool is_whole(const blc_rows *rows)
{
    for (size_t i = 0; !rows->full && i < rows->table->column_count; i++)
        if (rows->after[i].state == BLC_CELL_ABSENT && blc_column_is_assignable(&rows->table->columns[i]))
            return false;
    return true;
}

static bool follow_counter(blc_net_table *net, blc_net_workspace *space, const blc_rows *rows,
                           blc_net_change *insert)
{
    blc_cell cell = rows->after[net->counter - net->table->columns];
    uint64_t value = blc_load_le(cell.data, cell.size);
    bool negative = net->counter->sign == BLC_SIGNED && cell.size > 0 && cell.data[cell.size - 1] & 0x80;
    if (negative || value < net->highest.value)
        return true;
    net->highest = (struct blc_net_highest){insert, net->highest.image, value, ++net->turns};
    net->last_move = NULL;
    return blc_image_copy(&net->highest.image, rows, true, &space->arena);
}

static blc_status add_insert(blc_net_table *net, blc_net_workspace *space, const blc_rows *rows, slot *place)
{
    blc_net_change *change = add_change(net, space, rows, place);
    if (!change || (net->counter && !follow_counter(net, space, rows, change)))
        return blc_fail_memory(space->report);
    change->whole = is_whole(rows);
    return BLC_OK;
}

/* Whether the row is as `last` left it. It is not after a change that was filtered out, or never logged. */
static blc_status check_sequel(blc_net_table *net, blc_net_workspace *space, const blc_rows *rows,
                               const blc_net_change *last, bool *follows)
{
    const blc_table *table = net->table;
    *follows = true;
    if (rows->full && last->whole && blc_bytes_equal(rows->raw_before, blc_image_row(table, last->after)))
        return BLC_OK;
    BLC_TRY(blc_image_read(&space->first, net->table, last->after, space->report));
    const blc_cell *held = space->first.after;
    for (size_t i = 0; i < table->column_count; i++)
        *follows &= held[i].state == BLC_CELL_ABSENT || rows->before[i].state == BLC_CELL_ABSENT ||
                    !blc_column_is_assignable(&table->columns[i]) ||
                    blc_cells_equal(held[i], rows->before[i]);
    return BLC_OK;
}

/* Only the first change of the row is left, as a delete of the row that it found; or not even that. */
static void take_back(slot *place)
{
    blc_net_change *change = place->last;
    for (; change->operation == BLC_OP_UPDATE && change->earlier; change = change->earlier)
        change->dropped = true;
    if (change->operation == BLC_OP_INSERT) {
        change->dropped = true;
        place->last = change->earlier;
        return;
    }
    change->operation = BLC_OP_DELETE;
    change->after = (blc_image){0};
    change->turn = 0;
    place->last = change;
}

static bool is_move(const blc_rows *rows)
{
    for (size_t i = 0; i < rows->table->column_count; i++)
        if (rows->table->columns[i].unique && blc_row_changes(rows, i))
            return true;
    return false;
}

/* The slot of the row after the update, which may be the same. */
static slot *find_new_slot(blc_net_table *net, blc_net_workspace *space, const blc_rows *rows, slot *old)
{
    const blc_table *table = net->table;
    bool changes = false, is_new;
    space->bytes.size = 0;
    blc_cell *cells =
        (blc_cell *)(void *)blc_buffer_reserve(&space->bytes, table->column_count * sizeof *cells);
    for (size_t i = 0; cells && i < table->key_count; i++) {
        size_t index = table->key[i];
        changes |= blc_row_changes(rows, index);
        cells[index] = blc_row_changes(rows, index) ? rows->after[index] : rows->before[index];
    }
    return !cells ? NULL : changes ? find_slot(net, space, cells, &is_new) : old;
}

/* Lays the current after image over that of `change`. */
static blc_status join_update(blc_net_table *net, blc_net_workspace *space, const blc_rows *rows,
                              blc_net_change *change)
{
    change->joined = true;
    if (rows->full)
        return blc_image_copy(&change->after, rows, true, &space->arena) ? BLC_OK
                                                                         : blc_fail_memory(space->report);
    BLC_TRY(blc_image_read(&space->first, net->table, change->after, space->report));
    blc_cell *cells = space->first.after;
    for (size_t i = 0; i < net->table->column_count; i++)
        cells[i] = rows->after[i].state == BLC_CELL_ABSENT ? cells[i] : rows->after[i];
    return blc_image_make(&change->after, net->table, cells, &space->bytes, &space->arena)
               ? BLC_OK
               : blc_fail_memory(space->report);
}

/* A default may depend on the other columns, so an insert that leaves some out takes no update in. */
static bool is_partly_inserted(const blc_net_change *last)
{
    return last &&
           (last->operation == BLC_OP_INSERT ? !last->whole
                                             : last->earlier && last->earlier->operation == BLC_OP_INSERT);
}

static void change_slot(blc_net_change *change, slot *from, slot *to)
{
    bool inserted = change->operation == BLC_OP_INSERT;
    from->last = inserted ? change->earlier : NULL;
    if (inserted)
        change->earlier = to->last;
    occupy(to, change);
}

static blc_status add_update(blc_net_table *net, blc_net_workspace *space, const blc_rows *rows, slot *place,
                             blc_net_verdict *verdict)
{
    blc_net_change *change = place->last;
    bool moves = is_move(rows), partly = is_partly_inserted(change);
    slot *new_place = moves ? find_new_slot(net, space, rows, place) : place;
    if (!new_place)
        return blc_fail_memory(space->report);
    if ((moves && partly) || (new_place != place && is_occupied(new_place))) {
        *verdict = BLC_NET_REFUSED;
        return BLC_OK;
    }
    bool moves_again = change && moves && change->turn != 0 && change != net->last_move;
    *verdict = moves_again ? BLC_NET_MOVED : BLC_NET_TAKEN;
    if (change && !moves_again && !(partly && change->operation == BLC_OP_INSERT))
        BLC_TRY(join_update(net, space, rows, change));
    else if (!(change = add_change(net, space, rows, place)))
        return blc_fail_memory(space->report);

    change->whole = change->whole || is_whole(rows);
    for (size_t i = 0; i < net->table->column_count; i++)
        change->assigned[i / 8] |= (uint8_t)(blc_row_changes(rows, i) << i % 8);
    if (moves && change->operation == BLC_OP_UPDATE) {
        change->turn = ++net->turns;
        net->last_move = change;
        net->moves++;
    }
    if (new_place != place)
        change_slot(change, place, new_place);
    return BLC_OK;
}

blc_status blc_net_add(blc_net_table *net, blc_net_workspace *space, const blc_rows *rows,
                       blc_net_verdict *verdict)
{
    bool is_new;
    slot *place = find_slot(net, space, rows->before ? rows->before : rows->after, &is_new);
    if (!place)
        return blc_fail_memory(space->report);
    bool follows = is_new || is_occupied(place) == (rows->before != NULL);
    if (follows && !is_new && rows->before)
        BLC_TRY(check_sequel(net, space, rows, place->last, &follows));
    *verdict = follows ? BLC_NET_TAKEN : BLC_NET_REFUSED;
    if (!follows)
        return BLC_OK;
    if (!rows->before)
        return add_insert(net, space, rows, place);
    if (rows->after)
        return add_update(net, space, rows, place, verdict);
    if (is_new)
        return add_change(net, space, rows, place) ? BLC_OK : blc_fail_memory(space->report);
    take_back(place);
    return BLC_OK;
}

void blc_net_clear(blc_net_table *net)
{
    HASH_CLEAR(hh, net->by_key);
    *net = (blc_net_table){.table = net->table, .counter = net->counter};
}

void blc_net_workspace_free(blc_net_workspace *space)
{
    blc_arena_clear(&space->arena);
    blc_rows_free(&space->first);
    blc_rows_free(&space->second);
    blc_buffer_free(&space->key);
    blc_buffer_free(&space->bytes);
    free(space->sorted);
}

#include "event/shelf.h"

#include <stdlib.h>

#include "base/hash.h"

/* Of packed tables. With their memos, they take some three times as much. */
enum { MEMORY_LIMIT = 3 << 20 };

typedef struct blc_shelved {
    UT_hash_handle hh, ticket_handle;
    void *table;
    uint64_t ticket;
} shelved;

static void free_shelved(shelved *item)
{
    blc_release(item->table);
    free(item);
}

static void forget_all(blc_shelf *shelf)
{
    HASH_CLEAR(ticket_handle, shelf->by_ticket);
    BLC_HASH_FREE(shelf->by_table, free_shelved);
    shelf->memory = 0;
}

/* Takes over a reference to `table`, whose packed form is in the scratch buffer. */
static blc_status keep(blc_shelf *shelf, blc_table *table, uint64_t ticket, blc_report *report)
{
    if (shelf->memory > MEMORY_LIMIT)
        forget_all(shelf);
    shelf->memory += shelf->scratch.size;
    shelved *item = table ? malloc(sizeof *item) : NULL;
    if (item) {
        *item = (shelved){.table = table, .ticket = ticket};
        HASH_ADD_PTR(shelf->by_table, table, item);
    }
    if (!item || !BLC_HASH_ADDED(item)) {
        blc_release(table);
        free(item);
        return blc_fail_memory(report);
    }
    HASH_ADD(ticket_handle, shelf->by_ticket, ticket, sizeof ticket, item);
    return item->ticket_handle.tbl ? BLC_OK : blc_fail_memory(report);
}

blc_status blc_shelf_put(blc_shelf *shelf, blc_table *table, uint64_t *ticket, blc_report *report)
{
    shelved *item;
    HASH_FIND_PTR(shelf->by_table, &table, item);
    if (item) {
        *ticket = item->ticket;
        return BLC_OK;
    }
    shelf->scratch.size = 0;
    blc_table_pack(table, &shelf->scratch);
    BLC_TRY(blc_buffer_status(&shelf->scratch, report));
    BLC_TRY(blc_spool_store(&shelf->packed, blc_buffer_bytes(&shelf->scratch), ticket, report));
    return keep(shelf, blc_retain(table), *ticket, report);
}

blc_status blc_shelf_get(blc_shelf *shelf, uint64_t ticket, blc_table **table, blc_report *report)
{
    shelved *item;
    HASH_FIND(ticket_handle, shelf->by_ticket, &ticket, sizeof ticket, item);
    if (item) {
        *table = item->table;
        return BLC_OK;
    }
    BLC_TRY(blc_spool_fetch(&shelf->packed, ticket, &shelf->scratch, report));
    *table = blc_table_unpack(blc_buffer_bytes(&shelf->scratch));
    return keep(shelf, *table, ticket, report);
}

void blc_shelf_free(blc_shelf *shelf)
{
    forget_all(shelf);
    blc_spool_free(&shelf->packed);
    blc_buffer_free(&shelf->scratch);
}

#include "group/branches.h"

#include <stdlib.h>

enum { LARGEST_PAGE = 1 << 20, MOST_MEMORY = 4 << 20 };

void blc_branch_name(blc_buffer *xid, const blc_event *statement)
{
    blc_tokenizer tokenizer = blc_tokenizer_over(statement->data, statement->session->dialect);
    (void)blc_sql_next(&tokenizer); /* XA */
    (void)blc_sql_next(&tokenizer); /* its verb */
    xid->size = 0;
    for (blc_token token;
         (token = blc_sql_next(&tokenizer)).kind != BLC_TOKEN_END && !blc_token_is(token, "ONE");)
        blc_buffer_add_masked(xid, token.text);
}

/* Events on their way into or out of a branch. */
typedef struct move {
    blc_branches *branches;
    blc_branch *branch;
    blc_spool *events;
    blc_report *report;
} move;

static blc_status store_page(move *self)
{
    blc_branch *branch = self->branch;
    if (!BLC_ARRAY_GROW(branch->pages, branch->page_count, branch->page_capacity))
        return blc_fail_memory(self->report);
    BLC_TRY(blc_spool_store(&self->branches->store, blc_buffer_bytes(&branch->newest.records),
                            &branch->pages[branch->page_count], self->report));
    branch->page_count++;
    self->branches->stored_pages++;
    blc_buffer_free(&branch->newest.records);
    return BLC_OK;
}

static blc_status park_event(void *context, blc_event *event)
{
    move *self = context;
    blc_branch *branch = self->branch;
    branch->has_statements |=
        event->kind == BLC_EVENT_STATEMENT && blc_statement_changes_data(event->statement);
    if (!blc_list_add(&branch->newest, event))
        return blc_fail_memory(self->report);
    return branch->newest.records.size >= LARGEST_PAGE ? store_page(self) : BLC_OK;
}

/* A live source that reconnects goes back to the oldest open branch. */
static bool is_read_again(const blc_transaction_info *first, const blc_transaction_info *second)
{
    const blc_gtid *a = &first->id.gtid, *b = &second->id.gtid;
    if (a->kind != BLC_GTID_NONE && b->kind != BLC_GTID_NONE)
        return a->number == b->number && a->domain == b->domain && a->server_id == b->server_id &&
               memcmp(a->uuid, b->uuid, sizeof a->uuid) == 0 && strcmp(a->tag, b->tag) == 0;
    return first->position == second->position && first->log->name && second->log->name &&
           strcmp(first->log->name, second->log->name) == 0;
}

blc_status blc_branch_park(blc_branches *branches, const char *xid, blc_transaction *transaction,
                           blc_report *report)
{
    blc_branch *earlier = blc_branch_find(branches, xid);
    bool is_lost = earlier && !is_read_again(&earlier->info, &transaction->info);
    if (earlier)
        blc_branch_drop(branches, earlier);
    if (is_lost) {
        BLC_TRY(blc_tolerate(
            report, BLC_ALLOW_LOSSY, blc_transaction_place(&transaction->info),
            "XA branch %s is prepared again, and the outcome of the first is not in the input", xid));
    }
    size_t size = strlen(xid);
    blc_branch *branch = calloc(1, sizeof *branch + size + 1);
    if (!branch)
        return blc_fail_memory(report);
    memcpy(branch->xid, xid, size + 1);
    HASH_ADD_KEYPTR(hh, branches->open, branch->xid, size, branch);
    if (!BLC_HASH_ADDED(branch)) {
        free(branch);
        return blc_fail_memory(report);
    }
    branch->info = transaction->info;
    blc_retain(branch->info.log);

    move parking = {branches, branch, &transaction->events, report};
    blc_status status = blc_spool_each(parking.events, park_event, &parking, report);
    if (status == BLC_OK && branches->memory + branch->newest.records.capacity > MOST_MEMORY)
        status = store_page(&parking);
    branches->memory += branch->newest.records.capacity;
    blc_spool_clear(parking.events);
    return status;
}

blc_branch *blc_branch_find(const blc_branches *branches, const char *xid)
{
    blc_branch *branch;
    HASH_FIND(hh, branches->open, xid, strlen(xid), branch);
    return branch;
}

static blc_status resume_event(void *context, blc_event *event)
{
    move *self = context;
    return blc_spool_add(self->events, event, self->report);
}

blc_status blc_branch_resume(const blc_branches *branches, blc_branch *branch, blc_spool *events,
                             blc_report *report)
{
    move resuming = {.events = events, .report = report};
    blc_buffer page = {0};
    blc_status status = BLC_OK;
    for (size_t i = 0; status == BLC_OK && i < branch->page_count; i++)
        if ((status = blc_spool_fetch(&branches->store, branch->pages[i], &page, report)) == BLC_OK)
            status = blc_records_each(&page, resume_event, &resuming, report);
    blc_buffer_free(&page);
    BLC_TRY(status);
    return blc_records_each(&branch->newest.records, resume_event, &resuming, report);
}

static void free_branch(blc_branch *branch)
{
    blc_list_free(&branch->newest);
    blc_release(branch->info.log);
    free(branch->pages);
    free(branch);
}

void blc_branch_drop(blc_branches *branches, blc_branch *branch)
{
    HASH_DEL(branches->open, branch);
    branches->memory -= branch->newest.records.capacity;
    if ((branches->stored_pages -= branch->page_count) == 0)
        blc_spool_clear(&branches->store);
    free_branch(branch);
}

void blc_branches_free(blc_branches *branches)
{
    BLC_HASH_FREE(branches->open, free_branch);
    blc_spool_free(&branches->store);
}

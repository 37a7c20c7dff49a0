#include "group/branches.h"

#include <stdlib.h>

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

blc_status blc_branch_park(blc_branch **branches, const char *xid, blc_transaction *transaction,
                           blc_report *report)
{
    blc_branch *earlier = blc_branch_take(branches, xid);
    if (earlier) {
        blc_status status = blc_tolerate(
            report, BLC_ALLOW_LOSSY, blc_transaction_place(&transaction->info),
            "XA branch %s is prepared again, and the outcome of the first is not in the input", xid);
        blc_branch_free(earlier);
        BLC_TRY(status);
    }
    size_t size = strlen(xid);
    blc_branch *branch = calloc(1, sizeof *branch + size + 1);
    if (!branch)
        return blc_fail_memory(report);
    memcpy(branch->xid, xid, size + 1);
    HASH_ADD_KEYPTR(hh, *branches, branch->xid, size, branch);
    if (!BLC_HASH_ADDED(branch)) {
        free(branch);
        return blc_fail_memory(report);
    }
    branch->transaction = *transaction;
    blc_retain(transaction->info.log);
    transaction->events = (blc_spool){0};
    return BLC_OK;
}

blc_branch *blc_branch_take(blc_branch **branches, const char *xid)
{
    blc_branch *branch;
    HASH_FIND(hh, *branches, xid, strlen(xid), branch);
    if (branch)
        HASH_DEL(*branches, branch);
    return branch;
}

void blc_branch_free(blc_branch *branch)
{
    blc_spool_free(&branch->transaction.events);
    blc_release(branch->transaction.info.log);
    free(branch);
}

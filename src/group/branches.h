/* XA branches that are prepared and wait for their outcome. */
#ifndef BLC_GROUP_BRANCHES_H
#define BLC_GROUP_BRANCHES_H

#include "base/hash.h"
#include "event/transaction.h"

typedef struct blc_branch {
    blc_transaction transaction; /* holds a reference to its log */
    UT_hash_handle hh;
    char xid[];
} blc_branch;

/* Sets `xid` to the id that an XA statement names, in one spelling. */
void blc_branch_name(blc_buffer *xid, const blc_event *statement);

/* Moves the events of `transaction` into a new branch. */
blc_status blc_branch_park(blc_branch **branches, const char *xid, blc_transaction *transaction,
                           blc_report *report);

/* Takes a branch out of the table; NULL if there is none. */
blc_branch *blc_branch_take(blc_branch **branches, const char *xid);

void blc_branch_free(blc_branch *branch);

#endif

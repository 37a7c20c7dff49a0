/* XA branches that are prepared and wait for their outcome. */
#ifndef BLC_GROUP_BRANCHES_H
#define BLC_GROUP_BRANCHES_H

#include "base/hash.h"
#include "event/transaction.h"

typedef struct blc_branch {
    blc_transaction_info info; /* holds a reference to its log */
    bool has_statements;       /* that change data */
    uint64_t *pages;           /* the addresses of its older events in the store */
    size_t page_count, page_capacity;
    blc_event_list newest; /* its pins also cover the pages */
    UT_hash_handle hh;
    char xid[];
} blc_branch;

/* All zero is empty. However many branches are open, they have one file and a few MiB between them. */
typedef struct blc_branches {
    blc_branch *open;
    size_t memory; /* of their newest events */
    blc_spool store;
    size_t stored_pages; /* of open branches */
} blc_branches;

/* Sets `xid` to the id that an XA statement names, in one spelling. */
void blc_branch_name(blc_buffer *xid, const blc_event *statement);

/* Moves the events of `transaction` into a new branch. */
blc_status blc_branch_park(blc_branches *branches, const char *xid, blc_transaction *transaction,
                           blc_report *report);

/* NULL if there is none. */
blc_branch *blc_branch_find(const blc_branches *branches, const char *xid);

/* Adds the branch's events to `events`. */
blc_status blc_branch_resume(const blc_branches *branches, blc_branch *branch, blc_spool *events,
                             blc_report *report);

void blc_branch_drop(blc_branches *branches, blc_branch *branch);
void blc_branches_free(blc_branches *branches);

#endif

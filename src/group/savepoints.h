/* Finding the changes that a transaction took back. */
#ifndef BLC_GROUP_SAVEPOINTS_H
#define BLC_GROUP_SAVEPOINTS_H

#include "event/transaction.h"

/* Sets BLC_ROLLED_BACK on each change that a ROLLBACK TO, or the transaction's own ROLLBACK, undoes. */
blc_status blc_mark_rolled_back(blc_transaction *transaction, blc_report *report);

#endif

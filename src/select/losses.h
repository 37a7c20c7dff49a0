/* Stops at a selected statement that cannot be replayed exactly as the input has it. */
#ifndef BLC_SELECT_LOSSES_H
#define BLC_SELECT_LOSSES_H

#include "event/transaction.h"

/* NULL if memory ran out; it has then freed `next`. */
blc_stage *blc_losses_new(blc_stage *next, blc_report *report);

#endif

/* Checks options that only a late part of the input can bear out. Without this, output that shows early has
 * to wait in a temporary file until then. */
#ifndef BLC_API_REHEARSAL_H
#define BLC_API_REHEARSAL_H

#include "api/run.h"

/* Reads the run's inputs for those options alone, if that is worth it, and sets run->selection by the result.
 * It fails only if one of them is wrong: any other fault is found again, and reported, by the run itself. */
blc_status blc_rehearse(blc_run *run);

#endif

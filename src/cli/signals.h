/* SIGINT, SIGTERM and SIGHUP end the program as they always do, but leave nothing behind. */
#ifndef BLC_CLI_SIGNALS_H
#define BLC_CLI_SIGNALS_H

#include "binlogconv.h"
#include "cli/progress.h"

/* Call it on the thread that drives `run`, once the options are set. A signal that is ignored stays so. */
void signals_catch(const blc_run *run, progress *line);

/* Call it before the run is freed. */
void signals_release(void);

#endif

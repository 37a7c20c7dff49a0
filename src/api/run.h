/* A run, as its two files share it: setup.c takes what the client asks for, and run.c does it. */
#ifndef BLC_API_RUN_H
#define BLC_API_RUN_H

#include "api/callbacks.h"
#include "api/notes.h"
#include "base/file.h"
#include "group/grouper.h"
#include "options/options.h"
#include "select/select.h"
#include "stage/feeder.h"
#include "state/checkpoint.h"
#include "state/state_file.h"

struct blc_run {
    blc_options options;
    blc_report report;
    blc_notes notes;
    void (*on_progress)(void *context, uint64_t done, uint64_t total);
    void *progress_context;
    blc_callbacks callbacks;
    blc_state_store store;
    unsigned save_interval_ms;
    blc_state_file state_file;

    /* The output: the client's function, else a descriptor, else none. */
    blc_status (*write)(void *context, const void *bytes, size_t size);
    void *write_context;
    int fd;
    const char *fd_name;
    blc_draft draft;   /* of --output */
    mode_t input_mode; /* the permissions that all inputs so far share */

    bool started, finished;
    blc_status status; /* BLC_OK while more input is wanted */
    blc_keyring keyring;
    blc_catalog *catalog;
    blc_stage *stages, *checkpoint, *format, *output_dir; /* the last three are among the first */
    struct blc_output_planner *planner;                   /* of output_dir */
    blc_selection selection;
    blc_grouper *grouper;
    blc_feeder feeder;
    blc_source pushed;
    char *pushed_name;
};

/* Records a BLC_USAGE that sticks, and returns it; or returns the failure that the run already has. */
blc_status blc_run_misuse(blc_run *run, const char *message);

#endif

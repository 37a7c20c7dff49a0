/* The stages of this folder, and how they are put together. */
#ifndef BLC_SELECT_CHAIN_H
#define BLC_SELECT_CHAIN_H

#include "select/select.h"
#include "stage/link.h"

/* The stages built so far. They are added last first. */
typedef struct blc_chain {
    blc_stage *first; /* NULL if there is none */
    const blc_options *options;
    const blc_dump_point *dump;
    blc_selection *selection;
    blc_report *report;
    struct blc_lineage *lineage; /* of --omit-column; the stage of changes owns it */
} blc_chain;

/* Puts a zeroed state of `size` bytes, which starts with a blc_link, at the front of the chain. It has the
 * calls of `calls`, and forwards marks and flushes if there is no call for them. NULL if memory ran out. */
void *blc_chain_prepend(blc_chain *chain, size_t size, blc_stage calls);

/* Each adds its stage if the options need it. */
blc_status blc_chain_add_indirect(blc_chain *chain);
blc_status blc_chain_add_continuity(blc_chain *chain);
blc_status blc_chain_add_range(blc_chain *chain);
blc_status blc_chain_add_stop_before(blc_chain *chain);
blc_status blc_chain_add_gate(blc_chain *chain);
blc_status blc_chain_add_unmatched(blc_chain *chain);
blc_status blc_chain_add_changes(blc_chain *chain);

/* Asks the stage of changes whether it would write a column that has the name of an omitted one. */
blc_status blc_changes_find_namesake(blc_stage *stage, const blc_table *table, const char **namesake);

/* Finishes the next stage, as incomplete if `verdict` is a failure, which is then the result. */
blc_status blc_link_conclude(blc_link *link, bool complete, blc_status verdict);

/* Whether a transaction at `position` comes right after what ended at `end`. MariaDB puts checkpoints between
 * them. */
static inline bool blc_position_follows(const blc_log *log, uint64_t end, uint64_t position)
{
    enum { ROOM_FOR_CHECKPOINTS = 512 };
    return position - end <= (log->mariadb ? ROOM_FOR_CHECKPOINTS : 0);
}

/* Whether the output will be run on a server, and not only read. A preview counts as its script. */
static inline bool blc_options_make_script(const blc_options *options)
{
    return options->format == BLC_FORMAT_OSP || options->format == BLC_FORMAT_SQL || options->undo;
}

#endif

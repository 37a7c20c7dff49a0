/* --rewrite-db. */
#ifndef BLC_SELECT_REWRITE_RENAME_H
#define BLC_SELECT_REWRITE_RENAME_H

#include "event/names.h"
#include "options/options.h"

typedef struct blc_renamer {
    struct blc_renaming {
        char from[BLC_NAME_SIZE], to[BLC_NAME_SIZE];
        bool used;
        bool searched, has_namesake; /* in the statement at hand */
    } * renamings;
    size_t count;
    blc_report *report;
    blc_session *session, *renamed_session; /* the latest that needed a new name, and its copy */
    blc_buffer name, sql;
} blc_renamer;

/* `renamer` is all zero. Free it also after a failure. */
blc_status blc_renamer_open(blc_renamer *renamer, const blc_options *options, blc_report *report);
void blc_renamer_free(blc_renamer *renamer);

/* *renamed is a new table, or NULL if `table` needs no change. */
blc_status blc_rename_table(blc_renamer *renamer, const blc_table *table, blc_table **renamed);

/* Gives the statement a text that is lent until the next call. */
blc_status blc_rename_text(blc_renamer *renamer, blc_event *statement, blc_names *names);

/* The same for its session, whose default database is renamed or dropped. */
blc_status blc_rename_default(blc_renamer *renamer, blc_event *statement, bool is_dropped);

void blc_renamer_note_unused(const blc_renamer *renamer);

#endif

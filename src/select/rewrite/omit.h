/* --omit-column. */
#ifndef BLC_SELECT_REWRITE_OMIT_H
#define BLC_SELECT_REWRITE_OMIT_H

#include "event/names.h"
#include "event/rows.h"
#include "select/filter/dictionary.h"
#include "select/rewrite/lineage.h"

typedef struct blc_omitter {
    const blc_options *options;
    blc_report *report;
    blc_lineage lineage;
    blc_dictionary noted; /* the columns that no pattern matches, and that the user has been told of */
    blc_rows rows;
    blc_buffer name, data;
    bool has_noted_namesake;
} blc_omitter;

/* `omitter` is all zero. Free it also after a failure. */
blc_status blc_omitter_open(blc_omitter *omitter, const blc_options *options, blc_report *report);
void blc_omitter_free(blc_omitter *omitter);

/* Sets *omitted to a bitmap of the table's columns, which is a part of `owner`; to NULL if none is omitted.
 */
blc_status blc_omit_plan(blc_omitter *omitter, const blc_table *table, void *owner, const uint8_t **omitted);

/* Gives the event data without those columns, lent until the next call. Clears *kept if it then does
 * nothing. */
blc_status blc_omit_from_rows(blc_omitter *omitter, const uint8_t *omitted, blc_event *event, bool *kept);

/* Fails if the statement with these names could hold a value of an omitted column. */
blc_status blc_omit_check_statement(blc_omitter *omitter, blc_names *names);

#endif

/* --database, --table and --exclude-table. */
#ifndef BLC_SELECT_FILTER_TABLES_H
#define BLC_SELECT_FILTER_TABLES_H

#include "event/names.h"
#include "schema/ddl/name.h"
#include "select/filter/dictionary.h"
#include "select/patterns.h"

typedef struct blc_table_filter {
    const blc_options *options;
    blc_report *report;
    blc_patterns included, excluded, included_prefixes;
    blc_dictionary verdicts;  /* of the tables met so far */
    blc_dictionary databases; /* the verdicts of the tables met in each, together */
    blc_dictionary triggers;  /* the verdicts of their tables */
    blc_dictionary cascades;  /* those that have had their note */
    blc_buffer name, other_name;
} blc_table_filter;

/* `filter` is all zero. Free it also after a failure. */
blc_status blc_table_filter_open(blc_table_filter *filter, const blc_options *options, blc_report *report);
void blc_table_filter_free(blc_table_filter *filter);

static inline bool blc_options_filter_tables(const blc_options *options)
{
    return options->databases.count + options->tables.count + options->exclude_tables.count > 0;
}

blc_status blc_table_filter_selects(blc_table_filter *filter, blc_qualified table, bool *selected);

/* Goes by the `names` of the statement, and fails where those are on both sides of the filter. */
blc_status blc_table_filter_statement(blc_table_filter *filter, const blc_event *statement, blc_names *names,
                                      bool *selected);

/* Whether the database is selected, or a table met so far in it is. */
bool blc_table_filter_has_database(const blc_table_filter *filter, const char *database);

/* Notes the selected tables that these rows may have changed through a foreign key, unseen by the log.
 */
blc_status blc_table_filter_note_cascade(blc_table_filter *filter, const blc_event *rows);

void blc_table_filter_note_unmatched(const blc_table_filter *filter);

#endif

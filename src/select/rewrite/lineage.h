/* Which columns --omit-column means: those that a pattern matches, under any name that they have in the
 * input, and their copies.
 *
 * Nothing is ever forgotten, so it does not matter how far the catalog is ahead of the rows that are asked
 * about. A name that was once an omitted column's stays omitted. */
#ifndef BLC_SELECT_REWRITE_LINEAGE_H
#define BLC_SELECT_REWRITE_LINEAGE_H

#include "schema/catalog/watch.h"
#include "select/filter/dictionary.h"
#include "select/patterns.h"

typedef struct blc_lineage {
    blc_report *report;
    blc_patterns columns, prefixes;
    uint64_t generation;  /* changes when more columns may be meant */
    bool may_match_later; /* a pattern may name a renamed or copied table, whose columns a preview cannot tell
                           */

    blc_object *memory;
    struct blc_kin *tables;  /* those that have relatives, or whose values have been written */
    struct blc_kin *any;     /* stands for all tables, as the source of a query that the log does not show */
    struct blc_kin **family; /* of the table at hand */
    size_t family_count, family_capacity;
    const char **aliases; /* of the column at hand */
    size_t alias_count, alias_capacity;
    blc_dictionary matched; /* the columns that a pattern has matched, without their tables, in lower case */
    blc_buffer name, key;
} blc_lineage;

/* `lineage` is all zero. Free it also after a failure. */
blc_status blc_lineage_open(blc_lineage *lineage, const blc_options *options, blc_report *report);
void blc_lineage_free(blc_lineage *lineage);

typedef enum blc_omission { BLC_KEPT, BLC_MATCHED, BLC_INHERITED } blc_omission;

blc_status blc_lineage_judge(blc_lineage *lineage, blc_qualified table, const char *column,
                             blc_omission *omission);

/* Whether some column of the table may be omitted, as far as its name tells. */
blc_status blc_lineage_may_omit(blc_lineage *lineage, blc_qualified table, bool *may);

/* A statement fills `target` and reads `column` of `source`, or with NULL all of them. The database of
 * `source` is "" if it is not known. */
blc_status blc_lineage_note_query(blc_lineage *lineage, blc_qualified source, const char *column,
                                  blc_qualified target);

/* A column that is kept although it has the name of an omitted one, and so may be its copy; or NULL. */
blc_status blc_lineage_find_namesake(blc_lineage *lineage, const blc_table *table, const char **namesake);

/* Fails if a trigger or a query may fill this table, which has no omitted column, from one that is. */
blc_status blc_lineage_check_feeders(blc_lineage *lineage, blc_qualified table);

/* Has the run fail if a later rename shows that one of these columns should have been omitted. `omitted` is a
 * bitmap, or NULL. */
blc_status blc_lineage_note_written(blc_lineage *lineage, const blc_table *table, const uint8_t *omitted);

#endif

/* The tables of ### rows, which have no table map. A table is laid out from its definition while the rows fit
 * that; else from the comments of -vv; else from the shapes of the values. */
#ifndef BLC_TEXT_VERBOSE_LAYOUTS_H
#define BLC_TEXT_VERBOSE_LAYOUTS_H

#include "base/hash.h"
#include "text/reader.h"
#include "text/verbose/shown.h"

/* How much is known of a column without a definition. */
typedef enum blc_evidence { BLC_NOT_SEEN, BLC_GUESSED, BLC_DECLARED } blc_evidence;

typedef struct blc_layout {
    UT_hash_handle hh;
    blc_table *table;      /* NULL until a row has been seen, or a definition found */
    blc_table *definition; /* as the catalog last gave it; may be NULL */
    bool is_defined;       /* `table` follows the definition */
    bool is_exact;         /* its columns are those of the log's table map */
    bool has_true_sizes;   /* at least, its values take as many bytes as in the log */
    bool has_triggers;
    uint64_t generation, ddl_count; /* when it was last found to hold */
    unsigned tolerated;             /* for its user: the losses that have had their warning */
    blc_buffer database, name, why_unknown;
    blc_buffer evidence; /* a blc_evidence for each column */
    size_t key_size;
    uint8_t key[]; /* the names as the text has them */
} blc_layout;

static inline bool blc_layout_has_names(const blc_layout *layout, blc_bytes names)
{
    return blc_bytes_equal(names, (blc_bytes){layout->key, layout->key_size});
}

/* All zero but for the first two is ready. */
typedef struct blc_layouts {
    blc_definitions definitions;
    blc_report *report;
    blc_layout *layouts, *latest;
    bool mariadb;
    uint64_t ddl_count; /* by its user: after DDL, what was seen of a table no longer holds */
} blc_layouts;

void blc_layouts_free(blc_layouts *layouts);

/* The layout of the table that a row's heading names, as it is defined at the event `at`. */
blc_status blc_layouts_find(blc_layouts *layouts, blc_bytes names, bool has_triggers, const blc_event *at,
                            blc_layout **layout);

/* Gives up the definition, because of what the clause in layout->why_unknown says. */
void blc_layout_disown(blc_layout *layout);

/* These change a layout that is not defined: start a draft with at least so many columns, alter its columns
 * and their evidence, and then adopt it. */
blc_status blc_layout_draft(blc_layouts *layouts, blc_layout *layout, size_t column_count, blc_table **draft);
blc_status blc_layout_adopt(blc_layouts *layouts, blc_layout *layout, blc_table *draft);

#endif

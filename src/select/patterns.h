/* The patterns of an option that may be repeated, and which of them have matched. */
#ifndef BLC_SELECT_PATTERNS_H
#define BLC_SELECT_PATTERNS_H

#include "base/pattern.h"
#include "options/options.h"

/* All zero is an empty list. */
typedef struct blc_patterns {
    const char *option;
    struct blc_listed_pattern {
        const char *source;
        blc_pattern *pattern;
        bool has_matched;
    } * items;
    size_t count;
} blc_patterns;

/* `flags` are those of blc_pattern_new. The strings must outlive the list. */
blc_status blc_patterns_compile(blc_patterns *patterns, const char *option, blc_strings sources,
                                unsigned flags, blc_report *report);
void blc_patterns_free(blc_patterns *patterns);

/* Whether any of them matches. */
blc_status blc_patterns_match(blc_patterns *patterns, blc_bytes subject, bool *matched, blc_report *report);

/* The same for "db.table", where a pattern without a dot may match just the table; "db." stands for any. */
blc_status blc_patterns_match_table(blc_patterns *patterns, blc_bytes name, size_t database_size,
                                    bool *matched, blc_report *report);

/* The source of the first that has never matched, or NULL. */
const char *blc_patterns_first_unmatched(const blc_patterns *patterns);

/* A note for each that has never matched. `subject` says what they are matched with. */
void blc_patterns_note_unmatched(const blc_patterns *patterns, const char *subject, blc_report *report);

#endif

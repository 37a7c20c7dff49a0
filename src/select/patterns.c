#include "select/patterns.h"

#include <stdlib.h>

blc_status blc_patterns_compile(blc_patterns *patterns, const char *option, blc_strings sources,
                                unsigned flags, blc_report *report)
{
    *patterns = (blc_patterns){.option = option};
    if (sources.count > 0 && !(patterns->items = calloc(sources.count, sizeof *patterns->items)))
        return blc_fail_memory(report);
    for (; patterns->count < sources.count; patterns->count++) {
        struct blc_listed_pattern *item = &patterns->items[patterns->count];
        item->source = sources.items[patterns->count];
        blc_status status = blc_pattern_new(&item->pattern, item->source, flags, report);
        if (status != BLC_OK)
            return blc_locate(report, status, (blc_place){.path = option});
    }
    return BLC_OK;
}

void blc_patterns_free(blc_patterns *patterns)
{
    for (size_t i = 0; i < patterns->count; i++)
        blc_pattern_free(patterns->items[i].pattern);
    free(patterns->items);
}

/* Whether it has nothing that is meant to match the dot of db.table. */
static bool is_bare(const char *source)
{
    return !strchr(source, '.') && !strstr(source, "[^") && !strstr(source, "\\W") &&
           !strstr(source, "\\S") && !strstr(source, "\\D");
}

/* `table` is NULL, or the part of the subject that a bare pattern may match instead. */
static blc_status match(blc_patterns *patterns, blc_bytes subject, const blc_bytes *table, bool *matched,
                        blc_report *report)
{
    *matched = false;
    for (struct blc_listed_pattern *item = patterns->items; item && item < patterns->items + patterns->count;
         item++) {
        bool matches;
        BLC_TRY(blc_pattern_match(item->pattern, subject, &matches, report));
        if (!matches && table && is_bare(item->source)) {
            matches = table->size == 0;
            if (!matches)
                BLC_TRY(blc_pattern_match(item->pattern, *table, &matches, report));
        }
        item->has_matched |= matches;
        *matched |= matches;
    }
    return BLC_OK;
}

blc_status blc_patterns_match(blc_patterns *patterns, blc_bytes subject, bool *matched, blc_report *report)
{
    return match(patterns, subject, NULL, matched, report);
}

blc_status blc_patterns_match_table(blc_patterns *patterns, blc_bytes name, size_t database_size,
                                    bool *matched, blc_report *report)
{
    blc_bytes table = blc_bytes_between(name.data + database_size + 1, name.data + name.size);
    return match(patterns, name, &table, matched, report);
}

const char *blc_patterns_first_unmatched(const blc_patterns *patterns)
{
    for (size_t i = 0; i < patterns->count; i++)
        if (!patterns->items[i].has_matched)
            return patterns->items[i].source;
    return NULL;
}

void blc_patterns_note_unmatched(const blc_patterns *patterns, const char *subject, blc_report *report)
{
    for (size_t i = 0; i < patterns->count; i++)
        if (!patterns->items[i].has_matched)
            blc_note(report, BLC_NOWHERE, "%s='%s' matched nothing (it must match the whole of %s)",
                     patterns->option, patterns->items[i].source, subject);
}

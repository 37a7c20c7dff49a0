/* PCRE2 patterns, compiled just in time. One thread at a time may match with a pattern. */
#ifndef BLC_BASE_PATTERN_H
#define BLC_BASE_PATTERN_H

#include "base/bytes.h"
#include "base/report.h"

typedef struct blc_pattern blc_pattern;

enum {
    BLC_PATTERN_WHOLE = 1,    /* must match all of the subject */
    BLC_PATTERN_CASELESS = 2, /* ignores letter case */
    BLC_PATTERN_BYTES = 4,    /* the pattern is not UTF-8; a subject never has to be */
    BLC_PATTERN_PREFIX = 8,   /* matches a subject that may be the start of a whole match */
};

/* A bad pattern is BLC_USAGE, with the reason. A dot matches a line break too. */
blc_status blc_pattern_new(blc_pattern **pattern, const char *source, unsigned flags, blc_report *report);
void blc_pattern_free(blc_pattern *pattern);

/* Fails if the match is too costly to decide, so that "too hard" is never taken for "no". */
blc_status blc_pattern_match(blc_pattern *pattern, blc_bytes subject, bool *matched, blc_report *report);

/* A capture of the latest match, which points into its subject; empty if the group took no part. */
blc_bytes blc_pattern_group(const blc_pattern *pattern, unsigned group);

#endif

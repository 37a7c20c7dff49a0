/* Activity over time in a fixed number of buckets, which widen as the span grows. */
#ifndef BLC_OUTPUT_SUMMARY_ACTIVITY_H
#define BLC_OUTPUT_SUMMARY_ACTIVITY_H

#include "base/bytes.h"

enum { BLC_ACTIVITY_BUCKETS = 72 };

typedef struct blc_bucket {
    uint64_t transactions, rows, bytes;
} blc_bucket;

/* All zero is empty. */
typedef struct blc_activity {
    uint32_t start; /* of the first bucket: a multiple of `width` */
    uint32_t width; /* seconds: a round number */
    uint32_t count; /* the first and the last of these buckets are not empty */
    blc_bucket buckets[BLC_ACTIVITY_BUCKETS];
} blc_activity;

/* Times may come in any order; the result is the same. */
void blc_activity_add(blc_activity *activity, uint32_t time, blc_bucket amount);

#endif

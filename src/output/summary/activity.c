#include "output/summary/activity.h"

/* Each width divides the next, so that buckets merge exactly. */
static uint32_t next_width(uint32_t width)
{
    static const uint32_t widths[] = {5, 10, 30, 60, 300, 600, 1800, 3600, 10800, 21600, 43200, 86400};
    for (size_t i = 0; i < BLC_COUNT(widths); i++)
        if (widths[i] > width)
            return widths[i];
    return 2 * width;
}

static void add_to_bucket(blc_activity *activity, uint32_t time, blc_bucket amount)
{
    blc_bucket *bucket = &activity->buckets[(time - activity->start) / activity->width];
    bucket->transactions += amount.transactions;
    bucket->rows += amount.rows;
    bucket->bytes += amount.bytes;
}

static void extend(blc_activity *activity, uint32_t time)
{
    const blc_activity old = *activity;
    uint32_t first = time, last = time, width = 1;
    if (old.count > 0) {
        uint32_t old_last = old.start + (old.count - 1) * old.width;
        first = time < old.start ? time : old.start;
        last = time > old_last ? time : old_last;
        width = old.width;
    }
    while (last / width - first / width >= BLC_ACTIVITY_BUCKETS)
        width = next_width(width);
    *activity = (blc_activity){
        .start = first - first % width, .width = width, .count = last / width - first / width + 1};
    for (uint32_t i = 0; i < old.count; i++)
        add_to_bucket(activity, old.start + i * old.width, old.buckets[i]);
}

void blc_activity_add(blc_activity *activity, uint32_t time, blc_bucket amount)
{
    if (BLC_UNLIKELY(time < activity->start ||
                     time - activity->start >= (uint64_t)activity->count * activity->width))
        extend(activity, time);
    add_to_bucket(activity, time, amount);
}

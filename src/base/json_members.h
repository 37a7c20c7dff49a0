/* Picking a few members out of a JSON file. It copies nothing, so it leaves no secret behind. */
#ifndef BLC_BASE_JSON_MEMBERS_H
#define BLC_BASE_JSON_MEMBERS_H

#include "base/cursor.h"

/* Set `rest` to the text; all else starts as zero. */
typedef struct blc_json_members {
    blc_cursor rest; /* has overrun if the text ended before its outer object */
    size_t depth;    /* of the current member: 1 in the outer object; arrays do not count */
    size_t objects;  /* how many have begun, which tells the members of one from those of the next */
    blc_bytes name;
    blc_bytes value; /* a string without its quotes but with its escapes, or a number, true, false or null */
} blc_json_members;

/* Steps to the next member whose value is neither an object nor an array. False after the last. */
bool blc_json_next_member(blc_json_members *json);

static inline bool blc_json_member_is(const blc_json_members *json, size_t depth, const char *name)
{
    return json->depth == depth && blc_bytes_equal(json->name, blc_bytes_of(name));
}

#endif

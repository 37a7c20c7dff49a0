/* What becomes of an option that the table does not have: one of mysqlbinlog's, or a slip of the hand. */
#ifndef BLC_CLI_HABITS_H
#define BLC_CLI_HABITS_H

#include "binlogconv.h"

/* With neither `same_as` nor `advice`, it asks for what is done anyway, or for what has no meaning here. */
typedef struct habit {
    const char *name;
    char letter; /* or 0 */
    bool takes_value;
    const char *same_as; /* the name of our option */
    const char *advice;  /* it is refused, and this says what to do */
} habit;

/* Each gives NULL if there is none. */
const habit *habit_at(size_t index);
const habit *habit_named(const char *name);

/* The name, of ours or of an accepted habit, that a few edits make of `name`; or NULL. */
const char *nearest_option(const char *name);

#endif

/* Which of the target's tables have no transactions, so that a crash can leave a change to them half done. */
#ifndef BLC_RELAY_REPLICA_ENGINES_H
#define BLC_RELAY_REPLICA_ENGINES_H

#include "mysql/server.h"

/* All zero has none. */
typedef struct table_engines {
    blc_buffer names;  /* "\0database.table" for each, in lower case, and a last NUL */
    bool has_programs; /* a trigger, function or view may change one for a statement that does not name it */
    blc_buffer latest, wanted;
    bool latest_is_among;
} table_engines;

/* It makes its own connection, which no setting of the script can disturb. */
blc_status table_engines_look(table_engines *self, const blc_login *login, blc_report *report);

static inline bool table_engines_all_transact(const table_engines *self)
{
    return self->names.size == 0;
}

/* It errs towards yes: letter case is ignored. */
bool table_engines_lack_transactions(table_engines *self, const char *database, const char *table);

void table_engines_free(table_engines *self);

#endif

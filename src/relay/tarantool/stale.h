/* The spaces that have to be loaded, because the log alone will not make them equal to their tables.
 *
 * They are listed in the file DATA_FILE.loading, one name to a line, before the position moves past the
 * cause. An empty file asks for the first load, of all spaces. */
#ifndef BLC_RELAY_TARANTOOL_STALE_H
#define BLC_RELAY_TARANTOOL_STALE_H

#include "base/buffer.h"

typedef struct stale_spaces {
    blc_report *report;
    char *path;
    bool is_first_load;
    blc_buffer names; /* as in the file */
    int64_t since_ms; /* when the first was added */
} stale_spaces;

blc_status stale_spaces_open(stale_spaces *self, const char *state_path, blc_report *report);
void stale_spaces_free(stale_spaces *self);

blc_status stale_spaces_read(stale_spaces *self);
bool stale_spaces_have(const stale_spaces *self, const char *space);

/* With a note that gives `cause` and the table that it befell, unless the space is there already. */
blc_status stale_spaces_add(stale_spaces *self, const char *space, const char *cause, const char *database,
                            const char *table);
blc_status stale_spaces_ask_for_first_load(stale_spaces *self);
blc_status stale_spaces_clear(stale_spaces *self);

#endif

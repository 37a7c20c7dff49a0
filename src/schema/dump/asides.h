/* What people save along with SQL, or in its place: the messages of a dump tool, prompts, the client's
 * display of SHOW CREATE TABLE, and the position of a physical backup. */
#ifndef BLC_SCHEMA_DUMP_ASIDES_H
#define BLC_SCHEMA_DUMP_ASIDES_H

#include "base/buffer.h"

typedef enum blc_aside_kind {
    BLC_ASIDE_NONE,          /* SQL */
    BLC_ASIDE_UNFINISHED,    /* more text is needed to tell */
    BLC_ASIDE_LINE,          /* a message, a prompt, or a part of the client's frame */
    BLC_ASIDE_TABLE,         /* a CREATE TABLE */
    BLC_ASIDE_ESCAPED_TABLE, /* the same on one line, as in batch mode */
    BLC_ASIDE_POSITION,      /* all of xtrabackup_binlog_info */
} blc_aside_kind;

typedef struct blc_aside {
    blc_aside_kind kind;
    blc_bytes text;
    const uint8_t *end; /* of all that belongs to it */
} blc_aside;

/* Looks at the start of `text`, where a statement could begin. With `last`, no more text follows.
 * `after_table` says that a displayed table has been found before, so that the file is no script. */
blc_aside blc_aside_find(blc_bytes text, bool last, bool after_table);

/* Appends the statement of a BLC_ASIDE_ESCAPED_TABLE. */
void blc_aside_unescape(blc_buffer *out, blc_bytes text);

#endif

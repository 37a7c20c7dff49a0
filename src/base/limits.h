/* The limits that the manual states. */
#ifndef BLC_BASE_LIMITS_H
#define BLC_BASE_LIMITS_H

#include <stddef.h>

/* Of an event, a statement or a line: twice the largest packet that a server accepts. */
#define BLC_MAX_EVENT_SIZE ((size_t)2 << 30)

enum {
    BLC_MAX_COLUMNS = 4096,           /* no server allows a wider table */
    BLC_MAX_JSON_DEPTH = 150,         /* the server stops at 100 */
    BLC_MAX_ARCHIVE_DEPTH = 3,        /* each compressor and each tar counts */
    BLC_MAX_WINDOW_SIZE = 128 << 20,  /* of zstd and xz: that of zstd --long, and twice that of xz -9 */
    BLC_MAX_STATEMENT_TABLES = 16384, /* table maps in one statement */
};

#endif

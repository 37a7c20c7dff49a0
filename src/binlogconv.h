/* libbinlogconv: read MySQL and MariaDB binary logs, offline and exactly. See libbinlogconv(3).
 *
 * The library keeps no global state, never prints and never exits. One thread at a time may use a handle. */
#ifndef BINLOGCONV_H
#define BINLOGCONV_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define BLC_API __attribute__((visibility("default")))

/* The failures are kept apart because the user does something different about each. */
typedef enum blc_status {
    BLC_OK,
    BLC_STOPPED,     /* no fault: a callback or the end of the selected range ended the reading */
    BLC_USAGE,       /* a bad option or call */
    BLC_IO,          /* a file could not be read or written */
    BLC_CLOSED,      /* the reader of the output went away */
    BLC_NO_MEMORY,   /* an allocation failed */
    BLC_TRUNCATED,   /* the input is cut inside an event or a transaction */
    BLC_CORRUPT,     /* the input is damaged, or is no log */
    BLC_UNSUPPORTED, /* the input is sound but cannot be read, such as an encrypted log */
    BLC_LIMIT,       /* the input is past a documented limit */
    BLC_LOSSY,       /* the input has lost something that an exact result needs */
    BLC_GAP,         /* the logs do not follow one another */
    BLC_REFUSED,     /* what was asked for cannot be done exactly on this input */
} blc_status;

#ifdef __cplusplus
}
#endif
#endif

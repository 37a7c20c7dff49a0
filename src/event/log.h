/* One binary log, and the server that wrote it. */
#ifndef BLC_EVENT_LOG_H
#define BLC_EVENT_LOG_H

#include "base/object.h"

enum { BLC_SERVER_VERSION_SIZE = 50 };

/* Immutable once a front end has handed it on. */
typedef struct blc_log {
    blc_object object;
    const char *path; /* of the input, for messages */
    const char *name; /* such as "bin.000002"; NULL where neither the input's name nor a Rotate tells it */
    char server_version[BLC_SERVER_VERSION_SIZE + 1]; /* "" for text that lacks the Start event */
    uint32_t version;                                 /* 80402 for 8.4.2; 0 if unknown */
    uint32_t server_id;
    bool mariadb;
    bool from_text;
    bool in_use;     /* the server had not closed it: it is the current log, or the server crashed */
    bool at_startup; /* the first log after the server started */
    bool relay;
    blc_bytes description; /* the format description event, whole; empty if the text lacks it */
} blc_log;

/* Whether its server computes stored generated columns anew when it applies rows. */
static inline bool blc_log_recomputes_stored_columns(const blc_log *log)
{
    return log->version >= (log->mariadb ? 110000 : 80000);
}

/* A log with copies of `path` and of `name`, which may be NULL; or NULL. */
blc_log *blc_log_new(const char *path, const char *name);

/* Sets server_version, version and mariadb from text such as "10.11.6-MariaDB-log". */
void blc_log_set_server(blc_log *log, blc_bytes server_version);

#endif

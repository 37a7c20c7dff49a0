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

BLC_API const char *blc_version(void);

/* Options. They are those of binlogconv(1), under their long names. */

typedef struct blc_option_info {
    const char *name;
    char letter;          /* of its short form, or 0 */
    const char *argument; /* such as "FILE"; NULL if it takes none */
    const char *help;
    const char *heading; /* of the group that starts with it, or NULL */
} blc_option_info;

/* NULL past the last. */
BLC_API const blc_option_info *blc_option_at(size_t index);

/* A run. Set it up, give it input, finish it, free it. After a failure, further input returns that failure.
 */

typedef struct blc_run blc_run;

/* NULL if memory ran out. */
BLC_API blc_run *blc_run_new(void);
BLC_API void blc_run_free(blc_run *run);

/* The place and cause of the latest failure, safe to show on a terminal. */
BLC_API const char *blc_run_error(const blc_run *run);

/* `value` is NULL for an option that takes none. */
BLC_API blc_status blc_run_set(blc_run *run, const char *option, const char *value);

BLC_API void blc_run_on_note(blc_run *run, void (*note)(void *context, bool warning, const char *message),
                             void *context);

/* Bytes of the input files as they are stored; `total` is 0 if it is not known. */
BLC_API void blc_run_on_progress(blc_run *run, void (*progress)(void *context, uint64_t done, uint64_t total),
                                 void *context);

/* Where the format's output goes, unless the option "output" or "output-dir" is set. With none of these
 * nothing is formatted. Calls of `write` come in order and never overlap; with more than one job, from any
 * thread. */
BLC_API void blc_run_write_to(blc_run *run,
                              blc_status (*write)(void *context, const void *bytes, size_t size),
                              void *context);

/* `name` is for messages, and must outlive the run. `colour` allows terminal colours in a summary. */
BLC_API void blc_run_write_to_fd(blc_run *run, int fd, const char *name, bool colour);

/* Input. BLC_STOPPED means that no more is wanted: go on to blc_run_finish. */

/* Logs, text, archives, directories and index files; "-" is standard input. */
BLC_API blc_status blc_run_read(blc_run *run, const char *const *paths, size_t count);
BLC_API blc_status blc_run_read_fd(blc_run *run, int fd, const char *name);

/* One uncompressed log or text, in pieces of any size. `name` is the log's file name, or NULL. */
BLC_API blc_status blc_run_push_start(blc_run *run, const char *name);
BLC_API blc_status blc_run_push(blc_run *run, const void *bytes, size_t size);
BLC_API blc_status blc_run_push_end(blc_run *run);

/* Delivers every finished transaction, and saves the state. For a pause in pushed input. */
BLC_API blc_status blc_run_flush(blc_run *run);

/* Ends the output, safely also after a failure, and returns the result of the whole run: never BLC_STOPPED.
 */
BLC_API blc_status blc_run_finish(blc_run *run);

/* For a signal handler that is about to end the process: removes any unfinished output that has a name. It is
 * async-signal-safe, and is best called on the thread that drives the run. */
BLC_API void blc_run_abandon(const blc_run *run);

/* Callbacks. They run on the calling thread, and only for committed, selected changes. One that returns
 * BLC_STOPPED ends the run without a fault; any other status but BLC_OK fails it. */

typedef enum blc_operation { BLC_OP_INSERT, BLC_OP_UPDATE, BLC_OP_DELETE } blc_operation;

/* A changed row, a statement or a commit. It and all that it gives are good until the callback returns. */
typedef struct blc_change blc_change;
typedef blc_status (*blc_callback)(void *context, blc_change *change);

/* Each row of one table, or of all whose "database.table" a PCRE2 pattern matches as a whole. Other tables
 * are not decoded. A row goes to every callback that asks for it, in the order of these calls. */
BLC_API blc_status blc_run_on_table(blc_run *run, const char *database, const char *table,
                                    blc_callback callback, void *context);
BLC_API blc_status blc_run_on_tables(blc_run *run, const char *pattern, blc_callback callback, void *context);

/* DDL, and data changes that were logged as statements. */
BLC_API void blc_run_on_statement(blc_run *run, blc_callback callback, void *context);

/* The end of every transaction, also of one with no selected change, once its output is written. */
BLC_API void blc_run_on_commit(blc_run *run, blc_callback callback, void *context);

/* Where a change comes from. */
typedef struct blc_provenance {
    const char *log_name; /* NULL if it is not known */
    uint64_t position, end_position;
    const char *gtid;              /* NULL if it has none */
    int64_t time;                  /* seconds since 1970 */
    uint32_t server_id, thread_id; /* 0 where the log does not say */
} blc_provenance;

BLC_API const blc_provenance *blc_change_provenance(blc_change *change);

/* Of a row, its table's; of a statement, the default one; else NULL. */
BLC_API const char *blc_change_database(const blc_change *change);

/* Of a statement, its text; of a row, the original statement if the log has it; else NULL. In the client's
 * character set, without a closing NUL. */
BLC_API const char *blc_change_sql(const blc_change *change, size_t *size);

/* The rest is for rows. Columns count from 0, in the order of the table. */

#define BLC_NO_COLUMN SIZE_MAX

BLC_API blc_operation blc_change_operation(const blc_change *change);
BLC_API const char *blc_change_table(const blc_change *change);
BLC_API size_t blc_change_column_count(const blc_change *change);

/* NULL where only a definition could tell. The type is as SHOW CREATE TABLE spells it. */
BLC_API const char *blc_change_column_name(const blc_change *change, size_t column);
BLC_API const char *blc_change_column_type(const blc_change *change, size_t column);

/* Letter case is ignored. BLC_NO_COLUMN if there is none. */
BLC_API size_t blc_change_find_column(const blc_change *change, const char *name);

/* The columns of the key that identifies a row, in order; BLC_NO_COLUMN past the last. */
BLC_API size_t blc_change_key_column(const blc_change *change, size_t part);

typedef enum blc_value_kind {
    BLC_VALUE_ABSENT, /* not in the row image */
    BLC_VALUE_NULL,
    BLC_VALUE_SIGNED,     /* `integer` */
    BLC_VALUE_UNSIGNED,   /* `natural`; also BIT and YEAR */
    BLC_VALUE_EITHER,     /* the top bit is set and the sign is not known: `integer` or else `natural` */
    BLC_VALUE_FLOAT,      /* `real` */
    BLC_VALUE_DOUBLE,     /* `real` */
    BLC_VALUE_DECIMAL,    /* `text`, as for all that follow */
    BLC_VALUE_DATE,       /* 2024-02-12 */
    BLC_VALUE_TIME,       /* -838:59:59.5 */
    BLC_VALUE_DATETIME,   /* 2024-02-12 14:30:00.5 */
    BLC_VALUE_TIMESTAMP,  /* the same, in UTC */
    BLC_VALUE_ENUM,       /* also `natural`; `text` is NULL if the labels are not known */
    BLC_VALUE_SET,        /* likewise */
    BLC_VALUE_TEXT,       /* UTF-8 */
    BLC_VALUE_BYTES,      /* binary strings, geometry, vectors, and text that has no certain UTF-8 form */
    BLC_VALUE_JSON,       /* compact JSON text */
    BLC_VALUE_JSON_DIFFS, /* a partial update whose old document is not logged, as a JSON array of steps */
} blc_value_kind;

typedef struct blc_value {
    blc_value_kind kind;
    int64_t integer;
    uint64_t natural;
    double real;
    const char *text; /* without a closing NUL */
    size_t size;
} blc_value;

/* Decodes one value. An insert has only absent values before, and a delete only absent ones after. */
BLC_API blc_status blc_change_before(blc_change *change, size_t column, blc_value *value);
BLC_API blc_status blc_change_after(blc_change *change, size_t column, blc_value *value);

/* State: what a later run needs to go on after the last commit that this one delivered. */

typedef struct blc_point {
    const char *log_name; /* "" for the start of all logs */
    uint64_t position;
    const char *gtids; /* all up to here, as the server prints a set; "" if there are none */
} blc_point;

typedef struct blc_state {
    blc_point delivered; /* the end of the last commit delivered */
    blc_point resume;    /* where to read again from: earlier, while a prepared XA branch is undecided */
    const char *schema;  /* the definitions at `delivered`, as --save-schema writes them; or "" */
} blc_state;

typedef struct blc_state_store {
    /* Called once, before any input. With no saved state it leaves *state alone. What it puts there must
     * last until the call on the run that caused it returns. */
    blc_status (*load)(void *context, blc_state *state);
    /* Called only between transactions, after their callbacks and their output. */
    blc_status (*save)(void *context, const blc_state *state);
    void *context;
} blc_state_store;

/* The run passes over what the loaded state has delivered. It saves at a commit once `interval_ms` have gone
 * by since the last time (0: at each), at a pause, and at its end. */
BLC_API void blc_run_keep_state(blc_run *run, blc_state_store store, unsigned interval_ms);

/* Sets *store to a ready one for this run: a versioned file that is replaced atomically. */
BLC_API blc_status blc_run_state_file(blc_run *run, const char *path, blc_state_store *store);

/* The state as of the last commit, good until the next call on the run; a commit callback sees its own. It
 * loads the saved state if that has not happened yet. The run must keep state. */
BLC_API blc_status blc_run_state(blc_run *run, blc_state *state);

typedef struct blc_counters {
    uint64_t transactions;
    uint64_t events;   /* rows events and statements */
    uint64_t rows;     /* given to a callback */
    int64_t last_time; /* of the last commit; 0 before the first */
    int64_t lag;       /* seconds by which the clock was ahead of that commit when it was delivered */
} blc_counters;

/* Counted while the run has a callback or keeps state. */
BLC_API const blc_counters *blc_run_counters(const blc_run *run);

#ifdef __cplusplus
}
#endif
#endif

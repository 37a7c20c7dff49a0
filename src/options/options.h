/* The options of a run, as the stages read them. table.c names, describes and parses them. */
#ifndef BLC_OPTIONS_OPTIONS_H
#define BLC_OPTIONS_OPTIONS_H

#include "base/object.h"
#include "base/report.h"

typedef enum blc_format {
    BLC_FORMAT_OSP,
    BLC_FORMAT_SQL,
    BLC_FORMAT_JSON,
    BLC_FORMAT_TH2,
    BLC_FORMAT_SUMMARY,
    BLC_FORMAT_SUMMARY_JSON,
    BLC_FORMAT_LIST,
    BLC_FORMAT_DIFF,
    BLC_FORMAT_CSV,
} blc_format;

typedef enum blc_row_style { BLC_ROWS_AUTO, BLC_ROWS_SQL, BLC_ROWS_BINLOG } blc_row_style;

typedef enum blc_on_conflict { BLC_CONFLICTS_STOP, BLC_CONFLICTS_SKIP } blc_on_conflict;

/* The values of an option that may be repeated. */
typedef struct blc_strings {
    const char **items;
    size_t count;
} blc_strings;

/* The bit of --operation=statement; the others are those of blc_operation. */
enum { BLC_OPERATION_STATEMENT = 1 << 3 };

/* A string is NULL, and a number 0, if the option was not given. The strings are parts of `owner`. */
typedef struct blc_options {
    blc_object *owner;

    /* No option: the paths that the run reads, if it knows them. They tell which log is the last. */
    blc_strings inputs;

    /* No option: the input is a live server's, which answers for the order of its logs. */
    bool from_server;

    /* No options: the threads of the run, and for tests the size of its chunks of input. */
    struct blc_team *team;
    size_t chunk_size;

    /* No option: the catalog, which is further on than a transaction that a stage has held back. */
    struct blc_catalog *catalog;

    unsigned format; /* a blc_format */
    const char *output, *output_dir;
    blc_strings schemas, schema_databases;
    const char *save_schema;
    blc_strings keyrings;
    const char *keyring_password_file;

    unsigned rows; /* a blc_row_style */
    bool undo, check_rows, annotate, keep_gtids, compact;
    bool disable_log_bin;
    unsigned conflicts; /* a blc_on_conflict */
    uint64_t merge;
    const char *local_load, *checkpoint;

    blc_strings transactions, exclude_transactions;
    const char *start_position, *stop_position;
    const char *start_datetime, *stop_datetime;
    blc_strings include_gtids, exclude_gtids;
    blc_strings databases, rewrite_dbs, server_ids, thread_ids;
    blc_strings tables, exclude_tables, wheres, omit_columns;
    unsigned operations;

    const char *from_dump, *start_after, *stop_before;
    blc_strings skips;

    unsigned allowed; /* blc_allowance bits */
    uint64_t jobs;
    bool quiet, progress;
    bool keeps_pace; /* no option: a client takes a flush to mean that the output is up to date */
    bool colour;     /* no option: the program says that its output is a terminal that wants colour */
} blc_options;

/* Sets an option by its long name. `value` is NULL for one that takes none. */
blc_status blc_options_set(blc_options *options, const char *name, const char *value, blc_report *report);

/* Refuses options that contradict each other, and fills in the number of jobs. */
blc_status blc_options_settle(blc_options *options, blc_report *report);

/* Continues a checksum with every option that can change a byte of the output. */
uint64_t blc_options_sum(uint64_t sum, const blc_options *options);

void blc_options_free(blc_options *options);

#endif

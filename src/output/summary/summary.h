/* The formats summary and summary-json: figures about the selected transactions, written at the end.
 *
 * Memory follows the number of tables and logs; every other list has a fixed size. */
#ifndef BLC_OUTPUT_SUMMARY_SUMMARY_H
#define BLC_OUTPUT_SUMMARY_SUMMARY_H

#include "base/hash.h"
#include "output/summary/activity.h"
#include "stage/pipeline.h"

blc_status blc_summary_new(blc_stage **stage, const blc_options *options, blc_writer writer,
                           blc_report *report);

enum {
    BLC_SUMMARY_SOURCES = 32, /* servers, and sources of GTIDs */
    BLC_SUMMARY_RANKED = 5,
    BLC_SUMMARY_DEFINITIONS = 100,
    BLC_SUMMARY_SQL_SIZE = 256,
};

/* The three of blc_operation, and then changes that are logged as statements. */
enum { BLC_TALLY_STATEMENT = 3, BLC_TALLY_KINDS };
extern const char blc_tally_names[BLC_TALLY_KINDS][10];

typedef struct blc_tally {
    uint64_t count; /* of rows or statements */
    uint64_t bytes;
} blc_tally;

typedef struct blc_table_figures {
    blc_object object;
    const char *database, *name;
    blc_tally tallies[BLC_TALLY_KINDS];
    uint64_t bytes;
    uint64_t unchanged_bytes; /* of the values, in both images, that updates left as they were */

    const void *counted_by;                  /* the stage that lists it; NULL when that is gone */
    uint64_t transaction, transaction_bytes; /* the latest to change it, by number, and its share */
    UT_hash_handle hh;
} blc_table_figures;

typedef struct blc_transaction_figures {
    blc_transaction_info info; /* with a reference to its log */
    uint64_t bytes, rows, statements;
    const blc_table_figures *table; /* that has most of its bytes, or NULL */
} blc_transaction_figures;

static inline uint32_t blc_figures_seconds(const blc_transaction_figures *figures)
{
    return figures->info.last_time - figures->info.first_time;
}

/* The first by some measure; of equals, the earliest. */
typedef struct blc_ranking {
    blc_transaction_figures places[BLC_SUMMARY_RANKED];
    uint64_t scores[BLC_SUMMARY_RANKED]; /* 0 for an empty place */
} blc_ranking;

typedef struct blc_definition_figures {
    blc_log *log; /* a reference */
    uint64_t position;
    uint32_t time;
    bool cut;
    char database[BLC_NAME_SIZE];
    char sql[BLC_SUMMARY_SQL_SIZE]; /* its start, masked, with each run of white space as one space */
} blc_definition_figures;

typedef struct blc_server_figures {
    uint32_t id;
    uint64_t transactions;
    char version[BLC_SERVER_VERSION_SIZE + 1]; /* "" unless it wrote the log itself */
} blc_server_figures;

typedef struct blc_gtid_figures {
    blc_gtid lowest, highest;
    uint64_t transactions;
} blc_gtid_figures;

typedef struct blc_log_figures {
    blc_log *log; /* a reference */
    uint64_t transactions, bytes;
    uint32_t first_time, last_time; /* the earliest and latest commit; 0 if none has a time */
    blc_gtid first_gtid, last_gtid;
} blc_log_figures;

typedef struct blc_summary {
    blc_log_figures *logs; /* each that was read, with or without transactions */
    size_t read_log_count, log_capacity;

    blc_log *first_log, *last_log; /* references; NULL until there is a transaction */
    uint64_t log_count;
    uint32_t first_time, last_time; /* 0 if no transaction has one */
    uint64_t transactions, bytes, unchanged_bytes, rolled_back_rows;
    blc_tally tallies[BLC_TALLY_KINDS];

    blc_server_figures servers[BLC_SUMMARY_SOURCES];
    blc_gtid_figures gtids[BLC_SUMMARY_SOURCES];
    size_t server_count, gtid_count;
    bool more_servers, more_gtids; /* than their lists hold */

    blc_table_figures *tables; /* a hash table; in the end, in order of bytes */
    blc_ranking largest, longest;
    blc_activity activity;
    uint64_t definition_count;
    blc_definition_figures definitions[BLC_SUMMARY_DEFINITIONS]; /* the latest, by number modulo the size */
} blc_summary;

static inline uint64_t blc_summary_rows(const blc_summary *summary)
{
    const blc_tally *tallies = summary->tallies;
    return tallies[BLC_OP_INSERT].count + tallies[BLC_OP_UPDATE].count + tallies[BLC_OP_DELETE].count;
}

bool blc_gtids_share_source(const blc_gtid *a, const blc_gtid *b);

void blc_summary_add_screen(blc_buffer *out, const blc_summary *summary, bool colour);
void blc_summary_add_json(blc_buffer *out, const blc_summary *summary);

#endif

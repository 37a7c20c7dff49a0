/* The row changes of a run of transactions: held as net changes where that is exact, else kept in order. */
#ifndef BLC_SELECT_REWRITE_WINDOW_H
#define BLC_SELECT_REWRITE_WINDOW_H

#include "options/options.h"
#include "select/rewrite/net_changes.h"

/* Why a change is written as it was logged. */
typedef enum blc_hindrance {
    BLC_HINDERED_BY_STATEMENT,
    BLC_HINDERED_BY_ENGINE,
    BLC_HINDERED_BY_NO_DEFINITION,
    BLC_HINDERED_BY_NO_KEY,
    BLC_HINDERED_BY_BINLOG,
    BLC_HINDERED_BY_FOREIGN_KEY,
    BLC_HINDERED_BY_UNIQUE_KEY,
    BLC_HINDERED_BY_IMAGES,
    BLC_HINDRANCE_COUNT,
    BLC_NOT_HINDERED = BLC_HINDRANCE_COUNT,
} blc_hindrance;

typedef struct blc_held_list {
    struct blc_window_table *first, *last;
} blc_held_list;

typedef struct blc_window {
    const blc_options *options;
    bool checks_keys; /* the target's foreign keys are to see every change that concerns them */
    blc_net_workspace space;
    blc_spool *out;
    struct blc_window_table *tables, *latest;
    blc_held_list held[2]; /* the tables that may hold changes: those without foreign keys, and those with */
    size_t tables_size;
    blc_rows rows;
    blc_buffer name;

    /* Of the whole run. */
    struct blc_hindered {
        uint64_t count;
        blc_table *first; /* a reference, or NULL */
    } hindered[BLC_HINDRANCE_COUNT];
} blc_window;

/* Whatever leaves the window is appended to `out`. */
void blc_window_open(blc_window *window, const blc_options *options, blc_spool *out, blc_report *report);

/* Takes rows of a table with transactions. */
blc_status blc_window_add(blc_window *window, const blc_event *event);

/* The bytes that it holds in memory. */
size_t blc_window_size(const blc_window *window);

/* Appends all that is held, and forgets the tables. */
blc_status blc_window_write(blc_window *window);

/* `table` may be NULL. */
void blc_window_count(blc_window *window, blc_hindrance hindrance, blc_table *table);

void blc_window_free(blc_window *window);

#endif

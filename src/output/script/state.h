/* What script.c, which plans transactions and rows, shares with plan_statements.c. */
#ifndef BLC_OUTPUT_SCRIPT_STATE_H
#define BLC_OUTPUT_SCRIPT_STATE_H

#include "output/script/load_files.h"
#include "output/script/render.h"
#include "output/script/row_statements.h"
#include "output/script/settings.h"
#include "output/script/statement.h"
#include "output/script/table_records.h"
#include "output/script/threads.h"
#include "output/script/tracking.h"

/* Stands for the row settings in force when there are none. */
enum { BLC_NO_ROW_SETTINGS = 0xff };

typedef struct blc_script {
    blc_stage stage;
    const blc_options *options;
    blc_report *report;
    blc_style style; /* that the client is in */
    blc_pipeline pipeline;
    blc_buffer text; /* output that is not in a batch yet */
    unsigned text_marks;
    size_t text_start; /* where in it the current transaction starts */
    blc_stamp stamp;
    blc_buffer sql; /* a statement that had to change */

    /* The place of the current transaction, for messages. */
    uint64_t position;
    blc_log *named_log;  /* a reference; NULL if the log has no name */
    blc_buffer next_log; /* as a Rotate named it */

    /* The replaying session. */
    bool noted_lost_session;
    bool started;
    uint64_t unlogged_calls; /* statements that have one */
    blc_threads threads;
    blc_settings settings;
    blc_session *session;                        /* a reference, if the settings are exactly its own */
    unsigned row_settings;                       /* the flags of the rows that they suit */
    char described[BLC_SERVER_VERSION_SIZE + 2]; /* a "+" and the server whose description it has; or "" */
    uint64_t merged;                             /* transactions that wait for one COMMIT */
    size_t unsent;                               /* the most bytes that the client holds */

    /* The transaction being written. */
    const blc_transaction_info *info;
    unsigned marks;
    bool needs_description, has_statements, all_binlog, open;
    bool after_atomic_create; /* the server now takes only BINLOG and COMMIT */
    int explicit_defaults;    /* MySQL's explicit_defaults_for_timestamp; -1 if no statement has it */

    const blc_table_record *unended; /* the table of the last rows, if their statement goes on */
    uint8_t unended_operation;
    const blc_table *cascading; /* the first whose deletes in that statement cascade; only compared */
    size_t run;                 /* the allowances of the last event that is no sequel, and of its sequels */
    blc_buffer parents;         /* for its cascade guard */

    blc_table_records *tables;
    blc_names names; /* scratch */
    blc_load_files loads;
    blc_tracking tracking;
    blc_row_writer trial;
} blc_script;

static inline void blc_script_forget_session(blc_script *self)
{
    blc_release(self->session);
    self->session = NULL;
    self->row_settings = BLC_NO_ROW_SETTINGS;
}

BLC_INLINE void blc_script_add_begin(blc_script *self)
{
    bool may_be_oracle = blc_settings_have(&self->settings, BLC_SET_SQL_MODE)
                             ? self->settings.values[BLC_SET_SQL_MODE] & BLC_MODE_ORACLE
                             : self->info->log->mariadb;
    blc_add_begin(&self->text, self->style, may_be_oracle);
}

/* Puts the waiting text and then the event into the current batch. */
blc_status blc_script_add_change(blc_script *self, const blc_event *event, unsigned marks);

/* The client must know new settings before it reads on, so what was written from `start` travels apart. */
void blc_script_send_held_before(blc_script *self, size_t start);

void blc_script_set_gtid(blc_script *self);

/* plan_statements.c: a statement that may need other settings, or more than its text. A `plain` one may
 * travel with others. */
blc_status blc_script_plan_unusual(blc_script *self, const blc_event *logged, bool plain);

#endif

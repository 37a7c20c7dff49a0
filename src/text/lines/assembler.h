/* From the lines of a text to events. assembler.c sorts the lines; event_types.c reads the tails of headers,
 * statements.c the lines that are SQL, and margins.c those outside events. */
#ifndef BLC_TEXT_LINES_ASSEMBLER_H
#define BLC_TEXT_LINES_ASSEMBLER_H

#include "text/lines/commands.h"
#include "text/lines/row_events.h"
#include "text/verbose/verbose.h"

/* The states: what the next line may be. In each but STATEMENT and BASE64, a header leads to the state that
 * the table in event_types.c has for its type, and the trailer leads to EVENT. The other ways on are given
 * here. */
typedef enum blc_expectation {
    /* The last event is complete. `BINLOG '` leads to BASE64, and ### to ROWS. */
    BLC_EXPECT_ANYTHING,
    BLC_EXPECT_START,   /* after a Start header, which has a ROLLBACK of its own */
    BLC_EXPECT_BEGIN,   /* after MariaDB's GTID: the BEGIN or XA START that it stands for -> ANYTHING */
    BLC_EXPECT_NO_ROWS, /* after a BINLOG block: here ### only repeats its rows */

    BLC_EXPECT_EVENT,      /* margins, until the first header */
    BLC_EXPECT_TAIL,       /* the rest of a header -> as for a header */
    BLC_EXPECT_ROWS_QUERY, /* its comment lines; the next position -> ANYTHING */
    BLC_EXPECT_ROWS,       /* ### lines; MariaDB's count of them -> ANYTHING */

    /* An event is unfinished, so a header means that its contents are missing. */
    BLC_EXPECT_GTID_NEXT,  /* SET GTID_NEXT -> ANYTHING */
    BLC_EXPECT_GTID_LIST,  /* a line without a comma -> ANYTHING */
    BLC_EXPECT_QUERY,      /* `use`; SET TIMESTAMP -> STATEMENT; the statement -> ANYTHING */
    BLC_EXPECT_STATEMENT,  /* settings; the statement -> ANYTHING, or BASE64 for a two-phase ALTER */
    BLC_EXPECT_CONTEXT,    /* its SET -> ANYTHING */
    BLC_EXPECT_COMMIT,     /* COMMIT -> ANYTHING */
    BLC_EXPECT_XA_PREPARE, /* XA PREPARE or XA COMMIT -> ANYTHING */
    BLC_EXPECT_BASE64,     /* base64; the closing quote -> NO_ROWS */
} blc_expectation;

typedef struct blc_assembler {
    blc_lexer lexer;
    blc_expectation expected;
    blc_text_logs logs;
    blc_commands commands;
    blc_row_events row_events;
    blc_verbose *verbose;
    blc_report *report;
    blc_buffer scratch;

    /* Of the input. */
    bool garbled;      /* PowerShell rewrote it */
    bool has_content;  /* a line that is not blank */
    bool has_log;      /* a preamble or an event */
    bool has_preamble; /* and no event yet */
    bool short_form;
    bool doubts_spacing;     /* a note has said so */
    bool rewrites_databases; /* mariadb-binlog had --rewrite-db */
    bool shows_gtids;        /* looked for only where positions are missing */
    uint64_t remnant_line;   /* the first of the lines that are left of an event without its header; or 0 */
    uint64_t margin_size;    /* since the last event */
    const char *cut;         /* how it ends inside an event; or NULL */
    uint64_t cut_line;

    /* Of the event that is being read. */
    blc_gtid_event gtid;
    blc_echo source_text; /* its GTID without the number */
    blc_timestamp time;
    blc_echo time_text;  /* the line that gave it */
    blc_echo query_text; /* the fields that gave the next four */
    uint32_t thread_id;
    uint16_t error_code;
    bool is_compressed;
    bool tabs_expanded;
    bool in_transaction;
    bool in_alter_phase;      /* its GTID is of MariaDB's two-phase ALTER */
    uint64_t begin_end;       /* the position after the latest BEGIN */
    size_t begin_overhead;    /* the size of its event, less that of its text */
    uint64_t use_line;        /* of the latest `use` */
    blc_header context_start; /* the first header of the context; its size is that of them all */
} blc_assembler;

/* `self` starts as zero. False if memory ran out; free it even so. */
bool blc_assembler_init(blc_assembler *self, blc_event_sink sink, blc_definitions definitions,
                        blc_report *report);
void blc_assembler_free(blc_assembler *self);

/* As in blc_front_calls. */
void blc_assembler_open(blc_assembler *self, const char *path);
blc_status blc_assembler_feed(blc_assembler *self, blc_bytes text, bool last, size_t *used);
blc_status blc_assembler_close(blc_assembler *self);
size_t blc_assembler_find_cut(blc_bytes text, uint64_t position);
blc_bookmark blc_assembler_mark(const blc_assembler *self);
void blc_assembler_jump(blc_assembler *self, const blc_bookmark *to);
void blc_assembler_notice_ddl(blc_assembler *self);

/* The rest is for those files. */

#define BLC_CUT_EVENT "the input ends inside an event"

static inline blc_place blc_assembler_here(const blc_assembler *self)
{
    return blc_text_place(&self->logs, self->lexer.line);
}

BLC_INLINE blc_status blc_assembler_pass(blc_assembler *self, const blc_line *line)
{
    blc_lexer_pass(&self->lexer, line);
    return BLC_OK;
}

/* Each takes a part of the current header: its tail, a tail that says nothing of use, or a line of its GTIDs.
 */
blc_status blc_assembler_take_tail(blc_assembler *self, blc_bytes tail);
blc_status blc_assembler_take_unknown(blc_assembler *self, blc_bytes tail);
blc_status blc_assembler_add_to_gtid_list(blc_assembler *self, blc_bytes text);

/* Another event or the trailer comes, while more of the event at `header_line` was expected. */
blc_status blc_assembler_interrupt(blc_assembler *self, uint64_t header_line);

/* Takes the tail of a header without a position, and refuses the text of mariadb-binlog --flashback. */
blc_status blc_assembler_check_direction(blc_assembler *self, blc_bytes tail);

/* The current event ends with `line`, and its header has not said where: takes that from the position below.
 * False, with the lexer starved, if more text is needed. */
bool blc_assembler_find_end(blc_assembler *self, const blc_line *line);

/* Refuses to wait for the end of a line of this size, if no log can have it. */
blc_status blc_assembler_check_wait(blc_assembler *self, size_t size);

/* Each of the next four takes the next line and any others that belong to it, or starves the lexer. */

/* A line of a Query event, before its timestamp and after it. */
blc_status blc_assembler_take_preface(blc_assembler *self, const blc_line *line);
blc_status blc_assembler_take_query(blc_assembler *self, const blc_line *line);
/* A line of any other event that is no comment. *taken is false if it is not known. */
blc_status blc_assembler_take_command(blc_assembler *self, const blc_line *line, bool *taken);

/* A line that no event has claimed. */
blc_status blc_assembler_take_margin(blc_assembler *self, const blc_line *line);

blc_status blc_assembler_yield_gtid(blc_assembler *self);

/* If the last event was a GTID, whose statement a filter of mysqlbinlog has left out, ends its transaction.
 */
blc_status blc_assembler_end_filtered(blc_assembler *self);

/* The current event has the timestamp that self->time holds. */
BLC_INLINE void blc_assembler_use_timestamp(blc_assembler *self)
{
    blc_headers_learn_zone(&self->logs.headers, &self->logs.headers.current, self->time.seconds);
    self->expected = BLC_EXPECT_STATEMENT;
}

static inline void blc_assembler_drop_context(blc_assembler *self)
{
    self->commands.context.size = 0;
    self->commands.has_cut_variable = false;
    self->context_start.line = self->context_start.size = 0;
}

/* The input ends inside what starts at the next line, which is passed over. */
static inline blc_status blc_assembler_cut(blc_assembler *self, const char *clause)
{
    self->cut = clause;
    self->cut_line = self->lexer.line;
    self->lexer.next = self->lexer.end;
    self->lexer.starved = true;
    return BLC_OK;
}

#endif

/* The one event model. Both front ends yield it, and nothing downstream knows which one ran. */
#ifndef BLC_EVENT_EVENT_H
#define BLC_EVENT_EVENT_H

#include "event/gtid.h"
#include "event/log.h"
#include "event/session.h"
#include "event/table.h"
#include "sql/statement.h"

typedef enum blc_event_kind {
    /* These make up transactions. */
    BLC_EVENT_ROWS,       /* `table`, `operation`; data: as rows.h describes */
    BLC_EVENT_STATEMENT,  /* `session`, `statement`; data: the SQL; `context` */
    BLC_EVENT_ORIGINAL,   /* data: the statement behind the rows that follow, up to BLC_ENDS_STATEMENT */
    BLC_EVENT_LOAD_BLOCK, /* data: the next part of the file that the following LOAD DATA reads */

    /* These go only from a front end to the grouper. */
    BLC_EVENT_GTID,           /* data: a blc_gtid_event */
    BLC_EVENT_COMMIT,         /* an Xid event */
    BLC_EVENT_XA_PREPARE,     /* ends a branch, which BLC_ONE_PHASE also commits */
    BLC_EVENT_LOG_START,      /* `log` is new */
    BLC_EVENT_PREVIOUS_GTIDS, /* data: the GTIDs of all earlier logs, for blc_gtid_set_parse */
    BLC_EVENT_ROTATE,         /* data: the name of the next log */
    BLC_EVENT_STOP,           /* the server shut down */
    BLC_EVENT_LOG_END,        /* follows each log's last event; BLC_CUT if it ends inside an event */
    BLC_EVENT_DAMAGE,         /* bytes are passed over, with the rest of any open transaction */

    /* These are made by a format, for its own batches. */
    BLC_EVENT_TEXT,        /* data: output, ready as it is */
    BLC_EVENT_TRANSACTION, /* data: a blc_transaction_info */
} blc_event_kind;

enum {
    /* Of rows. */
    BLC_ENDS_STATEMENT = 1 << 0,
    BLC_NO_FOREIGN_KEY_CHECKS = 1 << 1,
    BLC_NO_UNIQUE_CHECKS = 1 << 2,
    BLC_NO_CHECK_CONSTRAINTS = 1 << 3, /* MariaDB */
    BLC_CASCADES_LOGGED = 1 << 4,      /* MySQL 9.6 logged what foreign keys did to other rows */
    BLC_PARTIAL_JSON = 1 << 5,         /* after images may hold JSON diffs */
    BLC_CASCADES_HINTED = 1 << 6,      /* the statement mapped other tables and logged no rows for them */

    /* Of statements. */
    BLC_HAS_TIMESTAMP = 1 << 0,   /* text may lack it */
    BLC_FAILED = 1 << 1,          /* logged with the non-zero `error_code` */
    BLC_CUT_VARIABLE = 1 << 2,    /* the text has only 14 digits of a user variable */
    BLC_GARBLED = 1 << 3,         /* not ASCII, and from text that PowerShell rewrote */
    BLC_SERVER_WRITTEN = 1 << 4,  /* the CREATE that stands for a CREATE .. SELECT */
    BLC_THREAD_SPECIFIC = 1 << 5, /* it used a temporary table or CONNECTION_ID(); text does not say */
    BLC_DATABASE_GONE = 1 << 6,   /* the log has dropped its default database */

    /* Of both, set when a transaction is read. */
    BLC_ROLLED_BACK = 1 << 7, /* by ROLLBACK or ROLLBACK TO; it lasts only in a table without transactions */

    /* Of other events. */
    BLC_ONE_PHASE = 1 << 0,
    BLC_CUT = 1 << 0,
    BLC_ARTIFICIAL = 1 << 0, /* a Rotate that is in no file: it names the log that follows */
};

/* A moment as SET TIMESTAMP gives it. */
typedef struct blc_timestamp {
    uint32_t seconds;
    uint32_t fraction : 24, digits : 8; /* as many digits as the log has, 0 to 6 */
} blc_timestamp;

/* Events are lent: what one points to is good until the call that received it returns. */
typedef struct blc_event {
    uint8_t kind;      /* a blc_event_kind */
    uint8_t flags;     /* as above, by kind */
    uint8_t operation; /* a blc_operation, for rows */
    uint8_t statement; /* a blc_statement_kind, for a statement */
    uint16_t error_code;
    uint16_t marks; /* for a format's own use; zero until then */
    blc_timestamp time;
    uint32_t server_id, thread_id; /* 0 where the log does not say */
    uint32_t size;                 /* in the log, with its table map or context, and before any compression */
    uint64_t position;             /* of its start; inside a compressed payload, the payload's */
    uint64_t end_position;
    uint64_t line; /* in text; else 0 */
    blc_log *log;
    union {
        blc_table *table;
        blc_session *session;
        void *object; /* whichever it is, or NULL */
    };
    blc_bytes data;
    /* The SET statements that must run just before a statement, each ended by a NUL: INSERT_ID,
     * LAST_INSERT_ID, RAND seeds and user variables. For rows that may depend on it, the time zone of
     * their BEGIN, which is likely to be theirs. */
    blc_bytes context;
} blc_event;

/* In two parts: for more at once, compilers pick an instruction that is slow to start. */
BLC_INLINE void blc_event_clear(blc_event *event)
{
    enum { PART = 64 };
    memset(event, 0, PART);
    memset((char *)event + PART, 0, sizeof *event - PART);
}

static inline blc_place blc_event_place(const blc_event *event)
{
    return (blc_place){event->log->path, event->line, event->position, event->log->name};
}

typedef struct blc_gtid_event {
    blc_gtid gtid;
    uint64_t sequence_number;     /* of MySQL's logical clock; else 0 */
    uint64_t commit_microseconds; /* MySQL 8's immediate commit time; else 0 */
    bool transactional;           /* MariaDB says that a rollback would have taken all of it back */
} blc_gtid_event;

/* Where a front end sends its events. */
typedef struct blc_event_sink {
    blc_status (*take)(void *context, blc_event *event);
    void *context;
    blc_event *const *room; /* may be NULL: where the next event is to be made, to spare the sink a copy */
} blc_event_sink;

/* Where to make an event that is sent before any other. */
BLC_INLINE blc_event *blc_sink_room(const blc_event_sink *sink, blc_event *spare)
{
    return sink->room ? *sink->room : spare;
}

#endif

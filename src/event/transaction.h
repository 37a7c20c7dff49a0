/* A whole transaction, and the stages that pass it along. */
#ifndef BLC_EVENT_TRANSACTION_H
#define BLC_EVENT_TRANSACTION_H

#include "event/spool.h"

/* Why a filter cannot do right by a transaction. It lives as long as the stages. */
typedef struct blc_objection {
    const char *text;
    bool is_final; /* else --allow=lossy lets it pass */
    bool was_raised;
} blc_objection;

typedef struct blc_transaction_info {
    blc_gtid_event id;
    blc_log *log;                    /* where it ends */
    uint64_t position, end_position; /* from its GTID event to the end of its COMMIT */
    uint64_t line;                   /* of its start, in text; else 0 */
    uint64_t size;                   /* of its events in the log */
    uint32_t first_time, last_time;  /* the earliest and latest of its events, without the GTID event */
    uint32_t commit_time;            /* MySQL 8's commit timestamp, else the time of its last event */
    uint32_t gtid_size;              /* of its GTID event; 0 if it has none */
    uint32_t server_id, thread_id;   /* 0 where the log does not say */
    blc_objection *objection;        /* or NULL */
    blc_timestamp begin, end;        /* of a BEGIN, COMMIT or ROLLBACK that is a statement in the log */
    bool has_begin_time, has_end_time;
    bool enclosed;    /* between BEGIN and its end; else one statement that commits by itself */
    bool rolled_back; /* ends in ROLLBACK: logged for what it did to tables without transactions */
    bool defines;     /* has a statement that is neither a data change nor transaction control */
    bool doubtful;    /* has a statement that cannot be replayed exactly as it stands */
    bool xa;          /* an XA branch, with the GTID, position and end of its XA COMMIT */
    bool xa_prepare;  /* the first half of one, whose events come with its XA COMMIT */
    bool xa_pending;  /* some other branch is prepared and still undecided after it */

    /* A window of --compact starts where its first transaction does. Its GTID, `log`, `end_position` and
     * commit time are those of its last. */
    uint64_t folded;    /* the number of its transactions; 0 for a transaction as it was logged */
    blc_log *first_log; /* the log of `position`; NULL unless it is a window */
} blc_transaction_info;

static inline blc_place blc_transaction_place(const blc_transaction_info *info)
{
    const blc_log *log = info->first_log ? info->first_log : info->log;
    return (blc_place){log->path, info->line, info->position, log->name};
}

/* In whole seconds, unless the log has commit timestamps. */
static inline uint64_t blc_commit_microseconds(const blc_transaction_info *info)
{
    return info->id.commit_microseconds ? info->id.commit_microseconds
                                        : info->commit_time * UINT64_C(1000000);
}

/* Its events are rows, statements, originals and load blocks; SAVEPOINT and ROLLBACK TO are statements. Its
 * tables are bound to the catalog as it was at that point. It may have no events at all. */
typedef struct blc_transaction {
    blc_transaction_info info;
    blc_spool events;
} blc_transaction;

/* A consumer of transactions, called in a turn: a filter, the undo, a format, or a client's callbacks.
 * It is the first member of its own state. A stage that feeds another forwards every call to it. */
typedef struct blc_stage blc_stage;
struct blc_stage {
    /* The transaction is lent. BLC_STOPPED ends the reading without a fault. */
    blc_status (*take)(blc_stage *stage, blc_transaction *transaction);
    /* May be NULL. An event between transactions: from BLC_EVENT_LOG_START to BLC_EVENT_LOG_END. */
    blc_status (*mark)(blc_stage *stage, const blc_event *event);
    /* May be NULL. The input has stalled: deliver what has been taken. */
    blc_status (*flush)(blc_stage *stage);
    /* Called once, after the last transaction. `complete` is false if the run has failed: the stage then
     * only brings its output to a safe end, and its own failure is not reported. */
    blc_status (*finish)(blc_stage *stage, bool complete);
    /* Also frees the stage that it feeds. */
    void (*free)(blc_stage *stage);
};

static inline blc_status blc_stage_mark(blc_stage *stage, const blc_event *event)
{
    return stage->mark ? stage->mark(stage, event) : BLC_OK;
}

static inline blc_status blc_stage_flush(blc_stage *stage)
{
    return stage->flush ? stage->flush(stage) : BLC_OK;
}

/* Whether the change is in force after its transaction. */
static inline bool blc_event_lasts(const blc_event *event)
{
    return !(event->flags & BLC_ROLLED_BACK) ||
           (event->kind == BLC_EVENT_ROWS && event->table->non_transactional);
}

#endif

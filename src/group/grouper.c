#include "group/grouper.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/utf8.h"
#include "event/place.h"
#include "group/branches.h"
#include "group/savepoints.h"

typedef enum phase {
    BETWEEN,   /* transactions */
    ANNOUNCED, /* after a GTID, or events that lead up to a change */
    ENCLOSED,  /* after BEGIN */
    HEADLESS,  /* changes with no BEGIN at the start of a log: either a fragment was cut there, or they commit
                  by themselves; a COMMIT tells */
    PHASE_COUNT
} phase;

/* What an event is to a transaction, and the phase after it. Delivering one leads to BETWEEN. */
typedef enum role {
    PREFACE,    /* ANNOUNCED, if it starts one */
    GTID,       /* ANNOUNCED */
    BEGIN,      /* ENCLOSED */
    CHANGE,     /* unless ENCLOSED: HEADLESS at the start of a log, else delivered with its statement */
    DEFINITION, /* unless ENCLOSED: ENCLOSED if rows follow, else delivered */
    DECISION,   /* of an XA branch: delivered */
    END,        /* delivered, or parked by XA PREPARE */
    ROLE_COUNT
} role;

/* What becomes of the open transaction first. */
typedef enum fate {
    GOES_ON,   /* or one starts */
    IS_WHOLE,  /* it is delivered, and another starts */
    IS_BROKEN, /* it is left out, and another starts */
    NOT_BEGUN, /* see end_unopened */
} fate;

/* clang-format off */
static const uint8_t fates[ROLE_COUNT][PHASE_COUNT] = {
    /*              BETWEEN    ANNOUNCED  ENCLOSED   HEADLESS */
    [PREFACE]    = {GOES_ON,   GOES_ON,   GOES_ON,   GOES_ON},
    [GTID]       = {GOES_ON,   IS_WHOLE,  IS_BROKEN, IS_WHOLE},
    [BEGIN]      = {GOES_ON,   GOES_ON,   IS_BROKEN, IS_WHOLE},
    [CHANGE]     = {GOES_ON,   GOES_ON,   GOES_ON,   GOES_ON},
    [DEFINITION] = {GOES_ON,   GOES_ON,   GOES_ON,   IS_WHOLE},
    [DECISION]   = {GOES_ON,   GOES_ON,   GOES_ON,   IS_WHOLE},
    [END]        = {NOT_BEGUN, NOT_BEGUN, GOES_ON,   NOT_BEGUN},
};
/* clang-format on */

struct blc_grouper {
    blc_catalog *catalog;
    blc_stage *next;
    blc_report *report;
    bool drops_originals;
    bool (*is_new)(void *context, const blc_transaction_info *info);
    void *is_new_context;

    phase phase;
    blc_transaction current; /* holds a reference to its log, also between transactions */
    bool has_rollback_to;
    bool has_dropped_database;
    blc_session *session_with_database; /* a reference: one whose default database is not dropped */
    blc_session *begin_session;         /* a reference: that of the latest BEGIN */
    bool at_log_start;                  /* no transaction has begun in this log */
    blc_buffer xid;                     /* of the open branch */
    blc_branches branches;
};

/* From this version on, servers write a BEGIN before every data change. */
enum { ALWAYS_ENCLOSES = 50500 };

static void reset(blc_grouper *self)
{
    blc_spool_clear(&self->current.events);
    self->phase = BETWEEN;
    self->has_rollback_to = false;
}

/* Counts an event into the current transaction, which it starts if there is none. */
BLC_INLINE void count(blc_grouper *self, const blc_event *event)
{
    blc_transaction_info *info = &self->current.info;
    if (self->phase == BETWEEN) {
        static const blc_transaction_info blank = {.first_time =
                                                       UINT32_MAX}; /* quicker to copy than to clear */
        blc_log *log = info->log;
        memcpy(info, &blank, sizeof blank);
        info->log = log;
        info->position = event->position;
        info->line = event->line;
        info->server_id = event->server_id;
        self->phase = ANNOUNCED;
    }
    if (BLC_UNLIKELY(info->log != event->log)) {
        blc_release(info->log);
        info->log = blc_retain(event->log);
    }
    info->size += event->size;
    info->end_position = event->end_position;
    if (info->thread_id == 0)
        info->thread_id = event->thread_id;
    if (event->kind != BLC_EVENT_GTID && event->time.seconds != 0) {
        info->first_time = event->time.seconds < info->first_time ? event->time.seconds : info->first_time;
        info->last_time = event->time.seconds > info->last_time ? event->time.seconds : info->last_time;
        info->commit_time = event->time.seconds;
    }
}

static blc_status settle(blc_grouper *self)
{
    blc_transaction_info *info = &self->current.info;
    if (info->first_time > info->last_time)
        info->first_time = info->last_time;
    if (info->id.commit_microseconds != 0)
        info->commit_time = (uint32_t)(info->id.commit_microseconds / 1000000);
    return BLC_UNLIKELY(self->has_rollback_to || info->rolled_back)
               ? blc_mark_rolled_back(&self->current, self->report)
               : BLC_OK;
}

/* A stop is placed at its event, but the option that it may advise takes the start of the transaction. So
 * that is filled in, unless the stop is one of an earlier transaction which a worker has only now reached. */
BLC_OUTLINE void complete_remedy(blc_report *report, const blc_transaction_info *info)
{
    static const char remedy[] = " out with --exclude-transaction";
    char *end = strstr(report->message, remedy);
    if (!end || report->position < info->position || report->position >= info->end_position ||
        strncmp(report->message, info->log->path, strlen(info->log->path)) != 0)
        return;
    end += strlen(remedy);
    char raw[BLC_MESSAGE_SIZE];
    if (snprintf(raw, sizeof raw, "%.*s=%s%s", (int)(end - report->message), report->message,
                 blc_spell_log_place(info->log->name, info->position).text, end) < (int)sizeof raw)
        blc_utf8_mask(report->message, sizeof report->message, blc_bytes_of(raw));
}

static blc_status deliver(blc_grouper *self)
{
    blc_transaction *transaction = &self->current;
    transaction->info.xa_pending = self->branches.open != NULL;
    blc_status status = settle(self);
    if (status == BLC_OK)
        status = self->next->take(self->next, transaction);
    if (BLC_UNLIKELY(status != BLC_OK)) {
        status = blc_locate(self->report, status, blc_transaction_place(&transaction->info));
        complete_remedy(self->report, &transaction->info);
    }
    reset(self);
    return status;
}

/* Gives up the open transaction, which `cause` keeps from ending. */
BLC_OUTLINE blc_status abandon(blc_grouper *self, blc_place place, const char *cause)
{
    const blc_transaction_info *info = &self->current.info;
    blc_status status =
        blc_tolerate(self->report, BLC_ALLOW_TRUNCATED, place,
                     "%s inside the transaction that starts at %s %" PRIu64 ", which is left out", cause,
                     info->line ? "line" : "position", info->line ? info->line : info->position);
    reset(self);
    return status;
}

/* Brings the event into its transaction. */
BLC_INLINE blc_status enter(blc_grouper *self, role part, const blc_event *event)
{
    if (part != PREFACE && part != CHANGE && part != DECISION)
        self->at_log_start = false;
    if (BLC_UNLIKELY(fates[part][self->phase] == IS_WHOLE))
        BLC_TRY(deliver(self));
    else if (BLC_UNLIKELY(fates[part][self->phase] == IS_BROKEN))
        BLC_TRY(abandon(self, blc_event_place(event),
                        "a part of the log is missing: another transaction begins"));
    count(self, event);
    return BLC_OK;
}

/* A replica that loses its source inside a transaction is sent all of it again. */
BLC_OUTLINE bool is_sent_again(const blc_grouper *self, const blc_event *event)
{
    blc_gtid_event id;
    char open[BLC_GTID_TEXT_SIZE + 1], next[BLC_GTID_TEXT_SIZE + 1];
    memcpy(&id, event->data.data, sizeof id);
    if (!event->log->relay || id.gtid.kind == BLC_GTID_NONE ||
        self->current.info.id.gtid.kind == BLC_GTID_NONE)
        return false;
    *blc_put_gtid(open, &self->current.info.id.gtid) = '\0';
    *blc_put_gtid(next, &id.gtid) = '\0';
    return strcmp(open, next) == 0;
}

static blc_status take_gtid(blc_grouper *self, const blc_event *event)
{
    if (BLC_UNLIKELY(self->phase != BETWEEN) && is_sent_again(self, event))
        reset(self);
    BLC_TRY(enter(self, GTID, event));
    memcpy(&self->current.info.id, event->data.data, sizeof self->current.info.id);
    self->current.info.gtid_size = event->size;
    return blc_catalog_follow(self->catalog, event);
}

BLC_INLINE blc_status begin(blc_grouper *self, const blc_event *event)
{
    BLC_TRY(enter(self, BEGIN, event));
    self->phase = ENCLOSED;
    self->current.info.enclosed = true;
    self->current.info.begin = event->time;
    if (BLC_UNLIKELY(self->begin_session != event->session)) {
        blc_release(self->begin_session);
        self->begin_session = blc_retain(event->session);
    }
    self->current.info.has_begin_time = event->statement == BLC_SQL_BEGIN && event->flags & BLC_HAS_TIMESTAMP;
    return BLC_OK;
}

BLC_OUTLINE blc_status end_unopened(blc_grouper *self, const blc_event *event)
{
    bool cut = self->phase == HEADLESS || (self->at_log_start && event->log->version >= ALWAYS_ENCLOSES &&
                                           event->kind == BLC_EVENT_COMMIT);
    self->at_log_start = false;
    if (!cut) /* old servers write an Xid after a statement that commits by itself */
        return self->phase == BETWEEN ? BLC_OK : (count(self, event), deliver(self));
    reset(self);
    return blc_tolerate(self->report, BLC_ALLOW_TRUNCATED, blc_event_place(event),
                        "the input starts inside the transaction that ends here, which is left out");
}

static blc_status end(blc_grouper *self, const blc_event *event)
{
    if (BLC_UNLIKELY(fates[END][self->phase] == NOT_BEGUN))
        return end_unopened(self, event);
    BLC_TRY(enter(self, END, event));
    if (event->kind == BLC_EVENT_STATEMENT) {
        blc_transaction_info *info = &self->current.info;
        info->rolled_back = event->statement == BLC_SQL_ROLLBACK || event->statement == BLC_SQL_XA_ROLLBACK;
        info->end = event->time;
        info->has_end_time = event->flags & BLC_HAS_TIMESTAMP && event->statement <= BLC_SQL_ROLLBACK;
    }
    return deliver(self);
}

BLC_OUTLINE blc_status prepare_branch(blc_grouper *self, const blc_event *event)
{
    if (fates[END][self->phase] == NOT_BEGUN)
        return end_unopened(self, event);
    BLC_TRY(enter(self, END, event));
    BLC_TRY(settle(self));
    const char *xid = blc_buffer_text(&self->xid);
    BLC_TRY(blc_buffer_status(&self->xid, self->report));
    BLC_TRY(blc_branch_park(&self->branches, xid, &self->current, self->report));
    self->has_rollback_to = self->current.info.defines = self->current.info.doubtful = false;
    self->current.info.xa_prepare = true;
    return deliver(self);
}

BLC_OUTLINE blc_status decide_branch(blc_grouper *self, const blc_event *event)
{
    if (self->phase == ENCLOSED) /* in one phase */
        return end(self, event);
    BLC_TRY(enter(self, DECISION, event));
    blc_branch_name(&self->xid, event);
    const char *xid = blc_buffer_text(&self->xid);
    BLC_TRY(blc_buffer_status(&self->xid, self->report));
    blc_branch *branch = blc_branch_find(&self->branches, xid);
    blc_transaction_info *info = &self->current.info;
    /* A statement, unlike rows, may also have changed a table that a rollback does not restore. */
    info->rolled_back = branch && branch->has_statements && event->statement == BLC_SQL_XA_ROLLBACK;
    if (branch && (event->statement == BLC_SQL_XA_COMMIT || info->rolled_back)) {
        info->enclosed = info->xa = true;
        info->defines = branch->info.defines;
        info->doubtful = branch->info.doubtful;
        info->thread_id = branch->info.thread_id;
        BLC_TRY(blc_branch_resume(&self->branches, branch, &self->current.events, self->report));
    } else if (event->statement == BLC_SQL_XA_COMMIT) {
        info->doubtful = info->xa = true;
        BLC_TRY(blc_spool_add(&self->current.events, event, self->report));
    }
    if (branch)
        blc_branch_drop(&self->branches, branch);
    return deliver(self);
}

/* Whether a change outside any transaction may be the rest of one whose start was cut off. */
static bool may_be_headless(const blc_grouper *self, const blc_event *event)
{
    uint32_t version = event->log->version;
    return self->at_log_start &&
           (version >= ALWAYS_ENCLOSES || (version == 0 && event->kind == BLC_EVENT_ROWS));
}

/* Whether a server that applies these rows may compute a stored column from a TIMESTAMP. */
static bool may_depend_on_zone(const blc_event *rows)
{
    const blc_table *table = rows->table;
    if (table->mariadb || table->origin >= BLC_NAMES_FROM_DUMP ||
        !blc_log_recomputes_stored_columns(rows->log))
        return table->zone_dependent && !table->mariadb;
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].type == BLC_COLUMN_TIMESTAMP)
            return true;
    return false;
}

BLC_INLINE blc_status take_rows(blc_grouper *self, blc_event *event)
{
    BLC_TRY(blc_catalog_bind(self->catalog, event));
    BLC_TRY(enter(self, CHANGE, event));
    event->thread_id = self->current.info.thread_id;
    if (BLC_UNLIKELY(may_depend_on_zone(event)) && self->begin_session)
        event->context = blc_bytes_of(self->begin_session->settings.time_zone);
    BLC_TRY(blc_spool_add(&self->current.events, event, self->report));
    if (BLC_LIKELY(self->phase == ENCLOSED))
        return BLC_OK;
    self->current.info.enclosed = true;
    if (may_be_headless(self, event)) {
        self->phase = HEADLESS;
        return BLC_OK;
    }
    return event->flags & BLC_ENDS_STATEMENT ? deliver(self) : BLC_OK;
}

BLC_OUTLINE blc_status take_definition(blc_grouper *self, const blc_event *event)
{
    BLC_TRY(enter(self, DEFINITION, event));
    if (!self->is_new || self->is_new(self->is_new_context, &self->current.info))
        BLC_TRY(blc_catalog_follow(self->catalog, event));
    if (event->statement == BLC_SQL_DROP_DATABASE) {
        self->has_dropped_database = true;
        blc_release(self->session_with_database);
        self->session_with_database = NULL;
    }
    self->current.info.defines = true;
    if (event->flags & BLC_SERVER_WRITTEN) { /* its rows follow, up to a COMMIT */
        self->phase = ENCLOSED;
        self->current.info.enclosed = true;
    }
    return BLC_OK;
}

BLC_INLINE blc_status take_statement(blc_grouper *self, const blc_event *event)
{
    blc_statement_kind kind = event->statement;
    if (blc_statement_is_control(kind)) {
        if (kind == BLC_SQL_BEGIN || kind == BLC_SQL_XA_START)
            return begin(self, event);
        if (kind == BLC_SQL_COMMIT || kind == BLC_SQL_ROLLBACK)
            return end(self, event);
        if (kind == BLC_SQL_XA_PREPARE)
            return prepare_branch(self, event);
        if (kind == BLC_SQL_XA_COMMIT || kind == BLC_SQL_XA_ROLLBACK)
            return decide_branch(self, event);
        if (kind == BLC_SQL_XA_END)
            blc_branch_name(&self->xid, event);
        self->has_rollback_to |= kind == BLC_SQL_ROLLBACK_TO;
    }

    if (BLC_LIKELY(blc_statement_changes_data(kind) || blc_statement_is_control(kind))) {
        BLC_TRY(enter(self, CHANGE, event));
        if (BLC_UNLIKELY(self->phase != ENCLOSED) && may_be_headless(self, event))
            self->phase = HEADLESS;
    } else {
        BLC_TRY(take_definition(self, event));
    }
    if (BLC_UNLIKELY(event->flags & (BLC_FAILED | BLC_CUT_VARIABLE | BLC_GARBLED)))
        self->current.info.doubtful = true;
    if (kind != BLC_SQL_XA_END && kind != BLC_SQL_NOTHING)
        BLC_TRY(blc_spool_add(&self->current.events, event, self->report));
    return self->phase == ANNOUNCED ? deliver(self) : BLC_OK;
}

/* Gives the statement the session that its text is written for, which may not be the logged one. */
BLC_OUTLINE blc_status take_create_table(blc_grouper *self, const blc_event *original)
{
    blc_event event = *original;
    blc_dialect logged = event.session->dialect;
    blc_dialect real = blc_create_table_dialect(event.data, event.flags & BLC_SERVER_WRITTEN, logged);
    /* A server spells out every TIMESTAMP default, and MySQL 5.7 does not log that no more may be implied. */
    bool explicit_defaults =
        !event.log->mariadb && event.log->version / 100 == 507 &&
        !blc_settings_have(&event.session->settings, BLC_SET_EXPLICIT_DEFAULTS_FOR_TIMESTAMP) &&
        blc_bytes_contain(event.data, BLC_LITERAL(" timestamp")) &&
        blc_statement_has_server_layout(event.data);
    if (real.sql_mode == logged.sql_mode && real.charset == logged.charset && !explicit_defaults)
        return take_statement(self, &event);
    blc_settings settings = event.session->settings;
    settings.values[BLC_SET_SQL_MODE] ^= logged.sql_mode ^ real.sql_mode;
    if (explicit_defaults)
        blc_settings_put(&settings, BLC_SET_EXPLICIT_DEFAULTS_FOR_TIMESTAMP, 1);
    if (real.charset != logged.charset) {
        blc_settings_put(&settings, BLC_SET_CHARACTER_SET_CLIENT, real.charset->primary_collation);
        blc_settings_put(&settings, BLC_SET_COLLATION_CONNECTION, real.charset->primary_collation);
    }
    if (!(event.session = blc_session_new(&settings)))
        return blc_fail_memory(self->report);
    blc_status status = take_statement(self, &event);
    blc_release(event.session);
    return status;
}

/* Deals with an open transaction or event at the end of a log. */
static blc_status close_log(blc_grouper *self, blc_log *log, blc_place place, blc_bytes cut)
{
    if (self->phase == HEADLESS && cut.size == 0 && !self->current.info.enclosed)
        return deliver(self);
    if (self->phase == BETWEEN && cut.size == 0)
        return BLC_OK;
    if (log->in_use && !(log->from_text && cut.size > 0)) {
        blc_note(
            self->report, place,
            "the log is still in use, or its server crashed; its unfinished last transaction is left out");
        reset(self);
        return BLC_OK;
    }
    if (cut.size == 0)
        return abandon(self, place, "the input ends");
    const char *open = self->phase == BETWEEN ? "" : "; its transaction is left out";
    reset(self);
    return blc_tolerate(self->report, BLC_ALLOW_TRUNCATED, place, "%.*s%s", (int)cut.size, cut.data, open);
}

BLC_OUTLINE blc_status take_mark(blc_grouper *self, const blc_event *event)
{
    /* A replica may start a new relay log inside a transaction. */
    bool may_go_on = event->log->relay && self->phase != BETWEEN;
    if (event->kind == BLC_EVENT_LOG_END && event->flags & BLC_CUT)
        BLC_TRY(close_log(self, event->log, blc_event_place(event),
                          event->data.size ? event->data : BLC_LITERAL("the input ends inside an event")));
    else if (event->kind == BLC_EVENT_LOG_END && !may_go_on)
        BLC_TRY(close_log(self, event->log, blc_event_place(event), (blc_bytes){0}));
    else if (event->kind == BLC_EVENT_LOG_START)
        self->at_log_start = self->phase == BETWEEN;
    BLC_TRY(blc_catalog_follow(self->catalog, event));
    return blc_stage_mark(self->next, event);
}

BLC_OUTLINE void check_default_database(blc_grouper *self, blc_event *event)
{
    if (blc_catalog_lacks_database(self->catalog, event->session->settings.database)) {
        event->flags |= BLC_DATABASE_GONE;
        return;
    }
    blc_release(self->session_with_database);
    self->session_with_database = blc_retain(event->session);
}

static blc_status take_by_kind(blc_grouper *self, blc_event *event)
{
    switch ((blc_event_kind)event->kind) {
    case BLC_EVENT_ROWS:
        return take_rows(self, event);
    case BLC_EVENT_STATEMENT:
        if (BLC_UNLIKELY(self->has_dropped_database) && event->session != self->session_with_database)
            check_default_database(self, event);
        return BLC_UNLIKELY(event->statement == BLC_SQL_CREATE_TABLE) ? take_create_table(self, event)
                                                                      : take_statement(self, event);
    case BLC_EVENT_ORIGINAL:
    case BLC_EVENT_LOAD_BLOCK:
        BLC_TRY(enter(self, PREFACE, event));
        return event->kind == BLC_EVENT_ORIGINAL && self->drops_originals
                   ? BLC_OK
                   : blc_spool_add(&self->current.events, event, self->report);
    case BLC_EVENT_GTID:
        return take_gtid(self, event);
    case BLC_EVENT_COMMIT:
        return end(self, event);
    case BLC_EVENT_XA_PREPARE:
        return event->flags & BLC_ONE_PHASE ? end(self, event) : prepare_branch(self, event);
    case BLC_EVENT_LOG_START:
    case BLC_EVENT_PREVIOUS_GTIDS:
    case BLC_EVENT_ROTATE:
    case BLC_EVENT_STOP:
    case BLC_EVENT_LOG_END:
        return take_mark(self, event);
    case BLC_EVENT_DAMAGE:
        self->at_log_start = false;
        reset(self);
        break;
    case BLC_EVENT_TEXT:
    case BLC_EVENT_TRANSACTION:
        break;
    }
    return BLC_OK;
}

static blc_status take(void *context, blc_event *event)
{
    blc_grouper *self = context;
    blc_status status = take_by_kind(self, event);
    return BLC_LIKELY(status == BLC_OK) ? status : blc_locate(self->report, status, blc_event_place(event));
}

blc_grouper *blc_grouper_new(blc_catalog *catalog, blc_stage *next, blc_report *report)
{
    blc_grouper *self = malloc(sizeof *self);
    if (self)
        *self = (blc_grouper){.catalog = catalog, .next = next, .report = report};
    return self;
}

void blc_grouper_drop_originals(blc_grouper *grouper)
{
    grouper->drops_originals = true;
}

void blc_grouper_ask_before_ddl(blc_grouper *grouper,
                                bool (*is_new)(void *context, const blc_transaction_info *info),
                                void *context)
{
    grouper->is_new = is_new;
    grouper->is_new_context = context;
}

blc_event_sink blc_grouper_sink(blc_grouper *grouper)
{
    return (blc_event_sink){.take = take, .context = grouper};
}

blc_status blc_grouper_finish(blc_grouper *grouper)
{
    const blc_transaction_info *info = &grouper->current.info;
    if (grouper->phase != BETWEEN)
        BLC_TRY(close_log(grouper, info->log, blc_transaction_place(info), (blc_bytes){0}));
    for (blc_branch *branch = grouper->branches.open; branch; branch = branch->hh.next)
        blc_note(
            grouper->report, blc_transaction_place(&branch->info),
            "XA branch %s is prepared but still undecided at the end of the input; its changes are left out",
            branch->xid);
    return BLC_OK;
}

void blc_grouper_free(blc_grouper *grouper)
{
    if (!grouper)
        return;
    blc_branches_free(&grouper->branches);
    blc_spool_free(&grouper->current.events);
    blc_release(grouper->current.info.log);
    blc_release(grouper->begin_session);
    blc_release(grouper->session_with_database);
    blc_buffer_free(&grouper->xid);
    free(grouper);
}

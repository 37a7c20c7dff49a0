#include "output/script/script.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/scan.h"
#include "output/script/annotate.h"
#include "output/script/cascade_guard.h"
#include "output/script/held_triggers.h"
#include "output/script/long_values.h"
#include "output/script/row_sql.h"
#include "output/script/state.h"

BLC_INLINE blc_status add_event(blc_script *self, const blc_event *event, unsigned marks)
{
    blc_event *added = blc_pipeline_add(&self->pipeline, event);
    if (!added)
        return blc_fail_memory(self->report);
    added->marks = (uint16_t)marks;
    return BLC_OK;
}

BLC_INLINE blc_status add_text(blc_script *self)
{
    if (self->text.size == 0 && self->text_marks == 0 && !self->text.failed)
        return BLC_OK;
    BLC_TRY(blc_buffer_status(&self->text, self->report));
    blc_event *added = blc_list_add_text(&self->pipeline.batch->events, blc_buffer_bytes(&self->text));
    if (!added || !blc_pins_add(&self->pipeline.batch->events.pins, 1, self->named_log))
        return blc_fail_memory(self->report);
    added->marks = (uint16_t)self->text_marks;
    added->position = self->text_start;
    added->end_position = self->position;
    added->log = self->named_log;
    self->text.size = self->text_start = self->text_marks = 0;
    return BLC_OK;
}

/* Has the client send what it holds at this offset of the waiting text. */
static void send_held_at(blc_script *self, size_t offset)
{
    blc_bytes before = {blc_buffer_bytes(&self->text).data, offset};
    if (self->style != BLC_STYLE_PACKED || self->unsent == 0)
        return;
    if (blc_bytes_end_with(before, BLC_LITERAL("BEGIN;\n")) ||
        blc_bytes_end_with(before, BLC_LITERAL("START TRANSACTION;\n")))
        blc_send_before(&self->text, self->style, offset);
    else
        blc_buffer_insert(&self->text, offset, BLC_LITERAL("DO 0;;\n"));
    self->unsent = 0;
}

static void send_held(blc_script *self)
{
    send_held_at(self, self->text.size);
}

void blc_script_send_held_before(blc_script *self, size_t start)
{
    if (self->text.size > start)
        send_held_at(self, start);
}

blc_status blc_script_add_change(blc_script *self, const blc_event *event, unsigned marks)
{
    size_t size = blc_unsent_allowance(event);
    if (self->style == BLC_STYLE_PACKED) {
        if (marks & BLC_MARK_SEND || self->unsent + size > BLC_PACKET_PART)
            send_held(self);
        self->unsent = marks & BLC_MARK_SEND ? 0 : self->unsent + size;
    }
    if (BLC_UNLIKELY(marks & BLC_MARK_SEQUEL) && (self->text.size > 0 || self->run + size > BLC_PACKET_PART))
        marks &= ~(unsigned)BLC_MARK_SEQUEL;
    self->run = marks & BLC_MARK_SEQUEL ? self->run + size : size;
    if (BLC_UNLIKELY(self->marks & BLC_MARK_SPILLED) && !(marks & BLC_MARK_SEQUEL) && self->text_marks == 0 &&
        blc_pipeline_is_full(&self->pipeline)) {
        self->text_marks = self->marks;
        BLC_TRY(blc_pipeline_submit(&self->pipeline));
    }
    BLC_TRY(add_text(self));
    return add_event(self, event, marks);
}

void blc_script_set_gtid(blc_script *self)
{
    const blc_gtid *gtid = &self->info->id.gtid;
    char text[BLC_GTID_TEXT_SIZE + 1];
    if (gtid->kind == BLC_GTID_MARIADB) {
        blc_buffer_printf(&self->text,
                          "SET gtid_domain_id=%" PRIu32 ", server_id=%" PRIu32 ", gtid_seq_no=%" PRIu64,
                          gtid->domain, gtid->server_id, gtid->number);
    } else {
        *blc_put_gtid(text, gtid) = '\0';
        blc_buffer_printf(&self->text, "SET @@SESSION.GTID_NEXT='%s'", text);
    }
    blc_add_end(&self->text, self->style);
}

static bool goes_as_binlog(const blc_script *self, const blc_table_plan *plan, const blc_event *rows)
{
    return blc_plan_obstacle(plan, rows->operation, self->options) || self->all_binlog;
}

static void enter_row_settings(blc_script *self, unsigned wanted)
{
    size_t start = self->text.size;
    blc_settings_for_rows(&self->text, self->style, &self->settings, wanted);
    blc_script_send_held_before(self, start);
    blc_script_forget_session(self);
    self->row_settings = wanted;
}

/* MySQL's DELETE from several tables may log a child's row after that of the parent which took it along. */
BLC_OUTLINE unsigned follow_cascades(blc_script *self, const blc_event *event)
{
    const blc_table *table = event->table;
    bool deletes = event->operation == BLC_OP_DELETE && !(event->flags & BLC_NO_FOREIGN_KEY_CHECKS);
    bool cascaded = deletes && self->cascading && self->cascading != table && blc_table_is_child(table);
    for (size_t i = 0; deletes && !table->mariadb && !self->cascading && i < table->reference_count; i++)
        if (table->references[i].on_delete == BLC_ON_CASCADE)
            self->cascading = table;
    if (event->flags & BLC_ENDS_STATEMENT)
        self->cascading = NULL;
    return cascaded ? BLC_MARK_CASCADED : 0;
}

BLC_INLINE blc_status plan_rows(blc_script *self, const blc_event *event)
{
    blc_table_plan *plan = blc_table_records_plan(self->tables, event->table);
    if (!plan)
        return blc_fail_memory(self->report);
    bool binlog = goes_as_binlog(self, plan, event);
    bool needs_guard =
        BLC_UNLIKELY(binlog) && blc_binlog_needs_guard(event, plan) && !self->after_atomic_create;
    if (BLC_UNLIKELY(self->threads.temporary_count > 0) && !self->after_atomic_create) {
        blc_threads_enter_rows(&self->threads, &self->text, self->style, event->table);
        self->unsent++;
    }
    unsigned wanted = event->flags & BLC_ROW_SETTING_FLAGS;
    if (BLC_UNLIKELY(self->row_settings != wanted) &&
        (!binlog || needs_guard || blc_binlog_is_verified(plan, event) ||
         (self->options->check_rows && event->operation != BLC_OP_INSERT))) {
        enter_row_settings(self, wanted);
    }
    if (BLC_UNLIKELY(needs_guard))
        blc_table_guard_binlog(&self->text, self->style, event->table, plan);
    else if (BLC_UNLIKELY(plan->obstacles[event->operation]) && !binlog)
        blc_table_guard_trigger(&self->text, self->style, event, plan, self->report);
    if (!binlog && plan->record->guarded != plan)
        blc_table_guard(&self->text, self->style, event->table, plan);
    else if (binlog && !self->all_binlog)
        blc_table_note_binlog(event, plan, plan->obstacles[event->operation], self->report);
    bool explained = self->options->annotate && !self->after_atomic_create;
    bool sequel = self->unended == plan->record && self->unended_operation == event->operation;
    self->unended = event->flags & BLC_ENDS_STATEMENT ? NULL : plan->record;
    self->unended_operation = event->operation;
    unsigned marks = binlog ? BLC_MARK_BINLOG : sequel ? BLC_MARK_SEQUEL : 0;
    if (BLC_UNLIKELY(self->cascading || (self->unended && event->operation == BLC_OP_DELETE)))
        marks |= follow_cascades(self, event);
    return blc_script_add_change(self, event, marks | (explained ? BLC_MARK_EXPLAINED : 0));
}

#define IS_ODD_IN_NAME(c) ((c) >= 0x80 || (c) == '\n' || (c) == '\\')
static const blc_byte_set odd_in_name = BLC_BYTE_SET(IS_ODD_IN_NAME);

BLC_INLINE blc_status plan_statement(blc_script *self, const blc_event *event)
{
    bool plain = event->statement < BLC_SQL_LOAD || event->statement >= BLC_SQL_SAVEPOINT;
    bool usual =
        plain && event->session == self->session &&
        (event->context.size == 0 || blc_scan(event->context, &odd_in_name) == event->context.size) &&
        blc_threads_suit(&self->threads, event);
    return BLC_LIKELY(usual) ? blc_script_add_change(self, event, 0)
                             : blc_script_plan_unusual(self, event, plain);
}

BLC_INLINE blc_status plan_event(void *context, blc_event *event)
{
    blc_script *self = context;
    if (event->kind == BLC_EVENT_ROWS)
        return plan_rows(self, event);
    if (event->kind == BLC_EVENT_STATEMENT)
        return plan_statement(self, event);
    if (event->kind == BLC_EVENT_LOAD_BLOCK)
        return blc_load_add_block(&self->loads, self->options, event, self->report);
    return self->options->annotate && !self->after_atomic_create ? blc_script_add_change(self, event, 0)
                                                                 : BLC_OK;
}

BLC_OUTLINE blc_status inspect_binlog_rows(blc_script *self, const blc_event *event,
                                           const blc_table_plan *plan)
{
    const blc_table *table = event->table;
    const char *why = plan->obstacles[event->operation] ? plan->obstacles[event->operation]
                                                        : "BINLOG statements are asked for";
    const char *problem = NULL;
    if (self->options->rows == BLC_ROWS_SQL)
        problem = "have no exact SQL";
    else if (table->map.size == 0)
        problem = "need BINLOG statements, which only the binary log or text with base64 can give";
    else if (self->options->check_rows && !plan->has_names && event->operation != BLC_OP_INSERT)
        problem = "cannot be checked";
    self->needs_description = true;
    return problem ? blc_fail(self->report, BLC_REFUSED, "rows of %s.%s %s: %s", table->database, table->name,
                              problem, why)
                   : BLC_OK;
}

BLC_INLINE void inspect_statement(blc_script *self, const blc_event *event)
{
    const blc_settings *settings = &event->session->settings;
    self->has_statements = true;
    if (blc_settings_have(settings, BLC_SET_EXPLICIT_DEFAULTS_FOR_TIMESTAMP) && !event->log->mariadb)
        self->explicit_defaults = settings->values[BLC_SET_EXPLICIT_DEFAULTS_FOR_TIMESTAMP] != 0;
    if (event->flags & BLC_SERVER_WRITTEN && self->options->keep_gtids &&
        self->info->id.gtid.kind == BLC_GTID_MYSQL)
        self->all_binlog = self->needs_description = true; /* nothing else may follow START TRANSACTION */
}

/* Before anything of a transaction is written: refuses what cannot be, and finds whether it needs BINLOG. */
BLC_INLINE blc_status inspect_event(void *context, blc_event *event)
{
    blc_script *self = context;
    if (event->kind == BLC_EVENT_STATEMENT)
        inspect_statement(self, event);
    if (event->kind != BLC_EVENT_ROWS)
        return BLC_OK;
    const blc_table_plan *plan = blc_table_records_plan(self->tables, event->table);
    if (!plan)
        return blc_fail_memory(self->report);
    if (BLC_UNLIKELY(self->info->folded) && event->operation != BLC_OP_INSERT && plan->has_names &&
        event->table->origin >= BLC_NAMES_FROM_DUMP && !plan->record->cascades_sought) {
        blc_cascade_guard_add_table(&self->parents, event->table);
        plan->record->cascades_sought = true;
    }
    if (BLC_UNLIKELY(goes_as_binlog(self, plan, event)))
        return inspect_binlog_rows(self, event, plan);
    if (BLC_LIKELY(!(self->marks & BLC_MARK_SPILLED)) || self->needs_description)
        return BLC_OK;
    /* Its BEGIN will be gone by the time that a worker meets a value that no SQL spells. */
    self->sql.size = 0;
    BLC_TRY(blc_row_writer_open(&self->trial, event, &self->sql, self->report));
    blc_status status = blc_try_values(&self->trial);
    self->needs_description = self->trial.unspelt;
    return self->trial.unspelt ? BLC_OK : status;
}

static void commit_merged(blc_script *self)
{
    if (self->merged == 0)
        return;
    if (self->options->checkpoint)
        blc_tracking_store(&self->tracking, &self->text, self->style);
    BLC_ADD(&self->text, "COMMIT");
    blc_add_send(&self->text, self->style);
    self->merged = self->unsent = 0;
}

static bool is_described(const blc_script *self, const blc_log *log)
{
    return self->described[0] && strcmp(self->described + 1, log->server_version) == 0;
}

/* MySQL does not let this setting change inside a transaction. */
static void settle_explicit_defaults(blc_script *self)
{
    const blc_setting setting = BLC_SET_EXPLICIT_DEFAULTS_FOR_TIMESTAMP;
    uint64_t wanted = (uint64_t)self->explicit_defaults;
    if (blc_settings_have(&self->settings, setting) && self->settings.values[setting] == wanted)
        return;
    commit_merged(self);
    blc_settings_change(&self->text, self->style, &self->settings, setting, wanted);
}

static void enter_style(blc_script *self, blc_style style)
{
    bool packed = self->started && self->style == BLC_STYLE_PACKED;
    if (packed != (style == BLC_STYLE_PACKED))
        blc_buffer_add_text(&self->text, packed ? "DELIMITER ;\n" : "DELIMITER ;;\n");
    self->style = style;
    self->started = true;
}

/* Readable rows travel together, which pays for their checks. */
static blc_style style_for_transaction(const blc_script *self)
{
    blc_style style = blc_style_of(self->options);
    return style == BLC_STYLE_SQL && !self->has_statements && !self->needs_description ? BLC_STYLE_PACKED
                                                                                       : style;
}

static blc_status open_transaction(blc_script *self, blc_transaction *transaction, bool merges,
                                   bool keeps_gtid)
{
    const blc_transaction_info *info = self->info;
    enter_style(self, style_for_transaction(self));
    if (self->explicit_defaults >= 0 && info->enclosed)
        settle_explicit_defaults(self);
    bool described = is_described(self, info->log);
    if (!merges || (self->needs_description && !described))
        commit_merged(self);
    if (self->needs_description && !described) {
        blc_add_description(&self->text, self->style, info->log);
        self->described[0] = '+';
        memcpy(self->described + 1, info->log->server_version, sizeof info->log->server_version);
        described = true;
    } else if (!described) { /* a worker may send another */
        self->described[0] = '\0';
    }
    if (BLC_UNLIKELY(self->text_marks != 0)) /* the last transaction was nothing but text */
        BLC_TRY(add_text(self));
    if (BLC_UNLIKELY(self->options->checkpoint != NULL)) {
        BLC_TRY(blc_tracking_open(&self->tracking, transaction, &self->text, self->style, self->report));
        blc_release(self->named_log); /* a worker may have to store the place */
        self->named_log = blc_retain(blc_transaction_first_log(info));
    }

    self->text_start = self->text.size;
    /* A stop rolls the merged transactions back too, so it names the first. A checkpoint has its own place.
     */
    bool shares_place = self->merged > 0 && !self->options->checkpoint;
    if (!shares_place)
        self->position = info->position;
    self->marks |=
        BLC_MARK_STARTS | (described ? BLC_MARK_DESCRIBED : 0) | (self->merged > 0 ? BLC_MARK_JOINS : 0);
    self->marks |= (self->style == BLC_STYLE_PACKED ? BLC_MARK_PACKED : 0) |
                   (info->folded > 1 || shares_place ? BLC_MARK_WINDOW : 0) |
                   (keeps_gtid && info->id.gtid.kind == BLC_GTID_MYSQL ? BLC_MARK_HAS_GTID : 0);
    self->text_marks = self->marks;
    if (self->options->annotate)
        blc_annotate_transaction(&self->text, self->style, info);
    if (keeps_gtid)
        blc_script_set_gtid(self);
    self->unsent++;
    self->open = true;
    return BLC_OK;
}

static void close_transaction(blc_script *self, bool enclosed, bool merges, bool keeps_gtid)
{
    const blc_transaction_info *info = self->info;
    bool tracks = self->options->checkpoint;
    self->open = false;
    if (BLC_UNLIKELY(tracks))
        blc_tracking_pass(&self->tracking, info);
    if (merges) {
        if (++self->merged >= self->options->merge)
            commit_merged(self);
        return;
    }
    if (enclosed) {
        if (BLC_UNLIKELY(tracks) && !self->tracking.in_doubt)
            blc_tracking_store(&self->tracking, &self->text, self->style);
        if (info->has_end_time && !self->after_atomic_create)
            blc_add_timestamp(&self->text, self->style, &self->stamp, info->end);
        if (info->rolled_back)
            BLC_ADD(&self->text, "ROLLBACK");
        else
            BLC_ADD(&self->text, "COMMIT");
        blc_add_send(&self->text, self->style);
        self->unsent = 0;
    }
    send_held(self);
    if (BLC_UNLIKELY(tracks) && self->tracking.in_doubt)
        blc_tracking_store_alone(&self->tracking, &self->text, self->style);
    if (keeps_gtid && info->id.gtid.kind == BLC_GTID_MYSQL) {
        BLC_ADD(&self->text, "SET @@SESSION.GTID_NEXT='AUTOMATIC'");
        blc_add_send(&self->text, self->style);
    }
}

static blc_status see_first_event(void *context, blc_event *first)
{
    *(bool *)context = first->kind == BLC_EVENT_STATEMENT && first->flags & BLC_SERVER_WRITTEN;
    return BLC_STOPPED;
}

static bool starts_with_create(const blc_script *self, blc_transaction *transaction)
{
    bool is_create = false;
    (void)blc_spool_each(&transaction->events, see_first_event, &is_create, self->report);
    return is_create;
}

static blc_status count_mapped_rows(void *context, blc_event *event)
{
    *(size_t *)context += event->kind == BLC_EVENT_ROWS;
    return event->kind == BLC_EVENT_ROWS && event->table->map.size == 0 ? BLC_STOPPED : BLC_OK;
}

/* MySQL logs a change to a table without transactions as soon as its statement ends, which uses up the GTID.
 * A second statement would fail with error 1837. */
static bool needs_one_statement(const blc_script *self, blc_transaction *transaction)
{
    const blc_transaction_info *info = self->info;
    size_t rows_events = 0;
    return info->id.gtid.kind == BLC_GTID_MYSQL && info->has_end_time && !self->has_statements &&
           self->options->rows != BLC_ROWS_SQL && !self->options->check_rows &&
           blc_spool_each(&transaction->events, count_mapped_rows, &rows_events, self->report) == BLC_OK &&
           rows_events > 0;
}

static blc_status take(blc_stage *stage, blc_transaction *transaction)
{
    blc_script *self = (blc_script *)stage;
    const blc_transaction_info *info = self->info = &transaction->info;
    bool empty = blc_spool_is_empty(&transaction->events), spilled = transaction->events.file_size > 0;
    bool keeps_gtid = self->options->keep_gtids && info->id.gtid.kind != BLC_GTID_NONE;
    if (BLC_UNLIKELY(self->options->checkpoint != NULL))
        BLC_TRY(blc_tracking_see(&self->tracking, transaction, &self->text, self->report));
    if (empty && !(keeps_gtid && info->id.gtid.kind == BLC_GTID_MYSQL))
        return BLC_OK;
    bool enclosed = info->enclosed || empty;
    /* One that ends in a statement, not an Xid, changes tables without transactions. A server that enforces
     * GTID consistency refuses that after a change to any other table. */
    bool merges = self->options->merge > 1 && enclosed && !info->rolled_back && !info->has_end_time &&
                  !info->defines && !spilled && info->folded == 0 && !self->tracking.may_leave_part;

    self->marks = spilled ? BLC_MARK_SPILLED : 0;
    self->needs_description = self->has_statements = self->after_atomic_create = false;
    self->explicit_defaults = -1;
    self->cascading = NULL;
    self->all_binlog = self->options->rows == BLC_ROWS_BINLOG;
    BLC_TRY(blc_spool_each(&transaction->events, inspect_event, self, self->report));
    bool joins = keeps_gtid && needs_one_statement(self, transaction);
    self->needs_description |= joins;
    BLC_TRY(open_transaction(self, transaction, merges, keeps_gtid));
    if (enclosed && self->merged == 0 && !(info->defines && starts_with_create(self, transaction))) {
        if (info->has_begin_time && !merges)
            blc_add_timestamp(&self->text, self->style, &self->stamp, info->begin);
        blc_script_add_begin(self);
    }
    if (BLC_UNLIKELY(self->parents.size > 0 || self->parents.failed)) {
        enter_row_settings(self, 0);
        blc_cascade_guard_write(&self->text, self->style, &self->parents);
    }
    BLC_TRY(joins ? blc_add_rows_as_one_binlog(&self->text, self->style, &transaction->events, self->report)
                  : blc_spool_each(&transaction->events, plan_event, self, self->report));
    close_transaction(self, enclosed, merges, keeps_gtid);
    if (!blc_pipeline_is_full(&self->pipeline)) /* its end goes with the start of the next */
        return BLC_OK;
    BLC_TRY(add_text(self));
    return blc_pipeline_submit(&self->pipeline);
}

/* A bare position counts in the first log that the user named. Its text has no name for it, and gives the
 * same script. */
static bool needs_name(const blc_log *log, blc_strings inputs)
{
    return log->name && !log->from_text && inputs.count > 0 && strcmp(log->path, inputs.items[0]) != 0;
}

/* Messages name the logs after the script's first, each as the log before it did. So no script depends on the
 * names of files, and text gives the same one. */
static blc_status mark(blc_stage *stage, const blc_event *event)
{
    blc_script *self = (blc_script *)stage;
    if (self->options->checkpoint)
        blc_tracking_mark(&self->tracking, event);
    if (event->kind == BLC_EVENT_ROTATE && !(event->flags & BLC_ARTIFICIAL) && !event->log->relay) {
        self->next_log.size = 0;
        blc_buffer_add(&self->next_log, event->data);
    } else if (event->kind == BLC_EVENT_LOG_START) {
        if (!self->options->checkpoint) /* those that share a place are of one log */
            commit_merged(self);
        const char *name = blc_buffer_text(&self->next_log);
        bool named = name[0] && self->started && !(self->options->allowed & BLC_ALLOW_GAPS);
        if (!named && (named = needs_name(event->log, self->options->inputs)))
            name = event->log->name;
        blc_release(self->named_log);
        self->named_log = named ? blc_log_new("", name) : NULL;
        self->next_log.failed |= named && !self->named_log;
        self->next_log.size = 0;
    }
    return blc_buffer_status(&self->next_log, self->report);
}

static blc_status flush(blc_stage *stage)
{
    blc_script *self = (blc_script *)stage;
    BLC_TRY(add_text(self));
    return blc_pipeline_drain(&self->pipeline);
}

static blc_status finish(blc_stage *stage, bool complete)
{
    blc_script *self = (blc_script *)stage;
    /* Only whole transactions were taken, and they stand whether or not the run is complete. */
    if (self->open) {
        self->text.size = self->text.failed ? 0 : self->text_start;
        self->text.failed = false;
        BLC_ADD(&self->text, "ROLLBACK");
        blc_add_send(&self->text, self->style);
    } else {
        commit_merged(self);
    }
    self->open = false;
    if (self->style == BLC_STYLE_PACKED)
        enter_style(self, BLC_STYLE_SQL);
    if (complete && self->options->checkpoint)
        blc_tracking_finish(&self->tracking, &self->text);
    return flush(stage);
}

static blc_status review(void *context, const blc_event *finding)
{
    blc_script *self = context;
    if (finding->kind == BLC_EVENT_STATEMENT)
        return self->unlogged_calls++ > 0
                   ? BLC_OK
                   : blc_tolerate(self->report, BLC_ALLOW_LOSSY, blc_event_place(finding),
                                  "this is the first statement that gets another value in a replay, from "
                                  "USER(), UUID() or the like");
    blc_table_note_binlog(finding, finding->table->memos[BLC_MEMO_OUTPUT],
                          "some hold a value that no SQL spells exactly; --format=json shows them",
                          self->report);
    return BLC_OK;
}

static void free_script(blc_stage *stage)
{
    blc_script *self = (blc_script *)stage;
    blc_pipeline_close(&self->pipeline);
    blc_buffer_free(&self->text);
    blc_buffer_free(&self->sql);
    blc_release(self->session);
    blc_release(self->named_log);
    blc_buffer_free(&self->next_log);
    blc_buffer_free(&self->parents);
    blc_release(self->tables);
    blc_threads_free(&self->threads);
    blc_names_free(&self->names);
    blc_load_files_free(&self->loads);
    blc_row_writer_free(&self->trial);
    free(self);
}

blc_status blc_script_new(blc_stage **stage, const blc_options *options, blc_writer writer,
                          blc_report *report)
{
    if (options->checkpoint)
        BLC_TRY(blc_tracking_check_option(options, report));
    blc_script *self = malloc(sizeof *self);
    if (!self)
        return blc_fail_memory(report);
    *self = (blc_script){
        .stage = {.take = take, .mark = mark, .flush = flush, .finish = finish, .free = free_script},
        .options = options,
        .report = report,
        .style = blc_style_of(options),
        .row_settings = BLC_NO_ROW_SETTINGS,
        .tracking = {.options = options},
        .threads = {.catalog = options->checkpoint && options->start_position ? options->catalog : NULL},
        .tables = blc_table_records_new(),
    };
    blc_status status = self->tables ? blc_pipeline_open(&self->pipeline, blc_script_renderer(review, self),
                                                         writer, options, report)
                                     : blc_fail_memory(report);
    if (status != BLC_OK) {
        free_script(&self->stage);
        return status;
    }
    *stage = options->rows == BLC_ROWS_SQL && !options->keeps_pace
                 ? blc_held_triggers_new(&self->stage, options, report)
                 : &self->stage;
    return *stage ? BLC_OK : blc_fail_memory(report);
}

/* Counts in the turn: splitting rows costs less than a batch would. */
#include "output/summary/summary.h"

#include <stdlib.h>

#include "base/utf8.h"
#include "event/rows.h"
#include "output/target.h"

const char blc_tally_names[BLC_TALLY_KINDS][10] = {"insert", "update", "delete", "statement"};

typedef struct counter {
    blc_stage stage;
    const blc_options *options;
    blc_writer writer;
    blc_report *report;
    blc_summary summary;

    blc_transaction_figures current;
    uint64_t event_bytes;   /* of the current transaction */
    uint64_t leading_bytes; /* of originals and load blocks, which count for the change that follows */
    blc_rows rows;
    blc_target target;
    blc_buffer text;
} counter;

/* NULL if memory ran out. */
static blc_table_figures *find_table(counter *self, blc_bytes database, blc_bytes name)
{
    blc_buffer *key = &self->text;
    key->size = 0;
    blc_buffer_add(key, database);
    blc_buffer_add_byte(key, '\0');
    blc_buffer_add(key, name);
    if (key->failed)
        return NULL;
    blc_table_figures *table;
    HASH_FIND(hh, self->summary.tables, key->data, key->size, table);
    if (table || !(table = blc_object_new(sizeof *table, NULL)))
        return table;
    if ((table->database = blc_object_copy(table, blc_buffer_bytes(key)))) {
        table->name = table->database + database.size + 1;
        table->counted_by = self;
        HASH_ADD_KEYPTR(hh, self->summary.tables, table->database, key->size, table);
        if (BLC_HASH_ADDED(table))
            return table;
    }
    blc_release(table);
    return NULL;
}

static blc_table_figures *figures_of(counter *self, blc_table *table)
{
    blc_table_figures *figures = table->memos[BLC_MEMO_OUTPUT];
    if (BLC_LIKELY(figures && figures->counted_by == self))
        return figures;
    blc_release(figures);
    figures = find_table(self, blc_bytes_of(table->database), blc_bytes_of(table->name));
    return table->memos[BLC_MEMO_OUTPUT] = blc_retain(figures);
}

static void tally(counter *self, blc_table_figures *table, size_t kind, uint64_t count, uint64_t bytes)
{
    blc_summary *summary = &self->summary;
    summary->tallies[kind].count += count;
    summary->tallies[kind].bytes += bytes;
    if (!table)
        return;
    table->tallies[kind].count += count;
    table->tallies[kind].bytes += bytes;
    table->bytes += bytes;
    table->transaction_bytes =
        bytes + (table->transaction == summary->transactions ? table->transaction_bytes : 0);
    table->transaction = summary->transactions;
    if (!self->current.table || table->transaction_bytes > self->current.table->transaction_bytes)
        self->current.table = table;
}

static uint64_t unchanged_bytes(const blc_rows *rows)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < rows->table->column_count; i++)
        if (rows->before[i].state == BLC_CELL_VALUE && blc_cells_equal(rows->before[i], rows->after[i]))
            bytes += rows->before[i].size + rows->table->columns[i].prefix_size;
    return 2 * bytes;
}

static blc_status count_rows(counter *self, const blc_event *event, uint64_t bytes)
{
    uint64_t count = 0, unchanged = 0;
    BLC_TRY(blc_rows_open(&self->rows, event, self->report));
    for (; blc_rows_remain(&self->rows); count++) {
        BLC_TRY(blc_rows_next(&self->rows, self->report));
        if (event->operation == BLC_OP_UPDATE)
            unchanged += unchanged_bytes(&self->rows);
    }
    if (!blc_event_lasts(event)) {
        self->summary.rolled_back_rows += count;
        return BLC_OK;
    }
    blc_table_figures *table = figures_of(self, event->table);
    if (!table)
        return blc_fail_memory(self->report);
    tally(self, table, event->operation, count, bytes);
    table->unchanged_bytes += unchanged;
    self->summary.unchanged_bytes += unchanged;
    self->current.rows += count;
    return BLC_OK;
}

static blc_status count_change(counter *self, const blc_event *event, uint64_t bytes)
{
    blc_target *target = &self->target;
    blc_table_figures *table = NULL;
    if (blc_target_first(target, event) &&
        !(table = find_table(self, blc_buffer_bytes(&target->database), blc_buffer_bytes(&target->table))))
        return blc_fail_memory(self->report);
    tally(self, table, BLC_TALLY_STATEMENT, 1, bytes);
    return blc_buffer_status(&target->table, self->report);
}

static blc_status count_definition(counter *self, const blc_event *event)
{
    blc_summary *summary = &self->summary;
    blc_bytes sql;
    if (!blc_transcode(&self->target.transcoder, event->session->dialect.charset, event->data,
                       &self->target.converted, &sql))
        sql = event->data;
    uint8_t start[BLC_SUMMARY_SQL_SIZE + 4]; /* more than fits, so that masking makes the cut */
    size_t size = 0, at = 0;
    for (; at < sql.size && size < sizeof start; at++) {
        bool blank = sql.data[at] == ' ' || (sql.data[at] >= '\t' && sql.data[at] <= '\r');
        if (!blank || (size > 0 && start[size - 1] != ' '))
            start[size++] = blank ? ' ' : sql.data[at];
    }
    self->text.size = 0;
    blc_buffer_add_masked(&self->text, (blc_bytes){start, size});

    blc_definition_figures *figures =
        &summary->definitions[summary->definition_count++ % BLC_SUMMARY_DEFINITIONS];
    blc_release(figures->log);
    figures->log = blc_retain(self->current.info.log);
    figures->position = self->current.info.position;
    figures->time = event->time.seconds;
    figures->cut =
        blc_utf8_mask(figures->sql, sizeof figures->sql, blc_buffer_bytes(&self->text)) < self->text.size;
    memcpy(figures->database, event->session->settings.database, sizeof figures->database);
    BLC_TRY(blc_buffer_status(&self->target.converted, self->report));
    return blc_buffer_status(&self->text, self->report);
}

static blc_status count_event(void *context, blc_event *event)
{
    counter *self = context;
    uint64_t bytes = self->leading_bytes + event->size;
    self->event_bytes += event->size;
    self->leading_bytes = 0;
    if (event->kind == BLC_EVENT_ROWS)
        return count_rows(self, event, bytes);
    if (event->kind != BLC_EVENT_STATEMENT) {
        self->leading_bytes = bytes;
        return BLC_OK;
    }
    if (blc_statement_is_control(event->statement))
        return BLC_OK;
    self->current.statements++;
    return blc_statement_changes_data(event->statement) ? count_change(self, event, bytes)
                                                        : count_definition(self, event);
}

static void count_server(blc_summary *summary, const blc_transaction_info *info)
{
    blc_server_figures *server = summary->servers, *end = server + summary->server_count;
    while (server < end && server->id != info->server_id)
        server++;
    if (server == summary->servers + BLC_SUMMARY_SOURCES) {
        summary->more_servers = true;
        return;
    }
    summary->server_count += server == end;
    server->id = info->server_id;
    server->transactions++;
    if (info->log->server_id == server->id && !info->log->relay)
        memcpy(server->version, info->log->server_version, sizeof server->version);
}

bool blc_gtids_share_source(const blc_gtid *a, const blc_gtid *b)
{
    if (a->kind != b->kind)
        return false;
    return a->kind == BLC_GTID_MARIADB
               ? a->domain == b->domain
               : memcmp(a->uuid, b->uuid, sizeof a->uuid) == 0 && strcmp(a->tag, b->tag) == 0;
}

static void count_gtid(blc_summary *summary, const blc_gtid *gtid)
{
    blc_gtid_figures *source = summary->gtids, *end = source + summary->gtid_count;
    while (source < end && !blc_gtids_share_source(&source->lowest, gtid))
        source++;
    if (source == summary->gtids + BLC_SUMMARY_SOURCES) {
        summary->more_gtids = true;
        return;
    }
    summary->gtid_count += source == end;
    if (source == end || gtid->number < source->lowest.number)
        source->lowest = *gtid;
    if (gtid->number >= source->highest.number)
        source->highest = *gtid;
    source->transactions++;
}

static void rank(blc_ranking *ranking, const blc_transaction_figures *figures, uint64_t score)
{
    size_t place = BLC_SUMMARY_RANKED - 1;
    if (BLC_LIKELY(score <= ranking->scores[place]))
        return;
    blc_release(ranking->places[place].info.log);
    for (; place > 0 && score > ranking->scores[place - 1]; place--) {
        ranking->places[place] = ranking->places[place - 1];
        ranking->scores[place] = ranking->scores[place - 1];
    }
    ranking->places[place] = *figures;
    ranking->scores[place] = score;
    blc_retain(figures->info.log);
}

static void count_transaction(blc_summary *summary, const blc_transaction_figures *figures)
{
    const blc_transaction_info *info = &figures->info;
    if (summary->last_log != info->log) {
        if (summary->log_count++ == 0)
            summary->first_log = blc_retain(info->log);
        blc_release(summary->last_log);
        summary->last_log = blc_retain(info->log);
    }
    if (info->last_time != 0) {
        if (summary->last_time == 0 || info->first_time < summary->first_time)
            summary->first_time = info->first_time;
        if (info->last_time > summary->last_time)
            summary->last_time = info->last_time;
        blc_activity_add(&summary->activity, info->last_time, (blc_bucket){1, figures->rows, figures->bytes});
    }
    summary->bytes += figures->bytes;
    count_server(summary, info);
    if (info->id.gtid.kind != BLC_GTID_NONE)
        count_gtid(summary, &info->id.gtid);
    rank(&summary->largest, figures, figures->bytes);
    rank(&summary->longest, figures, blc_figures_seconds(figures));
}

/* Makes `log` the last of the list. */
static blc_status enter_log(counter *self, blc_log *log)
{
    blc_summary *summary = &self->summary;
    if (BLC_LIKELY(summary->read_log_count > 0 && summary->logs[summary->read_log_count - 1].log == log))
        return BLC_OK;
    if (!BLC_ARRAY_GROW(summary->logs, summary->read_log_count, summary->log_capacity))
        return blc_fail_memory(self->report);
    summary->logs[summary->read_log_count++] = (blc_log_figures){.log = blc_retain(log)};
    return BLC_OK;
}

static blc_status mark(blc_stage *stage, const blc_event *event)
{
    return event->kind == BLC_EVENT_LOG_END ? enter_log((counter *)stage, event->log) : BLC_OK;
}

static void count_in_log(blc_log_figures *log, const blc_transaction_figures *figures)
{
    const blc_transaction_info *info = &figures->info;
    log->transactions++;
    log->bytes += figures->bytes;
    if (info->commit_time != 0 && (log->first_time == 0 || info->commit_time < log->first_time))
        log->first_time = info->commit_time;
    if (info->commit_time > log->last_time)
        log->last_time = info->commit_time;
    if (info->id.gtid.kind == BLC_GTID_NONE)
        return;
    if (log->first_gtid.kind == BLC_GTID_NONE)
        log->first_gtid = info->id.gtid;
    log->last_gtid = info->id.gtid;
}

static blc_status take(blc_stage *stage, blc_transaction *transaction)
{
    counter *self = (counter *)stage;
    if (blc_spool_is_empty(&transaction->events))
        return BLC_OK;
    self->summary.transactions++;
    self->current = (blc_transaction_figures){.info = transaction->info, .bytes = transaction->info.size};
    self->event_bytes = self->leading_bytes = 0;
    BLC_TRY(blc_spool_each(&transaction->events, count_event, self, self->report));
    if (transaction->info.xa) /* its size is that of the XA COMMIT alone */
        self->current.bytes += self->event_bytes;
    count_transaction(&self->summary, &self->current);
    BLC_TRY(enter_log(self, transaction->info.log));
    count_in_log(&self->summary.logs[self->summary.read_log_count - 1], &self->current);
    return BLC_OK;
}

static int compare_bytes(const blc_table_figures *a, const blc_table_figures *b)
{
    return (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

static blc_status finish(blc_stage *stage, bool complete)
{
    counter *self = (counter *)stage;
    if (!complete) /* figures for a part of the input would pass for those of the whole */
        return BLC_OK;
    HASH_SORT(self->summary.tables, compare_bytes);
    self->text.size = 0;
    if (self->options->format == BLC_FORMAT_SUMMARY_JSON)
        blc_summary_add_json(&self->text, &self->summary);
    else
        blc_summary_add_screen(&self->text, &self->summary, self->options->colour);
    BLC_TRY(blc_buffer_status(&self->text, self->report));
    return self->writer.write(self->writer.context, blc_buffer_bytes(&self->text), self->report);
}

static void release_table(blc_table_figures *table)
{
    table->counted_by = NULL;
    blc_release(table);
}

static void free_counter(blc_stage *stage)
{
    counter *self = (counter *)stage;
    blc_summary *summary = &self->summary;
    BLC_HASH_FREE(summary->tables, release_table);
    for (size_t i = 0; i < BLC_SUMMARY_RANKED; i++) {
        blc_release(summary->largest.places[i].info.log);
        blc_release(summary->longest.places[i].info.log);
    }
    for (size_t i = 0; i < BLC_SUMMARY_DEFINITIONS; i++)
        blc_release(summary->definitions[i].log);
    for (size_t i = 0; i < summary->read_log_count; i++)
        blc_release(summary->logs[i].log);
    free(summary->logs);
    blc_release(summary->first_log);
    blc_release(summary->last_log);
    blc_rows_free(&self->rows);
    blc_target_free(&self->target);
    blc_buffer_free(&self->text);
    free(self);
}

blc_status blc_summary_new(blc_stage **stage, const blc_options *options, blc_writer writer,
                           blc_report *report)
{
    counter *self = calloc(1, sizeof *self);
    if (!self)
        return blc_fail_memory(report);
    self->stage = (blc_stage){.take = take, .mark = mark, .finish = finish, .free = free_counter};
    self->options = options;
    self->writer = writer;
    self->report = report;
    *stage = &self->stage;
    return BLC_OK;
}

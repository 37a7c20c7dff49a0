#include "output/readable/list.h"

#include <stdlib.h>

#include "base/number.h"
#include "output/format_stage.h"
#include "output/readable/values.h"
#include "output/readable/words.h"

enum { SHOWN_SQL = 160, FIRST_MERGE = 64 };

typedef struct table_rows {
    const blc_table *table;
    blc_operation operation;
    uint64_t count;
} table_rows;

/* Gathers one transaction. All zero is ready. */
typedef struct list_line {
    blc_report *report;
    table_rows *counts;
    size_t count, capacity, merged_count;
    uint64_t statements;
    /* The start of the statement whose rows are being counted, and of the one with the most so far. */
    blc_buffer current_sql, shown_sql;
    uint64_t current_rows, shown_rows;
    blc_rows rows;
    blc_plain_value text;
} list_line;

static int compare_counts(const void *first, const void *second)
{
    const table_rows *a = first, *b = second;
    int order = a->table == b->table ? 0 : strcmp(a->table->database, b->table->database);
    if (order == 0 && a->table != b->table)
        order = strcmp(a->table->name, b->table->name);
    return order != 0 ? order : (int)a->operation - (int)b->operation;
}

/* Leaves one count for each table and operation, in order of name. */
static void merge_counts(list_line *line)
{
    if (line->count < 2)
        return;
    qsort(line->counts, line->count, sizeof *line->counts, compare_counts);
    size_t last = 0;
    for (size_t i = 1; i < line->count; i++) {
        if (compare_counts(&line->counts[last], &line->counts[i]) == 0)
            line->counts[last].count += line->counts[i].count;
        else
            line->counts[++last] = line->counts[i];
    }
    line->count = line->merged_count = last + 1;
}

static void end_statement(list_line *line)
{
    if (line->current_sql.size > 0 && (line->shown_sql.size == 0 || line->current_rows > line->shown_rows)) {
        blc_buffer spare = line->shown_sql;
        line->shown_sql = line->current_sql;
        line->shown_rows = line->current_rows;
        line->current_sql = spare;
    }
    line->current_sql.size = line->current_rows = 0;
}

static blc_status count_rows(list_line *line, const blc_event *event)
{
    uint64_t count = 0;
    BLC_TRY(blc_rows_open(&line->rows, event, line->report));
    for (; blc_rows_remain(&line->rows); count++)
        BLC_TRY(blc_rows_next(&line->rows, line->report));
    if (BLC_UNLIKELY(line->count >= 2 * line->merged_count + FIRST_MERGE))
        merge_counts(line);
    if (!BLC_ARRAY_GROW(line->counts, line->count, line->capacity))
        return blc_fail_memory(line->report);
    line->counts[line->count++] = (table_rows){event->table, event->operation, count};
    line->current_rows += count;
    return BLC_OK;
}

static blc_status gather(void *context, blc_event *event)
{
    list_line *line = context;
    if (event->kind == BLC_EVENT_ROWS) {
        if (blc_event_lasts(event))
            BLC_TRY(count_rows(line, event));
        if (event->flags & BLC_ENDS_STATEMENT)
            end_statement(line);
        return BLC_OK;
    }
    bool logged = event->kind == BLC_EVENT_STATEMENT;
    if (logged ? blc_statement_is_control(event->statement) : event->kind != BLC_EVENT_ORIGINAL)
        return BLC_OK;
    end_statement(line);
    line->statements += logged;
    if (!logged || line->shown_sql.size == 0) {
        blc_plain_value_read_sql(&line->text, event);
        blc_add_statement_start(&line->current_sql, line->text.bytes, SHOWN_SQL);
    }
    if (logged)
        end_statement(line);
    return blc_buffer_status(&line->current_sql, line->report);
}

static void add_counts(const list_line *line, blc_buffer *out)
{
    uint64_t total = 0;
    for (size_t i = 0; i < line->count; i++)
        total += line->counts[i].count;
    blc_buffer_add_unsigned(out, total);
    for (size_t i = 0; i < line->count; i++) {
        blc_buffer_add(out, i == 0 ? BLC_LITERAL("\t") : BLC_LITERAL(", "));
        blc_buffer_add(out, blc_operation_word(line->counts[i].operation));
        BLC_ADD(out, " ");
        blc_add_table_name(out, line->counts[i].table);
        BLC_ADD(out, " ");
        blc_buffer_add_unsigned(out, line->counts[i].count);
    }
    if (line->statements > 0) {
        blc_buffer_add(out, line->count == 0 ? BLC_LITERAL("\tstatement ") : BLC_LITERAL(", statement "));
        blc_buffer_add_unsigned(out, line->statements);
    } else if (line->count == 0) {
        BLC_ADD(out, "\trolled back");
    }
}

/* Appends the line, and makes ready for the next. */
static void end_line(list_line *line, blc_buffer *out, const blc_transaction_info *info)
{
    end_statement(line);
    merge_counts(line);
    blc_add_transaction_name(out, info, '\t');
    BLC_ADD(out, "\t");
    add_counts(line, out);
    BLC_ADD(out, "\t");
    blc_buffer_add(out, line->shown_sql.size > 0 ? blc_buffer_bytes(&line->shown_sql) : BLC_LITERAL("-"));
    BLC_ADD(out, "\n");
    out->failed |= line->shown_sql.failed;
    line->count = line->merged_count = line->statements = line->shown_sql.size = 0;
}

static void free_line(void *scratch)
{
    list_line *line = scratch;
    free(line->counts);
    blc_buffer_free(&line->current_sql);
    blc_buffer_free(&line->shown_sql);
    blc_rows_free(&line->rows);
    blc_plain_value_free(&line->text);
}

/* In a batch, a BLC_EVENT_TRANSACTION follows the events that it ends. */
static blc_status render(const blc_options *options, void *scratch, blc_batch *batch, blc_report *report)
{
    list_line *line = scratch;
    (void)options;
    line->report = report;
    size_t offset = 0;
    for (blc_event *event; (event = blc_records_next(&batch->events.records, &offset));) {
        blc_status status = BLC_OK;
        if (event->kind == BLC_EVENT_TRANSACTION)
            end_line(line, &batch->out, (const void *)event->data.data);
        else if (event->kind == BLC_EVENT_TEXT)
            blc_buffer_add(&batch->out, event->data);
        else if (BLC_UNLIKELY((status = gather(line, event)) != BLC_OK))
            return blc_locate(report, status, blc_event_place(event));
    }
    return BLC_OK;
}

typedef struct lister {
    blc_format_stage format;
    list_line line; /* for a transaction that is too large for one batch */
    blc_buffer text;
} lister;

static blc_status pass_on(void *context, blc_event *event)
{
    blc_pipeline *pipeline = context;
    return blc_pipeline_add(pipeline, event) ? BLC_OK : blc_fail_memory(pipeline->report);
}

static blc_status take(blc_stage *stage, blc_transaction *transaction)
{
    lister *self = (lister *)stage;
    blc_pipeline *pipeline = &self->format.pipeline;
    if (blc_spool_is_empty(&transaction->events))
        return BLC_OK;
    if (BLC_LIKELY(transaction->events.file_size == 0)) {
        BLC_TRY(blc_spool_each(&transaction->events, pass_on, pipeline, pipeline->report));
        BLC_TRY(blc_format_stage_add_info(&self->format, &transaction->info));
    } else {
        self->line.report = pipeline->report;
        self->text.size = 0;
        BLC_TRY(blc_spool_each(&transaction->events, gather, &self->line, pipeline->report));
        end_line(&self->line, &self->text, &transaction->info);
        BLC_TRY(blc_buffer_status(&self->text, pipeline->report));
        BLC_TRY(
            pass_on(pipeline, &(blc_event){.kind = BLC_EVENT_TEXT, .data = blc_buffer_bytes(&self->text)}));
    }
    return blc_pipeline_is_full(pipeline) ? blc_pipeline_submit(pipeline) : BLC_OK;
}

static void free_lister(blc_stage *stage)
{
    lister *self = (lister *)stage;
    free_line(&self->line);
    blc_buffer_free(&self->text);
    blc_format_stage_free(stage);
}

blc_status blc_list_format_new(blc_stage **stage, const blc_options *options, blc_writer writer,
                               blc_report *report)
{
    blc_renderer renderer = {.render = render, .scratch_size = sizeof(list_line), .free_scratch = free_line};
    BLC_TRY(blc_format_stage_new(stage, sizeof(lister), renderer, writer, options, report));
    (*stage)->take = take;
    (*stage)->free = free_lister;
    return BLC_OK;
}

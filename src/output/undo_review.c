#include "output/undo_review.h"

#include "output/statement.h"
#include "value/json.h"

/* Each is told once for a table. */
typedef enum topic {
    TOPIC_NAMES,
    TOPIC_VERSIONING,
    TOPIC_PARTIAL,
    TOPIC_UNSPELT,
    TOPIC_NO_MAP,
    TOPIC_CASCADE,
    TOPIC_SEQUENCE,
    TOPIC_BINLOG,
    TOPIC_NO_TRANSACTIONS,
    TOPIC_FILTERED_CHILDREN,
} topic;

static bool is_any(blc_token token, const char *const *words)
{
    while (*words && !blc_token_is(token, *words))
        words++;
    return *words != NULL;
}

#define IS_ANY(token, ...) is_any(token, (const char *const[]){__VA_ARGS__, NULL})

blc_status blc_undo_review_statement(blc_undo_review *self, const blc_event *statement)
{
    blc_statement_kind kind = statement->statement;
    blc_place place = blc_event_place(statement);
    if (blc_statement_is_control(kind))
        return BLC_OK;
    if (blc_statement_changes_data(kind))
        return blc_tolerate(self->report, BLC_ALLOW_INCOMPLETE_UNDO, place,
                            "cannot undo '%.*s': it is logged as a statement, without the old rows; restore "
                            "them from a dump, or narrow the selection",
                            BLC_SHOW(statement->data));

    blc_tokenizer tokenizer = blc_statement_open(statement->data, statement->session->dialect);
    blc_token verb = blc_sql_next(&tokenizer);
    if (blc_sql_accept(&tokenizer, "OR"))
        (void)blc_sql_accept(&tokenizer, "REPLACE");
    blc_token object = blc_sql_next(&tokenizer);
    if (IS_ANY(verb, "FLUSH", "ANALYZE", "OPTIMIZE") || IS_ANY(object, "TEMPORARY"))
        return BLC_OK;
    if (kind == BLC_SQL_OTHER || kind == BLC_SQL_CREATE_DATABASE || kind == BLC_SQL_ALTER_DATABASE ||
        IS_ANY(object, "USER", "ROLE")) {
        /* Its first words only, since a password may follow. */
        blc_note(self->report, place, "the undo is of rows, and leaves '%.*s %.*s ...' in force",
                 BLC_SHOW(verb.text), object.kind == BLC_TOKEN_WORD ? (int)object.text.size : 0,
                 (const char *)object.text.data);
        return BLC_OK;
    }
    return blc_tolerate(self->report, BLC_ALLOW_INCOMPLETE_UNDO, place,
                        "cannot undo '%.*s': the log does not hold what DDL replaces; restore it from a "
                        "dump, or leave it out with --table or a narrower range",
                        BLC_SHOW(statement->data));
}

static blc_table_plan *plan_of(const blc_event *rows)
{
    return rows->table->memos[BLC_MEMO_OUTPUT];
}

static bool is_news(const blc_event *rows, topic which)
{
    blc_undo_table *record = plan_of(rows)->undo;
    bool news = !(record->told >> which & 1);
    record->told |= 1U << which;
    return news;
}

static void note(blc_undo_review *self, const blc_event *rows, topic which, const char *text,
                 const char *more)
{
    if (is_news(rows, which))
        blc_note(self->report, blc_event_place(rows), "%s.%s %s%s", rows->table->database, rows->table->name,
                 text, more);
}

static blc_status refuse(blc_undo_review *self, const blc_event *rows, topic which, const char *cause,
                         const char *more)
{
    if (!is_news(rows, which))
        return BLC_OK;
    return blc_tolerate(self->report, BLC_ALLOW_INCOMPLETE_UNDO, blc_event_place(rows),
                        "cannot undo changes to %s.%s: %s%s", rows->table->database, rows->table->name, cause,
                        more);
}

static bool lacks_columns(const blc_rows *rows)
{
    for (size_t i = 0; !rows->full && i < rows->table->column_count; i++)
        if (blc_column_is_assignable(&rows->table->columns[i]) &&
            !(blc_bit(rows->shapes[0].present, i) && blc_bit(rows->shapes[1].present, i)))
            return true;
    return false;
}

/* Appends the current after image with whole documents in the place of diffs. */
static blc_status add_whole_image(blc_undo_review *self, const blc_rows *rows)
{
    blc_buffer *out = &self->whole;
    size_t nulls = out->size, nulls_size = (rows->shapes[1].count + 7) / 8;
    if (!blc_buffer_reserve(out, nulls_size))
        return blc_fail_memory(self->report);
    memset(out->data + nulls, 0, nulls_size);
    out->size += nulls_size;
    for (size_t i = 0, seen = 0; i < rows->table->column_count;
         seen += rows->after[i++].state != BLC_CELL_ABSENT) {
        blc_cell_state state = rows->after[i].state;
        blc_bytes value = blc_cell_bytes(rows->after[i]);
        if (state == BLC_CELL_NULL)
            ((uint8_t *)out->data)[nulls + seen / 8] |= (uint8_t)(1 << seen % 8);
        if (state == BLC_CELL_JSON_DIFFS) {
            self->scratch.size = 0;
            BLC_TRY(
                blc_json_apply_diffs(&self->scratch, blc_cell_bytes(rows->before[i]), value, self->report));
            BLC_TRY(blc_buffer_status(&self->scratch, self->report));
            value = blc_buffer_bytes(&self->scratch);
        }
        if (state >= BLC_CELL_VALUE) {
            blc_buffer_add_le(out, value.size, rows->table->columns[i].prefix_size);
            blc_buffer_add(out, value);
        }
    }
    return blc_buffer_status(out, self->report);
}

static blc_status apply_json_diffs(blc_undo_review *self, blc_event *event)
{
    blc_rows *rows = &self->trial.values.rows;
    self->whole.size = 0;
    blc_buffer_add(&self->whole, rows->bitmaps);
    while (blc_rows_remain(rows)) {
        BLC_TRY(blc_rows_next(rows, self->report));
        blc_buffer_add(&self->whole, rows->raw_before);
        BLC_TRY(add_whole_image(self, rows));
    }
    event->data = blc_buffer_bytes(&self->whole);
    event->flags &= (uint8_t)~BLC_PARTIAL_JSON;
    return blc_rows_open(rows, event, self->report);
}

typedef struct findings {
    bool unspelt;                  /* some value has no SQL */
    const blc_reference *cascaded; /* a foreign key that may have changed other rows */
} findings;

static void find_cascade(const blc_rows *rows, findings *found)
{
    for (size_t i = 0; !found->cascaded && i < rows->table->reference_count; i++) {
        const blc_reference *reference = &rows->table->references[i];
        if (rows->after ? reference->on_update != BLC_ON_RESTRICT && blc_reference_is_moved(reference, rows)
                        : reference->on_delete != BLC_ON_RESTRICT)
            found->cascaded = reference;
    }
}

/* Reads every row, so that no fault waits until output has begun. */
static blc_status read_rows(blc_undo_review *self, const blc_event *event, findings *found)
{
    blc_row_writer *values = &self->trial.values;
    const blc_rows *rows = &values->rows;
    bool *updated = values->plan->undo->updated;
    bool keys_act = !(event->flags & BLC_NO_FOREIGN_KEY_CHECKS);
    while (blc_rows_remain(rows)) {
        BLC_TRY(blc_rows_next(&values->rows, self->report));
        blc_status status = blc_try_row(values);
        if (status != BLC_OK && !values->unspelt)
            return status;
        found->unspelt |= values->unspelt;
        values->unspelt = false;
        if (keys_act && rows->before)
            find_cascade(rows, found);
        for (size_t i = 0; keys_act && rows->before && rows->after && i < rows->table->column_count; i++)
            updated[i] = updated[i] || !blc_cells_equal(rows->before[i], rows->after[i]);
    }
    return BLC_OK;
}

static bool has_filters(const blc_options *options)
{
    return options->tables.count || options->exclude_tables.count || options->databases.count ||
           options->wheres.count || options->operations;
}

static blc_status review_cascades(blc_undo_review *self, blc_event *event, const blc_reference *cascaded)
{
    bool logged = event->flags & BLC_CASCADES_LOGGED;
    bool may_lose_children =
        event->operation == BLC_OP_DELETE && !logged && !(event->flags & BLC_NO_FOREIGN_KEY_CHECKS);
    if ((may_lose_children && !(self->report->allowed & BLC_ALLOW_INCOMPLETE_UNDO)) ||
        (event->operation == BLC_OP_INSERT && !(event->flags & BLC_NO_FOREIGN_KEY_CHECKS)))
        plan_of(event)->undo->deletes_matter = true;

    if (!cascaded && may_lose_children && event->flags & BLC_CASCADES_HINTED &&
        event->table->origin == BLC_NAMES_FROM_METADATA)
        return refuse(
            self, event, TOPIC_CASCADE,
            "its DELETE opened other tables, so it may have cascaded to rows that the log does not hold; ",
            "--schema tells whether it did");
    if (!cascaded)
        return BLC_OK;
    if (logged) {
        if (event->operation == BLC_OP_UPDATE) {
            event->marks |= BLC_UNDO_LEAVES_CHILDREN;
            event->flags |= BLC_NO_FOREIGN_KEY_CHECKS;
        }
        if (has_filters(self->options))
            note(self, event, TOPIC_FILTERED_CHILDREN,
                 "has cascades, which are undone only if the filters also select the rows of ",
                 cascaded->table);
        return BLC_OK;
    }
    return refuse(self, event, TOPIC_CASCADE,
                  "a foreign key may have cascaded, and the log does not hold the rows that it changed; "
                  "restore from a dump those of the table ",
                  cascaded->table);
}

/* Whether the undo of the event needs no value that SQL cannot spell. */
static blc_status try_undo(blc_undo_review *self, const blc_event *event, bool *spelt)
{
    self->scratch.size = 0;
    blc_status status = blc_undo_add_rows(&self->trial, event, &self->scratch, BLC_STYLE_SQL, self->report);
    *spelt = status == BLC_OK;
    return self->trial.values.unspelt ? BLC_OK : status;
}

static blc_status choose_form(blc_undo_review *self, blc_event *event, bool unspelt, bool *kept)
{
    const blc_table_plan *plan = plan_of(event);
    const char *obstacle = plan->obstacles[blc_inverse_of(event->operation)];
    bool spelt = true;
    if (!obstacle && self->options->rows != BLC_ROWS_BINLOG) {
        if (BLC_UNLIKELY(unspelt))
            BLC_TRY(try_undo(self, event, &spelt));
        if (BLC_LIKELY(spelt)) {
            *kept = plan->undo->uses_sql = true;
            return BLC_OK;
        }
        obstacle = "some hold a value that no SQL spells exactly";
    }
    if (self->options->rows == BLC_ROWS_SQL)
        return blc_fail(self->report, BLC_REFUSED, "the undo of rows of %s.%s has no exact SQL: %s",
                        event->table->database, event->table->name, obstacle);
    if (event->table->map.size == 0)
        return refuse(self, event, TOPIC_NO_MAP, "they need BINLOG statements, ",
                      "which only the binary log or text with base64 can give");
    event->marks |= BLC_UNDO_BINLOG;
    if (unspelt)
        BLC_TRY(try_undo(self, event, &spelt));
    if (!spelt)
        return refuse(self, event, TOPIC_UNSPELT,
                      "a row holds a value that no SQL spells, so it cannot be checked; ",
                      "--format=json shows it");
    if (obstacle)
        note(
            self, event, TOPIC_BINLOG,
            "is restored by BINLOG statements, and any later change to such a row is a conflict: ", obstacle);
    *kept = plan->undo->uses_binlog = true;
    return BLC_OK;
}

static blc_status refuse_nameless(blc_undo_review *self, const blc_event *event)
{
    const blc_table *table = event->table;
    if (table->origin != BLC_NAMES_UNKNOWN)
        return refuse(self, event, TOPIC_NAMES, "a client would misread one of its names; ",
                      "--format=json shows its rows");
    return refuse(self, event, TOPIC_NAMES,
                  table->why_unknown ? table->why_unknown : "its column names are not in the input",
                  "; give --schema a dump that has the table as it was then");
}

static bool children_can_be_named(const blc_table *table)
{
    for (size_t i = 0; i < table->reference_count; i++) {
        const blc_reference *reference = &table->references[i];
        bool survive = blc_name_survives(reference->database) && blc_name_survives(reference->table);
        for (size_t j = 0; survive && j < reference->column_count; j++)
            survive = blc_name_survives(reference->child_columns[j]);
        if (!survive)
            return false;
    }
    return true;
}

blc_status blc_undo_review_rows(blc_undo_review *self, blc_event *event, bool *kept)
{
    const blc_table *table = event->table;
    *kept = false;
    if (!blc_undo_table_of(&self->tables, event->table))
        return blc_fail_memory(self->report);
    if (table->sequence) {
        note(self, event, TOPIC_SEQUENCE, "is a sequence, ", "and is not set back");
        return BLC_OK;
    }
    if (!plan_of(event)->has_names || (!plan_of(event)->undo->uses_sql && !children_can_be_named(table)))
        return refuse_nameless(self, event);
    if (table->versioned)
        return refuse(self, event, TOPIC_VERSIONING, "it is system-versioned; ",
                      "SELECT .. FOR SYSTEM_TIME gives its old rows");

    self->scratch.size = 0;
    BLC_TRY(blc_row_writer_open(&self->trial.values, event, &self->scratch, self->report));
    if (lacks_columns(&self->trial.values.rows))
        return refuse(self, event, TOPIC_PARTIAL, "its row images are partial; ",
                      "an undo needs a log written with binlog_row_image=FULL");
    if (event->flags & BLC_PARTIAL_JSON)
        BLC_TRY(apply_json_diffs(self, event));
    findings found = {0};
    BLC_TRY(read_rows(self, event, &found));
    BLC_TRY(review_cascades(self, event, found.cascaded));
    event->flags &= (uint8_t)~BLC_NO_UNIQUE_CHECKS; /* other rows may have come since */
    BLC_TRY(choose_form(self, event, found.unspelt, kept));
    if (*kept && table->non_transactional)
        note(self, event, TOPIC_NO_TRANSACTIONS,
             "has no transactions: its rows are restored after the COMMIT, ",
             "and a conflict among them leaves that part half done");
    return BLC_OK;
}

void blc_undo_review_free(blc_undo_review *self)
{
    blc_undo_tables_free(&self->tables);
    blc_undo_writer_free(&self->trial);
    blc_buffer_free(&self->scratch);
    blc_buffer_free(&self->whole);
}

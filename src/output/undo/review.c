#include "output/undo/review.h"

#include "output/script/checks.h"
#include "output/script/statement.h"
#include "schema/catalog/reach.h"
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
    TOPIC_TRIGGER,
    TOPIC_NO_TRANSACTIONS,
    TOPIC_FILTERED_CHILDREN,
} topic;

blc_status blc_undo_review_statement(blc_undo_review *self, const blc_event *statement)
{
    blc_statement_kind kind = statement->statement;
    blc_place place = blc_event_place(statement);
    if (blc_statement_is_control(kind))
        return BLC_OK;
    if (blc_statement_changes_data(kind))
        return blc_tolerate(
            self->report, BLC_ALLOW_INCOMPLETE_UNDO, place,
            "cannot undo '%.*s': it is logged as a statement, without the old rows; restore "
            "them with --from-dump and --stop-position, or leave it out with --exclude-transaction",
            BLC_SHOW(statement->data));

    blc_tokenizer tokenizer = blc_statement_open(statement->data, statement->session->dialect);
    blc_token verb = blc_sql_next(&tokenizer);
    blc_head head = blc_head_read(verb, &tokenizer);
    blc_token object = head.object == BLC_OF_OTHER ? blc_sql_next(&tokenizer) : head.object_word;
    if (BLC_TOKEN_IS_ANY(verb, "FLUSH", "ANALYZE", "OPTIMIZE") || head.temporary)
        return BLC_OK;
    if (kind == BLC_SQL_OTHER || kind == BLC_SQL_CREATE_DATABASE || kind == BLC_SQL_ALTER_DATABASE ||
        head.object == BLC_OF_ACCOUNT) {
        /* Its first words only, since a password may follow. */
        blc_note(self->report, place, "the undo is of rows, and leaves '%.*s %.*s ...' in force",
                 BLC_SHOW(verb.text), object.kind == BLC_TOKEN_WORD ? (int)object.text.size : 0,
                 (const char *)object.text.data);
        return BLC_OK;
    }
    return blc_tolerate(self->report, BLC_ALLOW_INCOMPLETE_UNDO, place,
                        "cannot undo '%.*s': the log does not hold what DDL replaces; restore it from a "
                        "dump, or leave it out with --exclude-transaction, --table or a narrower range",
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
            self->document.size = 0;
            BLC_TRY(
                blc_json_apply_diffs(&self->document, blc_cell_bytes(rows->before[i]), value, self->report));
            BLC_TRY(blc_buffer_status(&self->document, self->report));
            value = blc_buffer_bytes(&self->document);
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
    blc_rows *rows = &self->rows;
    self->whole.size = 0;
    blc_buffer_add(&self->whole, rows->bitmaps);
    while (blc_rows_remain(rows)) {
        BLC_TRY(blc_rows_next(rows, self->report));
        blc_buffer_add(&self->whole, rows->raw_before);
        BLC_TRY(add_whole_image(self, rows));
    }
    event->data = blc_buffer_bytes(&self->whole);
    event->flags &= (uint8_t)~BLC_PARTIAL_JSON;
    return BLC_OK;
}

/* Finds a foreign key through which the event may have changed other rows. */
static blc_status find_cascade(blc_undo_review *self, const blc_event *event, const blc_reference **cascaded)
{
    if (event->operation == BLC_OP_INSERT || event->flags & BLC_NO_FOREIGN_KEY_CHECKS)
        return BLC_OK;
    for (size_t i = 0; !*cascaded && i < event->table->reference_count; i++) {
        const blc_reference *reference = &event->table->references[i];
        if (event->operation == BLC_OP_DELETE) {
            *cascaded = reference->on_delete == BLC_ON_RESTRICT ? NULL : reference;
        } else if (reference->on_update != BLC_ON_RESTRICT) {
            BLC_TRY(blc_rows_open(&self->rows, event, self->report));
            while (!*cascaded && blc_rows_remain(&self->rows)) {
                BLC_TRY(blc_rows_next(&self->rows, self->report));
                *cascaded = blc_reference_is_moved(reference, &self->rows) ? reference : NULL;
            }
        }
    }
    return BLC_OK;
}

static bool has_filters(const blc_options *options)
{
    return options->tables.count || options->exclude_tables.count || options->databases.count ||
           options->wheres.count || options->operations;
}

/* For a message. It is "" if the table has had that message. */
static const char *list_children(blc_undo_review *self, const blc_event *event, topic which)
{
    self->children.size = 0;
    if (!(plan_of(event)->undo->told >> which & 1))
        (void)blc_catalog_list_cascades(self->options->catalog, event->table, event->operation, NULL, NULL,
                                        &self->children);
    return blc_buffer_text(&self->children);
}

static blc_status review_cascades(blc_undo_review *self, blc_event *event)
{
    const blc_reference *cascaded = NULL;
    BLC_TRY(find_cascade(self, event, &cascaded));
    bool logged = event->flags & BLC_CASCADES_LOGGED, keys_act = !(event->flags & BLC_NO_FOREIGN_KEY_CHECKS);
    bool may_lose_children = keys_act && event->operation == BLC_OP_DELETE && !logged;
    if ((keys_act && event->operation == BLC_OP_INSERT) ||
        (may_lose_children && !(self->report->allowed & BLC_ALLOW_INCOMPLETE_UNDO)))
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
                 list_children(self, event, TOPIC_FILTERED_CHILDREN));
        return BLC_OK;
    }
    return refuse(self, event, TOPIC_CASCADE,
                  "a foreign key may have cascaded, and the log does not hold the rows that it changed; "
                  "restore from a dump those of ",
                  list_children(self, event, TOPIC_CASCADE));
}

/* A server reads the events of those before it, so the latest one's description serves all. */
static blc_status describe_with(blc_undo_review *self, blc_log *log)
{
    const blc_log *known = self->described;
    if (known && known->mariadb != log->mariadb)
        return blc_fail(
            self->report, BLC_REFUSED,
            "one undo cannot hold BINLOG statements of both MySQL and MariaDB; undo their logs apart");
    if (!known || (known != log && strverscmp(known->server_version, log->server_version) < 0)) {
        blc_release(self->described);
        self->described = blc_retain(log);
    }
    return BLC_OK;
}

/* `obstacle` is NULL if BINLOG is asked for. */
static blc_status review_binlog(blc_undo_review *self, const blc_event *event, const char *obstacle,
                                bool *kept)
{
    if (self->options->rows == BLC_ROWS_SQL)
        return blc_fail_at(self->report, BLC_REFUSED, blc_event_place(event),
                           "the undo of rows of %s.%s has no exact SQL: %s", event->table->database,
                           event->table->name, obstacle);
    if (event->table->map.size == 0)
        return refuse(self, event, TOPIC_NO_MAP, "they need BINLOG statements, ",
                      "which only the binary log or text with base64 can give");
    if (event->marks & BLC_UNDO_UNSPELT)
        return refuse(self, event, TOPIC_UNSPELT,
                      "a row holds a value that no SQL spells, so it cannot be checked; ",
                      "--format=json shows it");
    if (event->table->zone_dependent && blc_log_recomputes_stored_columns(event->log) &&
        event->operation != BLC_OP_INSERT)
        return refuse(self, event, TOPIC_UNSPELT,
                      "a stored column reads a TIMESTAMP, and this server would compute it anew ",
                      "in a time zone that the log does not hold; --format=json shows the old rows");
    if (obstacle)
        note(
            self, event, TOPIC_BINLOG,
            "is restored by BINLOG statements, and any later change to such a row is a conflict: ", obstacle);
    *kept = plan_of(event)->undo->uses_binlog = true;
    return describe_with(self, event->log);
}

blc_status blc_undo_review_finding(void *review, const blc_event *finding)
{
    bool kept;
    return review_binlog(review, finding, "some hold a value that no SQL spells exactly", &kept);
}

static blc_status choose_form(blc_undo_review *self, blc_event *event, bool *kept)
{
    blc_operation inverse = blc_inverse_of(event->operation);
    const char *obstacle = blc_plan_obstacle(plan_of(event), inverse, self->options);
    if (BLC_UNLIKELY(obstacle || self->options->rows == BLC_ROWS_BINLOG)) {
        event->marks |= BLC_UNDO_BINLOG;
        return review_binlog(self, event, obstacle, kept);
    }
    if (BLC_UNLIKELY(plan_of(event)->obstacles[inverse])) {
        note(self, event, TOPIC_TRIGGER, BLC_TRIGGER_STEPS, "");
        plan_of(event)->undo->fires |= (uint8_t)(1U << inverse);
    }
    *kept = plan_of(event)->undo->uses_sql = true;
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
    BLC_TRY(blc_undo_table_add(&self->tables, event->table, self->report));
    if (table->sequence) {
        note(self, event, TOPIC_SEQUENCE, "is a sequence, ", "and is not set back");
        return BLC_OK;
    }
    if (!plan_of(event)->has_names || (!plan_of(event)->undo->uses_sql && !children_can_be_named(table)))
        return refuse_nameless(self, event);
    if (table->versioned)
        return refuse(self, event, TOPIC_VERSIONING, "it is system-versioned; ",
                      "SELECT .. FOR SYSTEM_TIME gives its old rows");

    BLC_TRY(blc_rows_open(&self->rows, event, self->report));
    if (lacks_columns(&self->rows))
        return refuse(self, event, TOPIC_PARTIAL, "its row images are partial; ",
                      "an undo needs a log written with binlog_row_image=FULL");
    if (event->flags & BLC_PARTIAL_JSON)
        BLC_TRY(apply_json_diffs(self, event));
    BLC_TRY(review_cascades(self, event));
    event->flags &= (uint8_t)~BLC_NO_UNIQUE_CHECKS; /* other rows may have come since */
    BLC_TRY(choose_form(self, event, kept));
    if (*kept && table->key_count == 0 && !(self->report->allowed & BLC_ALLOW_DUPLICATE_ROWS))
        BLC_TRY(blc_row_sample_add(&plan_of(event)->undo->sample, event, &self->sampler, self->report));
    if (*kept && table->non_transactional)
        note(self, event, TOPIC_NO_TRANSACTIONS,
             "has no transactions: its rows are restored after the COMMIT, ",
             "and a conflict among them leaves that part half done");
    return BLC_OK;
}

void blc_undo_review_free(blc_undo_review *self)
{
    blc_undo_tables_free(&self->tables);
    blc_release(self->described);
    blc_rows_free(&self->rows);
    blc_row_writer_free(&self->sampler);
    blc_buffer_free(&self->document);
    blc_buffer_free(&self->whole);
    blc_buffer_free(&self->children);
}

#include "select/rewrite/queries.h"

#include "schema/catalog/reach.h"
#include "sql/definition_head.h"

static void add_name(blc_buffer *list, const char *name)
{
    blc_buffer_add(list, (blc_bytes){(const uint8_t *)name, strlen(name) + 1});
}

static blc_status add_token(blc_queries *self, blc_buffer *list, blc_token token)
{
    BLC_TRY(blc_names_spell(&self->names, token, list, self->lineage->report));
    blc_buffer_add_byte(list, 0);
    return BLC_OK;
}

static blc_status add_table(blc_queries *self, blc_buffer *list, const blc_name *name)
{
    if (name->database.kind == BLC_TOKEN_END)
        add_name(list, self->names.database);
    else
        BLC_TRY(add_token(self, list, name->database));
    return add_token(self, list, name->name);
}

static blc_qualified table_at(const char *text)
{
    return (blc_qualified){text, text + strlen(text) + 1};
}

/* A column that is only in a condition gives no value to a row. */
static blc_status list_columns(blc_queries *self, blc_tokenizer tokenizer)
{
    size_t depth = 0, condition_depth = SIZE_MAX;
    for (blc_token token, last = {0}; (token = blc_sql_next(&tokenizer)).kind != BLC_TOKEN_END;
         last = token) {
        depth += blc_token_is_symbol(token, '(');
        depth -= depth > 0 && blc_token_is_symbol(token, ')');
        if (depth < condition_depth ||
            (depth == condition_depth && (blc_token_is(token, "SELECT") || blc_token_is(token, "UPDATE"))))
            condition_depth = blc_token_is(token, "WHERE") ? depth : SIZE_MAX;
        else
            continue;
        if (blc_token_is(token, "WHERE"))
            continue;
        if (blc_token_is(token, "TABLE") ||
            (blc_token_is_symbol(token, '*') && !blc_token_is_symbol(last, '(') &&
             (blc_sql_accept_symbol(&tokenizer, ',') || blc_sql_accept(&tokenizer, "FROM"))))
            add_name(&self->columns, "");
        else if (token.kind == BLC_TOKEN_WORD || token.kind == BLC_TOKEN_NAME)
            BLC_TRY(add_token(self, &self->columns, token));
    }
    return BLC_OK;
}

static blc_status read_statement(blc_queries *self, const blc_event *event)
{
    bool has_session = event->kind == BLC_EVENT_STATEMENT;
    blc_dialect dialect = has_session ? event->session->dialect : blc_settings_dialect(&(blc_settings){0});
    blc_statement_kind kind = blc_statement_classify(event->data, dialect);
    blc_tokenizer tokenizer = blc_statement_open(event->data, dialect);
    size_t target_count = 0;
    if (kind == BLC_SQL_DELETE)
        return BLC_OK;
    BLC_TRY(blc_names_scan(&self->names, tokenizer, kind,
                           has_session ? event->session->settings.database : "", self->lineage->report));
    for (size_t i = 0; i < self->names.count; i++)
        target_count += self->names.items[i].role == BLC_ROLE_TARGET;
    for (size_t i = 0; i < self->names.count; i++) {
        const blc_name *name = &self->names.items[i];
        if (name->role == BLC_ROLE_SOURCE || (name->role == BLC_ROLE_TARGET && target_count > 1)) {
            BLC_TRY(add_table(self, &self->sources, name));
        }
    }
    return self->sources.size > 0 ? list_columns(self, tokenizer) : BLC_OK;
}

typedef struct copying {
    blc_queries *queries;
    blc_qualified target;
} copying;

static blc_status note_source(const copying *copy, blc_qualified source)
{
    const blc_buffer *columns = &copy->queries->columns;
    for (size_t at = 0; at < columns->size; at += strlen(columns->data + at) + 1)
        BLC_TRY(blc_lineage_note_query(copy->queries->lineage, source,
                                       columns->data[at] ? columns->data + at : NULL, copy->target));
    return BLC_OK;
}

static blc_status note_reached(void *copy, const blc_reached *reached)
{
    return reached->table.name ? note_source(copy, reached->table) : BLC_OK;
}

static blc_status fill(blc_queries *self, blc_qualified target)
{
    copying copy = {self, target};
    BLC_TRY(blc_buffer_status(&self->sources, self->lineage->report));
    BLC_TRY(blc_buffer_status(&self->columns, self->lineage->report));
    for (const char *at = self->sources.data; at < self->sources.data + self->sources.size;) {
        blc_qualified source = table_at(at);
        blc_access view = {.use = {.kind = BLC_READS, .name = {*at ? at : target.database, source.name}}};
        at = source.name + strlen(source.name) + 1;
        BLC_TRY(note_source(&copy, source));
        BLC_TRY(blc_catalog_reach(self->catalog, &view, note_reached, &copy));
    }
    return BLC_OK;
}

/* The statement itself cannot be written, but it may be left out while later rows of its target are not. */
static blc_status follow_statement(blc_queries *self, const blc_event *event)
{
    BLC_TRY(read_statement(self, event));
    for (size_t i = 0; self->sources.size > 0 && i < self->names.count; i++) {
        if (self->names.items[i].role != BLC_ROLE_TARGET)
            continue;
        self->target.size = 0;
        BLC_TRY(add_table(self, &self->target, &self->names.items[i]));
        BLC_TRY(blc_buffer_status(&self->target, self->lineage->report));
        BLC_TRY(fill(self, table_at(self->target.data)));
    }
    return BLC_OK;
}

blc_status blc_queries_follow(blc_queries *self, const blc_event *event)
{
    blc_status status = BLC_OK;
    if (event->kind != BLC_EVENT_ROWS)
        self->sources.size = self->columns.size = 0;
    if (event->kind == BLC_EVENT_ORIGINAL)
        status = read_statement(self, event);
    else if (event->kind == BLC_EVENT_STATEMENT &&
             (blc_statement_changes_data(event->statement) || event->statement == BLC_SQL_CREATE_TABLE))
        status = follow_statement(self, event);
    else if (event->kind == BLC_EVENT_ROWS && event->operation != BLC_OP_DELETE && self->sources.size > 0)
        status = fill(self, (blc_qualified){event->table->database, event->table->name});
    if (status != BLC_OK || (event->kind == BLC_EVENT_ROWS ? event->flags & BLC_ENDS_STATEMENT
                                                           : event->kind != BLC_EVENT_ORIGINAL))
        self->sources.size = 0;
    /* The character set of an original statement is not logged, so a name in it may not be readable. */
    return status == BLC_REFUSED ? BLC_OK : status;
}

void blc_queries_free(blc_queries *self)
{
    blc_names_free(&self->names);
    blc_buffer_free(&self->sources);
    blc_buffer_free(&self->columns);
    blc_buffer_free(&self->target);
}

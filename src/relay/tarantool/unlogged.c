#include "relay/tarantool/unlogged.h"

#include "sql/statement.h"

static const char *copy_name(route *table, blc_token name, blc_buffer *scratch)
{
    scratch->size = 0;
    blc_token_value(name, (blc_dialect){0}, scratch);
    const char *copy = blc_object_copy(table, blc_buffer_bytes(scratch));
    scratch->failed |= !copy;
    return copy ? copy : "";
}

static bool is_mapped_column(const route *table, blc_token name, blc_buffer *scratch)
{
    scratch->size = 0;
    if (name.kind != BLC_TOKEN_SYMBOL)
        blc_token_value(name, (blc_dialect){0}, scratch);
    return route_find_field(table, blc_buffer_text(scratch)) || scratch->failed;
}

typedef enum reference_action { KEEPS_CHILD, CASCADES, RESETS_CHILD } reference_action;

static reference_action read_action(blc_tokenizer *words, const char *operation)
{
    blc_tokenizer ahead = *words;
    if (!blc_sql_accept(&ahead, "ON") || !blc_sql_accept(&ahead, operation))
        return KEEPS_CHILD;
    blc_token action = blc_sql_next(&ahead);
    if (blc_token_is(action, "SET") || blc_token_is(action, "NO"))
        (void)blc_sql_next(&ahead);
    *words = ahead;
    return blc_token_is(action, "CASCADE") ? CASCADES
           : blc_token_is(action, "SET")   ? RESETS_CHILD
                                           : KEEPS_CHILD;
}

/* What follows FOREIGN KEY in SHOW CREATE TABLE: (a, b) REFERENCES d.t (x, y) ON DELETE .. ON UPDATE .. */
static void read_foreign_key(route *table, blc_tokenizer *words, const char *database, bool is_own,
                             blc_buffer *scratch)
{
    bool columns_matter = !is_own;
    size_t first = table->parent_count;
    (void)blc_sql_accept_symbol(words, '(');
    do
        columns_matter |= is_mapped_column(table, blc_sql_next(words), scratch);
    while (blc_sql_accept_symbol(words, ','));
    if (!blc_sql_accept_symbol(words, ')') || !blc_sql_accept(words, "REFERENCES"))
        return;
    const char *name = copy_name(table, blc_sql_next(words), scratch);
    if (blc_sql_accept_symbol(words, '.')) {
        database = name;
        name = copy_name(table, blc_sql_next(words), scratch);
    }
    (void)blc_sql_accept_symbol(words, '(');
    do {
        const char *column = copy_name(table, blc_sql_next(words), scratch);
        if (BLC_ARRAY_GROW(table->parents, table->parent_count, table->parent_capacity))
            table->parents[table->parent_count++] =
                (parent_column){.child = table, .database = database, .table = name, .column = column};
        else
            scratch->failed = true;
    } while (blc_sql_accept_symbol(words, ','));
    (void)blc_sql_accept_symbol(words, ')');

    reference_action on_delete = read_action(words, "DELETE"), on_update = read_action(words, "UPDATE");
    bool by_delete = on_delete == CASCADES || (on_delete == RESETS_CHILD && columns_matter);
    bool by_update = on_update != KEEPS_CHILD && columns_matter;
    for (size_t i = first; i < table->parent_count; i++) {
        table->parents[i].by_delete = by_delete;
        table->parents[i].by_update = by_update;
    }
    if (!by_delete && !by_update)
        table->parent_count = first;
}

static blc_status read_foreign_keys(route *table, blc_server *source, const char *database, const char *name,
                                    bool is_own)
{
    blc_buffer text = {0};
    bool exists;
    BLC_TRY(check_readable(source, database, name, &exists));
    if (!exists)
        return BLC_OK;
    BLC_ADD(&text, "SHOW CREATE TABLE ");
    add_table_name(&text, database, name);
    BLC_TRY(blc_server_run_buffer(source, &text));
    blc_tokenizer words = blc_tokenizer_over(blc_bytes_of(blc_server_field(source, 1)), (blc_dialect){0});
    for (blc_token token; (token = blc_sql_next(&words)).kind != BLC_TOKEN_END;)
        if (blc_token_is(token, "FOREIGN") && blc_sql_accept(&words, "KEY"))
            read_foreign_key(table, &words, database, is_own, &text);
    blc_status status = blc_buffer_status(&text, source->report);
    blc_buffer_free(&text);
    return status;
}

static bool is_first_of_its_table(const route *table, size_t index)
{
    const parent_column *parent = &table->parents[index];
    for (const parent_column *earlier = table->parents; earlier < parent; earlier++)
        if (strcmp(earlier->database, parent->database) == 0 && strcmp(earlier->table, parent->table) == 0)
            return false;
    return true;
}

/* information_schema would hide the keys from an account that may only SELECT. */
blc_status unlogged_find_parents(route *table, blc_server *source)
{
    BLC_TRY(blc_server_query(source, "SHOW VARIABLES LIKE 'innodb_native_foreign_keys'"));
    if (strcmp(blc_server_field(source, 1), "OFF") == 0) /* from MySQL 9.6 on, cascades are logged */
        return BLC_OK;
    BLC_TRY(blc_server_query(source, "SET sql_mode='', sql_quote_show_create=1"));
    BLC_TRY(read_foreign_keys(table, source, table->mapping->database, table->mapping->table, true));
    for (size_t i = 0; i < table->parent_count; i++)
        if (is_first_of_its_table(table, i))
            BLC_TRY(
                read_foreign_keys(table, source, table->parents[i].database, table->parents[i].table, false));
    return BLC_OK;
}

static blc_bytes text_of(blc_value value)
{
    return value.text ? (blc_bytes){(const uint8_t *)value.text, value.size} : BLC_LITERAL("");
}

blc_status unlogged_by_cascade(const parent_column *parent, blc_change *row, bool *may_change)
{
    blc_operation operation = blc_change_operation(row);
    *may_change =
        operation == BLC_OP_DELETE ? parent->by_delete : operation == BLC_OP_UPDATE && parent->by_update;
    size_t column = *may_change ? blc_change_find_column(row, parent->column) : BLC_NO_COLUMN;
    if (operation != BLC_OP_UPDATE || column == BLC_NO_COLUMN)
        return BLC_OK;
    blc_value old, new;
    BLC_TRY(blc_change_before(row, column, &old));
    BLC_TRY(blc_change_after(row, column, &new));
    *may_change = old.kind != new.kind || old.integer != new.integer || old.natural != new.natural ||
                  old.real != new.real || !blc_bytes_equal(text_of(old), text_of(new));
    return BLC_OK;
}

static bool has_generated_field(const route *table)
{
    for (size_t i = 0; i < table->field_count; i++)
        if (table->fields[i].generated)
            return true;
    return false;
}

static bool is_telling_word(const route *table, blc_token previous, blc_token word, blc_tokenizer ahead)
{
    if (BLC_TOKEN_IS_ANY(word, "CONVERT", "IGNORE", "TABLESPACE", "BLACKHOLE", "REFERENCES", "FOREIGN",
                         "PRIMARY", "VERSIONING"))
        return true;
    if (blc_token_is(word, "RENAME"))
        return !blc_sql_accept(&ahead, "INDEX") && !blc_sql_accept(&ahead, "KEY") &&
               !blc_sql_accept(&ahead, "COLUMN");
    if (blc_token_is(word, "MODIFY") || blc_token_is(word, "CHANGE"))
        return has_generated_field(table);
    return blc_token_is(word, "PARTITION")
               ? !blc_token_is(previous, "ADD")
               : blc_token_is(word, "CONSTRAINT") && blc_token_is(previous, "DROP");
}

/* Indexes, and columns that are not mapped, can come and go. In brackets a column is only referred to. */
static bool alters_tuples(const route *table, blc_tokenizer words)
{
    blc_buffer scratch = {0};
    blc_token previous = {0};
    bool alters = false;
    int depth = 0;
    for (blc_token token; !alters && (token = blc_sql_next(&words)).kind != BLC_TOKEN_END; previous = token) {
        depth += blc_token_is_symbol(token, '(') - blc_token_is_symbol(token, ')');
        alters = is_telling_word(table, previous, token, words) ||
                 (depth == 0 && !blc_token_is(previous, "AFTER") && is_mapped_column(table, token, &scratch));
    }
    blc_buffer_free(&scratch);
    return alters;
}

bool unlogged_by_statement(const route *table, blc_bytes sql)
{
    blc_statement_kind kind = blc_statement_classify(sql, (blc_dialect){0});
    blc_tokenizer words = blc_statement_open(sql, (blc_dialect){0}), rest;
    blc_head head = blc_head_of(sql, (blc_dialect){0}, &rest);
    if (table->is_absent || blc_statement_changes_data(kind))
        return true;
    if (head.verb == BLC_HEAD_OTHER)
        return blc_sql_accept(&words, "REPAIR");
    if (head.temporary || (head.object != BLC_OF_TABLE && head.object != BLC_OF_DATABASE))
        return false;
    if (head.verb == BLC_HEAD_CREATE) /* else the table was there already, or its DROP has told */
        return head.replaces;
    return head.verb != BLC_HEAD_ALTER || (head.object == BLC_OF_TABLE && alters_tuples(table, words));
}

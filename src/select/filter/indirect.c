/* Finds the statements that a filter would misjudge by their text, since they reach another table through a
 * view, a trigger, a routine or a foreign key.
 *
 * It comes first among the stages, where the catalog is as the statement met it. What it finds goes with the
 * transaction as an objection, which counts only if that is selected. It also shows the original statements
 * to
 * --omit-column, whether they are selected or not. */
#include <stdlib.h>

#include "base/hash.h"
#include "schema/catalog/reach.h"
#include "select/chain.h"
#include "select/filter/tables.h"
#include "select/rewrite/lineage.h"
#include "select/rewrite/queries.h"

typedef struct kept_objection {
    UT_hash_handle hh;
    blc_objection objection;
    char text[];
} kept_objection;

typedef struct indirect {
    blc_link link;
    const blc_options *options;
    blc_table_filter filter;
    blc_lineage *lineage;
    blc_names names;
    blc_queries queries;
    blc_buffer name, key, text;
    kept_objection *objections;

    blc_dictionary harmless; /* accesses that reach nothing that matters, as of these two generations */
    uint64_t catalog_generation, lineage_generation;

    /* The statement at hand. */
    const blc_event *statement;
    bool is_selected;
    blc_objection *objection;
} indirect;

static blc_status object(indirect *self, bool is_final)
{
    const char *text = blc_buffer_text(&self->text);
    kept_objection *kept;
    BLC_TRY(blc_buffer_status(&self->text, self->link.report));
    HASH_FIND(hh, self->objections, text, self->text.size, kept);
    if (!kept && (kept = malloc(sizeof *kept + self->text.size + 1))) {
        kept->objection =
            (blc_objection){.text = memcpy(kept->text, text, self->text.size + 1), .is_final = is_final};
        HASH_ADD_KEYPTR(hh, self->objections, kept->text, self->text.size, kept);
        if (!BLC_HASH_ADDED(kept)) {
            free(kept);
            kept = NULL;
        }
    }
    if (kept && (!self->objection || is_final))
        self->objection = &kept->objection;
    return kept ? BLC_OK : blc_fail_memory(self->link.report);
}

static bool passes_operation(const indirect *self, unsigned operations)
{
    return self->options->operations == 0 ||
           self->options->operations & (operations | BLC_OPERATION_STATEMENT);
}

/* A statement that is left out must change no selected table, and one that is kept must touch no omitted
 * column. */
static blc_status look_at(void *context, const blc_reached *reached)
{
    indirect *self = context;
    bool matters = !reached->table.name;
    if (!matters && self->is_selected)
        BLC_TRY(blc_lineage_may_omit(self->lineage, reached->table, &matters));
    else if (!matters && reached->operations != 0 && passes_operation(self, reached->operations))
        BLC_TRY(blc_table_filter_selects(&self->filter, reached->table, &matters));
    if (!matters)
        return BLC_OK;
    blc_buffer *text = &self->text;
    if (text->size > 0)
        BLC_ADD(text, ", and ");
    if (text->size > BLC_MESSAGE_SIZE / 2) {
        BLC_ADD(text, "more");
        return BLC_STOPPED;
    }
    if (reached->table.name)
        blc_buffer_printf(text, "%s.%s", reached->table.database, reached->table.name);
    else
        BLC_ADD(text, "tables that the saved schema does not tell (save it anew)");
    blc_buffer_printf(text, " through %s %s.%s", reached->way, reached->through.database,
                      reached->through.name);
    return BLC_OK;
}

/* Whether the statement has `column =` outside every WHERE. */
static bool assigns(const void *context, const char *column)
{
    const blc_event *statement = context;
    blc_tokenizer tokenizer = blc_statement_open(statement->data, statement->session->dialect);
    char name[BLC_NAME_SIZE];
    size_t depth = 0;
    for (blc_token token; (token = blc_sql_next(&tokenizer)).kind != BLC_TOKEN_END;) {
        blc_bytes value;
        depth += blc_token_is_symbol(token, '(');
        depth -= depth > 0 && blc_token_is_symbol(token, ')');
        if (depth == 0 && statement->statement == BLC_SQL_UPDATE && blc_token_is(token, "WHERE"))
            return false;
        if ((token.kind != BLC_TOKEN_WORD && token.kind != BLC_TOKEN_NAME) ||
            !(blc_sql_accept_symbol(&tokenizer, '=') || blc_sql_accept_symbol(&tokenizer, ':')))
            continue;
        if (!blc_token_plain_value(token, &value) || value.size >= sizeof name)
            return true;
        *blc_put_bytes(name, value) = '\0';
        if (blc_names_match(name, column))
            return true;
    }
    return false;
}

static blc_status reach(indirect *self, const blc_access *access)
{
    self->text.size = 0;
    blc_status status = blc_catalog_reach(self->options->catalog, access, look_at, self);
    return status == BLC_STOPPED ? BLC_OK : status;
}

static blc_status refuse_unknown(indirect *self, blc_qualified name)
{
    self->text.size = 0;
    blc_buffer_printf(
        &self->text,
        "this change is logged as a statement on %s.%s, which may be a view of an omitted column: "
        "give its definition with --schema, or leave it out with --exclude-table",
        name.database, name.name);
    return object(self, true);
}

static blc_status check_access(indirect *self, blc_access access)
{
    blc_buffer *text = &self->text, *key = &self->key;
    bool known = true;
    if (self->is_selected && access.use.kind == BLC_WRITES &&
        blc_statement_changes_data(self->statement->statement))
        BLC_TRY(blc_catalog_has(self->options->catalog, self->statement, access.use.name, &known));
    if (!known)
        return refuse_unknown(self, access.use.name);

    key->size = 0;
    blc_buffer_add(key, blc_buffer_bytes(&self->name));
    const uint8_t how[] = {(uint8_t)access.use.kind, (uint8_t)access.operations, access.cascades,
                           self->is_selected};
    blc_buffer_add(key, (blc_bytes){how, sizeof how});
    BLC_TRY(blc_buffer_status(key, self->link.report));
    if (BLC_LIKELY(blc_dictionary_get(&self->harmless, blc_buffer_bytes(key))))
        return BLC_OK;
    BLC_TRY(reach(self, &access));
    if (text->size == 0)
        return blc_dictionary_put(&self->harmless, blc_buffer_bytes(key), true)
                   ? BLC_OK
                   : blc_fail_memory(self->link.report);
    access.changes = assigns;
    access.context = self->statement;
    BLC_TRY(reach(self, &access));
    if (text->size == 0)
        return BLC_OK;
    if (self->is_selected) {
        blc_buffer_insert(text, 0, BLC_LITERAL("this statement reaches "));
        BLC_ADD(text, ", and --omit-column cannot take values out of a statement: leave out what it names "
                      "with --exclude-table");
    } else {
        blc_buffer_insert(
            text, 0, BLC_LITERAL("the filter leaves out this statement, but it may change the selected "));
        BLC_ADD(text, ": also select the table or view that it names");
    }
    return object(self, self->is_selected);
}

/* The result points into self->name. */
static blc_status qualify(indirect *self, const blc_name *name, blc_qualified *qualified)
{
    size_t database_size;
    BLC_TRY(blc_names_qualify(&self->names, name, &self->name, &database_size, self->link.report));
    const char *text = blc_buffer_text(&self->name);
    BLC_TRY(blc_buffer_status(&self->name, self->link.report));
    self->name.data[database_size] = '\0';
    *qualified = (blc_qualified){text, text + database_size + 1};
    return BLC_OK;
}

/* A statement without a target, such as the call of a function, is stopped by its text already. */
static blc_status find_side(indirect *self, bool *matters)
{
    const blc_options *options = self->options;
    bool has_target = false, selected = false;
    for (size_t i = 0; !selected && i < self->names.count; i++) {
        blc_qualified table;
        if (self->names.items[i].role != BLC_ROLE_TARGET)
            continue;
        has_target = true;
        BLC_TRY(qualify(self, &self->names.items[i], &table));
        BLC_TRY(blc_table_filter_selects(&self->filter, table, &selected));
    }
    self->is_selected = selected;
    *matters = has_target && (!selected || (options->omit_columns.count > 0 && options->wheres.count == 0 &&
                                            passes_operation(self, self->names.operations)));
    return BLC_OK;
}

static void forget_if_outdated(indirect *self)
{
    uint64_t generation = *blc_catalog_generation(self->options->catalog);
    if (self->catalog_generation != generation || self->lineage_generation != self->lineage->generation)
        blc_dictionary_free(&self->harmless);
    self->catalog_generation = generation;
    self->lineage_generation = self->lineage->generation;
}

static blc_status check_statement(indirect *self, const blc_event *statement)
{
    const blc_settings *settings = &statement->session->settings;
    bool matters;
    self->statement = statement;
    BLC_TRY(blc_names_find(&self->names, statement, self->link.report));
    if (!self->names.copies_rows)
        return BLC_OK;
    BLC_TRY(find_side(self, &matters));
    forget_if_outdated(self);
    for (size_t i = 0; matters && i < self->names.count; i++) {
        blc_role role = self->names.items[i].role;
        if (role != BLC_ROLE_TARGET && role != BLC_ROLE_SOURCE && role != BLC_ROLE_FUNCTION)
            continue;
        blc_access access = {
            .use.kind = role == BLC_ROLE_TARGET   ? BLC_WRITES
                        : role == BLC_ROLE_SOURCE ? BLC_READS
                                                  : BLC_CALLS,
            .operations = role == BLC_ROLE_TARGET ? self->names.operations : 0,
            .fires_triggers = true,
            .cascades = !self->is_selected && (!blc_settings_have(settings, BLC_SET_FOREIGN_KEY_CHECKS) ||
                                               settings->values[BLC_SET_FOREIGN_KEY_CHECKS]),
        };
        BLC_TRY(qualify(self, &self->names.items[i], &access.use.name));
        BLC_TRY(check_access(self, access));
    }
    return BLC_OK;
}

static blc_status take_event(void *context, blc_event *event)
{
    indirect *self = context;
    if (self->options->omit_columns.count > 0)
        BLC_TRY(blc_queries_follow(&self->queries, event));
    if (event->kind != BLC_EVENT_STATEMENT ||
        !(blc_statement_changes_data(event->statement) || event->statement == BLC_SQL_CREATE_TABLE))
        return BLC_OK;
    /* A name that cannot be read is for the filter to refuse, if it gets the statement. */
    blc_status status = check_statement(self, event);
    return status == BLC_REFUSED ? BLC_OK : status;
}

static blc_status take(blc_stage *stage, blc_transaction *transaction)
{
    indirect *self = (indirect *)stage;
    self->objection = NULL;
    if (self->options->omit_columns.count > 0 || !blc_catalog_is_flat(self->options->catalog))
        BLC_TRY(blc_spool_each(&transaction->events, take_event, self, self->link.report));
    transaction->info.objection = self->objection;
    return blc_link_take(stage, transaction);
}

static void free_stage(blc_stage *stage)
{
    indirect *self = (indirect *)stage;
    blc_table_filter_free(&self->filter);
    blc_names_free(&self->names);
    blc_queries_free(&self->queries);
    blc_buffer_free(&self->name);
    blc_buffer_free(&self->key);
    blc_buffer_free(&self->text);
    blc_dictionary_free(&self->harmless);
    BLC_HASH_FREE(self->objections, free);
    blc_link_free(stage);
}

blc_status blc_chain_add_indirect(blc_chain *chain)
{
    const blc_options *options = chain->options;
    if (!blc_options_filter_tables(options) && options->omit_columns.count == 0)
        return BLC_OK;
    indirect *self = blc_chain_prepend(
        chain, sizeof *self, (blc_stage){.take = take, .finish = blc_link_finish, .free = free_stage});
    if (!self)
        return blc_fail_memory(chain->report);
    self->options = options;
    self->lineage = chain->lineage;
    self->queries = (blc_queries){.lineage = chain->lineage, .catalog = options->catalog};
    self->names.lists_calls = true;
    return blc_table_filter_open(&self->filter, options, chain->report);
}

#include "output/script/threads.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "output/script/checks.h"
#include "output/script/settings.h"
#include "schema/catalog/reach.h"
#include "sql/calls.h"

/* Past this many at once, the script asks for the privilege and stops following them. */
enum { MOST_TEMPORARY_TABLES = 256 };

typedef struct blc_temporary_table {
    uint32_t thread;
    char *name; /* database.table */
} temporary_table;

static bool calls_connection_id(const blc_event *statement)
{
    return blc_calls_connection_id(statement->data, statement->session->dialect);
}

static void set_plainly(blc_buffer *out, blc_style style, uint64_t thread)
{
    blc_buffer_printf(out, "SET pseudo_thread_id=%" PRIu64, thread);
    blc_add_end(out, style);
}

void blc_add_thread_for_call(blc_buffer *out, blc_style style, const blc_event *statement)
{
    if (blc_statement_changes_data(statement->statement) && calls_connection_id(statement))
        set_plainly(out, style, statement->thread_id);
}

/* The user may have set the variable, for an account that has the privilege through a role. */
static void decide_whether_to_set(blc_buffer *out, blc_style style)
{
    static const char *const definitions[][3] = {{"triggers", "trigger_schema", "action_statement"},
                                                 {"routines", "routine_schema", "routine_definition"},
                                                 {"views", "table_schema", "view_definition"},
                                                 {"columns", "table_schema", "column_default"}};
    BLC_ADD(out, "SET @binlogconv_privileged=" BLC_IS_PRIVILEGED);
    for (size_t i = 0; i < BLC_COUNT(definitions); i++)
        blc_buffer_printf(
            out,
            "\n  OR EXISTS(SELECT 1 FROM information_schema.%s WHERE %s<>'sys' AND UPPER(%s) LIKE "
            "'%%CONNECTION_ID%%(%%')",
            definitions[i][0], definitions[i][1], definitions[i][2]);
    blc_add_end(out, style);
}

static void prepare(blc_buffer *out, blc_style style, const char *name, const char *value)
{
    blc_buffer_printf(out, "SET @binlogconv_set=IF(@binlogconv_privileged,'SET pseudo_thread_id=%s','DO 0')",
                      value);
    blc_add_end(out, style);
    blc_buffer_printf(out, "PREPARE %s FROM @binlogconv_set", name);
    blc_add_end(out, style);
}

static void prepare_once(blc_threads *self, blc_buffer *out, blc_style style)
{
    if (self->prepared)
        return;
    decide_whether_to_set(out, style);
    prepare(out, style, "binlogconv_thread", "CAST(@binlogconv_thread AS UNSIGNED)");
    self->prepared = true;
}

/* Going back and forth between one thread and nobody takes one statement each way. */
static void switch_to(blc_threads *self, blc_buffer *out, blc_style style, uint64_t thread)
{
    if (thread == self->current)
        return;
    self->current = thread;
    if (self->needed) {
        set_plainly(out, style, thread);
        return;
    }
    prepare_once(self, out, style);
    if (thread == BLC_NOBODY) {
        if (!self->prepared_for_nobody)
            prepare(out, style, "binlogconv_nobody", "999999999");
        self->prepared_for_nobody = true;
        BLC_ADD_STATEMENT(out, style, "EXECUTE binlogconv_nobody");
        return;
    }
    if (thread != self->in_variable) {
        blc_buffer_printf(out, "SET @binlogconv_thread=%" PRIu64, thread);
        blc_add_end(out, style);
    }
    self->in_variable = thread;
    BLC_ADD_STATEMENT(out, style, "EXECUTE binlogconv_thread");
}

/* Otherwise the temporary tables so far belong to the script's own connection, which cannot be mended. */
static void demand_privilege(blc_threads *self, blc_buffer *out, blc_style style)
{
    if (self->prepared) {
        blc_check_open(out);
        BLC_ADD(out, "@binlogconv_privileged");
        blc_check_close(
            out, style,
            BLC_LITERAL("temporary tables of several connections need an account that may set "
                        "pseudo_thread_id; if it may through a role first SET @binlogconv_privileged=1"));
    }
    self->needed = self->proven = true;
}

/* The temporary table of that name which is, or is not, the thread's own; or NULL. */
static temporary_table *find(const blc_threads *self, const char *name, uint64_t thread, bool own)
{
    for (size_t i = 0; i < self->temporary_count; i++)
        if ((self->temporaries[i].thread == thread) == own &&
            strcasecmp(self->temporaries[i].name, name) == 0)
            return &self->temporaries[i];
    return NULL;
}

static blc_status remember(blc_threads *self, uint32_t thread, const char *name, blc_report *report)
{
    char *copy = BLC_ARRAY_GROW(self->temporaries, self->temporary_count, self->temporary_capacity)
                     ? strdup(name)
                     : NULL;
    if (!copy)
        return blc_fail_memory(report);
    self->temporaries[self->temporary_count++] = (temporary_table){thread, copy};
    return BLC_OK;
}

static void forget(blc_threads *self, temporary_table *table)
{
    free(table->name);
    *table = self->temporaries[--self->temporary_count];
}

/* For self->name, which the script has not made a temporary table of. */
static blc_status check_not_lost(blc_threads *self, const blc_event *statement, size_t database_size,
                                 blc_report *report)
{
    char *text = self->name.data;
    bool lost;
    text[database_size] = '\0';
    BLC_TRY(blc_catalog_has_temporary(self->catalog, statement,
                                      (blc_qualified){text, text + database_size + 1}, &lost));
    text[database_size] = '.';
    return lost ? blc_tolerate(report, BLC_ALLOW_LOSSY, blc_event_place(statement),
                               "this statement needs the temporary table %s, which ended with the session of "
                               "the failed "
                               "replay: load the dump again, and replay from its start",
                               text)
                : BLC_OK;
}

/* Follows what the statement does to temporary tables, and sets *clashes if it names one of another thread.
 */
static blc_status follow(blc_threads *self, const blc_event *statement, const blc_head *head, bool *clashes,
                         blc_report *report)
{
    const blc_session *session = statement->session;
    BLC_TRY(blc_names_scan(&self->names, blc_statement_open(statement->data, session->dialect),
                           statement->statement, session->settings.database, report));
    bool creates = head->verb == BLC_HEAD_CREATE && head->temporary;
    bool renames =
        head->verb != BLC_HEAD_OTHER && blc_sql_has_word(statement->data, session->dialect, "RENAME");
    for (const blc_name *each = self->names.items; each < self->names.items + self->names.count; each++) {
        if (each->role != BLC_ROLE_TARGET && each->role != BLC_ROLE_SOURCE && each->role != BLC_ROLE_MENTION)
            continue;
        size_t database_size;
        BLC_TRY(blc_names_qualify(&self->names, each, &self->name, &database_size, report));
        const char *name = blc_buffer_text(&self->name);
        temporary_table *own = find(self, name, statement->thread_id, true);
        *clashes |= find(self, name, statement->thread_id, false) != NULL;
        if (self->catalog && !own && each->role != BLC_ROLE_MENTION &&
            !(creates && each->role == BLC_ROLE_TARGET))
            BLC_TRY(check_not_lost(self, statement, database_size, report));
        if (each->role != BLC_ROLE_TARGET)
            continue;
        if (own && head->verb == BLC_HEAD_DROP)
            forget(self, own);
        else if (!own && creates)
            BLC_TRY(remember(self, statement->thread_id, name, report));
        creates = own && renames; /* the next name is its new one; the old one is kept to be safe */
    }
    return BLC_OK;
}

static bool has_foreign_tables(const blc_threads *self, uint64_t thread)
{
    for (size_t i = 0; i < self->temporary_count; i++)
        if (self->temporaries[i].thread != thread)
            return true;
    return false;
}

blc_status blc_threads_enter(blc_threads *self, blc_buffer *out, blc_style style, const blc_event *statement,
                             blc_report *report)
{
    blc_statement_kind kind = statement->statement;
    bool defines = !blc_statement_changes_data(kind) && !blc_statement_is_control(kind);
    blc_head head = defines ? blc_head_of(statement->data, statement->session->dialect, NULL) : (blc_head){0};
    bool had_tables = self->temporary_count > 0, clashes = false;
    bool checks = self->catalog && self->temporary_count <= MOST_TEMPORARY_TABLES;
    if ((!self->proven || checks) &&
        (head.temporary || (checks && blc_catalog_has_temporaries(self->catalog)) ||
         (had_tables && (defines || has_foreign_tables(self, statement->thread_id)))))
        BLC_TRY(follow(self, statement, &head, &clashes, report));
    if (!self->proven && (clashes || self->temporary_count > MOST_TEMPORARY_TABLES))
        demand_privilege(self, out, style);

    /* What it defines may call the function later. */
    bool calls = defines && calls_connection_id(statement);
    self->needed |= calls;
    self->current = calls ? 0 : self->current;
    bool may_use = blc_may_use_its_thread(statement);
    bool computes = !defines || (calls && head.object == BLC_OF_TABLE) ||
                    (kind == BLC_SQL_CREATE_TABLE && may_use && self->current != statement->thread_id &&
                     blc_sql_has_word(statement->data, statement->session->dialect, "SELECT"));
    if (had_tables || self->temporary_count > 0)
        switch_to(self, out, style, defines || may_use ? statement->thread_id : BLC_NOBODY);
    else if (may_use && computes)
        switch_to(self, out, style, statement->thread_id);
    return BLC_OK;
}

void blc_threads_enter_rows(blc_threads *self, blc_buffer *out, blc_style style, const blc_table *table)
{
    if (!self->proven) {
        self->name.size = 0;
        blc_buffer_add_text(&self->name, table->database);
        BLC_ADD(&self->name, ".");
        blc_buffer_add_text(&self->name, table->name);
        out->failed |= self->name.failed;
        if (find(self, blc_buffer_text(&self->name), BLC_NOBODY, false))
            demand_privilege(self, out, style);
    }
    switch_to(self, out, style, BLC_NOBODY);
}

void blc_threads_free(blc_threads *self)
{
    for (size_t i = 0; i < self->temporary_count; i++)
        free(self->temporaries[i].name);
    free(self->temporaries);
    blc_names_free(&self->names);
    blc_buffer_free(&self->name);
}

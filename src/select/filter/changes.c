/* The stage that works inside transactions. Each change goes through the table filter, --where, --operation,
 * --omit-column and --rewrite-db, and what is left of it is copied to a new transaction. */
#include "select/chain.h"
#include "select/filter/tables.h"
#include "select/filter/where.h"
#include "select/rewrite/omit.h"
#include "select/rewrite/rename.h"

/* The memo of a table. */
typedef struct table_plan {
    blc_object object;
    uint64_t generation; /* of the lineage */
    bool selected;
    unsigned cascades; /* the operations that are still to be checked for them */
    const blc_where_plan *where;
    const uint8_t *omitted;
    blc_table *renamed;
} table_plan;

typedef struct changes {
    blc_link link;
    const blc_options *options;
    blc_table_filter filter;
    blc_where where;
    blc_omitter omitter;
    blc_renamer renamer;
    blc_names names;
    bool any_offered, any_operation; /* to --operation; passed by it */

    blc_transaction kept;
    bool has_changes;
    blc_spool preamble;      /* the original statement or the load blocks of the change that comes next */
    bool statement_is_open;  /* the last event kept is rows, and its statement goes on */
    size_t last_rows_offset; /* of that event, in the spool's memory */
} changes;

static void release_plan(void *object)
{
    blc_release(((table_plan *)object)->renamed);
}

static blc_status fill_plan(changes *state, const blc_table *table, table_plan *plan)
{
    const blc_options *options = state->options;
    bool omits = options->omit_columns.count > 0;
    BLC_TRY(blc_table_filter_selects(&state->filter, (blc_qualified){table->database, table->name},
                                     &plan->selected));
    plan->generation = state->omitter.lineage.generation;
    if (table->reference_count > 0 &&
        (state->where.count > 0 || (!plan->selected && blc_options_make_script(options) && !options->undo)))
        plan->cascades = 1 << BLC_OP_UPDATE | 1 << BLC_OP_DELETE;
    if (!plan->selected)
        return BLC_OK;
    if (table->origin == BLC_NAMES_UNKNOWN && (omits || state->where.needs_names))
        return blc_fail(
            state->link.report, BLC_REFUSED,
            "%s needs the column names of %s.%s, which are not known%s%s: give its definition with "
            "--schema, or leave the table out with --table or --exclude-table",
            omits ? "--omit-column" : "--where", table->database, table->name,
            table->why_unknown ? " since " : "", table->why_unknown ? table->why_unknown : "");
    if (state->where.count > 0) {
        BLC_TRY(blc_where_plan_table(&state->where, table, plan, &plan->where));
        plan->selected = plan->where != NULL;
    }
    if (omits)
        BLC_TRY(blc_omit_plan(&state->omitter, table, plan, &plan->omitted));
    return blc_rename_table(&state->renamer, table, &plan->renamed);
}

blc_status blc_changes_find_namesake(blc_stage *stage, const blc_table *table, const char **namesake)
{
    changes *state = (changes *)stage;
    bool selected = false;
    *namesake = NULL;
    if (!table->memos[BLC_MEMO_SELECT]) /* else its rows have gone by already */
        BLC_TRY(blc_table_filter_selects(&state->filter, (blc_qualified){table->database, table->name},
                                         &selected));
    return selected ? blc_lineage_find_namesake(&state->omitter.lineage, table, namesake) : BLC_OK;
}

static blc_status plan_table(changes *state, blc_table *table)
{
    table_plan *plan = blc_object_new(sizeof *plan, release_plan);
    blc_status status = plan ? fill_plan(state, table, plan) : blc_fail_memory(state->link.report);
    blc_release(status == BLC_OK ? table->memos[BLC_MEMO_SELECT] : plan);
    if (status == BLC_OK)
        table->memos[BLC_MEMO_SELECT] = plan;
    return status;
}

static bool passes_operation(changes *state, unsigned operations)
{
    bool passes = state->options->operations == 0 || state->options->operations & operations;
    state->any_offered = true;
    state->any_operation |= passes;
    return passes;
}

static blc_status edit_rows(changes *state, blc_event *event, bool *kept)
{
    table_plan *plan = event->table->memos[BLC_MEMO_SELECT];
    if (BLC_UNLIKELY(!plan || plan->generation != state->omitter.lineage.generation)) {
        BLC_TRY(plan_table(state, event->table));
        plan = event->table->memos[BLC_MEMO_SELECT];
    }
    *kept = plan->selected;
    if (BLC_UNLIKELY(plan->cascades >> event->operation & 1) &&
        !(event->flags & (BLC_CASCADES_LOGGED | BLC_NO_FOREIGN_KEY_CHECKS))) {
        plan->cascades &= ~(1U << event->operation);
        BLC_TRY(blc_table_filter_note_cascade(&state->filter, event));
    }
    if (*kept && plan->where) /* first, so that it sees every change of key */
        BLC_TRY(blc_where_rows(&state->where, plan->where, event, kept));
    *kept = *kept && passes_operation(state, 1U << event->operation);
    if (*kept && plan->omitted)
        BLC_TRY(blc_omit_from_rows(&state->omitter, plan->omitted, event, kept));
    if (plan->renamed)
        event->table = plan->renamed;
    return BLC_OK;
}

/* The target of a script may lack a database that is not selected, so that one is not made the default
 * without need. */
static blc_status edit_session(changes *state, blc_event *event, bool needs_default)
{
    bool is_dropped = !needs_default && blc_options_make_script(state->options) &&
                      !blc_table_filter_has_database(&state->filter, event->session->settings.database);
    return blc_rename_default(&state->renamer, event, is_dropped);
}

/* A data change counts as a statement, and also as what it does to rows. */
static blc_status edit_statement(changes *state, blc_event *event, bool *kept)
{
    const blc_options *options = state->options;
    blc_names *names = &state->names;
    unsigned wanted = options->operations;
    BLC_TRY(blc_names_find(names, event, state->link.report));
    *kept = passes_operation(state, names->operations | BLC_OPERATION_STATEMENT);
    /* --where leaves out DDL, so there is none to split. */
    if (*kept && blc_options_filter_tables(options) && (state->where.count == 0 || names->copies_rows))
        BLC_TRY(blc_table_filter_statement(&state->filter, event, names, kept));
    if (*kept && state->where.count > 0) {
        *kept = false;
        return blc_where_statement(&state->where, event, names);
    }
    if (!*kept)
        return BLC_OK;
    if (wanted != 0 && !(wanted & BLC_OPERATION_STATEMENT) && names->operations & ~wanted)
        return blc_fail(state->link.report, BLC_REFUSED,
                        "--operation cannot split this statement, which may change rows in several ways: add "
                        "'statement' to it, or leave the statement out with --exclude-transaction");
    if (options->omit_columns.count > 0)
        BLC_TRY(blc_omit_check_statement(&state->omitter, names));
    if (state->renamer.count > 0)
        BLC_TRY(blc_rename_text(&state->renamer, event, names));
    return edit_session(state, event, names->needs_default);
}

static blc_status keep(void *context, blc_event *event)
{
    changes *state = context;
    return blc_spool_add(&state->kept.events, event, state->link.report);
}

static blc_status keep_change(changes *state, blc_event *event)
{
    if (!blc_spool_is_empty(&state->preamble)) {
        BLC_TRY(blc_spool_each(&state->preamble, keep, state, state->link.report));
        blc_spool_clear(&state->preamble);
    }
    state->has_changes = true;
    BLC_TRY(keep(state, event));
    state->statement_is_open = event->kind == BLC_EVENT_ROWS && !(event->flags & BLC_ENDS_STATEMENT);
    state->last_rows_offset = state->kept.events.newest.records.size - blc_record_size(event);
    return BLC_OK;
}

/* If the rows that ended the statement are gone, the last that were kept end it. */
static void end_statement(changes *state)
{
    if (state->statement_is_open)
        blc_records_next(&state->kept.events.newest.records, &state->last_rows_offset)->flags |=
            BLC_ENDS_STATEMENT;
    state->statement_is_open = false;
    if (!blc_spool_is_empty(&state->preamble))
        blc_spool_clear(&state->preamble);
}

static blc_status take_statement(changes *state, blc_event *event)
{
    bool kept = true;
    if (!blc_statement_is_control(event->statement)) {
        BLC_TRY(edit_statement(state, event, &kept));
        state->kept.info.defines |= kept && !blc_statement_changes_data(event->statement);
    } else {
        BLC_TRY(edit_session(state, event, false));
        /* An XA COMMIT stands for changes that are not in the input, which no filter can rule out. */
        if (event->statement != BLC_SQL_XA_COMMIT)
            return keep(state, event);
    }
    return kept ? keep_change(state, event) : BLC_OK;
}

static blc_status take_event(void *context, blc_event *lent)
{
    changes *state = context;
    blc_event event = *lent;
    if (event.kind == BLC_EVENT_ROWS) {
        bool kept;
        BLC_TRY(edit_rows(state, &event, &kept));
        if (kept)
            BLC_TRY(keep_change(state, &event));
        if (event.flags & BLC_ENDS_STATEMENT)
            end_statement(state);
        return BLC_OK;
    }
    if (state->statement_is_open || event.kind == BLC_EVENT_ORIGINAL)
        end_statement(state);
    if (event.kind == BLC_EVENT_STATEMENT) {
        BLC_TRY(take_statement(state, &event));
        end_statement(state);
        return BLC_OK;
    }
    /* Any original statement may quote an omitted value, whichever table its rows are of. */
    bool may_leak = event.kind == BLC_EVENT_ORIGINAL && state->options->omit_columns.count > 0;
    return may_leak ? BLC_OK : blc_spool_add(&state->preamble, &event, state->link.report);
}

static bool filters(const blc_options *options)
{
    return blc_options_filter_tables(options) || options->operations != 0 || options->wheres.count > 0;
}

static blc_status raise_objection(changes *state, const blc_transaction_info *info)
{
    blc_objection *objection = info->objection;
    blc_place place = blc_transaction_place(info);
    if (objection->is_final)
        return blc_fail_at(state->link.report, BLC_REFUSED, place, "%s", objection->text);
    if (objection->was_raised)
        return BLC_OK;
    objection->was_raised = true;
    return blc_tolerate(state->link.report, BLC_ALLOW_LOSSY, place, "%s", objection->text);
}

static blc_status take(blc_stage *stage, blc_transaction *transaction)
{
    changes *state = (changes *)stage;
    state->kept.info.defines = state->has_changes = false;
    BLC_TRY(blc_spool_each(&transaction->events, take_event, state, state->link.report));
    if (BLC_UNLIKELY(transaction->info.objection))
        BLC_TRY(raise_objection(state, &transaction->info));
    end_statement(state);
    blc_status status = BLC_OK;
    if (state->has_changes || !filters(state->options)) {
        bool defines = state->kept.info.defines;
        state->kept.info = transaction->info;
        state->kept.info.defines = defines;
        status = blc_link_take(stage, &state->kept);
    }
    if (!blc_spool_is_empty(&state->kept.events))
        blc_spool_clear(&state->kept.events);
    return status;
}

static blc_status finish(blc_stage *stage, bool complete)
{
    changes *state = (changes *)stage;
    blc_report *report = state->link.report;
    if (!complete)
        return blc_link_finish(stage, false);
    blc_table_filter_note_unmatched(&state->filter);
    if (state->any_offered && !state->any_operation)
        blc_note(report, BLC_NOWHERE, "--operation matched nothing");
    blc_renamer_note_unused(&state->renamer);
    return blc_link_conclude(&state->link, true, blc_where_finish(&state->where));
}

static void free_stage(blc_stage *stage)
{
    changes *state = (changes *)stage;
    blc_table_filter_free(&state->filter);
    blc_where_free(&state->where);
    blc_omitter_free(&state->omitter);
    blc_renamer_free(&state->renamer);
    blc_names_free(&state->names);
    blc_spool_free(&state->kept.events);
    blc_spool_free(&state->preamble);
    blc_link_free(stage);
}

blc_status blc_chain_add_changes(blc_chain *chain)
{
    const blc_options *options = chain->options;
    if (!filters(options) && options->omit_columns.count + options->rewrite_dbs.count == 0)
        return BLC_OK;
    changes *state = blc_chain_prepend(chain, sizeof *state,
                                       (blc_stage){.take = take, .finish = finish, .free = free_stage});
    if (!state)
        return blc_fail_memory(chain->report);
    state->options = options;
    chain->lineage = &state->omitter.lineage;
    BLC_TRY(blc_table_filter_open(&state->filter, options, chain->report));
    BLC_TRY(blc_where_open(&state->where, options, chain->report));
    BLC_TRY(blc_omitter_open(&state->omitter, options, chain->report));
    return blc_renamer_open(&state->renamer, options, chain->report);
}

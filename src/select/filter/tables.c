#include "select/filter/tables.h"

#include "schema/catalog/reach.h"
#include "select/chain.h"

/* Bits, so that the verdicts of several tables add up. */
enum {
    SELECTED = 1,
    UNSELECTED = 2, /* --database or --table does not select it */
    EXCLUDED = 4,
    NAMED = 8, /* of a database: a change or a definition has named it */
    LEFT_OUT = UNSELECTED | EXCLUDED,
};

blc_status blc_table_filter_open(blc_table_filter *filter, const blc_options *options, blc_report *report)
{
    filter->options = options;
    filter->report = report;
    BLC_TRY(blc_patterns_compile(&filter->included, "--table", options->tables, BLC_PATTERN_WHOLE, report));
    BLC_TRY(blc_patterns_compile(&filter->included_prefixes, "--table", options->tables, BLC_PATTERN_PREFIX,
                                 report));
    return blc_patterns_compile(&filter->excluded, "--exclude-table", options->exclude_tables,
                                BLC_PATTERN_WHOLE, report);
}

void blc_table_filter_free(blc_table_filter *filter)
{
    blc_patterns_free(&filter->included);
    blc_patterns_free(&filter->included_prefixes);
    blc_patterns_free(&filter->excluded);
    blc_dictionary_free(&filter->verdicts);
    blc_dictionary_free(&filter->databases);
    blc_dictionary_free(&filter->triggers);
    blc_dictionary_free(&filter->cascades);
    blc_buffer_free(&filter->name);
    blc_buffer_free(&filter->other_name);
}

static blc_bytes database_of(const blc_buffer *name, size_t database_size)
{
    return (blc_bytes){blc_buffer_bytes(name).data, database_size};
}

static bool wants_database(const blc_table_filter *filter, blc_bytes database)
{
    blc_strings wanted = filter->options->databases;
    for (size_t i = 0; i < wanted.count; i++)
        if (blc_bytes_equal(blc_bytes_of(wanted.items[i]), database))
            return true;
    return wanted.count == 0;
}

static blc_status remember_in_database(blc_table_filter *filter, blc_bytes database, unsigned verdict)
{
    verdict |= blc_dictionary_get(&filter->databases, database);
    return blc_dictionary_put(&filter->databases, database, verdict) ? BLC_OK
                                                                     : blc_fail_memory(filter->report);
}

/* `name` is "db.table". */
static blc_status judge_table(blc_table_filter *filter, blc_buffer *name, size_t database_size,
                              unsigned *verdict)
{
    BLC_TRY(blc_buffer_status(name, filter->report));
    blc_bytes text = blc_buffer_bytes(name), database = database_of(name, database_size);
    name->data[database_size] = '\0'; /* a name may have dots, so keys have a NUL */
    *verdict = blc_dictionary_get(&filter->verdicts, text);
    name->data[database_size] = '.';
    if (*verdict != 0)
        return BLC_OK;

    bool included, excluded;
    BLC_TRY(blc_patterns_match_table(&filter->included, text, database_size, &included, filter->report));
    BLC_TRY(blc_patterns_match_table(&filter->excluded, text, database_size, &excluded, filter->report));
    included = (included || filter->included.count == 0) && wants_database(filter, database);
    *verdict = excluded ? EXCLUDED : included ? SELECTED : UNSELECTED;
    name->data[database_size] = '\0';
    bool kept = blc_dictionary_put(&filter->verdicts, text, *verdict);
    name->data[database_size] = '.';
    return kept ? remember_in_database(filter, database, *verdict | NAMED) : blc_fail_memory(filter->report);
}

blc_status blc_table_filter_selects(blc_table_filter *filter, blc_qualified table, bool *selected)
{
    unsigned verdict;
    filter->name.size = 0;
    blc_buffer_add_text(&filter->name, table.database);
    BLC_ADD(&filter->name, ".");
    blc_buffer_add_text(&filter->name, table.name);
    BLC_TRY(judge_table(filter, &filter->name, strlen(table.database), &verdict));
    *selected = verdict == SELECTED;
    return BLC_OK;
}

bool blc_table_filter_has_database(const blc_table_filter *filter, const char *database)
{
    blc_bytes name = blc_bytes_of(database);
    return filter->included.count == 0 ? wants_database(filter, name)
                                       : blc_dictionary_get(&filter->databases, name) & SELECTED;
}

static blc_status is_selected(void *filter, blc_qualified table, bool *selected)
{
    return blc_table_filter_selects(filter, table, selected);
}

blc_status blc_table_filter_note_cascade(blc_table_filter *filter, const blc_event *rows)
{
    const blc_table *parent = rows->table;
    blc_buffer *text = &filter->other_name;
    text->size = 0;
    blc_buffer_printf(text, "%s %s.%s may have cascaded to ",
                      rows->operation == BLC_OP_DELETE ? "deletes from" : "updates of", parent->database,
                      parent->name);
    size_t start = text->size;
    BLC_TRY(blc_catalog_list_cascades(filter->options->catalog, parent, rows->operation, is_selected, filter,
                                      text));
    if (text->size == start || blc_dictionary_get(&filter->cascades, blc_buffer_bytes(text)))
        return BLC_OK;
    blc_note(filter->report, blc_event_place(rows), "%s through a foreign key, which the log does not show%s",
             blc_buffer_text(text),
             filter->options->wheres.count > 0
                 ? ": from here on, the history of --where may lack changes"
                 : "; they are left out, and so is that: select both tables to get it");
    return blc_dictionary_put(&filter->cascades, blc_buffer_bytes(text), true)
               ? BLC_OK
               : blc_fail_memory(filter->report);
}

/* Under lower_case_table_names, which a log does not show, a statement may spell a name in any case. */
static blc_status doubt_case(blc_table_filter *filter, const blc_event *statement, size_t database_size,
                             bool is_table)
{
    blc_buffer *lower = &filter->other_name;
    lower->size = 0;
    for (const char *at = filter->name.data; at < filter->name.data + filter->name.size; at++)
        blc_buffer_add_byte(lower, (uint8_t)(*at >= 'A' && *at <= 'Z' ? *at | 0x20 : *at));
    BLC_TRY(blc_buffer_status(lower, filter->report));
    blc_bytes written = blc_buffer_bytes(&filter->name), folded = blc_buffer_bytes(lower);
    if (blc_bytes_equal(written, folded) || !wants_database(filter, database_of(lower, database_size)))
        return BLC_OK;
    bool included = filter->included.count == 0;
    if (is_table && !included)
        BLC_TRY(
            blc_patterns_match_table(&filter->included, folded, database_size, &included, filter->report));
    if (!included)
        return BLC_OK;
    written.size -= !is_table;
    return blc_tolerate(filter->report, BLC_ALLOW_LOSSY, blc_event_place(statement),
                        "the statement names %.*s, which is selected only if its server ignores letter case: "
                        "select or exclude that spelling too, else the statement is left out",
                        BLC_SHOW(written));
}

/* A database, routine or event is no table: --table leaves it out, and --exclude-table lets it be. */
static blc_status judge_other(blc_table_filter *filter, const blc_event *statement, size_t database_size,
                              unsigned *verdict)
{
    blc_bytes database = database_of(&filter->name, database_size);
    *verdict = filter->included.count == 0 && wants_database(filter, database) ? SELECTED : UNSELECTED;
    BLC_TRY(remember_in_database(filter, database, NAMED));
    return *verdict == SELECTED ? BLC_OK : doubt_case(filter, statement, database_size, false);
}

static blc_status judge_dropped_database(blc_table_filter *filter, const blc_event *statement,
                                         size_t database_size, unsigned *verdict)
{
    blc_bytes database = database_of(&filter->name, database_size);
    unsigned tables = blc_dictionary_get(&filter->databases, database);
    bool may_have_selected = false;
    if (*verdict != SELECTED && wants_database(filter, database))
        BLC_TRY(blc_patterns_match_table(&filter->included_prefixes, blc_buffer_bytes(&filter->name),
                                         database_size, &may_have_selected, filter->report));
    if (!blc_options_make_script(filter->options)) {
        *verdict = may_have_selected ? SELECTED : *verdict;
    } else if (tables & (*verdict == SELECTED ? EXCLUDED : SELECTED)) {
        *verdict = UNSELECTED;
        return blc_tolerate(filter->report, BLC_ALLOW_LOSSY, blc_event_place(statement),
                            "DROP DATABASE %.*s cannot be split between the tables that are selected and the "
                            "others: end the range before it, or leave it out with --exclude-transaction",
                            BLC_SHOW(database));
    } else if (may_have_selected) {
        blc_note(filter->report, blc_event_place(statement),
                 "DROP DATABASE %.*s is left out, since --table selects only tables", BLC_SHOW(database));
    }
    return BLC_OK;
}

static blc_status judge_name(blc_table_filter *filter, const blc_event *statement, blc_names *names,
                             const blc_name *name, unsigned *verdict)
{
    size_t database_size;
    BLC_TRY(blc_names_qualify(names, name, &filter->name, &database_size, filter->report));
    if (database_size == 0) {
        *verdict = UNSELECTED;
        return blc_tolerate(filter->report, BLC_ALLOW_LOSSY, blc_event_place(statement),
                            "the input does not tell the database of %s, so the filter cannot select this "
                            "statement",
                            blc_buffer_text(&filter->name) + 1);
    }
    if (name->role == BLC_ROLE_TARGET || name->role == BLC_ROLE_SOURCE) {
        BLC_TRY(judge_table(filter, &filter->name, database_size, verdict));
        return *verdict == UNSELECTED && name->role == BLC_ROLE_TARGET
                   ? doubt_case(filter, statement, database_size, true)
                   : BLC_OK;
    }
    BLC_TRY(judge_other(filter, statement, database_size, verdict));
    if (statement->statement == BLC_SQL_DROP_DATABASE)
        return judge_dropped_database(filter, statement, database_size, verdict);
    return BLC_OK;
}

/* A trigger goes with its table, which only its CREATE names. */
static blc_status judge_trigger(blc_table_filter *filter, const blc_event *statement, blc_names *names,
                                unsigned *verdict)
{
    const blc_name *trigger = &names->items[0];
    bool is_created = names->count > 1 && names->items[1].role == BLC_ROLE_TARGET;
    blc_name table = names->items[is_created];
    size_t database_size;
    if (table.database.kind == BLC_TOKEN_END)
        table.database = trigger->database;
    BLC_TRY(judge_name(filter, statement, names, &table, verdict));
    BLC_TRY(blc_names_qualify(names, &(blc_name){trigger->role, table.database, trigger->name}, &filter->name,
                              &database_size, filter->report));
    blc_bytes key = blc_buffer_bytes(&filter->name);
    if (is_created)
        return blc_dictionary_put(&filter->triggers, key, *verdict) ? BLC_OK
                                                                    : blc_fail_memory(filter->report);
    unsigned created = blc_dictionary_get(&filter->triggers, key);
    if (created != 0)
        *verdict = created;
    else if (filter->included.count > 0 && wants_database(filter, database_of(&filter->name, database_size)))
        blc_note(filter->report, blc_event_place(statement),
                 "DROP TRIGGER %.*s is left out, since the input does not tell its table", BLC_SHOW(key));
    return BLC_OK;
}

/* Adds up the verdicts of the names with one of `roles`, a set of bits. *outsider is one that is left out. */
static blc_status judge_names(blc_table_filter *filter, const blc_event *statement, blc_names *names,
                              unsigned roles, unsigned *verdicts, const blc_name **outsider)
{
    *verdicts = 0;
    for (size_t i = 0; i < names->count; i++) {
        unsigned verdict = 0;
        if (roles >> names->items[i].role & 1)
            BLC_TRY(judge_name(filter, statement, names, &names->items[i], &verdict));
        if (verdict & LEFT_OUT)
            *outsider = &names->items[i];
        *verdicts |= verdict;
    }
    return BLC_OK;
}

static blc_status check_sources(blc_table_filter *filter, const blc_event *statement, blc_names *names)
{
    unsigned verdicts;
    size_t database_size;
    const blc_name *outsider = NULL;
    BLC_TRY(judge_names(filter, statement, names, 1 << BLC_ROLE_SOURCE, &verdicts, &outsider));
    if (!outsider)
        return BLC_OK;
    BLC_TRY(blc_names_qualify(names, outsider, &filter->name, &database_size, filter->report));
    return blc_tolerate(filter->report, BLC_ALLOW_LOSSY, blc_event_place(statement),
                        "the filter cannot split this statement: it changes a selected table by reading %s, "
                        "which is not selected, so a replay may give other rows: select that table too",
                        blc_buffer_text(&filter->name));
}

blc_status blc_table_filter_statement(blc_table_filter *filter, const blc_event *statement, blc_names *names,
                                      bool *selected)
{
    enum { CHANGED = 1 << BLC_ROLE_TARGET | 1 << BLC_ROLE_DATABASE | 1 << BLC_ROLE_PROGRAM };
    const blc_options *options = filter->options;
    const blc_name *outsider = NULL;
    unsigned verdicts;
    size_t database_size;
    if (names->count > 0 && names->items[0].role == BLC_ROLE_TRIGGER)
        BLC_TRY(judge_trigger(filter, statement, names, &verdicts));
    else
        BLC_TRY(judge_names(filter, statement, names, CHANGED, &verdicts, &outsider));
    *selected = verdicts == 0 ? options->databases.count + options->tables.count == 0 : verdicts == SELECTED;

    if (blc_names_hide_target(names) &&
        (verdicts == 0 || options->tables.count + options->exclude_tables.count > 0))
        return blc_tolerate(filter->report, BLC_ALLOW_LOSSY, blc_event_place(statement),
                            "the filter cannot split this statement: it calls a stored function, and the log "
                            "does not tell which tables that changed");
    if (verdicts & SELECTED && outsider && !blc_options_make_script(options)) {
        *selected = true; /* it is only reported, and so harms no other table */
    } else if (verdicts & SELECTED && outsider) {
        BLC_TRY(blc_names_qualify(names, outsider, &filter->name, &database_size, filter->report));
        return blc_fail(filter->report, BLC_REFUSED,
                        "the filter cannot split this statement: it changes a selected table and also names "
                        "%s: select both or neither, or leave the statement out with --exclude-transaction",
                        blc_buffer_text(&filter->name));
    }
    return *selected && blc_options_make_script(options) ? check_sources(filter, statement, names) : BLC_OK;
}

void blc_table_filter_note_unmatched(const blc_table_filter *filter)
{
    blc_strings wanted = filter->options->databases;
    for (size_t i = 0; i < wanted.count; i++)
        if (!blc_dictionary_get(&filter->databases, blc_bytes_of(wanted.items[i])))
            blc_note(filter->report, BLC_NOWHERE, "--database='%s' matched nothing", wanted.items[i]);
    blc_patterns_note_unmatched(&filter->included, "db.table, or without a dot the table's name",
                                filter->report);
    blc_patterns_note_unmatched(&filter->excluded, "db.table, or without a dot the table's name",
                                filter->report);
}

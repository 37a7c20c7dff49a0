#include "base/limits.h"
#include "schema/ddl/alter.h"

static void read_column(blc_ddl *ddl, blc_column_change change, const char *name, blc_alteration *alteration)
{
    size_t old_key_count = alteration->added.keys.count;
    change.field = blc_field_read(ddl, name, &alteration->added);
    for (size_t i = old_key_count; i < alteration->added.keys.count; i++)
        alteration->added.keys.items[i].if_absent = change.conditional;
    change.first = blc_ddl_accept(ddl, "FIRST");
    if (blc_ddl_accept(ddl, "AFTER"))
        change.after = blc_ddl_name(ddl);
    BLC_APPEND(ddl->space, alteration->columns, change);
}

static bool is_too_long(const blc_alteration *alteration)
{
    return alteration->columns.count > 2 * BLC_MAX_COLUMNS || alteration->drops.count > 2 * BLC_MAX_COLUMNS ||
           alteration->added.keys.count > BLC_MAX_COLUMNS || alteration->key_renamings.count > BLC_MAX_KEYS;
}

static void read_add(blc_ddl *ddl, blc_alteration *alteration)
{
    if (blc_ddl_accept_pair(ddl, "SYSTEM", "VERSIONING")) {
        alteration->added.versioned = true;
        return;
    }
    blc_ddl_accept(ddl, "COLUMN");
    blc_column_change change = {.conditional = blc_ddl_accept_condition(ddl)};
    bool listed = blc_ddl_accept_symbol(ddl, '(');
    do {
        if (!blc_definition_read_constraint(ddl, &alteration->added))
            read_column(ddl, change, blc_ddl_column_name(ddl), alteration);
    } while (listed && !is_too_long(alteration) && blc_ddl_accept_symbol(ddl, ','));
    if (listed)
        blc_ddl_expect_symbol(ddl, ')');
}

static void read_change(blc_ddl *ddl, bool renames, blc_alteration *alteration)
{
    blc_ddl_accept(ddl, "COLUMN");
    blc_column_change change = {.conditional = blc_ddl_accept_condition(ddl)};
    change.old_name = blc_ddl_column_name(ddl);
    read_column(ddl, change, renames ? blc_ddl_column_name(ddl) : change.old_name, alteration);
}

static void read_drop(blc_ddl *ddl, blc_alteration *alteration)
{
    blc_drop drop = {BLC_DROP_COLUMN, NULL, false};
    if (blc_ddl_accept_pair(ddl, "SYSTEM", "VERSIONING")) {
        alteration->drops_versioning = true;
        return;
    }
    if (blc_ddl_accept(ddl, "CHECK") || blc_ddl_accept_pair(ddl, "PERIOD", "FOR") ||
        blc_ddl_accept_pair(ddl, "PERIOD", "IF")) {
        blc_ddl_skip_to_separator(ddl);
        return;
    }
    if (blc_ddl_accept_pair(ddl, "PRIMARY", "KEY"))
        drop = (blc_drop){BLC_DROP_KEY, "PRIMARY", false};
    else if (blc_ddl_accept(ddl, "KEY") || blc_ddl_accept(ddl, "INDEX"))
        drop.what = BLC_DROP_KEY;
    else if (blc_ddl_accept_pair(ddl, "FOREIGN", "KEY"))
        drop.what = BLC_DROP_FOREIGN_KEY;
    else if (blc_ddl_accept(ddl, "CONSTRAINT"))
        drop.what = BLC_DROP_CONSTRAINT;
    else
        blc_ddl_accept(ddl, "COLUMN");
    drop.conditional = blc_ddl_accept_condition(ddl);
    drop.name = drop.name ? drop.name : blc_ddl_column_name(ddl);
    if (!blc_ddl_accept(ddl, "RESTRICT"))
        blc_ddl_accept(ddl, "CASCADE");
    BLC_APPEND(ddl->space, alteration->drops, drop);
}

static void read_rename(blc_ddl *ddl, const char *session_database, blc_alteration *alteration)
{
    bool column = blc_ddl_accept(ddl, "COLUMN");
    if (!column && !blc_ddl_accept(ddl, "KEY") && !blc_ddl_accept(ddl, "INDEX")) {
        if (!blc_ddl_accept(ddl, "TO") && !blc_ddl_accept(ddl, "AS"))
            blc_ddl_accept_symbol(ddl, '=');
        alteration->new_name = blc_ddl_table_name(ddl, session_database);
        return;
    }
    bool conditional = blc_ddl_accept_condition(ddl);
    blc_renaming renaming = {.from = blc_ddl_column_name(ddl)};
    blc_ddl_accept(ddl, "TO");
    renaming.to = blc_ddl_column_name(ddl);
    blc_column_change change = {
        .old_name = renaming.from, .field.name = renaming.to, .conditional = conditional};
    if (column)
        BLC_APPEND(ddl->space, alteration->columns, change);
    else
        BLC_APPEND(ddl->space, alteration->key_renamings, renaming);
}

/* Defaults, visibility and enforcement. */
static void read_alter(blc_ddl *ddl, blc_alteration *alteration)
{
    static const char *const others[] = {"INDEX", "KEY", "CHECK", "CONSTRAINT", NULL};
    if (!blc_ddl_at_any(ddl, others)) {
        blc_ddl_accept(ddl, "COLUMN");
        blc_ddl_accept_condition(ddl);
        blc_drop drop = {BLC_DROP_DEFAULT, blc_ddl_column_name(ddl), true};
        if (blc_ddl_accept_pair(ddl, "SET", "INVISIBLE"))
            drop.what = BLC_DROP_VISIBILITY;
        else if (blc_ddl_accept_pair(ddl, "SET", "VISIBLE"))
            drop.what = BLC_DROP_INVISIBILITY;
        if (drop.what != BLC_DROP_DEFAULT || blc_ddl_accept_pair(ddl, "DROP", "DEFAULT"))
            BLC_APPEND(ddl->space, alteration->drops, drop);
    }
    blc_ddl_skip_to_separator(ddl);
}

/* These come last, and their lists have commas of their own. */
static bool at_final_clause(const blc_ddl *ddl)
{
    return blc_ddl_at(ddl, "PARTITION") || blc_ddl_at(ddl, "REMOVE") ||
           blc_token_is(blc_ddl_peek(ddl), "PARTITION");
}

static void read_partitioning(blc_ddl *ddl, const char *session_database, blc_alteration *alteration)
{
    while (!blc_ddl_at_end(ddl)) {
        if (blc_ddl_accept_pair(ddl, "WITH", "TABLE"))
            alteration->exchanged = blc_ddl_table_name(ddl, session_database);
        else
            blc_ddl_skip(ddl);
    }
}

/* MariaDB's CONVERT PARTITION p TO TABLE t, and CONVERT TABLE t TO PARTITION p. */
static void read_convert(blc_ddl *ddl, const char *session_database, blc_alteration *alteration)
{
    if (blc_ddl_accept(ddl, "TO")) {
        while (blc_ddl_accept_charset(ddl, &alteration->conversion))
            continue;
        return;
    }
    alteration->takes_other = blc_ddl_at(ddl, "TABLE");
    while (!blc_ddl_at_end(ddl)) {
        if (blc_ddl_accept(ddl, "TABLE"))
            alteration->other = blc_ddl_table_name(ddl, session_database);
        else
            blc_ddl_skip(ddl);
    }
}

/* ORDER BY has commas of its own too, and a bare name after one is no clause. */
static void read_order(blc_ddl *ddl)
{
    for (blc_ddl_column_name(ddl);; blc_ddl_column_name(ddl)) {
        if (!blc_ddl_accept(ddl, "ASC"))
            blc_ddl_accept(ddl, "DESC");
        if (!blc_ddl_accept_symbol(ddl, ','))
            return;
    }
}

static void read_clause(blc_ddl *ddl, const char *session_database, blc_alteration *alteration)
{
    static const char *const idle[] = {"FORCE", "ENABLE",  "DISABLE",        "DISCARD",          "IMPORT",
                                       "WITH",  "WITHOUT", "SECONDARY_LOAD", "SECONDARY_UNLOAD", "UPGRADE",
                                       NULL};
    if (blc_ddl_accept(ddl, "CONVERT")) {
        read_convert(ddl, session_database, alteration);
    } else if (at_final_clause(ddl)) {
        read_partitioning(ddl, session_database, alteration);
    } else if (blc_ddl_accept(ddl, "ADD")) {
        read_add(ddl, alteration);
    } else if (blc_ddl_at(ddl, "CHANGE") || blc_ddl_at(ddl, "MODIFY")) {
        read_change(ddl, blc_token_is(blc_ddl_take(ddl), "CHANGE"), alteration);
    } else if (blc_ddl_accept(ddl, "DROP")) {
        read_drop(ddl, alteration);
    } else if (blc_ddl_accept(ddl, "RENAME")) {
        read_rename(ddl, session_database, alteration);
    } else if (blc_ddl_accept(ddl, "ALTER")) {
        read_alter(ddl, alteration);
    } else if (blc_ddl_accept_pair(ddl, "ORDER", "BY")) {
        read_order(ddl);
    } else if (!blc_definition_read_option(ddl, &alteration->added)) {
        if (!blc_ddl_at_any(ddl, idle))
            blc_ddl_unexpected(ddl);
        blc_ddl_skip(ddl);
        blc_ddl_skip_to_separator(ddl);
    }
}

void blc_alteration_read(blc_ddl *ddl, const char *session_database, blc_alteration *alteration)
{
    while (!blc_ddl_at_end(ddl)) {
        if (is_too_long(alteration)) {
            blc_ddl_object(ddl, "it has more clauses than a table has use for");
            *alteration = (blc_alteration){.new_name = alteration->new_name};
        }
        read_clause(ddl, session_database, alteration);
        blc_ddl_accept_symbol(ddl, ',');
    }
    /* Servers differ on which of the two wins. */
    blc_charset_choice *conversion = &alteration->conversion, *chosen = &alteration->added.charset;
    if (conversion->given && chosen->given && conversion->charset != chosen->charset)
        *conversion = *chosen = (blc_charset_choice){.given = true};
}

/* The body of CREATE TABLE: keys, foreign keys and table options. */
#include "base/limits.h"
#include "schema/ddl/definition.h"

static void read_key_part(blc_ddl *ddl, blc_key *key)
{
    blc_key_part part = {0};
    if (blc_ddl_at_symbol(ddl, '(')) {
        part.expression = blc_ddl_expression(ddl);
    } else {
        part.column = blc_ddl_name(ddl);
        if (blc_ddl_accept_symbol(ddl, '(')) {
            part.prefix = (uint32_t)blc_ddl_number(ddl);
            blc_ddl_expect_symbol(ddl, ')');
        }
    }
    /* In MariaDB's `period WITHOUT OVERLAPS` the other parts may repeat. */
    if (blc_ddl_accept(ddl, "WITHOUT"))
        key->unsure = true;
    else if (key->parts.count == BLC_MAX_KEY_PARTS)
        blc_ddl_object(ddl, "a key has more parts than a server allows");
    else
        BLC_APPEND(ddl->space, key->parts, part);
    blc_ddl_skip_to_separator(ddl);
}

static void read_key_option(blc_ddl *ddl, blc_key *key)
{
    if (blc_ddl_accept(ddl, "USING") || blc_ddl_accept(ddl, "TYPE")) {
        key->hashed = blc_token_is(blc_ddl_take(ddl), "HASH");
    } else if (blc_ddl_accept(ddl, "COMMENT") && ddl->verbatim) {
        blc_bytes comment = blc_ddl_take(ddl).text;
        key->implicit = blc_bytes_contain(comment, BLC_LITERAL(BLC_REMARK_IMPLICIT));
        key->unsure = blc_bytes_contain(comment, BLC_LITERAL(BLC_REMARK_UNSURE));
    } else {
        blc_ddl_skip(ddl);
    }
}

void blc_definition_read_key(blc_ddl *ddl, blc_key key, blc_definition *table)
{
    while (blc_ddl_at(ddl, "USING") || blc_ddl_at(ddl, "TYPE"))
        read_key_option(ddl, &key);
    blc_ddl_expect_symbol(ddl, '(');
    do
        read_key_part(ddl, &key);
    while (blc_ddl_accept_symbol(ddl, ','));
    blc_ddl_expect_symbol(ddl, ')');
    while (!blc_ddl_at_separator(ddl))
        read_key_option(ddl, &key);
    if (key.parts.count > 0)
        BLC_APPEND(ddl->space, table->keys, key);
}

static blc_name_list read_column_list(blc_ddl *ddl)
{
    blc_key key = {0};
    blc_name_list names = {0};
    blc_ddl_expect_symbol(ddl, '(');
    do
        read_key_part(ddl, &key);
    while (blc_ddl_accept_symbol(ddl, ','));
    blc_ddl_expect_symbol(ddl, ')');
    BLC_EACH (part, key.parts)
        BLC_APPEND(ddl->space, names, part->column ? part->column : "");
    return names;
}

static blc_reference_action read_action(blc_ddl *ddl)
{
    if (blc_ddl_accept(ddl, "CASCADE"))
        return BLC_ON_CASCADE;
    bool sets = blc_ddl_accept(ddl, "SET");
    blc_ddl_accept(ddl, "NO");
    blc_ddl_take(ddl);
    return sets ? BLC_ON_SET_NULL : BLC_ON_RESTRICT;
}

void blc_definition_read_reference(blc_ddl *ddl, blc_foreign_key foreign, const char *key_name,
                                   blc_definition *table)
{
    foreign.parent = blc_ddl_table_name(ddl, ddl->database);
    if (blc_ddl_at_symbol(ddl, '('))
        foreign.parent_columns = read_column_list(ddl);
    else if (ddl->tokenizer.mariadb)
        BLC_EACH (column, foreign.columns)
            BLC_APPEND(ddl->space, foreign.parent_columns, *column);
    if (blc_ddl_accept(ddl, "MATCH"))
        blc_ddl_take(ddl);
    for (int clause = 0; clause < 2; clause++) {
        if (blc_ddl_accept_pair(ddl, "ON", "DELETE"))
            foreign.on_delete = read_action(ddl);
        else if (blc_ddl_accept_pair(ddl, "ON", "UPDATE"))
            foreign.on_update = read_action(ddl);
    }
    if (foreign.columns.count == 0)
        return;
    BLC_APPEND(ddl->space, table->foreign_keys, foreign);
    blc_key key = {.name = key_name, .implicit = true, .if_absent = foreign.if_absent};
    BLC_EACH (column, foreign.columns)
        BLC_APPEND(ddl->space, key.parts, (blc_key_part){.column = *column});
    if (!ddl->verbatim && key.parts.count > 0)
        BLC_APPEND(ddl->space, table->keys, key);
}

static const char *read_key_name(blc_ddl *ddl)
{
    return blc_ddl_at_symbol(ddl, '(') || blc_ddl_at(ddl, "USING") ? NULL : blc_ddl_column_name(ddl);
}

static void read_foreign_key(blc_ddl *ddl, const char *constraint, bool if_absent, blc_definition *table)
{
    blc_foreign_key foreign = {.name = constraint, .if_absent = blc_ddl_accept_condition(ddl) || if_absent};
    const char *key_name = read_key_name(ddl);
    /* Only MariaDB names the constraint after its key. */
    if (!constraint && ddl->tokenizer.mariadb)
        foreign.name = key_name;
    foreign.columns = read_column_list(ddl);
    if (!blc_ddl_accept(ddl, "REFERENCES"))
        blc_ddl_unexpected(ddl);
    blc_definition_read_reference(ddl, foreign, constraint ? constraint : key_name, table);
}

static bool accept_key_kind(blc_ddl *ddl, blc_key *key)
{
    if (blc_ddl_accept(ddl, "PRIMARY"))
        key->kind = BLC_KEY_PRIMARY;
    else if (blc_ddl_accept(ddl, "UNIQUE"))
        key->kind = BLC_KEY_UNIQUE;
    else if (blc_ddl_accept(ddl, "FULLTEXT"))
        key->kind = BLC_KEY_FULLTEXT;
    else if (blc_ddl_accept(ddl, "SPATIAL"))
        key->kind = BLC_KEY_SPATIAL;
    else if (blc_ddl_accept_pair(ddl, "VECTOR", "KEY") || blc_ddl_accept_pair(ddl, "VECTOR", "INDEX"))
        return true;
    return blc_ddl_accept(ddl, "KEY") || blc_ddl_accept(ddl, "INDEX") || key->kind != BLC_KEY_PLAIN;
}

bool blc_definition_read_constraint(blc_ddl *ddl, blc_definition *table)
{
    static const char *const kinds[] = {"PRIMARY", "UNIQUE", "FOREIGN", "CHECK", NULL};
    blc_key key = {0};
    bool named = blc_ddl_accept(ddl, "CONSTRAINT");
    if (named) {
        key.if_absent = blc_ddl_accept_condition(ddl);
        key.name = blc_ddl_at_any(ddl, kinds) ? NULL : blc_ddl_name(ddl);
    }
    if (accept_key_kind(ddl, &key)) {
        key.if_absent |= blc_ddl_accept_condition(ddl);
        const char *name = read_key_name(ddl);
        key.name = key.kind == BLC_KEY_PRIMARY ? "PRIMARY" : name ? name : key.name;
        blc_definition_read_key(ddl, key, table);
    } else if (blc_ddl_accept_pair(ddl, "FOREIGN", "KEY")) {
        read_foreign_key(ddl, key.name, key.if_absent, table);
    } else if (blc_ddl_accept(ddl, "CHECK") || blc_ddl_accept_pair(ddl, "PERIOD", "FOR") ||
               blc_ddl_accept_pair(ddl, "PERIOD", "IF")) {
        blc_ddl_skip_to_separator(ddl);
    } else if (named) {
        blc_ddl_unexpected(ddl);
    } else {
        return false;
    }
    return true;
}

/* Options that have one value and no bearing on row images. The `=` is optional with these. */
static const char *const idle_options[] = {
    "AUTO_INCREMENT",
    "COMMENT",
    "ROW_FORMAT",
    "KEY_BLOCK_SIZE",
    "AUTOEXTEND_SIZE",
    "AVG_ROW_LENGTH",
    "CHECKSUM",
    "COMPRESSION",
    "CONNECTION",
    "DELAY_KEY_WRITE",
    "ENCRYPTION",
    "ENGINE_ATTRIBUTE",
    "INSERT_METHOD",
    "MAX_ROWS",
    "MIN_ROWS",
    "PACK_KEYS",
    "PAGE_CHECKSUM",
    "PASSWORD",
    "SECONDARY_ENGINE",
    "SECONDARY_ENGINE_ATTRIBUTE",
    "STATS_AUTO_RECALC",
    "STATS_PERSISTENT",
    "STATS_SAMPLE_PAGES",
    "STORAGE",
    "TABLESPACE",
    "TABLE_CHECKSUM",
    "TRANSACTIONAL",
    "UNION",
    "ALGORITHM",
    "LOCK",
    NULL,
};

bool blc_definition_read_option(blc_ddl *ddl, blc_definition *table)
{
    bool defaulted = blc_ddl_accept(ddl, "DEFAULT");
    if (blc_ddl_accept_charset(ddl, &table->charset))
        return true;
    if (blc_ddl_accept(ddl, "ENGINE") || blc_ddl_accept(ddl, "TYPE") ||
        blc_ddl_accept_pair(ddl, "STORAGE", "ENGINE")) {
        blc_ddl_accept_symbol(ddl, '=');
        table->engine = blc_ddl_string(ddl);
    } else if (blc_ddl_accept(ddl, "SEQUENCE")) {
        blc_ddl_accept_symbol(ddl, '=');
        table->sequence = blc_token_is(blc_ddl_take(ddl), "1");
    } else if (blc_ddl_accept_pair(ddl, "WITH", "SYSTEM")) {
        table->versioned = blc_ddl_accept(ddl, "VERSIONING");
    } else if (blc_ddl_accept_pair(ddl, "DATA", "DIRECTORY") ||
               blc_ddl_accept_pair(ddl, "INDEX", "DIRECTORY")) {
        blc_ddl_accept_symbol(ddl, '=');
        blc_ddl_skip(ddl);
    } else if (blc_ddl_at_any(ddl, idle_options) || blc_token_is_symbol(blc_ddl_peek(ddl), '=')) {
        blc_ddl_take(ddl);
        blc_ddl_accept_symbol(ddl, '=');
        blc_ddl_skip(ddl);
    } else {
        return defaulted;
    }
    return true;
}

/* Whether a query starts here, in however many parentheses. */
static bool at_query(const blc_ddl *ddl)
{
    enum { DEEPEST = 64 };
    static const char *const verbs[] = {"SELECT", "TABLE", "VALUES", "WITH", "AS", "IGNORE", "REPLACE", NULL};
    blc_ddl ahead = *ddl;
    for (int depth = 0; depth < DEEPEST && blc_ddl_accept_symbol(&ahead, '(');)
        depth++;
    return blc_ddl_at_any(&ahead, verbs);
}

static void read_elements(blc_ddl *ddl, blc_definition *table)
{
    do {
        if (table->fields.count > BLC_MAX_COLUMNS || table->keys.count > BLC_MAX_COLUMNS) {
            blc_ddl_object(ddl, "it has more columns or keys than a server allows");
            return;
        }
        if (!blc_definition_read_constraint(ddl, table)) {
            blc_field field = blc_field_read(ddl, blc_ddl_column_name(ddl), table);
            BLC_APPEND(ddl->space, table->fields, field);
        }
    } while (blc_ddl_accept_symbol(ddl, ','));
    blc_ddl_expect_symbol(ddl, ')');
}

blc_definition blc_definition_read(blc_ddl *ddl)
{
    blc_definition table = {0};
    if (!at_query(ddl) && blc_ddl_accept_symbol(ddl, '(') && !blc_ddl_accept_symbol(ddl, ')'))
        read_elements(ddl, &table);
    while (!blc_ddl_at_end(ddl)) {
        if (blc_definition_read_option(ddl, &table))
            continue;
        if (at_query(ddl)) {
            blc_ddl_object(ddl, "it takes columns from a query");
            break;
        }
        blc_ddl_skip(ddl); /* partitions, and START TRANSACTION */
    }
    if (table.fields.count == 0)
        blc_ddl_object(ddl, "it has no columns");
    return table;
}

blc_definition blc_definition_parse(blc_workspace *space, blc_bytes text, const char *database)
{
    blc_ddl ddl = blc_ddl_over(space, blc_tokenizer_over(text, (blc_dialect){0}), database);
    ddl.verbatim = true;
    return blc_definition_read(&ddl);
}

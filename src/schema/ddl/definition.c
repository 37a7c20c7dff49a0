/* What follows from a definition. */
#include "schema/ddl/definition.h"

#include "base/cursor.h"
#include "base/limits.h"

blc_field *blc_definition_field(const blc_definition *table, const char *name)
{
    BLC_EACH (field, table->fields)
        if (blc_names_match(field->name, name))
            return field;
    return NULL;
}

blc_key *blc_definition_key(const blc_definition *table, const char *name)
{
    BLC_EACH (key, table->keys)
        if (key->name && blc_names_match(key->name, name))
            return key;
    return NULL;
}

blc_foreign_key *blc_definition_foreign_key(const blc_definition *table, const char *name)
{
    BLC_EACH (foreign, table->foreign_keys)
        if (foreign->name && blc_names_match(foreign->name, name))
            return foreign;
    return NULL;
}

static bool starts_like(const blc_key *key, const blc_key *start)
{
    if (key->parts.count < start->parts.count || key->kind == BLC_KEY_FULLTEXT ||
        key->kind == BLC_KEY_SPATIAL)
        return false;
    for (size_t i = 0; i < start->parts.count; i++) {
        const blc_key_part *a = &key->parts.items[i], *b = &start->parts.items[i];
        if (!a->column || !b->column || a->prefix != b->prefix || !blc_names_match(a->column, b->column))
            return false;
    }
    return true;
}

/* Of two implicit keys on the same columns the later one stays. */
static bool is_needless(const blc_definition *table, const blc_key *implicit)
{
    BLC_EACH (other, table->keys)
        if (other != implicit && starts_like(other, implicit) &&
            (!other->implicit || other->parts.count > implicit->parts.count || other > implicit))
            return true;
    return false;
}

static void name_key(blc_workspace *space, const blc_definition *table, blc_key *key)
{
    const char *column = key->parts.items[0].column;
    const char *stem = column ? column : "functional_index", *name = stem;
    for (unsigned number = 2;
         number <= BLC_MAX_KEYS + 2 && (blc_definition_key(table, name) || blc_names_match(name, "PRIMARY"));
         number++)
        name = blc_workspace_printf(space, "%.240s_%u", stem, number);
    key->name = name;
}

static void settle_keys(blc_ddl *ddl, blc_definition *table)
{
    for (size_t i = table->keys.count; i-- > 0;) {
        blc_key *key = &table->keys.items[i];
        if (key->implicit && is_needless(table, key))
            BLC_REMOVE(table->keys, key);
    }
    BLC_EACH (key, table->keys) {
        if (key->kind == BLC_KEY_PRIMARY)
            key->name = "PRIMARY";
        else if (!key->name)
            name_key(ddl->space, table, key);
        if (blc_definition_key(table, key->name) != key)
            blc_ddl_object(ddl, "two keys have one name");
        BLC_EACH (part, key->parts) {
            blc_field *field = part->column ? blc_definition_field(table, part->column) : NULL;
            if (part->column && !field && !table->versioned)
                blc_ddl_object(ddl, "a key names a column that the table lacks");
            else if (field && key->kind == BLC_KEY_PRIMARY)
                field->nullability = BLC_NOT_NULL;
        }
    }
}

/* InnoDB counts on from the highest TABLE_ibfk_N. */
static void name_foreign_keys(blc_workspace *space, blc_definition *table, const char *table_name)
{
    uint64_t highest = 0, number;
    BLC_EACH (foreign, table->foreign_keys) {
        blc_cursor name = blc_cursor_over(blc_bytes_of(foreign->name ? foreign->name : ""));
        if (blc_cursor_accept(&name, blc_bytes_of(table_name)) && BLC_ACCEPT(&name, "_ibfk_") &&
            blc_cursor_number(&name, &number) && name.left == 0 && number > highest)
            highest = number;
    }
    BLC_EACH (foreign, table->foreign_keys)
        if (!foreign->name)
            foreign->name = blc_workspace_printf(space, "%.220s_ibfk_%ju", table_name, (uintmax_t)++highest);
}

static void promote_first_timestamp(blc_definition *table)
{
    BLC_EACH (field, table->fields) {
        if (field->type->type == BLC_COLUMN_TIMESTAMP) {
            field->self_updating |= field->nullability != BLC_NULLABLE && !field->default_value &&
                                    field->generation == BLC_ASSIGNED;
            return;
        }
    }
}

void blc_definition_settle(blc_ddl *ddl, blc_definition *table, const char *table_name)
{
    if (table->fields.count > BLC_MAX_COLUMNS || table->keys.count > BLC_MAX_KEYS ||
        table->foreign_keys.count > BLC_MAX_COLUMNS) {
        blc_ddl_object(ddl, "it has more columns or keys than a server allows");
        *table = (blc_definition){0};
        return;
    }
    settle_keys(ddl, table);
    if (!blc_definition_is_transactional(table))
        table->foreign_keys.count = 0; /* such engines accept them and keep none */
    name_foreign_keys(ddl->space, table, table_name);
    if (!ddl->explicit_timestamps && !ddl->verbatim)
        promote_first_timestamp(table);
}

/* Higher is better; 0 for a key that does not tell rows apart. The order is the one in which a server picks
 * the key of a minimal row image. */
static int rank_key(const blc_definition *table, const blc_key *key)
{
    enum { USELESS, PARTIAL, WHOLE, PRIMARY };
    if (key->unsure || (key->kind != BLC_KEY_PRIMARY && key->kind != BLC_KEY_UNIQUE))
        return USELESS;
    bool partial = key->hashed;
    BLC_EACH (part, key->parts) {
        const blc_field *field = part->column ? blc_definition_field(table, part->column) : NULL;
        if (!field || field->nullability != BLC_NOT_NULL || field->generation == BLC_GENERATED_VIRTUAL)
            return USELESS;
        partial |= part->prefix > 0 || field->type->type == BLC_COLUMN_BLOB;
    }
    return key->kind == BLC_KEY_PRIMARY ? PRIMARY : partial ? PARTIAL : WHOLE;
}

const blc_key *blc_definition_row_key(const blc_definition *table)
{
    const blc_key *best = NULL;
    int best_rank = 0;
    BLC_EACH (key, table->keys) {
        int rank = rank_key(table, key);
        if (rank > best_rank) {
            best = key;
            best_rank = rank;
        }
    }
    /* The old versions of a row share its key. */
    return table->versioned ? NULL : best;
}

bool blc_definitions_agree(const blc_definition *a, const blc_definition *b)
{
    if (a->fields.count != b->fields.count || a->versioned != b->versioned)
        return false;
    for (size_t i = 0; i < a->fields.count; i++)
        if (!blc_names_match(a->fields.items[i].name, b->fields.items[i].name) ||
            !blc_fields_agree(&a->fields.items[i], &b->fields.items[i]))
            return false;
    const blc_key *key = blc_definition_row_key(a), *other = blc_definition_row_key(b);
    return key && other ? starts_like(key, other) && starts_like(other, key) : key == other;
}

bool blc_definition_is_transactional(const blc_definition *table)
{
    static const char *const engines[] = {"MyISAM",  "Aria",  "MEMORY",     "HEAP",      "CSV",
                                          "ARCHIVE", "MERGE", "MRG_MyISAM", "BLACKHOLE", "Maria"};
    for (size_t i = 0; table->engine && i < BLC_COUNT(engines); i++)
        if (blc_names_match(table->engine, engines[i]))
            return false;
    return true;
}

/* `zoned` tells, for each column, whether its value or its text depends on the session's time zone. */
static bool reads_zone(blc_workspace *space, const blc_definition *table, const bool *zoned,
                       const char *expression)
{
    blc_ddl ddl = blc_ddl_over(space, blc_tokenizer_over(blc_bytes_of(expression), (blc_dialect){0}), "");
    while (ddl.token.kind != BLC_TOKEN_END) {
        if (blc_ddl_at(&ddl, "FROM_UNIXTIME") || blc_ddl_at(&ddl, "UNIX_TIMESTAMP"))
            return true;
        if (ddl.token.kind != BLC_TOKEN_WORD && ddl.token.kind != BLC_TOKEN_NAME) {
            blc_ddl_take(&ddl);
            continue;
        }
        const blc_field *field = blc_definition_field(table, blc_ddl_name(&ddl));
        if (field && zoned[field - table->fields.items] && !blc_ddl_at_symbol(&ddl, '('))
            return true;
    }
    return false;
}

bool blc_definition_depends_on_zone(blc_workspace *space, const blc_definition *table)
{
    const blc_field *fields = table->fields.items;
    bool *zoned = blc_workspace_allocate(space, table->fields.count, sizeof *zoned);
    if (!zoned)
        return false;
    for (size_t i = 0; i < table->fields.count; i++)
        zoned[i] = fields[i].type->type == BLC_COLUMN_TIMESTAMP;
    for (size_t i = 0; i < table->fields.count; i++) {
        if (!fields[i].expression || fields[i].expression[0] != '(')
            continue;
        zoned[i] |= reads_zone(space, table, zoned, fields[i].expression);
        if (zoned[i] && fields[i].generation == BLC_GENERATED_STORED)
            return true;
    }
    BLC_EACH (key, table->keys) {
        BLC_EACH (part, key->parts) {
            const blc_field *field = part->column ? blc_definition_field(table, part->column) : NULL;
            if (part->expression
                    ? reads_zone(space, table, zoned, part->expression)
                    : field && field->generation == BLC_GENERATED_VIRTUAL && zoned[field - fields])
                return true;
        }
    }
    return false;
}

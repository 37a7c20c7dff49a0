/* Applying an alteration, in the server's own order: drop and replace columns where they stand, then add and
 * move columns in the order of the clauses, then bring the keys along. */
#include "schema/ddl/alter.h"

#include <strings.h>

bool blc_alteration_reshapes(const blc_alteration *alteration)
{
    BLC_EACH (drop, alteration->drops)
        if (drop->what == BLC_DROP_COLUMN)
            return true;
    BLC_EACH (key, alteration->added.keys)
        if (key->kind == BLC_KEY_PRIMARY || key->kind == BLC_KEY_UNIQUE)
            return true;
    return alteration->columns.count > 0 || alteration->conversion.given || alteration->added.versioned ||
           alteration->drops_versioning || alteration->new_name.name || alteration->other.name;
}

static bool drops(const blc_alteration *alteration, blc_dropped what, const char *name)
{
    BLC_EACH (drop, alteration->drops)
        if (drop->what == what && blc_names_match(drop->name, name))
            return true;
    return false;
}

static const blc_column_change *change_of(const blc_alteration *alteration, const char *old_name)
{
    BLC_EACH (change, alteration->columns)
        if (change->old_name && blc_names_match(change->old_name, old_name))
            return change;
    return NULL;
}

const char *blc_alteration_column_name(const blc_alteration *alteration, const char *old_name)
{
    const blc_column_change *change = change_of(alteration, old_name);
    return change ? change->field.name : old_name;
}

static void misfit(blc_ddl *ddl, const char *complaint, const char *name)
{
    if (!ddl->problem)
        blc_ddl_object(ddl, blc_workspace_printf(ddl->space, "%s `%s`", complaint, name));
}

/* MariaDB lets a column that an expression reads be renamed. */
static const char *follow_renamings(blc_workspace *space, const blc_alteration *alteration,
                                    const char *expression)
{
    if (!expression || expression[0] != '(' || alteration->columns.count == 0)
        return expression;
    blc_ddl ddl = blc_ddl_over(space, blc_tokenizer_over(blc_bytes_of(expression), (blc_dialect){0}), "");
    const uint8_t *copied = ddl.tokenizer.start;
    space->text.size = 0;
    while (ddl.token.kind != BLC_TOKEN_END) {
        blc_token token = ddl.token;
        const char *name = blc_ddl_string(&ddl);
        if ((token.kind != BLC_TOKEN_WORD && token.kind != BLC_TOKEN_NAME) || blc_ddl_at_symbol(&ddl, '('))
            continue;
        const char *new_name = blc_alteration_column_name(alteration, name);
        if (!blc_names_match(name, new_name)) {
            blc_buffer_add(&space->text, blc_bytes_between(copied, token.text.data));
            blc_sql_add_name(&space->text, blc_bytes_of(new_name));
            copied = token.text.data + token.text.size;
        }
    }
    blc_buffer_add(&space->text, blc_bytes_between(copied, ddl.tokenizer.end));
    return blc_workspace_copy(space, blc_buffer_bytes(&space->text));
}

typedef struct altering {
    blc_ddl *ddl;
    const blc_alteration *alteration;
    blc_alter_target target;
    const blc_definition *old;
    blc_definition table;
} altering;

static const blc_charset *chosen(const altering *self, blc_charset_choice choice)
{
    return choice.is_default ? self->target.database_charset : choice.charset;
}

static blc_field new_field(const altering *self, const blc_column_change *change)
{
    blc_field field = change->field;
    const blc_charset *own = field.charset.charset;
    /* CONVERT TO overrides even what a column of the same statement asks for. */
    if (self->alteration->conversion.given && !(own && own->family == BLC_CHARSET_BINARY))
        field.charset = (blc_charset_choice){true, false, chosen(self, self->alteration->conversion)};
    blc_field_inherit(&field, self->table.charset.charset);
    if (self->alteration->conversion.given)
        blc_field_doubt_size(&field); /* MySQL may even make it smaller than it asks */
    return field;
}

static void keep_columns(altering *self)
{
    const blc_alteration *alteration = self->alteration;
    BLC_EACH (drop, alteration->drops)
        if (drop->what == BLC_DROP_COLUMN && !drop->conditional &&
            !blc_definition_field(self->old, drop->name))
            misfit(self->ddl, "the definition has no column", drop->name);
    BLC_EACH (old, self->old->fields) {
        if (drops(alteration, BLC_DROP_COLUMN, old->name))
            continue;
        const blc_column_change *change = change_of(alteration, old->name);
        blc_field field = *old;
        if (change && change->field.type) {
            field = new_field(self, change);
        } else {
            field.name = change ? change->field.name : old->name;
            field.expression = follow_renamings(self->ddl->space, alteration, old->expression);
            if (drops(alteration, BLC_DROP_DEFAULT, old->name))
                field.default_value = NULL;
            field.invisible = drops(alteration, BLC_DROP_VISIBILITY, old->name) ||
                              (old->invisible && !drops(alteration, BLC_DROP_INVISIBILITY, old->name));
            if (alteration->conversion.given)
                blc_field_convert(&field, chosen(self, alteration->conversion));
        }
        BLC_APPEND(self->ddl->space, self->table.fields, field);
    }
}

/* Moves the last column to where the clause wants it. */
static void place_last(altering *self, const blc_column_change *change)
{
    blc_field *fields = self->table.fields.items, *last = &fields[self->table.fields.count - 1],
              moved = *last;
    blc_field *after = change->after ? blc_definition_field(&self->table, change->after) : NULL;
    if (change->after && (!after || after == last)) {
        misfit(self->ddl, "the definition has no column", change->after);
    } else if (after || change->first) {
        blc_field *place = after ? after + 1 : fields;
        memmove(place + 1, place, (size_t)(last - place) * sizeof *place);
        *place = moved;
    }
}

/* Whether an ADD COLUMN IF NOT EXISTS is left out. */
static bool is_there_already(const altering *self, const blc_column_change *change)
{
    for (const blc_column_change *earlier = self->alteration->columns.items; earlier < change; earlier++)
        if (blc_names_match(earlier->field.name, change->field.name))
            return true;
    return blc_definition_field(self->old, change->field.name) != NULL;
}

/* MariaDB lets MODIFY replace a column that an earlier clause adds. */
static bool modifies_new_column(const altering *self, const blc_column_change *change)
{
    if (!self->ddl->tokenizer.mariadb || !change->field.type ||
        !blc_names_match(change->old_name, change->field.name))
        return false;
    bool was_there = blc_definition_field(self->old, change->old_name);
    if (was_there ? !drops(self->alteration, BLC_DROP_COLUMN, change->old_name) : change->conditional)
        return false;
    for (const blc_column_change *earlier = self->alteration->columns.items; earlier < change; earlier++)
        if (!earlier->old_name && blc_names_match(earlier->field.name, change->old_name))
            return true;
    return false;
}

static void place_column(altering *self, const blc_column_change *change)
{
    blc_field field;
    if (!change->old_name) {
        if (change->conditional && is_there_already(self, change))
            return;
        field = new_field(self, change);
    } else if (modifies_new_column(self, change)) {
        blc_field *added = blc_definition_field(&self->table, change->old_name);
        if (added)
            BLC_REMOVE(self->table.fields, added);
        field = new_field(self, change);
    } else if (!blc_definition_field(self->old, change->old_name)) {
        if (!change->conditional)
            misfit(self->ddl, "the definition has no column", change->old_name);
        return;
    } else if (drops(self->alteration, BLC_DROP_COLUMN, change->old_name) ||
               change_of(self->alteration, change->old_name) != change) {
        misfit(self->ddl, "two clauses change the column", change->old_name);
        return;
    } else {
        blc_field *kept = blc_definition_field(&self->table, change->field.name);
        if (!kept || (!change->first && !change->after))
            return;
        field = *kept;
        BLC_REMOVE(self->table.fields, kept);
    }
    BLC_APPEND(self->ddl->space, self->table.fields, field);
    if (!self->ddl->space->out_of_memory)
        place_last(self, change);
}

#define GENERATED_KEY "my_row_id"

static bool is_innodb(const char *engine)
{
    return !engine || strcasecmp(engine, "InnoDB") == 0;
}

/* MySQL tells its generated invisible primary key by how it looks, whoever declared it. */
static bool has_generated_key(const blc_definition *table)
{
    const blc_field *first = table->fields.items;
    const blc_key *key = blc_definition_key(table, "PRIMARY");
    return key && key->parts.count == 1 && key->parts.items[0].column && table->fields.count > 0 &&
           blc_names_match(key->parts.items[0].column, GENERATED_KEY) &&
           blc_names_match(first->name, GENERATED_KEY) && first->invisible && first->is_unsigned &&
           first->type->type == BLC_COLUMN_INTEGER && first->type->size == sizeof(uint64_t) &&
           is_innodb(table->engine);
}

/* That key stays the first column, whatever is put FIRST. */
static void keep_generated_key_first(altering *self)
{
    enum { FIRST_WITH_GENERATED_KEYS = 80030 };
    const blc_tokenizer *server = &self->ddl->tokenizer;
    blc_field *first = self->table.fields.items, *key = blc_definition_field(&self->table, GENERATED_KEY);
    if (!key || key == first || server->mariadb || !has_generated_key(self->old) ||
        (server->dialect.mysql_version != 0 && server->dialect.mysql_version < FIRST_WITH_GENERATED_KEYS) ||
        drops(self->alteration, BLC_DROP_COLUMN, GENERATED_KEY) || !is_innodb(self->alteration->added.engine))
        return;
    /* A schema that version 1.0 saved does not say which columns are AUTO_INCREMENT. */
    if (!key->auto_increment || server->dialect.mysql_version == 0)
        misfit(self->ddl, "the server may have kept in first place the column", GENERATED_KEY);
    blc_field moved = *key;
    memmove(first + 1, first, (size_t)(key - first) * sizeof *first);
    *first = moved;
}

static void place_columns(altering *self)
{
    BLC_EACH (change, self->alteration->columns)
        place_column(self, change);
    keep_generated_key_first(self);
    BLC_EACH (change, self->alteration->columns) {
        size_t namesakes = 0;
        BLC_EACH (field, self->table.fields)
            namesakes += blc_names_match(field->name, change->field.name);
        if (namesakes > 1)
            misfit(self->ddl, "the definition already has a column", change->field.name);
    }
    if (self->table.fields.count == 0)
        blc_ddl_object(self->ddl, "it leaves no columns");
}

/* Whether the statement names a key that the definition lacks, so that one of ours may go by that name. */
static bool misses_a_key(const altering *self)
{
    const char *missing = NULL;
    BLC_EACH (drop, self->alteration->drops)
        if (drop->what == BLC_DROP_KEY && !drop->conditional && !blc_definition_key(self->old, drop->name))
            missing = drop->name;
    BLC_EACH (renaming, self->alteration->key_renamings)
        if (!blc_definition_key(self->old, renaming->from))
            missing = renaming->from;
    if (missing && self->target.key_names_sure)
        misfit(self->ddl, "the definition has no key", missing);
    return missing != NULL;
}

/* The column that stands in keys where `old_name` stood, or NULL. A server takes the first that either had
 * that name or is added under it. */
static const char *heir_in_keys(const altering *self, const char *old_name)
{
    const blc_alteration *alteration = self->alteration;
    const char *new_name = blc_alteration_column_name(alteration, old_name);
    bool dropped = drops(alteration, BLC_DROP_COLUMN, old_name);
    const blc_field *added = NULL, *kept = dropped ? NULL : blc_definition_field(&self->table, new_name);
    BLC_EACH (change, alteration->columns)
        if (!change->old_name && !change->conditional && blc_names_match(change->field.name, old_name))
            added = blc_definition_field(&self->table, old_name);
    return added && (!kept || added < kept) ? added->name : dropped ? NULL : new_name;
}

static void keep_key(altering *self, const blc_key *old, bool unsure)
{
    const blc_alteration *alteration = self->alteration;
    blc_key key = *old;
    key.unsure |= unsure && key.kind == BLC_KEY_UNIQUE;
    key.parts.items = NULL;
    key.parts.count = key.parts.capacity = 0;
    BLC_EACH (renaming, alteration->key_renamings) {
        if (blc_names_match(renaming->from, old->name)) {
            key.name = renaming->to;
            key.implicit = false;
        }
    }
    BLC_EACH (old_part, old->parts) {
        blc_key_part part = *old_part;
        part.expression = follow_renamings(self->ddl->space, alteration, part.expression);
        if (part.expression || (part.column = heir_in_keys(self, part.column)))
            BLC_APPEND(self->ddl->space, key.parts, part);
    }
    if (key.parts.count > 0)
        BLC_APPEND(self->ddl->space, self->table.keys, key);
}

static bool drops_key(const altering *self, const blc_key *key)
{
    return drops(self->alteration, BLC_DROP_KEY, key->name) ||
           (drops(self->alteration, BLC_DROP_CONSTRAINT, key->name) && key->kind != BLC_KEY_PLAIN &&
            !blc_definition_foreign_key(self->old, key->name));
}

static void change_keys(altering *self)
{
    bool unsure = misses_a_key(self);
    BLC_EACH (key, self->old->keys)
        if (key->name && !drops_key(self, key))
            keep_key(self, key, unsure);
    BLC_EACH (key, self->alteration->added.keys) {
        const char *name = key->kind == BLC_KEY_PRIMARY ? "PRIMARY"
                           : key->name                  ? key->name
                                                        : key->parts.items[0].column;
        if (!key->if_absent || !name || !blc_definition_key(&self->table, name))
            BLC_APPEND(self->ddl->space, self->table.keys, *key);
    }
}

void blc_alteration_apply_blind(blc_workspace *space, const blc_alteration *alteration, blc_definition *table)
{
    for (size_t i = table->foreign_keys.count; i-- > 0;) {
        blc_foreign_key *foreign = &table->foreign_keys.items[i];
        BLC_EACH (column, foreign->columns)
            *column = blc_alteration_column_name(alteration, *column);
        if (foreign->name && (drops(alteration, BLC_DROP_FOREIGN_KEY, foreign->name) ||
                              drops(alteration, BLC_DROP_CONSTRAINT, foreign->name)))
            BLC_REMOVE(table->foreign_keys, foreign);
    }
    BLC_EACH (foreign, alteration->added.foreign_keys)
        if (!foreign->if_absent || !foreign->name || !blc_definition_foreign_key(table, foreign->name))
            BLC_APPEND(space, table->foreign_keys, *foreign);
    if (alteration->added.engine)
        table->engine = alteration->added.engine;
    table->versioned = (table->versioned && !alteration->drops_versioning) || alteration->added.versioned;
    table->sequence |= alteration->added.sequence;
}

void blc_alteration_apply(blc_ddl *ddl, const blc_alteration *alteration, blc_alter_target target,
                          blc_definition *table)
{
    altering self = {ddl, alteration, target, table, {.charset = table->charset}};
    blc_charset_choice choice =
        alteration->added.charset.given ? alteration->added.charset : alteration->conversion;
    if (choice.given)
        self.table.charset = (blc_charset_choice){.given = true, .charset = chosen(&self, choice)};
    keep_columns(&self);
    place_columns(&self);
    change_keys(&self);
    table->fields = self.table.fields;
    table->keys = self.table.keys;
    table->charset = self.table.charset;
    blc_alteration_apply_blind(ddl->space, alteration, table);
    blc_definition_settle(ddl, table, target.name);
}

static bool introduces_column(const blc_alteration *alteration, const char *name)
{
    BLC_EACH (change, alteration->columns)
        if (blc_names_match(change->field.name, name))
            return true;
    return false;
}

static bool shows_change(const blc_alteration *alteration, const blc_column_change *change,
                         const blc_definition *table)
{
    const blc_field *field = blc_definition_field(table, change->field.name);
    if (change->conditional)
        return true;
    if (!field || (change->old_name && !introduces_column(alteration, change->old_name) &&
                   blc_definition_field(table, change->old_name)))
        return false;
    /* A later clause may move columns again, and the server may widen a string type. */
    bool behind_key =
        change->first && field == table->fields.items + 1 && blc_names_match(field[-1].name, GENERATED_KEY);
    if (alteration->columns.count == 1 && (change->first || change->after) && !behind_key &&
        (field == table->fields.items ? !change->first
                                      : !change->after || !blc_names_match(field[-1].name, change->after)))
        return false;
    return !change->field.type || field->type->type == BLC_COLUMN_BLOB || field->labels.count > 0 ||
           alteration->conversion.given || blc_fields_agree(field, &change->field);
}

static bool has_unique_key_on(const blc_definition *table, const blc_key *wanted)
{
    BLC_EACH (key, table->keys) {
        const char *first = key->parts.items[0].column, *wanted_first = wanted->parts.items[0].column;
        if (key->kind == wanted->kind && key->parts.count >= wanted->parts.count &&
            (!first || !wanted_first || blc_names_match(first, wanted_first)))
            return true;
    }
    return false;
}

bool blc_alteration_could_give(const blc_alteration *alteration, const blc_definition *table)
{
    BLC_EACH (change, alteration->columns)
        if (!shows_change(alteration, change, table))
            return false;
    BLC_EACH (drop, alteration->drops)
        if (drop->what == BLC_DROP_COLUMN && blc_definition_field(table, drop->name) &&
            !introduces_column(alteration, drop->name))
            return false;
    BLC_EACH (key, alteration->added.keys)
        if ((key->kind == BLC_KEY_PRIMARY || key->kind == BLC_KEY_UNIQUE) && !key->if_absent &&
            !has_unique_key_on(table, key))
            return false;
    const blc_charset *converted = alteration->conversion.charset;
    BLC_EACH (field, table->fields)
        if (converted && field->charset.charset && field->charset.charset != converted &&
            field->charset.charset->family != BLC_CHARSET_BINARY)
            return false;
    return alteration->added.versioned ? table->versioned
                                       : !alteration->drops_versioning || !table->versioned;
}

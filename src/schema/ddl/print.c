/* A definition as SQL: the form in which the catalog both keeps and saves it. */
#include "base/number.h"
#include "schema/ddl/definition.h"

static void add_name(blc_buffer *out, const char *name)
{
    blc_sql_add_name(out, blc_bytes_of(name));
}

void blc_add_qualified(blc_buffer *out, blc_qualified name)
{
    if (*name.database) {
        add_name(out, name.database);
        BLC_ADD(out, ".");
    }
    add_name(out, name.name);
}

/* Appends both, unless `value` is NULL. */
static void add_clause(blc_buffer *out, const char *words, const char *value)
{
    if (value) {
        blc_buffer_add_text(out, words);
        blc_buffer_add_text(out, value);
    }
}

static void add_if(blc_buffer *out, bool wanted, const char *words)
{
    if (wanted)
        blc_buffer_add_text(out, words);
}

static void print_field(const blc_field *field, blc_buffer *out)
{
    add_name(out, field->name);
    BLC_ADD(out, " ");
    blc_field_add_type(field, out);
    add_if(out, field->compressed, " COMPRESSED");
    add_clause(out, " CHARSET ", field->charset.charset ? field->charset.charset->name : NULL);
    add_clause(out, " AS ", field->expression);
    add_if(out, field->generation == BLC_GENERATED_STORED && field->expression[0] == '(', " STORED");
    add_if(out, field->nullability == BLC_NULLABLE && field->type->type == BLC_COLUMN_TIMESTAMP, " NULL");
    add_if(out, field->nullability == BLC_NOT_NULL, " NOT NULL");
    add_if(out, field->auto_increment, " AUTO_INCREMENT");
    add_clause(out, " DEFAULT ", field->default_value);
    add_if(out, field->self_updating, " ON UPDATE CURRENT_TIMESTAMP");
    if (field->self_updating && field->has_length)
        blc_buffer_printf(out, "(%u)", field->length);
    add_if(out, field->invisible, " INVISIBLE");
    add_if(out, field->may_be_wider, " COMMENT '" BLC_REMARK_WIDER "'");
    add_if(out, field->labels_unsure, " COMMENT '" BLC_REMARK_LABELS "'");
}

static void print_key(const blc_key *key, blc_buffer *out)
{
    static const char *const words[] = {[BLC_KEY_PLAIN] = "KEY ",
                                        [BLC_KEY_PRIMARY] = "PRIMARY KEY",
                                        [BLC_KEY_UNIQUE] = "UNIQUE KEY ",
                                        [BLC_KEY_FULLTEXT] = "FULLTEXT KEY ",
                                        [BLC_KEY_SPATIAL] = "SPATIAL KEY "};
    blc_buffer_add_text(out, words[key->kind]);
    if (key->kind != BLC_KEY_PRIMARY && key->name)
        add_name(out, key->name);
    BLC_EACH (part, key->parts) {
        blc_buffer_add_text(out, part == key->parts.items ? " (" : ",");
        if (part->column)
            add_name(out, part->column);
        else
            blc_buffer_add_text(out, part->expression);
        if (part->prefix > 0)
            blc_buffer_printf(out, "(%u)", part->prefix);
    }
    BLC_ADD(out, ")");
    add_if(out, key->hashed, " USING HASH");
    add_if(out, key->implicit, " COMMENT '" BLC_REMARK_IMPLICIT "'");
    add_if(out, key->unsure, " COMMENT '" BLC_REMARK_UNSURE "'");
}

static void print_columns(blc_name_list columns, blc_buffer *out)
{
    BLC_EACH (column, columns) {
        blc_buffer_add_text(out, column == columns.items ? " (" : ",");
        add_name(out, *column);
    }
    add_if(out, columns.count > 0, ")");
}

static void print_foreign_key(const blc_foreign_key *foreign, const char *database, blc_buffer *out)
{
    static const char *const actions[] = {[BLC_ON_CASCADE] = "CASCADE", [BLC_ON_SET_NULL] = "SET NULL"};
    blc_qualified parent = foreign->parent;
    if (strcmp(parent.database, database) == 0)
        parent.database = "";
    if (foreign->name) {
        BLC_ADD(out, "CONSTRAINT ");
        add_name(out, foreign->name);
        BLC_ADD(out, " ");
    }
    BLC_ADD(out, "FOREIGN KEY");
    print_columns(foreign->columns, out);
    BLC_ADD(out, " REFERENCES ");
    blc_add_qualified(out, parent);
    print_columns(foreign->parent_columns, out);
    add_clause(out, " ON DELETE ", actions[foreign->on_delete]);
    add_clause(out, " ON UPDATE ", actions[foreign->on_update]);
}

static void start_element(blc_buffer *out, size_t start)
{
    blc_buffer_add_text(out, out->size == start ? "\n " : ",\n ");
}

void blc_definition_print(const blc_definition *table, const char *database, blc_buffer *out)
{
    BLC_ADD(out, "(");
    size_t start = out->size;
    BLC_EACH (field, table->fields) {
        start_element(out, start);
        print_field(field, out);
    }
    BLC_EACH (key, table->keys) {
        start_element(out, start);
        print_key(key, out);
    }
    BLC_EACH (foreign, table->foreign_keys) {
        start_element(out, start);
        print_foreign_key(foreign, database, out);
    }
    BLC_ADD(out, "\n)");
    if (table->engine) {
        BLC_ADD(out, " ENGINE=");
        blc_ddl_add_string(out, blc_bytes_of(table->engine));
    }
    add_clause(out, " CHARSET=", table->charset.charset ? table->charset.charset->name : NULL);
    add_if(out, table->sequence, " SEQUENCE=1");
    add_if(out, table->versioned, " WITH SYSTEM VERSIONING");
}

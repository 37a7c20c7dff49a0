#include "schema/catalog/match.h"

#include <strings.h>

enum { LONGEST_CHARACTER = 4, SYSTEM_TIME_SCALE = 6, HASH_SIZE = 8 };

static bool is_string(blc_column_type type)
{
    return type == BLC_COLUMN_CHAR || type == BLC_COLUMN_VARCHAR || type == BLC_COLUMN_BLOB;
}

static bool is_temporal(blc_column_type type)
{
    return type == BLC_COLUMN_TIME || type == BLC_COLUMN_DATETIME || type == BLC_COLUMN_TIMESTAMP;
}

static bool is_logged_as_binary(blc_column_type type)
{
    return type == BLC_COLUMN_UUID || type == BLC_COLUMN_INET4 || type == BLC_COLUMN_INET6;
}

/* MariaDB logs JSON as LONGTEXT, and VECTOR as VARBINARY. */
static blc_column_type logged_type(const blc_field *field, bool mariadb)
{
    blc_column_type type = field->type->type;
    return mariadb && type == BLC_COLUMN_JSON     ? BLC_COLUMN_BLOB
           : mariadb && type == BLC_COLUMN_VECTOR ? BLC_COLUMN_VARCHAR
                                                  : type;
}

static const blc_charset *charset_of(const blc_field *field)
{
    return is_string(field->type->type) && !field->type->is_text
               ? blc_charset_by_collation(BLC_COLLATION_BINARY)
               : field->charset.charset;
}

/* The length that a map gives, where a character takes up to `width` bytes. */
static uint64_t stored_length(const blc_field *field, unsigned width)
{
    enum { DEFAULT_DIGITS = 10 };
    size_t label_bytes = (field->labels.count + 7) / 8;
    switch (field->type->type) {
    case BLC_COLUMN_DECIMAL:
        return field->length > 0 ? field->length : DEFAULT_DIGITS;
    case BLC_COLUMN_BIT:
        return field->length > 0 ? field->length : 1;
    case BLC_COLUMN_CHAR:
        return (uint64_t)(field->has_length ? field->length : 1) * width;
    case BLC_COLUMN_VARCHAR:
        return (uint64_t)field->length * width + field->compressed;
    case BLC_COLUMN_ENUM:
        return field->labels.count > UINT8_MAX ? 2 : 1;
    case BLC_COLUMN_SET:
        return label_bytes > 4 ? 8 : label_bytes;
    default:
        return field->type->size;
    }
}

static uint8_t scale_of(const blc_field *field)
{
    blc_column_type type = field->type->type;
    uint32_t scale = is_temporal(type) ? field->length : type == BLC_COLUMN_DECIMAL ? field->scale : 0;
    return scale < UINT8_MAX ? (uint8_t)scale : UINT8_MAX;
}

static bool type_fits(const blc_field *field, const blc_column *column, bool mariadb)
{
    blc_column_type type = field->type->type;
    if (is_logged_as_binary(type))
        return column->type == BLC_COLUMN_CHAR || column->type == type;
    return column->type == logged_type(field, mariadb);
}

static bool size_fits(const blc_field *field, const blc_column *column, bool mariadb)
{
    if (is_temporal(column->type)) {
        enum { MOST_DIGITS = 6 };
        return column->old_temporal && mariadb ? scale_of(field) <= MOST_DIGITS
                                               : column->scale == scale_of(field);
    }
    if (field->type->type == BLC_COLUMN_VECTOR && column->type == BLC_COLUMN_VARCHAR)
        return column->length == (uint64_t)field->length * sizeof(float);
    const blc_charset *charset = charset_of(field) ? charset_of(field) : column->charset;
    switch (column->type) {
    case BLC_COLUMN_CHAR:
    case BLC_COLUMN_VARCHAR:
        for (unsigned width = 1; width <= LONGEST_CHARACTER; width++)
            if (column->length == stored_length(field, charset ? charset->max_length : width))
                return true;
        return false;
    case BLC_COLUMN_BLOB:
        return column->length == field->type->size ||
               (field->may_be_wider && column->length > field->type->size);
    case BLC_COLUMN_INTEGER:
    case BLC_COLUMN_DECIMAL:
    case BLC_COLUMN_BIT:
    case BLC_COLUMN_ENUM:
    case BLC_COLUMN_SET:
        return column->length == stored_length(field, 1) && column->scale == scale_of(field);
    default:
        return true;
    }
}

/* What differs, or NULL. */
static const char *column_misfit(const blc_field *field, const blc_column *column, bool mariadb)
{
    if (column->name && !blc_names_match(column->name, field->name))
        return "name";
    if (!type_fits(field, column, mariadb))
        return "type";
    if (column->charset && charset_of(field) && column->charset != charset_of(field))
        return "character set";
    if (!size_fits(field, column, mariadb) || (column->labels && column->label_count != field->labels.count))
        return "size";
    if (field->nullability == (column->nullable ? BLC_NOT_NULL : BLC_NULLABLE))
        return "NULL or NOT NULL";
    if (column->type == BLC_COLUMN_INTEGER &&
        column->sign == (field->is_unsigned ? BLC_SIGNED : BLC_UNSIGNED))
        return "sign";
    return NULL;
}

/* MariaDB adds row_start and row_end to a versioned table that does not declare its own. */
static size_t system_time_count(const blc_definition *definition)
{
    BLC_EACH (field, definition->fields)
        if (field->expression && field->expression[0] != '(')
            return 0;
    return definition->versioned ? 2 : 0;
}

/* Whether MariaDB may keep the key as a hash, which it does if asked to or if the key is too long. */
static bool may_be_hashed(const blc_definition *definition, const blc_key *key)
{
    enum { SHORTEST_KEY_LIMIT = 767, LONGEST_NUMBER = 32 };
    uint64_t bytes = 0;
    BLC_EACH (part, key->parts) {
        const blc_field *field = part->column ? blc_definition_field(definition, part->column) : NULL;
        blc_column_type type = field ? field->type->type : BLC_COLUMN_INTEGER;
        if (!part->prefix &&
            (type == BLC_COLUMN_BLOB || type == BLC_COLUMN_JSON || type == BLC_COLUMN_GEOMETRY))
            return key->kind == BLC_KEY_UNIQUE;
        bytes += is_string(type) ? (uint64_t)(part->prefix ? part->prefix : field->length) * LONGEST_CHARACTER
                                 : LONGEST_NUMBER;
    }
    return key->kind == BLC_KEY_UNIQUE && (key->hashed || bytes > SHORTEST_KEY_LIMIT);
}

/* The columns that a server makes for keys come last: MariaDB's hashes, and MySQL's indexed expressions,
 * which only some versions log. */
static bool hidden_columns_fit(const blc_definition *definition, const blc_table *map, size_t first)
{
    size_t possible = 0;
    BLC_EACH (key, definition->keys) {
        possible += map->mariadb && may_be_hashed(definition, key);
        BLC_EACH (part, key->parts)
            possible += part->expression != NULL;
    }
    for (const blc_column *column = map->columns + first; column < map->columns + map->column_count; column++)
        if (map->mariadb && (column->type != BLC_COLUMN_INTEGER || column->length != HASH_SIZE ||
                             (column->name && strncasecmp(column->name, "DB_ROW_HASH_", 12) != 0)))
            return false;
    size_t count = map->column_count - first;
    return map->mariadb ? count <= possible : count == 0 || count == possible;
}

const char *blc_definition_misfit(blc_workspace *space, const blc_definition *definition,
                                  const blc_table *map)
{
    size_t declared = definition->fields.count, named = declared + system_time_count(definition);
    if (map->column_count < named || !hidden_columns_fit(definition, map, named))
        return blc_workspace_printf(space, "its definition has %zu columns and its rows have %zu", named,
                                    map->column_count);
    for (size_t i = 0; i < declared; i++) {
        const blc_field *field = &definition->fields.items[i];
        const char *difference = column_misfit(field, &map->columns[i], map->mariadb);
        if (difference)
            return blc_workspace_printf(space,
                                        "its definition and its rows differ in the %s of column %zu (`%s`)",
                                        difference, i + 1, field->name);
    }
    for (size_t i = declared; i < named; i++)
        if (map->columns[i].type != BLC_COLUMN_TIMESTAMP)
            return "its definition has system versioning and its rows do not";
    return NULL;
}

static bool copy_labels(const blc_field *field, blc_table *table, blc_column *column)
{
    blc_bytes *labels = blc_object_allocate(table, field->labels.count, sizeof *labels);
    for (size_t i = 0; labels && i < field->labels.count; i++) {
        labels[i] = field->labels.items[i];
        if (!(labels[i].data = (const uint8_t *)blc_object_copy(table, labels[i])))
            return false;
    }
    column->labels = labels;
    column->label_count = (uint32_t)field->labels.count;
    return labels != NULL;
}

static bool inform_column(blc_workspace *space, const blc_field *field, blc_table *table, blc_column *column)
{
    blc_column_type type = field->type->type;
    if (is_logged_as_binary(type))
        column->type = type;
    if (column->old_temporal && is_temporal(type)) {
        column->scale = scale_of(field);
        blc_column_lay_out(column);
    }
    if (column->sign == BLC_SIGN_UNKNOWN && type <= BLC_COLUMN_DECIMAL)
        column->sign = field->is_unsigned ? BLC_UNSIGNED : BLC_SIGNED;
    if (!column->charset)
        column->charset = type == column->type        ? charset_of(field)
                          : type == BLC_COLUMN_VECTOR ? blc_charset_by_collation(BLC_COLLATION_BINARY)
                                                      : blc_charset_by_collation(BLC_COLLATION_UTF8MB4);
    column->generation = field->generation;
    column->self_updating = field->self_updating;
    column->auto_increment = field->auto_increment;
    column->hidden = false;
    space->text.size = 0;
    blc_field_add_type(field, &space->text);
    return (column->name || (column->name = blc_object_copy(table, blc_bytes_of(field->name)))) &&
           (column->sql_type = blc_object_copy(table, blc_buffer_bytes(&space->text))) &&
           (column->labels || field->labels.count == 0 || field->labels_unsure ||
            copy_labels(field, table, column));
}

/* `index` counts from the first column that the definition does not declare. */
static bool inform_added_column(const blc_definition *definition, size_t index, blc_table *table,
                                blc_column *column, blc_workspace *space)
{
    size_t timed = system_time_count(definition);
    column->hidden = index >= timed;
    column->generation = column->hidden ? BLC_GENERATED_VIRTUAL : BLC_GENERATED_STORED;
    column->self_updating = false;
    if (table->mariadb && column->hidden)
        column->sign = BLC_UNSIGNED;
    if (!column->hidden && column->old_temporal) {
        column->scale = SYSTEM_TIME_SCALE;
        blc_column_lay_out(column);
    }
    const char *name = !column->hidden
                           ? index == 0 ? "row_start" : "row_end"
                           : blc_workspace_printf(space, table->mariadb ? "DB_ROW_HASH_%zu" : "!hidden!%zu",
                                                  index - timed + 1);
    return column->name || (column->name = blc_object_copy(table, blc_bytes_of(name)));
}

size_t blc_table_column_index(const blc_table *table, const char *name)
{
    size_t index = 0;
    while (index < table->column_count &&
           !(table->columns[index].name && blc_names_match(table->columns[index].name, name)))
        index++;
    return index;
}

static bool inform_key(const blc_definition *definition, blc_table *table)
{
    const blc_key *key = table->key_count == 0 ? blc_definition_row_key(definition) : NULL;
    if (!key)
        return true;
    uint16_t *columns = blc_object_allocate(table, key->parts.count, sizeof *columns);
    for (size_t i = 0; columns && i < key->parts.count; i++)
        columns[table->key_count++] =
            (uint16_t)(blc_definition_field(definition, key->parts.items[i].column) -
                       definition->fields.items);
    table->key = columns;
    return columns != NULL;
}

/* What an expression or a period reads is not looked into, so such a key depends on every column. */
static void mark_unique(const blc_definition *definition, const blc_key *key, blc_table *table)
{
    bool all = key->unsure;
    BLC_EACH (part, key->parts) {
        const blc_field *field = part->column ? blc_definition_field(definition, part->column) : NULL;
        if (field && field->generation == BLC_ASSIGNED)
            table->columns[field - definition->fields.items].unique = true;
        else
            all = true;
    }
    for (size_t i = 0; all && i < table->column_count; i++)
        table->columns[i].unique = true;
}

static void inform_constraints(const blc_definition *definition, blc_table *table)
{
    BLC_EACH (key, definition->keys)
        if (key->kind == BLC_KEY_PRIMARY || key->kind == BLC_KEY_UNIQUE)
            mark_unique(definition, key, table);
    BLC_EACH (foreign, definition->foreign_keys) {
        BLC_EACH (name, foreign->columns) {
            const blc_field *field = blc_definition_field(definition, *name);
            if (field)
                table->columns[field - definition->fields.items].refers = true;
        }
    }
}

bool blc_definition_inform(blc_workspace *space, const blc_definition *definition, blc_table *table)
{
    size_t declared = definition->fields.count;
    for (size_t i = 0; i < table->column_count; i++)
        if (!(i < declared ? inform_column(space, &definition->fields.items[i], table, &table->columns[i])
                           : inform_added_column(definition, i - declared, table, &table->columns[i], space)))
            return false;
    table->zone_dependent = blc_definition_depends_on_zone(space, definition);
    inform_constraints(definition, table);
    return inform_key(definition, table);
}

blc_table *blc_definition_outline(const blc_definition *definition, blc_bytes database, blc_bytes name,
                                  bool mariadb)
{
    enum { LONGEST_STRING = UINT16_MAX };
    size_t declared = definition->fields.count;
    blc_table *table = blc_table_new(database, name, declared + system_time_count(definition));
    for (size_t i = 0; table && i < table->column_count; i++) {
        blc_column *column = &table->columns[i];
        *column = (blc_column){.type = BLC_COLUMN_TIMESTAMP, .scale = SYSTEM_TIME_SCALE};
        if (i < declared) {
            const blc_field *field = &definition->fields.items[i];
            const blc_charset *charset = charset_of(field);
            uint64_t length = stored_length(field, charset ? charset->max_length : LONGEST_CHARACTER);
            column->type = logged_type(field, mariadb);
            if (field->type->type == BLC_COLUMN_VECTOR && mariadb)
                length = (uint64_t)field->length * sizeof(float);
            column->length = length < LONGEST_STRING ? (uint32_t)length : LONGEST_STRING;
            column->length = field->may_be_wider ? 4 : column->length;
            column->scale = scale_of(field);
            column->compressed = field->compressed;
            column->nullable = field->nullability != BLC_NOT_NULL;
        }
        if (!blc_column_lay_out(column))
            table->why_unknown = "its definition has a column that no server allows";
        table->mariadb = mariadb;
    }
    return table;
}

/* Column types and attributes. */
#include "schema/ddl/definition.h"

#include <strings.h>

#include "base/encoding.h"
#include "base/number.h"
#include "base/utf8.h"

static const blc_sql_type types[] = {
    {"int", BLC_COLUMN_INTEGER, 4, false},
    {"varchar", BLC_COLUMN_VARCHAR, 0, true},
    {"bigint", BLC_COLUMN_INTEGER, 8, false},
    {"tinyint", BLC_COLUMN_INTEGER, 1, false},
    {"smallint", BLC_COLUMN_INTEGER, 2, false},
    {"mediumint", BLC_COLUMN_INTEGER, 3, false},
    {"datetime", BLC_COLUMN_DATETIME, 0, false},
    {"timestamp", BLC_COLUMN_TIMESTAMP, 0, false},
    {"date", BLC_COLUMN_DATE, 0, false},
    {"time", BLC_COLUMN_TIME, 0, false},
    {"year", BLC_COLUMN_YEAR, 0, false},
    {"decimal", BLC_COLUMN_DECIMAL, 0, false},
    {"float", BLC_COLUMN_FLOAT, 0, false},
    {"double", BLC_COLUMN_DOUBLE, 0, false},
    {"bit", BLC_COLUMN_BIT, 0, false},
    {"char", BLC_COLUMN_CHAR, 0, true},
    {"binary", BLC_COLUMN_CHAR, 0, false},
    {"varbinary", BLC_COLUMN_VARCHAR, 0, false},
    {"tinytext", BLC_COLUMN_BLOB, 1, true},
    {"text", BLC_COLUMN_BLOB, 2, true},
    {"mediumtext", BLC_COLUMN_BLOB, 3, true},
    {"longtext", BLC_COLUMN_BLOB, 4, true},
    {"tinyblob", BLC_COLUMN_BLOB, 1, false},
    {"blob", BLC_COLUMN_BLOB, 2, false},
    {"mediumblob", BLC_COLUMN_BLOB, 3, false},
    {"longblob", BLC_COLUMN_BLOB, 4, false},
    {"enum", BLC_COLUMN_ENUM, 0, true},
    {"set", BLC_COLUMN_SET, 0, true},
    {"json", BLC_COLUMN_JSON, 4, false},
    {"vector", BLC_COLUMN_VECTOR, 4, false},
    {"uuid", BLC_COLUMN_UUID, 16, false},
    {"inet4", BLC_COLUMN_INET4, 4, false},
    {"inet6", BLC_COLUMN_INET6, 16, false},
    {"geometry", BLC_COLUMN_GEOMETRY, 4, false},
    {"point", BLC_COLUMN_GEOMETRY, 4, false},
    {"linestring", BLC_COLUMN_GEOMETRY, 4, false},
    {"polygon", BLC_COLUMN_GEOMETRY, 4, false},
    {"multipoint", BLC_COLUMN_GEOMETRY, 4, false},
    {"multilinestring", BLC_COLUMN_GEOMETRY, 4, false},
    {"multipolygon", BLC_COLUMN_GEOMETRY, 4, false},
    {"geometrycollection", BLC_COLUMN_GEOMETRY, 4, false},
    {"geomcollection", BLC_COLUMN_GEOMETRY, 4, false},
};

static const struct synonym {
    const char *word, *name;
} synonyms[] = {
    {"INTEGER", "int"},     {"BOOL", "tinyint"},      {"BOOLEAN", "tinyint"},     {"SERIAL", "bigint"},
    {"INT1", "tinyint"},    {"INT2", "smallint"},     {"INT3", "mediumint"},      {"INT4", "int"},
    {"INT8", "bigint"},     {"DEC", "decimal"},       {"NUMERIC", "decimal"},     {"FIXED", "decimal"},
    {"FLOAT4", "float"},    {"FLOAT8", "double"},     {"MIDDLEINT", "mediumint"}, {"REAL", "double"},
    {"CHARACTER", "char"},  {"NCHAR", "char"},        {"NVARCHAR", "varchar"},    {"VARCHARACTER", "varchar"},
    {"LONG", "mediumtext"}, {"VARCHAR2", "varchar"},  {"RAW", "varbinary"},       {"CLOB", "longtext"},
    {"NUMBER", "decimal"},  {"SQL_TSI_YEAR", "year"},
};

static const blc_sql_type *type_spelt(blc_bytes word)
{
    for (const blc_sql_type *type = types; word.size > 0 && type < types + BLC_COUNT(types); type++)
        if ((word.data[0] | 0x20) == type->name[0] && strlen(type->name) == word.size &&
            strncasecmp(type->name, (const char *)word.data, word.size) == 0)
            return type;
    return NULL;
}

static const blc_sql_type *type_named(const char *name)
{
    return type_spelt(blc_bytes_of(name));
}

static const blc_sql_type *string_type(blc_column_type kind, uint8_t size, bool is_text)
{
    const blc_sql_type *type = types;
    while (type->type != kind || type->size != size || type->is_text != is_text)
        type++;
    return type;
}

/* The smallest TEXT or BLOB that holds so many bytes. */
static const blc_sql_type *blob_type(uint64_t bytes, bool is_text)
{
    uint8_t size = 1;
    while (size < 4 && bytes >> 8 * size != 0)
        size++;
    return string_type(BLC_COLUMN_BLOB, size, is_text);
}

static void choose_charset(blc_field *field, const char *name)
{
    field->charset = (blc_charset_choice){.given = true, .charset = blc_charset_by_name(blc_bytes_of(name))};
}

static void add_own_key(blc_ddl *ddl, const blc_field *field, blc_key_kind kind, blc_definition *table)
{
    blc_key key = {.kind = kind};
    BLC_APPEND(ddl->space, key.parts, (blc_key_part){.column = field->name});
    BLC_APPEND(ddl->space, table->keys, key);
}

static uint32_t read_size(blc_ddl *ddl)
{
    uint64_t size = blc_ddl_number(ddl);
    return size < UINT32_MAX ? (uint32_t)size : UINT32_MAX;
}

/* x'41' or 0x41. The bytes are in the column's own character set. */
static bool accept_hex_label(blc_ddl *ddl, blc_buffer *label)
{
    blc_bytes digits = ddl->token.text;
    if (blc_ddl_accept(ddl, "X") && ddl->token.kind == BLC_TOKEN_STRING && !ddl->token.unclosed)
        digits = (blc_bytes){ddl->token.text.data + 1, ddl->token.text.size - 2};
    else if (blc_bytes_start_with(digits, BLC_LITERAL("0x")))
        digits = (blc_bytes){digits.data + 2, digits.size - 2};
    else
        return false;
    blc_ddl_take(ddl);
    return blc_hex_decode(label, digits) && blc_is_ascii(blc_buffer_bytes(label));
}

static void read_labels(blc_ddl *ddl, blc_field *field)
{
    blc_buffer *label = &ddl->space->text;
    do {
        blc_bytes value;
        label->size = 0;
        if (ddl->token.kind == BLC_TOKEN_STRING) {
            field->labels_unsure |= !blc_ddl_value(ddl, &value);
            blc_buffer_add(label, value);
        } else if (!accept_hex_label(ddl, label)) {
            field->labels_unsure = true;
            label->size = 0;
        }
        field->labels_unsure |= !blc_ddl_at_separator(ddl);
        blc_ddl_skip_to_separator(ddl);
        value = blc_buffer_bytes(label);
        char *copy = blc_workspace_allocate(ddl->space, value.size + 1, 1);
        if (copy && field->labels.count < UINT16_MAX)
            BLC_APPEND(ddl->space, field->labels,
                       ((blc_bytes){memcpy(copy, value.data, value.size), value.size}));
    } while (blc_ddl_accept_symbol(ddl, ','));
}

static void read_arguments(blc_ddl *ddl, blc_field *field)
{
    if (!blc_ddl_accept_symbol(ddl, '('))
        return;
    if (field->type->type == BLC_COLUMN_ENUM || field->type->type == BLC_COLUMN_SET) {
        read_labels(ddl, field);
    } else {
        field->has_length = true;
        field->length = read_size(ddl);
        if ((field->has_scale = blc_ddl_accept_symbol(ddl, ',')))
            field->scale = read_size(ddl);
    }
    blc_ddl_expect_symbol(ddl, ')');
}

/* The sql_mode that names types: MariaDB's `mariadb_schema.date` overrides the session's. */
static uint64_t read_type_mode(blc_ddl *ddl)
{
    uint64_t mode = ddl->tokenizer.dialect.sql_mode;
    if (!ddl->tokenizer.mariadb && ddl->tokenizer.server_version != 0)
        mode &= ~(uint64_t)BLC_MODE_ORACLE;
    if (ddl->token.text.size < sizeof "maxdb_schema" - 1 || !blc_token_is_symbol(blc_ddl_peek(ddl), '.'))
        return mode;
    const char *schema = blc_ddl_name(ddl);
    blc_ddl_take(ddl);
    mode &= ~(uint64_t)(BLC_MODE_ORACLE | BLC_MODE_MAXDB);
    return mode | (blc_names_match(schema, "oracle_schema")  ? BLC_MODE_ORACLE
                   : blc_names_match(schema, "maxdb_schema") ? BLC_MODE_MAXDB
                                                             : 0U);
}

/* The second and third words of such types as LONG VARBINARY and CHARACTER VARYING. */
static const blc_sql_type *read_more_words(blc_ddl *ddl, blc_token first, const blc_sql_type *type)
{
    if (blc_token_is(first, "LONG")) {
        if (blc_ddl_accept(ddl, "VARBINARY"))
            return type_named("mediumblob");
        if (!blc_ddl_accept(ddl, "VARCHAR") && !blc_ddl_accept_pair(ddl, "CHAR", "VARYING"))
            blc_ddl_accept_pair(ddl, "CHARACTER", "VARYING");
    } else if (type->type == BLC_COLUMN_CHAR) {
        if (blc_ddl_accept(ddl, "VARYING") || blc_ddl_accept(ddl, "VARCHAR"))
            return type_named("varchar");
    } else if (type->type == BLC_COLUMN_DOUBLE) {
        blc_ddl_accept(ddl, "PRECISION");
    }
    return type;
}

/* The type that the server makes of one whose meaning depends on its size or on the sql_mode. */
static const blc_sql_type *resolve_type(blc_field *field, blc_token word, uint64_t mode, bool mariadb)
{
    enum { FLOAT_BITS = 24 };
    const blc_sql_type *type = field->type;
    if (type->type == BLC_COLUMN_FLOAT && field->has_length && !field->has_scale) {
        field->has_length = false;
        return field->length > FLOAT_BITS ? type_named("double") : type;
    }
    if (type->type == BLC_COLUMN_JSON && mariadb) {
        choose_charset(field, "utf8mb4");
        return type_named("longtext");
    }
    if (mode & BLC_MODE_REAL_AS_FLOAT && blc_token_is(word, "REAL"))
        return type_named("float");
    if ((mode & BLC_MODE_MAXDB && type->type == BLC_COLUMN_TIMESTAMP) ||
        (mode & BLC_MODE_ORACLE && type->type == BLC_COLUMN_DATE))
        return type_named("datetime");
    if (mode & BLC_MODE_ORACLE && !field->has_length && blc_token_is(word, "BLOB"))
        return type_named("longblob");
    return !field->has_length && blc_token_is(word, "NUMBER") ? type_named("double") : type;
}

static void read_type(blc_ddl *ddl, blc_field *field, blc_definition *table)
{
    uint64_t mode = read_type_mode(ddl);
    if (blc_ddl_accept(ddl, "NATIONAL") || blc_ddl_at(ddl, "NCHAR") || blc_ddl_at(ddl, "NVARCHAR"))
        choose_charset(field, "utf8");
    blc_token word = ddl->token;
    const blc_sql_type *type = type_spelt(word.text);
    for (size_t i = 0; !type && i < BLC_COUNT(synonyms); i++)
        if (blc_token_is(word, synonyms[i].word))
            type = type_named(synonyms[i].name);
    if (!type) {
        blc_ddl_unexpected(ddl);
        return;
    }
    blc_ddl_take(ddl);
    field->type = read_more_words(ddl, word, type);
    read_arguments(ddl, field);
    field->type = resolve_type(field, word, mode, ddl->tokenizer.mariadb);
    if (blc_token_is(word, "BOOL") || blc_token_is(word, "BOOLEAN")) {
        field->has_length = true;
        field->length = 1;
    } else if (blc_token_is(word, "SERIAL")) {
        field->is_unsigned = field->auto_increment = true;
        field->nullability = BLC_NOT_NULL;
        add_own_key(ddl, field, BLC_KEY_UNIQUE, table);
    }
}

static bool accept_type_attribute(blc_ddl *ddl, blc_field *field)
{
    if (blc_ddl_accept(ddl, "UNSIGNED"))
        field->is_unsigned = true;
    else if (blc_ddl_accept(ddl, "ZEROFILL"))
        field->is_unsigned = field->zerofill = true;
    else if (blc_ddl_accept(ddl, "COMPRESSED"))
        field->compressed = true;
    else if (blc_ddl_accept(ddl, "ASCII"))
        choose_charset(field, "latin1");
    else if (blc_ddl_accept(ddl, "UNICODE"))
        choose_charset(field, "ucs2");
    else if (blc_ddl_accept(ddl, "BYTE"))
        choose_charset(field, "binary");
    else
        return blc_ddl_accept_charset(ddl, &field->charset);
    return true;
}

/* What it leaves of a longer value, such as the rest of 1.5e-3, means nothing as an attribute. */
static void read_default(blc_ddl *ddl, blc_field *field)
{
    const uint8_t *start = ddl->token.text.data, *end = blc_ddl_skip(ddl);
    while (ddl->token.kind == BLC_TOKEN_STRING || blc_ddl_at_symbol(ddl, '('))
        end = blc_ddl_skip(ddl);
    if (blc_ddl_accept_pair(ddl, "VALUE", "FOR"))
        blc_ddl_column_name(ddl);
    if (field->type->type == BLC_COLUMN_TIMESTAMP)
        field->default_value = blc_ddl_respell(ddl, start, end);
}

static void read_generation(blc_ddl *ddl, blc_field *field)
{
    if (blc_ddl_accept(ddl, "ROW")) {
        field->generation = BLC_GENERATED_STORED;
        field->expression = blc_token_is(blc_ddl_take(ddl), "START") ? "ROW START" : "ROW END";
        field->nullability = BLC_NOT_NULL;
        return;
    }
    field->expression = blc_ddl_expression(ddl);
    field->generation = blc_ddl_accept(ddl, "STORED") || blc_ddl_accept(ddl, "PERSISTENT")
                            ? BLC_GENERATED_STORED
                            : BLC_GENERATED_VIRTUAL;
}

static void read_comment(blc_ddl *ddl, blc_field *field)
{
    blc_bytes comment = blc_ddl_take(ddl).text;
    field->may_be_wider |= ddl->verbatim && blc_bytes_contain(comment, BLC_LITERAL(BLC_REMARK_WIDER));
    field->labels_unsure |= ddl->verbatim && blc_bytes_contain(comment, BLC_LITERAL(BLC_REMARK_LABELS));
}

/* Before MySQL 9, and before MariaDB 10.5, a column's own REFERENCES is read and ignored. */
static void read_own_reference(blc_ddl *ddl, const blc_field *field, const char *name, blc_definition *table)
{
    uint32_t version = ddl->tokenizer.server_version;
    bool ignored = version != 0 && version < (ddl->tokenizer.mariadb ? 100500U : 90000U);
    blc_definition unused = {0};
    blc_foreign_key foreign = {.name = name};
    BLC_APPEND(ddl->space, foreign.columns, field->name);
    blc_definition_read_reference(ddl, foreign, name, ignored ? &unused : table);
}

static void read_attributes(blc_ddl *ddl, blc_field *field, blc_definition *table)
{
    bool primary = false, unique = false;
    const char *constraint = NULL;
    while (!blc_ddl_at_separator(ddl) && !blc_ddl_at(ddl, "FIRST") && !blc_ddl_at(ddl, "AFTER") &&
           !blc_ddl_at(ddl, "PARTITION") && !blc_ddl_at(ddl, "REMOVE")) {
        if (blc_ddl_accept(ddl, "NULL")) {
            field->nullability = BLC_NULLABLE;
        } else if (blc_ddl_accept(ddl, "NOT")) {
            field->nullability = blc_ddl_accept(ddl, "NULL") ? BLC_NOT_NULL : field->nullability;
        } else if (blc_ddl_accept(ddl, "DEFAULT")) {
            read_default(ddl, field);
        } else if (blc_ddl_accept(ddl, "AUTO_INCREMENT")) {
            field->auto_increment = true;
            field->nullability = BLC_NOT_NULL;
        } else if (blc_ddl_accept_pair(ddl, "SERIAL", "DEFAULT")) {
            field->nullability = BLC_NOT_NULL;
            unique = field->auto_increment = true;
        } else if (blc_ddl_accept(ddl, "UNIQUE")) {
            blc_ddl_accept(ddl, "KEY");
            unique = true;
        } else if (blc_ddl_accept(ddl, "KEY")) {
            primary = true;
        } else if (blc_ddl_accept_pair(ddl, "ON", "UPDATE")) {
            field->self_updating = true;
        } else if (blc_ddl_accept(ddl, "AS")) {
            read_generation(ddl, field);
        } else if (blc_ddl_accept(ddl, "COMMENT")) {
            read_comment(ddl, field);
        } else if (blc_ddl_accept(ddl, "INVISIBLE")) {
            field->invisible = true;
        } else if (blc_ddl_accept(ddl, "CONSTRAINT")) {
            constraint = blc_ddl_at(ddl, "CHECK") || blc_ddl_at(ddl, "REFERENCES") ? NULL : blc_ddl_name(ddl);
        } else if (blc_ddl_accept(ddl, "REFERENCES")) {
            read_own_reference(ddl, field, constraint, table);
        } else if (blc_ddl_accept_pair(ddl, "WITH", "SYSTEM")) {
            table->versioned = true;
        } else if (!blc_ddl_accept_pair(ddl, "COLUMN_FORMAT", "COMPRESSED") &&
                   !accept_type_attribute(ddl, field)) {
            blc_ddl_skip(ddl);
        }
    }
    if (primary)
        add_own_key(ddl, field, BLC_KEY_PRIMARY, table);
    if (unique && !(primary && ddl->tokenizer.mariadb))
        add_own_key(ddl, field, BLC_KEY_UNIQUE, table);
}

blc_field blc_field_read(blc_ddl *ddl, const char *name, blc_definition *table)
{
    blc_field field = {.name = name, .type = types};
    read_type(ddl, &field, table);
    read_attributes(ddl, &field, table);
    /* Without explicit_defaults_for_timestamp a TIMESTAMP is NOT NULL unless it says otherwise. */
    if (field.nullability == BLC_MAYBE_NULL &&
        (field.type->type != BLC_COLUMN_TIMESTAMP || ddl->explicit_timestamps))
        field.nullability = BLC_NULLABLE;
    if ((field.type->type == BLC_COLUMN_ENUM || field.type->type == BLC_COLUMN_SET) &&
        field.labels.count == 0)
        blc_ddl_object(ddl, "an ENUM or SET has no labels");
    return field;
}

static bool has_binary_charset(const blc_field *field)
{
    return field->charset.charset && field->charset.charset->family == BLC_CHARSET_BINARY;
}

void blc_field_inherit(blc_field *field, const blc_charset *table_charset)
{
    if (!field->type->is_text)
        field->charset = (blc_charset_choice){0};
    else if (!field->charset.given || field->charset.is_default)
        field->charset = (blc_charset_choice){.given = true, .charset = table_charset};

    const blc_charset *charset = field->charset.charset;
    if (field->type->type == BLC_COLUMN_BLOB && field->has_length) {
        if (field->length > 0) {
            field->may_be_wider = field->type->is_text && !charset;
            field->type = blob_type((uint64_t)field->length * (charset ? charset->max_length : 1U),
                                    field->type->is_text);
        }
        field->has_length = false;
    }
    bool has_labels = field->type->type == BLC_COLUMN_ENUM || field->type->type == BLC_COLUMN_SET;
    if (has_binary_charset(field) && !has_labels) {
        field->type = string_type(field->type->type, field->type->size, false);
        field->charset = (blc_charset_choice){0};
    }
    BLC_EACH (label, field->labels)
        while (!has_binary_charset(field) && label->size > 0 && label->data[label->size - 1] == ' ')
            label->size--;
}

void blc_field_convert(blc_field *field, const blc_charset *charset)
{
    const blc_charset *old = field->charset.charset;
    if (!field->type->is_text || has_binary_charset(field) || (old && old == charset))
        return;
    /* A TEXT grows, if it must, to hold as many characters as before. */
    if (field->type->type == BLC_COLUMN_BLOB && old && charset) {
        uint64_t characters = ((UINT64_C(1) << 8 * field->type->size) - 1) / old->max_length;
        field->type = blob_type(characters * charset->max_length, true);
    } else if (field->type->type == BLC_COLUMN_BLOB) {
        field->may_be_wider = true;
    }
    /* Some servers convert the labels, and some keep their bytes. */
    BLC_EACH (label, field->labels)
        field->labels_unsure |= !blc_is_ascii(*label) || (old && old->family == BLC_CHARSET_WIDE) ||
                                (charset && charset->family == BLC_CHARSET_WIDE);
    field->charset = (blc_charset_choice){0};
    blc_field_inherit(field, charset);
}

void blc_field_doubt_size(blc_field *field)
{
    if (field->type->type == BLC_COLUMN_BLOB) {
        field->type = blob_type(0, field->type->is_text);
        field->may_be_wider = true;
    }
}

void blc_field_add_type(const blc_field *field, blc_buffer *out)
{
    blc_buffer_add_text(out, field->type->name);
    BLC_EACH (label, field->labels) {
        blc_buffer_add_byte(out, label == field->labels.items ? '(' : ',');
        blc_ddl_add_string(out, *label);
    }
    if (field->has_length) {
        BLC_ADD(out, "(");
        blc_buffer_add_unsigned(out, field->length);
    }
    if (field->has_length && field->has_scale) {
        BLC_ADD(out, ",");
        blc_buffer_add_unsigned(out, field->scale);
    }
    if (field->has_length || field->labels.count > 0)
        BLC_ADD(out, ")");
    if (field->is_unsigned)
        BLC_ADD(out, " unsigned");
    if (field->zerofill)
        BLC_ADD(out, " zerofill");
}

bool blc_fields_agree(const blc_field *a, const blc_field *b)
{
    if (a->type->type != b->type->type || a->is_unsigned != b->is_unsigned ||
        a->generation != b->generation || a->labels.count != b->labels.count ||
        (a->type->size != b->type->size && !a->may_be_wider && !b->may_be_wider) ||
        (a->charset.charset && b->charset.charset && a->charset.charset != b->charset.charset))
        return false;
    for (size_t i = 0; i < a->labels.count && !a->labels_unsure && !b->labels_unsure; i++)
        if (!blc_bytes_equal(a->labels.items[i], b->labels.items[i]))
            return false;
    /* The number after an integer type is only a width for display. */
    return a->type->type == BLC_COLUMN_INTEGER || !a->has_length || !b->has_length ||
           (a->length == b->length && a->scale == b->scale);
}

/* A table as DDL defines it, taken apart. It lives in a workspace; the catalog stores it as SQL text. */
#ifndef BLC_SCHEMA_DDL_DEFINITION_H
#define BLC_SCHEMA_DDL_DEFINITION_H

#include "event/table.h"
#include "schema/ddl/ddl.h"

/* Servers allow 64 keys, or 128 by a build option, of 32 parts. */
enum { BLC_MAX_KEYS = 256, BLC_MAX_KEY_PARTS = 64 };

typedef struct blc_sql_type {
    const char *name; /* as SHOW CREATE TABLE spells it */
    blc_column_type type;
    uint8_t size; /* blc_column's `length`, where the type alone decides it */
    bool is_text; /* it has a character set */
} blc_sql_type;

typedef enum blc_nullability { BLC_MAYBE_NULL, BLC_NULLABLE, BLC_NOT_NULL } blc_nullability;

/* A column. */
typedef struct blc_field {
    const char *name;
    const blc_sql_type *type;
    uint32_t length, scale; /* as in DECIMAL(length,scale) */
    bool has_length, has_scale;
    bool is_unsigned, zerofill, compressed, invisible, self_updating, auto_increment;
    bool may_be_wider;  /* a TEXT whose size depends on a character set that is not known */
    bool labels_unsure; /* only their number is known */
    blc_nullability nullability;
    blc_generation generation;
    blc_charset_choice charset;
    BLC_ARRAY(blc_bytes) labels;
    const char *expression;    /* of a generated column: in parentheses, or ROW START or ROW END */
    const char *default_value; /* of a TIMESTAMP only, where the lack of one has a meaning */
} blc_field;

typedef enum blc_key_kind {
    BLC_KEY_PLAIN,
    BLC_KEY_PRIMARY,
    BLC_KEY_UNIQUE,
    BLC_KEY_FULLTEXT,
    BLC_KEY_SPATIAL,
} blc_key_kind;

typedef struct blc_key_part {
    const char *column, *expression; /* one of the two is NULL */
    uint32_t prefix;
} blc_key_part;

typedef struct blc_key {
    const char *name; /* NULL until blc_definition_settle */
    blc_key_kind kind;
    bool hashed;    /* USING HASH */
    bool implicit;  /* made for a foreign key, and dropped once another key serves that */
    bool unsure;    /* it may not tell rows apart */
    bool if_absent; /* IF NOT EXISTS */
    BLC_ARRAY(blc_key_part) parts;
} blc_key;

typedef struct blc_foreign_key {
    const char *name; /* NULL until blc_definition_settle */
    blc_qualified parent;
    blc_name_list columns, parent_columns; /* none of the parent's: its primary key */
    blc_reference_action on_delete, on_update;
    bool if_absent;
} blc_foreign_key;

typedef struct blc_definition {
    BLC_ARRAY(blc_field) fields;
    BLC_ARRAY(blc_key) keys;
    BLC_ARRAY(blc_foreign_key) foreign_keys;
    blc_charset_choice charset; /* the default for new columns */
    const char *engine;         /* NULL if it is not named */
    bool versioned, sequence;
} blc_definition;

/* field.c */

/* Reads a column's type and attributes, up to a separator, FIRST or AFTER. The keys that it declares go to
 * `table`; the column itself does not. */
blc_field blc_field_read(blc_ddl *ddl, const char *name, blc_definition *table);

/* Gives a column that was just read the character set that it lacks, and the type that follows from it. */
void blc_field_inherit(blc_field *field, const blc_charset *table_charset);

/* CONVERT TO CHARACTER SET, for a column that the statement does not redefine. */
void blc_field_convert(blc_field *field, const blc_charset *charset);

/* Lets a TEXT or BLOB have any size. */
void blc_field_doubt_size(blc_field *field);

/* Appends the type, such as "int(11) unsigned". */
void blc_field_add_type(const blc_field *field, blc_buffer *out);

/* Whether row images store the two alike. */
bool blc_fields_agree(const blc_field *a, const blc_field *b);

/* create.c */

/* Reads a key or another constraint. False, with nothing read, at a column. */
bool blc_definition_read_constraint(blc_ddl *ddl, blc_definition *table);

/* Reads the parts and options of a key, and adds it. */
void blc_definition_read_key(blc_ddl *ddl, blc_key key, blc_definition *table);

/* Reads what follows the word REFERENCES, and adds the foreign key with the key that serves it. */
void blc_definition_read_reference(blc_ddl *ddl, blc_foreign_key foreign, const char *key_name,
                                   blc_definition *table);

/* Reads a table option. False, with nothing read, at anything else. */
bool blc_definition_read_option(blc_ddl *ddl, blc_definition *table);

/* Reads all that follows the name in CREATE TABLE. */
blc_definition blc_definition_read(blc_ddl *ddl);

/* Reads what blc_definition_print wrote for a table of `database`. */
blc_definition blc_definition_parse(blc_workspace *space, blc_bytes text, const char *database);

/* definition.c */

/* NULL if there is none. */
blc_field *blc_definition_field(const blc_definition *table, const char *name);
blc_key *blc_definition_key(const blc_definition *table, const char *name);
blc_foreign_key *blc_definition_foreign_key(const blc_definition *table, const char *name);

/* Adds what the server adds after CREATE or ALTER: names for keys, NOT NULL for a primary key, and the
 * automatic update of the first TIMESTAMP. */
void blc_definition_settle(blc_ddl *ddl, blc_definition *table, const char *table_name);

/* The key that tells rows apart best, or NULL. */
const blc_key *blc_definition_row_key(const blc_definition *table);

/* Whether rows are written alike under both. */
bool blc_definitions_agree(const blc_definition *a, const blc_definition *b);

bool blc_definition_is_transactional(const blc_definition *table);
bool blc_definition_depends_on_zone(blc_workspace *space, const blc_definition *table);

/* print.c */

/* Appends all that follows the name in CREATE TABLE. */
void blc_definition_print(const blc_definition *table, const char *database, blc_buffer *out);

/* Appends `database`.`name`, leaving out a database that is "". */
void blc_add_qualified(blc_buffer *out, blc_qualified name);

/* The comments in which printed definitions keep what SQL has no words for. */
#define BLC_REMARK_WIDER "may be wider"
#define BLC_REMARK_LABELS "labels unsure"
#define BLC_REMARK_IMPLICIT "made for a foreign key"
#define BLC_REMARK_UNSURE "may not be unique"

#endif

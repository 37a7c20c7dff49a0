/* A table as its row events need it: how each column is stored, and what is known about it. */
#ifndef BLC_EVENT_TABLE_H
#define BLC_EVENT_TABLE_H

#include "base/buffer.h"
#include "base/object.h"
#include "sql/charset.h"

typedef enum blc_column_type {
    BLC_COLUMN_INTEGER,
    BLC_COLUMN_FLOAT,
    BLC_COLUMN_DOUBLE,
    BLC_COLUMN_DECIMAL,
    BLC_COLUMN_BIT,
    BLC_COLUMN_YEAR,
    BLC_COLUMN_DATE,
    BLC_COLUMN_TIME,
    BLC_COLUMN_DATETIME,
    BLC_COLUMN_TIMESTAMP,
    BLC_COLUMN_ENUM,
    BLC_COLUMN_SET,
    BLC_COLUMN_CHAR,    /* and BINARY; logged without its trailing spaces or zeros */
    BLC_COLUMN_VARCHAR, /* and VARBINARY */
    BLC_COLUMN_BLOB,    /* and TEXT, and MariaDB's JSON */
    BLC_COLUMN_JSON,    /* MySQL's binary form */
    BLC_COLUMN_GEOMETRY,
    BLC_COLUMN_VECTOR,
    BLC_COLUMN_UUID, /* these three are logged as BINARY(16) or BINARY(4): only a definition tells them */
    BLC_COLUMN_INET4,
    BLC_COLUMN_INET6,
} blc_column_type;

typedef enum blc_sign { BLC_SIGN_UNKNOWN, BLC_SIGNED, BLC_UNSIGNED } blc_sign;

typedef enum blc_generation { BLC_ASSIGNED, BLC_GENERATED_VIRTUAL, BLC_GENERATED_STORED } blc_generation;

typedef struct blc_column {
    /* From the table map. Set them, then call blc_column_lay_out. */
    blc_column_type type;
    uint32_t length;   /* INTEGER, ENUM, SET: bytes. BIT: bits. DECIMAL: digits. CHAR, VARCHAR: most bytes.
                          BLOB, JSON, GEOMETRY, VECTOR: the size of the length prefix */
    uint8_t scale;     /* DECIMAL, TIME, DATETIME, TIMESTAMP: digits after the point */
    bool old_temporal; /* the format before MySQL 5.6; with a scale, MariaDB 5.3's, which no map shows */
    bool compressed;   /* MariaDB's COMPRESSED; `length` of a VARCHAR counts its header byte */
    bool nullable;

    /* In a row image a value is `fixed_size` bytes, or a length of `prefix_size` bytes and then as many. */
    uint8_t fixed_size, prefix_size;

    /* From the map's optional metadata, or from a definition. */
    blc_sign sign;
    const blc_charset *charset; /* NULL if not known */
    const char *name;           /* UTF-8; NULL if not known */
    const char *sql_type;       /* as SHOW CREATE TABLE spells it; NULL without a definition */
    const blc_bytes *labels;    /* of an ENUM or SET, in UTF-8; NULL if not known */
    uint32_t label_count;
    blc_generation generation;
    bool hidden;        /* made by the server for an index, and never named in SQL; not merely INVISIBLE */
    bool self_updating; /* ON UPDATE CURRENT_TIMESTAMP; without a definition, any column that could be */

    /* From a definition only. */
    bool unique;         /* a primary or unique key depends on it */
    bool refers;         /* it is part of a foreign key */
    bool auto_increment; /* or it may be */
} blc_column;

/* Sets fixed_size and prefix_size. False if no server has such a column. */
bool blc_column_lay_out(blc_column *column);

/* Whether SQL may give the column a value. */
static inline bool blc_column_is_assignable(const blc_column *column)
{
    return column->generation == BLC_ASSIGNED && !column->hidden;
}

/* Where a table's column names come from. */
typedef enum blc_origin {
    BLC_NAMES_UNKNOWN,
    BLC_NAMES_FROM_METADATA, /* the map alone: generated columns, triggers and foreign keys are not known */
    BLC_NAMES_FROM_DUMP,     /* --schema, or a CREATE IF NOT EXISTS that may have changed nothing */
    BLC_NAMES_FROM_LOG,
} blc_origin;

typedef enum blc_reference_action {
    BLC_ON_RESTRICT, /* and NO ACTION */
    BLC_ON_CASCADE,
    BLC_ON_SET_NULL, /* and SET DEFAULT */
} blc_reference_action;

/* A foreign key that points at a table. */
typedef struct blc_reference {
    const char *database, *table; /* of the child, which may be the table itself */
    const char **child_columns;
    const uint16_t *columns; /* the parent's, by index */
    size_t column_count;
    blc_reference_action on_delete, on_update;
} blc_reference;

/* What one later stage has worked out about a table, once. */
typedef enum blc_memo {
    BLC_MEMO_CATALOG,
    BLC_MEMO_SELECT,
    BLC_MEMO_OUTPUT,
    BLC_MEMO_CALLBACKS,
    BLC_MEMO_COUNT
} blc_memo;

/* What it says never changes once it is handed on. Its strings and arrays are parts of its object. */
typedef struct blc_table {
    blc_object object;
    char apart[64];              /* keeps the count of references off the cache lines that workers read */
    const char *database, *name; /* UTF-8 */
    blc_column *columns;
    size_t column_count;
    const uint16_t *key; /* the primary key, or a unique one of NOT NULL columns, by index */
    size_t key_count;    /* 0: there is none, or none is known */
    blc_origin origin;
    const char *why_unknown; /* with BLC_NAMES_UNKNOWN: a clause such as "its definition has 4 columns and
                                its rows have 5"; NULL if there simply is no definition */

    unsigned triggers;      /* a bit for each blc_operation that fires one */
    bool has_triggers;      /* MariaDB's map says that there are some, of whatever kind */
    bool has_generated_key; /* MySQL's map says so; without that a target shifts the columns by one */
    bool versioned;         /* WITH SYSTEM VERSIONING */
    bool sequence;          /* CREATE SEQUENCE */
    bool zone_dependent;    /* a stored or indexed generated column reads a TIMESTAMP */
    bool non_transactional; /* its definition names an engine such as MyISAM */
    bool refers_elsewhere;  /* it has a foreign key to another database */
    const blc_reference *references;
    size_t reference_count;

    bool mariadb;  /* of the server that logged it */
    blc_bytes map; /* the table map event from its column count on, without a checksum */

    /* Objects that the table releases. Each is set in a turn, before a renderer sees the table. */
    void *memos[BLC_MEMO_COUNT];
} blc_table;

/* A table with zeroed columns, or NULL. */
blc_table *blc_table_new(blc_bytes database, blc_bytes name, size_t column_count);

/* A table that shares nothing with `table` and has no memos, or NULL. */
blc_table *blc_table_copy(const blc_table *table);

/* A copy of `map` without memos, which shares the columns and the key of `model`; or NULL. */
blc_table *blc_table_like(const blc_table *map, blc_table *model);

/* blc_table_copy in two steps, by way of bytes that only this process can read. */
void blc_table_pack(const blc_table *table, blc_buffer *out);
blc_table *blc_table_unpack(blc_bytes packed);

#endif

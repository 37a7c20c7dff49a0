/* ALTER TABLE. Its clauses do not apply one after another: each names the table as it was before. */
#ifndef BLC_SCHEMA_DDL_ALTER_H
#define BLC_SCHEMA_DDL_ALTER_H

#include "schema/ddl/definition.h"

/* ADD, CHANGE, MODIFY or RENAME COLUMN. */
typedef struct blc_column_change {
    const char *old_name; /* NULL for ADD */
    blc_field field;      /* only its name, for RENAME COLUMN, whose `type` is NULL */
    const char *after;
    bool first;
    bool conditional; /* IF EXISTS or IF NOT EXISTS */
} blc_column_change;

typedef enum blc_dropped {
    BLC_DROP_COLUMN,
    BLC_DROP_KEY,
    BLC_DROP_FOREIGN_KEY,
    BLC_DROP_CONSTRAINT, /* a key, a foreign key or a check */
    BLC_DROP_DEFAULT,    /* of a column, as are the next two */
    BLC_DROP_VISIBILITY,
    BLC_DROP_INVISIBILITY,
} blc_dropped;

typedef struct blc_drop {
    blc_dropped what;
    const char *name;
    bool conditional;
} blc_drop;

typedef struct blc_renaming {
    const char *from, *to;
} blc_renaming;

typedef struct blc_alteration {
    BLC_ARRAY(blc_column_change) columns;
    BLC_ARRAY(blc_drop) drops;
    BLC_ARRAY(blc_renaming) key_renamings;
    blc_definition added; /* new keys and foreign keys, and options; no columns */
    blc_charset_choice conversion;
    bool drops_versioning;
    blc_qualified new_name;  /* its name is NULL without RENAME */
    blc_qualified other;     /* likewise: the table that a partition becomes, or that becomes one */
    bool takes_other;        /* it is the second of these */
    blc_qualified exchanged; /* likewise: the table that trades its rows with a partition */
} blc_alteration;

/* alter_read.c: reads the clauses. `session_database` is the default for the names of other tables. */
void blc_alteration_read(blc_ddl *ddl, const char *session_database, blc_alteration *alteration);

/* Whether a definition from after it can mislead about rows from before it. */
bool blc_alteration_reshapes(const blc_alteration *alteration);

/* What blc_alteration_apply needs to know about the table. */
typedef struct blc_alter_target {
    const char *name;
    const blc_charset *database_charset;
    bool key_names_sure; /* else a key that is not found may be one that was named differently */
} blc_alter_target;

/* A clause that does not fit the table is a problem of `ddl`, and leaves `table` in no useful state. */
void blc_alteration_apply(blc_ddl *ddl, const blc_alteration *alteration, blc_alter_target target,
                          blc_definition *table);

/* The part of that which needs no columns: foreign keys and options. */
void blc_alteration_apply_blind(blc_workspace *space, const blc_alteration *alteration,
                                blc_definition *table);

/* What a column is called afterwards. */
const char *blc_alteration_column_name(const blc_alteration *alteration, const char *old_name);

/* False if `table` cannot be what the alteration left behind. */
bool blc_alteration_could_give(const blc_alteration *alteration, const blc_definition *table);

#endif

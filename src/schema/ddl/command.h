/* A DDL statement, read but not yet carried out. */
#ifndef BLC_SCHEMA_DDL_COMMAND_H
#define BLC_SCHEMA_DDL_COMMAND_H

#include "schema/ddl/alter.h"
#include "schema/ddl/uses.h"
#include "sql/definition_head.h"

typedef enum blc_verb {
    BLC_DO_NOTHING, /* events, accounts and the like */
    BLC_CREATE_TABLE,
    BLC_CREATE_LIKE,   /* names: the new table, then its model */
    BLC_ALTER_TABLE,   /* also CREATE INDEX and DROP INDEX */
    BLC_RENAME_TABLES, /* names: pairs of old and new */
    BLC_DROP_TABLES,
    BLC_CREATE_DATABASE,
    BLC_ALTER_DATABASE,
    BLC_DROP_DATABASE,
    BLC_CREATE_TRIGGER, /* names: the trigger, then its table */
    BLC_DROP_TRIGGER,
    BLC_CREATE_PROGRAM, /* a view, a function or a procedure; also ALTER VIEW */
    BLC_DROP_PROGRAMS,
} blc_verb;

typedef BLC_ARRAY(blc_qualified) blc_qualified_list;

typedef struct blc_command {
    blc_verb verb;
    blc_head head;
    blc_qualified_list names;
    blc_bytes body;            /* what follows the name in CREATE TABLE or ALTER TABLE */
    blc_ddl *unread;           /* at the body of a CREATE TABLE, while `definition` is empty; else NULL */
    blc_definition definition; /* of a new table; of a database, only the character set */
    blc_alteration alteration;
    unsigned operations; /* a bit for each blc_operation that fires a new trigger */
    const char *uses;    /* of a new trigger or program, as uses.h has it; NULL if that is not known */
} blc_command;

/* `ddl` is at the statement's first word. */
blc_command blc_command_read(blc_ddl *ddl);

/* Reads a CREATE TABLE on to its end, unless that has been done. It is put off, since it may not be needed.
 */
void blc_command_read_body(blc_command *command);

#endif

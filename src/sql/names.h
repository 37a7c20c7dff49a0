/* Finds the tables, databases and other objects that a statement names, without parsing its expressions. */
#ifndef BLC_SQL_NAMES_H
#define BLC_SQL_NAMES_H

#include "sql/statement.h"
#include "sql/transcode.h"

typedef enum blc_role {
    BLC_ROLE_NONE,
    BLC_ROLE_TARGET, /* a table or view that it changes or defines; any table of a joined UPDATE or DELETE */
    BLC_ROLE_SOURCE, /* a table whose rows it reads */
    BLC_ROLE_DATABASE,  /* a database that it defines, in `database` */
    BLC_ROLE_PROGRAM,   /* a routine or event that it defines, or a function that it is logged to call */
    BLC_ROLE_TRIGGER,   /* a trigger that it defines */
    BLC_ROLE_MENTION,   /* anything else that a database qualifies, such as a table in a routine's body */
    BLC_ROLE_COLUMN,    /* a.b in an expression, where `database` is most likely a table or an alias */
    BLC_ROLE_FUNCTION,  /* with `lists_calls`: any name before a parenthesis */
    BLC_ROLE_PROCEDURE, /* with `lists_calls`: the name after CALL */
} blc_role;

typedef struct blc_name {
    blc_role role;
    blc_token database, name; /* BLC_TOKEN_END where there is none */
} blc_name;

/* Reusable from one statement to the next. All zero is ready. */
typedef struct blc_names {
    bool lists_calls; /* set by the caller */

    blc_name *items; /* in the order of the text, which they point into */
    size_t count, capacity;
    unsigned operations; /* a bit for each blc_operation that it may do */
    bool copies_rows;    /* a data change, or a CREATE .. SELECT */
    bool needs_default;  /* it may depend on the session's default database */

    blc_dialect dialect;
    const char *database;
    blc_buffer levels, raw, converted;
    blc_transcoder transcoder;
} blc_names;

/* `tokenizer` is at the verb, and `database` is the default one. */
blc_status blc_names_scan(blc_names *names, blc_tokenizer tokenizer, blc_statement_kind kind,
                          const char *database, blc_report *report);
void blc_names_free(blc_names *names);

/* Whether it changes data without naming a table that it changes, as the SELECT of a stored function does. */
bool blc_names_hide_target(const blc_names *names);

/* Appends, in UTF-8, what a token of the latest statement stands for. */
blc_status blc_names_spell(blc_names *names, blc_token token, blc_buffer *out, blc_report *report);

/* Sets `out` to "db.name", or to "db." for a database, with the session's database where the text has none.
 * *database_size is 0 if that is not known either. */
blc_status blc_names_qualify(blc_names *names, const blc_name *name, blc_buffer *out, size_t *database_size,
                             blc_report *report);

#endif

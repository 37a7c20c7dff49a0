/* What the body of a view, a trigger or a routine does with other objects. It is kept as a list such as
 *
 *   INSERT UPDATE WRITES `d`.`log` READS `t` CALLS `f` RUNS `p` TAKES `total` END
 *
 * which starts with the changes that the body makes. TAKES is a column of a trigger's OLD or NEW row. */
#ifndef BLC_SCHEMA_DDL_USES_H
#define BLC_SCHEMA_DDL_USES_H

#include "schema/ddl/ddl.h"

typedef enum blc_use_kind { BLC_WRITES, BLC_READS, BLC_CALLS, BLC_RUNS, BLC_TAKES } blc_use_kind;

typedef struct blc_use {
    blc_use_kind kind;
    blc_qualified name;
} blc_use;

typedef struct blc_uses {
    unsigned operations; /* a bit for each blc_operation */
    BLC_ARRAY(blc_use) list;
} blc_uses;

/* The list for the rest of the statement. `own` is the database of the object, which is left out of
 * names, and `implied` that of the body's plain names. */
const char *blc_uses_read(const blc_ddl *ddl, const char *own, const char *implied);

blc_uses blc_uses_parse(blc_workspace *space, blc_bytes text, const char *own);

#endif

/* Reading one file of SQL into the catalog. A dump may have many. */
#ifndef BLC_SCHEMA_DUMP_LOAD_H
#define BLC_SCHEMA_DUMP_LOAD_H

#include "schema/catalog/dump_point.h"

typedef struct blc_dump_file {
    const char *path;
    unsigned jobs;
    const char *delimiter; /* NULL for a semicolon */
    bool server_written;   /* its definitions are as SHOW CREATE TABLE gave them */
    /* The default database at its start. Afterwards it is the one at its end, or else the one that it
     * created. */
    char database[BLC_NAME_SIZE];

    /* What it turned out to have. */
    bool defines;        /* a table or a database; or it is a saved schema */
    bool is_physical;    /* nothing but the position of a physical backup */
    const char *residue; /* of blc_paste_residue, for its first block */
} blc_dump_file;

/* What the file says about its moment goes into `dump`. */
blc_status blc_dump_file_load(blc_catalog *catalog, blc_dump *dump, blc_dump_file *file);

#endif

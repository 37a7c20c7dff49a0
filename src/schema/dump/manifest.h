/* The files in which backup tools say at which moment of the log a backup was made. */
#ifndef BLC_SCHEMA_DUMP_MANIFEST_H
#define BLC_SCHEMA_DUMP_MANIFEST_H

#include "base/cursor.h"
#include "schema/catalog/catalog.h"

/* It points into the text that was read. All zero says nothing. */
typedef struct blc_manifest {
    blc_bytes log_name, gtids;
    uint64_t position;
    int64_t begun, ended; /* local times as epochs, or 0 */
    bool inconsistent;    /* its tables were read at different moments */
} blc_manifest;

/* mydumper's `metadata`. */
void blc_manifest_read_mydumper(blc_manifest *manifest, blc_bytes text);

/* MySQL Shell's @.json and @.done.json. False if the text is not whole. */
bool blc_manifest_read_shell(blc_manifest *manifest, blc_bytes text);

/* xtrabackup_binlog_info or mariadb_backup_binlog_info. */
void blc_manifest_read_physical(blc_manifest *manifest, blc_bytes text);

/* Gives `point` the position and the GTIDs. A failure has no place. */
blc_status blc_manifest_place(const blc_manifest *manifest, blc_dump_point *point, blc_report *report);

/* Reads blanks and "2024-02-12  9:30:00", as if it were UTC. */
bool blc_read_dump_time(blc_cursor *text, int64_t *time);

#endif

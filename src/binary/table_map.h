/* From a table map event to a table. Failures have no place. */
#ifndef BLC_BINARY_TABLE_MAP_H
#define BLC_BINARY_TABLE_MAP_H

#include "event/log.h"
#include "event/table.h"
#include "sql/transcode.h"

/* `map` is the event from its flags on, without a checksum. The caller releases the table. */
blc_status blc_table_map_read(blc_bytes map, const blc_log *log, blc_transcoder *transcoder,
                              blc_table **table, blc_report *report);

/* The `map` from which blc_table_map_read made this very table. */
blc_bytes blc_table_map_of(const blc_table *table);

/* Adds what the optional metadata at the end of a map says, to a table that has its column types. */
blc_status blc_table_metadata_read(blc_table *table, blc_bytes metadata, const blc_log *log,
                                   blc_transcoder *transcoder, blc_report *report);

/* Appends the `map` of a table that has none: its columns as a server logs them, without optional metadata.
 */
void blc_table_map_write(blc_buffer *out, const blc_table *table);

/* Whether a server could have given a database, a table or a column this name. */
bool blc_is_sound_name(blc_bytes name);

blc_status blc_fail_table_map(blc_report *report) __attribute__((cold));

#endif

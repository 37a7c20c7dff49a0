/* From the event model back to binary events, for BINLOG statements. Pure: any thread may call these.
 *
 * The events are canonical: they have no position and no checksum, so both front ends give the same bytes. */
#ifndef BLC_BINARY_ENCODE_H
#define BLC_BINARY_ENCODE_H

#include "event/event.h"

/* Appends the format description that the events below need. It is the same for all logs of one server
 * version, does not make the server drop temporary tables, and is made up if the log lacks one. */
void blc_encode_description(blc_buffer *out, const blc_log *log);

/* Appends a table map under the table's present names. The table's `map` must not be empty. */
void blc_encode_table_map(blc_buffer *out, const blc_event *rows);

/* Appends the rows event that goes with it, as the last of its statement. */
void blc_encode_rows(blc_buffer *out, const blc_event *rows);

/* Makes the one event in `encoded` a part of a longer statement, in which its table has that index. */
void blc_encode_as_part(blc_buffer *encoded, size_t table_index, bool statement_goes_on);

#endif

/* What the headers of events tell without their bodies. None of it is verified. */
#ifndef BLC_BINARY_SKIM_H
#define BLC_BINARY_SKIM_H

#include "binary/format.h"

/* Whether the header is that of an event that would end where it says it does, if it started at `position`.
 */
BLC_INLINE bool blc_may_be_header(const uint8_t *header, uint64_t position)
{
    uint32_t size = blc_header_size(header);
    return blc_header_end_position(header) == (uint32_t)(position + size) && size >= BLC_HEADER_SIZE;
}

BLC_INLINE bool blc_raw_is_gtid(uint8_t type)
{
    return type == BLC_RAW_GTID || type == BLC_RAW_ANONYMOUS_GTID || type == BLC_RAW_TAGGED_GTID ||
           type == BLC_RAW_MARIADB_GTID;
}

BLC_INLINE bool blc_raw_is_map_or_rows(uint8_t type)
{
    return type == BLC_RAW_TABLE_MAP || (type >= BLC_RAW_WRITE_ROWS_V0 && type <= BLC_RAW_DELETE_ROWS_V1) ||
           (type >= BLC_RAW_WRITE_ROWS && type <= BLC_RAW_DELETE_ROWS) ||
           type == BLC_RAW_PARTIAL_UPDATE_ROWS ||
           (type >= BLC_RAW_WRITE_ROWS_COMPRESSED_V1 && type <= BLC_RAW_DELETE_ROWS_COMPRESSED);
}

/* As in blc_front_calls. A cut is before a GTID or after an Xid. */
size_t blc_skim_for_cut(blc_bytes bytes, uint64_t position);

/* A transaction of a GTID, perhaps one statement such as BEGIN, nothing but rows, and an Xid. Offsets. */
typedef struct blc_outline {
    size_t rows, xid, end; /* all 0 if the transaction is of another shape, or has more than 1 MiB */
} blc_outline;

/* `bytes` start with a GTID event, at `position`. False if they end too soon to tell. */
bool blc_skim_transaction(blc_bytes bytes, uint64_t position, blc_outline *outline);

#endif

/* The framing of binary events.
 *
 * An event is a header, a post-header whose size the format description gives by type, a body, and perhaps
 * a CRC-32 of all that. The header is: time (4), type (1), server id (4), size (4), end position (4) and
 * flags (2). */
#ifndef BLC_BINARY_FORMAT_H
#define BLC_BINARY_FORMAT_H

#include "base/crc32.h"

enum {
    BLC_HEADER_TYPE = 4,
    BLC_HEADER_SERVER_ID = 5,
    BLC_HEADER_EVENT_SIZE = 9,
    BLC_HEADER_END_POSITION = 13,
    BLC_HEADER_FLAGS = 17,
    BLC_HEADER_SIZE = 19,
    BLC_CHECKSUM_SIZE = BLC_CRC32_SIZE,
};

typedef enum blc_raw_type {
    BLC_RAW_START_V3 = 1,
    BLC_RAW_QUERY = 2,
    BLC_RAW_STOP = 3,
    BLC_RAW_ROTATE = 4,
    BLC_RAW_INTVAR = 5,
    BLC_RAW_LOAD = 6,
    BLC_RAW_SLAVE = 7,
    BLC_RAW_CREATE_FILE = 8,
    BLC_RAW_APPEND_BLOCK = 9,
    BLC_RAW_EXEC_LOAD = 10,
    BLC_RAW_DELETE_FILE = 11,
    BLC_RAW_NEW_LOAD = 12,
    BLC_RAW_RAND = 13,
    BLC_RAW_USER_VAR = 14,
    BLC_RAW_DESCRIPTION = 15,
    BLC_RAW_XID = 16,
    BLC_RAW_BEGIN_LOAD_QUERY = 17,
    BLC_RAW_EXECUTE_LOAD_QUERY = 18,
    BLC_RAW_TABLE_MAP = 19,
    BLC_RAW_WRITE_ROWS_V0 = 20,
    BLC_RAW_UPDATE_ROWS_V0 = 21,
    BLC_RAW_DELETE_ROWS_V0 = 22,
    BLC_RAW_WRITE_ROWS_V1 = 23,
    BLC_RAW_UPDATE_ROWS_V1 = 24,
    BLC_RAW_DELETE_ROWS_V1 = 25,
    BLC_RAW_INCIDENT = 26,
    BLC_RAW_HEARTBEAT = 27,
    BLC_RAW_IGNORABLE = 28,
    BLC_RAW_ROWS_QUERY = 29,
    BLC_RAW_WRITE_ROWS = 30,
    BLC_RAW_UPDATE_ROWS = 31,
    BLC_RAW_DELETE_ROWS = 32,
    BLC_RAW_GTID = 33,
    BLC_RAW_ANONYMOUS_GTID = 34,
    BLC_RAW_PREVIOUS_GTIDS = 35,
    BLC_RAW_TRANSACTION_CONTEXT = 36,
    BLC_RAW_VIEW_CHANGE = 37,
    BLC_RAW_XA_PREPARE = 38,
    BLC_RAW_PARTIAL_UPDATE_ROWS = 39,
    BLC_RAW_PAYLOAD = 40,
    BLC_RAW_HEARTBEAT_V2 = 41,
    BLC_RAW_TAGGED_GTID = 42,

    BLC_RAW_PERCONA_ENCRYPTION = 159,

    /* MariaDB's own. */
    BLC_RAW_ANNOTATE_ROWS = 160,
    BLC_RAW_CHECKPOINT = 161,
    BLC_RAW_MARIADB_GTID = 162,
    BLC_RAW_GTID_LIST = 163,
    BLC_RAW_START_ENCRYPTION = 164,
    BLC_RAW_QUERY_COMPRESSED = 165,
    BLC_RAW_WRITE_ROWS_COMPRESSED_V1 = 166,
    BLC_RAW_UPDATE_ROWS_COMPRESSED_V1 = 167,
    BLC_RAW_DELETE_ROWS_COMPRESSED_V1 = 168,
    BLC_RAW_WRITE_ROWS_COMPRESSED = 169,
    BLC_RAW_UPDATE_ROWS_COMPRESSED = 170,
    BLC_RAW_DELETE_ROWS_COMPRESSED = 171,
} blc_raw_type;

/* The flags of the header. */
enum {
    BLC_RAW_IN_USE = 0x01,
    BLC_RAW_THREAD_SPECIFIC = 0x04,
    BLC_RAW_SUPPRESS_USE = 0x08,
    BLC_RAW_ARTIFICIAL = 0x20,
    BLC_RAW_OF_RELAY = 0x40,
    BLC_RAW_MAY_IGNORE = 0x80,
};

/* The flags of a rows event. */
enum {
    BLC_ROWS_END_STATEMENT = 0x01,
    BLC_ROWS_NO_FOREIGN_KEY_CHECKS = 0x02,
    BLC_ROWS_NO_UNIQUE_CHECKS = 0x04,
    BLC_ROWS_SQL_FOREIGN_KEYS = 0x10,    /* MySQL 9.6 */
    BLC_ROWS_NO_CHECK_CONSTRAINTS = 0x80 /* MariaDB */
};

/* The flags of a table map. */
enum {
    BLC_MAP_EXACT_BIT_LENGTH = 0x01,
    BLC_MAP_GENERATED_KEY = 0x04 /* MySQL */,
    BLC_MAP_HAS_TRIGGERS = 0x4000 /* MariaDB */
};

/* A format description is: the format's version (2), the server's (50), the time of its start or 0 (4), the
 * size of a header (1), the size of the post-header of each type from 1 on (1 each), and from MySQL 5.6.1
 * and MariaDB 5.3 on the checksum algorithm (1) and a checksum. */
enum {
    BLC_FORMAT_VERSION = 4,
    BLC_DESCRIPTION_FIXED_SIZE = 57,
    BLC_QUERY_POST_HEADER_SIZE = 13,
    BLC_MAP_POST_HEADER_SIZE = 8,
    BLC_TABLE_ID_SIZE = 6,
};

static inline bool blc_server_knows_checksums(uint32_t version, bool mariadb)
{
    return version >= (mariadb ? 50300 : 50601);
}

/* Each of these needs BLC_HEADER_SIZE bytes at `header`. */
BLC_INLINE uint32_t blc_header_size(const uint8_t *header)
{
    return (uint32_t)blc_load_le(header + BLC_HEADER_EVENT_SIZE, 4);
}

BLC_INLINE uint32_t blc_header_server_id(const uint8_t *header)
{
    return (uint32_t)blc_load_le(header + BLC_HEADER_SERVER_ID, 4);
}

BLC_INLINE uint32_t blc_header_end_position(const uint8_t *header)
{
    return (uint32_t)blc_load_le(header + BLC_HEADER_END_POSITION, 4);
}

BLC_INLINE uint16_t blc_header_flags(const uint8_t *header)
{
    return (uint16_t)blc_load_le(header + BLC_HEADER_FLAGS, 2);
}

#endif

/* The format description event. */
#include "binary/state.h"

enum { ALGORITHM_NONE, ALGORITHM_CRC32, TRAILER_SIZE = 1 + BLC_CHECKSUM_SIZE };

/* The offset of the post-header size of a type. */
#define SIZE_OF_TYPE(type) (BLC_HEADER_SIZE + BLC_DESCRIPTION_FIXED_SIZE + (type)-1)

/* The description lists its own size too, so what follows that is the trailer, whatever the version says. */
static size_t trailer_size(blc_bytes description)
{
    return description.size - BLC_HEADER_SIZE - description.data[SIZE_OF_TYPE(BLC_RAW_DESCRIPTION)];
}

blc_checksums blc_description_checksums(blc_bytes description)
{
    if (description.size == 0)
        return BLC_CHECKSUMS_UNKNOWN;
    return trailer_size(description) == TRAILER_SIZE &&
                   description.data[description.size - TRAILER_SIZE] == ALGORITHM_CRC32
               ? BLC_CHECKSUMS_ON
               : BLC_CHECKSUMS_OFF;
}

/* A server sets and clears the in-use flag in place, so the checksum is of the event without it. Without
 * checksums the field may be stale; but if it fits the other algorithm, that byte is what is damaged. */
static bool trailer_is_sound(blc_bytes description)
{
    uint8_t copy[BLC_HEADER_SIZE + UINT8_MAX + TRAILER_SIZE];
    memcpy(copy, description.data, description.size);
    uint8_t algorithm = copy[description.size - TRAILER_SIZE];
    copy[description.size - TRAILER_SIZE] = ALGORITHM_CRC32;
    bool matches = blc_checksum_matches((blc_bytes){copy, description.size});
    copy[BLC_HEADER_FLAGS] &= (uint8_t)~BLC_RAW_IN_USE;
    matches = matches || blc_checksum_matches((blc_bytes){copy, description.size});
    return algorithm == (matches ? ALGORITHM_CRC32 : ALGORITHM_NONE);
}

static blc_status fail_damaged(blc_report *report)
{
    return blc_fail(report, BLC_CORRUPT, "the format description is damaged: use another copy of this log");
}

blc_status blc_describe_log(blc_log *log, blc_bytes description, blc_report *report)
{
    if (description.size <= SIZE_OF_TYPE(BLC_RAW_TABLE_MAP - 1) ||
        description.data[BLC_HEADER_TYPE] != BLC_RAW_DESCRIPTION ||
        blc_header_size(description.data) != description.size)
        return fail_damaged(report);
    size_t trailer = trailer_size(description);
    if (trailer != 0 && (trailer != TRAILER_SIZE || !trailer_is_sound(description)))
        return fail_damaged(report);

    blc_cursor body = blc_cursor_over((blc_bytes){description.data, description.size - trailer});
    blc_cursor_skip(&body, BLC_HEADER_SIZE);
    uint16_t format_version = blc_cursor_u16(&body);
    blc_cursor server = blc_cursor_over(blc_cursor_take(&body, BLC_SERVER_VERSION_SIZE));
    blc_log_set_server(log, blc_cursor_until(&server, '\0'));
    log->at_startup = blc_cursor_u32(&body) != 0;
    uint8_t header_size = blc_cursor_u8(&body);
    if (trailer == 0 && blc_server_knows_checksums(log->version, log->mariadb))
        return fail_damaged(report);
    if (format_version != BLC_FORMAT_VERSION || header_size != BLC_HEADER_SIZE ||
        description.data[SIZE_OF_TYPE(BLC_RAW_QUERY)] != BLC_QUERY_POST_HEADER_SIZE ||
        (body.left >= BLC_RAW_TABLE_MAP &&
         description.data[SIZE_OF_TYPE(BLC_RAW_TABLE_MAP)] != BLC_MAP_POST_HEADER_SIZE))
        return blc_fail(report, BLC_UNSUPPORTED,
                        "the log describes a format that no release of MySQL or MariaDB since 5.0 writes: it "
                        "may be damaged");

    uint16_t flags = blc_header_flags(description.data);
    log->server_id = blc_header_server_id(description.data);
    log->in_use = flags & BLC_RAW_IN_USE;
    log->relay |= (flags & BLC_RAW_OF_RELAY) != 0;
    const char *copy = blc_object_copy(log, description);
    if (!copy)
        return blc_fail_memory(report);
    log->description = (blc_bytes){(const uint8_t *)copy, description.size};
    return BLC_OK;
}

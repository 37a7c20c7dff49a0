#include "value/scalar.h"

#include <inttypes.h>

#include "base/cursor.h"
#include "base/encoding.h"
#include "base/inflate.h"
#include "base/number.h"

enum { ADDRESS_SIZE = 16, INET4_SIZE = 4, INET6_WORDS = 8 };

static char *put_inet4(char *to, const uint8_t *address)
{
    for (size_t i = 0; i < INET4_SIZE; i++)
        to = BLC_PUT(blc_put_unsigned(to, address[i]), ".");
    return to - 1;
}

static char *put_inet6_word(char *to, uint64_t word)
{
    for (int shift = 12; shift >= 0; shift -= 4)
        if (word >> shift != 0 || shift == 0)
            *to++ = "0123456789abcdef"[word >> shift & 15];
    return to;
}

/* Unlike inet_ntop, MariaDB shortens even a single zero word. */
static char *put_inet6(char *to, const uint8_t *address)
{
    size_t gap = INET6_WORDS, gap_size = 0;
    for (size_t i = 0, zeros = 0; i < INET6_WORDS; i++) {
        zeros = blc_load_be(address + 2 * i, 2) == 0 ? zeros + 1 : 0;
        if (zeros > gap_size) {
            gap_size = zeros;
            gap = i + 1 - zeros;
        }
    }
    if (gap == 0 && gap_size == 6)
        return put_inet4(BLC_PUT(to, "::"), address + 12);
    if (gap == 0 && gap_size == 5 && blc_load_be(address + 10, 2) == 0xffff)
        return put_inet4(BLC_PUT(to, "::ffff:"), address + 12);

    for (size_t i = 0; i < INET6_WORDS; i++) {
        if (i == gap) {
            to = BLC_PUT(to, "::");
        } else if (i < gap || i >= gap + gap_size) {
            if (i > 0 && i != gap + gap_size)
                *to++ = ':';
            to = put_inet6_word(to, blc_load_be(address + 2 * i, 2));
        }
    }
    return to;
}

char *blc_put_address(char *to, const blc_column *column, blc_bytes stored)
{
    uint8_t address[ADDRESS_SIZE] = {0};
    if (stored.size > (column->type == BLC_COLUMN_INET4 ? INET4_SIZE : ADDRESS_SIZE))
        return NULL;
    blc_put_bytes((char *)address, stored);
    return column->type == BLC_COLUMN_UUID    ? blc_put_uuid(to, address)
           : column->type == BLC_COLUMN_INET4 ? put_inet4(to, address)
                                              : put_inet6(to, address);
}

bool blc_add_labels(blc_buffer *out, const blc_column *column, uint64_t number)
{
    if (number == 0)
        return true;
    uint64_t highest = column->type == BLC_COLUMN_ENUM ? number : 64 - (unsigned)__builtin_clzll(number);
    if (!column->labels || highest > column->label_count)
        return false;
    if (column->type == BLC_COLUMN_ENUM) {
        blc_buffer_add(out, column->labels[number - 1]);
        return true;
    }
    for (uint64_t left = number; left != 0; left &= left - 1) {
        if (left != number)
            BLC_ADD(out, ",");
        blc_buffer_add(out, column->labels[__builtin_ctzll(left)]);
    }
    return true;
}

static blc_status check_length(uint64_t length, uint64_t most, blc_report *report)
{
    if (length <= most)
        return BLC_OK;
    return blc_fail(report, BLC_CORRUPT, "a value of %" PRIu64 " bytes is in a column that holds %" PRIu64,
                    length, most);
}

/* A header byte of 0 and then the value as it is; or 1000BSSS, the big-endian length in S bytes, and a stream
 * that is bare deflate if B is set. The empty value has no header. */
static blc_status expand_compressed(blc_bytes stored, uint64_t most, blc_buffer *scratch, blc_bytes *value,
                                    blc_report *report)
{
    enum { ZLIB = 8, BARE = 8, LENGTH_SIZE = 7 };
    blc_cursor cursor = blc_cursor_over(stored);
    uint8_t header = blc_cursor_u8(&cursor);
    if (header == 0) {
        *value = blc_cursor_rest(&cursor);
        return check_length(value->size, most, report);
    }
    uint64_t length = blc_cursor_be(&cursor, header & LENGTH_SIZE);
    if (header >> 4 != ZLIB || cursor.overrun)
        return blc_fail(report, BLC_CORRUPT, "a compressed column's value has the bad header 0x%02x", header);
    BLC_TRY(check_length(length, most, report));
    BLC_TRY(blc_inflate(scratch, blc_cursor_rest(&cursor), !(header & BARE), length, report));
    *value = blc_buffer_bytes(scratch);
    return BLC_OK;
}

blc_status blc_stored_string_expand(const blc_column *column, blc_bytes stored, blc_buffer *scratch,
                                    blc_bytes *value, blc_report *report)
{
    bool counted = column->type == BLC_COLUMN_CHAR || column->type == BLC_COLUMN_VARCHAR;
    uint64_t most = counted ? column->length : (UINT64_C(1) << 8 * column->prefix_size) - 1;
    *value = stored;
    scratch->size = 0;
    BLC_TRY(check_length(stored.size, most, report));
    if (column->compressed)
        return expand_compressed(stored, most, scratch, value, report);

    bool binary = column->charset && column->charset->family == BLC_CHARSET_BINARY;
    if (column->type != BLC_COLUMN_CHAR || !binary || stored.size == most)
        return BLC_OK;
    char *to = blc_buffer_reserve(scratch, column->length);
    if (!to)
        return blc_fail_memory(report);
    memset(blc_put_bytes(to, stored), 0, column->length - stored.size);
    scratch->size = column->length;
    *value = blc_buffer_bytes(scratch);
    return BLC_OK;
}

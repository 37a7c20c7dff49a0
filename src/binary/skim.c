#include "binary/skim.h"

#include "base/cursor.h"

size_t blc_skim_for_cut(blc_bytes bytes, uint64_t position)
{
    blc_cursor rest = blc_cursor_over(bytes);
    while (rest.left >= BLC_HEADER_SIZE && !blc_may_be_header(rest.next, position + (bytes.size - rest.left)))
        blc_cursor_skip(&rest, 1);
    for (uint8_t last = 0; rest.left >= BLC_HEADER_SIZE && blc_header_size(rest.next) >= BLC_HEADER_SIZE;) {
        uint8_t type = rest.next[BLC_HEADER_TYPE];
        if (last == BLC_RAW_XID || blc_raw_is_gtid(type))
            return bytes.size - rest.left;
        last = type;
        blc_cursor_skip(&rest, blc_header_size(rest.next));
    }
    return bytes.size;
}

bool blc_skim_transaction(blc_bytes bytes, uint64_t position, blc_outline *outline)
{
    enum { LONGEST = 1 << 20 };
    blc_cursor rest = blc_cursor_over(bytes);
    size_t rows = 0;
    *outline = (blc_outline){0};
    for (size_t count = 0; rest.left >= BLC_HEADER_SIZE; count++) {
        const uint8_t *header = rest.next;
        size_t offset = bytes.size - rest.left, size = blc_header_size(header);
        uint8_t type = header[BLC_HEADER_TYPE];
        bool is_placed = blc_may_be_header(header, position + offset) ||
                         (blc_header_end_position(header) == 0 && size >= BLC_HEADER_SIZE);
        bool leads = count == 0 || (count == 1 && type == BLC_RAW_QUERY);
        if (!is_placed || offset + size > LONGEST ||
            !(leads || blc_raw_is_map_or_rows(type) || type == BLC_RAW_XID || type == BLC_RAW_ROWS_QUERY ||
              type == BLC_RAW_ANNOTATE_ROWS))
            return true;
        blc_cursor_skip(&rest, size);
        rows = leads ? offset + size : rows;
        if (type == BLC_RAW_XID && !rest.overrun) {
            *outline = (blc_outline){rows, offset, offset + size};
            return true;
        }
    }
    return false;
}

#include "base/inflate.h"

#include <inttypes.h>
#include <isa-l/igzip_lib.h>

#include "base/limits.h"

enum { STEP = 1 << 20 };

blc_status blc_inflate(blc_buffer *out, blc_bytes compressed, bool wrapped, uint64_t size, blc_report *report)
{
    if (size > BLC_MAX_EVENT_SIZE || compressed.size > BLC_MAX_EVENT_SIZE)
        return blc_fail(report, BLC_LIMIT,
                        "compressed data claims %" PRIu64 " bytes, over the limit of 2 GiB", size);

    struct inflate_state state;
    isal_inflate_init(&state);
    state.crc_flag = wrapped ? ISAL_ZLIB : ISAL_DEFLATE;
    state.next_in = (uint8_t *)(uintptr_t)compressed.data; /* ISA-L only reads it */
    state.avail_in = (uint32_t)compressed.size;

    /* Room for one byte too many shows a stream that is longer than it claims. */
    uint64_t made = 0;
    int result;
    do {
        uint32_t room = size - made < STEP ? (uint32_t)(size - made) + 1 : STEP;
        state.next_out = (uint8_t *)blc_buffer_reserve(out, room);
        if (!state.next_out)
            return blc_fail_memory(report);
        state.avail_out = room;
        result = isal_inflate(&state);
        if (result != ISAL_DECOMP_OK) /* its counts may then be anything */
            break;
        made += room - state.avail_out;
        out->size += room - state.avail_out;
    } while (state.block_state != ISAL_BLOCK_FINISH && state.avail_out == 0 && made <= size);

    if (result != ISAL_DECOMP_OK || state.block_state != ISAL_BLOCK_FINISH || made != size)
        return blc_fail(report, BLC_CORRUPT,
                        "compressed data is damaged: it does not give the %" PRIu64 " bytes that it claims",
                        size);
    return BLC_OK;
}

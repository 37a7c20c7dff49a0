/* MySQL's compressed transactions. They are unpacked a piece at a time, so memory follows the largest event
 * inside and not the transaction. */
#include <zstd.h>
#include <zstd_errors.h>

#include "base/limits.h"
#include "binary/state.h"

enum { PIECE_SIZE = 128 << 10 };
enum { ALGORITHM_ZSTD = 0, ALGORITHM_NONE = 255 };

static blc_status fail_damaged(blc_decoder *decoder)
{
    return blc_fail_event(decoder, "a Transaction_payload");
}

/* Decodes the whole events at the start of `*bytes`, and leaves the rest there. No more than `coming` bytes
 * follow. */
static blc_status decode_events(blc_decoder *decoder, const blc_event *payload, blc_bytes *bytes,
                                uint64_t coming)
{
    blc_cursor cursor = blc_cursor_over(*bytes);
    while (cursor.left >= BLC_HEADER_SIZE) {
        size_t size = blc_header_size(cursor.next);
        if (size < BLC_HEADER_SIZE || (size > cursor.left && size - cursor.left > coming))
            return fail_damaged(decoder);
        if (size > BLC_MAX_EVENT_SIZE)
            return blc_fail(decoder->report, BLC_LIMIT,
                            "a compressed event is larger than the limit of 2 GiB");
        if (size > cursor.left)
            break;
        BLC_TRY(blc_decode_unpacked(decoder, blc_cursor_take(&cursor, size), payload));
    }
    *bytes = blc_cursor_rest(&cursor);
    return BLC_OK;
}

static blc_status unpack(blc_decoder *decoder, const blc_event *payload, blc_bytes packed, uint64_t coming)
{
    blc_buffer *window = &decoder->unpacked;
    if (!decoder->zstd && !(decoder->zstd = ZSTD_createDCtx()))
        return blc_fail_memory(decoder->report);
    (void)ZSTD_DCtx_reset(decoder->zstd, ZSTD_reset_session_only);
    blc_buffer_reset(window, BLC_SCRATCH_KEPT);
    ZSTD_inBuffer in = {packed.data, packed.size, 0};
    ZSTD_outBuffer out;
    do {
        out = (ZSTD_outBuffer){blc_buffer_reserve(window, PIECE_SIZE), PIECE_SIZE, 0};
        if (!out.dst)
            return blc_fail_memory(decoder->report);
        size_t result = ZSTD_decompressStream(decoder->zstd, &out, &in);
        if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
            return blc_fail_memory(decoder->report);
        if (ZSTD_isError(result) || out.pos > coming)
            return fail_damaged(decoder);
        coming -= out.pos;
        window->size += out.pos;

        blc_bytes rest = blc_buffer_bytes(window);
        BLC_TRY(decode_events(decoder, payload, &rest, coming));
        if (rest.size < window->size)
            memmove(window->data, rest.data, rest.size);
        window->size = rest.size;
    } while (in.pos < in.size || out.pos == out.size);
    /* Some releases never end their frame, so only the size shows that nothing is missing. */
    return window->size > 0 || coming > 0 ? fail_damaged(decoder) : BLC_OK;
}

/* Fields, each a kind, a size and a value, all packed, up to a kind of 0; then the events. */
blc_status blc_decode_payload(blc_decoder *decoder, blc_reading *reading)
{
    enum { END, PACKED_SIZE, ALGORITHM, UNPACKED_SIZE, KIND_COUNT };
    uint64_t fields[KIND_COUNT] = {0};
    const blc_event payload = *reading->event;
    blc_cursor *body = &reading->body;
    for (uint64_t kind; (kind = blc_cursor_packed(body)) != END;) {
        blc_cursor value = blc_cursor_over(blc_cursor_take(body, blc_cursor_packed(body)));
        if (kind < KIND_COUNT)
            fields[kind] = blc_cursor_packed(&value);
    }
    blc_bytes events = blc_cursor_rest(body);
    if (body->overrun || fields[PACKED_SIZE] != events.size)
        return fail_damaged(decoder);
    if (fields[ALGORITHM] == ALGORITHM_ZSTD)
        return unpack(decoder, &payload, events, fields[UNPACKED_SIZE]);
    if (fields[ALGORITHM] != ALGORITHM_NONE)
        return blc_fail(decoder->report, BLC_UNSUPPORTED,
                        "a transaction is compressed in an unknown way: the log is damaged, or from a newer "
                        "kind of server");
    BLC_TRY(decode_events(decoder, &payload, &events, 0));
    return events.size > 0 ? fail_damaged(decoder) : BLC_OK;
}

void blc_payload_free(blc_decoder *decoder)
{
    (void)ZSTD_freeDCtx(decoder->zstd);
    blc_buffer_free(&decoder->unpacked);
}

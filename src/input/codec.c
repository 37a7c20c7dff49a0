#include "input/codec.h"

#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/limits.h"

static void advance(blc_flow *flow, size_t in_left, size_t out_left)
{
    *flow = (blc_flow){flow->in + (flow->in_size - in_left), flow->out + (flow->out_size - out_left), in_left,
                       out_left};
}

typedef struct gzip_state {
    struct inflate_state inflate;
    struct isal_gzip_header header;
    bool past_header;
} gzip_state;

static bool start_gzip(void *state)
{
    gzip_state *gzip = state;
    isal_inflate_init(&gzip->inflate);
    isal_gzip_header_init(&gzip->header);
    gzip->inflate.crc_flag = ISAL_GZIP_NO_HDR_VER;
    gzip->past_header = false;
    return true;
}

static blc_step step_gzip(void *state, blc_flow *flow)
{
    gzip_state *gzip = state;
    struct inflate_state *inflate = &gzip->inflate;
    inflate->next_in = flow->in;
    inflate->avail_in = (uint32_t)flow->in_size;
    inflate->next_out = flow->out;
    inflate->avail_out = (uint32_t)flow->out_size;
    /* isal_inflate can read the header too, but loses its place in one that arrives in pieces. */
    int result = gzip->past_header ? isal_inflate(inflate) : isal_read_gzip_header(inflate, &gzip->header);
    /* After a failure its counts may be anything. */
    if (result != ISAL_DECOMP_OK && result != ISAL_END_INPUT)
        return BLC_STEP_DAMAGED;
    advance(flow, inflate->avail_in, inflate->avail_out);
    if (result == ISAL_END_INPUT)
        return BLC_STEP_MORE;
    gzip->past_header = true;
    return inflate->block_state == ISAL_BLOCK_FINISH ? BLC_STEP_END : BLC_STEP_MORE;
}

static void finish_gzip(void *state)
{
    (void)state;
}

static bool start_zstd(void *state)
{
    ZSTD_DCtx **zstd = state;
    if (!*zstd && !(*zstd = ZSTD_createDCtx()))
        return false;
    (void)ZSTD_DCtx_reset(*zstd, ZSTD_reset_session_only);
    (void)ZSTD_DCtx_setParameter(*zstd, ZSTD_d_windowLogMax, __builtin_ctz(BLC_MAX_WINDOW_SIZE));
    return true;
}

static blc_step step_zstd(void *state, blc_flow *flow)
{
    ZSTD_inBuffer in = {flow->in, flow->in_size, 0};
    ZSTD_outBuffer out = {flow->out, flow->out_size, 0};
    size_t result = ZSTD_decompressStream(*(ZSTD_DCtx **)state, &out, &in);
    advance(flow, in.size - in.pos, out.size - out.pos);
    switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_no_error:
        return result == 0 ? BLC_STEP_END : BLC_STEP_MORE;
    case ZSTD_error_frameParameter_windowTooLarge:
        return BLC_STEP_TOO_WIDE;
    case ZSTD_error_memory_allocation:
        return BLC_STEP_NO_MEMORY;
    default:
        return BLC_STEP_DAMAGED;
    }
}

static void finish_zstd(void *state)
{
    (void)ZSTD_freeDCtx(*(ZSTD_DCtx **)state);
}

static bool start_xz(void *state)
{
    enum { BESIDE_THE_WINDOW = 1 << 20 };
    return lzma_stream_decoder(state, BLC_MAX_WINDOW_SIZE + BESIDE_THE_WINDOW, 0) == LZMA_OK;
}

static blc_step step_xz(void *state, blc_flow *flow)
{
    lzma_stream *xz = state;
    xz->next_in = flow->in;
    xz->avail_in = flow->in_size;
    xz->next_out = flow->out;
    xz->avail_out = flow->out_size;
    lzma_ret result = lzma_code(xz, LZMA_RUN);
    advance(flow, xz->avail_in, xz->avail_out);
    switch (result) {
    case LZMA_OK:
    case LZMA_BUF_ERROR: /* it needs more input */
        return BLC_STEP_MORE;
    case LZMA_STREAM_END:
        return BLC_STEP_END;
    case LZMA_MEMLIMIT_ERROR:
        return BLC_STEP_TOO_WIDE;
    case LZMA_MEM_ERROR:
        return BLC_STEP_NO_MEMORY;
    default:
        return BLC_STEP_DAMAGED;
    }
}

static void finish_xz(void *state)
{
    lzma_end(state);
}

static void finish_bzip2(void *state)
{
    (void)BZ2_bzDecompressEnd(state);
}

static bool start_bzip2(void *state)
{
    finish_bzip2(state);
    return BZ2_bzDecompressInit(state, 0, 0) == BZ_OK;
}

static blc_step step_bzip2(void *state, blc_flow *flow)
{
    bz_stream *bzip2 = state;
    bzip2->next_in = (char *)flow->in;
    bzip2->avail_in = (unsigned)flow->in_size;
    bzip2->next_out = (char *)flow->out;
    bzip2->avail_out = (unsigned)flow->out_size;
    int result = BZ2_bzDecompress(bzip2);
    advance(flow, bzip2->avail_in, bzip2->avail_out);
    switch (result) {
    case BZ_OK:
        return BLC_STEP_MORE;
    case BZ_STREAM_END:
        return BLC_STEP_END;
    case BZ_MEM_ERROR:
        return BLC_STEP_NO_MEMORY;
    default:
        return BLC_STEP_DAMAGED;
    }
}

#define MAGIC(text)                                                                                          \
    {                                                                                                        \
        (const uint8_t *)(text), sizeof(text) - 1                                                            \
    }

static const blc_codec codecs[] = {
    {"gzip", ".gz", MAGIC("\x1f\x8b"), sizeof(gzip_state), start_gzip, step_gzip, finish_gzip, false},
    {"zstd", ".zst", MAGIC("\x28\xb5\x2f\xfd"), sizeof(ZSTD_DCtx *), start_zstd, step_zstd, finish_zstd,
     false},
    /* pzstd starts with a skippable frame. */
    {"zstd", ".zstd", MAGIC("\x50\x2a\x4d\x18"), sizeof(ZSTD_DCtx *), start_zstd, step_zstd, finish_zstd,
     false},
    {"xz", ".xz", MAGIC("\3757zXZ\0"), sizeof(lzma_stream), start_xz, step_xz, finish_xz, true},
    {"bzip2", ".bz2", MAGIC("BZh"), sizeof(bz_stream), start_bzip2, step_bzip2, finish_bzip2, false},
};

const blc_codec *blc_codec_at(size_t index)
{
    return index < BLC_COUNT(codecs) ? &codecs[index] : NULL;
}

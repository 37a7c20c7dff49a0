#include "input/decompress.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/limits.h"
#include "input/codec.h"

enum { INPUT_SIZE = 64 << 10, PADDING_UNIT = 4 };

/* A compressed file is one or more members, and then perhaps the zeros with which tar fills a block. xz also
 * allows zeros between members, in fours. */
typedef struct decompressor {
    blc_stream stream;
    const blc_codec *codec;
    void *state;
    bool in_member;
    uint64_t padding; /* the zeros since the last member */
    bool starved;     /* the codec has given all that it can without more input */
    blc_flow flow;
    uint8_t input[];
} decompressor;

static blc_status refuse(const decompressor *self, blc_step step)
{
    blc_report *report = self->stream.reading->report;
    blc_place place = {.path = self->stream.path};
    if (step == BLC_STEP_NO_MEMORY)
        return blc_fail_memory(report);
    if (step == BLC_STEP_TOO_WIDE)
        return blc_fail_at(report, BLC_LIMIT, place,
                           "the %s data needs a window over the limit of %d MiB; decompress it into a pipe",
                           self->codec->name, BLC_MAX_WINDOW_SIZE >> 20);
    return blc_fail_at(report, BLC_CORRUPT, place,
                       "the %s data is damaged at or before byte %" PRIu64 "; use another copy of the file",
                       self->codec->name, self->stream.compressed->position - self->flow.in_size);
}

/* Works on the input at hand. */
static blc_step step(decompressor *self)
{
    blc_flow *flow = &self->flow;
    if (!self->in_member) {
        for (; flow->in_size > 0 && flow->in[0] == 0; flow->in++, flow->in_size--)
            self->padding++;
        if (flow->in_size == 0)
            return BLC_STEP_MORE;
        if (self->padding > 0 && !(self->codec->allows_padding && self->padding % PADDING_UNIT == 0))
            return BLC_STEP_DAMAGED;
        if (!self->codec->start(self->state))
            return BLC_STEP_NO_MEMORY;
        self->in_member = true;
        self->padding = 0;
    }
    blc_step result = self->codec->step(self->state, flow);
    self->in_member = result != BLC_STEP_END;
    self->starved = result == BLC_STEP_END || flow->out_size > 0;
    return result;
}

static blc_status read_decompressed(blc_stream *stream, uint8_t *to, size_t room, size_t *got)
{
    decompressor *self = (decompressor *)stream;
    blc_flow *flow = &self->flow;
    flow->out = to;
    flow->out_size = room;
    while (flow->out == to) {
        if (flow->in_size == 0 && self->starved) {
            flow->in = self->input;
            BLC_TRY(blc_stream_read(stream->compressed, self->input, INPUT_SIZE, &flow->in_size));
            if (flow->in_size == 0 && self->in_member)
                return blc_fail_at(stream->reading->report, BLC_TRUNCATED, (blc_place){.path = stream->path},
                                   "the %s data is cut short or damaged; use another copy of the file",
                                   self->codec->name);
            if (flow->in_size == 0)
                break;
        }
        blc_step result = step(self);
        if (result != BLC_STEP_MORE && result != BLC_STEP_END)
            return refuse(self, result);
    }
    *got = room - flow->out_size;
    return BLC_OK;
}

static blc_status start_again(blc_stream *stream, uint64_t position)
{
    decompressor *self = (decompressor *)stream;
    self->in_member = false;
    self->padding = 0;
    self->starved = true;
    self->flow.in_size = 0;
    return blc_stream_seek(stream->compressed, position);
}

static void free_decompressor(blc_stream *stream)
{
    decompressor *self = (decompressor *)stream;
    self->codec->finish(self->state);
    free(self->state);
    free(self);
}

static blc_status stack(const blc_codec *codec, blc_stream **stream)
{
    blc_stream *below = *stream;
    decompressor *self = malloc(sizeof *self + INPUT_SIZE);
    void *state = calloc(1, codec->state_size);
    if (!self || !state) {
        free(self);
        free(state);
        return blc_fail_memory(below->reading->report);
    }
    *self = (decompressor){
        .stream = {.read = read_decompressed,
                   .jump = below->jump ? start_again : NULL,
                   .free = free_decompressor,
                   .reading = below->reading,
                   .path = below->path,
                   .compressed = below,
                   .depth = below->depth + 1,
                   .live = below->live},
        .codec = codec,
        .state = state,
        .starved = true,
    };
    *stream = &self->stream;
    return BLC_OK;
}

/* Waits for another byte only while those so far could start a magic number. */
static blc_status find_codec(blc_stream *stream, const blc_codec **codec)
{
    bool ended = false;
    for (size_t i = 0; (*codec = blc_codec_at(i)); i++) {
        blc_bytes magic = (*codec)->magic;
        while (!ended && stream->head_size < magic.size &&
               blc_bytes_start_with(magic, blc_stream_head(stream)))
            BLC_TRY(blc_stream_peek(stream, &ended));
        if (blc_bytes_start_with(blc_stream_head(stream), magic))
            break;
    }
    return BLC_OK;
}

blc_status blc_check_depth(const blc_stream *stream)
{
    if (stream->depth < BLC_MAX_ARCHIVE_DEPTH)
        return BLC_OK;
    return blc_fail_at(stream->reading->report, BLC_LIMIT, (blc_place){.path = stream->path},
                       "archives are nested more than %d deep, which is the limit; unpack the outer ones",
                       BLC_MAX_ARCHIVE_DEPTH);
}

blc_status blc_decompress(blc_stream **stream)
{
    for (;;) {
        const blc_codec *codec;
        BLC_TRY(find_codec(*stream, &codec));
        if (!codec)
            return BLC_OK;
        BLC_TRY(blc_check_depth(*stream));
        BLC_TRY(stack(codec, stream));
    }
}

blc_stream *blc_decompress_end(blc_stream *stream)
{
    while (stream && stream->compressed) {
        blc_stream *below = stream->compressed;
        blc_stream_free(stream);
        stream = below;
    }
    return stream;
}

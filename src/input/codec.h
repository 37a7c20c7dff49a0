/* gzip, zstd, xz and bzip2 behind one interface.
 *
 * Each format's own library is called directly. libarchive's filters leave the gzip checksum unchecked, drop
 * a member with a damaged header without a word, and hold back the bytes of a live pipe. */
#ifndef BLC_INPUT_CODEC_H
#define BLC_INPUT_CODEC_H

#include "base/bytes.h"

typedef enum blc_step {
    BLC_STEP_MORE,
    BLC_STEP_END, /* of a member, whose checksum was right */
    BLC_STEP_DAMAGED,
    BLC_STEP_TOO_WIDE, /* the member needs a window over BLC_MAX_WINDOW_SIZE */
    BLC_STEP_NO_MEMORY,
} blc_step;

/* A step moves both pointers on, and lowers both sizes, by what it has used. Sizes fit 32 bits. */
typedef struct blc_flow {
    uint8_t *in, *out;
    size_t in_size, out_size;
} blc_flow;

typedef struct blc_codec {
    const char *name, *suffix;
    blc_bytes magic;
    size_t state_size;
    bool (*start)(void *state); /* of each member; the state is all zero before the first */
    blc_step (*step)(void *state, blc_flow *flow);
    void (*finish)(void *state);
    bool allows_padding; /* between members */
} blc_codec;

/* The codecs in turn, then NULL. */
const blc_codec *blc_codec_at(size_t index);

#endif

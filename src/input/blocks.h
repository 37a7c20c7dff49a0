/* Cuts a stream into chunks. The threads of a team take turns to read one, prepare theirs side by side, and
 * take turns again to hand them to the sink. */
#ifndef BLC_INPUT_BLOCKS_H
#define BLC_INPUT_BLOCKS_H

#include "input/stream.h"

/* Serves one stream after another. */
typedef struct blc_blocks blc_blocks;

/* Without options.team it has one of its own. NULL if memory ran out. */
blc_blocks *blc_blocks_new(blc_input_options options);
void blc_blocks_free(blc_blocks *blocks);

/* Gives the sink all of the stream, or what comes before the first failure of either. It uses neither `open`
 * nor `close`. Progress is the position of the stream below all decompressors, and has no total. */
blc_status blc_blocks_pump(blc_blocks *blocks, blc_stream *stream, const blc_input_sink *sink);

#endif

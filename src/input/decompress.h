/* Streams that decompress other streams. */
#ifndef BLC_INPUT_DECOMPRESS_H
#define BLC_INPUT_DECOMPRESS_H

#include "input/stream.h"

/* Stacks a decompressor on *stream for as long as its first bytes ask for one. Whatever the status, *stream
 * is then the top of the stack. */
blc_status blc_decompress(blc_stream **stream);

/* Frees the decompressors of a stack and returns the stream that was below them. Takes NULL too. */
blc_stream *blc_decompress_end(blc_stream *stream);

/* Refuses to look into a stream that is already as deep as the limit. */
blc_status blc_check_depth(const blc_stream *stream);

#endif

/* A stream that gives encrypted logs as their server would have written them without encryption. Every event
 * keeps its position. */
#ifndef BLC_INPUT_DECRYPT_H
#define BLC_INPUT_DECRYPT_H

#include "input/keyring.h"
#include "input/stream.h"

/* Sets *plain to a stream of `stored`, or to NULL if the head of that is not a binary log's. `stored` may be
 * several logs joined, of which any may be plain. It and the keyring have to outlast *plain. */
blc_status blc_decrypt(blc_stream *stored, const blc_keyring *keyring, blc_stream **plain);

#endif

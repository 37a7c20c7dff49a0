/* What a stream holds, told from its first bytes. */
#ifndef BLC_INPUT_CONTENT_H
#define BLC_INPUT_CONTENT_H

#include "input/stream.h"

typedef enum blc_content {
    BLC_CONTENT_EMPTY,
    BLC_CONTENT_LOG, /* binary, or the text of mysqlbinlog */
    BLC_CONTENT_TAR,
    BLC_CONTENT_INDEX, /* a server's list of its logs */
    BLC_CONTENT_OTHER,
} blc_content;

/* Uses up nothing. Of a live stream it waits only until a tar is ruled out, so there the other kinds of
 * content may pass for BLC_CONTENT_OTHER. */
blc_status blc_content_of(blc_stream *stream, blc_content *content);

#endif

/* What a stream holds, told from its first bytes. */
#ifndef BLC_INPUT_CONTENT_H
#define BLC_INPUT_CONTENT_H

#include "base/cursor.h"
#include "input/stream.h"

typedef enum blc_content {
    BLC_CONTENT_EMPTY,
    BLC_CONTENT_LOG, /* binary, or the text of mysqlbinlog */
    BLC_CONTENT_TAR,
    BLC_CONTENT_INDEX,     /* a server's list of its logs */
    BLC_CONTENT_COMPANION, /* what else MariaDB names after its logs: bin.000001.idx and bin.state */
    BLC_CONTENT_CR_LINES,  /* text whose lines end in CR alone */
    BLC_CONTENT_OTHER,
} blc_content;

/* Uses up nothing. Of a live stream it waits only until a tar is ruled out, so there the other kinds of
 * content may pass for BLC_CONTENT_OTHER. */
blc_status blc_content_of(blc_stream *stream, blc_content *content);

/* Takes the mark off a text, in place, and returns its new size. Of UTF-16 only the ASCII is kept as it is.
 */
size_t blc_drop_byte_order_mark(uint8_t *text, size_t size);

/* The next line, without the blanks around it. */
blc_bytes blc_take_trimmed_line(blc_cursor *text);

/* What a terminal or a web page has left in pasted text, as a phrase for a message; NULL if nothing. */
const char *blc_paste_residue(blc_bytes text);

#endif

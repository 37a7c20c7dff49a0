/* The zlib compression of MariaDB's events and columns. */
#ifndef BLC_BASE_INFLATE_H
#define BLC_BASE_INFLATE_H

#include "base/buffer.h"

/* Appends the `size` bytes that `compressed` holds: a zlib stream if `wrapped`, else bare deflate. Memory is
 * taken as the bytes appear, so a false `size` costs nothing. Anything but exactly that many is corrupt. */
blc_status blc_inflate(blc_buffer *out, blc_bytes compressed, bool wrapped, uint64_t size,
                       blc_report *report);

#endif

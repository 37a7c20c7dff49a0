/* From the servers' character sets to UTF-8, with the result that the server itself gives. */
#ifndef BLC_SQL_TRANSCODE_H
#define BLC_SQL_TRANSCODE_H

#include "sql/charset.h"

/* Keeps the conversions that it has opened. One thread at a time may use it. All zero is ready. */
typedef struct blc_transcoder {
    struct blc_conversion *conversions;
} blc_transcoder;

void blc_transcoder_free(blc_transcoder *transcoder);

/* Sets *utf8 to `text` itself where that needs no change, else to the contents of `scratch`, which it
 * overwrites. False if the bytes are not text in `charset`, or if the server's result for them is not
 * certain; also if memory ran out, which sets scratch->failed. With a NULL or binary charset, valid UTF-8
 * passes. */
bool blc_transcode(blc_transcoder *transcoder, const blc_charset *charset, blc_bytes text,
                   blc_buffer *scratch, blc_bytes *utf8);

/* Whether every server turns any successful result of blc_transcode back into the same bytes. */
bool blc_charset_round_trips(const blc_charset *charset);

#endif

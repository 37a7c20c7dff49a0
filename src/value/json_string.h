/* Writing JSON strings. */
#ifndef BLC_VALUE_JSON_STRING_H
#define BLC_VALUE_JSON_STRING_H

#include "base/buffer.h"

typedef enum blc_json_quoting {
    BLC_QUOTE_PLAIN,
    BLC_QUOTE_SURROGATES, /* also takes the encoded surrogates that older servers let into a document */
    BLC_QUOTE_IN_SQL,     /* escaped once more, to stand inside an SQL literal */
} blc_json_quoting;

/* Appends `text` as blc_json_add_string does, checking it in the same pass. False, with nothing appended, if
 * it is not UTF-8. */
bool blc_json_quote(blc_buffer *out, blc_bytes text, blc_json_quoting quoting);

#endif

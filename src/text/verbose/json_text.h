/* From the text in which mysqlbinlog -v shows a JSON value back to MySQL's binary form. */
#ifndef BLC_TEXT_VERBOSE_JSON_TEXT_H
#define BLC_TEXT_VERBOSE_JSON_TEXT_H

#include "base/buffer.h"

/* Appends a document. Text that is not JSON is a string, which mysqlbinlog shows without its quotes. */
void blc_store_json_text(blc_buffer *out, blc_bytes text);

#endif

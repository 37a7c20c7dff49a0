/* MySQL's binary JSON, and its partial updates. An empty document is JSON null, as on the server. */
#ifndef BLC_VALUE_JSON_H
#define BLC_VALUE_JSON_H

#include "base/buffer.h"

/* Appends UTF-8 as a JSON string, with its quotes. Controls, DEL and C1 controls are escaped. Text that is
 * not UTF-8, such as a path, is masked first. */
void blc_json_add_string(blc_buffer *out, blc_bytes utf8);

/* In all of the following, damage is BLC_CORRUPT and a document nested too deep is BLC_LIMIT, without a
 * place; `out` then holds a part of the result. Time and output are linear in the size of the document,
 * also when its offsets overlap. */

/* Appends compact JSON text that is valid UTF-8. Typed values look as the server shows them. */
blc_status blc_json_add_text(blc_buffer *out, blc_bytes document, blc_report *report);

/* Appends an SQL expression of type JSON that gives the same document, with the same type for every value,
 * on every MySQL, in a session with backslash escapes and SET NAMES utf8mb4. It is one line, free of control
 * characters. Where JSON text says it all, it is a plain string literal, which MariaDB takes too; with
 * `typed` that is wrapped in CAST(.. AS JSON). Sets *spelt to false if no expression gives the document. */
blc_status blc_json_add_sql(blc_buffer *out, blc_bytes document, bool typed, bool *spelt, blc_report *report);

/* The same for `target` (an SQL expression, such as a quoted column name) after a list of diffs. */
blc_status blc_json_add_diffs_sql(blc_buffer *out, blc_bytes target, blc_bytes diffs, bool *spelt,
                                  blc_report *report);

/* Appends the diffs as JSON text: [{"op":"replace","path":"$.a","value":1},{"op":"remove","path":"$.b"}] */
blc_status blc_json_add_diffs_text(blc_buffer *out, blc_bytes diffs, blc_report *report);

/* Appends the binary document that the diffs make of `document`. */
blc_status blc_json_apply_diffs(blc_buffer *out, blc_bytes document, blc_bytes diffs, blc_report *report);

#endif

/* Builds the `context` of a statement, so that both front ends give the same bytes.
 *
 * Each function appends one SET statement and its NUL. Call them in the order of the log. */
#ifndef BLC_EVENT_CONTEXT_H
#define BLC_EVENT_CONTEXT_H

#include "base/buffer.h"

void blc_context_add_insert_id(blc_buffer *context, uint64_t id);
void blc_context_add_last_insert_id(blc_buffer *context, uint64_t id);
void blc_context_add_rand(blc_buffer *context, uint64_t seed1, uint64_t seed2);

/* User variables. `name` is UTF-8, without quotes. These return false, and append nothing, for what SQL
 * cannot spell: a NUL in the name, a double that is not finite, or a collation that is not known. */

/* `literal` is NULL, an integer or a decimal, as the server shows it. */
bool blc_context_add_variable(blc_buffer *context, blc_bytes name, blc_bytes literal);
bool blc_context_add_double(blc_buffer *context, blc_bytes name, double value);
bool blc_context_add_string(blc_buffer *context, blc_bytes name, uint32_t collation, blc_bytes value);

#endif

/* Keeps statements below any max_allowed_packet that their values are below. Pure. */
#ifndef BLC_OUTPUT_SCRIPT_LONG_VALUES_H
#define BLC_OUTPUT_SCRIPT_LONG_VALUES_H

#include "output/script/style.h"

/* The size at which a statement of many rows ends, and at which the client is to send what it holds. Three of
 * these fit in 1 MiB, the least packet size that a server has had by default. */
enum { BLC_PACKET_PART = 256 << 10 };

/* Replaces each long literal in the statements from `start` on with a user variable, and puts before them the
 * statements that set those variables piece by piece. The last of these is a check, and `after_check` follows
 * it. The statements must be our own, for the session of blc_settings_for_rows. */
void blc_split_long_values(blc_buffer *out, blc_style style, size_t start, blc_bytes after_check);

#endif

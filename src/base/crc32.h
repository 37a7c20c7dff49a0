/* Verifying the CRC-32 that ends an event. */
#ifndef BLC_BASE_CRC32_H
#define BLC_BASE_CRC32_H

#include "base/bytes.h"

enum { BLC_CRC32_SIZE = 4 };

/* Whether the last four bytes are the CRC-32 of the others, of which there must be at least four. */
bool blc_ends_in_crc32(blc_bytes bytes);

#endif

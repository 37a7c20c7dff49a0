/* A CRC-64, to tell whether two runs have met the same things. It is no defence against forgery. */
#ifndef BLC_BASE_CHECKSUM_H
#define BLC_BASE_CHECKSUM_H

#include <isa-l/crc64.h>

#include "base/bytes.h"

/* Each continues `sum`, which starts as 0. */
static inline uint64_t blc_sum_bytes(uint64_t sum, blc_bytes bytes)
{
    return bytes.size > 0 ? crc64_ecma_refl(sum, bytes.data, bytes.size) : sum;
}

/* The number is scrambled first: a CRC continued with its own value would come out constant. */
static inline uint64_t blc_sum_number(uint64_t sum, uint64_t number)
{
    uint8_t bytes[sizeof number];
    blc_store_le(bytes, number * 0x9e3779b97f4a7c15U, sizeof bytes);
    return blc_sum_bytes(sum, (blc_bytes){bytes, sizeof bytes});
}

/* With its NUL, so that it cannot run into the next. NULL differs from "". */
static inline uint64_t blc_sum_text(uint64_t sum, const char *text)
{
    return text ? blc_sum_bytes(sum, (blc_bytes){(const uint8_t *)text, strlen(text) + 1})
                : blc_sum_number(sum, UINT64_MAX);
}

#endif

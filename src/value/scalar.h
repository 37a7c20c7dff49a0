/* Stored column values as numbers and as text. `stored` is a cell's bytes, of the column's size. */
#ifndef BLC_VALUE_SCALAR_H
#define BLC_VALUE_SCALAR_H

#include "base/buffer.h"
#include "event/table.h"

/* The most that one of the blc_put functions here may write. */
enum { BLC_SCALAR_SIZE = 128 };

/* An INTEGER, or the number behind an ENUM or SET. */
BLC_INLINE uint64_t blc_stored_unsigned(const uint8_t *stored, size_t size)
{
    return blc_load_le(stored, size);
}

BLC_INLINE int64_t blc_stored_signed(const uint8_t *stored, size_t size)
{
    unsigned unused = 64 - 8 * (unsigned)size;
    return (int64_t)(blc_stored_unsigned(stored, size) << unused) >> unused;
}

/* A BIT column is big-endian. */
static inline uint64_t blc_stored_bits(const uint8_t *stored, size_t size)
{
    return blc_load_be(stored, size);
}

static inline unsigned blc_stored_year(const uint8_t *stored)
{
    return stored[0] == 0 ? 0 : 1900U + stored[0];
}

static inline float blc_stored_float(const uint8_t *stored)
{
    uint32_t bits = (uint32_t)blc_load_le(stored, 4);
    float value;
    return memcpy(&value, &bits, sizeof value), value;
}

static inline double blc_stored_double(const uint8_t *stored)
{
    uint64_t bits = blc_load_le(stored, 8);
    double value;
    return memcpy(&value, &bits, sizeof value), value;
}

/* These write the value as the server shows it, without quotes, and return the end; or NULL if the bytes
 * are no such value. */

/* -12.50: `scale` digits after the point. */
char *blc_put_decimal(char *to, const uint8_t *stored, unsigned precision, unsigned scale);

/* A DATE, TIME, DATETIME or TIMESTAMP (in UTC) of any format, with `scale` digits of fraction. */
char *blc_put_temporal(char *to, const blc_column *column, const uint8_t *stored);

/* A UUID, INET4 or INET6, whose trailing zero bytes the log leaves out. */
char *blc_put_address(char *to, const blc_column *column, blc_bytes stored);

/* The labels of an ENUM or SET, with commas between; nothing for 0. False if the column has no label for it.
 */
bool blc_add_labels(blc_buffer *out, const blc_column *column, uint64_t number);

/* The bytes of a CHAR, VARCHAR, BLOB, GEOMETRY or VECTOR as SELECT gives them: inflated if the column is
 * compressed, and padded if it is known to be BINARY. *value is `stored` itself where that needs no change,
 * else the contents of `scratch`. A value longer than its column allows is BLC_CORRUPT. */
blc_status blc_stored_string_expand(const blc_column *column, blc_bytes stored, blc_buffer *scratch,
                                    blc_bytes *value, blc_report *report);

BLC_INLINE blc_status blc_stored_string(const blc_column *column, blc_bytes stored, blc_buffer *scratch,
                                        blc_bytes *value, blc_report *report)
{
    bool as_stored =
        column->type == BLC_COLUMN_CHAR
            ? stored.size <= column->length &&
                  (!column->charset || column->charset->family != BLC_CHARSET_BINARY)
            : !column->compressed && (column->type != BLC_COLUMN_VARCHAR || stored.size <= column->length);
    *value = stored;
    return BLC_LIKELY(as_stored) ? BLC_OK : blc_stored_string_expand(column, stored, scratch, value, report);
}

#endif

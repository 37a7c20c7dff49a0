/* Reading MySQL's binary JSON. Private to json.c and json_diff.c.
 *
 * A document is a type byte and a value. An object or array is its count and its size, an entry for each key
 * (offset, 16-bit length), an entry for each value (type, then its offset or the value itself if that fits),
 * and then the keys and values. Counts, sizes and offsets have 2 bytes, or 4 in the large form. */
#ifndef BLC_VALUE_JSON_BINARY_H
#define BLC_VALUE_JSON_BINARY_H

#include "base/cursor.h"
#include "base/report.h"

typedef enum blc_json_type {
    BLC_JSON_OBJECT,
    BLC_JSON_LARGE_OBJECT,
    BLC_JSON_ARRAY,
    BLC_JSON_LARGE_ARRAY,
    BLC_JSON_LITERAL, /* 0 null, 1 true, 2 false */
    BLC_JSON_INT16,
    BLC_JSON_UINT16,
    BLC_JSON_INT32,
    BLC_JSON_UINT32,
    BLC_JSON_INT64,
    BLC_JSON_UINT64,
    BLC_JSON_DOUBLE,
    BLC_JSON_STRING,      /* a length in groups of 7 bits, lowest first, and the bytes */
    BLC_JSON_OPAQUE = 15, /* an SQL type's number, and then the same */
} blc_json_type;

typedef struct blc_json_value {
    uint8_t type;     /* a blc_json_type */
    uint8_t header;   /* bytes of `stored` before the contents of a string or opaque value */
    blc_bytes stored; /* all of it, and no more */
} blc_json_value;

static inline blc_bytes blc_json_contents(blc_json_value value)
{
    return (blc_bytes){value.stored.data + value.header, value.stored.size - value.header};
}

static inline bool blc_json_is_container(uint8_t type)
{
    return type <= BLC_JSON_LARGE_ARRAY;
}

static inline bool blc_json_is_object(uint8_t type)
{
    return type <= BLC_JSON_LARGE_OBJECT;
}

/* Whether a value is kept in its entry, in a container whose offsets have `width` bytes. */
static inline bool blc_json_is_inlined(uint8_t type, size_t width)
{
    return type >= BLC_JSON_LITERAL && type <= (width == 2 ? BLC_JSON_UINT16 : BLC_JSON_UINT32);
}

/* The value of `type` that starts `bytes`. Here and below, false is damage. */
BLC_INLINE bool blc_json_read(blc_json_value *value, uint8_t type, blc_bytes bytes)
{
    enum { MAX_LENGTH_BITS = 35 };
    blc_cursor cursor = blc_cursor_over(bytes);
    uint64_t size = 0;
    size_t header = 0;
    if (blc_json_is_container(type)) {
        size = type & 1 ? blc_cursor_le(&cursor, 8) >> 32 : blc_cursor_u32(&cursor) >> 16;
    } else if (type < BLC_JSON_STRING) {
        size = type == BLC_JSON_LITERAL ? 1 : type <= BLC_JSON_UINT16 ? 2 : type <= BLC_JSON_UINT32 ? 4 : 8;
    } else if (type == BLC_JSON_STRING || type == BLC_JSON_OPAQUE) {
        blc_cursor_skip(&cursor, type == BLC_JSON_OPAQUE);
        for (unsigned shift = 0, group = 0x80; group & 0x80; shift += 7) {
            if (shift == MAX_LENGTH_BITS)
                return false;
            group = blc_cursor_u8(&cursor);
            size |= (uint64_t)(group & 0x7f) << shift;
        }
        header = bytes.size - cursor.left;
    } else {
        return false;
    }
    *value = (blc_json_value){type, (uint8_t)header, {bytes.data, header + (size_t)size}};
    return !cursor.overrun && size <= bytes.size - header;
}

BLC_INLINE bool blc_json_read_document(blc_json_value *value, blc_bytes document)
{
    if (document.size == 0)
        return blc_json_read(value, BLC_JSON_LITERAL, BLC_LITERAL("\0"));
    return blc_json_read(value, document.data[0], (blc_bytes){document.data + 1, document.size - 1});
}

/* Goes through the members of an object or the elements of an array. */
typedef struct blc_json_items {
    blc_bytes stored;
    size_t count, width;
    blc_cursor keys, values; /* the entries not yet read */
    /* The bytes that no item has claimed. Items that overlap run out of them, which keeps every walk of a
     * document linear in its size. */
    size_t unclaimed;
} blc_json_items;

BLC_INLINE uint32_t blc_json_word(blc_cursor *cursor, size_t width)
{
    return width == 2 ? blc_cursor_u16(cursor) : blc_cursor_u32(cursor);
}

BLC_INLINE bool blc_json_open(blc_json_items *items, blc_json_value container)
{
    blc_cursor cursor = blc_cursor_over(container.stored);
    size_t width = container.type & 1 ? 4 : 2;
    uint64_t count = blc_json_word(&cursor, width);
    blc_cursor_skip(&cursor, width);
    blc_bytes keys = blc_cursor_take(&cursor, blc_json_is_object(container.type) ? count * (width + 2) : 0);
    blc_bytes values = blc_cursor_take(&cursor, count * (1 + width));
    *items = (blc_json_items){container.stored,      (size_t)count,           width,
                              blc_cursor_over(keys), blc_cursor_over(values), cursor.left};
    return !cursor.overrun;
}

BLC_INLINE bool blc_json_claim(blc_json_items *items, size_t size)
{
    bool fits = size <= items->unclaimed;
    items->unclaimed -= size;
    return fits;
}

BLC_INLINE bool blc_json_next_key(blc_json_items *items, blc_bytes *key)
{
    blc_cursor cursor = blc_cursor_over(items->stored);
    blc_cursor_skip(&cursor, blc_json_word(&items->keys, items->width));
    *key = blc_cursor_take(&cursor, blc_cursor_u16(&items->keys));
    return !cursor.overrun && blc_json_claim(items, key->size);
}

BLC_INLINE bool blc_json_next_value(blc_json_items *items, blc_json_value *value)
{
    uint8_t type = blc_cursor_u8(&items->values);
    if (blc_json_is_inlined(type, items->width))
        return blc_json_read(value, type, blc_cursor_take(&items->values, items->width));
    blc_cursor cursor = blc_cursor_over(items->stored);
    blc_cursor_skip(&cursor, blc_json_word(&items->values, items->width));
    return blc_json_read(value, type, blc_cursor_rest(&cursor)) && blc_json_claim(items, value->stored.size);
}

blc_status blc_json_fail_damaged(blc_report *report) __attribute__((cold));
blc_status blc_json_fail_deep(blc_report *report) __attribute__((cold));

#endif

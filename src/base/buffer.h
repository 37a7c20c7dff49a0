/* A growing run of bytes, and growing arrays.
 *
 * When memory runs out an append does nothing and sets `failed`, which stays set: append freely, then ask
 * blc_buffer_status once. All zero is an empty buffer. */
#ifndef BLC_BASE_BUFFER_H
#define BLC_BASE_BUFFER_H

#include "base/bytes.h"
#include "base/report.h"

typedef struct blc_buffer {
    char *data;
    size_t size, capacity;
    bool failed;
} blc_buffer;

/* Writers may run this far past the room that they reserved, so that they can store whole blocks. */
enum { BLC_BUFFER_SLACK = 64 };

char *blc_buffer_grow(blc_buffer *buffer, size_t more) __attribute__((cold));
void blc_buffer_free(blc_buffer *buffer);

/* Empties the buffer, and gives back its memory if one large item made it grow past `keep` bytes. */
void blc_buffer_reset(blc_buffer *buffer, size_t keep);

/* The end of the contents with room for `more` bytes, or NULL. blc_buffer_commit takes what was written. */
BLC_INLINE char *blc_buffer_reserve(blc_buffer *buffer, size_t more)
{
    if (BLC_UNLIKELY(more >= buffer->capacity - buffer->size))
        return blc_buffer_grow(buffer, more);
    char *end = buffer->data + buffer->size;
    if (!end) /* spares each caller a test */
        __builtin_unreachable();
    return end;
}

BLC_INLINE void blc_buffer_commit(blc_buffer *buffer, const char *end)
{
    buffer->size = (size_t)(end - buffer->data);
}

/* Functions named blc_put_* write into reserved room, without a NUL, and return the new end. */
BLC_INLINE char *blc_put_bytes(char *to, blc_bytes bytes)
{
    if (bytes.size > 0)
        memcpy(to, bytes.data, bytes.size);
    return to + bytes.size;
}

#define BLC_PUT(to, literal) blc_put_bytes(to, BLC_LITERAL(literal))

BLC_INLINE void blc_buffer_add(blc_buffer *buffer, blc_bytes bytes)
{
    char *to = blc_buffer_reserve(buffer, bytes.size);
    if (to)
        blc_buffer_commit(buffer, blc_put_bytes(to, bytes));
}

#define BLC_ADD(buffer, literal) blc_buffer_add(buffer, BLC_LITERAL(literal))

static inline void blc_buffer_add_text(blc_buffer *buffer, const char *text)
{
    blc_buffer_add(buffer, blc_bytes_of(text));
}

static inline void blc_buffer_add_byte(blc_buffer *buffer, uint8_t byte)
{
    blc_buffer_add(buffer, (blc_bytes){&byte, 1});
}

/* `bytes` must lie outside the buffer. */
void blc_buffer_insert(blc_buffer *buffer, size_t offset, blc_bytes bytes);

void blc_buffer_add_le(blc_buffer *buffer, uint64_t value, size_t size);

/* The packed integer that blc_cursor_packed reads. */
void blc_buffer_add_packed(blc_buffer *buffer, uint64_t value);

/* `text` as blc_utf8_mask writes it. */
void blc_buffer_add_masked(blc_buffer *buffer, blc_bytes text);

/* For cold paths only. */
void blc_buffer_printf(blc_buffer *buffer, const char *format, ...) BLC_PRINTF(2);

static inline blc_bytes blc_buffer_bytes(const blc_buffer *buffer)
{
    return (blc_bytes){(const uint8_t *)(buffer->data ? buffer->data : ""), buffer->size};
}

/* The contents as a C string, good until the next change; "" if memory ran out. */
const char *blc_buffer_text(blc_buffer *buffer);

static inline blc_status blc_buffer_status(const blc_buffer *buffer, blc_report *report)
{
    return BLC_UNLIKELY(buffer->failed) ? blc_fail_memory(report) : BLC_OK;
}

bool blc_array_enlarge(void *items, size_t count, size_t *capacity, size_t item_size);

/* Makes room for one more item in an array of `count`. `items` is the address of the array's pointer.
 * False, with the array unchanged, if memory ran out. */
BLC_INLINE bool blc_array_grow(void *items, size_t count, size_t *capacity, size_t item_size)
{
    return BLC_LIKELY(count < *capacity) || blc_array_enlarge(items, count, capacity, item_size);
}

#define BLC_ARRAY_GROW(items, count, capacity) blc_array_grow(&(items), count, &(capacity), sizeof *(items))

#endif

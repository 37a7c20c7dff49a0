#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/utf8.h"

enum { SMALLEST_CAPACITY = 192, SMALLEST_ARRAY = 8 };

char *blc_buffer_grow(blc_buffer *buffer, size_t more)
{
    char *data = NULL;
    size_t capacity = buffer->capacity + buffer->capacity / 2 + SMALLEST_CAPACITY;
    if (more < SIZE_MAX / 4 && buffer->size < SIZE_MAX / 4) {
        if (capacity <= buffer->size + more)
            capacity = buffer->size + more + SMALLEST_CAPACITY;
        data = realloc(buffer->data, capacity + BLC_BUFFER_SLACK);
    }
    if (!data) {
        buffer->failed = true;
        return NULL;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return data + buffer->size;
}

void blc_buffer_free(blc_buffer *buffer)
{
    free(buffer->data);
    *buffer = (blc_buffer){0};
}

void blc_buffer_reset(blc_buffer *buffer, size_t keep)
{
    if (buffer->capacity > keep)
        blc_buffer_free(buffer);
    buffer->size = 0;
    buffer->failed = false;
}

void blc_buffer_insert(blc_buffer *buffer, size_t offset, blc_bytes bytes)
{
    if (!blc_buffer_reserve(buffer, bytes.size))
        return;
    memmove(buffer->data + offset + bytes.size, buffer->data + offset, buffer->size - offset);
    blc_put_bytes(buffer->data + offset, bytes);
    buffer->size += bytes.size;
}

void blc_buffer_add_le(blc_buffer *buffer, uint64_t value, size_t size)
{
    uint8_t bytes[sizeof value];
    blc_store_le(bytes, value, sizeof bytes);
    blc_buffer_add(buffer, (blc_bytes){bytes, size});
}

void blc_buffer_add_packed(blc_buffer *buffer, uint64_t value)
{
    size_t size = value < 251 ? 1 : value < 1 << 16 ? 2 : value < 1 << 24 ? 3 : 8;
    if (size > 1)
        blc_buffer_add_byte(buffer, size == 2 ? 252 : size == 3 ? 253 : 254);
    blc_buffer_add_le(buffer, value, size);
}

void blc_buffer_add_masked(blc_buffer *buffer, blc_bytes text)
{
    size_t capacity = text.size * 4 + 1;
    char *to = blc_buffer_reserve(buffer, capacity);
    if (to)
        buffer->size += blc_utf8_mask(to, capacity, text);
}

void blc_buffer_printf(blc_buffer *buffer, const char *format, ...)
{
    for (size_t room = SMALLEST_CAPACITY;;) {
        char *to = blc_buffer_reserve(buffer, room);
        if (!to)
            return;
        va_list arguments;
        va_start(arguments, format);
        int size = vsnprintf(to, room + 1, format, arguments);
        va_end(arguments);
        if (size < 0) {
            buffer->failed = true;
            return;
        }
        if ((size_t)size <= room) {
            buffer->size += (size_t)size;
            return;
        }
        room = (size_t)size;
    }
}

const char *blc_buffer_text(blc_buffer *buffer)
{
    char *end = blc_buffer_reserve(buffer, 1);
    if (!end)
        return "";
    *end = '\0';
    return buffer->data;
}

bool blc_array_enlarge(void *items, size_t count, size_t *capacity, size_t item_size)
{
    size_t larger = count < SMALLEST_ARRAY ? SMALLEST_ARRAY : count * 2;
    void *array;
    memcpy(&array, items, sizeof array);
    array = reallocarray(array, larger, item_size);
    if (!array)
        return false;
    memcpy(items, &array, sizeof array);
    *capacity = larger;
    return true;
}

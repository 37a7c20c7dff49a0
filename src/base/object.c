#include "base/object.h"

#include <stdalign.h>
#include <stdlib.h>

#include "base/buffer.h"

/* Small allocations share a part. */
struct blc_object_part {
    struct blc_object_part *next;
    size_t used, capacity;
    alignas(8) uint8_t bytes[];
};

enum { SMALLEST_PART = 232, PINS_BEFORE_SORTING = 8192 };

void *blc_object_new(size_t size, void (*finalize)(void *object))
{
    blc_object *object = calloc(1, size);
    if (object)
        *object = (blc_object){.references = 1, .finalize = finalize};
    return object;
}

void *blc_object_allocate(void *object, size_t count, size_t size)
{
    blc_object *owner = object;
    if (__builtin_mul_overflow(count, size, &size) || size > SIZE_MAX / 2)
        return NULL;
    size = (size + 7) / 8 * 8;
    struct blc_object_part *part = owner->parts;
    if (!part || part->capacity - part->used < size) {
        size_t capacity = size > SMALLEST_PART ? size : SMALLEST_PART;
        part = calloc(1, sizeof *part + capacity);
        if (!part)
            return NULL;
        part->capacity = capacity;
        /* A part that is full at once goes behind the one that still has room. */
        struct blc_object_part **link =
            size == capacity && owner->parts ? &owner->parts->next : &owner->parts;
        part->next = *link;
        *link = part;
    }
    part->used += size;
    return part->bytes + part->used - size;
}

char *blc_object_copy(void *object, blc_bytes bytes)
{
    char *copy = blc_object_allocate(object, bytes.size + 1, 1);
    if (copy)
        blc_put_bytes(copy, bytes);
    return copy;
}

void blc_object_destroy(blc_object *object)
{
    if (object->finalize)
        object->finalize(object);
    while (object->parts) {
        struct blc_object_part *next = object->parts->next;
        free(object->parts);
        object->parts = next;
    }
    free(object);
}

static int compare_addresses(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t) * (void *const *)left, b = (uintptr_t) * (void *const *)right;
    return (a > b) - (a < b);
}

static void drop_repeats(blc_pins *pins)
{
    qsort(pins->objects, pins->count, sizeof *pins->objects, compare_addresses);
    size_t kept = 1;
    for (size_t i = 1; i < pins->count; i++) {
        if (pins->objects[i] == pins->objects[kept - 1])
            ((blc_object *)pins->objects[i])->references--;
        else
            pins->objects[kept++] = pins->objects[i];
    }
    pins->count = kept;
}

static bool add_new(blc_pins *pins, void *object)
{
    if (pins->count == pins->capacity) {
        if (pins->count >= PINS_BEFORE_SORTING)
            drop_repeats(pins);
        if (pins->count >= pins->capacity / 2 &&
            !BLC_ARRAY_GROW(pins->objects, pins->capacity, pins->capacity))
            return false;
    }
    pins->objects[pins->count++] = blc_retain(object);
    return true;
}

bool blc_pins_add_other(blc_pins *pins, size_t kind, void *object)
{
    bool pinned = false;
    for (size_t back = 1; !pinned && back <= BLC_RECENT_PINS && back <= pins->count; back++)
        pinned = pins->objects[pins->count - back] == object;
    if (!pinned && !add_new(pins, object))
        return false;
    pins->latest[kind] = object;
    return true;
}

void blc_pins_clear(blc_pins *pins)
{
    while (pins->count > 0)
        blc_release(pins->objects[--pins->count]);
    pins->latest[0] = pins->latest[1] = NULL;
}

void blc_pins_free(blc_pins *pins)
{
    blc_pins_clear(pins);
    free(pins->objects);
    *pins = (blc_pins){0};
}

/* Reference-counted objects, and the memory that they own.
 *
 * References to shared objects are counted only in a turn (see team.h). Renderers borrow objects from a
 * batch, which keeps them pinned until a later turn takes the batch back. */
#ifndef BLC_BASE_OBJECT_H
#define BLC_BASE_OBJECT_H

#include "base/bytes.h"

/* The first member of every counted type. */
typedef struct blc_object {
    size_t references;
    void (*finalize)(void *object); /* releases what the object refers to; may be NULL */
    struct blc_object_part *parts;
} blc_object;

/* A zeroed object of `size` bytes with one reference, or NULL. */
void *blc_object_new(size_t size, void (*finalize)(void *object));

/* Zeroed memory, or a NUL-terminated copy of `bytes`, that lives as long as the object; or NULL. */
void *blc_object_allocate(void *object, size_t count, size_t size);
char *blc_object_copy(void *object, blc_bytes bytes);

void blc_object_destroy(blc_object *object);

/* Both accept NULL. */
static inline void *blc_retain(void *object)
{
    if (object)
        ((blc_object *)object)->references++;
    return object;
}

static inline void blc_release(void *object)
{
    if (object && --((blc_object *)object)->references == 0)
        blc_object_destroy(object);
}

/* A set of references. Its size follows the number of distinct objects. All zero is empty. */
typedef struct blc_pins {
    void **objects;
    size_t count, capacity;
    const void *latest[2]; /* of two kinds of object, which a caller adds in turn */
} blc_pins;

/* So many of the newest are searched before an object is added again. */
enum { BLC_RECENT_PINS = 4 };

bool blc_pins_add_other(blc_pins *pins, size_t kind, void *object);

/* Keeps `object`, which may be NULL, alive until blc_pins_clear. `kind` is 0 or 1. False if memory ran out.
 */
BLC_INLINE bool blc_pins_add(blc_pins *pins, size_t kind, void *object)
{
    return BLC_LIKELY(object == pins->latest[kind]) || !object || blc_pins_add_other(pins, kind, object);
}

void blc_pins_clear(blc_pins *pins);
void blc_pins_free(blc_pins *pins);

#endif

#include "relay/tarantool/space.h"

#include <msgpuck.h>
#include <strings.h>

/* Tarantool's catalog: the views, their indexes and their fields. */
enum { SPACES_VIEW = 281, SPACES_BY_NAME = 2, SPACE_ID = 0, SPACE_ENGINE = 3 };
enum { INDEXES_VIEW = 289, INDEX_TYPE = 3, INDEX_PARTS = 5 };

#define NO_KEY BLC_LITERAL("\x90")

/* An item of an array, or NULL unless it has this type. */
static const char *item_of(const char *array, uint32_t index, enum mp_type type)
{
    if (!array || mp_typeof(*array) != MP_ARRAY || mp_decode_array(&array) <= index)
        return NULL;
    for (; index > 0; index--)
        mp_next(&array);
    return mp_typeof(*array) == type ? array : NULL;
}

static bool is_word(const char *value, const char *word)
{
    uint32_t size = 0;
    const char *text = value && mp_typeof(*value) == MP_STR ? mp_decode_str(&value, &size) : "";
    return size == strlen(word) && strncasecmp(text, word, size) == 0;
}

/* A part is [field, type], or {field = .., type = .., ..}. */
static uint64_t field_of_part(const char *part)
{
    const char *field = item_of(part, 0, MP_UINT);
    for (uint32_t count = mp_typeof(*part) == MP_MAP ? mp_decode_map(&part) : 0; count > 0; count--) {
        bool is_field = is_word(part, "field");
        mp_next(&part);
        field = is_field && mp_typeof(*part) == MP_UINT ? part : field;
        mp_next(&part);
    }
    return field ? mp_decode_uint(&field) : UINT64_MAX;
}

static size_t count_leading_parts(const char *parts)
{
    uint32_t count = parts ? mp_decode_array(&parts) : 0;
    for (uint32_t i = 0; i < count; i++, mp_next(&parts))
        if (field_of_part(parts) != i)
            return 0;
    return count;
}

/* Sets *tuple to the entry of a view that has this key, or to NULL, and frees the key. */
static blc_status look_up(iproto *tarantool, uint32_t view, unsigned index, blc_buffer *key,
                          const char **tuple)
{
    blc_status status = key->failed
                            ? blc_fail_memory(tarantool->report)
                            : iproto_select(tarantool, view, index, IPROTO_EQUAL, blc_buffer_bytes(key));
    *tuple = status == BLC_OK ? item_of(tarantool->data, 0, MP_ARRAY) : NULL;
    blc_buffer_free(key);
    return status;
}

blc_status space_find(iproto *tarantool, const char *name, iproto_space *space)
{
    blc_buffer key = {0};
    const char *entry;
    pack_array(&key, 1);
    pack_string(&key, blc_bytes_of(name));
    BLC_TRY(look_up(tarantool, SPACES_VIEW, SPACES_BY_NAME, &key, &entry));
    const char *id = item_of(entry, SPACE_ID, MP_UINT);
    if (!id)
        return blc_fail(tarantool->report, BLC_USAGE,
                        "dest.space: Tarantool has no space '%s' that this user may see", name);
    space->id = (uint32_t)mp_decode_uint(&id);
    space->may_yield = is_word(item_of(entry, SPACE_ENGINE, MP_STR), "vinyl");

    pack_array(&key, 2);
    pack_unsigned(&key, space->id);
    pack_unsigned(&key, 0);
    BLC_TRY(look_up(tarantool, INDEXES_VIEW, 0, &key, &entry));
    space->is_hashed = is_word(item_of(entry, INDEX_TYPE, MP_STR), "hash");
    space->key_count = count_leading_parts(item_of(entry, INDEX_PARTS, MP_ARRAY));
    return space->key_count > 0
               ? BLC_OK
               : blc_fail(tarantool->report, BLC_USAGE,
                          "dest.space: the primary key of '%s' must be its first fields", name);
}

blc_status space_is_empty(iproto *tarantool, const iproto_space *space, bool *is_empty)
{
    BLC_TRY(iproto_select(tarantool, space->id, 0, IPROTO_ALL, NO_KEY));
    *is_empty = !item_of(tarantool->data, 0, MP_ARRAY);
    return BLC_OK;
}

static blc_status take_key(iproto *tarantool, const iproto_space *space, const char *tuple, blc_buffer *key)
{
    if (mp_typeof(*tuple) != MP_ARRAY || mp_decode_array(&tuple) < space->key_count)
        return blc_fail(tarantool->report, BLC_REFUSED, "Tarantool: a tuple is shorter than its key");
    const char *end = tuple;
    for (size_t i = 0; i < space->key_count; i++)
        mp_next(&end);
    key->size = 0;
    pack_array(key, space->key_count);
    blc_buffer_add(key, (blc_bytes){(const uint8_t *)tuple, (size_t)(end - tuple)});
    return blc_buffer_status(key, tarantool->report);
}

typedef struct sweep {
    iproto *tarantool;
    const iproto_space *space;
    key_test keeps;
    void *context;
    blc_buffer page; /* the reply that has the tuples at hand */
    blc_buffer key;
    blc_buffer after; /* the last key that stays: a hash cannot go on from one that is gone */
    bool has_deleted;
} sweep;

static void swap_buffers(blc_buffer *one, blc_buffer *other)
{
    blc_buffer held = *one;
    *one = *other;
    *other = held;
}

static blc_status sweep_once(sweep *self)
{
    iproto *tarantool = self->tarantool;
    self->after.size = 0;
    self->has_deleted = false;
    for (;;) {
        BLC_TRY(iproto_select(tarantool, self->space->id, 0, self->after.size ? IPROTO_AFTER : IPROTO_ALL,
                              self->after.size ? blc_buffer_bytes(&self->after) : NO_KEY));
        const char *tuple = tarantool->data;
        swap_buffers(&self->page, &tarantool->replies); /* the replies to deletions would overwrite it */
        uint32_t count = mp_decode_array(&tuple);
        if (count == 0)
            return BLC_OK;
        for (; count > 0; count--, mp_next(&tuple)) {
            BLC_TRY(take_key(tarantool, self->space, tuple, &self->key));
            if (self->keeps && self->keeps(self->context, blc_buffer_bytes(&self->key))) {
                swap_buffers(&self->after, &self->key);
                continue;
            }
            BLC_TRY(iproto_delete(tarantool, self->space, blc_buffer_bytes(&self->key)));
            self->has_deleted = true;
        }
    }
}

blc_status space_sweep(iproto *tarantool, const iproto_space *space, key_test keeps, void *context)
{
    sweep self = {.tarantool = tarantool, .space = space, .keeps = keeps, .context = context};
    blc_status status;
    do /* a deletion from a hash moves other tuples, perhaps to where the sweep has been */
        status = sweep_once(&self);
    while (status == BLC_OK && space->is_hashed && self.has_deleted);
    blc_buffer_free(&self.page);
    blc_buffer_free(&self.key);
    blc_buffer_free(&self.after);
    return status;
}

static blc_status resend_duplicates(iproto *tarantool, const iproto_space *space, bool deletes_first)
{
    blc_buffer upserts = {0}, key = {0};
    iproto_upsert_parts one;
    blc_status status = BLC_OK;
    swap_buffers(&upserts, &tarantool->duplicates);
    for (size_t offset = 0; status == BLC_OK && deletes_first && iproto_next_upsert(&upserts, &offset, &one);)
        if ((status = take_key(tarantool, space, (const char *)one.tuple.data, &key)) == BLC_OK)
            status = iproto_delete(tarantool, space, blc_buffer_bytes(&key));
    for (size_t offset = 0; status == BLC_OK && iproto_next_upsert(&upserts, &offset, &one);)
        status = iproto_upsert(tarantool, space, one.tuple, one.operations);
    blc_buffer_free(&upserts);
    blc_buffer_free(&key);
    return status == BLC_OK ? iproto_confirm(tarantool) : status;
}

blc_status space_settle_duplicates(iproto *tarantool, const iproto_space *space)
{
    BLC_TRY(iproto_confirm(tarantool));
    BLC_TRY(resend_duplicates(tarantool, space, false));
    tarantool->refuses_duplicates = true;
    blc_status status = resend_duplicates(tarantool, space, true);
    tarantool->refuses_duplicates = false;
    return status;
}

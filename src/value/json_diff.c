/* Partial JSON updates. A list of diffs has, for each, an operation byte, a path with its packed length and,
 * unless it removes, a binary document with its packed length. */
#include "value/json.h"

#include "base/encoding.h"
#include "base/limits.h"
#include "base/object.h"
#include "base/utf8.h"
#include "sql/literal.h"
#include "value/json_binary.h"

typedef enum diff_operation { DIFF_REPLACE, DIFF_INSERT, DIFF_REMOVE } diff_operation;

typedef struct json_diff {
    diff_operation operation;
    blc_bytes path, document;
} json_diff;

static blc_status read_diff(blc_cursor *cursor, json_diff *diff, blc_report *report)
{
    uint8_t operation = blc_cursor_u8(cursor);
    diff->operation = operation;
    diff->path = blc_cursor_take(cursor, blc_cursor_packed(cursor));
    diff->document = blc_cursor_take(cursor, operation == DIFF_REMOVE ? 0 : blc_cursor_packed(cursor));
    if (cursor->overrun || operation > DIFF_REMOVE || !blc_bytes_start_with(diff->path, BLC_LITERAL("$")) ||
        !blc_is_utf8(diff->path))
        return blc_fail(report, BLC_CORRUPT, "a partial JSON update is damaged");
    return BLC_OK;
}

blc_status blc_json_add_diffs_text(blc_buffer *out, blc_bytes diffs, blc_report *report)
{
    static const char names[][8] = {"replace", "insert", "remove"};
    BLC_ADD(out, "[");
    for (blc_cursor cursor = blc_cursor_over(diffs); cursor.left > 0;) {
        json_diff diff;
        BLC_TRY(read_diff(&cursor, &diff, report));
        BLC_ADD(out, "{\"op\":\"");
        blc_buffer_add_text(out, names[diff.operation]);
        BLC_ADD(out, "\",\"path\":");
        blc_json_add_string(out, diff.path);
        if (diff.operation != DIFF_REMOVE) {
            BLC_ADD(out, ",\"value\":");
            BLC_TRY(blc_json_add_text(out, diff.document, report));
        }
        blc_buffer_add_text(out, cursor.left > 0 ? "}," : "}");
    }
    BLC_ADD(out, "]");
    return blc_buffer_status(out, report);
}

typedef enum sql_function { NO_FUNCTION, JSON_SET, JSON_ARRAY_INSERT, JSON_REMOVE } sql_function;

static sql_function function_for(json_diff diff)
{
    if (diff.operation == DIFF_REMOVE)
        return JSON_REMOVE;
    return diff.operation == DIFF_INSERT && blc_bytes_end_with(diff.path, BLC_LITERAL("]"))
               ? JSON_ARRAY_INSERT
               : JSON_SET;
}

/* Diffs in a row that need the same function share one call. */
blc_status blc_json_add_diffs_sql(blc_buffer *out, blc_bytes target, blc_bytes diffs, bool *spelt,
                                  blc_report *report)
{
    enum { MAX_CALLS = 64 }; /* nested; many more could exhaust the server's stack */
    static const char openings[][20] = {"", "JSON_SET(", "JSON_ARRAY_INSERT(", "JSON_REMOVE("};
    sql_function calls[MAX_CALLS + 1] = {NO_FUNCTION};
    size_t count = 0;
    json_diff diff;
    *spelt = false;
    for (blc_cursor cursor = blc_cursor_over(diffs); cursor.left > 0;) {
        BLC_TRY(read_diff(&cursor, &diff, report));
        if (function_for(diff) == calls[count])
            continue;
        if (count == MAX_CALLS)
            return BLC_OK;
        calls[++count] = function_for(diff);
    }
    for (size_t call = count; call > 0; call--)
        blc_buffer_add_text(out, openings[calls[call]]);
    blc_buffer_add(out, target);

    *spelt = true;
    size_t call = 1;
    for (blc_cursor cursor = blc_cursor_over(diffs); cursor.left > 0 && *spelt;) {
        BLC_TRY(read_diff(&cursor, &diff, report));
        if (function_for(diff) != calls[call]) {
            BLC_ADD(out, ")");
            call++;
        }
        BLC_ADD(out, ",");
        blc_add_string_literal(out, diff.path);
        if (diff.operation != DIFF_REMOVE) {
            BLC_ADD(out, ",");
            BLC_TRY(blc_json_add_sql(out, diff.document, true, spelt, report));
        }
    }
    if (count > 0)
        BLC_ADD(out, ")");
    return blc_buffer_status(out, report);
}

/* A document being changed. Only the containers that a path goes through are taken apart. */
typedef struct node {
    blc_bytes key;
    blc_json_value value;
    struct node *items; /* NULL while it is as `value` says */
    size_t count, capacity;
} node;

typedef struct editor {
    blc_object *memory; /* owns the nodes and the keys of new members */
    blc_buffer key;     /* of the path's current step */
    blc_report *report;
} editor;

static blc_status fail_misfit(editor *edit, json_diff diff)
{
    return blc_fail(edit->report, BLC_CORRUPT, "the partial JSON update of %.*s does not fit its document",
                    BLC_SHOW(diff.path));
}

static blc_status make_room(editor *edit, node *parent, size_t count)
{
    if (count < parent->capacity)
        return BLC_OK;
    parent->capacity = count + count / 2 + 1;
    node *items = blc_object_allocate(edit->memory, parent->capacity, sizeof *items);
    if (!items)
        return blc_fail_memory(edit->report);
    if (parent->count > 0)
        memcpy(items, parent->items, parent->count * sizeof *items);
    parent->items = items;
    return BLC_OK;
}

static blc_status take_apart(editor *edit, node *parent)
{
    blc_json_items items;
    if (parent->items)
        return BLC_OK;
    if (!blc_json_open(&items, parent->value))
        return blc_json_fail_damaged(edit->report);
    BLC_TRY(make_room(edit, parent, items.count));
    parent->count = items.count;
    for (node *item = parent->items; item < parent->items + parent->count; item++)
        if ((blc_json_is_object(parent->value.type) && !blc_json_next_key(&items, &item->key)) ||
            !blc_json_next_value(&items, &item->value))
            return blc_json_fail_damaged(edit->report);
    return BLC_OK;
}

/* The server escapes only ASCII controls with \u. */
static bool read_escape(blc_cursor *path, blc_buffer *key)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    if (BLC_ACCEPT(path, "u00"))
        return blc_hex_decode(key, blc_cursor_take(path, 2));
    const char *letter = memchr(letters, blc_cursor_u8(path), sizeof letters - 1);
    if (letter)
        blc_buffer_add_byte(key, (uint8_t)meanings[letter - letters]);
    return letter;
}

/* name or "name", after the dot. */
static bool read_member(blc_cursor *path, blc_buffer *key)
{
    key->size = 0;
    if (!BLC_ACCEPT(path, "\"")) {
        while (path->left > 0 && blc_cursor_peek(path) != '.' && blc_cursor_peek(path) != '[')
            blc_buffer_add_byte(key, blc_cursor_u8(path));
        return true;
    }
    while (path->left > 0 && blc_cursor_peek(path) != '"') {
        if (!BLC_ACCEPT(path, "\\"))
            blc_buffer_add_byte(key, blc_cursor_u8(path));
        else if (!read_escape(path, key))
            return false;
    }
    return BLC_ACCEPT(path, "\"");
}

/* 3], last] or last-3], after the bracket. A place outside the array is not found, and is its nearer end. */
static bool read_element(blc_cursor *path, size_t count, size_t *index, bool *found)
{
    uint64_t number = 0;
    bool from_end = BLC_ACCEPT(path, "last");
    if ((!from_end || BLC_ACCEPT(path, "-")) && !blc_cursor_number(path, &number))
        return false;
    *found = number < count;
    if (from_end)
        *index = *found ? count - 1 - (size_t)number : 0;
    else
        *index = *found ? (size_t)number : count;
    return BLC_ACCEPT(path, "]");
}

/* Members are in order of length, then of bytes. If it is not there, *index is where it belongs. */
static bool find_member(const node *object, blc_bytes key, size_t *index)
{
    size_t low = 0, high = object->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        blc_bytes other = object->items[middle].key;
        if (other.size != key.size ? other.size < key.size : memcmp(other.data, key.data, key.size) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    *index = low;
    return low < object->count && blc_bytes_equal(object->items[low].key, key);
}

static blc_status insert_item(editor *edit, node *parent, size_t index, blc_json_value value)
{
    node item = {.value = value};
    if (blc_json_is_object(parent->value.type)) {
        item.key.size = edit->key.size;
        if (item.key.size > UINT16_MAX)
            return blc_json_fail_damaged(edit->report);
        if (!(item.key.data = (const uint8_t *)blc_object_copy(edit->memory, blc_buffer_bytes(&edit->key))))
            return blc_fail_memory(edit->report);
    }
    BLC_TRY(make_room(edit, parent, parent->count));
    memmove(parent->items + index + 1, parent->items + index, (parent->count++ - index) * sizeof item);
    parent->items[index] = item;
    return BLC_OK;
}

static blc_status apply_diff(editor *edit, node *root, json_diff diff)
{
    blc_json_value value;
    if (!blc_json_read_document(&value, diff.document))
        return blc_json_fail_damaged(edit->report);

    node *parent = NULL, *target = root;
    size_t index = 0;
    blc_cursor path = blc_cursor_over(diff.path);
    blc_cursor_skip(&path, 1);
    for (unsigned depth = 1; path.left > 0; depth++) {
        if (depth > BLC_MAX_JSON_DEPTH)
            return blc_json_fail_deep(edit->report);
        if (!target)
            return fail_misfit(edit, diff);
        bool found = false, object = blc_json_is_object(target->value.type);
        bool array = !object && blc_json_is_container(target->value.type);
        if (object || array)
            BLC_TRY(take_apart(edit, target));
        if (BLC_ACCEPT(&path, "[")) {
            size_t element;
            if (!read_element(&path, array ? target->count : 1, &element, &found) || (!array && !found))
                return fail_misfit(edit, diff);
            if (!array) /* any other value counts as an array of itself */
                continue;
            index = element;
        } else if (object && BLC_ACCEPT(&path, ".") && read_member(&path, &edit->key)) {
            BLC_TRY(blc_buffer_status(&edit->key, edit->report));
            found = find_member(target, blc_buffer_bytes(&edit->key), &index);
        } else {
            return fail_misfit(edit, diff);
        }
        parent = target;
        target = found ? &parent->items[index] : NULL;
    }

    if (diff.operation == DIFF_INSERT && parent && !(target && blc_json_is_object(parent->value.type)))
        return insert_item(edit, parent, index, value);
    if (!target || (!parent && diff.operation != DIFF_REPLACE))
        return fail_misfit(edit, diff);
    if (diff.operation == DIFF_REMOVE)
        memmove(target, target + 1, (--parent->count - index) * sizeof *target);
    else
        *target = (node){.key = target->key, .value = value};
    return BLC_OK;
}

/* What was taken apart is put together in the large form, which holds anything. */
enum { WIDTH = 4, KEY_ENTRY_SIZE = WIDTH + 2, VALUE_ENTRY_SIZE = 1 + WIDTH };

static uint8_t type_of(const node *item)
{
    return item->value.type | (item->items ? 1 : 0);
}

static void store(blc_buffer *out, size_t at, uint64_t number, size_t size)
{
    if (!out->failed)
        blc_store_le((uint8_t *)out->data + at, number, size);
}

static void add_node(blc_buffer *out, const node *parent)
{
    if (!parent->items) {
        blc_buffer_add(out, parent->value.stored);
        return;
    }
    size_t key_count = blc_json_is_object(parent->value.type) ? parent->count : 0;
    size_t start = out->size, keys = start + 2 * WIDTH, values = keys + key_count * KEY_ENTRY_SIZE;
    size_t end = values + parent->count * VALUE_ENTRY_SIZE;
    if (!blc_buffer_reserve(out, end - start))
        return;
    out->size = end;
    for (size_t i = 0; i < key_count; i++) {
        store(out, keys + i * KEY_ENTRY_SIZE, out->size - start, WIDTH);
        store(out, keys + i * KEY_ENTRY_SIZE + WIDTH, parent->items[i].key.size, 2);
        blc_buffer_add(out, parent->items[i].key);
    }
    for (size_t i = 0; i < parent->count; i++) {
        const node *item = &parent->items[i];
        blc_bytes stored = item->value.stored;
        uint64_t entry = out->size - start;
        if (item->value.type == BLC_JSON_INT16)
            entry = (uint64_t)(int16_t)blc_load_le(stored.data, 2);
        else if (blc_json_is_inlined(item->value.type, WIDTH))
            entry = blc_load_le(stored.data, stored.size);
        else
            add_node(out, item);
        store(out, values + i * VALUE_ENTRY_SIZE, entry << 8 | type_of(item), VALUE_ENTRY_SIZE);
    }
    store(out, start, parent->count, WIDTH);
    store(out, start + WIDTH, out->size - start, WIDTH);
}

static blc_status apply_diffs(editor *edit, blc_buffer *out, blc_bytes document, blc_bytes diffs)
{
    node root = {0};
    if (!blc_json_read_document(&root.value, document))
        return blc_json_fail_damaged(edit->report);
    for (blc_cursor cursor = blc_cursor_over(diffs); cursor.left > 0;) {
        json_diff diff;
        BLC_TRY(read_diff(&cursor, &diff, edit->report));
        BLC_TRY(apply_diff(edit, &root, diff));
    }
    size_t start = out->size;
    blc_buffer_add_byte(out, type_of(&root));
    add_node(out, &root);
    if (out->size - start > BLC_MAX_EVENT_SIZE)
        return blc_fail(edit->report, BLC_LIMIT, "a partial JSON update makes a document of over 2 GiB");
    return blc_buffer_status(out, edit->report);
}

blc_status blc_json_apply_diffs(blc_buffer *out, blc_bytes document, blc_bytes diffs, blc_report *report)
{
    editor edit = {.memory = blc_object_new(sizeof *edit.memory, NULL), .report = report};
    blc_status status = edit.memory ? apply_diffs(&edit, out, document, diffs) : blc_fail_memory(report);
    blc_release(edit.memory);
    blc_buffer_free(&edit.key);
    return status;
}

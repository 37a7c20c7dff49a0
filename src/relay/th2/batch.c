#include "relay/th2/batch.h"

enum {
    TAG_STRING = 2,
    TAG_MESSAGE_ID = 10,
    TAG_PROPERTIES = 11,
    TAG_PROTOCOL = 12,
    TAG_RAW_MESSAGE = 20,
    TAG_BODY = 21,
    TAG_GROUP = 40,
    TAG_MESSAGES = 41,
    TAG_BATCH = 50,
    TAG_GROUPS = 51,
    TAG_BOOK = 101,
    TAG_SESSION_GROUP = 102,
    TAG_ALIAS = 103,
    TAG_DIRECTION = 104,
    TAG_SEQUENCE = 105,
    TAG_SUBSEQUENCE = 106,
    TAG_TIME = 107,
    INCOMING = 1,
    HEAD_SIZE = 5,
};

/* Returns where its content starts. */
static size_t open_element(blc_buffer *batch, uint8_t tag)
{
    blc_buffer_add_le(batch, tag, HEAD_SIZE);
    return batch->size;
}

static void close_element(blc_buffer *batch, size_t content)
{
    if (!batch->failed)
        blc_store_le((uint8_t *)batch->data + content - 4, batch->size - content, 4);
}

static void add_bytes(blc_buffer *batch, uint8_t tag, blc_bytes bytes)
{
    size_t content = open_element(batch, tag);
    blc_buffer_add(batch, bytes);
    close_element(batch, content);
}

static void add_number(blc_buffer *batch, uint8_t tag, uint64_t number, size_t size)
{
    size_t content = open_element(batch, tag);
    blc_buffer_add_le(batch, number, size);
    close_element(batch, content);
}

static void add_id(blc_buffer *batch, const th2_message *message)
{
    size_t id = open_element(batch, TAG_MESSAGE_ID);
    add_bytes(batch, TAG_ALIAS, blc_bytes_of(message->alias));
    add_number(batch, TAG_DIRECTION, INCOMING, 1);
    add_number(batch, TAG_SEQUENCE, (uint64_t)message->sequence, 8);
    add_number(batch, TAG_SUBSEQUENCE, 0, 0);
    size_t time = open_element(batch, TAG_TIME);
    blc_buffer_add_le(batch, (uint64_t)message->seconds, 8);
    blc_buffer_add_le(batch, (uint64_t)message->nanoseconds, 4);
    close_element(batch, time);
    close_element(batch, id);
}

void th2_batch_add(blc_buffer *batch, const th2_message *message)
{
    if (batch->size == 0) {
        (void)open_element(batch, TAG_BATCH);
        (void)open_element(batch, TAG_GROUPS);
    }
    size_t group = open_element(batch, TAG_GROUP);
    size_t messages = open_element(batch, TAG_MESSAGES);
    size_t raw = open_element(batch, TAG_RAW_MESSAGE);
    add_id(batch, message);
    size_t properties = open_element(batch, TAG_PROPERTIES);
    for (size_t i = 0; i < 2 * message->property_count; i++)
        add_bytes(batch, TAG_STRING, blc_bytes_of(message->properties[i]));
    close_element(batch, properties);
    add_bytes(batch, TAG_PROTOCOL, BLC_LITERAL("json"));
    add_bytes(batch, TAG_BODY, message->body);
    close_element(batch, raw);
    close_element(batch, messages);
    close_element(batch, group);
}

void th2_batch_close(blc_buffer *batch, const char *book, const char *group)
{
    close_element(batch, (size_t)2 * HEAD_SIZE);
    add_bytes(batch, TAG_BOOK, blc_bytes_of(book));
    add_bytes(batch, TAG_SESSION_GROUP, blc_bytes_of(group));
    close_element(batch, HEAD_SIZE);
}

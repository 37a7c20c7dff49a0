/* Events kept in memory: each a record that owns its bytes, with the objects that it refers to pinned. */
#ifndef BLC_EVENT_LIST_H
#define BLC_EVENT_LIST_H

#include "event/event.h"

/* A record is the event, then its data, then its context, padded to eight bytes. All zero is empty. */
typedef struct blc_event_list {
    blc_buffer records;
    blc_pins pins;
} blc_event_list;

static inline size_t blc_record_size(const blc_event *event)
{
    return sizeof *event + (event->data.size + event->context.size + 7) / 8 * 8;
}

/* Appends a copy. Returns it, good until the next append and with stale byte pointers; NULL if memory ran
 * out. */
BLC_INLINE blc_event *blc_list_add(blc_event_list *list, const blc_event *event)
{
    size_t size = blc_record_size(event);
    char *to = blc_buffer_reserve(&list->records, size);
    if (!to || !blc_pins_add(&list->pins, event->object) || !blc_pins_add(&list->pins, event->log))
        return NULL;
    list->records.size += size;
    blc_put_bytes(blc_put_bytes(to + sizeof *event, event->data), event->context);
    return memcpy(to, event, sizeof *event);
}

/* blc_list_add for a BLC_EVENT_TEXT. */
BLC_INLINE blc_event *blc_list_add_text(blc_event_list *list, blc_bytes text)
{
    static const blc_event blank = {.kind = BLC_EVENT_TEXT};
    char *to = blc_buffer_reserve(&list->records, sizeof blank + text.size + 7);
    if (!to)
        return NULL;
    blc_event *added = memcpy(to, &blank, sizeof blank);
    added->data.size = text.size;
    list->records.size += blc_record_size(added);
    blc_put_bytes(to + sizeof blank, text);
    return added;
}

/* The event at *offset, which moves on to the next; NULL at the end. */
BLC_INLINE blc_event *blc_records_next(blc_buffer *records, size_t *offset)
{
    if (*offset >= records->size)
        return NULL;
    blc_event *event = (blc_event *)(void *)(records->data + *offset);
    event->data.data = (const uint8_t *)(event + 1);
    event->context.data = event->data.data + event->data.size;
    *offset += blc_record_size(event);
    return event;
}

static inline void blc_list_free(blc_event_list *list)
{
    blc_buffer_free(&list->records);
    blc_pins_free(&list->pins);
}

#endif

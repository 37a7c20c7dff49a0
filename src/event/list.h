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
    if (BLC_UNLIKELY(!to || !blc_pins_add(&list->pins, 0, event->object) ||
                     !blc_pins_add(&list->pins, 1, event->log)))
        return NULL;
    list->records.size += size;
    blc_put_bytes(blc_put_bytes(to + sizeof *event, event->data), event->context);
    return memcpy(to, event, sizeof *event);
}

/* blc_list_add for a BLC_EVENT_TEXT. */
BLC_INLINE blc_event *blc_list_add_text(blc_event_list *list, blc_bytes text)
{
    char *to = blc_buffer_reserve(&list->records, sizeof(blc_event) + text.size + 7);
    if (!to)
        return NULL;
    blc_event *added = (blc_event *)(void *)to;
    blc_event_clear(added);
    added->kind = BLC_EVENT_TEXT;
    added->data.size = text.size;
    list->records.size += blc_record_size(added);
    blc_put_bytes(to + sizeof *added, text);
    return added;
}

/* The event at *offset, which moves on to the next. */
BLC_INLINE blc_event *blc_record_at(blc_buffer *records, size_t *offset)
{
    blc_event *event = (blc_event *)(void *)(records->data + *offset);
    event->data.data = (const uint8_t *)(event + 1);
    event->context.data = event->data.data + event->data.size;
    *offset += blc_record_size(event);
    return event;
}

/* The same, or NULL at the end. */
BLC_INLINE blc_event *blc_records_next(blc_buffer *records, size_t *offset)
{
    return *offset < records->size ? blc_record_at(records, offset) : NULL;
}

/* Calls `visit` with each event in order, until one call fails. That failure gets the event's place. */
BLC_INLINE blc_status blc_records_each(blc_buffer *records,
                                       blc_status (*visit)(void *context, blc_event *event), void *context,
                                       blc_report *report)
{
    for (size_t offset = 0; offset < records->size;) {
        blc_event *event = blc_record_at(records, &offset);
        blc_status status = visit(context, event);
        if (BLC_UNLIKELY(status != BLC_OK))
            return blc_locate(report, status, blc_event_place(event));
    }
    return BLC_OK;
}

static inline void blc_list_free(blc_event_list *list)
{
    blc_buffer_free(&list->records);
    blc_pins_free(&list->pins);
}

#endif

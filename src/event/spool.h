/* The spool holds events that must wait: in memory, and past a limit in a private temporary file. */
#ifndef BLC_EVENT_SPOOL_H
#define BLC_EVENT_SPOOL_H

#include "event/list.h"

enum { BLC_SPOOL_MEMORY = 2 << 20 };

/* All zero is empty. The file is a series of pages, each of whole records with their size before and after
 * them, so that it can be read from either end. */
typedef struct blc_spool {
    blc_event_list newest; /* its pins also cover the file */
    uint64_t file_size;
    int fd; /* 0: no file yet */
} blc_spool;

blc_status blc_spool_spill(blc_spool *spool, blc_report *report);

BLC_INLINE blc_status blc_spool_add(blc_spool *spool, const blc_event *event, blc_report *report)
{
    if (BLC_UNLIKELY(spool->newest.records.size >= BLC_SPOOL_MEMORY))
        BLC_TRY(blc_spool_spill(spool, report));
    return blc_list_add(&spool->newest, event) ? BLC_OK : blc_fail_memory(report);
}

static inline bool blc_spool_is_empty(const blc_spool *spool)
{
    return spool->newest.records.size == 0 && spool->file_size == 0;
}

/* Up to BLC_RECENT_PINS objects stay pinned, since the next events will want the same. */
void blc_spool_clear(blc_spool *spool);
void blc_spool_free(blc_spool *spool);

/* Adds bytes, which blc_spool_fetch puts in `data` when it is given *address. That is never 0. */
blc_status blc_spool_store(blc_spool *spool, blc_bytes bytes, uint64_t *address, blc_report *report);
blc_status blc_spool_fetch(const blc_spool *spool, uint64_t address, blc_buffer *data, blc_report *report);

/* Reads a spool that is no longer added to. Several may read one spool. */
typedef struct blc_spool_reader {
    blc_spool *spool;
    blc_buffer *page; /* the records being read */
    size_t offset;
    uint64_t file_offset;
    blc_buffer loaded; /* a page of the file */
    size_t *starts;    /* backwards: the offsets of the page's unread records */
    size_t start_count, start_capacity;
} blc_spool_reader;

static inline blc_spool_reader blc_spool_read(blc_spool *spool)
{
    return (blc_spool_reader){.spool = spool, .page = spool->file_size ? NULL : &spool->newest.records};
}

blc_status blc_spool_turn_page(blc_spool_reader *reader, blc_event **event, blc_report *report);

/* Lends the next event until the next call; *event is NULL after the last. Changes to it may not last. */
BLC_INLINE blc_status blc_spool_next(blc_spool_reader *reader, blc_event **event, blc_report *report)
{
    *event = reader->page ? blc_records_next(reader->page, &reader->offset) : NULL;
    return *event || reader->page == &reader->spool->newest.records
               ? BLC_OK
               : blc_spool_turn_page(reader, event, report);
}

/* The same, newest first. */
blc_spool_reader blc_spool_read_backwards(blc_spool *spool);
blc_status blc_spool_previous(blc_spool_reader *reader, blc_event **event, blc_report *report);

void blc_spool_reader_free(blc_spool_reader *reader);

/* blc_spool_each, for a spool that has spilled. */
blc_status blc_spool_each_in_file(blc_spool *spool, blc_status (*visit)(void *context, blc_event *event),
                                  void *context, blc_report *report);

/* Calls `visit` with each event in order, until one call fails. */
BLC_INLINE blc_status blc_spool_each(blc_spool *spool, blc_status (*visit)(void *context, blc_event *event),
                                     void *context, blc_report *report)
{
    return BLC_UNLIKELY(spool->file_size > 0)
               ? blc_spool_each_in_file(spool, visit, context, report)
               : blc_records_each(&spool->newest.records, visit, context, report);
}

#endif

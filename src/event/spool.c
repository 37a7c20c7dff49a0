#include "event/spool.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"

/* The size that stands before and after a page's records. */
typedef uint64_t page_size;

enum { KEPT_MEMORY = 2 * BLC_SPOOL_MEMORY, LONG_FILE = 4 * BLC_SPOOL_MEMORY };

static blc_status open_file(blc_spool *spool, blc_report *report)
{
    BLC_TRY(blc_temporary_file(&spool->fd, report));
    if (spool->fd == 0) { /* standard input was closed, and 0 means no file here */
        int moved = fcntl(0, F_DUPFD_CLOEXEC, 1);
        (void)close(0);
        if (moved < 0)
            return blc_fail_errno(report, blc_temporary_directory(), "create a temporary file");
        spool->fd = moved;
    }
    return BLC_OK;
}

blc_status blc_spool_spill(blc_spool *spool, blc_report *report)
{
    blc_buffer *records = &spool->newest.records;
    page_size size = records->size;
    const blc_bytes mark = {(const uint8_t *)&size, sizeof size};
    const blc_bytes parts[] = {mark, blc_buffer_bytes(records), mark};
    if (spool->fd == 0)
        BLC_TRY(open_file(spool, report));
    /* In a long file, blocks that are taken at once cost a third less to fill. A failure shows in the write.
     */
    if (spool->file_size >= LONG_FILE)
        (void)fallocate(spool->fd, FALLOC_FL_KEEP_SIZE, (off_t)spool->file_size,
                        (off_t)(size + 2 * sizeof size));
    for (size_t i = 0; i < BLC_COUNT(parts); i++)
        BLC_TRY(blc_write_all(spool->fd, parts[i], blc_temporary_directory(), report));
    spool->file_size += size + 2 * sizeof size;
    blc_buffer_reset(records, KEPT_MEMORY);
    return BLC_OK;
}

void blc_spool_clear(blc_spool *spool)
{
    blc_buffer_reset(&spool->newest.records, KEPT_MEMORY);
    if (spool->newest.pins.count > BLC_RECENT_PINS)
        blc_pins_clear(&spool->newest.pins);
    if (BLC_UNLIKELY(spool->fd != 0)) {
        (void)close(spool->fd);
        spool->fd = 0;
        spool->file_size = 0;
    }
}

void blc_spool_free(blc_spool *spool)
{
    blc_spool_clear(spool);
    blc_list_free(&spool->newest);
}

/* An address is where the record is in the file, or will be. */
blc_status blc_spool_store(blc_spool *spool, blc_bytes bytes, uint64_t *address, blc_report *report)
{
    blc_event record = {.kind = BLC_EVENT_TEXT, .data = bytes};
    BLC_TRY(blc_spool_add(spool, &record, report));
    *address = spool->file_size + sizeof(page_size) + spool->newest.records.size - blc_record_size(&record);
    return BLC_OK;
}

static blc_status read_at(const blc_spool *spool, void *to, size_t size, uint64_t address, blc_report *report)
{
    if (address < spool->file_size)
        return blc_read_temporary(spool->fd, to, size, address, report);
    memcpy(to, spool->newest.records.data + (address - spool->file_size - sizeof(page_size)), size);
    return BLC_OK;
}

blc_status blc_spool_fetch(const blc_spool *spool, uint64_t address, blc_buffer *data, blc_report *report)
{
    blc_event record = {0};
    BLC_TRY(read_at(spool, &record, sizeof record, address, report));
    data->size = 0;
    char *to = blc_buffer_reserve(data, record.data.size);
    if (!to)
        return blc_fail_memory(report);
    data->size = record.data.size;
    return read_at(spool, to, data->size, address + sizeof record, report);
}

/* Loads the page that starts at the reader's file offset, or ends there, and steps over it. */
static blc_status load_page(blc_spool_reader *reader, bool backwards, blc_report *report)
{
    page_size size = 0;
    uint64_t start = reader->file_offset;
    BLC_TRY(blc_read_temporary(reader->spool->fd, &size, sizeof size, backwards ? start - sizeof size : start,
                               report));
    uint64_t whole = size + 2 * sizeof size;
    start -= backwards ? whole : 0;
    reader->file_offset = backwards ? start : start + whole;

    blc_buffer_reset(&reader->loaded, KEPT_MEMORY);
    char *to = blc_buffer_reserve(&reader->loaded, size);
    if (!to)
        return blc_fail_memory(report);
    reader->loaded.size = size;
    reader->page = &reader->loaded;
    return blc_read_temporary(reader->spool->fd, to, size, start + sizeof size, report);
}

blc_status blc_spool_turn_page(blc_spool_reader *reader, blc_event **event, blc_report *report)
{
    if (reader->file_offset < reader->spool->file_size)
        BLC_TRY(load_page(reader, false, report));
    else
        reader->page = &reader->spool->newest.records;
    reader->offset = 0;
    *event = blc_records_next(reader->page, &reader->offset);
    return BLC_OK;
}

blc_status blc_spool_each_in_file(blc_spool *spool, blc_status (*visit)(void *context, blc_event *event),
                                  void *context, blc_report *report)
{
    blc_spool_reader reader = blc_spool_read(spool);
    blc_status status = BLC_OK;
    while (status == BLC_OK && reader.file_offset < spool->file_size)
        if ((status = load_page(&reader, false, report)) == BLC_OK)
            status = blc_records_each(reader.page, visit, context, report);
    blc_spool_reader_free(&reader);
    return status == BLC_OK ? blc_records_each(&spool->newest.records, visit, context, report) : status;
}

blc_spool_reader blc_spool_read_backwards(blc_spool *spool)
{
    return (blc_spool_reader){.spool = spool, .file_offset = spool->file_size};
}

static blc_status index_page(blc_spool_reader *reader, blc_report *report)
{
    for (size_t offset = 0; offset < reader->page->size; (void)blc_records_next(reader->page, &offset)) {
        if (!BLC_ARRAY_GROW(reader->starts, reader->start_count, reader->start_capacity))
            return blc_fail_memory(report);
        reader->starts[reader->start_count++] = offset;
    }
    return BLC_OK;
}

blc_status blc_spool_previous(blc_spool_reader *reader, blc_event **event, blc_report *report)
{
    *event = NULL;
    while (reader->start_count == 0) {
        if (!reader->page)
            reader->page = &reader->spool->newest.records;
        else if (reader->file_offset > 0)
            BLC_TRY(load_page(reader, true, report));
        else
            return BLC_OK;
        BLC_TRY(index_page(reader, report));
    }
    size_t offset = reader->starts[--reader->start_count];
    *event = blc_records_next(reader->page, &offset);
    return BLC_OK;
}

void blc_spool_reader_free(blc_spool_reader *reader)
{
    blc_buffer_free(&reader->loaded);
    free(reader->starts);
    reader->starts = NULL;
}

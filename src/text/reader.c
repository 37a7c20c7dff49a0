#include "text/reader.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>

#include "base/limits.h"
#include "text/lines/assembler.h"

typedef struct reader {
    blc_front front;
    blc_assembler assembler;
    bool knows_encoding;
    bool is_utf16;
    iconv_t converter;
    blc_buffer converted; /* from UTF-16, and not yet read */
    size_t retry_size;
} reader;

static void close_converter(reader *self)
{
    if (self->is_utf16)
        iconv_close(self->converter);
    self->is_utf16 = false;
    blc_buffer_free(&self->converted);
}

static blc_status reader_open(blc_front *front, const char *path, const char *name)
{
    reader *self = (reader *)front;
    (void)name; /* that of a text says nothing of its logs */
    close_converter(self);
    self->knows_encoding = false;
    self->retry_size = 0;
    blc_assembler_open(&self->assembler, path);
    return BLC_OK;
}

static blc_status read_byte_order_mark(reader *self, blc_cursor *cursor)
{
    const char *encoding = BLC_ACCEPT(cursor, "\xff\xfe")   ? "UTF-16LE"
                           : BLC_ACCEPT(cursor, "\xfe\xff") ? "UTF-16BE"
                                                            : NULL;
    self->knows_encoding = true;
    if (!encoding) {
        (void)BLC_ACCEPT(cursor, "\xef\xbb\xbf");
        return BLC_OK;
    }
    self->converter = iconv_open("UTF-8", encoding);
    if (self->converter == (iconv_t)-1)
        return blc_fail_errno(self->assembler.report, self->assembler.logs.path, "convert from UTF-16");
    self->is_utf16 = self->assembler.garbled = true;
    return BLC_OK;
}

static blc_status feed_utf16(reader *self, blc_cursor *cursor, bool last)
{
    enum { SMALL_UNIT = 1 << 20 };
    blc_assembler *assembler = &self->assembler;
    blc_buffer *converted = &self->converted;
    size_t left = cursor->left, room = left / 2 * 3, used = 0;
    char *from = (char *)(uintptr_t)cursor->next, *to = blc_buffer_reserve(converted, room);
    if (!to)
        return blc_fail_memory(assembler->report);
    bool damaged = iconv(self->converter, &from, &left, &to, &room) == (size_t)-1 && errno == EILSEQ;
    blc_buffer_commit(converted, to);
    blc_cursor_skip(cursor, last ? cursor->left : cursor->left - left);
    if (converted->size < self->retry_size && !last && !damaged)
        return BLC_OK;

    BLC_TRY(blc_assembler_feed(assembler, blc_buffer_bytes(converted), last && !damaged, &used));
    blc_place place = blc_text_place(&assembler->logs, assembler->lexer.line);
    if (damaged)
        return blc_fail_at(assembler->report, BLC_CORRUPT, place,
                           "the text starts as UTF-16 but is not valid UTF-16");
    if (last && left > 0 && !assembler->cut)
        return blc_assembler_cut(assembler, "the input ends inside a character");
    memmove(converted->data, converted->data + used, converted->size - used);
    converted->size -= used;
    if (converted->size > BLC_MAX_EVENT_SIZE)
        return blc_fail_at(assembler->report, BLC_LIMIT, place,
                           "a statement or line is longer than the limit of 2 GiB");
    /* Each try reads an unfinished unit from its start, so tries must grow in proportion to it. */
    self->retry_size = converted->size > SMALL_UNIT ? converted->size + converted->size / 4 : 0;
    return BLC_OK;
}

static blc_status reader_feed(blc_front *front, blc_bytes bytes, bool last, size_t *used, size_t *wanted)
{
    enum { LONGEST_MARK = 3 };
    reader *self = (reader *)front;
    blc_cursor cursor = blc_cursor_over(bytes);
    size_t taken = 0;
    (void)wanted;
    *used = 0;
    if (!self->knows_encoding) {
        if (bytes.size < LONGEST_MARK && !last)
            return BLC_OK;
        BLC_TRY(read_byte_order_mark(self, &cursor));
    }
    BLC_TRY(self->is_utf16 ? feed_utf16(self, &cursor, last)
                           : blc_assembler_feed(&self->assembler, blc_cursor_rest(&cursor), last, &taken));
    *used = bytes.size - cursor.left + taken;
    return BLC_OK;
}

static blc_status reader_close(blc_front *front)
{
    return blc_assembler_close(&((reader *)front)->assembler);
}

static void reader_free(blc_front *front)
{
    reader *self = (reader *)front;
    close_converter(self);
    blc_assembler_free(&self->assembler);
    free(self);
}

static blc_bookmark reader_mark(const blc_front *front)
{
    return blc_assembler_mark(&((const reader *)front)->assembler);
}

static void reader_jump(blc_front *front, const blc_bookmark *to)
{
    ((reader *)front)->knows_encoding = true;
    blc_assembler_jump(&((reader *)front)->assembler, to);
}

static void reader_notice_ddl(blc_front *front)
{
    blc_assembler_notice_ddl(&((reader *)front)->assembler);
}

blc_front *blc_text_reader_new(blc_event_sink sink, blc_definitions definitions, blc_report *report)
{
    static const blc_front_calls calls = {
        reader_open, reader_feed, reader_close,     reader_free, blc_assembler_find_cut,
        reader_mark, reader_jump, reader_notice_ddl};
    reader *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    blc_assembler *assembler = &self->assembler;
    if (blc_assembler_init(assembler, sink, definitions, report)) {
        self->front = (blc_front){&calls, &assembler->commands.tracker, assembler->logs.decoder, NULL};
        return &self->front;
    }
    reader_free(&self->front);
    return NULL;
}

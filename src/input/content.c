#include "input/content.h"

#include "event/log_name.h"
#include "input/framing.h"

/* Of MariaDB's files: a log that InnoDB keeps, which the decoder refuses by name, and an index of a log. */
#define INNODB_LOG_MAGIC BLC_LITERAL("\376\376\r\1")
#define GTID_INDEX_MAGIC BLC_LITERAL("\376\376\f\1")

enum { TAR_HEADER_SIZE = 512, TAR_SUM_AT = 148, TAR_SUM_DIGITS = 6, TAR_MAGIC_AT = 257 };

static bool is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

static bool is_binary_log(blc_bytes head)
{
    return blc_bytes_start_with(head, BLC_PLAIN_MAGIC) || blc_bytes_start_with(head, BLC_ENCRYPTED_MAGIC) ||
           blc_bytes_start_with(head, INNODB_LOG_MAGIC);
}

/* The magic word is enough, and so is a checksum field of six digits, a NUL and a space: the oldest tars have
 * no magic word, and a header with damage in one of the two must not pass for some other file. */
static bool is_tar(blc_bytes head)
{
    if (head.size < TAR_HEADER_SIZE || !memchr(head.data, '\0', TAR_HEADER_SIZE))
        return false;
    const uint8_t *sum = head.data + TAR_SUM_AT;
    size_t digits = 0;
    while (digits < TAR_SUM_DIGITS && is_digit(sum[digits]))
        digits++;
    return (digits == TAR_SUM_DIGITS && sum[digits] == '\0' && sum[digits + 1] == ' ') ||
           memcmp(head.data + TAR_MAGIC_AT, "ustar", strlen("ustar")) == 0;
}

/* A tar starts with a name and its NUL, and text with a line. */
static bool may_become_tar(blc_bytes head)
{
    return head.size < TAR_HEADER_SIZE && !is_binary_log(head) &&
           !memchr(head.data, '\n', strnlen((const char *)head.data, head.size));
}

size_t blc_drop_byte_order_mark(uint8_t *text, size_t size)
{
    enum { NOT_ASCII = 0x80 };
    blc_cursor cursor = blc_cursor_over((blc_bytes){text, size});
    bool big_endian = BLC_ACCEPT(&cursor, "\xfe\xff");
    if (!big_endian && !BLC_ACCEPT(&cursor, "\xff\xfe")) {
        if (BLC_ACCEPT(&cursor, "\xef\xbb\xbf"))
            memmove(text, cursor.next, cursor.left);
        return cursor.left;
    }
    for (size = 0; cursor.left >= 2; size++) {
        uint64_t unit = big_endian ? blc_cursor_be(&cursor, 2) : blc_cursor_le(&cursor, 2);
        text[size] = unit < NOT_ASCII ? (uint8_t)unit : NOT_ASCII;
    }
    return size;
}

blc_bytes blc_take_trimmed_line(blc_cursor *text)
{
    blc_cursor line = blc_cursor_over(blc_cursor_until(text, '\n'));
    blc_cursor_skip_blanks(&line);
    while (line.left > 0 && line.next[line.left - 1] - 1U < ' ')
        line.left--;
    return blc_cursor_rest(&line);
}

const char *blc_paste_residue(blc_bytes text)
{
    return blc_bytes_contain(text, BLC_LITERAL("\33["))       ? "a terminal's colour codes"
           : blc_bytes_contain(text, BLC_LITERAL("\302\240")) ? "non-breaking spaces"
                                                              : NULL;
}

static bool is_comment(blc_bytes line)
{
    return blc_bytes_start_with(line, BLC_LITERAL("#")) || blc_bytes_start_with(line, BLC_LITERAL("/*"));
}

/* Before mysqlbinlog's delimiter or its first event header come only comments, and perhaps a prompt or a
 * warning that names the program. */
static bool is_log_text(blc_cursor head)
{
    while (head.left > 0) {
        blc_bytes line = blc_take_trimmed_line(&head);
        if (blc_bytes_equal(line, BLC_LITERAL("DELIMITER /*!*/;")))
            return true;
        if (line.size > 0 && !is_comment(line) && !blc_bytes_contain(line, BLC_LITERAL("mysqlbinlog")) &&
            !blc_bytes_contain(line, BLC_LITERAL("mariadb-binlog")))
            return false;
        if (line.size > 1 && is_digit(line.data[1]) && blc_bytes_contain(line, BLC_LITERAL(" end_log_pos ")))
            return true;
    }
    return false;
}

/* Such as "./bin.000001". */
static bool is_log_path(blc_bytes line)
{
    const uint8_t *slash = memrchr(line.data, '/', line.size);
    return blc_log_name_parse(slash ? blc_bytes_between(slash + 1, line.data + line.size) : line).number !=
               0 &&
           !is_comment(line) && !memchr(line.data, '\0', line.size) &&
           !blc_bytes_start_with(line, BLC_LITERAL("SET "));
}

/* Such as "0-1-42". */
static bool is_mariadb_gtid(blc_bytes line)
{
    blc_gtid gtid;
    return blc_gtid_parse(&gtid, line) && gtid.kind == BLC_GTID_MARIADB;
}

/* Whether there is a line that is not blank, and all such pass `test`. */
static bool has_only(blc_cursor text, bool (*test)(blc_bytes line))
{
    bool any = false;
    while (text.left > 0) {
        blc_bytes line = blc_take_trimmed_line(&text);
        if (line.size > 0 && !(any = test(line)))
            return false;
    }
    return any;
}

static blc_content content_of_text(blc_bytes head)
{
    uint8_t copy[BLC_HEAD_SIZE];
    memcpy(copy, head.data, head.size);
    blc_cursor text = blc_cursor_over((blc_bytes){copy, blc_drop_byte_order_mark(copy, head.size)});
    const uint8_t *first_cr = memchr(text.next, '\r', text.left);
    if (first_cr && first_cr != memrchr(text.next, '\r', text.left) && !memchr(text.next, '\n', text.left) &&
        !memchr(text.next, '\0', text.left))
        return BLC_CONTENT_CR_LINES;
    if (is_log_text(text))
        return BLC_CONTENT_LOG;
    while (head.size == BLC_HEAD_SIZE && text.left > 0 && copy[text.left - 1] != '\n') /* the line goes on */
        text.left--;
    return has_only(text, is_log_path)       ? BLC_CONTENT_INDEX
           : has_only(text, is_mariadb_gtid) ? BLC_CONTENT_COMPANION
                                             : BLC_CONTENT_OTHER;
}

blc_status blc_content_of(blc_stream *stream, blc_content *content)
{
    bool ended = false;
    while (!ended &&
           (stream->live ? may_become_tar(blc_stream_head(stream)) : stream->head_size < BLC_HEAD_SIZE))
        BLC_TRY(blc_stream_peek(stream, &ended));

    blc_bytes head = blc_stream_head(stream);
    if (head.size == 0)
        *content = BLC_CONTENT_EMPTY;
    else if (is_binary_log(head))
        *content = BLC_CONTENT_LOG;
    else if (is_tar(head))
        *content = content_of_text(head) == BLC_CONTENT_LOG ? BLC_CONTENT_LOG : BLC_CONTENT_TAR;
    else if (blc_bytes_start_with(head, GTID_INDEX_MAGIC))
        *content = BLC_CONTENT_COMPANION;
    else
        *content = content_of_text(head);
    return BLC_OK;
}

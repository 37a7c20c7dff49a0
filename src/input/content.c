#include "input/content.h"

enum { TAR_HEADER_SIZE = 512, TAR_SUM_AT = 148, TAR_SUM_DIGITS = 6, TAR_MAGIC_AT = 257, SEQUENCE_DIGITS = 6 };

static bool is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

/* The second magic number is that of an encrypted log, which the decoder refuses with a remedy. */
static bool is_binary_log(blc_bytes head)
{
    return blc_bytes_start_with(head, BLC_LITERAL("\376bin")) ||
           blc_bytes_start_with(head, BLC_LITERAL("\375bin"));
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

/* Takes the first line off `text`, and gives it without its line end. */
static blc_bytes take_line(blc_bytes *text)
{
    const uint8_t *end = text->data + text->size, *newline = memchr(text->data, '\n', text->size);
    blc_bytes line = blc_bytes_between(text->data, newline ? newline : end);
    *text = blc_bytes_between(newline ? newline + 1 : end, end);
    if (blc_bytes_end_with(line, BLC_LITERAL("\r")))
        line.size--;
    return line;
}

static bool is_comment(blc_bytes line)
{
    return blc_bytes_start_with(line, BLC_LITERAL("#")) || blc_bytes_start_with(line, BLC_LITERAL("/*"));
}

/* Nothing but comments comes before mysqlbinlog's delimiter or its first event header. */
static bool is_log_text(blc_bytes head)
{
    while (head.size > 0) {
        blc_bytes line = take_line(&head);
        if (blc_bytes_equal(line, BLC_LITERAL("DELIMITER /*!*/;")))
            return true;
        if (line.size > 0 && !is_comment(line))
            return false;
        if (line.size > 1 && is_digit(line.data[1]) && blc_bytes_contain(line, BLC_LITERAL(" end_log_pos ")))
            return true;
    }
    return false;
}

/* Its first line is a path such as "./bin.000001". */
static bool is_index(blc_bytes head)
{
    blc_bytes line = take_line(&head);
    size_t stem = line.size;
    while (stem > 0 && is_digit(line.data[stem - 1]))
        stem--;
    return line.size - stem >= SEQUENCE_DIGITS && stem > 0 && line.data[stem - 1] == '.' &&
           !is_comment(line) && !memchr(line.data, '\0', line.size) &&
           !blc_bytes_start_with(line, BLC_LITERAL("SET "));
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
    else if (is_binary_log(head) || is_log_text(head))
        *content = BLC_CONTENT_LOG;
    else if (is_tar(head))
        *content = BLC_CONTENT_TAR;
    else
        *content = is_index(head) ? BLC_CONTENT_INDEX : BLC_CONTENT_OTHER;
    return BLC_OK;
}

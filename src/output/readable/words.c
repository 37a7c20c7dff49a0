#include "output/readable/words.h"

#include "base/calendar.h"
#include "base/utf8.h"
#include "event/place.h"

#define ATTRIBUTE(code)                                                                                      \
    {                                                                                                        \
        (const uint8_t *)"\033[" code "m", sizeof "\033[" code "m" - 1                                       \
    }

const blc_palette *blc_palette_for(bool colour)
{
    static const blc_palette palettes[2] = {[true] = {ATTRIBUTE("1"), ATTRIBUTE("2"), ATTRIBUTE("31"),
                                                      ATTRIBUTE("32"), ATTRIBUTE("36"), ATTRIBUTE("0")}};
    return &palettes[colour];
}

#define IS_CONTROL(c) ((c) < ' ' || (c) == 0x7f)
#define ENDS_QUOTED(c) (IS_CONTROL(c) || (c) == '\'' || (c) == '\\')
static const blc_byte_set controls = BLC_BYTE_SET(IS_CONTROL), quoted_stops = BLC_BYTE_SET(ENDS_QUOTED);

enum { ESCAPE_SIZE = sizeof "\\xff" - 1 };

static char *put_escape(char *to, uint8_t byte)
{
    static const char escaped[] = "\n\t\r'\\", letters[] = "ntr'\\", digits[] = "0123456789abcdef";
    const char *known = memchr(escaped, byte, sizeof escaped - 1);
    *to++ = '\\';
    *to++ = (char)(known ? letters[known - escaped] : 'x');
    if (!known) {
        *to++ = digits[byte >> 4];
        *to++ = digits[byte & 15];
    }
    return to;
}

void blc_add_escaped(blc_buffer *out, blc_bytes text, bool quoted)
{
    char *to = blc_buffer_reserve(out, ESCAPE_SIZE * text.size + 2);
    if (!to)
        return;
    *to = '\'';
    to += quoted;
    for (size_t at = 0; at < text.size; at++) {
        size_t copied = blc_utf8_copy(to, (blc_bytes){text.data + at, text.size - at},
                                      quoted ? &quoted_stops : &controls);
        to += copied;
        if ((at += copied) < text.size)
            to = put_escape(to, text.data[at]);
    }
    *to = '\'';
    blc_buffer_commit(out, to + quoted);
}

blc_bytes blc_text_start(blc_bytes text, size_t most)
{
    enum { MOST_FOLLOWING = 3 };
    if (text.size <= most)
        return text;
    text.size = most;
    while (text.size > 0 && most - text.size < MOST_FOLLOWING && (text.data[text.size] & 0xc0) == 0x80)
        text.size--;
    return text;
}

char *blc_put_count(char *to, uint64_t count)
{
    char digits[BLC_NUMBER_SIZE];
    for (const char *digit = digits, *end = blc_put_unsigned(digits, count); digit < end; digit++) {
        if (digit > digits && (end - digit) % 3 == 0)
            *to++ = ',';
        *to++ = *digit;
    }
    return to;
}

void blc_add_count(blc_buffer *out, uint64_t count)
{
    char *to = blc_buffer_reserve(out, BLC_NUMBER_SIZE);
    if (to)
        blc_buffer_commit(out, blc_put_count(to, count));
}

void blc_add_things(blc_buffer *out, uint64_t count, const char *noun)
{
    blc_add_count(out, count);
    BLC_ADD(out, " ");
    blc_buffer_add_text(out, noun);
    if (count != 1)
        BLC_ADD(out, "s");
}

void blc_add_table_name(blc_buffer *out, const blc_table *table)
{
    blc_add_plain_name(out, table->database);
    BLC_ADD(out, ".");
    blc_add_plain_name(out, table->name);
}

static bool is_blank(uint8_t c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

void blc_add_statement_start(blc_buffer *out, blc_bytes sql, size_t most)
{
    uint8_t squeezed[BLC_MOST_SHOWN_SQL + 1];
    size_t size = 0;
    while (sql.size > 0 && is_blank(sql.data[sql.size - 1]))
        sql.size--;
    bool after_blank = true;
    for (size_t at = 0; at < sql.size && size <= most; at++) {
        bool blank = is_blank(sql.data[at]);
        squeezed[size] = blank ? ' ' : sql.data[at];
        size += !(blank && after_blank);
        after_blank = blank;
    }
    blc_add_escaped(out, blc_text_start((blc_bytes){squeezed, size}, most), false);
    if (size > most)
        BLC_ADD(out, "...");
}

void blc_add_transaction_name(blc_buffer *out, const blc_transaction_info *info, char separator)
{
    char *to = blc_buffer_reserve(out, BLC_LOG_PLACE_SIZE + BLC_NUMBER_SIZE + BLC_GTID_TEXT_SIZE + 2);
    if (!to)
        return;
    to = blc_put_log_place(to, info->log->name, info->position);
    *to++ = separator;
    to = info->commit_time ? blc_put_iso_time(to, info->commit_time) : BLC_PUT(to, "-");
    *to++ = separator;
    blc_buffer_commit(out, info->id.gtid.kind == BLC_GTID_NONE ? BLC_PUT(to, "-")
                                                               : blc_put_gtid(to, &info->id.gtid));
}

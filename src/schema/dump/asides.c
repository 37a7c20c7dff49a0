#include "schema/dump/asides.h"

#include "event/log_name.h"
#include "input/content.h"
#include "sql/token.h"

#define CREATE_TABLE BLC_LITERAL("CREATE TABLE ")

/* What tells an aside from SQL is within so many bytes of the start of its line. */
enum { HORIZON = 1024 };

static blc_bytes take_word(blc_cursor *line)
{
    size_t size = 0;
    blc_cursor_skip_blanks(line);
    while (size < line->left && line->next[size] > ' ')
        size++;
    return blc_cursor_take(line, size);
}

static bool is_comment(blc_bytes line)
{
    return blc_bytes_start_with(line, BLC_LITERAL("--")) || blc_bytes_start_with(line, BLC_LITERAL("/*")) ||
           blc_bytes_start_with(line, BLC_LITERAL("#"));
}

/* Where the statement starts, in "| t | CREATE TABLE", "Create Table: CREATE TABLE" or "t<tab>CREATE TABLE".
 */
static const uint8_t *find_displayed_table(blc_bytes line)
{
    const uint8_t *start = memmem(line.data, line.size, CREATE_TABLE.data, CREATE_TABLE.size);
    if (!start || start == line.data || start[-1] > ' ' || is_comment(line))
        return NULL;
    blc_cursor before = blc_cursor_over(blc_bytes_between(line.data, start));
    blc_bytes label = blc_take_trimmed_line(&before);
    /* An editor may have expanded the tab, but then the statement repeats the name. */
    blc_token name = blc_sql_next(
        &(blc_tokenizer){.start = start, .next = start + CREATE_TABLE.size, .end = line.data + line.size});
    blc_bytes value;
    (void)blc_token_plain_value(name, &value);
    return (label.data[0] == '|' && label.data[label.size - 1] == '|') ||
                   blc_bytes_equal(label, BLC_LITERAL("Create Table:")) || blc_bytes_equal(label, value) ||
                   (start[-1] == '\t' && !blc_bytes_contain(label, BLC_LITERAL(";")))
               ? start
               : NULL;
}

/* A server ends the columns with a line of their own, which has the table's options. Any lines after that are
 * about partitions, which do not show in rows. */
static blc_aside take_table(blc_bytes text, bool last)
{
    blc_cursor lines = blc_cursor_over(text);
    blc_bytes line = blc_take_trimmed_line(&lines);
    bool escaped = !blc_bytes_end_with(line, BLC_LITERAL("("));
    while (!escaped && lines.left > 0 && !blc_bytes_start_with(line, BLC_LITERAL(")")))
        line = blc_take_trimmed_line(&lines);
    if (lines.left == 0 && !last)
        return (blc_aside){.kind = BLC_ASIDE_UNFINISHED};
    line.size -= blc_bytes_end_with(line, BLC_LITERAL("|"));
    return (blc_aside){escaped ? BLC_ASIDE_ESCAPED_TABLE : BLC_ASIDE_TABLE,
                       blc_bytes_between(text.data, line.data + line.size), lines.next};
}

/* "bin.000007", blanks and a number. */
static bool is_position(blc_cursor line)
{
    uint64_t position;
    bool has_log = blc_log_name_parse(take_word(&line)).number != 0;
    blc_cursor_skip_blanks(&line);
    return has_log && blc_cursor_number(&line, &position);
}

/* No statement has one of these marks in its first word, and nearly every message, prompt or frame has. */
static bool is_no_sql(blc_cursor line)
{
    /* The second line of a warning of mysqldump's, a heading in batch mode, and PowerShell's prompt. */
    static const char *const starts[] = {
        "In order to ensure ", "Table\t", "Table  ",          "PS ",
        "MariaDB [",           "MySQL [", "Database changed", "Enter password"};
    for (size_t i = 0; i < BLC_COUNT(starts); i++)
        if (blc_bytes_start_with(blc_cursor_rest(&line), blc_bytes_of(starts[i])))
            return true;
    if (is_comment(blc_cursor_rest(&line)))
        return false;
    blc_bytes word = take_word(&line);
    for (size_t i = 0; i < word.size && !strchr("(`'\";=", word.data[i]); i++)
        if (strchr(":@$%>[+|*", word.data[i]))
            return true;
    return false;
}

static bool is_statement(blc_bytes line)
{
    blc_tokenizer tokenizer = blc_tokenizer_over(line, (blc_dialect){0});
    blc_token verb = blc_sql_next(&tokenizer);
    return blc_token_is(verb, "USE") || blc_token_is(verb, "CREATE") || blc_token_is(verb, "ALTER") ||
           blc_token_is(verb, "DROP") || blc_token_is(verb, "RENAME") || blc_token_is(verb, "DELIMITER");
}

blc_aside blc_aside_find(blc_bytes text, bool last, bool after_table)
{
    blc_cursor head = blc_cursor_over((blc_bytes){text.data, text.size < HORIZON ? text.size : HORIZON});
    if (!last && head.left < HORIZON && !memchr(head.next, '\n', head.left))
        return (blc_aside){.kind = BLC_ASIDE_UNFINISHED};
    blc_bytes line = blc_take_trimmed_line(&head);
    const uint8_t *end = text.data + text.size, *table = find_displayed_table(line);
    if (table)
        return take_table(blc_bytes_between(table, end), last);
    if (is_position(blc_cursor_over(line)))
        return (blc_aside){last ? BLC_ASIDE_POSITION : BLC_ASIDE_UNFINISHED, text, end};
    if (!is_no_sql(blc_cursor_over(line)) && (!after_table || is_statement(line)))
        return (blc_aside){.kind = BLC_ASIDE_NONE};
    const uint8_t *line_end = memchr(text.data, '\n', text.size);
    return (blc_aside){line_end || last ? BLC_ASIDE_LINE : BLC_ASIDE_UNFINISHED, line,
                       line_end ? line_end : end};
}

void blc_aside_unescape(blc_buffer *out, blc_bytes text)
{
    for (blc_cursor rest = blc_cursor_over(text); rest.left > 0;) {
        uint8_t byte = blc_cursor_u8(&rest);
        if (byte == '\\') {
            byte = blc_cursor_u8(&rest);
            byte = byte == 'n' ? '\n' : byte == 't' ? '\t' : byte == '0' ? '\0' : byte;
        }
        blc_buffer_add_byte(out, byte);
    }
}

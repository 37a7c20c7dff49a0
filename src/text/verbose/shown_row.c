#include "text/verbose/shown_row.h"

#include <stdlib.h>

#include "base/limits.h"

void blc_shown_row_free(blc_shown_row *row)
{
    free(row->cells);
}

static size_t images_of(blc_operation operation)
{
    return operation == BLC_OP_UPDATE ? 2 : 1;
}

static bool open_image(blc_shown_row *row, bool is_before)
{
    if (row->image_count == images_of(row->operation) ||
        is_before != (row->image_count == 0 && row->operation != BLC_OP_INSERT))
        return false;
    row->starts[row->image_count++] = row->count;
    return true;
}

/* What follows the ### and its blanks. */
BLC_INLINE blc_cursor open_line(blc_bytes line)
{
    blc_cursor cursor = blc_cursor_over(line);
    (void)BLC_ACCEPT(&cursor, "###");
    blc_cursor_skip_blanks(&cursor);
    return cursor;
}

BLC_INLINE bool take_verb(blc_cursor *cursor, blc_operation *operation)
{
    if (BLC_ACCEPT(cursor, "UPDATE "))
        *operation = BLC_OP_UPDATE;
    else if (BLC_ACCEPT(cursor, "INSERT INTO "))
        *operation = BLC_OP_INSERT;
    else if (BLC_ACCEPT(cursor, "DELETE FROM "))
        *operation = BLC_OP_DELETE;
    else
        return false;
    return true;
}

bool blc_shown_row_start(blc_shown_row *row, const blc_line *line)
{
    const blc_bytes no_columns = BLC_LITERAL(" VALUES ()");
    blc_cursor cursor = open_line(line->text);
    if (!take_verb(&cursor, &row->operation))
        return false;
    row->names = blc_cursor_rest(&cursor);
    row->count = row->image_count = 0;
    row->is_broken = row->has_diffs = false;
    if (row->operation == BLC_OP_INSERT && blc_bytes_end_with(row->names, no_columns)) {
        row->names.size -= no_columns.size;
        (void)open_image(row, false);
    }
    return true;
}

/* What a value starts with if it is none: mysqlbinlog failed, or a partial update changes or keeps the
 * column. */
#define STARTS_NO_VALUE(c) ((c) == '!' || (c) == '*' || (c) == 'J' || (c) == '@')
static const uint8_t starts_no_value[] = BLC_BYTE_TABLE(STARTS_NO_VALUE);

/* Takes what follows "@". There is room for a cell. False if such a line cannot come next. */
BLC_INLINE bool take_value(blc_shown_row *row, blc_cursor cursor, blc_line line, uint32_t *last_number)
{
    uint32_t number = 0;
    for (unsigned digit; (digit = (unsigned)blc_cursor_peek(&cursor) - '0') <= 9 && number <= BLC_MAX_COLUMNS;
         blc_cursor_skip(&cursor, 1))
        number = number * 10 + digit;
    if (BLC_UNLIKELY(!BLC_ACCEPT(&cursor, "=") || cursor.left == 0 || number <= *last_number ||
                     number > BLC_MAX_COLUMNS))
        return false;
    uint8_t first = *cursor.next;
    if (BLC_UNLIKELY(starts_no_value[first])) {
        row->is_broken |= first == '!' || first == '*';
        row->has_diffs |= first == 'J';
        return true;
    }
    blc_shown_cell *cell = &row->cells[row->count++];
    *last_number = number;
    cell->column = number - 1;
    cell->shown = (blc_shown){.text = blc_cursor_rest(&cursor)};
    if (cursor.next[cursor.left] == ' ' || cursor.next[cursor.left - 1] == '/') {
        blc_line whole = line;
        cell->shown = blc_shown_split(
            (blc_bytes){cursor.next, cursor.left + blc_line_contents(&whole).size - line.text.size});
    }
    return true;
}

blc_status blc_shown_row_read(blc_shown_row *row, blc_lexer *lexer, const blc_line *heading, blc_place place,
                              blc_report *report)
{
    blc_line line = *heading;
    uint32_t last_number = row->image_count > 0 ? 0 : UINT32_MAX; /* of a column in the open image */
    row->line = place.line;
    for (blc_operation operation;;) {
        if (BLC_UNLIKELY(!blc_lexer_line_after(lexer, &line, &line) || !blc_line_is_whole(&line))) {
            lexer->starved = true;
            return BLC_OK;
        }
        if (!BLC_ARRAY_GROW(row->cells, row->count, row->capacity))
            return blc_fail_memory(report);
        blc_cursor cursor = blc_cursor_over(line.text);
        bool is_value = BLC_ACCEPT(&cursor, "###   @");
        if (!is_value) {
            if (!blc_bytes_start_with(line.text, BLC_LITERAL("###")))
                break;
            cursor = open_line(line.text);
            is_value = BLC_ACCEPT(&cursor, "@");
        }
        if (BLC_LIKELY(is_value)) {
            if (take_value(row, cursor, line, &last_number))
                continue;
        } else if (BLC_ACCEPT(&cursor, "SET")
                       ? cursor.left == 0 && open_image(row, false)
                       : BLC_ACCEPT(&cursor, "WHERE") && cursor.left == 0 && open_image(row, true)) {
            last_number = 0;
            continue;
        }
        if (take_verb(&cursor, &operation) || BLC_ACCEPT(&cursor, "Extra row ") ||
            BLC_ACCEPT(&cursor, "Row event "))
            break;
        if (!row->has_diffs || !blc_bytes_start_with(line.text, BLC_LITERAL("###    ")))
            return blc_fail_at(report, BLC_CORRUPT, (blc_place){.path = place.path, .line = line.number},
                               "this line is no part of a row, so the text is damaged or was edited: %.*s",
                               BLC_SHOW(line.text));
    }
    if (row->image_count < images_of(row->operation) && !row->is_broken)
        return blc_fail_at(report, BLC_CORRUPT, place,
                           "this row lacks its WHERE or its SET, so the text is damaged");
    row->text = blc_bytes_between(heading->text.data, line.text.data);
    lexer->next = line.text.data;
    lexer->line = line.number;
    return BLC_OK;
}

/* The number of the last column in an image. */
static size_t width_of_image(const blc_shown_row *row, size_t image)
{
    size_t end = blc_shown_row_image_end(row, image);
    return end > row->starts[image] ? row->cells[end - 1].column + 1 : 0;
}

size_t blc_shown_row_width(const blc_shown_row *row)
{
    size_t first = width_of_image(row, 0), last = width_of_image(row, row->image_count - 1);
    return first > last ? first : last;
}

bool blc_shown_row_is_partial(const blc_shown_row *row, const blc_table *table)
{
    size_t width = blc_shown_row_width(row);
    return row->count != width * row->image_count || width == 0 ||
           (row->operation == BLC_OP_DELETE && width == table->key_count);
}

static const blc_shown *find(const blc_shown_row *row, size_t image, size_t column)
{
    for (size_t i = row->starts[image]; i < blc_shown_row_image_end(row, image); i++)
        if (row->cells[i].column == column)
            return &row->cells[i].shown;
    return NULL;
}

bool blc_shown_row_changes(const blc_shown_row *row, size_t column)
{
    const blc_shown *before = find(row, 0, column), *after = find(row, 1, column);
    return after && (!before || !blc_bytes_equal(before->text, after->text));
}

/* Binary JSON. The input is the size of a document (2), the document, and a list of diffs. */
#include "value/json.h"

#include "base/cursor.h"
#include "targets.h"

/* A success is one printable line, no larger than the input can account for. */
static void check(blc_status status, blc_buffer *out, size_t input_size)
{
    enum { GROWTH = 64, FRAME = 256 };
    REQUIRE(status == BLC_OK || status == BLC_CORRUPT || status == BLC_LIMIT);
    REQUIRE(status != BLC_OK || is_printable(blc_buffer_bytes(out)));
    REQUIRE(out->size <= GROWTH * input_size + FRAME);
    out->size = 0;
}

static void check_document(blc_bytes document, blc_buffer *out)
{
    blc_report report = {0};
    bool spelt = true;
    check(blc_json_add_text(out, document, &report), out, document.size);
    check(blc_json_add_sql(out, document, document.size % 2, &spelt, &report), out, document.size);
}

/* A copy of exactly that size, so that a read past its end is seen. */
static blc_bytes isolate(blc_bytes bytes)
{
    uint8_t *copy = malloc(bytes.size + !bytes.size);
    REQUIRE(copy);
    blc_put_bytes((char *)copy, bytes);
    return (blc_bytes){copy, bytes.size};
}

void fuzz_json(blc_bytes input)
{
    blc_cursor cursor = blc_cursor_over(input);
    size_t size = blc_cursor_u16(&cursor);
    blc_bytes document = isolate(blc_cursor_take(&cursor, size < cursor.left ? size : cursor.left));
    blc_bytes diffs = blc_cursor_rest(&cursor);
    blc_buffer out = {0}, changed = {0};
    blc_report report = {0};
    bool spelt = true;

    check_document(document, &out);
    check(blc_json_add_diffs_text(&out, diffs, &report), &out, diffs.size);
    check(blc_json_add_diffs_sql(&out, BLC_LITERAL("`j`"), diffs, &spelt, &report), &out, diffs.size);
    if (blc_json_apply_diffs(&changed, document, diffs, &report) == BLC_OK)
        check_document(blc_buffer_bytes(&changed), &out);
    blc_buffer_free(&out);
    blc_buffer_free(&changed);
    free((void *)document.data);
}

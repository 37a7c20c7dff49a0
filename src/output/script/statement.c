#include "output/script/statement.h"

#include "base/cursor.h"
#include "base/number.h"
#include "base/scan.h"
#include "base/utf8.h"

/* A statement without these bytes is copied as it is. */
#define MATTERS_TO_OSP(c) ((c) == '\n')
#define MATTERS_TO_CLIENT(c)                                                                                 \
    ((c) == ';' || (c) == '\r' || (c) == '\n' || (c) == '\0' || (c) == '#' || (c) == '-' || (c) == '/' ||    \
     (c) == '\\' || (c) == '$')
static const blc_byte_set matters_to_osp = BLC_BYTE_SET(MATTERS_TO_OSP);
static const blc_byte_set matters_to_client = BLC_BYTE_SET(MATTERS_TO_CLIENT);

void blc_stamp_set(blc_stamp *stamp, blc_style style, blc_timestamp time)
{
    char *to = style == BLC_STYLE_OSP ? BLC_PUT(stamp->text, "SET OSP_TIMESTAMP ")
                                      : BLC_PUT(stamp->text, "SET TIMESTAMP=");
    to = blc_put_unsigned(to, time.seconds);
    if (time.digits > 0)
        to = blc_put_padded(BLC_PUT(to, "."), time.fraction, time.digits);
    stamp->size = (size_t)(blc_put_end(to, style) - stamp->text);
    stamp->time = time;
}

void blc_add_context(blc_buffer *out, blc_style style, blc_bytes context)
{
    for (blc_cursor cursor = blc_cursor_over(context); cursor.left > 0;) {
        if (style == BLC_STYLE_OSP && BLC_ACCEPT(&cursor, "SET INSERT_ID="))
            BLC_ADD(out, "SET OSP_AUTO_INCREMENT_ID ");
        blc_buffer_add(out, blc_cursor_until(&cursor, '\0'));
        blc_add_end(out, style);
    }
}

bool blc_view_has_utf8_head(const blc_event *statement, blc_bytes *query)
{
    blc_dialect dialect = statement->session->dialect;
    if (statement->log->mariadb || !dialect.charset || dialect.charset->family == BLC_CHARSET_UTF8)
        return false;
    blc_tokenizer tokenizer;
    if (blc_head_of(statement->data, (blc_dialect){.sql_mode = dialect.sql_mode}, &tokenizer)
            .algorithm.kind == BLC_TOKEN_END)
        return false;
    for (blc_token token;
         (token = blc_sql_next(&tokenizer)).kind != BLC_TOKEN_END && !blc_token_is(token, "AS");)
        continue;
    blc_bytes head = blc_bytes_between(tokenizer.start, tokenizer.next);
    *query = blc_bytes_between(tokenizer.next, tokenizer.end);
    return !blc_is_ascii(head) && blc_is_utf8(head);
}

blc_status blc_add_statement(blc_buffer *out, blc_style style, blc_stamp *stamp, const blc_event *statement,
                             bool send, blc_report *report)
{
    if (statement->context.size > 0)
        blc_add_context(out, style, statement->context);
    if (statement->flags & BLC_HAS_TIMESTAMP)
        blc_add_timestamp(out, style, stamp, statement->time);

    blc_bytes sql = statement->data;
    char *to = blc_buffer_reserve(out, sql.size + sizeof "\n;\n");
    if (!to)
        return blc_fail_memory(report);
    if (send || statement->session->dialect.sql_mode & (BLC_MODE_ANSI_QUOTES | BLC_MODE_MSSQL) ||
        blc_scan_copy(to, sql, style == BLC_STYLE_OSP ? &matters_to_osp : &matters_to_client) < sql.size)
        return blc_add_logged_sql(out, style, statement, send, report);
    blc_buffer_commit(out, blc_put_end(to + sql.size, style));
    return BLC_OK;
}

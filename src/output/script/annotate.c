#include "output/script/annotate.h"

#include "base/calendar.h"
#include "base/cursor.h"
#include "event/place.h"

/* An OSP script has nothing between statements, and its commands must start theirs. */
static void end_comment(blc_buffer *out, blc_style style)
{
    if (style == BLC_STYLE_OSP)
        BLC_ADD_STATEMENT(out, style, "DO 0");
}

void blc_annotate_transaction(blc_buffer *out, blc_style style, const blc_transaction_info *info)
{
    const char *log = (info->first_log ? info->first_log : info->log)->name;
    char *to =
        blc_buffer_reserve(out, sizeof "-- position ,  transactions up to , GTID , server , thread \n" +
                                    BLC_LOG_PLACE_SIZE + BLC_GTID_TEXT_SIZE + (size_t)4 * BLC_NUMBER_SIZE);
    if (!to)
        return;
    to = blc_put_log_place(log ? BLC_PUT(to, "-- ") : BLC_PUT(to, "-- position "), log, info->position);
    to = BLC_PUT(to, ", ");
    if (info->folded > 1)
        to = BLC_PUT(blc_put_unsigned(to, info->folded), " transactions up to ");
    to = blc_put_iso_time(to, info->commit_time);
    if (info->id.gtid.kind != BLC_GTID_NONE)
        to = blc_put_gtid(BLC_PUT(to, ", GTID "), &info->id.gtid);
    to = blc_put_unsigned(BLC_PUT(to, ", server "), info->server_id);
    if (info->thread_id != 0)
        to = blc_put_unsigned(BLC_PUT(to, ", thread "), info->thread_id);
    blc_buffer_commit(out, BLC_PUT(to, "\n"));
    end_comment(out, style);
}

void blc_annotate_original(blc_buffer *out, blc_style style, blc_bytes statement)
{
    for (blc_cursor cursor = blc_cursor_over(statement); cursor.left > 0;) {
        blc_bytes line = blc_cursor_until(&cursor, '\n');
        line.size -= blc_bytes_end_with(line, BLC_LITERAL("\r"));
        BLC_ADD(out, "-- > ");
        blc_buffer_add_masked(out, line);
        BLC_ADD(out, "\n");
    }
    end_comment(out, style);
}

blc_status blc_annotate_rows(blc_change_writer *writer, blc_buffer *out, blc_style style,
                             const blc_event *rows, blc_report *report)
{
    if (blc_table_hides_sizes(rows->table))
        return BLC_OK;
    BLC_TRY(blc_add_changes(writer, out, rows, BLC_LAYOUT_COMMENT, report));
    end_comment(out, style);
    return BLC_OK;
}

#include "text/margins.h"

#include "text/lexer.h"

/* A message may follow the name or the path of the program. */
static blc_margin margin_of_message(blc_cursor cursor)
{
    blc_cursor after_name = cursor;
    blc_bytes name = blc_cursor_until(&after_name, ' ');
    bool named = blc_bytes_end_with(name, BLC_LITERAL("binlog:")) ||
                 blc_bytes_end_with(name, BLC_LITERAL("binlog.exe:"));
    if (named)
        cursor = after_name;
    if (BLC_ACCEPT(&cursor, "WARNING: ") || BLC_ACCEPT(&cursor, "Warning: ") ||
        BLC_ACCEPT(&cursor, "[Warning] "))
        return BLC_ACCEPT(&cursor, "Ignoring Exec") ? BLC_MARGIN_ERROR : BLC_MARGIN_HARMLESS;
    if (BLC_ACCEPT(&cursor, "Deprecated program name"))
        return BLC_MARGIN_HARMLESS;
    return named || BLC_ACCEPT(&cursor, "ERROR: ") ? BLC_MARGIN_ERROR : BLC_MARGIN_OTHER;
}

blc_margin blc_margin_of(blc_bytes line)
{
    blc_cursor cursor = blc_cursor_over(line);
    if (blc_bytes_equal(line, BLC_LITERAL("DELIMITER /*!*/;")))
        return BLC_MARGIN_PREAMBLE;
    if (blc_bytes_equal(line, BLC_LITERAL("DELIMITER ;")) ||
        blc_bytes_equal(line, BLC_LITERAL("# End of log file")))
        return BLC_MARGIN_TRAILER;
    if (blc_bytes_contain(line, BLC_LITERAL("added by mysqlbinlog */")))
        return BLC_MARGIN_HARMLESS;
    if (BLC_ACCEPT(&cursor, "/*!") && blc_bytes_contain(line, BLC_LITERAL(" SET ")) &&
        blc_bytes_end_with(line, BLC_LITERAL("*/;")) && !blc_bytes_end_with(line, BLC_TERMINATOR))
        return BLC_MARGIN_HARMLESS;
    return margin_of_message(blc_cursor_over(line));
}

blc_tool blc_margin_tool(blc_bytes line)
{
    return blc_bytes_start_with(line, BLC_LITERAL("# The proper term is pseudo_replica_mode"))
               ? BLC_TOOL_MYSQL
           : blc_bytes_start_with(line, BLC_LITERAL("/*!40019 SET @@session.max_delayed_threads"))
               ? BLC_TOOL_MARIADB
               : BLC_TOOL_UNKNOWN;
}

bool blc_is_remnant(blc_bytes line)
{
    blc_cursor cursor = blc_cursor_over(line);
    if (!BLC_ACCEPT(&cursor, "### "))
        return blc_bytes_end_with(line, BLC_TERMINATOR);
    blc_cursor_skip_blanks(&cursor);
    return BLC_ACCEPT(&cursor, "@") || BLC_ACCEPT(&cursor, "INSERT INTO ") ||
           BLC_ACCEPT(&cursor, "UPDATE ") || BLC_ACCEPT(&cursor, "DELETE FROM ");
}

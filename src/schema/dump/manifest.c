#include "schema/dump/manifest.h"

#include "base/calendar.h"
#include "base/json_members.h"
#include "input/content.h"

bool blc_read_dump_time(blc_cursor *text, int64_t *time)
{
    static const uint32_t highest[] = {9999, 12, 31, 23, 59, 60};
    uint32_t parts[BLC_COUNT(highest)];
    for (size_t i = 0; i < BLC_COUNT(parts); i++) {
        uint64_t number;
        blc_cursor_skip(text, i > 0);
        blc_cursor_skip_blanks(text);
        if (!blc_cursor_number(text, &number) || number > highest[i] || (i < 3 && number == 0))
            return false;
        parts[i] = (uint32_t)number;
    }
    *time = blc_civil_to_epoch((blc_civil){parts[0], parts[1], parts[2], parts[3], parts[4], parts[5]});
    return true;
}

static void read_number(blc_bytes text, uint64_t *number)
{
    blc_cursor digits = blc_cursor_over(text);
    if (!blc_cursor_number(&digits, number))
        *number = 0;
}

/* What follows the name of a setting. A GTID set has a line for each source, and a comma after all but the
 * last. */
static blc_bytes take_value(blc_cursor line, blc_cursor *lines)
{
    blc_cursor_skip_blanks(&line);
    if (!BLC_ACCEPT(&line, ":") && !BLC_ACCEPT(&line, "="))
        return (blc_bytes){0};
    blc_cursor_skip_blanks(&line);
    (void)BLC_ACCEPT(&line, "\"");
    blc_bytes last = blc_cursor_rest(&line);
    while (blc_bytes_end_with(last, BLC_LITERAL(",")) && lines->left > 0)
        last = blc_take_trimmed_line(lines);
    last.size -= blc_bytes_end_with(last, BLC_LITERAL("\""));
    blc_bytes value = blc_bytes_between(line.next, last.data + last.size);
    return blc_bytes_equal(value, BLC_LITERAL("(null)")) ? (blc_bytes){0} : value;
}

/* The server's own place is under "SHOW MASTER STATUS:" in old versions, and under [master] or [source] in
 * later ones. There it may be a comment, which only tells myloader not to set up replication. The other
 * sections of a replica's dump have the place in its source's logs. */
void blc_manifest_read_mydumper(blc_manifest *manifest, blc_bytes text)
{
    bool is_own = false;
    for (blc_cursor lines = blc_cursor_over(text); lines.left > 0;) {
        blc_cursor line = blc_cursor_over(blc_take_trimmed_line(&lines));
        (void)BLC_ACCEPT(&line, "#");
        blc_cursor_skip_blanks(&line);
        if (BLC_ACCEPT(&line, "Started dump at:"))
            (void)blc_read_dump_time(&line, &manifest->begun);
        else if (BLC_ACCEPT(&line, "Finished dump at:"))
            (void)blc_read_dump_time(&line, &manifest->ended);
        else if (BLC_ACCEPT(&line, "SHOW ") || BLC_ACCEPT(&line, "["))
            is_own =
                manifest->position == 0 && (BLC_ACCEPT(&line, "MASTER STATUS") ||
                                            BLC_ACCEPT(&line, "master]") || BLC_ACCEPT(&line, "source]"));
        else if (!is_own)
            continue;
        else if (BLC_ACCEPT(&line, "Log") || BLC_ACCEPT(&line, "File") ||
                 BLC_ACCEPT(&line, "SOURCE_LOG_FILE"))
            manifest->log_name = take_value(line, &lines);
        else if (BLC_ACCEPT(&line, "Position") || BLC_ACCEPT(&line, "Pos") ||
                 BLC_ACCEPT(&line, "SOURCE_LOG_POS"))
            read_number(take_value(line, &lines), &manifest->position);
        else if (BLC_ACCEPT(&line, "GTID") || BLC_ACCEPT(&line, "Executed_Gtid_Set") ||
                 BLC_ACCEPT(&line, "executed_gtid_set"))
            manifest->gtids = take_value(line, &lines);
    }
}

/* Later versions have {"source": {"binlog": {"file": F, "position": N, "gtidExecuted": G}}}. At that depth
 * the first two may also be the names of tables. */
bool blc_manifest_read_shell(blc_manifest *manifest, blc_bytes text)
{
    enum { IN_BINLOG = 3 };
    blc_json_members json = {.rest = blc_cursor_over(text)};
    blc_bytes file = {0}, position = {0};
    while (blc_json_next_member(&json)) {
        blc_cursor value = blc_cursor_over(json.value);
        if (blc_json_member_is(&json, IN_BINLOG, "file"))
            file = json.value;
        else if (blc_json_member_is(&json, IN_BINLOG, "position"))
            position = json.value;
        else if (blc_json_member_is(&json, IN_BINLOG, "gtidExecuted") && file.data && position.data) {
            manifest->log_name = file;
            read_number(position, &manifest->position);
            manifest->gtids = json.value;
        } else if (blc_json_member_is(&json, 1, "binlogFile"))
            manifest->log_name = json.value;
        else if (blc_json_member_is(&json, 1, "binlogPosition"))
            read_number(json.value, &manifest->position);
        else if (blc_json_member_is(&json, 1, "gtidExecuted"))
            manifest->gtids = json.value;
        else if (blc_json_member_is(&json, 1, "gtidExecutedInconsistent"))
            manifest->inconsistent |= BLC_ACCEPT(&value, "true");
        else if (blc_json_member_is(&json, 1, "consistent"))
            manifest->inconsistent |= BLC_ACCEPT(&value, "false");
        else if (blc_json_member_is(&json, 1, "begin"))
            (void)blc_read_dump_time(&value, &manifest->begun);
        else if (blc_json_member_is(&json, 1, "end"))
            (void)blc_read_dump_time(&value, &manifest->ended);
    }
    return !json.rest.overrun;
}

/* The log, the position and perhaps GTIDs, with tabs between. */
void blc_manifest_read_physical(blc_manifest *manifest, blc_bytes text)
{
    blc_cursor fields = blc_cursor_over(text);
    while (blc_cursor_peek(&fields) > ' ')
        blc_cursor_skip(&fields, 1);
    manifest->log_name = blc_bytes_between(text.data, fields.next);
    blc_cursor_skip_blanks(&fields);
    read_number(blc_cursor_digits(&fields), &manifest->position);
    manifest->gtids = blc_cursor_rest(&fields);
}

blc_status blc_manifest_place(const blc_manifest *manifest, blc_dump_point *point, blc_report *report)
{
    blc_bytes name = manifest->log_name;
    const uint8_t *slash = name.size > 0 ? memrchr(name.data, '/', name.size) : NULL;
    name = slash ? blc_bytes_between(slash + 1, name.data + name.size) : name;
    if (manifest->position > 0 && name.size < sizeof point->log_name) {
        *blc_put_bytes(point->log_name, name) = '\0';
        point->position = manifest->position;
    }
    blc_buffer set = {0};
    for (blc_cursor rest = blc_cursor_over(manifest->gtids); rest.left > 0;) {
        uint8_t byte = BLC_ACCEPT(&rest, "\\n") ? '\n' : blc_cursor_u8(&rest); /* as JSON has it */
        if (byte > ' ')
            blc_buffer_add_byte(&set, byte);
    }
    blc_status status = blc_buffer_status(&set, report);
    point->has_gtids = set.size > 0;
    if (status == BLC_OK && point->has_gtids)
        status = blc_gtid_set_parse(&point->gtids, blc_buffer_bytes(&set), report);
    blc_buffer_free(&set);
    return status == BLC_USAGE ? report->status = BLC_CORRUPT : status;
}

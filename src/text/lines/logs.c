#include "text/lines/logs.h"

enum { FIRST_POSITION = 4, FIRST_WITH_CHECKSUMS = 50600 };

void blc_text_logs_free(blc_text_logs *logs)
{
    blc_headers_free(&logs->headers);
    blc_release(logs->log);
    blc_pattern_free(logs->start_pattern);
    blc_pattern_free(logs->rotate_pattern);
}

static blc_status begin_log(blc_text_logs *logs, uint64_t line)
{
    logs->log = blc_log_new(logs->path, logs->next_name[0] ? logs->next_name : NULL);
    if (!logs->log)
        return blc_fail_memory(logs->report);
    logs->next_name[0] = '\0';
    logs->log->from_text = true;
    logs->log->server_id = logs->headers.current.server_id;
    logs->start = logs->headers.current;
    logs->start.line = logs->start.line ? logs->start.line : line;
    return BLC_OK;
}

blc_status blc_text_logs_announce(blc_text_logs *logs, uint64_t line)
{
    if (logs->announced)
        return BLC_OK;
    if (!logs->log) {
        BLC_TRY(begin_log(logs, line));
        logs->log->version = logs->headers.has_checksum ? FIRST_WITH_CHECKSUMS : 0;
        logs->start.end_position = logs->start.position;
        logs->start.size = 0;
    }
    logs->announced = true;
    blc_decoder_start(logs->decoder, logs->log);
    blc_event event;
    blc_text_event(&event, logs, &logs->start, BLC_EVENT_LOG_START);

    logs->end_position = event.end_position;
    return logs->sink.take(logs->sink.context, &event);
}

blc_status blc_text_logs_end(blc_text_logs *logs, uint64_t line, const char *cut)
{
    if (!logs->log && !cut)
        return BLC_OK;
    BLC_TRY(blc_text_logs_announce(logs, line));
    blc_event event = {.kind = BLC_EVENT_LOG_END,
                       .flags = cut ? BLC_CUT : 0,
                       .position = logs->end_position,
                       .end_position = logs->end_position,
                       .line = line,
                       .data = blc_bytes_of(cut ? cut : "")};
    blc_status status = blc_text_yield(logs, &event);
    blc_release(logs->log);
    logs->log = NULL;
    logs->announced = false;
    return status;
}

static blc_status match_tail(blc_text_logs *logs, blc_pattern **pattern, const char *source, blc_bytes tail)
{
    bool matched;
    if (!*pattern)
        BLC_TRY(blc_pattern_new(pattern, source, BLC_PATTERN_WHOLE | BLC_PATTERN_BYTES, logs->report));
    BLC_TRY(blc_pattern_match(*pattern, tail, &matched, logs->report));
    return matched
               ? BLC_OK
               : blc_fail(logs->report, BLC_CORRUPT, "this event header is damaged: %.*s", BLC_SHOW(tail));
}

blc_status blc_text_logs_start(blc_text_logs *logs, blc_bytes tail)
{
    const blc_header *header = &logs->headers.current;
    BLC_TRY(match_tail(logs, &logs->start_pattern,
                       " binlog v \\d++, server v (.{0,100}?) created [\\d :]*+(at startup)?.*", tail));
    if (logs->log && logs->headers.has_position && header->position > FIRST_POSITION)
        return blc_text_logs_announce(logs, header->line); /* a relay log also has its source's description */
    BLC_TRY(blc_text_logs_end(logs, header->line, NULL));
    BLC_TRY(begin_log(logs, header->line));
    blc_log_set_server(logs->log, blc_pattern_group(logs->start_pattern, 1));
    logs->log->at_startup = blc_pattern_group(logs->start_pattern, 2).size > 0;
    return BLC_OK;
}

blc_status blc_text_logs_describe(blc_text_logs *logs, blc_bytes description, uint64_t line)
{
    if (logs->announced)
        return BLC_OK;
    if (!logs->log)
        BLC_TRY(begin_log(logs, line));
    /* mysqlbinlog may clear this flag in the block, after its warning. */
    bool in_use = logs->log->in_use;
    BLC_TRY(blc_describe_log(logs->log, description, logs->report));
    logs->log->in_use |= in_use;
    blc_headers_learn_zone(&logs->headers, &logs->start, (uint32_t)blc_load_le(description.data, 4));
    return blc_text_logs_announce(logs, line);
}

blc_status blc_text_logs_rotate(blc_text_logs *logs, blc_bytes tail)
{
    enum { DAY = 24 * 3600 };
    const blc_header *header = &logs->headers.current;
    BLC_TRY(match_tail(logs, &logs->rotate_pattern, " to ([^\\0]{1,255}?)\\s++pos: \\d++", tail));
    blc_event event;
    blc_text_event(&event, logs, header, BLC_EVENT_ROTATE);
    event.data = blc_pattern_group(logs->rotate_pattern, 1);
    if (header->end_position == 0 || header->wall_time < DAY) {
        event.flags = BLC_ARTIFICIAL;
        event.time.seconds = 0;
        event.position = event.end_position = logs->end_position;
    }
    if (blc_text_is_relay(logs)) /* where its source's logs or its own end is no part of the changes */
        return BLC_OK;
    if (logs->log || !(event.flags & BLC_ARTIFICIAL))
        BLC_TRY(blc_text_yield(logs, &event));

    *blc_put_bytes(logs->next_name, event.data) = '\0';
    return BLC_OK;
}

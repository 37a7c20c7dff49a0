/* The logs of a text: where each starts and ends, and the events that are about a log as a whole. */
#ifndef BLC_TEXT_LINES_LOGS_H
#define BLC_TEXT_LINES_LOGS_H

#include "base/pattern.h"
#include "binary/decoder.h"
#include "text/lines/header.h"

/* Whose mysqlbinlog printed the text, which need not be the server's. */
typedef enum blc_tool { BLC_TOOL_UNKNOWN, BLC_TOOL_MYSQL, BLC_TOOL_MARIADB } blc_tool;

typedef struct blc_text_logs {
    /* Set by the owner. The rest starts as zero. */
    blc_event_sink sink;
    blc_report *report;
    blc_decoder *decoder;
    const char *path;

    blc_headers headers;
    blc_tool tool;
    blc_log *log;   /* NULL between logs */
    bool announced; /* it has been handed on; until then the lines after its Start header describe it */
    blc_header start;
    uint64_t end_position;         /* of the last event yielded */
    bool ends_in_gtid;             /* that was a GTID */
    char next_name[BLC_NAME_SIZE]; /* from a Rotate; "" if there was none */
    blc_pattern *start_pattern, *rotate_pattern;
} blc_text_logs;

void blc_text_logs_free(blc_text_logs *logs);

static inline blc_place blc_text_place(const blc_text_logs *logs, uint64_t line)
{
    return (blc_place){.path = logs->path, .line = line};
}

static inline bool blc_text_is_relay(const blc_text_logs *logs)
{
    return logs->log && logs->log->relay;
}

/* Hands on the log that has started, or a new one of which nothing is known. */
blc_status blc_text_logs_announce(blc_text_logs *logs, uint64_t line);

/* Starts an event with the place, time and server of `header`. */
BLC_INLINE void blc_text_event(blc_event *event, const blc_text_logs *logs, const blc_header *header,
                               blc_event_kind kind)
{
    blc_event_clear(event);
    event->kind = (uint8_t)kind;
    event->time = (blc_timestamp){.seconds = blc_headers_time(&logs->headers, header)};
    event->server_id = header->server_id;
    event->size = header->size;
    event->position = header->position;
    event->end_position = header->end_position;
    event->line = header->line;
    event->log = logs->log;
}

/* Gives the event its log, and sends it. */
BLC_INLINE blc_status blc_text_yield(blc_text_logs *logs, blc_event *event)
{
    if (BLC_UNLIKELY(!logs->announced))
        BLC_TRY(blc_text_logs_announce(logs, event->line));
    event->log = logs->log;
    logs->end_position = event->end_position;
    logs->ends_in_gtid = event->kind == BLC_EVENT_GTID;
    return logs->sink.take(logs->sink.context, event);
}

/* Each takes what follows the type in the current header. */
blc_status blc_text_logs_start(blc_text_logs *logs, blc_bytes tail);
blc_status blc_text_logs_rotate(blc_text_logs *logs, blc_bytes tail);

/* Takes a format description from a BINLOG block. */
blc_status blc_text_logs_describe(blc_text_logs *logs, blc_bytes description, uint64_t line);

/* Ends the log, if there is one. `cut` is NULL, or says how the text ends inside an event. */
blc_status blc_text_logs_end(blc_text_logs *logs, uint64_t line, const char *cut);

#endif

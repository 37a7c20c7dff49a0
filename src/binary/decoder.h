/* From whole raw events, those of a file or of a BINLOG '..' block, to the event model.
 *
 * Its caller frames the events and owns the logs: it yields BLC_EVENT_LOG_START and BLC_EVENT_LOG_END. */
#ifndef BLC_BINARY_DECODER_H
#define BLC_BINARY_DECODER_H

#include "base/crc32.h"
#include "binary/format.h"
#include "event/event.h"

typedef struct blc_decoder blc_decoder;

typedef enum blc_checksums { BLC_CHECKSUMS_UNKNOWN, BLC_CHECKSUMS_OFF, BLC_CHECKSUMS_ON } blc_checksums;

/* One event with its checksum, and where it is. The places go into what it yields as they are. */
typedef struct blc_raw_event {
    blc_bytes bytes;
    uint64_t position, end_position, line;
    bool in_payload; /* printed from a compressed payload, so it may lack the checksum that its log has */
} blc_raw_event;

/* Statements run under `tracker`, which must outlive the decoder. NULL if memory ran out. */
blc_decoder *blc_decoder_new(blc_event_sink sink, blc_session_tracker *tracker, blc_report *report);
void blc_decoder_free(blc_decoder *decoder);

/* Checks a format description, and fills in a log that has not been handed on yet: its server, server_id,
 * in_use, at_startup, relay and description. A failure has no place. */
blc_status blc_describe_log(blc_log *log, blc_bytes description, blc_report *report);

/* The events that follow belong to `log`, which is retained. If it has no description, each event shows by
 * itself whether it has a checksum, and all must agree. */
void blc_decoder_start(blc_decoder *decoder, blc_log *log);

/* A statement that does not come through the decoder defines something. */
void blc_decoder_notice_ddl(blc_decoder *decoder);

/* The decoder's part of a blc_bookmark, and of a jump to one. It is light unless it knows so many tables that
 * other decoders should not learn them too. */
bool blc_decoder_is_light(const blc_decoder *decoder);
bool blc_decoder_is_between(const blc_decoder *decoder);
blc_checksums blc_decoder_checksums(const blc_decoder *decoder);
void blc_decoder_jump(blc_decoder *decoder, blc_log *log, blc_checksums checksums);

/* Its own table for one that another decoder has read from the same log; lent until the next call on it. */
blc_status blc_decoder_adopt_table(blc_decoder *decoder, const blc_table *other, blc_table **table);

/* Verifies one event and yields what it holds, which may be nothing. A format description is passed over.
 * Failures have a place. */
blc_status blc_decoder_take(blc_decoder *decoder, const blc_raw_event *raw);

static inline bool blc_checksum_matches(blc_bytes event)
{
    return event.size >= BLC_HEADER_SIZE + BLC_CHECKSUM_SIZE && blc_ends_in_crc32(event);
}

#endif

/* What the parts of the decoder share. Failures here have no place: blc_decoder_take adds it. */
#ifndef BLC_BINARY_STATE_H
#define BLC_BINARY_STATE_H

#include "base/cursor.h"
#include "binary/decoder.h"
#include "binary/status.h"
#include "binary/table_cache.h"

/* A table that the current statement has mapped. */
typedef struct blc_mapping {
    uint64_t id;
    blc_table *table; /* retained */
    bool has_rows;
} blc_mapping;

/* Scratch buffers give their memory back when one event has made them larger than this. */
enum { BLC_SCRATCH_KEPT = 1 << 20 };

struct blc_decoder {
    blc_event_sink sink;
    blc_session_tracker *tracker;
    blc_report *report;
    blc_log *log;
    blc_checksums checksums;
    bool in_transaction;
    blc_gtid_event id;  /* the latest */
    blc_buffer scratch; /* what the current event yields, where that is not a part of it */

    blc_status_cache statuses;
    blc_buffer context;
    uint32_t context_size; /* of the events that made it */
    bool loading;          /* LOAD DATA blocks have come, and their statement has not */
    uint32_t load_id;

    blc_table_cache tables;
    blc_mapping *mappings;
    size_t mapping_count, mapping_capacity;
    uint32_t mappings_size; /* of the table maps since the last rows */

    struct ZSTD_DCtx_s *zstd;
    blc_buffer unpacked;
};

/* An event on its way through the decoder. */
typedef struct blc_reading {
    blc_event *event; /* what its header and place say, and else zero; in the sink's room until a yield */
    blc_cursor body;  /* between the header and the checksum */
    uint16_t flags;
    uint8_t type;
} blc_reading;

BLC_INLINE blc_status blc_yield(blc_decoder *decoder, blc_reading *reading, blc_event_kind kind)
{
    reading->event->kind = (uint8_t)kind;
    return decoder->sink.take(decoder->sink.context, reading->event);
}

/* `what` is the event's name with its article: "a Query". */
blc_status blc_fail_event(blc_decoder *decoder, const char *what) __attribute__((cold));

blc_status blc_fail_encrypted(blc_report *report) __attribute__((cold));

/* Reads what MariaDB compressed at the end of an event, after `kept`, and makes both the rest of its body. */
blc_status blc_inflate_body(blc_decoder *decoder, blc_reading *reading, blc_bytes kept);

/* decoder.c: an event from a payload. It has no checksum, and the places of `payload`. */
blc_status blc_decode_unpacked(blc_decoder *decoder, blc_bytes bytes, const blc_event *payload);

blc_checksums blc_description_checksums(blc_bytes description);

/* statement.c */
blc_status blc_decode_query(blc_decoder *decoder, blc_reading *reading);
blc_status blc_decode_intvar(blc_decoder *decoder, blc_reading *reading);
blc_status blc_decode_rand(blc_decoder *decoder, blc_reading *reading);
blc_status blc_decode_user_variable(blc_decoder *decoder, blc_reading *reading);
blc_status blc_decode_load_block(blc_decoder *decoder, blc_reading *reading);

/* rows.c */
blc_status blc_decode_table_map(blc_decoder *decoder, blc_reading *reading);
blc_status blc_decode_rows(blc_decoder *decoder, blc_reading *reading, blc_operation operation);

/* Table maps are good only until their statement ends. */
BLC_INLINE void blc_forget_mappings(blc_decoder *decoder)
{
    while (decoder->mapping_count > 0)
        blc_release(decoder->mappings[--decoder->mapping_count].table);
    decoder->mappings_size = 0;
}

/* Nothing that was gathered for a statement outlives its transaction. */
BLC_INLINE void blc_end_transaction(blc_decoder *decoder)
{
    blc_forget_mappings(decoder);
    decoder->context.size = 0;
    decoder->context_size = 0;
    decoder->in_transaction = false;
}

/* gtid.c */
blc_status blc_decode_gtid(blc_decoder *decoder, blc_reading *reading);
blc_status blc_decode_tagged_gtid(blc_decoder *decoder, blc_reading *reading);
blc_status blc_decode_mariadb_gtid(blc_decoder *decoder, blc_reading *reading);
blc_status blc_decode_previous_gtids(blc_decoder *decoder, blc_reading *reading);
blc_status blc_decode_gtid_list(blc_decoder *decoder, blc_reading *reading);

/* payload.c */
blc_status blc_decode_payload(blc_decoder *decoder, blc_reading *reading);
void blc_payload_free(blc_decoder *decoder);

#endif

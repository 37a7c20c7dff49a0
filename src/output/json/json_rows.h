/* Row images as JSON objects, for the formats json and th2. */
#ifndef BLC_OUTPUT_JSON_JSON_ROWS_H
#define BLC_OUTPUT_JSON_JSON_ROWS_H

#include "event/rows.h"
#include "sql/transcode.h"

typedef enum blc_json_flavor { BLC_FLAVOR_JSON, BLC_FLAVOR_TH2 } blc_json_flavor;

/* What is worked out about a table once, so that a row is one tight loop. */
typedef struct blc_json_plan {
    blc_object object;
    blc_json_flavor flavor;
    blc_bytes names; /* "db":"shop","table":"orders" or "Schema":"shop","Table":"orders" */
    struct blc_json_field *fields;
    size_t field_count;
    size_t key_size;     /* of all keys, with their punctuation */
    size_t smallest_row; /* the fewest bytes that a full image can take in the log */
} blc_json_plan;

blc_json_plan *blc_json_plan_make(blc_table *table, blc_json_flavor flavor);

/* The table's plan, made at first use, which is in a turn; NULL if memory ran out. */
static inline const blc_json_plan *blc_json_plan_of(blc_table *table, blc_json_flavor flavor)
{
    return BLC_LIKELY(table->memos[BLC_MEMO_OUTPUT]) ? table->memos[BLC_MEMO_OUTPUT]
                                                     : blc_json_plan_make(table, flavor);
}

/* Reusable from one event to the next, by one thread. All zero is ready. */
typedef struct blc_json_writer {
    blc_rows rows;
    const blc_json_plan *plan;
    blc_buffer *out;
    blc_report *report;
    blc_transcoder transcoder;
    blc_buffer expanded, converted;
} blc_json_writer;

/* Starts on a rows event whose table has its plan. */
blc_status blc_json_writer_open(blc_json_writer *writer, const blc_event *event, blc_buffer *out,
                                blc_report *report);
void blc_json_writer_free(blc_json_writer *writer);

/* Appends writer->rows.before or writer->rows.after. A partial JSON update gives the whole new document if
 * the before image has the old one; else it is left to blc_json_add_row_diffs. */
blc_status blc_json_add_image(blc_json_writer *writer, const blc_cell *image);

/* If the row has partial updates of documents that it does not hold, appends `key` and an object of them. */
blc_status blc_json_add_row_diffs(blc_json_writer *writer, blc_bytes key);

/* Appends a string, or {"base64":".."} if the bytes are not text in `charset`, which may be NULL. */
void blc_json_add_text_or_bytes(blc_json_writer *writer, blc_buffer *out, const blc_charset *charset,
                                blc_bytes text);

#endif

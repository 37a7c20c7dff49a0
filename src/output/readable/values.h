/* The values of a row as a person reads them: without the casts and escapes that SQL or JSON need. */
#ifndef BLC_OUTPUT_READABLE_VALUES_H
#define BLC_OUTPUT_READABLE_VALUES_H

#include "event/rows.h"
#include "sql/transcode.h"
#include "value/scalar.h"

typedef enum blc_plain_kind {
    BLC_PLAIN_ABSENT,
    BLC_PLAIN_WORD,     /* NULL, a number, a time or an address: short ASCII that needs no quotes */
    BLC_PLAIN_TEXT,     /* valid UTF-8, if it comes from a row */
    BLC_PLAIN_DOCUMENT, /* the same, but with a syntax of its own, as JSON has */
    BLC_PLAIN_STEPS,    /* a document of the steps of a partial update, whose old value is not logged */
    BLC_PLAIN_BYTES,
} blc_plain_kind;

/* Holds one value at a time, for one thread. All zero is ready. */
typedef struct blc_plain_value {
    blc_plain_kind kind;
    blc_bytes bytes;

    char word[BLC_SCALAR_SIZE];
    blc_buffer expanded, converted;
    blc_transcoder transcoder;
} blc_plain_value;

/* Sets `kind` and `bytes` for a column of rows->before or rows->after. */
blc_status blc_plain_value_read(blc_plain_value *value, const blc_rows *rows, const blc_cell *image,
                                size_t index, blc_report *report);

/* The same for a statement or an original, which is text even if it is not valid. */
void blc_plain_value_read_sql(blc_plain_value *value, const blc_event *event);

/* Writes a BLC_PLAIN_WORD, or nothing for BLC_PLAIN_ABSENT. It may write BLC_SCALAR_SIZE bytes. */
BLC_INLINE char *blc_put_plain_word(char *to, const blc_plain_value *value)
{
    enum { USUAL_SIZE = 32 };
    if (BLC_UNLIKELY(value->bytes.size > USUAL_SIZE))
        return blc_put_bytes(to, value->bytes);
    memcpy(to, value->word, USUAL_SIZE);
    return to + value->bytes.size;
}

void blc_plain_value_free(blc_plain_value *value);

/* The note that says why the columns of these rows are numbered, and how to get their names. */
void blc_note_unknown_names(blc_report *report, const blc_event *rows);

#endif

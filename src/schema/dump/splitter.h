/* Cuts an SQL script into statements as the mysql client does, from blocks of any size. */
#ifndef BLC_SCHEMA_DUMP_SPLITTER_H
#define BLC_SCHEMA_DUMP_SPLITTER_H

#include "schema/dump/asides.h"
#include "sql/token.h"

enum { BLC_DELIMITER_SIZE = 32 };

/* Set the callbacks, the context, the path and the report; the rest starts as zero. */
typedef struct blc_splitter {
    /* Each gets lent text: a statement without its delimiter, or a comment between statements. */
    blc_status (*statement)(void *context, blc_bytes text);
    blc_status (*comment)(void *context, blc_bytes text);
    blc_status (*aside)(void *context, blc_aside aside); /* what is no SQL */
    void *context;
    const char *path;
    blc_report *report;

    /* The callbacks may change these. */
    blc_tokenizer model; /* its dialect and server */
    bool tidy_inserts;   /* no value holds a line break, so the data of an INSERT need not be read */

    uint64_t lines_before; /* the text that a callback gets */
    uint64_t size;
    bool unterminated; /* the statement that the callback gets ends with the input, not with a delimiter */

    char delimiter[BLC_DELIMITER_SIZE]; /* "" for a semicolon */
    blc_buffer pending;
    size_t retry_size; /* the size at which `pending` is next looked at */
    bool in_data;
    bool after_table;  /* as for blc_aside_find */
    uint8_t last_mark; /* the last byte of the data so far that is no blank */
} blc_splitter;

static inline blc_place blc_splitter_place(const blc_splitter *splitter)
{
    return (blc_place){.path = splitter->path, .line = splitter->lines_before + 1};
}

/* A tokenizer over a part of the script. */
blc_tokenizer blc_splitter_open(const blc_splitter *splitter, blc_bytes text);

blc_status blc_splitter_take(blc_splitter *splitter, blc_bytes block);
blc_status blc_splitter_finish(blc_splitter *splitter);

static inline void blc_splitter_free(blc_splitter *splitter)
{
    blc_buffer_free(&splitter->pending);
}

#endif

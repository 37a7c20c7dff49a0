/* The table that a statement is about, for formats that only label it. */
#ifndef BLC_OUTPUT_TARGET_H
#define BLC_OUTPUT_TARGET_H

#include "event/event.h"
#include "sql/transcode.h"

typedef enum blc_target_action {
    BLC_TARGET_NONE, /* any other statement, and DDL on a temporary table */
    BLC_TARGET_CHANGE,
    BLC_TARGET_TRUNCATE,
    BLC_TARGET_CREATE,
    BLC_TARGET_ALTER,
    BLC_TARGET_DROP,
} blc_target_action;

/* Reusable from one statement to the next. All zero is ready. */
typedef struct blc_target {
    blc_buffer database, table; /* UTF-8, unless the name is not text in the statement's character set */
    blc_target_action action;
    blc_tokenizer tokenizer;
    const char *default_database;
    blc_transcoder transcoder;
    blc_buffer converted;
} blc_target;

/* Each returns false if there is no such table. A data change has only the first that it names; a DROP may
 * have more. If memory ran out, table.failed is set. */
bool blc_target_first(blc_target *target, const blc_event *statement);
bool blc_target_next(blc_target *target);

void blc_target_free(blc_target *target);

#endif

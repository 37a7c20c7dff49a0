/* The front end for the text that mysqlbinlog and mariadb-binlog print. */
#ifndef BLC_TEXT_READER_H
#define BLC_TEXT_READER_H

#include "event/front.h"

/* Finds a definition for rows that come without a table map, as blc_catalog_describe does. */
typedef struct blc_definitions {
    blc_status (*describe)(void *context, const blc_event *at, blc_bytes database, blc_bytes name,
                           blc_table **table);
    void *context;
    const uint64_t *generation; /* changes whenever a definition may have */
} blc_definitions;

/* NULL if memory ran out. */
blc_front *blc_text_reader_new(blc_event_sink sink, blc_definitions definitions, blc_report *report);

#endif

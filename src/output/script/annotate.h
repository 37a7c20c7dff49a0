/* The comments of --annotate. Whatever a log holds, they stay comments. */
#ifndef BLC_OUTPUT_SCRIPT_ANNOTATE_H
#define BLC_OUTPUT_SCRIPT_ANNOTATE_H

#include "output/readable/changes.h"
#include "output/script/style.h"

/* File, position, time, GTID, server and thread. */
void blc_annotate_transaction(blc_buffer *out, blc_style style, const blc_transaction_info *info);

void blc_annotate_original(blc_buffer *out, blc_style style, blc_bytes statement);

/* A line for each row of an event that goes as BINLOG. */
blc_status blc_annotate_rows(blc_change_writer *writer, blc_buffer *out, blc_style style,
                             const blc_event *rows, blc_report *report);

#endif

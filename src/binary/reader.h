/* The front end for binary logs and relay logs. */
#ifndef BLC_BINARY_READER_H
#define BLC_BINARY_READER_H

#include "event/front.h"
#include "event/place.h"

#define BLC_BINARY_MAGIC                                                                                     \
    BLC_LITERAL("\xfe"                                                                                       \
                "bin")

/* Whether an input that starts so is a binary log, encrypted or not. Four bytes decide. */
bool blc_binary_recognise(blc_bytes start);

/* NULL if memory ran out. */
blc_front *blc_binary_reader_new(blc_event_sink sink, blc_report *report);

/* Nothing before `start` is selected, so with BLC_ALLOW_GAPS damage there is passed over. A bare position is
 * one in the first log that it reads. */
void blc_binary_reader_spare(blc_front *reader, const blc_log_place *start);

#endif

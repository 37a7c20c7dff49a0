/* The format list: a line for each transaction. */
#ifndef BLC_OUTPUT_READABLE_LIST_H
#define BLC_OUTPUT_READABLE_LIST_H

#include "stage/pipeline.h"

blc_status blc_list_format_new(blc_stage **stage, const blc_options *options, blc_writer writer,
                               blc_report *report);

#endif

/* The format csv: the rows of one table, as RFC 4180 has them. */
#ifndef BLC_OUTPUT_READABLE_CSV_H
#define BLC_OUTPUT_READABLE_CSV_H

#include "stage/pipeline.h"

blc_status blc_csv_new(blc_stage **stage, const blc_options *options, blc_writer writer, blc_report *report);

#endif

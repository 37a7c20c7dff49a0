/* The last stage of a conversion, for each format. `options` and `report` outlive it. */
#ifndef BLC_OUTPUT_FORMAT_H
#define BLC_OUTPUT_FORMAT_H

#include "stage/pipeline.h"

/* The stage for options->format. */
blc_status blc_format_new(blc_stage **stage, const blc_options *options, blc_writer writer,
                          blc_report *report);

#endif

/* The osp and sql formats. This stage decides, in order, what depends on order: session settings, guards,
 * fallbacks and merged commits. render.c writes the rest. */
#ifndef BLC_OUTPUT_SCRIPT_SCRIPT_H
#define BLC_OUTPUT_SCRIPT_SCRIPT_H

#include "stage/pipeline.h"

blc_status blc_script_new(blc_stage **stage, const blc_options *options, blc_writer writer,
                          blc_report *report);

#endif

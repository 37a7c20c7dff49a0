/* --undo --format=diff: the changes that the undo would make, in its order. */
#ifndef BLC_OUTPUT_UNDO_PREVIEW_H
#define BLC_OUTPUT_UNDO_PREVIEW_H

#include "stage/pipeline.h"

/* For the same batches as blc_undo_renderer. */
blc_renderer blc_preview_renderer(void);

#endif

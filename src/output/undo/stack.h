/* Texts that are read back last first. The first few stay in memory, and the rest go straight to a private
 * temporary file, each followed by its size. */
#ifndef BLC_OUTPUT_UNDO_STACK_H
#define BLC_OUTPUT_UNDO_STACK_H

#include "stage/pipeline.h"

/* All zero is empty. */
typedef struct blc_text_stack {
    blc_buffer bottom; /* in the order of reading */
    uint64_t file_size, allotted;
    int fd;
} blc_text_stack;

/* A blc_writer's function, with the stack as its context. */
blc_status blc_text_stack_push(void *stack, blc_bytes text, blc_report *report);

/* Leaves the stack as it is. */
blc_status blc_text_stack_write(const blc_text_stack *stack, blc_writer writer, blc_report *report);

void blc_text_stack_free(blc_text_stack *stack);

#endif

#include "output/undo/stack.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"

enum { IN_MEMORY = 1 << 20, SIZE_SIZE = sizeof(uint64_t), ALLOTMENT = 4 << 20 };

blc_status blc_text_stack_push(void *stack, blc_bytes text, blc_report *report)
{
    blc_text_stack *self = stack;
    if (self->file_size == 0 && self->bottom.size + text.size <= IN_MEMORY) {
        blc_buffer_insert(&self->bottom, 0, text);
        return blc_buffer_status(&self->bottom, report);
    }
    if (self->file_size == 0)
        BLC_TRY(blc_temporary_file(&self->fd, report));
    uint8_t size[SIZE_SIZE];
    blc_store_le(size, text.size, sizeof size);
    self->file_size += text.size + sizeof size;
    /* Blocks that are taken at once cost a third less to fill. A failure shows in the write. */
    for (; self->allotted < self->file_size; self->allotted += ALLOTMENT)
        (void)fallocate(self->fd, FALLOC_FL_KEEP_SIZE, (off_t)self->allotted, ALLOTMENT);
    BLC_TRY(blc_write_all(self->fd, text, blc_temporary_directory(), report));
    return blc_write_all(self->fd, (blc_bytes){size, sizeof size}, blc_temporary_directory(), report);
}

/* Each read takes a text, and the size of the one below it. */
static blc_status write_file(const blc_text_stack *self, blc_buffer *loaded, blc_writer writer,
                             blc_report *report)
{
    for (uint64_t end = self->file_size, size = 0; end > 0;) {
        size_t lead = end > size ? SIZE_SIZE : 0;
        uint8_t *to = (uint8_t *)blc_buffer_reserve(loaded, lead + size);
        if (!to)
            return blc_fail_memory(report);
        end -= lead + size;
        BLC_TRY(blc_read_temporary(self->fd, to, lead + size, end, report));
        if (size > 0)
            BLC_TRY(writer.write(writer.context, (blc_bytes){to + lead, size}, report));
        size = blc_load_le(to, lead);
    }
    return BLC_OK;
}

blc_status blc_text_stack_write(const blc_text_stack *stack, blc_writer writer, blc_report *report)
{
    blc_buffer loaded = {0};
    blc_status status = write_file(stack, &loaded, writer, report);
    blc_buffer_free(&loaded);
    return status != BLC_OK || stack->bottom.size == 0
               ? status
               : writer.write(writer.context, blc_buffer_bytes(&stack->bottom), report);
}

void blc_text_stack_free(blc_text_stack *stack)
{
    if (stack->file_size > 0)
        (void)close(stack->fd);
    blc_buffer_free(&stack->bottom);
}

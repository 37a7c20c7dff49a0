#include "output/undo/preview.h"

#include "output/readable/changes.h"
#include "output/undo/backwards.h"

typedef struct previewer {
    blc_backwards backwards;
    blc_change_writer changes;
} previewer;

static blc_status add_rows(previewer *self, blc_buffer *out, const blc_event *event, blc_change_layout layout,
                           blc_report *report)
{
    blc_rows *rows = &self->changes.rows;
    blc_event inverse;
    BLC_TRY(blc_rows_open(rows, event, report));
    BLC_TRY(blc_backwards_index(&self->backwards, event, rows, report));
    BLC_TRY(blc_backwards_invert(&self->backwards, rows, 0, self->backwards.row_count, &inverse, report));
    return blc_add_changes(&self->changes, out, &inverse, layout, report);
}

static blc_status render(const blc_options *options, void *scratch, blc_batch *batch, blc_report *report)
{
    previewer *self = scratch;
    blc_change_layout layout = options->colour ? BLC_LAYOUT_COLOURED : BLC_LAYOUT_LINES;
    BLC_TRY(blc_backwards_open(&self->backwards, batch, report));
    for (blc_event *event; (event = blc_backwards_event(&self->backwards)) != NULL;) {
        blc_status status = BLC_OK;
        if (event->kind == BLC_EVENT_TEXT)
            blc_buffer_add(&batch->out, event->data);
        else if ((status = add_rows(self, &batch->out, event, layout, report)) != BLC_OK)
            return blc_locate(report, status, blc_event_place(event));
    }
    return BLC_OK;
}

static void free_scratch(void *scratch)
{
    previewer *self = scratch;
    blc_backwards_free(&self->backwards);
    blc_change_writer_free(&self->changes);
}

blc_renderer blc_preview_renderer(void)
{
    return (blc_renderer){.render = render, .scratch_size = sizeof(previewer), .free_scratch = free_scratch};
}

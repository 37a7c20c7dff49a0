/* The renderer of the format th2. */
#include "output/json/lines.h"

#include "base/number.h"
#include "output/json/th2_message.h"
#include "value/json.h"

enum {
    LONGEST_NUMBER = 20,
    ENVELOPE =
        sizeof "{'properties':{'name':'','pos':'','seq':'','timestamp':''},'body':}" + 3 * LONGEST_NUMBER,
};

static blc_status add_line(void *context, const blc_th2_message *message)
{
    blc_buffer *out = context;
    BLC_ADD(out, "{\"properties\":{\"name\":");
    blc_json_add_string(out, blc_bytes_of(message->name));
    char *to = blc_buffer_reserve(out, ENVELOPE + message->body.size);
    if (to) {
        to = blc_put_unsigned(BLC_PUT(to, ",\"pos\":\""), message->pos);
        to = blc_put_unsigned(BLC_PUT(to, "\",\"seq\":\""), message->seq);
        to = blc_put_unsigned(BLC_PUT(to, "\",\"timestamp\":\""), message->timestamp);
        to = blc_put_bytes(BLC_PUT(to, "\"},\"body\":"), message->body);
        blc_buffer_commit(out, BLC_PUT(to, "}\n"));
    }
    return BLC_OK;
}

static blc_status render(const blc_options *options, void *scratch, blc_batch *batch, blc_report *report)
{
    blc_th2_builder *builder = scratch;
    (void)options;
    builder->emit = add_line;
    builder->context = &batch->out;
    builder->envelope = ENVELOPE;
    const blc_transaction_info *info = NULL;
    size_t offset = 0;
    for (blc_event *event; (event = blc_records_next(&batch->events.records, &offset));) {
        blc_status status = BLC_OK;
        if (event->kind == BLC_EVENT_TRANSACTION)
            info = (const void *)event->data.data;
        else
            status = blc_th2_build(builder, info, event, report);
        if (BLC_UNLIKELY(status != BLC_OK))
            return blc_locate(report, status, blc_event_place(event));
    }
    return BLC_OK;
}

static void free_builder(void *scratch)
{
    blc_th2_builder_free(scratch);
}

blc_renderer blc_th2_renderer(void)
{
    return (blc_renderer){
        .render = render, .scratch_size = sizeof(blc_th2_builder), .free_scratch = free_builder};
}

#include "stage/feeder.h"

#include "base/limits.h"
#include "binary/reader.h"

enum {
    SMALLEST_STEP = 2048, /* by which a unit of unknown size is extended */
    KEPT_CARRY = 4 << 20,
    FRAMING = 1 << 16, /* what a unit may hold beside its largest event or statement */
};

blc_status blc_feeder_open(void *context, const blc_source *source)
{
    blc_feeder *self = context;
    self->source = source;
    self->front = NULL;
    self->carry.size = 0;
    self->retry_size = BLC_BINARY_MAGIC.size;
    self->size_is_known = true;
    return BLC_OK;
}

static blc_status choose_front(blc_feeder *self, blc_bytes start)
{
    bool is_binary = blc_binary_recognise(start);
    blc_front **front = is_binary ? &self->binary : &self->text;
    if (!*front)
        *front = is_binary ? blc_binary_reader_new(self->sink, self->report)
                           : blc_text_reader_new(self->sink, self->definitions, self->report);
    if (!*front)
        return blc_fail_memory(self->report);
    self->front = *front;
    return self->front->open(self->front, self->source->path, self->source->name);
}

/* Sets *left to the size of what the front end did not read. */
static blc_status feed(blc_feeder *self, blc_bytes bytes, bool last, size_t *left)
{
    size_t used = 0, wanted = 0;
    if (!self->front)
        BLC_TRY(choose_front(self, bytes));
    BLC_TRY(self->front->feed(self->front, bytes, last, &used, &wanted));
    *left = bytes.size - used;
    if (*left > BLC_MAX_EVENT_SIZE + FRAMING)
        return blc_fail_at(self->report, BLC_LIMIT, (blc_place){.path = self->source->path},
                           "an event, statement or line is longer than the limit of 2 GiB");
    /* Each try reads the unit from its start, so tries must grow in proportion to it. */
    self->size_is_known = wanted > *left;
    self->retry_size = self->size_is_known ? wanted : *left + (*left < SMALLEST_STEP ? SMALLEST_STEP : *left);
    if (self->retry_size > BLC_MAX_EVENT_SIZE + FRAMING)
        self->retry_size = BLC_MAX_EVENT_SIZE + FRAMING + 1;
    return BLC_OK;
}

static blc_status feed_carry(blc_feeder *self, bool last)
{
    size_t left = 0;
    BLC_TRY(blc_buffer_status(&self->carry, self->report));
    BLC_TRY(feed(self, blc_buffer_bytes(&self->carry), last, &left));
    if (left > 0 && left < self->carry.size)
        memmove(self->carry.data, self->carry.data + self->carry.size - left, left);
    self->carry.size = left;
    return BLC_OK;
}

blc_status blc_feeder_take(void *context, blc_bytes block)
{
    blc_feeder *self = context;
    size_t taken = 0;
    while (self->carry.size > 0 || !self->front) {
        size_t missing = self->retry_size - self->carry.size;
        size_t step = missing < block.size - taken ? missing : block.size - taken;
        blc_buffer_add(&self->carry, (blc_bytes){block.data + taken, step});
        taken += step;
        if (step < missing)
            return blc_buffer_status(&self->carry, self->report);
        BLC_TRY(feed_carry(self, false));
        if (self->carry.size <= taken) { /* what is left of it is in the block too */
            taken -= self->carry.size;
            blc_buffer_reset(&self->carry, KEPT_CARRY);
        }
    }
    size_t left = 0;
    BLC_TRY(feed(self, (blc_bytes){block.data + taken, block.size - taken}, false, &left));
    blc_buffer_add(&self->carry, (blc_bytes){block.data + block.size - left, left});
    return blc_buffer_status(&self->carry, self->report);
}

blc_status blc_feeder_stall(void *context)
{
    blc_feeder *self = context;
    return self->carry.size > 0 && !self->size_is_known ? feed_carry(self, false) : BLC_OK;
}

blc_status blc_feeder_close(void *context)
{
    blc_feeder *self = context;
    BLC_TRY(feed_carry(self, true));
    blc_buffer_reset(&self->carry, KEPT_CARRY);
    return self->front->close(self->front);
}

void blc_feeder_free(blc_feeder *feeder)
{
    if (feeder->binary)
        feeder->binary->free(feeder->binary);
    if (feeder->text)
        feeder->text->free(feeder->text);
    blc_buffer_free(&feeder->carry);
}

#include "stage/feeder.h"

#include "base/limits.h"
#include "binary/reader.h"
#include "event/log_name.h"

enum {
    SMALLEST_STEP = 2048, /* by which a unit of unknown size is extended */
    KEPT_CARRY = 4 << 20,
    FREE_FAILURES = 4,
    MOST_FAILURES = FREE_FAILURES + 6,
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
    if (is_binary)
        blc_binary_reader_spare(*front, &self->start);
    self->front = *front;
    self->front->passing = self->passing;
    return self->front->calls->open(self->front, self->source->path, self->source->name);
}

/* Sets *left to the size of what the front end did not read. */
static blc_status feed(blc_feeder *self, blc_bytes bytes, bool last, size_t *left)
{
    size_t used = 0, wanted = 0;
    if (!self->front)
        BLC_TRY(choose_front(self, bytes));
    BLC_TRY(self->front->calls->feed(self->front, bytes, last, &used, &wanted));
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

static blc_status take_bytes(blc_feeder *self, blc_bytes block)
{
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

/* Rows that need the catalog are for the lead to read. */
static blc_status describe_nothing(void *context, const blc_event *at, blc_bytes database, blc_bytes name,
                                   blc_table **table)
{
    (void)context, (void)at, (void)database, (void)name, (void)table;
    return BLC_STOPPED;
}

static blc_front *new_text_scout(blc_event_sink sink, blc_report *report)
{
    static const uint64_t generation = 0;
    return blc_text_reader_new(sink, (blc_definitions){describe_nothing, NULL, &generation}, report);
}

void blc_feeder_prepare(void *context, const blc_chunk *chunk)
{
    blc_feeder *self = context;
    self->prepared[chunk->slot] = true;
    if (self->scouts[chunk->slot])
        blc_scout_explore(self->scouts[chunk->slot], chunk);
}

/* Sets *trusted if the scout's events could be used. */
static blc_status take_scouted(blc_feeder *self, blc_bytes bytes, blc_scout *scout, bool *trusted)
{
    blc_bytes ground = blc_scout_ground(scout);
    if (ground.size == 0 || self->carry.size > bytes.size)
        return take_bytes(self, bytes);
    BLC_TRY(take_bytes(self, blc_bytes_between(bytes.data, ground.data)));
    BLC_TRY(blc_feeder_stall(self));
    *trusted = self->carry.size == 0 && blc_scout_was_right(scout, self->front);
    if (*trusted)
        BLC_TRY(blc_scout_deliver(scout, self->front, self->sink, self->report));
    return take_bytes(self,
                      blc_bytes_between(ground.data + (*trusted ? ground.size : 0), bytes.data + bytes.size));
}

blc_status blc_feeder_take(void *context, const blc_chunk *chunk)
{
    blc_feeder *self = context;
    blc_scout **scout = &self->scouts[chunk->slot];
    bool trusted = false;
    if (!self->prepared[chunk->slot])
        return take_bytes(self, chunk->bytes);
    self->prepared[chunk->slot] = false;
    BLC_TRY(*scout ? take_scouted(self, chunk->bytes, *scout, &trusted) : take_bytes(self, chunk->bytes));

    /* While scouts fail, ever fewer are sent. */
    self->trusted_scouts += trusted;
    if (*scout)
        self->failures = trusted ? 0 : self->failures + (self->failures < MOST_FAILURES);
    if (!self->front ||
        (self->failures > FREE_FAILURES && ++self->pause < 1U << (self->failures - FREE_FAILURES))) {
        blc_scout_free(*scout);
        *scout = NULL;
        return BLC_OK;
    }
    self->pause = 0;
    blc_scout_brief(scout, self->front, self->front == self->binary ? blc_binary_reader_new : new_text_scout,
                    chunk->offset + chunk->bytes.size - self->carry.size);
    return BLC_OK;
}

static void dismiss_scouts(blc_feeder *self)
{
    for (size_t i = 0; i < BLC_COUNT(self->scouts); i++) {
        blc_scout_free(self->scouts[i]);
        self->scouts[i] = NULL;
        self->prepared[i] = false;
    }
}

blc_status blc_feeder_stall(void *context)
{
    blc_feeder *self = context;
    return self->carry.size > 0 && !self->size_is_known ? feed_carry(self, false) : BLC_OK;
}

blc_status blc_feeder_close(void *context)
{
    blc_feeder *self = context;
    const char *name = self->source->name;
    dismiss_scouts(self);
    /* A later log that is empty shows as a break between its neighbours. */
    if (!self->binary && !self->text && self->carry.size == 0 && name &&
        blc_log_name_parse(blc_bytes_of(name)).number != 0)
        BLC_TRY(blc_tolerate(self->report, BLC_ALLOW_GAPS, (blc_place){.path = self->source->path},
                             "this first log is empty; use another copy"));
    BLC_TRY(feed_carry(self, true));
    blc_buffer_reset(&self->carry, KEPT_CARRY);
    return self->front->calls->close(self->front);
}

blc_input_sink blc_feeder_sink(blc_feeder *feeder)
{
    return (blc_input_sink){blc_feeder_open,  blc_feeder_prepare,   blc_feeder_take,
                            blc_feeder_stall, blc_feeder_close,     NULL,
                            feeder,           .on_any_thread = true};
}

void blc_feeder_free(blc_feeder *feeder)
{
    dismiss_scouts(feeder);
    if (feeder->binary)
        feeder->binary->calls->free(feeder->binary);
    if (feeder->text)
        feeder->text->calls->free(feeder->text);
    blc_buffer_free(&feeder->carry);
}

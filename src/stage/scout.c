#include "stage/scout.h"

#include <stdlib.h>

#include "binary/decoder.h"

enum {
    FIRST_REACH = 1 << 10, /* from a chunk's end, in which the last cut is looked for first */
    LONGEST_REACH = 64 << 10,
    COPIES_SIZE = 2 << 20, /* compressed events that hold more are left to the lead */
    MOST_EVENTS = 1 << 15,
};

struct blc_scout {
    blc_front *front;
    blc_report report;
    bool spoilt; /* its front end is in no known state */

    blc_bookmark guess; /* holds a reference to the lead's log */
    uint64_t guess_offset;
    blc_settings settings;
    blc_passing passing;
    blc_log *log; /* a stand-in for the lead's, whose references only a turn may count */

    blc_bytes ground;
    uint64_t position; /* at which that was taken to start */
    blc_event *events, *next;
    blc_pins pins;
    uint8_t *copies; /* of the bytes of events that are not in the chunk as they are */
    size_t copied;
};

static void spoil(void *context, bool warning, const char *message)
{
    (void)warning;
    (void)message;
    ((blc_scout *)context)->spoilt = true;
}

BLC_INLINE bool keep_bytes(blc_scout *self, blc_bytes *bytes)
{
    if (bytes->size == 0 || (uintptr_t)bytes->data - (uintptr_t)self->ground.data < self->ground.size)
        return true;
    if (bytes->size > COPIES_SIZE - self->copied)
        return false;
    bytes->data = memcpy(self->copies + self->copied, bytes->data, bytes->size);
    self->copied += bytes->size;
    return true;
}

static blc_status keep_event(void *context, blc_event *event)
{
    blc_scout *self = context;
    if (BLC_UNLIKELY(event->kind >= BLC_EVENT_LOG_START || self->next == &self->events[MOST_EVENTS - 1]))
        return BLC_STOPPED;
    blc_event *kept = self->next++;
    if (kept != event)
        *kept = *event;
    kept->log = self->guess.log;
    return BLC_LIKELY(keep_bytes(self, &kept->data) && keep_bytes(self, &kept->context) &&
                      blc_pins_add(&self->pins, event->kind == BLC_EVENT_ROWS, event->object))
               ? BLC_OK
               : BLC_STOPPED;
}

void blc_scout_free(blc_scout *self)
{
    if (!self)
        return;
    if (self->front)
        self->front->calls->free(self->front);
    blc_pins_free(&self->pins);
    blc_release(self->log);
    blc_release(self->guess.log);
    free(self->events);
    free(self->copies);
    free(self);
}

static blc_scout *new_scout(blc_front_maker make, blc_log *log)
{
    blc_scout *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->report.on_note = spoil;
    self->report.note_context = self;
    self->guess.log = blc_retain(log);
    if (!(self->front = make((blc_event_sink){keep_event, self, &self->next}, &self->report)) ||
        !(self->events = malloc(MOST_EVENTS * sizeof *self->events)) ||
        !(self->copies = malloc(COPIES_SIZE)) || !(self->log = blc_object_new(sizeof *log, NULL))) {
        blc_scout_free(self);
        return NULL;
    }
    self->front->passing = &self->passing;
    blc_object own = self->log->object;
    *self->log = *log;
    self->log->object = own;
    return self;
}

void blc_scout_brief(blc_scout **scout, const blc_front *lead, blc_front_maker make, uint64_t offset)
{
    blc_bookmark guess = lead->calls->mark(lead);
    if (*scout && ((*scout)->spoilt || (*scout)->guess.log != guess.log)) {
        blc_scout_free(*scout);
        *scout = NULL;
    }
    if (!guess.log || (!*scout && !(*scout = new_scout(make, guess.log))))
        return;
    (*scout)->guess = guess;
    (*scout)->guess_offset = offset;
    (*scout)->settings = lead->tracker->settings;
    (*scout)->ground = (blc_bytes){0};
    (*scout)->passing = lead->passing ? *lead->passing : (blc_passing){.is_over = true};
    (*scout)->passing.is_ahead = true;
    (*scout)->passing.has_read_one = false;
}

/* The first cut in the `reach` bytes from `from` on; 0 if there is none. */
static size_t find_cut(const blc_scout *self, const blc_chunk *chunk, size_t from, size_t reach)
{
    blc_bytes part = {chunk->bytes.data + from, reach};
    size_t cut = self->front->calls->find_cut(part, self->position + from);
    return cut < reach ? from + cut : 0;
}

void blc_scout_explore(blc_scout *self, const blc_chunk *chunk)
{
    const blc_front_calls *calls = self->front->calls;
    size_t size = chunk->bytes.size, end = 0, used = 0, wanted = 0;
    self->position = self->guess.position + (chunk->offset - self->guess_offset);
    size_t start = find_cut(self, chunk, 0, size / 2 < LONGEST_REACH ? size / 2 : LONGEST_REACH);
    for (size_t reach = FIRST_REACH; start > 0 && end == 0 && reach <= LONGEST_REACH; reach *= 4)
        end = reach < size - start ? find_cut(self, chunk, size - reach, reach)
                                   : find_cut(self, chunk, start + 1, size - start - 1);
    if (end <= start)
        return;

    self->ground = (blc_bytes){chunk->bytes.data + start, end - start};
    self->position += start;
    self->next = self->events;
    self->copied = 0;
    blc_pins_clear(&self->pins);
    blc_bookmark from = self->guess;
    from.log = self->log;
    from.position = self->position;
    from.line = from.line != 0;
    calls->jump(self->front, &from);
    blc_tracker_assume(self->front->tracker, &self->settings);
    blc_status status = calls->feed(self->front, self->ground, false, &used, &wanted);
    blc_bookmark to = calls->mark(self->front);
    self->spoilt |= status != BLC_OK || used < self->ground.size || to.log != self->log || !to.between;
}

blc_bytes blc_scout_ground(const blc_scout *self)
{
    return self->spoilt ? (blc_bytes){0} : self->ground;
}

bool blc_scout_was_right(const blc_scout *self, const blc_front *lead)
{
    blc_bookmark truth = lead->calls->mark(lead);
    return truth.between && truth.log == self->guess.log &&
           (self->passing.is_over || !lead->passing->is_over) &&
           (truth.log->from_text || truth.position == self->position) &&
           memcmp(truth.habits, self->guess.habits, sizeof truth.habits) == 0 &&
           blc_tracker_assumed_well(self->front->tracker, &self->settings, &lead->tracker->settings);
}

/* A scout's table or session, and the lead's own that stands for it. */
typedef struct twins {
    const void *scouted;
    void *own;
} twins;

BLC_OUTLINE blc_status find_twin(blc_front *lead, const blc_event *event, twins *found, blc_report *report)
{
    found->scouted = event->object;
    if (event->kind == BLC_EVENT_ROWS)
        return blc_decoder_adopt_table(lead->decoder, event->table, (blc_table **)&found->own);
    blc_tracker_take_over(lead->tracker, &event->session->settings);
    return (found->own = blc_tracker_session(lead->tracker)) ? BLC_OK : blc_fail_memory(report);
}

blc_status blc_scout_deliver(blc_scout *self, blc_front *lead, blc_event_sink sink, blc_report *report)
{
    blc_bookmark from = lead->calls->mark(lead), to = self->front->calls->mark(self->front);
    uint64_t lines_before = from.line - (from.line != 0);
    twins table = {0}, session = {0};
    for (blc_event *event = self->events, *end = self->next; event < end; event++) {
        if (lines_before > 0)
            event->line += lines_before;
        if (event->kind == BLC_EVENT_ROWS) {
            if (BLC_UNLIKELY(event->object != table.scouted))
                BLC_TRY(find_twin(lead, event, &table, report));
            event->object = table.own;
        } else if (event->kind == BLC_EVENT_STATEMENT) {
            if (BLC_UNLIKELY(event->object != session.scouted))
                BLC_TRY(find_twin(lead, event, &session, report));
            event->object = session.own;
            if (BLC_UNLIKELY(blc_statement_defines(event->statement))) {
                lead->calls->notice_ddl(lead);
                table.scouted = NULL;
            }
        }
        BLC_TRY(sink.take(sink.context, event));
    }
    blc_tracker_take_over(lead->tracker, &self->front->tracker->settings);
    to.log = from.log;
    to.line += lines_before;
    lead->calls->jump(lead, &to);
    return BLC_OK;
}

/* Two things about a log may show only later: its name, when it comes through a pipe, as text or in a renamed
 * file, and that it is the last. Where a criterion needs one of them, transactions wait for it. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "binary/skim.h"
#include "select/range/criterion.h"
#include "select/range/queue.h"

typedef struct waiting_stage {
    blc_link link;
    blc_range *range;
    blc_queue queue;
    blc_log_name expected;  /* of the next log */
    uint64_t unnamed_count; /* of the logs in the queue */
    bool may_be_last;
} waiting_stage;

static blc_status finish_waiting(waiting_stage *self, bool complete)
{
    blc_status status =
        complete ? blc_queue_deliver(&self->queue, self->link.next, self->link.report) : BLC_OK;
    return blc_link_conclude(&self->link, complete, status == BLC_STOPPED ? BLC_OK : status);
}

static void free_stage(blc_stage *stage)
{
    blc_queue_free(&((waiting_stage *)stage)->queue);
    blc_link_free(stage);
}

/* A log without a name is the one before that of its Rotate, or the one after the last that had a name. */

static blc_status take_if_named(blc_stage *stage, blc_transaction *transaction)
{
    waiting_stage *self = (waiting_stage *)stage;
    return self->unnamed_count > 0 ? blc_queue_add(&self->queue, transaction, self->link.report)
                                   : blc_link_take(stage, transaction);
}

static void name_log(waiting_stage *self, const blc_log *log)
{
    blc_log_name name = blc_log_name_parse(blc_bytes_of(log->name ? log->name : ""));
    if (self->unnamed_count > 0 || !blc_log_names_are_comparable(&name, &self->range->wanted_name))
        name = self->expected;
    self->range->facts.next_name = self->expected = name;
    self->expected.number += name.number != 0;
    self->unnamed_count += name.number == 0;
}

static blc_status mark_if_named(blc_stage *stage, const blc_event *event)
{
    waiting_stage *self = (waiting_stage *)stage;
    if (event->kind == BLC_EVENT_LOG_START) {
        name_log(self, event->log);
    } else if (event->kind == BLC_EVENT_ROTATE && !(event->flags & BLC_ARTIFICIAL) &&
               self->unnamed_count > 0) {
        blc_log_name next = blc_log_name_parse(event->data);
        if (next.number > self->unnamed_count) {
            next.number -= self->unnamed_count;
            self->expected = next;
            self->unnamed_count = 0;
            BLC_TRY(blc_queue_deliver(&self->queue, stage, self->link.report));
        }
    }
    return self->unnamed_count > 0 ? blc_queue_add_mark(&self->queue, event, self->link.report)
                                   : blc_link_mark(stage, event);
}

static blc_status finish_naming(blc_stage *stage, bool complete)
{
    return finish_waiting((waiting_stage *)stage, complete);
}

/* In a pipe, a text, an archive or a file of several logs, only the next log shows that one was not the last.
 * There, what lies past a bare stop position waits until then. */

/* In a file of several logs, the last event ends at another position than the file does. */
static bool ends_with_later_log(const char *path, off_t file_size)
{
    uint8_t tail[4096];
    off_t start = file_size > (off_t)sizeof tail ? file_size - (off_t)sizeof tail : 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t count = fd < 0 ? 0 : pread(fd, tail, sizeof tail, start);
    if (fd >= 0)
        close(fd);
    for (ssize_t size = BLC_HEADER_SIZE; size <= count; size++)
        if (blc_header_size(tail + count - size) == size)
            return !blc_may_be_header(tail + count - size, (uint64_t)(start + count - size));
    return false;
}

static void rank_log(waiting_stage *self, const blc_log *log)
{
    blc_strings inputs = self->range->options->inputs;
    const char *last = inputs.count > 0 ? inputs.items[inputs.count - 1] : "";
    struct stat file;
    self->range->facts.is_last = !log->from_text && strcmp(log->path, last) == 0 && stat(last, &file) == 0 &&
                                 S_ISREG(file.st_mode) &&
                                 !(self->range->bare_stop != 0 && ends_with_later_log(last, file.st_size));
    self->may_be_last = !self->range->facts.is_last;
    for (size_t i = 0; i + 1 < inputs.count; i++)
        self->may_be_last &= log->from_text || strcmp(log->path, inputs.items[i]) != 0;
}

static blc_status take_if_ranked(blc_stage *stage, blc_transaction *transaction)
{
    waiting_stage *self = (waiting_stage *)stage;
    uint64_t stop = self->range->bare_stop;
    bool waits = !blc_queue_is_empty(&self->queue) ||
                 (self->may_be_last && stop != 0 && transaction->info.end_position > stop);
    return waits ? blc_queue_add(&self->queue, transaction, self->link.report)
                 : blc_link_take(stage, transaction);
}

static blc_status mark_if_ranked(blc_stage *stage, const blc_event *event)
{
    waiting_stage *self = (waiting_stage *)stage;
    if (event->kind == BLC_EVENT_LOG_START) {
        BLC_TRY(blc_queue_deliver(&self->queue, self->link.next, self->link.report));
        rank_log(self, event->log);
    }
    return blc_queue_is_empty(&self->queue) ? blc_link_mark(stage, event)
                                            : blc_queue_add_mark(&self->queue, event, self->link.report);
}

static blc_status finish_ranking(blc_stage *stage, bool complete)
{
    waiting_stage *self = (waiting_stage *)stage;
    self->range->facts.is_last |= self->may_be_last;
    return finish_waiting(self, complete);
}

static blc_status prepend(blc_chain *chain, blc_range *range, blc_stage calls)
{
    calls.free = free_stage;
    waiting_stage *self = blc_chain_prepend(chain, sizeof *self, calls);
    if (!self)
        return blc_fail_memory(chain->report);
    self->range = range;
    return BLC_OK;
}

blc_status blc_chain_add_log_facts(blc_chain *chain, blc_range *range)
{
    BLC_TRY(prepend(chain, range,
                    (blc_stage){.take = take_if_ranked, .mark = mark_if_ranked, .finish = finish_ranking}));
    if (range->wanted_name.number == 0)
        return BLC_OK;
    return prepend(chain, range,
                   (blc_stage){.take = take_if_named, .mark = mark_if_named, .finish = finish_naming});
}

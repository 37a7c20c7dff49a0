#include "output/script/banner.h"

#include "base/calendar.h"
#include "output/readable/words.h"
#include "stage/link.h"

void blc_extent_enter_log(blc_extent *extent, const blc_transaction_info *info)
{
    blc_log *first_log = info->folded ? info->first_log : info->log;
    if (extent->logs++ == 0)
        extent->first = (struct blc_extent_end){blc_retain(first_log), info->position,
                                                info->folded > 1 ? info->first_time : info->commit_time};
    extent->more_logs |= first_log != info->log;
    blc_release(extent->last.log);
    extent->last.log = blc_retain(info->log);
}

void blc_extent_free(blc_extent *extent)
{
    blc_release(extent->first.log);
    blc_release(extent->last.log);
}

void blc_add_extent_end(blc_buffer *out, const struct blc_extent_end *end)
{
    char *to = blc_buffer_reserve(out, sizeof "position  ()" + BLC_LOG_PLACE_SIZE + BLC_NUMBER_SIZE);
    if (!to)
        return;
    to = blc_put_log_place(end->log->name ? to : BLC_PUT(to, "position "), end->log->name, end->position);
    blc_buffer_commit(out, end->time ? BLC_PUT(blc_put_iso_time(BLC_PUT(to, " ("), end->time), ")") : to);
}

void blc_add_extent_counts(blc_buffer *out, const blc_extent *extent)
{
    blc_add_things(out, extent->transactions, "transaction");
    if (extent->logs > 0 && !extent->more_logs) {
        BLC_ADD(out, " of ");
        blc_add_things(out, extent->logs, "log");
    }
}

typedef struct banner {
    blc_link link;
    const blc_options *options;
    blc_writer writer;
    blc_extent extent;
    blc_buffer text; /* the header, which is ready before the script is given anything */
    bool begun;      /* for whichever thread writes */
} banner;

static void add_bound(blc_buffer *out, const char *words, const char *bound)
{
    if (bound) {
        blc_buffer_add_text(out, words);
        blc_add_escaped(out, blc_bytes_of(bound), false);
    }
}

static void make_header(banner *self)
{
    const blc_options *options = self->options;
    blc_buffer *out = &self->text;
    if (options->format == BLC_FORMAT_SQL) {
        BLC_ADD(out, "-- A script by binlogconv, which replays a binary log");
        if (self->extent.logs > 0) {
            BLC_ADD(out, "\n-- from ");
            blc_add_extent_end(out, &self->extent.first);
        }
        add_bound(out, ", stopping at ", options->stop_position);
        add_bound(out, ", stopping before ", options->stop_datetime);
        BLC_ADD(out, ".\n-- Run it with: mysql < FILE (or mariadb < FILE), and never with --force.\n"
                     "-- It is whole only if its last line says so, which also tells where it ends.\n");
    }
    if (options->disable_log_bin)
        BLC_ADD_STATEMENT(out, blc_style_of(options), BLC_DISABLE_LOG_BIN);
}

static blc_status write_text(banner *self, blc_report *report)
{
    BLC_TRY(blc_buffer_status(&self->text, report));
    self->begun = true;
    return self->text.size ? self->writer.write(self->writer.context, blc_buffer_bytes(&self->text), report)
                           : BLC_OK;
}

/* A run that is refused before its first statement writes nothing at all. */
static blc_status write_script(void *context, blc_bytes bytes, blc_report *report)
{
    banner *self = context;
    if (BLC_UNLIKELY(!self->begun))
        BLC_TRY(write_text(self, report));
    return self->writer.write(self->writer.context, bytes, report);
}

static blc_status take(blc_stage *stage, blc_transaction *transaction)
{
    banner *self = (banner *)stage;
    if (BLC_LIKELY(!blc_spool_is_empty(&transaction->events)) ||
        (self->options->keep_gtids && transaction->info.id.gtid.kind == BLC_GTID_MYSQL)) {
        bool first = self->extent.transactions == 0;
        blc_extent_add(&self->extent, &transaction->info);
        if (BLC_UNLIKELY(first))
            make_header(self);
    }
    return self->link.next->take(self->link.next, transaction);
}

static blc_status finish(blc_stage *stage, bool complete)
{
    banner *self = (banner *)stage;
    blc_buffer *out = &self->text;
    if (self->extent.transactions == 0)
        make_header(self);
    BLC_TRY(blc_link_finish(stage, complete));
    if (!self->begun && !complete)
        return BLC_OK;
    out->size = self->begun ? 0 : out->size;
    if (self->options->disable_log_bin)
        BLC_ADD_STATEMENT(out, blc_style_of(self->options), BLC_RESTORE_LOG_BIN);
    if (complete && self->options->format == BLC_FORMAT_SQL) {
        BLC_ADD(out, "-- The script is whole: ");
        blc_add_extent_counts(out, &self->extent);
        if (self->extent.logs > 0) {
            BLC_ADD(out, ", up to ");
            blc_add_extent_end(out, &self->extent.last);
        }
        BLC_ADD(out, ".\n");
    }
    return write_text(self, self->link.report);
}

static void free_banner(blc_stage *stage)
{
    banner *self = (banner *)stage;
    if (self->link.next) /* first, since its threads may be writing */
        self->link.next->free(self->link.next);
    self->link.next = NULL;
    blc_extent_free(&self->extent);
    blc_buffer_free(&self->text);
    blc_link_free(stage);
}

blc_status blc_banner_new(blc_stage **stage, blc_format_maker *make, const blc_options *options,
                          blc_writer writer, blc_report *report)
{
    if (options->format != BLC_FORMAT_SQL && !options->disable_log_bin)
        return make(stage, options, writer, report);
    banner *self = blc_link_new(sizeof *self, NULL, report);
    if (!self)
        return blc_fail_memory(report);
    self->options = options;
    self->writer = writer;
    self->link.stage.take = take;
    self->link.stage.finish = finish;
    self->link.stage.free = free_banner;
    blc_status status = make(&self->link.next, options, (blc_writer){write_script, self}, report);
    if (status == BLC_OK)
        *stage = &self->link.stage;
    else
        free_banner(&self->link.stage);
    return status;
}

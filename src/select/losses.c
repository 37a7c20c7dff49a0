#include "select/losses.h"

#include "stage/link.h"

static blc_status check(void *context, blc_event *event)
{
    blc_report *report = context;
    blc_place place = blc_event_place(event);
    if (event->kind != BLC_EVENT_STATEMENT)
        return BLC_OK;
    if (event->statement == BLC_SQL_XA_COMMIT)
        return blc_tolerate(
            report, BLC_ALLOW_LOSSY, place,
            "%.*s commits changes that are not in the input: add the log that has its XA PREPARE",
            BLC_SHOW(event->data));
    if (event->flags & BLC_FAILED)
        BLC_TRY(blc_tolerate(report, BLC_ALLOW_LOSSY, place,
                             "the statement was logged with error_code=%u: it ran only in part, and a replay "
                             "may do more or fail",
                             event->error_code));
    if (event->flags & BLC_CUT_VARIABLE)
        BLC_TRY(
            blc_tolerate(report, BLC_ALLOW_LOSSY, place,
                         "the text has a user variable cut at 14 digits: convert the binary log instead"));
    if (event->flags & BLC_GARBLED)
        BLC_TRY(blc_tolerate(
            report, BLC_ALLOW_LOSSY, place,
            "the statement is not ASCII, and Windows PowerShell garbles such text before it writes UTF-16: "
            "convert the binary log instead, or save the text with mysqlbinlog --result-file"));
    return BLC_OK;
}

static blc_status take(blc_stage *stage, blc_transaction *transaction)
{
    blc_report *report = ((blc_link *)stage)->report;
    if (BLC_UNLIKELY(transaction->info.doubtful)) {
        BLC_TRY(blc_spool_each(&transaction->events, check, report, report));
        if (transaction->info.xa &&
            !transaction->info.enclosed) /* an XA COMMIT alone would fail the replay */
            blc_spool_clear(&transaction->events);
    }
    return blc_link_take(stage, transaction);
}

blc_stage *blc_losses_new(blc_stage *next, blc_report *report)
{
    blc_link *self = blc_link_new(sizeof *self, next, report);
    if (!self)
        return NULL;
    self->stage.take = take;
    return &self->stage;
}

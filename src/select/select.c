#include "select/select.h"

blc_status blc_select_new(blc_stage **stage, blc_stage *next, const blc_options *options,
                          const blc_dump_point *dump, blc_report *report)
{
    (void)options, (void)dump, (void)report;
    *stage = next;
    return BLC_OK;
}

blc_status blc_select_check(const blc_options *options, blc_report *report)
{
    (void)options, (void)report;
    return BLC_OK;
}

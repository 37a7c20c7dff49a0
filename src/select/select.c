#include "select/select.h"

#include "select/chain.h"

void *blc_chain_prepend(blc_chain *chain, size_t size, blc_stage calls)
{
    blc_stage *stage = chain->first = blc_link_new(size, chain->first, chain->report);
    if (stage)
        *stage = (blc_stage){calls.take, calls.mark ? calls.mark : stage->mark, stage->flush, calls.finish,
                             calls.free};
    return stage;
}

blc_status blc_link_conclude(blc_link *link, bool complete, blc_status verdict)
{
    if (verdict == BLC_OK)
        return blc_link_finish(&link->stage, complete);
    blc_report failure = *link->report;
    (void)blc_link_finish(&link->stage, false);
    return blc_adopt_failure(link->report, &failure);
}

static blc_status build(blc_chain *chain)
{
    BLC_TRY(blc_chain_add_changes(chain));
    BLC_TRY(blc_chain_add_accident(chain));
    BLC_TRY(blc_chain_add_range(chain));
    BLC_TRY(blc_chain_add_resume(chain));
    BLC_TRY(blc_chain_add_positions(chain));
    return blc_chain_add_continuity(chain);
}

blc_status blc_select_new(blc_stage **stage, blc_stage *next, const blc_options *options,
                          const blc_dump_point *dump, blc_report *report)
{
    blc_chain chain = {next, options, dump, report};
    blc_status status = build(&chain);
    if (status != BLC_OK && chain.first)
        chain.first->free(chain.first);
    *stage = status == BLC_OK ? chain.first : NULL;
    return status;
}

blc_status blc_select_check(const blc_options *options, blc_report *report)
{
    blc_stage *stage;
    BLC_TRY(blc_select_new(&stage, NULL, options, NULL, report));
    stage->free(stage);
    return BLC_OK;
}

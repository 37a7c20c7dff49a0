#include "output/format.h"

#include "output/json/lines.h"
#include "output/readable/csv.h"
#include "output/readable/diff.h"
#include "output/readable/list.h"
#include "output/script/banner.h"
#include "output/script/script.h"
#include "output/summary/summary.h"
#include "output/undo/undo.h"
#include "select/rewrite/compact.h"

static blc_status make_script(blc_stage **stage, const blc_options *options, blc_writer writer,
                              blc_report *report)
{
    BLC_TRY((options->undo ? blc_undo_new : blc_script_new)(stage, options, writer, report));
    if (options->compact)
        *stage = blc_compactor_new(*stage, options, report);
    return *stage ? BLC_OK : blc_fail_memory(report);
}

blc_status blc_format_new(blc_stage **stage, const blc_options *options, blc_writer writer,
                          blc_report *report)
{
    switch ((blc_format)options->format) {
    case BLC_FORMAT_OSP:
    case BLC_FORMAT_SQL:
        return options->undo ? make_script(stage, options, writer, report)
                             : blc_banner_new(stage, make_script, options, writer, report);
    case BLC_FORMAT_JSON:
    case BLC_FORMAT_TH2:
        return blc_lines_new(stage, options, writer, report);
    case BLC_FORMAT_SUMMARY:
    case BLC_FORMAT_SUMMARY_JSON:
        return blc_summary_new(stage, options, writer, report);
    case BLC_FORMAT_LIST:
        return blc_list_format_new(stage, options, writer, report);
    case BLC_FORMAT_DIFF:
        return (options->undo ? make_script : blc_diff_new)(stage, options, writer, report);
    case BLC_FORMAT_CSV:
        return blc_csv_new(stage, options, writer, report);
    }
    return blc_fail(report, BLC_USAGE, "there is no such format");
}
